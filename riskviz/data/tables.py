"""Read a table as people save it: CSV, TSV, space-separated text or xlsx."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from riskviz.data.reading import body, columns, layout, separators, spelling, workbook
from riskviz.data.reading.limits import (
    MAX_BYTES,
    MAX_LINE_CHARACTERS,
    AmbiguousTableError,
    TableError,
    TableTooLargeError,
    check_size,
)
from riskviz.data.reading.spelling import quoted

__all__ = [
    "MAX_BYTES",
    "AmbiguousTableError",
    "TableError",
    "TableTooLargeError",
    "read_table",
    "read_upload",
]

MAX_PREAMBLE_LINES = 10_000
SAMPLE_LINES = 500
SAMPLE_CHARACTERS = 200_000
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19]")
_MARKUP = re.compile(r'\s*(\{\s*"|\[\s*[\[{]|<!doctype|<html|<\?xml|<table|%PDF)', re.IGNORECASE)


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a local CSV, TSV, text or xlsx file. No option is needed unless a message asks for it.

    `frame.attrs["notes"]` lists whatever was skipped or assumed. A file that cannot be read, or
    that has two readings, raises `TableError`, a `ValueError`.

    Options
    -------
    decimal : "." or ","
    separator : one character; " " stands for any run of spaces
    header : the line that names the columns, counted from 1, or False for none
    dayfirst : whether 01/02/2024 is in February
    missing : further values that mean missing, such as `[-200, "unknown"]`
    encoding : needed for anything but UTF-8, UTF-16 with a byte-order mark and Windows-1252
    sheet : the name of a workbook's sheet; by default the largest
    """
    path = Path(path).expanduser()
    try:
        with path.open("rb") as file:
            content = file.read(MAX_BYTES + 1)
    except OSError as error:
        raise TableError(f"{path}: {error.strerror}.") from error
    return read_upload(content, path.name, **options)


def read_upload(content: bytes | memoryview, name: str, **options: Any) -> pd.DataFrame:
    """`read_table` for a file's bytes. The name is only for messages, and is never opened."""
    try:
        check_size(len(content))
        return _read(bytes(content), **options)
    except TableError as error:
        error.args = (f"{name}: {error}",)
        raise


def _read(
    content: bytes,
    *,
    decimal: str | None = None,
    separator: str | None = None,
    header: int | bool | None = None,
    dayfirst: bool | None = None,
    missing: Iterable[object] = (),
    encoding: str | None = None,
    sheet: str | None = None,
) -> pd.DataFrame:
    _check_options(decimal, separator, header)
    if not content:
        raise TableError("The file is empty.")
    notes: list[str] = []
    if content.startswith(b"\x1f\x8b"):
        content = _gunzip(content)
    if content.startswith(b"PK\x03\x04"):
        text, separator = workbook.sheet_as_text(content, sheet, decimal or ".", notes), "\t"
    else:
        text = _decode(content, encoding, notes)
    if hint := re.match(r'"?sep=([^\w"\n])"?[,;\t]*$', text, re.MULTILINE):  # Excel's convention
        text, separator = text[hint.end() :], separator or hint[1]

    lines = _first_lines(text, header or 0)
    separator = separator or separators.find_separator(lines, decimal)
    found = layout.find_layout(lines, separator, header)
    marks = spelling.decimal_marks({cell for row in found.sample for cell in row.cells})
    by_column = zip_longest(*(row.cells for row in found.sample), fillvalue="")
    grouped = any(map(spelling.points_look_like_thousands, by_column))
    conventions = columns.Conventions(
        decimal=decimal,
        proved_decimal=marks.pop() if len(marks) == 1 else None,
        point_is_usual=separator != ";" and "," not in marks and not grouped,
        dayfirst=dayfirst,
        missing=frozenset(map(str, np.atleast_1d(np.array(missing, dtype=object)))),
        notes=notes + found.notes,
    )
    text = text[sum(len(line) + 1 for line in lines[: found.sample[0].line - 1]) :]
    frame = body.parse(text, separator, found, conventions)
    frame = body.drop_other_rows(frame, found.names, conventions)
    return _finish(frame, found.names, conventions)


