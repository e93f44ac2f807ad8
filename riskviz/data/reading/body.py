"""Parse the rows below the header, and set aside those that are not data."""

import csv
import io
import re
import warnings

import numpy as np
import pandas as pd

from riskviz.data.reading import spelling
from riskviz.data.reading.columns import Conventions
from riskviz.data.reading.layout import Layout, too_many_values
from riskviz.data.reading.limits import AmbiguousTableError, TableError, check_shape
from riskviz.data.reading.separators import SPACES, is_comment
from riskviz.data.reading.spelling import counted, quoted

_SUMMARY = re.compile(r"(grand )?totals?:?|sum|mean|average", re.IGNORECASE)


def parse(body: str, separator: str, layout: Layout, conventions: Conventions) -> pd.DataFrame:
    """One row a record, indexed by line. A column is plain numbers, or text still to convert."""
    width, first_line = len(layout.names), layout.sample[0].line
    body = _blank_comments(body, separator, width, conventions.notes).rstrip()
    line_count = body.count("\n") + 1
    decimal = conventions.likely_decimal
    text_columns = _text_columns(body, layout, decimal, conventions)
    # One spare column shows a row with too many values, and allows a trailing separator.
    spare = max(width + 1, *(len(row.cells) for row in layout.sample))
    check_shape(line_count, spare - 1)
    # pandas guesses at row names from the first row of data, so it is given an empty one.
    content = f"{separator.join(map(str, range(spare)))}\n\n{body}\n".encode()

    def read(**options: object) -> pd.DataFrame:
        with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
            return pd.read_csv(
                io.BytesIO(content),
                sep=r"\s+" if separator == SPACES else separator,
                skipinitialspace=True,
                skip_blank_lines=False,
                keep_default_na=False,
                header=0,
                names=range(spare),
                **options,
            ).iloc[1:]

    absent = list(spelling.MISSING_NUMBER | conventions.missing)
    try:
        frame = read(
            decimal=decimal,
            dtype=dict.fromkeys(text_columns, object),
            na_values={c: [""] if c in text_columns else absent for c in range(spare)},
        )
    except (pd.errors.ParserError, OverflowError) as error:
        _record_lines(body, separator, first_line, width)
        raise TableError(f"The rows cannot be split into columns: {error}".strip()) from error
    if late := [c for c in frame if c not in text_columns and frame[c].dtype.kind not in "if"]:
        as_text = read(usecols=late, dtype=object, na_values=[""])
        frame = pd.concat([frame.drop(columns=late), as_text], axis=1).sort_index(axis=1)

    extra = frame.iloc[:, width:].dropna(how="all")
    may_be_shifted = separator == SPACES and frame[width - 1].hasnans
    if len(frame) != line_count or len(extra) or may_be_shifted:
        frame.index = _record_lines(body, separator, first_line, width)
    else:
        frame.index = pd.RangeIndex(first_line, first_line + line_count)
    return frame.iloc[:, :width]


def _blank_comments(body: str, separator: str, width: int, notes: list[str]) -> str:
    if "\n#" not in body and "\n```" not in body:
        return body
    comments = []

    def blank(match: re.Match[str]) -> str:
        line = match[0]
        whole_row = separator != SPACES and 1 < width <= line.count(separator) + 1
        if whole_row or not is_comment(line, separator):
            return line
        comments.append(line)
        return ""

    # Quoted cells are matched too, so that a line inside one is left alone.
    body = re.sub(r'"(?<![^\n,;|\t "]")[^"]*"|^[#`].*', blank, body, flags=re.MULTILINE)
    if comments:
        notes.append(f"Skipped {counted(len(comments), 'comment line')}: {quoted(comments[0])}.")
    return body


def _text_columns(body: str, layout: Layout, decimal: str, conventions: Conventions) -> set[int]:
    """The columns that pandas' fast number parser cannot be trusted with."""
    settled = conventions.decimal or conventions.proved_decimal or conventions.point_is_usual
    if not settled and "." in body:
        return set(range(len(layout.names)))
    plain = re.compile(rf"[-+]?\d*[{decimal}]?\d*([eE][-+]?\d+)?")
    absent = spelling.MISSING_NUMBER | conventions.missing
    text, numeric = set[int](), set[int]()
    for row in layout.sample:
        for column, cell in enumerate(row.cells):
            if cell in absent:
                continue
            is_plain = plain.fullmatch(cell) and not spelling.CODE.fullmatch(cell)
            (numeric if is_plain else text).add(column)
    # A column with nothing but "None" or "-" so far may be one of labels.
    return text | (set(range(len(layout.names))) - numeric)


