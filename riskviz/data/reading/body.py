"""Turn the table's rows into a DataFrame of named, typed columns, indexed by line."""

import io
import re
import warnings

import numpy as np
import pandas as pd

from riskviz.data.reading import columns
from riskviz.data.reading.cells import CODE, MISSING_VALUE, TWO_READINGS, decimal_marks, kind
from riskviz.data.reading.layout import Block
from riskviz.data.reading.report import Reading, Remedy, TableError, check_shape
from riskviz.data.reading.rows import SPACES, spread
from riskviz.data.wording import counted, listed, quoted, unique_names

SAMPLE_ROWS = 1_000


def parse(table: Block, separator: str, reading: Reading) -> tuple[pd.DataFrame, bool]:
    """The frame, and whether its first column alone had no name."""
    names = _names(table, separator, reading)
    _check_rows(table, len(names), separator)
    spans = [(row.line, row.next_line, row.alike.count("\n")) for row in table.rows]
    lines = np.concatenate(
        [np.r_[line, end : end + more] if more else [line] for line, end, more in spans]
    )
    check_shape(len(lines), len(names))

    def read(texts: list[str], kept: list[int], **options: object) -> pd.DataFrame:
        content = "".join([separator.join(map(str, range(len(names)))), "\n", *texts]).encode()
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            frame = pd.read_csv(
                io.BytesIO(content),
                sep=r"\s+" if separator == SPACES else separator,
                usecols=kept,
                index_col=False,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                **options,
            )
        return frame.set_axis(kept, axis=1)

    # A sample shows which columns pandas' fast number parser can be trusted with.
    texts, everything = (
        [t for row in table.rows for t in (row.text, row.alike)],
        list(range(len(names))),
    )
    records = [t for row in table.rows for t in (row.text, *re.findall(".*\n", row.alike))]
    sample = read(spread(records, SAMPLE_ROWS), everything, dtype=object, na_filter=False)
    cells = [list(set(column) - MISSING_VALUE) for column in sample.to_numpy().T]
    habits = _habits(cells, separator, reading)
    decimal = reading.chosen["decimal"] = habits.decimal or "."
    plain = re.compile(rf"(?:(?!(?:{CODE.pattern})\n)[-+]?\d*[{decimal}]?\d+(?:[eE][-+]?\d+)?\n)++")
    distinct = unique_names(names)
    fast = [
        c
        for c in everything
        if (habits.decimal or habits.point_is_usual or not any("." in text for text in texts))
        and distinct[c] not in reading.given.text
        and plain.fullmatch("\n".join([*cells[c], ""]))
    ]
    frame = read(
        texts,
        everything,
        decimal=decimal,
        dtype={str(c): object for c in set(everything) - set(fast)},
        na_values={str(c): MISSING_VALUE for c in fast},
    )
    if late := [c for c in fast if frame[c].dtype.kind not in "if"]:
        frame[late] = read(texts, late, dtype=object, na_filter=False)
    frame.index = pd.Index(lines, name="line")
    typed = {}
    for c, column in frame.items():
        if names[c] or cells[c] or not column.isin(["", np.nan]).all():
            name = distinct[c]
            typed[name] = columns.typed(column.rename(name), reading, habits)
    if renamed := [new for old, new in zip(names, distinct, strict=True) if old and old != new]:
        reading.note(f"Numbered the repeated column names: {listed(renamed)}.")
    only_unnamed = (
        distinct[0] in typed and not names[0] and sum(map(bool, names)) == len(typed) - 1 > 0
    )
    return pd.DataFrame(typed, copy=False), only_unnamed


def _habits(cells: list[list[str]], separator: str, reading: Reading) -> columns.Habits:
    marks = set(decimal_marks(cell for column in cells for cell in spread(column, 50)))
    # 955 beside 1.360: a program that keeps a last zero after a decimal point writes 955.000.
    grouped = any(
        all(TWO_READINGS.fullmatch(cell) for cell in column if "." in cell)
        and any(cell.endswith("0") and "." in cell for cell in column)
        and any(cell.isdigit() and len(cell) in (2, 3) for cell in column)
        for column in cells
    )
    point_is_usual = separator != ";" and "," not in marks and not grouped
    proved = marks.pop() if len(marks) == 1 else None
    return columns.Habits(reading.given.decimal or proved, point_is_usual)


def _names(table: Block, separator: str, reading: Reading) -> list[str]:
    """One a column, empty where the file gives none."""
    rows = table.rows
    if table.header is None:
        return [""] * max(row.extent for row in rows)
    names = [" ".join(columns.plain(name).split()) for name in table.header.cells]
    if table.units and table.units[-1].extent == 1:
        names[0] = table.units[-1].cells[0]  # pandas names its index on a line of its own
    if (
        any(len(row.cells) <= len(names) for row in rows)
        or max(r.extent for r in rows) != len(names) + 1
    ):
        return names
    # 1,2,50 under id,price is far more often a comma in a value than a missing name.
    parted = re.compile(r", |^[^.]*\d,\d[^.]*$")
    if separator == "," and all(parted.search(row.text) and row.text[0] != '"' for row in rows):
        return names
    labels = {row.cells[0] for row in rows}
    if len(labels) == len(rows) and all(kind(c) == "word" or c.isdigit() for c in labels):
        return ["", *names]  # R's row names
    reading.note(
        f"Line {table.header.line} is one name short, so the last column has none. Check that the others fit."
    )
    return [*names, ""]


def _check_rows(table: Block, width: int, separator: str) -> None:
    for row in table.rows:
        if row.has_open_quote:
            raise TableError(
                f"Line {row.line} has a quote that does not close at the end of its value. "
                'Close it, or write a quote inside a value twice ("").'
            )
        if row.extent > width:
            raise TableError(
                f"Line {row.line} has {row.extent} values, but the table has "
                f"{counted(width, 'column')}: {quoted(row.text.strip())}. Put quotes round any "
                "value that holds the separator, or give every column a name.",
                Remedy("Number the columns instead", header=False),
            )
        if separator == SPACES and len(row.cells) < width:
            raise TableError(
                f"Line {row.line} has {row.filled} of {width} values, and spaces do not show "
                "which is missing. Write NA in its place."
            )
