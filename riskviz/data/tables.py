"""Read a table as people save it: CSV, TSV, space-separated text or xlsx."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from riskviz.data.reading import arithmetic, body, layout, rows, workbook
from riskviz.data.reading.report import (
    MAX_BYTES,
    Line,
    Note,
    Options,
    Reading,
    Remedy,
    TableError,
    check_size,
)
from riskviz.data.wording import quoted

__all__ = [
    "CHOICES",
    "MAX_BYTES",
    "Line",
    "Note",
    "Reading",
    "Remedy",
    "TableError",
    "inspect_upload",
    "read_table",
    "read_upload",
]

CHOICES: dict[str, dict[Any, str]] = {
    "separator": {
        ",": "comma",
        ";": "semicolon",
        "\t": "tab",
        "|": "bar",
        " ": "spaces",
        rows.ONE_COLUMN: "none",
    },
    "decimal": {".": "point", ",": "comma"},
    "dayfirst": {True: "day first", False: "month first"},
    "encoding": {
        "utf-8": "UTF-8",
        "utf-16-le": "UTF-16",
        "cp1252": "Western European",
        "cp1250": "Central European",
        "cp1251": "Cyrillic",
        "cp932": "Japanese",
        "gb18030": "Chinese",
        "cp949": "Korean",
    },
}
SHOWN_LINES = 40
_NOT_A_TABLE = re.compile(
    r'[\x01-\x08\x0e-\x19]|\0.\0.\0|\A\s*(\{\s*"|\[\s*[\[{]|<!doctype|<html|<\?xml|<table|%PDF)',
    re.IGNORECASE,
)


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a local CSV, TSV, text or xlsx file. No option is needed unless a message asks for it.

    `frame.attrs["notes"]` lists whatever was skipped or assumed. A file that cannot be read, or
    that has two readings, raises `TableError`, a `ValueError`.

    Options
    -------
    sheet : the name of a workbook's sheet; by default the largest
    header : the line that names the columns, counted from 1, or False for none
    separator : one character; " " stands for any run of spaces
    decimal : "." or ","
    dayfirst : whether 01/02/2024 is in February
    encoding : needed for anything but UTF-8, UTF-16 with a byte-order mark and Windows-1252
    missing : further values that mean missing, such as `[-200, "unknown"]`
    text : the columns to keep as they are written, as categories
    totals : False keeps rows that sum up the others, and True skips a doubtful one too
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
    reading = inspect_upload(content, name, **options)
    if reading.refusal:
        raise TableError(reading.refusal.text, *reading.refusal.remedies)
    return reading.frame


def inspect_upload(content: bytes | memoryview, name: str, **options: Any) -> Reading:
    """Like `read_upload`, but tells how the file was read, and returns a refusal too."""
    listed = {option: _as_list(options.get(option)) for option in ("missing", "text")}
    reading, text, roles = Reading(Options(**options | listed)), "", None
    try:
        _check_options(reading.given)
        check_size(len(content))
        text = _as_text(bytes(content), reading)
        roles = _read(text, reading)
    except TableError as error:
        reading.refusal = Note(f"{name}: {error.note.text}", error.note.remedies)
    reading.lines = _shown_lines(text, roles)
    return reading


def _as_list(values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [] if values is None else [values]
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _check_options(given: Options) -> None:
    if given.decimal not in (None, ".", ","):
        raise TableError(f'decimal must be "." or ",", not {given.decimal!r}.')
    if given.separator is not None and not re.fullmatch(
        r'(?![^\W_]|")[\t\x1f-~]', str(given.separator)
    ):
        raise TableError(f'separator must be one character, such as ";", not {given.separator!r}.')
    line = given.header
    if not (line is None or line is False or (isinstance(line, int) and line >= 1)):
        raise TableError(f"header must be a line counted from 1, or False, not {line!r}.")


def _as_text(content: bytes, reading: Reading) -> str:
    if not content:
        raise TableError("The file is empty.")
    if content.startswith(b"\x1f\x8b"):
        try:
            content = gzip.GzipFile(fileobj=io.BytesIO(content)).read(MAX_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise TableError("The compressed file is damaged or cut short.") from error
        check_size(len(content), what="Unpacked, the file")
    given = reading.given
    reading.chosen |= {"header": given.header, "decimal": given.decimal, "missing": given.missing}
    if content.startswith(b"PK\x03\x04"):
        return workbook.sheet_as_text(content, reading)
    reading.chosen |= {"separator": given.separator, "encoding": given.encoding}
    text = _decode(content, reading)
    if _NOT_A_TABLE.search(text[:2_000]):
        raise TableError(
            "This is not a CSV, TSV or xlsx table. Save it as one, with no password.",
            *([Remedy("Read it as UTF-16", encoding="utf-16-le")] if "\0" in text[:2] else []),
        )
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    text = text.replace("\0", "").rstrip("\x1a")
    return text if text.endswith("\n") else text + "\n"


def _decode(content: bytes, reading: Reading) -> str:
    if encoding := reading.given.encoding:
        try:
            return content.decode(encoding).removeprefix("\ufeff")
        except (LookupError, UnicodeError) as error:
            text = f"The encoding {quoted(encoding)} does not fit: {error}."
            raise TableError(text, Remedy("Find the encoding", encoding=None)) from error
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
    reading.chosen["encoding"] = str(decoded.original_encoding).replace("16le", "16-le")
    if decoded.original_encoding in ("cp1252", "latin-1"):
        reading.note(
            "Read as Western European text. If letters look wrong, choose another encoding.",
            *(Remedy(CHOICES["encoding"][name], encoding=name) for name in ("cp1250", "cp1251")),
        )
    return decoded.unicode_markup or ""


def _read(text: str, reading: Reading) -> np.ndarray:
    """Set the reading's frame, and return the role of each line."""
    given = reading.given
    separator = "\t" if reading.sheets else given.separator
    if hint := re.match(r'"?sep=([^\w"\n])"?[,;\t]*$', text, re.MULTILINE):  # Excel's convention
        text, separator = text[hint.end() :], separator or hint[1]
    separator = separator or rows.find_separator(text, given.decimal, given.header or 1)
    if not reading.sheets:
        reading.chosen["separator"] = separator
    if separator == rows.SPACES:
        text = text.replace("\t", " ")
    table = layout.find_table(text, separator, reading)
    frame, first_is_unnamed = body.parse(table, separator, reading)
    frame = arithmetic.mark_codes(arithmetic.drop_totals(frame, reading), reading)
    if frame.empty:
        raise TableError("There are no rows of data.")

    roles = np.zeros(text.count("\n") + 1, dtype=np.int8)
    roles[frame.index] = 1
    for row in filter(None, [table.header, *table.rows]):
        roles[row.line : row.next_line] = 2 if row is table.header else roles[row.line]
    frame = frame.reset_index(drop=True)
    for name, column in frame.select_dtypes(float).items():
        values = column.to_numpy()
        if (values == values.round()).all() and np.abs(values).max() < 2**53:
            frame[name] = values.astype("int64")
    first = frame.iloc[:, 0]
    if first_is_unnamed and first.dtype.kind in "iO" and first.is_unique:
        frame = frame.set_index(first.name).rename_axis(None)
        example = quoted(first.iloc[0])
        reading.note(
            f"The unnamed first column ({example}, …) holds row names, so it is no feature."
        )
    frame.attrs["notes"] = list(map(str, reading.notes))
    reading.frame = frame
    return roles


def _shown_lines(text: str, roles: np.ndarray | None) -> list[Line]:
    """The first lines, and then the first of those further down that are not data."""
    later = [] if roles is None else np.flatnonzero(roles[SHOWN_LINES + 1 :] != 1) + SHOWN_LINES + 1
    numbers = [*range(1, SHOWN_LINES + 1), *map(int, later[:SHOWN_LINES])]
    lines = text.split("\n", numbers[-1])[:-1]
    names = ("skipped", "data", "header")
    return [
        Line(n, lines[n - 1][:1_000], "" if roles is None else names[roles[n]])
        for n in numbers
        if n <= len(lines)
    ]


AmbiguousTableError = TableError
