"""Find the header and the first row of data among a file's first lines."""

import re
import statistics
from dataclasses import dataclass
from itertools import pairwise

from riskviz.data.reading.limits import TableError, check_shape
from riskviz.data.reading.separators import SEPARATORS, Row, split
from riskviz.data.reading.spelling import (
    MISSING_NUMBER,
    counted,
    is_number,
    is_value,
    number,
    quoted,
)

TITLE_ROWS = 100


@dataclass(frozen=True)
class Layout:
    names: list[str]  # one a column, empty where the file gives none
    sample: list[Row]  # the first rows of data
    notes: list[str]


def find_layout(lines: list[str], separator: str, header: int | bool | None) -> Layout:
    rows = split(lines, separator)
    if not rows:
        raise TableError("The file holds no table.")
    check_shape(1, max(row.extent for row in rows))
    lower = rows[len(rows) // 2 :][-20:]
    numeric = _columns_of_values(lower)
    usual = statistics.median_low(row.filled for row in lower)
    # A title fills few cells, and a row of the table most of them.
    wide = [r for r in rows if 2 * r.filled + (not r.cells[0]) > usual or _has_values(r, numeric)]

    if header is None:
        head = _find_header(wide, numeric, usual) or _commented_header(lines, wide[0], separator)
    elif header is True:
        head = wide[0]
    elif header is False:
        head = None
    else:
        head = _row_at(lines, header, separator)

    start = head.line if head else wide[0].line
    data = [row for row in rows if row.line >= start + bool(head)]
    notes = []
    if titles := [text for line in lines[: start - 1] if (text := line.strip(SEPARATORS + ' "'))]:
        skipped = counted(len(titles), "line")
        notes.append(f"Skipped {skipped} above the table: {quoted(titles[0])}.")
    if head and len(data) > 1 and _is_units(data[0], numeric):
        line = data.pop(0).line
        notes.append(f"Skipped line {line} as units. If it names the columns, pass header={line}.")
    if not data:
        raise TableError(f"There are no rows of data below the header on line {start}.")
    if head:
        return Layout(_names(head, data, separator), data, notes)
    if header is None:
        _refuse_short_header([row for row in rows if row.line < start], data[0])
        notes.append(
            f"Found no header, so the columns are numbered. If line {start} names them, "
            f"pass header={start}."
        )
    return Layout([""] * max(row.extent for row in data), data, notes)


def _columns_of_values(rows: list[Row]) -> set[int]:
    votes: dict[int, int] = {}
    for row in rows:
        for column, cell in enumerate(row.cells):
            if cell not in MISSING_NUMBER:
                votes[column] = votes.get(column, 0) + (1 if is_value(cell) else -1)
    return {column for column, vote in votes.items() if vote > 0}


def _among(row: Row, columns: set[int]) -> list[str]:
    return [c for i, c in enumerate(row.cells) if i in columns and c not in MISSING_NUMBER]


def _has_values(row: Row, numeric: set[int]) -> bool:
    return any(map(is_value, _among(row, numeric)))


def _find_header(rows: list[Row], numeric: set[int], usual: int) -> Row | None:
    if not numeric:
        first = rows[0]
        recurs = any(
            a == b != "" for r in rows[1:] for a, b in zip(first.cells, r.cells, strict=False)
        )
        return None if recurs and rows[0].cells not in [r.cells for r in rows[1:]] else first
    candidates: list[Row] = []
    for row, below in pairwise([*rows[:TITLE_ROWS], rows[-1]]):
        named = any(len(above.cells) >= usual <= above.filled + 1 for above in candidates)
        if named and _has_values(row, numeric) and not _are_years(_among(row, numeric)):
            break
        if _reads_as_names(row, below, numeric):
            candidates.append(row)
        elif named or row.filled >= usual:
            break  # The data has begun.
    # Of a title, group names, names and units, the names are the most varied.
    best = None
    for row in candidates:
        gain = len(set(row.cells) - {""}) - (len(set(best.cells) - {""}) if best else 0)
        after_gap = best is not None and row.line > best.line + 1 and row.cells != best.cells
        if (gain > 0 or (gain == 0 and after_gap)) and not (best and _is_bracketed(row, numeric)):
            best = row
    return best


def _reads_as_names(row: Row, below: Row, numeric: set[int]) -> bool:
    cells = _among(row, numeric)
    if not any(map(is_value, cells)):
        # A header over R's row names is one cell short, so it may miss the last column.
        return bool(cells) or len(row.cells) <= min(numeric)
    if len(cells) > 2 and cells == [str(position) for position in range(len(cells))]:
        return not all(cell.isdigit() for cell in _among(below, numeric))
    if _are_years(cells):
        return not _are_years(_among(below, numeric))
    words = [cell for cell in cells if not is_value(cell)]
    return any(not _mentions_value(word) and word not in below.cells for word in words)


def _mentions_value(cell: str) -> bool:
    """As in "about 5" or "<0.1", which are faulty data and not names."""
    return any(is_value(word.lstrip("<>~")) for word in [cell, *cell.split()])


def _are_years(cells: list[str]) -> bool:
    years = all(re.fullmatch(r"(18|19|20|21)\d\d", cell) for cell in cells)
    return years and len(cells) > 1 and cells == sorted(set(cells))


def _is_bracketed(row: Row, numeric: set[int]) -> bool:
    cells = _among(row, numeric)
    return bool(cells) and all(cell[0] in "([" and not is_number(cell) for cell in cells)


def _is_units(row: Row, numeric: set[int]) -> bool:
    cells = _among(row, numeric)
    if any(map(_mentions_value, cells)):
        return False
    only_dashes = {row.cells[i] for i in numeric if i < len(row.cells)} == {"-"}
    labels = [cell for i, cell in enumerate(row.cells) if cell and i not in numeric]
    return (
        len(cells) > 1 or _is_bracketed(row, numeric) or (bool(cells or only_dashes) and not labels)
    )


def _row_at(lines: list[str], line: int, separator: str) -> Row:
    rows = split([re.sub(r"^#+ ", "", text) for text in lines[line - 1 : line]], separator)
    if not rows:
        raise TableError(f"header={line}, but line {line} holds no column names.")
    return Row(line, rows[0].cells)


def _commented_header(lines: list[str], first: Row, separator: str) -> Row | None:
    """The `# x,y` that `numpy.savetxt` writes."""
    if first.line > 1 and re.match(r"# +[^\s#]", lines[first.line - 2]):
        row = _row_at(lines, first.line - 1, separator)
        if len(row.cells) == len(first.cells):
            return row
    return None


def _names(head: Row, data: list[Row], separator: str) -> list[str]:
    names = head.cells
    longer = [row for row in data if row.extent > len(names)]
    if not longer:
        return names
    labels = {row.cells[0] for row in data}
    one_short = all(len(row.cells) == len(names) + 1 for row in data)
    # 1,2,50 under id,price is a decimal comma far more often than R's row names.
    split_number = separator == "," and any(
        all(number(",".join(row.cells[i : i + 2]), ",") is not None for row in data)
        for i in range(len(names))
    )
    if one_short and len(labels) == len(data) and not split_number:
        return ["", *names]
    raise too_many_values(longer[0].line, longer[0].extent, len(names))


def _refuse_short_header(above: list[Row], first: Row) -> None:
    if above and above[-1].filled > 1 and above[-1].line == first.line - 1:
        raise too_many_values(first.line, first.extent, above[-1].extent)


def too_many_values(line: int, values: int, columns: int) -> TableError:
    return TableError(
        f"Line {line} has {values} values, but the table has {counted(columns, 'column')}. "
        "Put quotes round any value that holds the separator, or give every column a name."
    )
