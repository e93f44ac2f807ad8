"""Split text into rows of cells, and find the separator that does it best."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from statistics import median_high

from riskviz.data.reading.cells import kind
from riskviz.data.reading.report import Remedy, TableError, check_shape, check_size
from riskviz.data.wording import quoted

SEPARATORS = "\t;|,"  # On a tie the earlier wins: it is the less likely to be part of a value.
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
        self.next_line = self.line + self.text.count("\n")


class Rows:
    """Iterates over the rows that hold anything. The text must end with a line break."""

    def __init__(self, text: str, separator: str, first_line: int = 1) -> None:
        self.text, self.separator, self.line = text, separator, first_line
        lines_above = re.match(rf"(?:.*\n){{0,{min(first_line - 1, len(text))}}}+", text)
        self.position = lines_above.end() if lines_above else 0
        self.mark = mark = re.escape(separator)
        self.cell = rf' *+(?:(?!")[^{mark}\n]*+|"[^"\n]*+(?:""[^"\n]*+)*+"[^{mark}\n]*+)'
        # `# Source` is a comment; `#1,red` and `# of rooms,price` are not.
        lone = "" if separator == ONE_COLUMN else rf"|#[^{mark}\n]*\n"
        self.comment = rf"# (?!of .*{mark})|##|```{lone}"

    def __iter__(self) -> Iterator[Row]:
        cell = rf'(?:{self.cell}| *"[^"]*+(?:""[^"]*+)*+" *?(?=[{self.mark}\n]))'
        cells = re.compile(rf"({cell})[{self.mark}\n]")
        record = re.compile(
            rf"(?P<gap>(?:[{self.mark}\t ]*+\n)*+)(?P<text>(?P<comment>(?={self.comment})).*\n"
            rf"|{cell}(?:{self.mark}{cell})*+\n|(?P<open_quote>).*\n)"
        )
        while match := record.match(self.text, self.position):
            self.line += match["gap"].count("\n")
            check_size(len(text := match["text"]), MAX_LINE_CHARACTERS, f"Line {self.line}")
            is_comment, has_open_quote = (match[n] is not None for n in ("comment", "open_quote"))
            found = cells.findall(text.lstrip("# ") if is_comment else text)
            if self.separator == SPACES:
                found = list(filter(None, found))
            found = [_unquoted(cell.strip()) for cell in found]
            row = Row(self.line, text, found, bool(match["gap"]), is_comment, has_open_quote)
            self.position, self.line = match.end(), row.next_line
            if row.filled:
                yield row

    def skim(self, row: Row, but_not: str) -> None:
        """Pass at one stroke the lines that are plainly like a row of data, as most lines are."""
        digit = r'[ "(+$.-]*+\d'
        starts = [column for column, cell in enumerate(row.cells) if re.match(digit, cell)]
        ahead = rf"(?!{self.comment}|{re.escape(but_not)}|[{self.mark}\s\"]*+\n)"
        if starts:
            ahead += (
                rf"(?={digit}|{self.mark})" if starts[0] == 0 else rf"(?=.*?{self.mark}{digit})"
            )
        if self.separator == SPACES:
            cells = rf"(?:(?! *\n){self.cell}){{{row.extent}}}+ *"
        else:
            cells = rf"{self.cell}(?:{self.mark}{self.cell}){{0,{row.extent - 1}}}+[{self.mark} ]*+"
        # The last lines may be footnotes, so they are read one by one.
        lines = re.compile(rf"(?:{ahead}{cells}\n)*+")
        if match := lines.match(self.text, self.position, len(self.text) - 1_000):
            row.alike = match[0]
            self.position, self.line = match.end(), self.line + row.alike.count("\n")


def _unquoted(cell: str) -> str:
    if not cell.startswith('"'):
        return cell
    inside, _, rest = cell[1:].rpartition('"')
    return (inside.replace('""', '"') + rest).strip()


def sample(text: str, separator: str, first_line: int = 1) -> list[Row]:
    """The first rows, without comments: enough to get past any ordinary preamble."""
    start = text[: text.find("\n", 1_000_000) + 1 or None] if first_line == 1 else text
    rows = (row for row in Rows(start, separator, first_line) if not row.is_comment)
    return list(islice(rows, 400))


def spread(rows: list, most: int) -> list:
    return rows[:: 1 + len(rows) // most]


def find_separator(text: str, decimal: str | None, first_line: int) -> str:
    """The separator that leaves most cells as numbers or dates, and else most rows alike."""
    lines = sample(text, ONE_COLUMN, first_line)
    scores = {}
    for separator in SEPARATORS:
        if 20 * sum(separator in line.text for line in lines) > len(lines):
            rows = sample(text, separator, first_line)
            width, values = _typical(rows, ("number", "measure", "date"))
            if width > 1:
                check_shape(len(rows), width)
                regular = [len(row.cells) == width for row in rows]
                scores[separator] = (values, regular[0], sum(regular))
    best = max(scores, key=scores.__getitem__, default=ONE_COLUMN)
    commas = [line for line in lines if "," in line.cells[0]]
    if best == "," and commas and all(_is_one_number(line) for line in commas):
        if decimal:
            return ONE_COLUMN
        if commas != lines:  # Pairs of whole numbers throughout are taken as pairs.
            raise TableError(
                f"{quoted(commas[0].cells[0])} on line {commas[0].line} may be one number or two.",
                Remedy("One, with a decimal comma", decimal=","),
                Remedy("One, with thousands marked", decimal="."),
                Remedy("Two", separator=","),
            )
    if not any(scores.get(best, ())[:2]) and (rows := sample(text.replace("\t", " "), SPACES)):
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


def _is_one_number(line: Row) -> bool:
    return kind(line.cells[0]) == "number"
