"""What a row of the table is like, and so what any other row may be."""

import re
from collections import Counter
from itertools import zip_longest
from statistics import median_low

from riskviz.data.reading.cells import kind
from riskviz.data.reading.rows import Row, spread

WIDEST = 100  # columns that are looked at
_NEAR_VALUE = re.compile(r"[<>~≤≥ ]*-?\d")  # "<0.1" and "2023*" are faulty data, not names


class Shape:
    def __init__(self, sample: list[Row]) -> None:
        rows, weights = spread(sample, 60), dict[int, list[int]]()
        for row in rows:  # The table's width is the one that holds most cells, and most numbers.
            numbers = sum(kind(cell) == "number" for cell in row.cells[:10])
            weights.setdefault(row.extent, []).append(row.filled + 2 * numbers)
        self.extent = max(weights, key=lambda n: (len(weights[n]) > 1, sum(weights[n]), n))
        self.rows = [row for row in rows if row.extent >= self.extent]
        self.lower = spread(self.rows[len(self.rows) // 2 :], 15)
        self.filled = median_low(row.filled for row in self.lower)
        self.kinds = {}  # of the columns that hold values
        for column, cells in enumerate(
            zip_longest(*(r.cells[:WIDEST] for r in self.lower), fillvalue="")
        ):
            votes = Counter(kind(cell) for cell in cells if kind(cell) != "missing")
            if (best := max(sorted(votes), key=votes.__getitem__, default="word")) != "word":
                self.kinds[column] = best
        self.holds_numbering = 2 * sum(map(self._numbers_columns, self.lower)) > len(self.lower)

    def values(self, row: Row) -> list[str]:
        return [c for n, c in enumerate(row.cells) if n in self.kinds and kind(c) == self.kinds[n]]

    def words(self, row: Row) -> list[str]:
        """The cells that stand where values belong, but are none."""
        cells = ((n, cell) for n, cell in enumerate(row.cells) if n in self.kinds)
        return [cell for n, cell in cells if kind(cell) not in ("missing", self.kinds[n])]

    def _numbers_columns(self, row: Row) -> bool:
        """By years, or by 0, 1, 2 as pandas does."""
        cells = self.values(row)
        if len(cells) > 1 and all(re.fullmatch(r"(18|19|20|21)\d\d", cell) for cell in cells):
            return sorted(set(cells)) in (cells, cells[::-1])
        counts = len(cells) > 2 and all(cell == str(n) for n, cell in enumerate(cells))
        return counts and not all(map(str.isdigit, self.values(self.lower[-1])))

    def is_data(self, row: Row) -> bool:
        if row.is_comment or not self.kinds:
            return not row.is_comment and row.extent >= self.extent
        return bool(self.values(row)) and (self.holds_numbering or not self._numbers_columns(row))

    def is_wide(self, row: Row) -> bool:
        return not row.is_comment and 2 * row.filled + (not row.cells[0]) > self.filled

    def starts_with_word(self, row: Row) -> bool:
        first = row.cells[0]
        return 0 in self.kinds and kind(first) == "word" and not _NEAR_VALUE.match(first)

    def is_prose(self, row: Row) -> bool:
        """Whether it starts unlike any row of the table, as a title or a footnote does."""
        first, labels = row.cells[0], [other.cells[0] for other in self.lower if other is not row]
        if 0 in self.kinds:
            unlike = self.starts_with_word(row)
        else:
            is_long = len(first) > 2 * max(map(len, labels), default=len(first)) + 5
            unlike = is_long or (":" in first and ":" not in "".join(labels))
        return unlike and (row.filled < self.filled or self.kinds.get(0) == "date")

    def is_whole(self, row: Row) -> bool:
        fits = self.is_wide(row) and any(len(row.cells) == len(other.cells) for other in self.lower)
        return fits and self.is_data(row) and not self.starts_with_word(row)

    def may_name(self, row: Row) -> bool:
        if not self.kinds:  # Among words, a name is known by not recurring in its column.
            pairs = (zip(row.cells, r.cells, strict=False) for r in self.rows if r.text != row.text)
            return self.is_wide(row) and not any(a == b != "" for pair in pairs for a, b in pair)
        if self.is_data(row):
            return self.is_wide(row) and not all(map(_NEAR_VALUE.match, self.words(row)))
        # A header over R's row names is one cell short, so it may miss the only values.
        reaches = self.words(row) or self.values(row) or len(row.cells) == min(self.kinds)
        return self.is_wide(row) and bool(reaches)

    def is_units(self, row: Row) -> bool:
        """Whether it has neither a value nor a label, so that it says nothing about a case."""
        words, labels = (
            self.words(row),
            (c for n, c in enumerate(row.cells[:WIDEST]) if n not in self.kinds),
        )
        if not self.kinds or self.is_data(row) or (words and all(map(_NEAR_VALUE.match, words))):
            return False
        if row.filled >= self.extent and words and all(w.isalpha() and len(w) > 4 for w in words):
            return False  # Some unit is always short, unlike "unknown" or "pending".
        bracketed = bool(words) and all(word[0] in "([" for word in words)
        return bracketed or all(kind(label) == "missing" for label in labels)
