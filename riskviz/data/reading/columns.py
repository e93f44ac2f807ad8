"""Give a column of text its type: numbers, dates, durations, booleans or, failing those, text."""

import re
import unicodedata
import warnings
from collections import Counter
from typing import NamedTuple

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from riskviz.data.reading import cells as spelling
from riskviz.data.reading.cells import CLOCK, CODE, DATE, MISSING, MISSING_VALUE, kind, quantity
from riskviz.data.reading.report import Reading, Remedy, TableError
from riskviz.data.reading.rows import spread
from riskviz.data.wording import counted, listed, quoted

SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}


class Habits(NamedTuple):
    """What the whole file shows, for the numbers that do not speak for themselves."""

    decimal: str | None = None
    point_is_usual: bool = True  # false among semicolons, where 1.234 is often a thousand


def typed(column: pd.Series, reading: Reading, habits: Habits) -> pd.Series:
    """Convert each distinct cell once. The index holds line numbers, for the notes."""
    if column.dtype != object:
        return column
    cells = _Cells(column, reading, habits)
    if column.name in reading.given.text:
        return cells.spread_out(cells.labels().astype("category"))
    kinds = Counter(map(kind, spread(cells.present, 40)))
    values = None
    if kinds["date"] > kinds["word"] + kinds["number"]:
        values = cells.accept(cells.times(), "date")
    elif 2 * (kinds["number"] + kinds["measure"]) >= kinds["word"]:
        values = cells.accept(cells.numbers(), "number")
    result = cells.spread_out(cells.labels() if values is None else values)
    return result.astype(bool) if result.dtype == "boolean" and not result.hasnans else result


def retyped(column: pd.Series) -> tuple[pd.Series, list[str]]:
    """`typed` for a DataFrame's column, with its notes. What stays text is returned as it is."""
    reading, cells = Reading(), column.astype(object).map(str, na_action="ignore").astype(object)
    try:
        values = typed(cells, reading, Habits())
    except TableError as error:
        return column, [error.note.text]
    if values.dtype.kind == "O":
        return column, []
    return values, [note.text for note in reading.notes]


def plain(text: str) -> str:
    """One spelling for text that looks the same: composed accents and ordinary spaces."""
    return text if text.isascii() else unicodedata.normalize("NFC", text).replace("\xa0", " ")


