"""What a row of the table is like, and so what any other row may be."""

import re
from collections import Counter
from itertools import count, zip_longest
from statistics import median_low

from riskviz.data.reading.cells import any_quantity, kind, spread
from riskviz.data.reading.rows import Row

WIDEST = 100  # columns that are looked at
_COUNTS = "".join(f"{n + 1} " for n in range(WIDEST)), "I II III IV V VI VII VIII IX X XI XII "
_LEADING_LETTERS = re.compile(r"^(?:[^\W\d] )+(?=1 2 )")


class Shape:
    def __init__(self, sample: list[Row]) -> None:
        sample, cells = spread(sample, 60), Counter[int]()
        for row in sample:  # The table's width is the one that holds most cells.
            cells[row.extent] += row.filled + 2 * sum(kind(c) == "number" for c in row.cells[:10])
        self.extent = max(cells, key=lambda extent: (cells[extent], extent))
        rows = [row for row in sample if row.extent >= self.extent]
        self.rows = rows[len(rows) // 2 :]
        self.filled = median_low(row.filled for row in self.rows)
        columns = zip_longest(*(row.cells[:WIDEST] for row in self.rows), fillvalue="")
        votes = (Counter(k for k in map(kind, column) if k != "missing") for column in columns)
        usual = (max(sorted(vote), key=vote.__getitem__, default="word") for vote in votes)
        self.kinds = {n: name for n, name in enumerate(usual) if name != "word"}  # of the values

    def values(self, row: Row) -> list[str]:
        return [c for n, c in enumerate(row.cells[:WIDEST]) if kind(c) == self.kinds.get(n)]

    def words(self, row: Row) -> list[str]:
        """The cells that stand where values belong, but are none. "<0.1" is a faulty value."""
        cells = ((n, c) for n, c in enumerate(row.cells) if n in self.kinds and c[:1] not in "<>")
        return [cell for n, cell in cells if kind(cell) not in ("missing", self.kinds[n])]

    def is_data(self, row: Row) -> bool:
        """Whether it holds a value, other than years or counts that name the columns."""
        if row.is_comment or not self.kinds:
            return not row.is_comment and row.extent >= self.extent
        if self.numbers_columns(row):
            return False
        values, below = self.values(row), self.values(self.rows[-1])
        if len(values) > 2 and all(cell == str(n) for n, cell in enumerate(values)):
            return all(map(str.isdigit, below))
        return bool(values) and (not _are_years(values) or _are_years(below))

    def numbers_columns(self, row: Row) -> bool:
        """(1), (2), (3); or 1, 2, 3 or A, 1, 2 or I, II, III with a cell unlike its column."""
        marks = "".join(f"{cell.strip('()')} " for cell in row.cells[:WIDEST])
        marks = _LEADING_LETTERS.sub("", marks)
        if not any(each.startswith(marks) for each in _COUNTS):
            return False
        in_brackets = all(cell.startswith("(") for cell in row.cells)
        return in_brackets or (row.filled > 2 and any(map(self._is_odd, count(), row.cells)))

    def _is_odd(self, column: int, cell: str) -> bool:
        """Whether it is far below the column's numbers, or else of another kind or far shorter."""
        if cell.isdigit() and (numbers := _numbers(self.rows, column)):
            return int(cell) < min(numbers) - 10 * (max(numbers) - min(numbers) or max(numbers))
        others = [other for row in self.rows for other in row.cells[column : column + 1]]
        return all(kind(other) != kind(cell) or len(other) > 2 * len(cell) + 1 for other in others)

    def is_wide(self, row: Row) -> bool:
        return not row.is_comment and 2 * row.filled + (not row.cells[0]) > self.filled

    def is_whole(self, row: Row) -> bool:
        has_length = any(len(row.cells) == len(other.cells) for other in self.rows)
        return has_length and self.is_wide(row) and self.is_data(row) and not self.is_prose(row)

    def is_prose(self, row: Row) -> bool:
        """Whether it starts unlike any row of the table, as a title or a footnote does."""
        first, labels = row.cells[0], [r.cells[0] for r in self.rows if r.line != row.line]
        if 0 in self.kinds:
            is_short = row.filled < self.filled or self.kinds[0] == "date"
            return (
                is_short
                and kind(first) not in ("missing", self.kinds[0])
                and not first[0].isdigit()
            )
        is_long = len(first) > 2 * max(map(len, labels), default=len(first)) + 5
        is_bare = len(row.cells) == 1 < self.extent
        return row.filled < self.filled and (is_long or is_bare or ": " in first)

    def is_foreign(self, last: list[Row], before: list[Row]) -> bool:
        """Whether a few last rows start with words where values belong, or lie far out of range."""
        if len(last) > len(before) / 2 or any(row.skimmed for row in last):
            return False
        if 0 in self.kinds and all(kind(row.cells[0]) == "word" for row in last):
            return True
        ranges = [(_numbers(before, n), _numbers(last, n)) for n in self.kinds]
        gaps = [(min(b) - max(a)) / (max(a) - min(a) or 1) for a, b in ranges if a and b]
        return len(last) > 1 and len(gaps) > 1 and min(gaps) > 10

    def is_units(self, row: Row) -> bool:
        """Whether it has no value and no label. Some unit is always short, unlike "unknown"."""
        if self.numbers_columns(row):
            return True
        words = self.words(row)
        if self.is_data(row) or (row.filled > 1 and all(map(_is_long_word, words or [""]))):
            return False
        labels = (cell for n, cell in enumerate(row.cells[:WIDEST]) if n not in self.kinds)
        return all(kind(label) == "missing" or label[0] in "([" for label in labels)


def _numbers(rows: list[Row], column: int) -> list[float]:
    cells = (cell for row in rows for cell in row.cells[column : column + 1])
    return [found[0] for cell in cells if (found := any_quantity(cell))]


def _are_years(cells: list[str]) -> bool:
    years = all(re.fullmatch(r"(18|19|20|21)\d\d", cell) for cell in cells)
    return years and len(cells) > 1 and sorted(set(cells)) in (cells, cells[::-1])


def _is_long_word(cell: str) -> bool:
    return cell.isalpha() and len(cell) > 4