def _check_options(decimal: object, separator: object, header: object) -> None:
    if decimal not in (None, ".", ","):
        raise TableError(f'decimal must be "." or ",", not {decimal!r}.')
    if separator is not None and not re.fullmatch(r'(?![^\W_]|")[\t -~]', str(separator)):
        raise TableError(f'separator must be one character, such as ";", not {separator!r}.')
    if not (header is None or header is False or (isinstance(header, int) and header >= 1)):
        raise TableError(f"header must be a line counted from 1, or False, not {header!r}.")


def _gunzip(content: bytes) -> bytes:
    try:
        content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
    except (OSError, EOFError, zlib.error) as error:
        raise TableError("The compressed file is damaged or cut short.") from error
    check_size(len(content), what="Unpacked, the file")
    return content


def _decode(content: bytes, encoding: str | None, notes: list[str]) -> str:
    if encoding:
        try:
            text = content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            raise TableError(f"encoding={encoding!r} does not fit: {error}.") from error
    else:
        decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
        text = decoded.unicode_markup or ""
        if decoded.original_encoding in ("cp1252", "latin-1"):
            notes.append(
                "Read as Western European text. If letters look wrong, save the file as UTF-8 "
                "or pass encoding=."
            )
    start = text[:2_000]
    if _CONTROL.search(start) or 4 * start.count("\0") > len(start) or _MARKUP.match(start):
        raise TableError(
            "This is not a CSV, TSV or xlsx table. Save it as one, with no password; "
            "if it is text in an unusual encoding, pass encoding=."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n").replace("\0", "").rstrip("\x1a")


def _first_lines(text: str, header_line: int) -> list[str]:
    """Enough whole lines to find the layout: fewer when they are long."""
    lines, count = list[str](), 0
    for line in islice(re.finditer(r"^.*", text, re.MULTILINE), header_line + MAX_PREAMBLE_LINES):
        check_size(len(line[0]), MAX_LINE_CHARACTERS, f"Line {len(lines) + 1}")
        lines.append(line[0])
        if len(lines) > header_line and line[0].strip(",;\t ") and not line[0].startswith("# "):
            count += 1
        if count >= SAMPLE_LINES or (count >= 20 and line.end() > SAMPLE_CHARACTERS):
            break
    return lines


def _finish(frame: pd.DataFrame, names: list[str], known: columns.Conventions) -> pd.DataFrame:
    kept = [c for c, name in enumerate(names) if name or frame[c].notna().any()]
    names = [" ".join(columns.plain(names[c]).split()) for c in kept]
    distinct = spelling.unique_names(names)
    if renamed := [new for old, new in zip(names, distinct, strict=True) if old and old != new]:
        known.notes.append(f"Numbered the repeated column names: {spelling.listed(renamed)}.")
    typed = {}
    for position, name in zip(kept, distinct, strict=True):
        column = frame[position].rename(name)
        if column.dtype == object:
            column = columns.convert(column, known)
        if column.dtype == float and ((column == column.round()) & (column.abs() < 2**53)).all():
            column = column.astype("int64")
        typed[name] = column.reset_index(drop=True)
    table = pd.DataFrame(typed, copy=False)
    if table.empty:
        raise TableError("The file holds no rows of data.")
    first = table.iloc[:, 0]
    only_unnamed = len(names) > 1 and not names[0] and all(names[1:])
    if only_unnamed and first.dtype.kind in "iO" and first.is_unique:
        table = table.set_index(distinct[0]).rename_axis(None)
        known.notes.append(
            f"The unnamed first column ({quoted(first.iloc[0])}, …) holds row names, "
            "so it is the index."
        )
    table.attrs["notes"] = known.notes
    return table
