"""Find the table among a file's rows: the longest run of one shape, under its header."""

import re
from dataclasses import dataclass
from itertools import dropwhile, groupby, takewhile

from riskviz.data.reading.cells import kind
from riskviz.data.reading.report import Reading, Remedy, TableError
from riskviz.data.reading.rows import Row, Rows, sample
from riskviz.data.reading.shape import Shape
from riskviz.data.wording import quoted


@dataclass
class Block:
    header: Row | None
    rows: list[Row]


def find_table(text: str, separator: str, reading: Reading) -> Block:
    line = reading.given.header
    if not (rows := sample(text, separator, (line or 0) + 1)):
        raise TableError(f"There are no rows below line {line}." if line else "It holds no table.")
    if line:  # The table that was asked for may be a short one, above another.
        rows[3:] = takewhile(lambda row: not row.after_gap, rows[3:])
    shape = Shape(rows)
    above = list(takewhile(lambda row: row.line < (line or 0), Rows(text, separator)))
    rows = _scan(Rows(text, separator, line or 1), shape)
    if line and rows[0].line != line:
        raise TableError(f"There are no column names on line {line}.")

    blocks, opening = [Block(rows[0] if line else None, [])], []
    for row in rows[bool(line) :]:
        opening.append(row)
        if shape.is_data(row):
            old = blocks[-1]
            if len(opening) > 1 or row.after_gap or not (old.header or old.rows):
                header = _header(opening, shape)
                titles = opening[: opening.index(header)] if header else opening[:-1]
                if (old.rows or not line) and _starts_table(header, titles, old, above, shape):
                    above += titles if header and not (old.header or old.rows) else []
                    blocks.append(Block(header, []))
                    del opening[: len(titles) + 1 if header else 0]
            blocks[-1].rows += opening
            opening = []
    blocks[-1].rows += opening
    for block in blocks:
        _trim(block, shape, above)
    longest = max(blocks, key=lambda b: sum(row.filled * len(row.starts) for row in b.rows))
    table = blocks[0] if line else longest
    if line is False and table.header:
        table = Block(None, table.rows if table.header.is_comment else [table.header, *table.rows])
    _report(list(dict.fromkeys(above + rows)), table, blocks, reading)
    return table


def _repeats(row: Row, earlier: list[Row]) -> bool:
    """A printed report repeats its titles on every page, but for the page's number."""
    return any(re.sub(r"\d", "", row.text) == re.sub(r"\d", "", r.text) for r in earlier[-10:])


def _scan(source: Rows, shape: Shape) -> list[Row]:
    rows, streak, names = list[Row](), 0, ""
    for row in source:
        rows.append(row)
        if names and shape.is_data(row) and (streak := streak + 1) > 20 and shape.is_wide(row):
            source.skim(row, but_not=names)
        elif not names or (not shape.is_data(row) and shape.may_name(row)):
            streak, names = 0, row.text
    return rows


def _header(opening: list[Row], shape: Shape) -> Row | None:
    """Of the rows down to the first with data, the lowest that names most columns."""

    def score(row: Row) -> tuple[int, int]:
        names = list(filter(None, row.cells[: shape.extent]))
        return len(names), len(set(names))

    *above, first = opening
    candidates = list(filter(shape.may_name, above))
    is_named = shape.kinds and any(row.filled + 1 >= shape.extent for row in candidates)
    if not is_named and shape.may_name(first):
        candidates.append(first)
    if not candidates:  # Just above may be numpy.savetxt's `# x,y`, or too few names.
        row = opening[-2] if above else first
        is_short = row.filled > 1 and not shape.is_wide(row) and not first.after_gap
        fits = len(row.cells) == len(first.cells) if row.is_comment else is_short
        return row if above and fits else None
    most = max(map(score, candidates))
    *others, lowest = (row for row in candidates if score(row) == most)
    # Two rows alike are names over units or over a first case, unless the upper is a setting.
    if len(others) == 1 and not lowest.after_gap and others[0].extent == lowest.extent:
        is_setting = any(kind(cell) in ("number", "date") for cell in others[0].cells)
        return lowest if is_setting or most[0] > most[1] else others[0]
    return lowest


def _starts_table(
    header: Row | None, titles: list[Row], old: Block, top: list[Row], shape: Shape
) -> bool:
    """Whether a new table begins after a break, rather than the old one going on."""
    if header is None or header.is_comment:  # Settings may stand above a table with no header.
        return all(map(shape.starts_with_word, old.rows)) and bool(old.rows or not old.header)
    if not old.rows:
        return not old.header or (shape.is_data(old.header) and not shape.is_data(header))
    titles = [row for row in titles if not row.is_comment]
    if old.header and header.cells == old.header.cells:
        return any(not _repeats(row, top) and not shape.is_wide(row) for row in titles)
    if not any(map(shape.is_whole, old.rows)) or (old.header is None and len(old.rows) < 5):
        return header.after_gap or not shape.is_data(header)
    words, names = set(shape.words(header)), old.header or header
    set_apart = header.after_gap or any(row.after_gap or shape.is_prose(row) for row in titles)
    unlike = header.cells[0] in words or names.extent != header.extent or words & set(names.cells)
    return not shape.is_data(header) and (set_apart or (len(words) > 1 and bool(unlike)))


def _trim(block: Block, shape: Shape, top: list[Row]) -> None:
    """Leave out titles or units at the start, comments and repeats within, footnotes at the end."""
    rows, header = [row for row in block.rows if not row.is_comment], block.header
    start = list(takewhile(shape.is_units if header else lambda r: not shape.is_wide(r), rows))
    if header and start and start[-1].extent == 1 and shape.kinds.get(0) == "date":
        header.cells[0] = start[-1].cells[0]  # pandas names its index on a line of its own
    rows = rows[len(start) :]

    def is_footnote(row: Row) -> bool:
        return shape.is_prose(row) or (len(row.cells) == 1 < shape.extent and not shape.values(row))

    def is_interruption(row: Row) -> bool:
        if header and row.cells == header.cells:
            return True
        is_lone = row.filled == 1 and shape.is_prose(row)
        return is_lone or (not shape.is_data(row) and _repeats(row, top + start))

    end = next((n for n in range(len(rows), 0, -1) if shape.is_whole(rows[n - 1])), len(rows))
    last = list(takewhile(lambda row: not row.after_gap, rows[end:]))
    rows[end:] = reversed(list(dropwhile(is_footnote, reversed(last))))
    block.rows = [row for row in rows if not is_interruption(row)]


def _report(rows: list[Row], table: Block, blocks: list[Block], reading: Reading) -> None:
    if not table.rows:
        raise TableError("There are no rows of data below the header.")
    first, used = table.header or table.rows[0], {table.header, *table.rows}
    reading.chosen["header"] = first.line if table.header else False
    places = ("above the table", "under the header", "among the rows", "below the table")
    bounds = (first.line, table.rows[0].line, table.rows[-1].line)
    others = {block.header for block in blocks if block.rows}
    unused = (row for row in rows if row not in used)
    for place, group in groupby(unused, lambda row: sum(row.line > line for line in bounds)):
        skipped = list(group)
        names = skipped[:1] if place == 1 else [row for row in skipped if row in others][-3:]
        reading.skip(
            [int(line) for row in skipped for line in row.starts],
            f"{places[place]}: {quoted(', '.join(filter(None, skipped[0].cells)))}",
            *(Remedy(f"Take line {row.line} as the header", header=row.line) for row in names),
        )
    if not table.header and reading.given.header is None:
        remedy = Remedy(f"Take line {first.line} as the header", header=first.line)
        reading.note("Found no header, so the columns are numbered.", remedy)
