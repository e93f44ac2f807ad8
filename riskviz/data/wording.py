"""Users' text and counts, as messages give them."""

from collections.abc import Iterable
from itertools import groupby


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


def spanned(lines: Iterable[int]) -> str:
    """Rising line numbers, as in "lines 1–3, 7"."""
    lines = list(lines)
    runs = [[n for _, n in run] for _, run in groupby(enumerate(lines), lambda p: p[1] - p[0])]
    spans = [f"{run[0]}–{run[-1]}" if run[1:] else f"{run[0]}" for run in runs[:5]]
    rest = f" and {sum(map(len, runs[5:])):,} more" if runs[5:] else ""
    return f"{'lines' if lines[1:] else 'line'} {', '.join(spans)}{rest}"
