"""Puts together a file that arrives in pieces, since a large message never arrives at all."""


class IncomingFile:
    def __init__(self) -> None:
        self._received = bytearray()

    def add(self, start: int, size: int, piece: bytes) -> bytes | None:
        """The whole file of `size` bytes, once this piece completes it."""
        from riskviz.data.tables import MAX_BYTES  # loads pandas

        if start == 0:
            self._received.clear()
        if size > MAX_BYTES:
            limit = f"{MAX_BYTES / 1e6:.0f} MB"
            raise ValueError(f"That file is too large: the limit is {limit}. Nothing was changed.")
        if start != len(self._received) or start + len(piece) > size:
            raise ValueError("Part of that file did not arrive. Upload it again.")
        self._received += piece
        if len(self._received) < size:
            return None
        whole, self._received = bytes(self._received), bytearray()
        return whole
