"""Users' text and counts, as messages give them."""

from collections.abc import Iterable


def quoted(text: object) -> str:
    """A user's text, short enough for a message."""
    text = str(text)
    return f"“{text if len(text) <= 60 else text[:59] + '…'}”"


def listed(texts: Iterable[object], most: int = 12) -> str:
    texts = list(texts)
    rest = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(quoted(text) for text in texts[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def unique_names(names: Iterable[object]) -> list[str]:
    """Names as distinct, non-empty text. A name that is already distinct is kept."""
    given = [str(name) for name in names]
    reserved, result = set(given), dict[str, None]()
    for position, name in enumerate(given, start=1):
        base = candidate = name or f"column {position}"
        copy = 1
        while candidate in result or (candidate != name and candidate in reserved):
            copy += 1
            candidate = f"{base} ({copy})"
        result[candidate] = None
    return list(result)