def _record_lines(body: str, separator: str, first_line: int, width: int) -> list[int]:
    """The line on which each record starts. Slow, and strict about quotes and extra values."""
    if separator == SPACES:
        body = body.replace("\t", " ")
    reader = csv.reader(io.StringIO(body), delimiter=separator, skipinitialspace=True, strict=True)
    lines = [first_line]
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells[width:]):
                raise too_many_values(lines[-1], len(cells), width)
            filled = sum(map(bool, cells))
            if separator == SPACES and filled < width and any(map(spelling.is_number, cells)):
                raise AmbiguousTableError(
                    f"Line {lines[-1]} has {filled} of {width} values, and spaces do not show "
                    "which is missing. Write NA in its place."
                )
            lines.append(first_line + reader.line_num)
    except csv.Error as error:
        raise TableError(
            f"Line {lines[-1]} has a quote that does not close at the end of its value. "
            'Close it, or write a quote inside a value twice ("").'
        ) from error
    return lines[:-1]


def drop_other_rows(frame: pd.DataFrame, names: list[str], known: Conventions) -> pd.DataFrame:
    """Leave out empty rows, repeats of the header, and footnotes and totals at the end."""
    first, notes = frame.iloc[:, 0], known.notes
    others_empty = frame.iloc[:, 1:].isna().all(axis=1)
    lone = first[others_empty]
    drop = set(lone.index[lone.isna() | (lone.astype(str).str.strip() == "")])
    if names[-1] and frame.dtypes.iloc[-1] == np.dtype(object):
        suspects = frame[frame.iloc[:, -1] == names[-1]].astype(object).fillna("")
        if repeats := list(suspects.index[(suspects == names).all(axis=1)]):
            notes.append(f"Skipped {counted(len(repeats), 'repeat')} of the header.")
            drop.update(repeats)
    frame = frame.drop(index=list(drop)) if drop else frame

    end = len(frame)
    while end > 1 and len(frame) - end < 50 and _is_footer(frame.iloc[:end], known.likely_decimal):
        end -= 1
    if end < len(frame):
        notes.append(
            f"Skipped {counted(len(frame) - end, 'line')} of totals or notes, from line "
            f"{frame.index[end]}: {quoted(frame.iloc[end].dropna().iloc[0])}."
        )
    if end and any(_SUMMARY.fullmatch(str(cell).strip()) for cell in frame.iloc[end - 1]):
        notes.append(
            f"Kept line {frame.index[end - 1]}: it reads like a total, but does not add up."
        )
    return frame.iloc[:end]


def _is_footer(frame: pd.DataFrame, decimal: str) -> bool:
    last = frame.iloc[-1].dropna()
    label = last.iloc[0]
    if frame.shape[1] == 1 or not isinstance(label, str) or spelling.is_value(label.strip()):
        return False
    above = frame[last.index[0]].iloc[:-1]
    if len(last) == 1 and last.index[0] == 0:
        among_values = spelling.is_value(str(above.iloc[0]).strip())
        return among_values or ": " in label or frame.index[-1] > frame.index[-2] + 1
    if not _SUMMARY.fullmatch(label.strip()):
        return False
    # A firm may be called Total and a grade "average", so the arithmetic must agree too.
    summaries = [
        text for text in [*above.iloc[-5:], label] if _SUMMARY.fullmatch(str(text).strip())
    ]
    rows = frame[~frame[last.index[0]].isin(summaries)]
    for column, cell in last.iloc[1:].items():
        values, stated = _numbers(rows[column], decimal), _numbers(pd.Series([cell]), decimal).sum()
        if values.count() > 1 and np.isclose(stated, [values.sum(), values.mean()], 0.005).any():
            return True
    return False


def _numbers(column: pd.Series, decimal: str) -> pd.Series:
    if column.dtype.kind in "if":
        return column
    return column.map(lambda cell: spelling.number(str(cell).strip(), decimal)).astype(float)
