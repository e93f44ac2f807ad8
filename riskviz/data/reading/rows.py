"""Split text into rows of cells, and find the separator that does it best."""

import csv
import re
from collections.abc import Iterator
from itertools import islice
from statistics import median_high

import numpy as np

from riskviz.data.reading.cells import kind, spread
from riskviz.data.reading.report import Remedy, TableError, check_size
from riskviz.data.wording import quoted

SPACES, ONE_COLUMN = " ", "\x1f"  # any run of spaces, and a separator that no line holds
MAX_LINE_CHARACTERS = 500_000
csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))


class Row:
    def __init__(self, line: int, match: re.Match[str], separator: str) -> None:
        self.line, self.text, self.after_gap = line, match["text"], bool(match["gap"])
        self.is_comment, self.has_open_quote = match["comment"] == "", match["open_quote"] == ""
        self.is_rule = self.is_comment and not any(map(str.isalnum, self.text))
        check_size(len(self.text), MAX_LINE_CHARACTERS, f"Line {line}")
        bare = self.text.lstrip("# " if self.is_comment else "").strip(" \n")
        cells = next(csv.reader([bare], delimiter=separator, skipinitialspace=True))
        self.cells = [cell.strip() for cell in cells]
        filled = [column for column, cell in enumerate(self.cells, start=1) if cell]
        self.filled, self.extent = len(filled), max(filled, default=0)
        self.skimmed, self.lines = "", np.array([line])  # the rows after it, and all their numbers


class RowReader:
    """Iterates over the rows that hold anything. The text must end with a line break."""

    def __init__(self, text: str, separator: str) -> None:
        self.text, self.separator, self.line, self.position = text, separator, 1, 0
        self.mark = mark = re.escape(separator)
        self.cell = rf' *+(?:(?!")|"[^"\n]*+(?:""[^"\n]*+)*+")[^{mark}\n]*+'
        self.tall_cell = rf'(?:{self.cell}| *+"[^"]*+(?:""[^"]*+)*+" *?(?=[{mark}\n]))'
        # `# Source` and `+---+` are comments; `#1,red` and `# of rooms,price` are not.
        rule = r"(?=(?:[^\w\n]|_)*+\n).*?[-=_~*+:‐-―─-╿]{3}"
        self.comment = rf"# (?!of .*{mark})|##|```|#(?![\dA-Fa-f]+\n)[^{mark}\n]*\n|{rule}"

    def __iter__(self) -> Iterator[Row]:
        cell = self.tall_cell  # which may span lines
        record = re.compile(
            rf"(?P<gap>(?:[{self.mark}\t ]*+\n)*+)(?P<text>(?P<comment>(?={self.comment})).*\n"
            rf"|{cell}(?:{self.mark}{cell})*+\n|(?P<open_quote>).*\n)"
        )
        while match := record.match(self.text, self.position):
            row = Row(self.line + match["gap"].count("\n"), match, self.separator)
            self.position, self.line = match.end(), self.line + match[0].count("\n")
            if row.filled:
                yield row

    def skim(self, row: Row, header: Row | None) -> None:
        """Add to a row of data, at one stroke, the lines after it that are plainly like it."""
        is_tall = row.text.count("\n") > 1 and not row.after_gap
        mark, cell = self.mark, self.tall_cell if is_tall else self.cell
        has_number = rf'(?=(?:.*?{mark})??[ "(+$.-]*+\d)'
        start = has_number if re.match(has_number, row.text) else rf'(?![{mark} \t"]*+\n)'
        start += rf"(?!{self.comment}|{re.escape(header.text if header else '#')})"
        parts = row.text.split(self.separator, 50)[: row.extent]
        # The first form of a line, quoted as the row is and in plain letters, is only for speed.
        bare = r"[\--{]*+" if self.separator in ",\t|" else rf'[^{mark}\n"]*+'
        alike = mark.join(r'"[^\n"]*+"' if part[:1] == '"' else bare for part in parts)
        cells = rf"{alike}\n|{cell}(?:{mark}{cell}){{0,{row.extent - 1}}}+[{mark} ]*+\n"
        if self.separator == SPACES:
            cells = rf"(?:(?! *\n){cell}){{{row.extent}}}+ *\n"
        gap = "\n" if row.after_gap else ""  # A file may be double-spaced.
        stretch = re.compile(rf"(?:{gap}{start}(?:{cells}))*+")
        # The last lines may be footnotes, so they are read one by one.
        if match := stretch.match(self.text, self.position, len(self.text) - 1_000):
            row.skimmed = match[0][1:].replace("\n\n", "\n") if gap else match[0]
            first, self.line = self.line + len(gap), self.line + match[0].count("\n")
            if is_tall:
                heights = [record.count("\n") for record in re.findall(cells, match[0])]
                offsets = np.cumsum([0, *heights])[:-1]
            else:
                offsets = np.arange(0, self.line - first, 1 + len(gap))
            row.lines = np.append(row.line, first + offsets)
            self.position = match.end()


def sample(text: str, separator: str, after: int = 0) -> list[Row]:
    """The first rows, without comments: enough to get past any ordinary preamble."""
    rows = (row for row in RowReader(text, separator) if row.line > after and not row.is_comment)
    return list(islice(rows, 300))


def find_separator(text: str, decimal: str | None) -> str:
    """The separator that makes all rows alike, and else leaves most cells as numbers or dates."""
    text = text[: text.find("\n", 1_000_000) + 1 or None]
    scores = {ONE_COLUMN: (False, 0, False)}
    for separator in filter(text.__contains__, "\t;|, "):  # On a tie the earlier wins.
        if separator == SPACES and any(map(any, scores.values())):
            break
        rows = sample(text.replace("\t", " ") if separator == SPACES else text, separator)
        lower = spread(rows[len(rows) // 3 :], 15)
        width = median_high([len(row.cells) for row in lower] or [0])
        kinds = [[kind(cell) for cell in row.cells[:50]] for row in lower]
        values = median_high([len(k) - k.count("word") - k.count("missing") for k in kinds] or [0])
        regular = [len(row.cells) == width for row in rows]
        # Spaces separate columns of numbers, but not the words of "Ada King" or of "5 kg".
        is_aligned = (
            width > 1 and values > (len(rows[0].cells) == 1) and sum(regular[1:]) > len(rows) * 0.4
        )
        if is_aligned if separator == SPACES else width > 1:
            scores[separator] = (all(regular), values, regular[0])
    best = max([*scores][1:] or scores, key=scores.__getitem__)
    lines = sample(text, ONE_COLUMN) if best == "," and scores[best][1] <= 3 else []
    commas = [line for line in lines if "," in line.cells[0]]
    if not commas or not all(kind(line.cells[0]) == "number" for line in commas):
        return best
    if decimal or commas == lines:  # Pairs of whole numbers throughout are taken as pairs.
        return ONE_COLUMN if decimal else best
    raise TableError(
        f"{quoted(commas[0].cells[0])} on line {commas[0].line} may be one number or two.",
        Remedy("One, with a decimal comma", decimal=","),
        Remedy("One, with thousands marked", decimal="."),
        Remedy("Two", separator=","),
    )
