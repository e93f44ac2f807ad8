"""Give a column of text its type: numbers, dates, durations, booleans or, failing those, text."""

import re
import warnings
from collections import Counter

import numpy as np
import pandas as pd
from pandas.tseries.api import guess_datetime_format

from riskviz.data.reading import cells as spelling
from riskviz.data.reading.cells import CLOCK, CODE, DATE, TWO_READINGS, quantity, spread
from riskviz.data.reading.report import Reading, Remedy, TableError
from riskviz.data.wording import counted, listed, quoted

_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]")
SCALES = {"k": 1e3, "K": 1e3, "M": 1e6, "B": 1e9}


def settled_marks(columns: list[list[str]], separator: str, given: str | None) -> dict[str, str]:
    """The decimal mark to assume for a number like 1.234 or 1,234, if the file as a whole shows."""
    marks = set(given or spelling.decimal_marks(c for cells in columns for c in spread(cells, 20)))
    if len(marks) == 1:
        return dict.fromkeys(".,", marks.pop())
    # 955 beside 1.360: a program that keeps a last zero after a decimal point writes 955.000.
    grouped = any(
        all(TWO_READINGS.fullmatch(cell) for cell in cells if "." in cell)
        and any(cell.endswith("0") and "." in cell for cell in cells)
        and any(cell.isdigit() and len(cell) in (2, 3) for cell in cells)
        for cells in columns
    )
    return {} if marks or grouped or separator == ";" else {".": "."}


def typed(column: pd.Series, reading: Reading, decimals: dict[str, str]) -> pd.Series:
    """Convert each distinct cell once. The index holds line numbers, for the notes."""
    if column.dtype != object:
        return column
    cells = _Cells(column, reading)
    if column.name in reading.given.text:
        return cells.spread_out(cells.labels().astype("category"))
    kinds = Counter(map(spelling.kind, spread(cells.present, 40)))
    values = None
    if kinds["date"] > kinds["word"] + kinds["number"]:
        values = cells.accept(cells.times(), "date")
    elif 2 * (kinds["number"] + kinds["measure"]) >= kinds["word"]:
        values = cells.accept(cells.numbers(decimals), "number")
    result = cells.spread_out(cells.labels() if values is None else values)
    return result.astype(bool) if result.dtype == "boolean" and not result.hasnans else result


