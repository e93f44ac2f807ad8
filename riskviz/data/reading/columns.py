"""Give a column of text its type: numbers, dates, booleans or, failing those, text."""

import unicodedata
import warnings
from dataclasses import dataclass, field
from itertools import compress

import numpy as np
import pandas as pd

from riskviz.data.reading import spelling
from riskviz.data.reading.limits import AmbiguousTableError
from riskviz.data.reading.spelling import CODE, DATE, MISSING, MISSING_NUMBER, counted, quoted

PROBE = 1_000  # distinct cells that decide what a column is tried as


@dataclass
class Conventions:
    """What is known of the whole file, for the cells that do not speak for themselves."""

    decimal: str | None = None  # the caller's choice, which nothing overrules
    proved_decimal: str | None = None  # what the file's other columns show
    point_is_usual: bool = True  # false among semicolons, where 1.234 is often a thousand
    dayfirst: bool | None = None
    missing: frozenset[str] = frozenset()
    notes: list[str] = field(default_factory=list)

    @property
    def likely_decimal(self) -> str:
        return self.decimal or self.proved_decimal or "."


def convert(column: pd.Series, conventions: Conventions) -> pd.Series:
    """Convert each distinct cell once. The index holds line numbers, for messages."""
    codes, distinct = pd.factorize(column.to_numpy(dtype=object))
    cells = _Cells(column, codes, [cell.strip() for cell in distinct], conventions)
    values = cells.as_numbers()
    if values is None:
        values = cells.as_dates()
    if values is None:
        values = cells.as_labels()
    # Code −1, a cell that is missing already, takes the missing value of any type.
    result = pd.Series(values.array.take(codes, allow_fill=True), column.index, name=column.name)
    return result.astype(bool) if result.dtype == "boolean" and not result.hasnans else result


@dataclass
class _Cells:
    column: pd.Series
    codes: np.ndarray
    distinct: list[str]
    conventions: Conventions

    def __post_init__(self) -> None:
        self.absent = MISSING_NUMBER | self.conventions.missing
        is_present = [cell not in self.absent for cell in self.distinct]
        self.positions = np.flatnonzero(is_present)
        self.present = list(compress(self.distinct, is_present))
        self.probe = self.present[:: 1 + len(self.present) // PROBE]

    def locate(self, cell: str) -> str:
        line = self.column.index[np.argmax(self.codes == self.distinct.index(cell))]
        return f"{quoted(cell)} on line {line}"

    def stays_text(self, reason: str) -> None:
        self.conventions.notes.append(f"Column {quoted(self.column.name)} stays text: {reason}")

    def as_numbers(self) -> pd.Series | None:
        if not self.present:
            labels = set(self.distinct) - MISSING - self.conventions.missing
            return None if labels else pd.Series(np.full(len(self.distinct), np.nan))
        if 2 * sum(map(spelling.is_number, self.probe)) < len(self.probe):
            return None
        if any(map(CODE.fullmatch, self.probe)) and all(map(str.isalnum, self.probe)):
            return None
        if len(units := spelling.units(self.present)) > 1:
            self.stays_text(f"it mixes {' and '.join(sorted(units))}.")
            return None
        values = spelling.numbers(self.present, self.decimal())
        if None in values:
            strays = self.positions[[value is None for value in values]]
            self.stays_text(
                f"{self.locate(self.distinct[strays[0]])} is not a number "
                f"({counted(np.isin(self.codes, strays).sum(), 'such cell')}). "
                "Correct it, or list it in missing=."
            )
            return None
        numbers = np.full(len(self.distinct), np.nan)
        numbers[self.positions] = values
        sentinels = np.array([spelling.number(c, ".") for c in self.conventions.missing], float)
        return pd.Series(numbers).mask(np.isin(numbers, sentinels))

    def decimal(self) -> str:
        known = self.conventions
        if known.decimal:
            return known.decimal
        proved = spelling.decimal_marks(self.probe) or spelling.decimal_marks(self.present)
        if proved:
            # The mark that reads more cells; on a tie, the one that reads the earlier ones.
            unread = {m: [spelling.number(c, m) is None for c in self.probe] for m in proved}
            return min(sorted(proved), key=lambda mark: (sum(unread[mark]), unread[mark]))
        if known.proved_decimal:
            return known.proved_decimal
        for cell in self.present:
            doubtful = "," in cell or ("." in cell and not known.point_is_usual)
            if doubtful and spelling.TWO_READINGS.fullmatch(cell) and spelling.is_number(cell):
                raise AmbiguousTableError(
                    f"In column {quoted(self.column.name)}, {self.locate(cell)} is "
                    f'{spelling.number(cell, "."):g} with decimal="." and '
                    f'{spelling.number(cell, ","):g} with decimal=",". Pass the right one, '
                    "or save the table as xlsx."
                )
        return "."

    def as_dates(self) -> pd.Series | None:
        if not self.probe or not all(map(DATE.fullmatch, self.probe)):
            return None
        first = DATE.fullmatch(self.present[0])
        assert first is not None
        cells = pd.Series([None if c in self.absent else c for c in self.distinct], dtype=object)
        if first["year_first"]:
            readings = [_dates(cells, format="ISO8601")]
        elif first["mark"]:
            dayfirst = self.conventions.dayfirst
            if dayfirst is None and first["mark"] == ".":
                dayfirst = True  # Nobody writes the month first with dots.
            orders = [True, False] if dayfirst is None else [dayfirst]
            formats = [_format(first.string, order) for order in orders]
            # Failing is slow, so an order is first tried on a few cells.
            possible = [f for f in formats if not _dates(pd.Series(self.probe), format=f).hasnans]
            readings = [_dates(cells, format=pattern) for pattern in possible or formats]
        else:
            readings = [_dates(cells)]
        best = max(readings, key=pd.Series.count)
        if (failed := best.isna() & cells.notna()).any():
            self.stays_text(f"{self.locate(cells[failed].iloc[0])} is not a date like the others.")
            return None
        for other in readings:
            if other.count() == best.count() and not other.equals(best):
                cell = cells[(other != best) & cells.notna()].iloc[0]
                self.stays_text(
                    f"{self.locate(cell)} may have the day or the month first. "
                    "Pass dayfirst=True or dayfirst=False."
                )
                return None
        return best

    def as_labels(self) -> pd.Series:
        absent = MISSING | self.conventions.missing
        if self.probe and all(len(cell) == 2 and cell.isupper() for cell in self.probe):
            absent -= {"NA"} - self.conventions.missing  # Namibia, or North America
        labels = [None if cell in absent else plain(cell) for cell in self.distinct]
        if all(label is None or label.lower() in ("true", "false") for label in labels):
            return pd.Series([c and c.lower() == "true" for c in labels], dtype="boolean")
        return pd.Series(labels)


def plain(text: str) -> str:
    """One spelling for text that looks the same: composed accents and ordinary spaces."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


def _format(example: str, dayfirst: bool) -> str:
    date, _, time = example.partition(" ")
    mark = date[-5]
    pattern = mark.join(["%d", "%m", "%Y"] if dayfirst else ["%m", "%d", "%Y"])
    if not time:
        return pattern
    clock = ":".join(["%H", "%M", "%S"][: time.count(":") + 1])
    return f"{pattern} {clock.replace('%H', '%I') + ' %p' if time.endswith('M') else clock}"


def _dates(cells: pd.Series, **options: str) -> pd.Series:
    """Times with an offset become UTC, so that one column has one type."""
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return pd.to_datetime(cells, errors="coerce", utc=True, **options).dt.tz_localize(None)
