"""How people spell a number, a date or a missing value in one cell."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

MISSING = frozenset(
    ["", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "?", "***"]
) | {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
# Among words these may be real labels, so they are missing only among numbers or dates.
MISSING_NUMBER = MISSING | {
    *("na", "Na", "NAN", "n.a.", "N.A.", "None", "none", "missing", "Missing"),
    *("-", "--", "---", "–", "—", ".", "..", "...", "*", "**", "****", "*****", "??"),
}

DATE = re.compile(
    r"(?:(?P<year_first>\d{4}[-/.]\d\d?[-/.]\d\d?)"
    r"|(?P<first>\d\d?)(?P<mark>[-/.])(?P<second>\d\d?)(?P=mark)\d{4}"
    r"|\d\d?[ -][A-Za-z]{3,9}[ -]\d{4}|[A-Za-z]{3,9} \d\d?, \d{4})"
    r"(?:[T ]\d\d?:\d\d[\d:.]* ?(?:[AP]M|Z|UTC|[-+]\d\d:?\d\d)?)?"
)
# A postcode or a long identifier, which would lose digits as a number.
CODE = re.compile(r"0\d{3,}|9\d{15}|\d{17,}")
# 1,234 and 1.234 are each a thousand times larger with the other decimal mark.
TWO_READINGS = re.compile(r"[^\d.,]*[1-9]\d{0,2}[.,]\d{3}[^\d.,]*")

_DIGITS = {
    mark: re.compile(
        rf"[-+]?(?:\d*|[1-9]\d{{0,2}}(?:[{group} '’]\d{{3}})+)(?:[{mark}]\d*)?(?:[eE][-+]?\d+)?"
    )
    for mark, group in (".,", ",.")
}
_UNIT = re.compile(r"[$€£¥%]")


def number(cell: str, decimal: str) -> float | None:
    """The value of a cell such as `-.18`, `1 234,5`, `($12.50)` or `7%`, if it has one."""
    other = "," if decimal == "." else "."
    if other not in cell and "_" not in cell:
        try:
            return float(cell.replace(decimal, "."))
        except ValueError:
            pass
    if not _DIGITS[decimal].fullmatch(cell):
        cell = unicodedata.normalize("NFKC", cell).replace("−", "-")
        cell = _UNIT.sub("", cell, count=1).strip()
        if cell.startswith("(") and cell.endswith(")"):
            cell = "-" + cell[1:-1].strip()
        elif cell.endswith("-"):
            cell = "-" + cell[:-1]
        if not _DIGITS[decimal].fullmatch(cell):
            return None
    digits = cell.replace(other, "").replace(" ", "").replace("'", "").replace("’", "")
    try:
        return float(digits.replace(decimal, "."))
    except ValueError:
        return None


def numbers(cells: list[str], decimal: str) -> list[float | None]:
    """`number` for many cells, in a few passes over their text when all are spelt simply."""
    text = "\n".join(cells) + "\n"
    other = "," if decimal == "." else "."
    digits = rf"(?:[1-9]\d{{0,2}}(?:[{other}]\d{{3}})+|\d+)(?:[{decimal}]\d+)?"
    if re.fullmatch(rf"(?:-?[$€£¥]?{digits}\n)*+", text, re.ASCII):
        for sign in other + "$€£¥":
            text = text.replace(sign, "")
        if len(plain := text.replace(decimal, ".").split()) == len(cells):
            return list(map(float, plain))
    return [number(cell, decimal) for cell in cells]


def is_number(cell: str) -> bool:
    return cell not in MISSING_NUMBER and any(number(cell, mark) is not None for mark in ".,")


def is_value(cell: str) -> bool:
    return is_number(cell) or DATE.fullmatch(cell) is not None


def units(cells: Iterable[str]) -> set[str]:
    text = "".join(cells)
    return {unit for unit in "$€£¥%" if unit in text}


def decimal_marks(cells: Iterable[str]) -> set[str]:
    """The decimal marks that some cell proves, by being a number with that mark alone."""
    proved = set()
    for cell in cells:
        if "." in cell or "," in cell:
            marks = [mark for mark in ".," if number(cell, mark) is not None]
            if len(marks) == 1:
                proved.add(marks[0])
    return proved


def points_look_like_thousands(cells: Sequence[str]) -> bool:
    """955 beside 1.360: a program that keeps a last zero after a decimal point writes 955.000."""
    dotted = [cell for cell in cells if "." in cell]
    return (
        all(map(TWO_READINGS.fullmatch, dotted))
        and any(cell.endswith("0") for cell in dotted)
        and any(cell.isdigit() and len(cell) in (2, 3) for cell in cells)
    )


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