class _Cells:
    def __init__(self, column: pd.Series, reading: Reading, habits: Habits) -> None:
        self.column, self.reading, self.habits = column, reading, habits
        self.name, self.marked = quoted(column.name), set(map(str, reading.given.missing))
        self.codes, distinct = pd.factorize(column.to_numpy())
        self.distinct = [cell.strip() for cell in distinct]
        absent = MISSING_VALUE | self.marked
        self.positions = [n for n, cell in enumerate(self.distinct) if cell not in absent]
        self.present = [self.distinct[n] for n in self.positions]
        self.assumed = ""  # what to note if the column is accepted

    def spread_out(self, values: pd.Series) -> pd.Series:
        # Code −1, a cell that is missing already, takes the missing value of any type.
        array = values.array.take(self.codes, allow_fill=True)
        return pd.Series(array, self.column.index, name=self.column.name)

    def locate(self, cell: str) -> str:
        line = self.column.index[np.argmax(self.codes == self.distinct.index(cell))]
        return f"{quoted(cell)} on {self.column.index.name or 'row'} {line}"

    def accept(self, values: pd.Series | None, noun: str) -> pd.Series | None:
        """The values, one a distinct cell, if nearly all cells have one. The rest are missing."""
        if values is None:
            return None
        counts = np.bincount(self.codes + 1, minlength=len(self.distinct) + 1)[1:][self.positions]
        failed = np.flatnonzero(values.isna())
        strays = [self.present[n] for n in failed]
        words = [n for n in failed if not spelling.PLACEHOLDER.fullmatch(self.present[n])]
        good, good_cells = len(values) - len(failed), counts.sum() - counts[failed].sum()
        # Beside a few numbers, a recurring "5+" is one more level.
        is_level = good <= 10 and any(
            counts[n] > 1 and re.search(r"\d", self.present[n]) for n in words
        )
        if is_level or good < 4 * len(words) and good_cells < 3 * counts[words].sum():
            if good_cells >= counts[words].sum():
                remedy = Remedy(
                    f"Treat {listed(strays, 3)} as missing",
                    missing=[*self.reading.given.missing, *strays],
                )
                text = f"{self.name} stays text: {self.locate(self.present[words[0]])} is not a {noun} like the rest."
                self.reading.note(text, *([remedy] if len(strays) <= 10 else []))
            return None
        if strays and not good:
            return None
        as_text = Remedy(
            "Keep the column as text", text=[*self.reading.given.text, self.column.name]
        )
        if self.assumed:
            self.reading.note(f"In {self.name}, {self.assumed}.", as_text)
        if strays:
            others = f", {listed(strays[1:], 4)}" if strays[1:] else ""
            self.reading.note(
                f"In {self.name}, {counted(counts[failed].sum(), 'cell')} with no {noun} became "
                f"missing: {self.locate(strays[0])}{others}.",
                as_text,
            )
        return values.set_axis(self.positions).reindex(range(len(self.distinct)))

    def numbers(self) -> pd.Series | None:
        cells = self.present
        if not cells and set(self.distinct) - MISSING - self.marked:
            return None
        if all(map(str.isalnum, cells)) and (code := next(filter(CODE.fullmatch, cells), None)):
            if not code.isdigit():
                self.reading.note(f"{self.name} stays text: {self.locate(code)} may be a code.")
            return None
        decimal = self.decimal()
        found = [quantity(cell, decimal) or (np.nan, None) for cell in cells]
        units = Counter(unit for _, unit in found if unit is not None)
        # A currency is often written on some cells only, and never changes the scale.
        signs = [unit for unit in units if unit and unit in spelling.CURRENCIES]
        unit = max(signs or units, key=units.__getitem__, default="")
        factors = {unit: 1.0, "": 1.0} if signs else {unit: 1.0}
        scaled = [cell for cell in cells if re.search(r"\d[kKMB]$", cell)] if any(units) else []
        if scaled and (unit in SCALES or "K" in units or "k" in units):
            factors = (
                {"": 1.0} | SCALES | {f"{sign}{s}": f for sign in "$" for s, f in SCALES.items()}
            )
            self.assumed = (
                f"K, M and B are thousands, millions and billions, as in {quoted(scaled[0])}"
            )
        elif unit:
            self.assumed = f"the unit {quoted(unit)} was dropped"
        return pd.Series(
            [value and value * factors.get(u, np.nan) for value, u in found], dtype=float
        )

    def decimal(self) -> str:
        if self.reading.given.decimal:
            return self.reading.given.decimal
        marks = spelling.decimal_marks(spread(self.present, 200))
        if marks := marks or spelling.decimal_marks(self.present):
            return Counter(marks).most_common()[0][0]
        for cell in [] if self.habits.decimal else self.present:
            doubtful = "," in cell or "." in cell and not self.habits.point_is_usual
            point, comma = (quantity(cell, mark) if doubtful else None for mark in ".,")
            if point and comma and point != comma:
                self.reading.chosen["decimal"] = None
                raise TableError(
                    f"In {self.name}, {self.locate(cell)} may be {point[0]:g} or {comma[0]:g}.",
                    Remedy(f"Read it as {point[0]:g}", decimal="."),
                    Remedy(f"Read it as {comma[0]:g}", decimal=","),
                )
        return self.habits.decimal or "."

    def times(self) -> pd.Series | None:
        if CLOCK.fullmatch(self.present[len(self.present) // 2]):
            clocks = [cell if CLOCK.fullmatch(cell) else "" for cell in self.present]
            if short := next((cell for cell in clocks if cell.count(":") == 1), None):
                self.assumed = f"{quoted(short)} is read as hours and minutes"
            clocks = [cell + ":00" if cell.count(":") == 1 else cell for cell in clocks]
            return pd.Series(pd.to_timedelta(clocks, errors="coerce"))
        matches = list(map(DATE.fullmatch, self.present))
        numeric = [match for match in matches if match and match["mark"]]
        dayfirst = self.day_is_first(numeric) if numeric else False
        if dayfirst is None:
            return None
        # Left alone, pandas swaps the day and the month of a date that does not fit the order.
        month = "second" if dayfirst else "first"
        cells = [m[0] if m and int(m[month] or 0) <= 12 else None for m in matches]
        with warnings.catch_warnings(action="ignore"):
            # One format for a long column is many times faster than one for each cell.
            one = len(numeric) > 5_000 and guess_datetime_format(numeric[0][0], dayfirst)
            dates = pd.to_datetime(
                cells, format=one or "mixed", dayfirst=dayfirst, errors="coerce", utc=True
            )
        return pd.Series(dates.tz_localize(None))

    def day_is_first(self, dates: list[re.Match[str]]) -> bool | None:
        dayfirst = self.reading.given.dayfirst
        if dayfirst is None:
            days, months = (
                sum(int(date[part]) > 12 for date in dates) for part in ("first", "second")
            )
            doubtful = next(
                (date[0] for date in dates if int(date["first"]) != int(date["second"])), None
            )
            if bool(days) != bool(months):
                dayfirst = bool(days)
            elif dates[0]["mark"] == "." or not doubtful:
                dayfirst = True  # Nobody writes the month first with dots.
            else:
                self.reading.note(
                    f"{self.name} stays text: {self.locate(doubtful)} may have the day or the month first.",
                    Remedy("Day first", dayfirst=True),
                    Remedy("Month first", dayfirst=False),
                )
        self.reading.chosen["dayfirst"] = dayfirst
        return dayfirst

    def labels(self) -> pd.Series:
        absent = MISSING | self.marked
        if self.present and all(len(cell) == 2 and cell.isupper() for cell in self.present):
            absent -= {"NA"} - self.marked  # Namibia, or North America
        labels = [None if cell in absent else plain(cell) for cell in self.distinct]
        if all(label is None or label.lower() in ("true", "false") for label in labels):
            return pd.Series([c and c.lower() == "true" for c in labels], dtype="boolean")
        return pd.Series(labels)
