"""Find the table among a file's rows: the longest run of one shape, under its header."""

import re
from dataclasses import dataclass, field
from itertools import dropwhile, groupby, takewhile

from riskviz.data.reading.cells import kind
from riskviz.data.reading.report import Reading, Remedy, TableError
from riskviz.data.reading.rows import Row, RowReader, sample
from riskviz.data.reading.shape import Shape
from riskviz.data.wording import quoted

SKIM_AFTER = 20  # rows of data


@dataclass
class Block:
    header: Row | None
    rows: list[Row] = field(default_factory=list)
    whole_rows: int = 0


def find_table(text: str, separator: str, reading: Reading) -> Block:
    line = reading.given.header
    if not (rows := sample(text, separator, after=line or 0)):
        raise TableError(f"There are no rows below line {line}." if line else "It holds no table.")
    if line:  # The table that was asked for may be a short one, above another.
        rows[3:] = takewhile(lambda row: not row.after_gap, rows[3:])
    shape, source, rows, blocks = Shape(rows), RowReader(text, separator), [], [Block(None)]
    titles = set[str]()  # Printed pages repeat them, perhaps with another number.
    for row in source:
        rows.append(row)
        block, form = blocks[-1], re.sub(r"\d+", "0", row.text)
        if row.filled == 1 < shape.extent and not any(each.whole_rows for each in blocks):
            titles.add(form)
        elif form in titles and shape.is_prose(row):
            continue
        is_settled = line and (row.line < line or not block.whole_rows)
        if row.line == line or (not is_settled and _starts_table(row, block, shape)):
            blocks.append(Block(row))
            continue
        block.rows.append(row)
        block.whole_rows += (is_whole := shape.is_whole(row))
        if is_whole and block.whole_rows > SKIM_AFTER and row.line > (line or 0):
            source.skim(row, block.header)
    blocks = [_trimmed(block, shape) for block in blocks]
    table = max(blocks, key=lambda block: sum(row.filled * len(row.lines) for row in block.rows))
    if line:
        if not (named := [block for block in blocks if block.header and block.header.line == line]):
            raise TableError(f"There are no column names on line {line}.")
        table = named[0]
    if line is False and table.header:
        table = Block(None, table.rows if table.header.is_comment else [table.header, *table.rows])
    _report(rows, table, blocks, reading)
    return table


def _starts_table(row: Row, block: Block, shape: Shape) -> bool:
    """Whether a row names columns, and is not a row of units or an odd row of data."""
    header, is_data = block.header, shape.is_data(row)
    if row.is_comment or row.filled < min(2, shape.extent - 1) or (is_data and block.whole_rows):
        return False
    if header and shape.numbers_columns(row):
        return False
    words = shape.words(row)
    if is_data:  # Only a first row can be names with numbers among them, or names of text.
        is_new = all(row.cells[0] != r.cells[0] or row.text == r.text for r in shape.rows)
        has_names = bool(words) if shape.kinds else is_new
        return has_names and not (header and shape.is_wide(header))
    if not (words or shape.values(row) or len(row.cells) == min(shape.kinds, default=0)):
        return False  # R's header is one cell short, so it may stop before the only values.
    if not block.whole_rows:
        has_rows = any(map(shape.is_data, block.rows))  # such as settings, unlike the table's
        return header is None or has_rows or _names_better(row, header, shape)
    last = block.rows[-1]
    has_title = not (last.is_comment or shape.is_wide(last) or shape.is_data(last))
    if header and row.cells == header.cells:
        return has_title
    is_set_apart, above = row.after_gap or has_title, header or last
    is_unlike = above.extent != row.extent or not {row.cells[0], *above.cells}.isdisjoint(words)
    is_unlike = is_unlike or (header is not None and row.cells[0] == header.cells[0] != "")
    return shape.is_wide(row) and (is_set_apart or (is_unlike and len(set(words)) > 1))


def _names_better(row: Row, header: Row, shape: Shape) -> bool:
    """Of two rows that cover the same columns the upper names them, unless one is a setting."""
    lower, upper = (sum(map(bool, r.cells[: shape.extent])) for r in (row, header))
    bare = (cell for cell in header.cells + row.cells if not cell.startswith("("))
    has_setting = any(kind(cell) in ("number", "date") for cell in bare)
    is_apart = row.after_gap or row.extent != header.extent or has_setting
    return lower > upper or (lower == upper and is_apart)


def _trimmed(block: Block, shape: Shape) -> Block:
    """Without titles or units at the start, comments and repeats within, footnotes at the end."""
    header, rows = block.header, [row for row in block.rows if not row.is_comment]
    start = list(takewhile(shape.is_units if header else lambda row: not shape.is_wide(row), rows))
    if header and start and start[-1].extent == 1 and shape.kinds.get(0) == "date":
        header.cells[0] = start[-1].cells[0]  # pandas names its index on a line of its own
    repeats, rows = [row.cells for row in (header, *start) if row], rows[len(start) :]
    if rows and not header:  # numpy.savetxt writes `# x,y`.
        above = [row for row in block.rows if row.line == rows[0].line - 1 and row.is_comment]
        fitting = (row for row in above if len(row.cells) == len(rows[0].cells))
        header = next((row for row in fitting if not row.is_rule), None)
    gap = max((n for n, row in enumerate(rows) if row.after_gap), default=0)
    if gap and shape.is_foreign(rows[gap:], rows[:gap]):
        del rows[gap:]
    end = next((n for n in range(len(rows), 0, -1) if shape.is_whole(rows[n - 1])), len(rows))
    last = list(takewhile(lambda row: not row.after_gap, rows[end:]))
    rows[end:] = list(dropwhile(shape.is_prose, last[::-1]))[::-1]
    titles = {row for row in rows if row.filled == 1 and 0 in shape.kinds and shape.is_prose(row)}
    return Block(header, [row for row in rows if row.cells not in repeats and row not in titles])


def _report(rows: list[Row], table: Block, blocks: list[Block], reading: Reading) -> None:
    if not table.rows:
        raise TableError("There are no rows of data below the header.")
    first, used = table.header or table.rows[0], {table.header, *table.rows}
    reading.chosen["header"] = first.line if table.header else False
    places = ("above the table", "under the header", "among the rows", "below the table")
    bounds = (first.line, table.rows[0].line, table.rows[-1].line)
    unused, others = (row for row in rows if row not in used), {b.header for b in blocks if b.rows}
    for place, group in groupby(unused, lambda row: sum(row.line > line for line in bounds)):
        skipped = list(group)
        names = skipped[:1] if place == 1 else [row for row in skipped if row in others][-3:]
        names = [row for row in names if not row.is_rule]
        reading.skip(
            [line for row in skipped for line in row.lines.tolist()],
            f"{places[place]}: {quoted(', '.join(filter(None, skipped[0].cells)))}",
            *(Remedy(f"Take line {row.line} as the header", header=row.line) for row in names),
        )
    if not table.header and reading.given.header is None:
        remedy = Remedy(f"Take line {first.line} as the header", header=first.line)
        reading.note("Found no header, so the columns are numbered.", remedy)
