"""Split text into rows of cells, and find the separator that does it best."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median_high
from typing import Any

import numpy as np

from riskviz.data.reading.cells import kind
from riskviz.data.reading.report import Remedy, TableError, check_shape, check_size
from riskviz.data.wording import quoted

# On a tie the earlier wins: it is the less likely to be part of a value.
SEPARATORS = {"\t": "tab", ";": "semicolon", "|": "bar", ",": "comma"}
SPACES = " "
ONE_COLUMN = "\x1f"  # a separator that no line holds
MAX_LINE_CHARACTERS = 500_000


@dataclass(eq=False)
class Row:
    line: int  # where it starts, counted from 1
    text: str
    cells: list[str]
    after_gap: bool
    is_comment: bool
    has_open_quote: bool
    alike: str = ""  # the lines that follow, if they were skimmed

    def __post_init__(self) -> None:
        filled = [column for column, cell in enumerate(self.cells) if cell]
        self.filled, self.extent = len(filled), max(filled, default=-1) + 1
        self.starts: Any = [self.line]  # the first line of this row, and of each one skimmed


class Rows:
    """Iterates over the rows that hold anything. The text must end with a line break."""

    def __init__(self, text: str, separator: str, first_line: int = 1) -> None:
        self.text, self.separator, self.line = text, separator, first_line
        self.position = (
            len(text) - len(text.split("\n", first_line - 1)[-1]) if first_line > 1 else 0
        )
        self.mark = mark = re.escape(separator)
        self.short_cell = rf' *+(?:(?!")|"[^"\n]*+(?:""[^"\n]*+)*+")[^{mark}\n]*+'
        self.cell = rf'(?:{self.short_cell}| *+"[^"]*+(?:""[^"]*+)*+" *?(?=[{mark}\n]))'
        # `# Source` is a comment; `#1,red` and `# of rooms,price` are not.
        lone = "" if separator == ONE_COLUMN else rf"|#[^{mark}\n]*\n"
        self.comment = rf"# (?!of .*{mark})|##|```{lone}"

    def __iter__(self) -> Iterator[Row]:
        cells = re.compile(rf"({self.cell})[{self.mark}\n]")
        record = re.compile(
            rf"(?P<gap>(?:[{self.mark}\t ]*+\n)*+)(?P<text>(?P<comment>(?={self.comment})).*\n"
            rf"|{self.cell}(?:{self.mark}{self.cell})*+\n|(?P<open_quote>).*\n)"
        )
        while match := record.match(self.text, self.position):
            line, text = self.line + match["gap"].count("\n"), match["text"]
            self.position, self.line = match.end(), line + text.count("\n")
            check_size(len(text), MAX_LINE_CHARACTERS, f"Line {line}")
            is_comment, has_open_quote = match["comment"] == "", match["open_quote"] == ""
            bare = text.lstrip("# ") if is_comment else text
            found = (
                map(_unquoted, cells.findall(bare)) if '"' in bare else bare.split(self.separator)
            )
            kept = [
                c.strip() for c in found if self.separator != SPACES or c.strip() or '""' in bare
            ]
            if any(kept):
                yield Row(line, text, kept, bool(match["gap"]), is_comment, has_open_quote)

    def skim(self, row: Row, but_not: str) -> None:
        """Pass at one stroke the rows that are plainly like a row of data, as most rows are."""
        is_tall = "\n" in row.text[:-1] or self.text.startswith("\n", self.position)
        mark, cell = self.mark, self.cell if is_tall else self.short_cell
        has_number = rf'(?=(?:.*?{mark})??[ "(+$.-]*+\d)'
        ahead = has_number if re.match(has_number, row.text) else rf'(?![{mark} \t"]*+\n)'
        ahead += rf"(?!{self.comment}|{re.escape(but_not)})"
        if self.separator == SPACES:
            cells = rf"(?:(?! *\n){cell}){{{row.extent}}}+ *\n"
        else:  # The first form, quoted as the row is, is only for speed.
            quotes = [part.startswith('"') for part in re.findall(rf"({cell})[{mark}\n]", row.text)]
            same = [
                r'"[^\n"]*+"' if q else rf'[^{mark}\n"]*+' for q in quotes[: min(row.extent, 50)]
            ]
            cells = rf"(?:{mark.join(same)}\n|{cell}(?:{mark}{cell}){{0,{row.extent - 1}}}+[{mark} ]*+\n)"
        gap = r"\n*+" if is_tall and row.after_gap else ""
        stretch = re.compile(rf"(?:{gap}{ahead}{cells})*+")
        # The last lines may be footnotes, so they are read one by one.
        if match := stretch.match(self.text, self.position, len(self.text) - 1_000):
            row.alike, self.position, first = match[0], match.end(), self.line
            self.line += row.alike.count("\n")
            starts = np.arange(first, self.line)
            if is_tall:  # Not every line starts a row.
                parts = re.findall(rf"(\n*+)({cells})", row.alike)
                starts = (
                    first
                    + np.cumsum([s.count("\n") for pair in parts for s in pair], dtype=int)[::2]
                )
                row.alike = "".join(text for _, text in parts)
            row.starts = np.append(row.line, starts)


def _unquoted(cell: str) -> str:
    inside, quote, rest = cell.lstrip().removeprefix('"').rpartition('"')
    return inside.replace('""', '"') + rest if quote and cell.lstrip()[0] == '"' else cell


def sample(text: str, separator: str, first_line: int = 1) -> list[Row]:
    """The first rows, without comments: enough to get past any ordinary preamble."""
    start = text[: text.find("\n", 1_000_000) + 1 or None] if first_line == 1 else text
    rows = (row for row in Rows(start, separator, first_line) if not row.is_comment)
    return list(islice(rows, 300))


def spread(rows: Any, most: int) -> Any:
    return rows[:: 1 + len(rows) // most]


def find_separator(text: str, decimal: str | None, first_line: int) -> str:
    """The separator that makes all rows alike, and else leaves most cells as numbers or dates."""
    lines = sample(text, ONE_COLUMN, first_line)

    scores = {}
    for separator in SEPARATORS:
        if 20 * sum(separator in line.text for line in lines) > len(lines):
            rows = sample(text, separator, first_line)
            width, values = _typical(rows, ("number", "measure", "date"))
            if width > 1:
                check_shape(len(rows), width)
                regular = [len(row.cells) == width for row in rows]
                scores[separator] = (all(regular), values, regular[0], sum(regular))
    best = max(scores, key=scores.__getitem__, default=ONE_COLUMN)
    commas = [line for line in lines if "," in line.cells[0]]
    if best == "," and commas and all(kind(line.cells[0]) == "number" for line in commas):
        if decimal:
            return ONE_COLUMN
        if commas != lines:  # Pairs of whole numbers throughout are taken as pairs.
            raise TableError(
                f"{quoted(commas[0].cells[0])} on line {commas[0].line} may be one number or two.",
                Remedy("One, with a decimal comma", decimal=","),
                Remedy("One, with thousands marked", decimal="."),
                Remedy("Two", separator=","),
            )
    if not any(scores.get(best, ())[:3]) and (rows := sample(text.replace("\t", " "), SPACES)):
        # Spaces separate columns of numbers, but not the words of "Ada King" or of "5 kg".
        width, numbers = _typical(rows, ("number",))
        regular = sum(len(row.cells) == width for row in rows[len(rows) // 2 :])
        needed = 1 if len(rows[0].cells) > 1 else 2
        if width > 1 and regular > 0.4 * len(rows) and numbers >= needed:
            return SPACES
    return best


def _typical(rows: list[Row], kinds: tuple[str, ...]) -> tuple[int, int]:
    """How many cells a row has, and how many of them are of these kinds."""
    lower = spread(rows[len(rows) // 3 :], 15)
    counts = [sum(kind(cell) in kinds for cell in row.cells[:50]) for row in lower]
    return median_high([len(row.cells) for row in lower] or [0]), median_high(counts or [0])
