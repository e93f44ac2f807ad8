"""Read a table as people save it: CSV, TSV, space-separated text or xlsx."""

import gzip
import io
import os
import re
import zlib
from collections.abc import Iterable
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from bs4 import UnicodeDammit

from riskviz.data.reading import body, layout, report, rows, workbook
from riskviz.data.reading.report import MAX_BYTES, Note, Options, Reading, Remedy, TableError

__all__ = ["CHOICES", "MAX_BYTES", "Reading", "TableError", "inspect_upload", "read_table"]

_SCRIPTS = {"cp1250": "Central European", "cp1251": "Cyrillic", "cp932": "Japanese"}
_SEPARATORS = {",": "comma", ";": "semicolon", "\t": "tab", "|": "bar", rows.SPACES: "spaces"}
CHOICES: dict[str, dict[Any, str]] = {
    "separator": _SEPARATORS | {rows.ONE_COLUMN: "none"},
    "decimal": {".": "point", ",": "comma"},
    "dayfirst": {True: "day first", False: "month first"},
    "encoding": {"utf-8": "UTF-8", "utf-16-le": "UTF-16", "cp1252": "Western European"} | _SCRIPTS,
}
SHOWN_LINES = 40
_NOT_A_TABLE = re.compile(
    r'[\x01-\x08\x0e-\x19]|\0.\0.\0|\A\s*(\{\s*"|\[\s*[\[{]|<!doctype|<html|<\?xml|<table|%PDF)',
    re.IGNORECASE,
)


def read_table(path: str | os.PathLike[str], **options: Any) -> pd.DataFrame:
    """Read a local CSV, TSV, text or xlsx file. No option is needed unless a message asks for it.

    `frame.attrs["notes"]` lists whatever was skipped or assumed, and the option that changes it:
    sheet, header, separator, decimal, dayfirst, encoding, missing, text or totals. A file that
    cannot be read, or that has two readings, raises `TableError`, a `ValueError`.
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
    options |= {option: _as_list(options.get(option)) for option in ("missing", "text")}
    reading, text = Reading(Options(**options)), ""
    try:
        _check_options(reading.given)
        report.check_size(len(content))
        text = _as_text(bytes(content), reading)
        reading.frame = _read(text, reading)
    except TableError as error:
        reading.refusal = Note(f"{name}: {error.note.text}", error.note.remedies)
    reading.lines = _shown_lines(text, reading)
    return reading


def _as_list(values: Any) -> list[Any]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        return [] if values is None else [values]
    return [value.item() if isinstance(value, np.generic) else value for value in values]


def _check_options(given: Options) -> None:
    if given.decimal not in (None, ".", ","):
        raise TableError(f'decimal must be "." or ",", not {given.decimal!r}.')
    if not re.fullmatch(r'(?![^\W_]|")[\t\x1f-~]', str(given.separator or ",")):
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
        report.check_size(len(content), what="Unpacked, the file")
    given = reading.given
    reading.chosen |= {"header": given.header, "decimal": given.decimal, "missing": given.missing}
    if content.startswith(b"PK\x03\x04"):
        return workbook.sheet_as_text(content, reading)
    reading.chosen |= {"separator": given.separator, "encoding": given.encoding}
    text = _decode(content, reading)
    if _NOT_A_TABLE.search(text[:2_000]):
        raise TableError(
            "This is not a CSV, TSV or xlsx table. Save it as one, with no password.",
            Remedy("If it is text, read it as UTF-16", encoding="utf-16-le"),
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
            raise TableError(f"The encoding {encoding!r} does not fit: {error}.") from error
    decoded = UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"])
    reading.chosen["encoding"] = str(decoded.original_encoding).replace("16le", "16-le")
    if decoded.original_encoding in ("cp1252", "latin-1"):
        reading.note(
            "Read as Western European text. If letters look wrong, choose another encoding.",
            *(Remedy(label, encoding=name) for name, label in _SCRIPTS.items()),
        )
    return decoded.unicode_markup or ""


def _read(text: str, reading: Reading) -> pd.DataFrame:
    given = reading.given
    separator = "\t" if reading.sheets else given.separator
    if hint := re.match(r'"?sep=([^\w"\n])"?[,;\t]*$', text, re.MULTILINE):  # Excel's convention
        text, separator = text[hint.end() :], separator or hint[1]
        reading.skipped.add(1)
    separator = separator or rows.find_separator(text, given.decimal)
    if not reading.sheets:
        reading.chosen["separator"] = separator
    if separator == rows.SPACES:
        text = text.replace("\t", " ")
    frame = body.parse(layout.find_table(text, separator, reading), separator, reading)
    frame.attrs["notes"] = list(map(str, reading.notes))
    return frame


def _shown_lines(text: str, reading: Reading) -> list[report.Line]:
    """The first lines, and the last that were skipped."""
    header = reading.chosen.get("header") or 1
    numbers = sorted({*range(1, SHOWN_LINES + 1), header, *sorted(reading.skipped)[-SHOWN_LINES:]})
    lines = ["", *(line[1] for line in islice(re.finditer("(.*)\n", text), numbers[-1]))]

    def role(number: int) -> str:
        if number in reading.skipped or not lines[number].strip(",;|\t "):
            return "skipped"
        is_header = number == header and reading.chosen["header"]
        return "header" if is_header else "" if reading.refusal else "data"

    return [report.Line(n, lines[n][:1_000], role(n)) for n in numbers if n < len(lines)]
