"""Split the table's rows into named columns, and give each its type."""

import io
import re
import warnings
from itertools import groupby

import numpy as np
import pandas as pd

from riskviz.data.reading import columns
from riskviz.data.reading.cells import CODE, MISSING_VALUE, are_plain, kind, plain
from riskviz.data.reading.codes import mark_codes
from riskviz.data.reading.layout import Block
from riskviz.data.reading.report import Reading, Remedy, TableError, check_shape
from riskviz.data.reading.rows import SPACES
from riskviz.data.reading.totals import find_totals
from riskviz.data.wording import counted, listed, quoted, unique_names

SAMPLE_ROWS = 1_000


def parse(table: Block, separator: str, reading: Reading) -> pd.DataFrame:
    given = _names(table, separator, reading)
    _check_rows(table, len(given), separator)
    names = unique_names(given)
    if renamed := [new for old, new in zip(given, names, strict=True) if old and old != new]:
        reading.note(f"Numbered the repeated column names: {listed(renamed)}.")
    lines = np.concatenate([row.lines for row in table.rows])
    check_shape(len(lines), len(names))
    top = separator.join("x" * len(names))  # as wide as the table, even if no row is
    texts = (text for row in table.rows for text in (row.text, row.skimmed))
    content = "".join([top, "\n", *texts]).encode()

    def read(kept: list[str], **options: object) -> pd.DataFrame:
        options |= {"sep": r"\s+" if separator == SPACES else separator, "skipinitialspace": True}
        options |= {"names": names, "usecols": kept, "index_col": False, "skip_blank_lines": False}
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(io.BytesIO(content), header=0, keep_default_na=False, **options)

    # The first rows show which columns pandas' fast number parser can be trusted with.
    sample = read(names, dtype=object, nrows=SAMPLE_ROWS).to_numpy().T
    cells = {name: list(set(c) - MISSING_VALUE) for name, c in zip(names, sample, strict=True)}
    decimals = columns.settled_marks(list(cells.values()), separator, reading.given.decimal)
    decimal = reading.chosen["decimal"] = decimals.get(".", ".")
    if decimal == separator and not reading.given.decimal:  # Then "1,2" may be a list.
        reading.note(
            "A comma within a value is read as a decimal mark.", Remedy("It is not", decimal=".")
        )
    trusted = set(names) - set(reading.given.text) if decimals or b"." not in content else set()
    coded = {name for name in names if any(map(CODE.fullmatch, cells[name]))}
    fast = {name for name in trusted - coded if are_plain(cells[name], decimal)}
    as_text = dict.fromkeys(set(names) - fast, object)
    raw = read(names, decimal=decimal, dtype=as_text, na_values=dict.fromkeys(fast, MISSING_VALUE))
    if late := [name for name in names if name in fast and raw[name].dtype.kind not in "if"]:
        raw[late] = read(late, dtype=object)
    raw.index = pd.Index(lines, name="line")

    unnamed = [name for name, old in zip(names, given, strict=True) if not old]
    blank = [name for name in unnamed if raw[name].isin([""]).all()]
    frame = _typed(raw.drop(columns=blank + _beside(raw, blank, reading)), decimals, reading)
    first = frame.iloc[:, 0]
    counts = first.dtype.kind == "i" and first.diff().median() == 1  # even if it starts again
    holds_names = (counts or (first.dtype.kind in "iO" and first.is_unique)) and frame.shape[1] > 1
    if holds_names and [name for name in unnamed if name in frame] == names[:1]:
        reading.note(f"The unnamed first column ({quoted(first.iloc[0])}, …) holds row names.")
        return frame.set_index(first.name).rename_axis(None)
    return frame.reset_index(drop=True)


def _beside(raw: pd.DataFrame, blank: list[str], reading: Reading) -> list[str]:
    """The columns of any short table that stands beside this one, across a blank column."""
    sides = [list(side) for apart, side in groupby(raw, blank.__contains__) if not apart]
    if len(sides) < 2:
        return []
    ends = [
        len(np.trim_zeros(~raw[s].isin(["", np.nan]).all(axis=1).to_numpy(), "b")) for s in sides
    ]
    if names := [n for s, end in zip(sides, ends, strict=True) if 2 * end <= max(ends) for n in s]:
        reading.note(f"Skipped {listed(names, 4)}, as a smaller table beside this one.")
    elif min(ends) < max(ends):
        reading.note(
            f"{quoted(sides[np.argmin(ends)][0])} ends on line {raw.index[min(ends) - 1]}, and the "
            "columns across the empty one go on. If they are two tables, save each by itself."
        )
    return names


def _typed(raw: pd.DataFrame, decimals: dict[str, str], reading: Reading) -> pd.DataFrame:
    earlier = len(reading.notes)
    frame = raw.apply(columns.typed, args=(reading, decimals))
    if totals := find_totals(frame, reading):
        del reading.notes[earlier:]  # A total's label may have stood among numbers or dates.
        reading.skip(totals, "as totals of the other rows", Remedy("Keep as data", totals=False))
        frame = raw.drop(totals).apply(columns.typed, args=(reading, decimals))
    mark_codes(frame, reading)
    for name, column in frame.select_dtypes(float).items():
        if ((values := column.to_numpy()) == values.round()).all() and abs(values).max() < 2**53:
            frame[name] = values.astype("int64")
    return frame


def _names(table: Block, separator: str, reading: Reading) -> list[str]:
    """One a column, empty where the file gives none."""
    rows, width = table.rows, max(row.extent for row in table.rows)
    if table.header is None:
        return [""] * width
    names = [" ".join(plain(name).split()) for name in table.header.cells]
    one_short = width == len(names) + 1 and all(len(row.cells) >= width for row in rows)
    # 1,2,50 under id,price is far more often a comma in a value than a missing name.
    parted = all(re.match(r'(?!")(.*, |[^.]*\d,\d[^.]*$)', row.text) for row in rows)
    if not one_short or (separator == "," and parted):
        return names
    labels = {row.cells[0] for row in rows}
    if len(labels) == len(rows) and all(kind(c) == "word" or c.isdigit() for c in labels):
        return ["", *names]  # as R writes row names
    reading.note(f"The header is one name short, so the last of the {width} columns has none.")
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
                f"{counted(width, 'column')}. Put quotes round any value that holds the separator.",
                Remedy("Number the columns instead of naming them", header=False),
            )
        if separator == SPACES and len(row.cells) < width:
            raise TableError(
                f"Line {row.line} has {row.filled} of {width} values, and spaces do not show "
                "which is missing. Write NA in its place."
            )
