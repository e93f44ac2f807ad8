"""Puts together a file that arrives in pieces, since a large message never arrives at all."""


class Upload:
    def __init__(self) -> None:
        self._received = bytearray()

    @property
    def limit(self) -> int:
        from riskviz.data.tables import MAX_BYTES  # loads pandas

        return MAX_BYTES

    def add(self, start: int, size: int, piece: bytes) -> bytes | None:
        """The whole file of `size` bytes, once this piece completes it."""
        if start == 0:
            self._received.clear()
        if size > self.limit:
            raise ValueError(f"That file is larger than the limit of {self.limit / 1e6:.0f} MB.")
        if start != len(self._received) or start + len(piece) > size:
            raise ValueError("Part of that file did not arrive. Upload it again.")
        self._received += piece
        if len(self._received) < size:
            return None
        whole, self._received = bytes(self._received), bytearray()
        return whole
