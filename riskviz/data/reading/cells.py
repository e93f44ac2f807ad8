"""How people spell a number, a date or a missing value in one cell."""

import re
import unicodedata
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

_ERRORS = frozenset(["#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"])
MISSING = _ERRORS | {"", "NA", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N", "?"}
# Among words these may be real labels, so they are missing only among numbers or dates.
MISSING_VALUE = MISSING | {"-", ".", "***", "None"}
# Punctuation alone, or a spreadsheet's error in any language.
PLACEHOLDER = re.compile(r"[-–—.…:*?/_]+|#[^\da-z\s][^a-z\s]+|(?i:n\.?a\.?|nan|none|missing)")

CLOCK = re.compile(r"(-?)(\d{1,6}):([0-5]\d)(?::([0-5]\d))?(\.\d+)?(?: ?([AaPp])[Mm])?")
DATE = re.compile(
    r"(?:[12]\d{3}(?:[-/.]\d\d?[-/.]\d\d?|[-/](?:0[1-9]|1[0-2]))"
    r"|[0-3]?\d[-/][0-3]?\d[-/](?:\d\d){1,2}|\d\d?\.\d\d?\.\d{4}|[0-3]\d\.(?:0[1-9]|1[0-2])\.\d\d"
    r"|\d\d?[ -]?[A-Za-z]{3,9}[ -]?(?:\d\d){1,2}|[A-Za-z]{3,9} \d\d?, \d{4}"
    r"|(?:\d\d/|[A-Za-z]{3,9}[ -])(?:19|20)\d\d"
    r"|(?:Jan|Feb|Ma[ry]|Apr|Ju[nl]|Aug|Sep|Oct|Nov|Dec)-\d\d)"
    r"(?:(?:T|,? +)\d\d?:\d\d[\d:.]* ?(?:[AaPp][Mm] ?)?(?:Z|UTC|GMT)?(?:[-+][\d:]{1,5})?)?"
)
# A postcode, a long identifier or a code like 12E3, which would be changed as a number.
CODE = re.compile(r"0\d{3,}|9\d{15}|\d{17,}|\d+E\d+|\d\d+e\d+")
# 1,234 and 1.234 are each a thousand times larger with the other decimal mark.
TWO_READINGS = re.compile(r"-?[1-9]\d{0,2}[.,]\d{3}")

LARGEST = 1e150  # Beyond this a square overflows, so a value is as unusable as infinity.

_SPACE = re.compile("[\xa0\u2009\u202f]")
CURRENCIES = "$€£¥₹₩₽₺₪฿"
_ASCII = str.maketrans("\xa0\u202f\u2009−–’", "   --'") | {0xFEE0 + n: n for n in range(33, 127)}
_PLAIN = {
    mark: re.compile(rf"(?ai)[-+]?(?:(?:\d*+[{mark}])?\d++(?:e[-+]?\d++)?|inf|infinity)")
    for mark in ".,"
}
_NUMBER = {
    decimal: re.compile(
        rf"([-+(]?)([A-Z]{{0,2}}[{CURRENCIES}]|[A-Z]{{3}}(?= ))? *([-(]?)(?=[{decimal}]?\d)"
        rf"([1-9]\d{{0,2}}(?:(?:,\d\d)*[{group}' ]\d{{3}})+|\d*)"  # 1,234,567 or 12,34,567
        rf"(?:[{decimal}](\d*))?(?:(?:[eE]|[dD](?=[-+]))([-+]?\d+))? *"
        rf"((?:[%‰°{CURRENCIES}]|[^\W\d_])(?:[/°{CURRENCIES}]|[^\W\d_]){{0,9}}\.?)?([-)]?)"
    )
    for decimal, group in (".,", ",.")
}


def quantity(cell: str, decimal: str) -> tuple[float, str] | None:
    """The value and the unit of a cell such as `-.18`, `1 234,5`, `($12.50)` or `48 kg`."""
    if _PLAIN[decimal].fullmatch(cell):
        return float(cell.replace(",", ".")), ""
    if len(cell) > 64 or not (match := _NUMBER[decimal].fullmatch(cell.translate(_ASCII))):
        return None
    sign, before, inner_sign, whole, fraction, exponent, after, last_sign = match.groups("")
    signs = sign + inner_sign + last_sign
    if signs != "()" and (len(signs) > 1 or signs in ("(", ")")):
        return None
    digits = whole if whole.isdigit() else "".join(filter(str.isdigit, whole))
    value = float(f"{digits}.{fraction}e{exponent or 0}")
    return value if signs in ("", "+") else -value, before + after


def any_quantity(cell: str) -> tuple[float, str] | None:
    """The same where the decimal mark is not known. A point is tried first."""
    return quantity(cell, ".") or quantity(cell, ",")


def seconds(cell: str) -> float | None:
    """Of `8:30`, `26:00:05` or `1:30 PM`. Only seconds have a fraction, as in `1:01.25`."""
    if not (match := CLOCK.fullmatch(cell)):
        return None
    sign, first, second, third, fraction, half = match.groups("")
    lead = int(first) % 12 + 12 * (half in "Pp") if half else int(first)
    total = 60 * lead + int(second)
    if third or not fraction:
        total = 60 * total + int(third or 0)
    return float(f"{sign}{total}{fraction}")


def spread(items: Any, most: int) -> Any:
    """An even sample."""
    return items[:: 1 + len(items) // most]


def are_plain(cells: list[str], decimal: str) -> bool:
    """Whether there are cells, and each is a number with no unit or grouping."""
    return bool(cells) and all(map(_PLAIN[decimal].fullmatch, cells))


@lru_cache(maxsize=256)
def kind(cell: str) -> str:
    """One of "missing", "date", "number", "measure" (a number with letters) and "word"."""
    if _PLAIN["."].fullmatch(cell):
        return "number"
    if cell in MISSING_VALUE or PLACEHOLDER.fullmatch(cell):
        return "missing"
    if DATE.fullmatch(cell := plain(cell)) or CLOCK.fullmatch(cell):
        return "date"
    if found := any_quantity(cell):
        return "measure" if found[1].isalpha() else "number"
    return "word"


def plain(text: str) -> str:
    """One spelling for text that looks the same: composed accents and ordinary spaces."""
    return text if text.isascii() else _SPACE.sub(" ", unicodedata.normalize("NFC", text))


def decimal_marks(cells: Iterable[str]) -> list[str]:
    """The mark that each cell proves, by being a number with that mark alone."""
    marked = (cell for cell in cells if "." in cell or "," in cell)
    readings = ([mark for mark in ".," if quantity(cell, mark)] for cell in marked)
    return [marks[0] for marks in readings if len(marks) == 1]
