"""Split a file's first lines into cells, and find the separator that does it best."""

import csv
import statistics
from dataclasses import dataclass

from riskviz.data.reading.limits import AmbiguousTableError, check_shape
from riskviz.data.reading.spelling import (
    is_number,
    quoted,
)

SEPARATORS = "\t;|,"  # On a tie the earlier wins: it is the less likely to be part of a value.
SPACES = " "
ONE_COLUMN = "\x1f"  # a separator that no line holds


@dataclass(frozen=True)
class Row:
    line: int  # where it starts, counted from 1
    cells: list[str]

    @property
    def filled(self) -> int:
        return sum(map(bool, self.cells))

    @property
    def extent(self) -> int:
        return max(column for column, cell in enumerate(self.cells, start=1) if cell)


def is_comment(line: str, separator: str) -> bool:
    """`# Source` is a comment; `#1,red` and `# of rooms,price` are not."""
    if line.startswith("# of ") and separator in line:
        return False
    return line.startswith(("# ", "##", "```")) or (
        line.startswith("#") and separator != ONE_COLUMN and separator not in line
    )


def split(lines: list[str], separator: str) -> list[Row]:
    """The rows that hold anything, without comments."""
    if separator == SPACES:
        lines = [line.replace("\t", " ").strip() for line in lines]
    rows, start = [], 1
    # Read lazily, so `start` tells a line that opens a row from one inside a quoted cell.
    source = (
        "\n" if position == start and is_comment(line, separator) else line + "\n"
        for position, line in enumerate(lines, start=1)
    )
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True)
    try:
        for cells in reader:
            if any(cells := [cell.strip() for cell in cells]):
                rows.append(Row(start, cells))
            start = reader.line_num + 1
    except csv.Error:
        pass  # A cell beyond the csv module's size limit ends the sample.
    return rows


def find_separator(lines: list[str], decimal: str | None) -> str:
    scores = {}
    for separator in SEPARATORS:
        rows = split(lines, separator)
        widths = [len(row.cells) for row in rows[len(rows) // 2 :]]
        if widths and statistics.median_high(widths) > 1:
            check_shape(1, rows[-1].extent)
            width = statistics.mode(widths)
            numbers = statistics.median_low(
                sum(map(is_number, row.cells[:50])) for row in rows[-9:]
            )
            regular = [len(row.cells) == width for row in rows]
            # A separator that the first line lacks may be part of the values.
            scores[separator] = (numbers, regular[0], sum(regular))
    best = max(scores, key=scores.__getitem__, default=ONE_COLUMN)
    if best == "," and _is_one_column_of_numbers(lines, decimal):
        return ONE_COLUMN
    if best == ONE_COLUMN or not any(scores[best][:2]):
        return SPACES if _is_aligned(split(lines, SPACES)) else best
    return best


def _is_aligned(rows: list[Row]) -> bool:
    """Spaces separate columns of numbers, but not the words of "Ada King" or of "5 kg"."""
    lower = rows[len(rows) // 2 :]
    if not lower or len(lower[0].cells) < 2:
        return False
    width = statistics.mode(len(row.cells) for row in lower)
    regular = sum(len(row.cells) == width for row in lower) > 0.9 * len(lower)
    numbers = statistics.median_high(sum(map(is_number, row.cells[:50])) for row in lower)
    return regular and numbers >= (1 if len(rows[0].cells) > 1 else 2)


def _is_one_column_of_numbers(lines: list[str], decimal: str | None) -> bool:
    rows = split(lines, ONE_COLUMN)
    commas = [row for row in rows if "," in row.cells[0]]
    if not commas or not all(is_number(row.cells[0]) for row in commas):
        return False
    if decimal is None:
        row = commas[0]
        if row is rows[0] and len(commas) == len(rows):
            return False  # Pairs of whole numbers, with nothing to say otherwise.
        raise AmbiguousTableError(
            f"Line {row.line}: {quoted(row.cells[0])} may be one number or two. "
            'Pass decimal="," or decimal="." for one column, or separator="," for two.'
        )
    return True
