"""Write one sheet of an xlsx workbook as text, so that one reader serves every format."""

import csv
import io
import re
import warnings
import zipfile
import zlib

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from riskviz.data.reading.limits import MAX_UNPACKED_BYTES, TableError, check_shape, check_size
from riskviz.data.reading.spelling import TWO_READINGS, listed, quoted

MAX_SHEET_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!/)>')


def sheet_as_text(content: bytes, sheet: str | None, decimal: str, notes: list[str]) -> str:
    """Tab-separated text whose line numbers are the sheet's row numbers."""
    try:
        _check_sheets(zipfile.ZipFile(io.BytesIO(content)))
        # Newer versions warn of a change to merged ranges, which are not used here.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            sheet = _choose(book, sheet, notes)
            rows = book.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise TableError(
            "The file is damaged, or is an archive and not an xlsx workbook. "
            "Save the table again as xlsx or CSV."
        ) from error
    text = io.StringIO()
    writer = csv.writer(text, delimiter="\t", lineterminator="\n")
    writer.writerows([_spell(cell, decimal) for cell in row] for row in rows)
    return text.getvalue()


def _check_sheets(archive: zipfile.ZipFile) -> None:
    size = sum(part.file_size for part in archive.infolist())
    check_size(size, MAX_UNPACKED_BYTES, "Unpacked, the workbook")
    for name in archive.namelist():
        if not name.startswith("xl/worksheets/"):
            continue
        # A sheet is loaded as a full rectangle, so one stray far-off cell can exhaust memory.
        columns, last_row = set(), 0
        for cell in _FILLED_CELL.finditer(archive.read(name)):
            columns.add(cell[1])
            last_row = max(last_row, int(cell[2]))
        check_shape(last_row, max(map(_column_number, columns), default=0), MAX_SHEET_CELLS)
    if "xl/workbook.xml" not in archive.namelist():
        raise zipfile.BadZipFile


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose(book: CalamineWorkbook, sheet: str | None, notes: list[str]) -> str:
    sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    if sheet is not None:
        if sheet not in (names := [s.name for s in sheets]):
            raise TableError(f"There is no sheet {quoted(sheet)}, only {listed(names)}.")
        return sheet
    names = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
    sizes = {name: (s := book.get_sheet_by_name(name)).height * s.width for name in names}
    largest = max(sizes, key=sizes.__getitem__, default=None)
    if largest is None:
        raise TableError("The workbook has no visible sheet.")
    if others := [name for name in names if name != largest and sizes[name]]:
        notes.append(f"Read the largest sheet, {quoted(largest)}. sheet= chooses {listed(others)}.")
    return largest


def _spell(cell: object, decimal: str) -> str:
    if not isinstance(cell, float):
        return str(cell).replace("\r", "").replace("\n", " ")
    text = repr(cell).removesuffix(".0")
    if text[-4:-3] == "." and TWO_READINGS.fullmatch(text):
        text += "0"  # A stored number must never be taken for 1.234 thousands.
    return text.replace(".", decimal)