class _Cells:
    def __init__(self, column: pd.Series, reading: Reading) -> None:
        self.column, self.reading = column, reading
        self.name, self.marked = quoted(column.name), set(map(str, reading.given.missing))
        self.codes, distinct = pd.factorize(column.to_numpy())
        self.distinct = [spelling.plain(cell).strip() for cell in distinct]
        absent = spelling.MISSING_VALUE | self.marked
        self.positions = [n for n, cell in enumerate(self.distinct) if cell not in absent]
        self.present = [self.distinct[n] for n in self.positions]
        self.assumed = list[str]()  # what to note if the column is accepted

    def spread_out(self, values: pd.Series) -> pd.Series:
        # Code −1, a cell that is missing already, takes the missing value of any type.
        array = values.array.take(self.codes, allow_fill=True)
        return pd.Series(array, self.column.index, name=self.column.name)

    def locate(self, cell: str) -> str:
        line = self.column.index[np.argmax(self.codes == self.distinct.index(cell))]
        return f"{quoted(cell)} on {self.column.index.name or 'row'} {line}"

    def accept(self, values: pd.Series | None, noun: str) -> pd.Series | None:
        """The values, one a distinct cell, if nearly all cells have one. The rest are missing."""
        if values is None or (self.present and values.isna().all()):
            return None
        counts = np.bincount(self.codes + 1)[1:][self.positions]
        strays = {self.present[n]: counts[n] for n in np.flatnonzero(values.isna())}
        words = {c: count for c, count in strays.items() if not spelling.PLACEHOLDER.fullmatch(c)}
        distinct, bad = values.count(), sum(words.values())
        good = counts.sum() - sum(strays.values())
        # Beside a few numbers, a recurring "5+" is one more level.
        is_level = distinct <= 10 and any(n > 1 and re.search(r"\d", c) for c, n in words.items())
        given, name = self.reading.given, self.name
        if is_level or (good < 3 * bad and distinct < 4 * len(words)):
            remedy = Remedy("Treat such cells as missing", missing=[*given.missing, *words])
            text = f"{name} stays text: {self.locate(next(iter(words)))} is not a {noun}."
            if good >= bad:
                self.reading.note(text, *([remedy] if len(words) <= 10 else []))
            return None
        if strays:
            first, *others = strays
            examples = self.locate(first) + (f", {listed(others, 4)}" if others else "")
            cells = counted(sum(strays.values()), "cell")
            self.assumed.append(f"{cells} with no {noun} became missing: {examples}")
        if self.assumed:
            remedy = Remedy("Keep the column as text", text=[*given.text, self.column.name])
            self.reading.note(f"In {name}, {'; '.join(self.assumed)}.", remedy)
        return values.set_axis(self.positions).reindex(range(len(self.distinct)))

    def numbers(self, decimals: dict[str, str]) -> pd.Series | None:
        cells = self.present
        if not cells and set(self.distinct) - spelling.MISSING - self.marked:
            return None
        if all(map(str.isalnum, cells)) and (code := next(filter(CODE.fullmatch, cells), None)):
            if not code.isdigit():
                self.reading.note(f"{self.name} stays text: {self.locate(code)} may be a code.")
            return None
        if cells and all(re.fullmatch(r"\d+-", cell) for cell in cells):
            self.reading.note(f"{self.name} stays text: {self.locate(cells[0])} may be a range.")
            return None
        decimal = self.decimal(decimals)
        found = [quantity(cell, decimal) or (np.nan, "?") for cell in cells]
        units = Counter(unit for _, unit in found if unit != "?")
        # A currency is often written on some cells only, and never changes the scale.
        currencies = [unit for unit in units if unit and unit in spelling.CURRENCIES]
        unit = max(currencies or units, key=units.__getitem__, default="")
        factors = dict.fromkeys([unit, ""] if currencies else [unit], 1.0)
        if (unit in SCALES or "K" in units) and any(re.search(r"\d[kKMB]$", c) for c in cells):
            factors = {"": 1.0} | SCALES
            self.assumed.append("K, M and B are read as thousands, millions and billions")
        elif unit and len(kinds := sorted(filter(None, units))) > 1:
            self.reading.note(f"{self.name} stays text: it mixes the units {listed(kinds, 4)}.")
            return None
        elif unit:
            self.assumed.append(f"the unit {quoted(unit)} was dropped")
        return pd.Series([x and x * factors.get(unit, np.nan) for x, unit in found], dtype=float)

    def decimal(self, decimals: dict[str, str]) -> str:
        if given := self.reading.given.decimal:
            return given
        if proved := Counter(spelling.decimal_marks(spread(self.present, 999))).most_common():
            if proved[0][0] == "," != decimals.get(","):  # Then 1,2 may be a list.
                self.assumed.append("the comma is read as a decimal mark")
            return proved[0][0]
        for cell in (c for mark in ".," if mark not in decimals for c in self.present if mark in c):
            if (point := quantity(cell, ".")) and (comma := quantity(cell, ",")):
                self.reading.chosen["decimal"] = None
                raise TableError(
                    f"In {self.name}, {self.locate(cell)} may be {point[0]:g} or {comma[0]:g}.",
                    Remedy(f"Read it as {point[0]:g}", decimal="."),
                    Remedy(f"Read it as {comma[0]:g}", decimal=","),
                )
        return decimals.get(".", ".")

    def times(self) -> pd.Series | None:
        if CLOCK.fullmatch(self.present[len(self.present) // 2]):
            if short := next((c for c in self.present if re.fullmatch(r"-?\d+:\d\d", c)), None):
                self.assumed.append(f"{quoted(short)} is read as hours and minutes")
            return pd.to_timedelta(pd.Series(map(spelling.seconds, self.present), dtype=float), "s")
        cells = [cell if DATE.fullmatch(cell) else "" for cell in self.present]
        # pandas would take Feb-24 for a day, and GMT+1 for an hour behind.
        cells = [f"1-{cell}" if cell[:1].isalpha() and len(cell) == 6 else cell for cell in cells]
        cells = [cell.replace("GMT", "").replace("UTC", "") for cell in cells]
        starts = map(_DAY_AND_MONTH.match, dict.fromkeys(cell[:6] for cell in cells))
        pairs = {start[0]: (int(start[1]), int(start[2])) for start in starts if start}
        if (dayfirst := self.day_is_first(pairs) if pairs else False) is None:
            return None
        # pandas would swap the day and the month of a date that does not fit the order.
        unfit = tuple(start for start, pair in pairs.items() if pair[dayfirst] > 12)
        cells = ["" if cell.startswith(unfit) else cell for cell in cells]
        with warnings.catch_warnings(action="ignore"):
            # One format for a long column is many times faster than one for each cell.
            shared = pairs and len(cells) > 5_000 and guess_datetime_format(cells[0], dayfirst)
            dates = pd.to_datetime(cells, "coerce", dayfirst, utc=True, format=shared or "mixed")
        if dates.notna().any() and not re.search(r"\d{4}", cells[dates.argmax()]):
            for end in dict.fromkeys([dates.argmin(), dates.argmax()]):
                self.assumed.append(f"{quoted(self.present[end])} is read as {dates[end].date()}")
        return pd.Series(dates.tz_localize(None))

    def day_is_first(self, pairs: dict[str, tuple[int, int]]) -> bool | None:
        day_first, month_first = np.max(list(pairs.values()), axis=0) > 12
        doubtful = next((start for start, (one, two) in pairs.items() if one != two), ".")
        dayfirst = self.reading.given.dayfirst
        if dayfirst is None and (day_first != month_first or "." in doubtful):
            dayfirst = not month_first  # Nobody writes the month first with dots.
        elif dayfirst is None:
            cell = self.locate(next(cell for cell in self.present if cell.startswith(doubtful)))
            text = f"{self.name} stays text: {cell} may have the day or the month first."
            orders = Remedy("Day first", dayfirst=True), Remedy("Month first", dayfirst=False)
            self.reading.note(text, *orders)
        self.reading.chosen["dayfirst"] = dayfirst
        return dayfirst

    def labels(self) -> pd.Series:
        absent = spelling.MISSING | self.marked
        if self.present and all(len(cell) == 2 and cell.isupper() for cell in self.present):
            absent -= {"NA"} - self.marked  # Namibia, or North America
        labels = [None if cell in absent else cell for cell in self.distinct]
        if all(label is None or label.lower() in ("true", "false") for label in labels):
            return pd.Series([c and c.lower() == "true" for c in labels], dtype="boolean")
        return pd.Series(labels)
