"""Find the table among a file's rows: the longest run of one shape, under its header."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import groupby, takewhile, zip_longest
from statistics import median_low

from riskviz.data.reading.cells import kind
from riskviz.data.reading.report import Reading, Remedy, TableError
from riskviz.data.reading.rows import Row, Rows, sample, spread
from riskviz.data.wording import quoted, spanned

SKIM_AFTER = 20  # rows of data
_NEAR_VALUE = re.compile(r"[<>~≤≥ ]*-?\d")  # "<0.1" and "2023*" are faulty data, not names


class Shape:
    """What a row of the table is like, judged from the rows that hold most of the cells."""

    def __init__(self, rows: list[Row]) -> None:
        rows, weights = spread(rows, 60), dict[int, list[int]]()
        for row in rows:
            numbers = sum(kind(cell) == "number" for cell in row.cells[:10])
            weights.setdefault(row.extent, []).append(row.filled + 2 * numbers)
        self.extent = max(weights, key=lambda n: (len(weights[n]) > 1, sum(weights[n]), n))
        self.rows = [row for row in rows if row.extent >= self.extent]
        lower = spread(self.rows[len(self.rows) // 2 :], 15)
        self.filled = median_low(row.filled for row in lower)
        self.lengths = {len(row.cells) for row in lower}
        self.labels = [row.cells[0] for row in lower]
        self.kinds = {}  # of the columns that hold values
        for column, cells in enumerate(zip_longest(*(row.cells for row in lower), fillvalue="")):
            votes = Counter(kind(cell) for cell in cells if kind(cell) != "missing")
            best = max(votes, key=lambda name: (votes[name], name != "word"), default="word")
            if best != "word":
                self.kinds[column] = best
        self.holds_years = 2 * sum(_are_years(self.values(row)) for row in lower) > len(lower)

    def values(self, row: Row) -> list[str]:
        return [cell for c, cell in enumerate(row.cells) if kind(cell) == self.kinds.get(c)]

    def words(self, row: Row) -> list[str]:
        """The cells that stand where values belong, but are none."""
        cells = ((c, cell) for c, cell in enumerate(row.cells) if c in self.kinds)
        return [cell for c, cell in cells if kind(cell) not in ("missing", self.kinds[c])]

    def is_numbered(self, row: Row) -> bool:
        """Whether it names columns by years, or by 0, 1, 2 as pandas does."""
        values = self.values(row)
        if len(values) > 2 and values == [str(position) for position in range(len(values))]:
            return not all(map(str.isdigit, self.values(self.rows[-1])))
        return _are_years(values) and not self.holds_years

    def is_data(self, row: Row) -> bool:
        if row.is_comment or not self.kinds:
            return not row.is_comment and row.extent >= self.extent
        return bool(self.values(row)) and not self.is_numbered(row)

    def is_wide(self, row: Row) -> bool:
        return 2 * row.filled + (not row.cells[0]) > self.filled

    def is_prose(self, row: Row) -> bool:
        """Whether it starts unlike any row of the table, as a title or a footnote does."""
        first = row.cells[0]
        if 0 in self.kinds:
            return kind(first) == "word" and not _NEAR_VALUE.match(first)
        labels = [label for label in self.labels if label != first] or [first]
        unlike = len(first) > 2 * max(map(len, labels)) + 5 or ":" in set(first) - set(str(labels))
        return unlike and row.filled < self.filled

    def is_whole(self, row: Row) -> bool:
        fits = self.is_wide(row) and len(row.cells) in self.lengths
        return fits and self.is_data(row) and not self.is_prose(row)

    def may_name(self, row: Row) -> bool:
        if row.is_comment or not self.is_wide(row):
            return False
        if not self.kinds:  # Among words, a name is known by not recurring in its column.
            others = (other.cells for other in self.rows if other.cells != row.cells)
            return not any(a == b != "" for o in others for a, b in zip(row.cells, o, strict=False))
        if self.is_data(row):
            return not all(map(_NEAR_VALUE.match, self.words(row)))
        # A header over R's row names is one cell short, so it may miss the only values.
        return bool(self.words(row) or self.values(row)) or len(row.cells) == min(self.kinds)

    def is_units(self, row: Row) -> bool:
        """Whether it has neither a value nor a label, so that it says nothing about a case."""
        labels = [cell for c, cell in enumerate(row.cells) if c not in self.kinds]
        words = self.words(row)
        if self.values(row) or not self.kinds or words and all(map(_NEAR_VALUE.match, words)):
            return False
        bracketed = bool(words) and all(word[0] in "([" for word in words)
        return bracketed or all(kind(label) == "missing" for label in labels)


def _are_years(cells: list[str]) -> bool:
    years = all(re.fullmatch(r"(18|19|20|21)\d\d", cell) for cell in cells)
    return years and len(cells) > 1 and sorted(set(cells)) in (cells, cells[::-1])


@dataclass
class Block:
    above: list[Row]
    header: Row | None
    units: list[Row]
    rows: list[Row]

    @property
    def size(self) -> int:
        return sum(row.filled * (1 + row.alike.count("\n")) for row in self.rows)


def find_table(text: str, separator: str, reading: Reading) -> Block:
    line = reading.given.header
    rows = sample(text, separator, line + 1 if line else 1)
    if not rows:
        raise TableError(f"There are no rows below line {line}." if line else "It holds no table.")
    if line:  # The table that was asked for may be a short one, above another.
        rows[3:] = takewhile(lambda row: not row.after_gap, rows[3:])
    shape = Shape(rows)
    rows = _scan(Rows(text, separator, line or 1), shape)
    if line and rows[0].line != line:
        raise TableError(f"There are no column names on line {line}.")

    blocks, start = list[Block](), 0
    for end, row in enumerate(rows, start=1):
        if row.line == line or not (shape.is_data(row) or end == len(rows) and not blocks):
            continue
        opening, start = rows[start:end], end
        if not blocks:
            blocks.append(_open(opening, rows[0] if line else _header(opening, shape), shape))
        elif len(opening) == 1 and not row.after_gap:
            blocks[-1].rows.append(row)
        else:
            _continue(blocks, opening, shape)
    blocks[-1].rows += rows[start:]
    for block in blocks:
        _trim(block, shape)
    table = blocks[0] if line else max(blocks, key=lambda block: block.size)
    if line is False and table.header and not table.header.is_comment:
        table.rows[:0], table.units = [table.header, *table.units], []
    if line is False:
        table.header = None
    above = takewhile(lambda row: row.line < line, Rows(text, separator)) if line else []
    _report([*above, *rows], table, blocks, reading)
    return table


def _scan(source: Rows, shape: Shape) -> list[Row]:
    rows, streak, names = list[Row](), 0, "\n"
    for row in source:
        rows.append(row)
        if (shape.kinds or names == "\n") and not shape.is_whole(row) or len(rows) == 1:
            if shape.may_name(row) and not (shape.kinds and shape.is_data(row)):
                streak, names = 0, row.text
        elif (streak := streak + 1) > SKIM_AFTER:
            source.skim(row, but_not=names)
    return rows


def _header(opening: list[Row], shape: Shape) -> Row | None:
    """Of the rows down to the first with data, the lowest that names most columns."""

    def score(row: Row) -> tuple[int, int]:
        names = [cell for cell in row.cells[: shape.extent] if cell]
        return len(names), len(set(names))

    candidates = list(filter(shape.may_name, opening))
    if not candidates:  # Just above may be too few names, or numpy.savetxt's `# x,y`.
        above, first = [opening[0], *opening][-2:]
        if above.is_comment:
            return above if len(above.cells) == len(first.cells) else None
        is_short = 1 < above.filled and not shape.is_wide(above) and not first.after_gap
        return above if is_short and above is not first else None
    if shape.kinds and any(row.filled + 1 >= shape.extent for row in candidates[:-1]):
        candidates = [row for row in candidates if not shape.is_data(row)]
    most = max(map(score, candidates))
    *others, lowest = (row for row in candidates if score(row) == most)
    if len(others) == 1 and others[0].next_line == lowest.line:
        # Two rows alike are names and units, or names and a first case, unless one is a setting.
        upper = others[0]
        is_setting = any(kind(cell) in ("number", "date") for cell in upper.cells)
        if upper.extent == lowest.extent and not is_setting and most[0] == most[1]:
            return upper
    return lowest


def _open(opening: list[Row], header: Row | None, shape: Shape) -> Block:
    if header is None:
        titles = list(takewhile(lambda r: not shape.is_wide(r) or r.is_comment, opening[:-1]))
        return Block(titles, None, [], opening[len(titles) :])
    start = opening.index(header)
    units = list(takewhile(shape.is_units, opening[start + 1 :]))
    return Block(opening[:start], header, units, opening[start + 1 + len(units) :])


def _continue(blocks: list[Block], opening: list[Row], shape: Shape) -> None:
    """Rows after a break go on with the table, unless they bring a header of their own."""
    old, new = blocks[-1], _open(opening, _header(opening, shape), shape)
    if new.header is None or new.header.is_comment:
        is_new = False
    elif old.header and new.header.cells == old.header.cells:
        titles = {row.text for row in new.above if row.filled == 1 and not row.is_comment}
        is_new = bool(titles - {row.text for row in old.above})
        opening = opening if is_new else [r for r in new.above if r.text not in titles] + new.rows
    elif not any(map(shape.is_whole, old.rows)) or old.header is None and len(old.rows) < 5:
        is_new = new.header.after_gap or not shape.is_data(new.header)
    elif shape.is_data(new.header):
        is_new = False
    else:
        words, names = set(shape.words(new.header)), old.header or new.header
        set_apart = new.header.after_gap or any(r.after_gap or shape.is_prose(r) for r in new.above)
        unlike = shape.is_prose(new.header) or names.extent != new.header.extent
        is_new = set_apart or len(words) > 1 and (unlike or bool(words & set(names.cells)))
    if is_new:
        old.rows += takewhile(lambda row: not row.after_gap and row.filled > 1, new.above)
        blocks.append(new)
    else:
        old.rows += opening


def _trim(block: Block, shape: Shape) -> None:
    """Take footnotes off the end, and comments and repeated names out of the middle."""
    names = block.header.cells if block.header else None
    rows = [row for row in block.rows if not row.is_comment and row.cells != names]
    whole = next((n for n in reversed(range(len(rows))) if shape.is_whole(rows[n])), len(rows))
    rows[whole + 1 :] = takewhile(lambda row: not row.after_gap, rows[whole + 1 :])
    while len(rows) > whole + 1 and (
        shape.is_prose(rows[-1]) or len(rows[-1].cells) == 1 and not shape.is_data(rows[-1])
    ):
        rows.pop()
    is_list = shape.extent == 1
    block.rows = [row for row in rows if is_list or row.filled > 1 or not shape.is_prose(row)]


def _report(rows: list[Row], table: Block, blocks: list[Block], reading: Reading) -> None:
    if not table.rows:
        raise TableError("There are no rows of data below the header.")
    first, last = (table.header or table.rows[0]).line, table.rows[-1].line
    reading.chosen["header"] = first if table.header else False
    used = {table.header, *table.rows}

    def place(row: Row) -> str:
        if row in table.units:
            return "under the header, as units"
        if first < row.line < last:
            return "among the rows"
        return "above the table" if row.line < first else "below the table"

    for where, group in groupby(
        (row for row in rows if row not in used and row.line != first), place
    ):
        skipped = list(group)
        headers = [b.header.line for b in blocks if b.header in skipped and b.header and b.rows]
        remedies = [Remedy(f"Read the table at line {n} instead", header=n) for n in headers[:3]]
        if skipped[0] in table.units:
            remedies = [Remedy("Take the names from there", header=skipped[0].line)]
        lines = [
            n for row in skipped for n in range(row.line, row.next_line + row.alike.count("\n"))
        ]
        start = quoted(skipped[0].text.strip(',;|\t "\n'))
        reading.note(f"Skipped {spanned(lines)} {where}: {start}.", *remedies)
    if not table.header and reading.given.header is None:
        remedy = Remedy(f"Take the names from line {first}", header=first)
        reading.note("Found no header, so the columns are numbered.", remedy)
