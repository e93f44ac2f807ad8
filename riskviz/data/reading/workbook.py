"""Write one sheet of an xlsx workbook as text, so that one reader serves every format."""

import csv
import io
import re
import warnings
import zipfile
import zlib
from datetime import timedelta

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from riskviz.data.reading.cells import TWO_READINGS
from riskviz.data.reading.report import Reading, Remedy, TableError, check_shape, check_size
from riskviz.data.wording import counted, listed, quoted

MAX_UNPACKED_BYTES = 100_000_000  # more than a text file may have, since XML is wordy
MAX_SHEET_CELLS = 5_000_000
_FILLED_CELL = re.compile(rb'<(?:\w+:)?c [^<>]*?\br="([A-Z]+)(\d+)"[^<>]*(?<!/)>')
_SHARED_TEXT = re.compile(rb"""t=["']s["'][^<>]*>\s*<(?:\w+:)?v>\s*(\d{1,9})""")
_UNSAVED_FORMULA = re.compile(rb"</f>(?:<v ?/>|<v></v>)?</c>")
_EMPTY_TEXT_FORMULA = re.compile(rb't="str"><f[^<>]*>[^<]*' + _UNSAVED_FORMULA.pattern)


def sheet_as_text(content: bytes, reading: Reading) -> str:
    """Tab-separated text whose line numbers are the sheet's row numbers."""
    try:
        _survey(zipfile.ZipFile(io.BytesIO(content)), reading)
        # Newer versions warn that merged ranges will have to be asked for.
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            book = CalamineWorkbook.from_filelike(io.BytesIO(content))
            sheet = book.get_sheet_by_name(_choose(book, reading))
    except (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, RuntimeError) as error:
        raise TableError(
            "The file is damaged, or is an archive and not an xlsx workbook. "
            "Save the table again as xlsx or CSV."
        ) from error
    decimal = reading.given.decimal or "."
    rows = [[_spell(cell, decimal) for cell in row] for row in sheet.to_python(False)]
    # A cell that is merged down several rows belongs to each of them.
    for (top, column), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    check_size(sum(len(cell) for row in rows for cell in row), what="As text, the sheet")
    csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def _survey(archive: zipfile.ZipFile, reading: Reading) -> None:
    """Refuse what would exhaust memory once loaded, and note what loading would pass over."""
    size = sum(part.file_size for part in archive.infolist())
    check_size(size, MAX_UNPACKED_BYTES, "Unpacked, the workbook")
    if "xl/workbook.xml" not in (names := archive.namelist()):
        raise zipfile.BadZipFile
    shared = b"".join(archive.read(name) for name in names if "sharedstrings.xml" in name.lower())
    lengths = dict(enumerate(map(len, re.split(rb"<(?:\w+:)?si\b", shared)[1:])))
    unsaved = 0
    for sheet in (archive.read(name) for name in names if name.startswith("xl/worksheets/")):
        # A text is stored once but loaded for each of its cells, in a full rectangle from A1.
        size = sum(lengths.get(int(text), 0) for text in _SHARED_TEXT.findall(sheet))
        check_size(size, MAX_UNPACKED_BYTES, "With its repeated texts, the workbook")
        columns, last_row = set(), 0
        for cell in _FILLED_CELL.finditer(sheet):
            columns.add(cell[1])
            last_row = max(last_row, int(cell[2]))
        check_shape(last_row, max(map(_column_number, columns), default=0), MAX_SHEET_CELLS)
        unsaved += len(_UNSAVED_FORMULA.findall(sheet)) - len(_EMPTY_TEXT_FORMULA.findall(sheet))

    if unsaved:
        reading.note(
            f"The workbook has {counted(unsaved, 'formula')} with no saved value, read as missing. "
            "Open it in a spreadsheet and save it again."
        )


def _column_number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _choose(book: CalamineWorkbook, reading: Reading) -> str:
    sheets = [s for s in book.sheets_metadata if s.typ == SheetTypeEnum.WorkSheet]
    reading.sheets, name = [s.name for s in sheets], reading.given.sheet
    if name is None:
        visible = [s.name for s in sheets if s.visible == SheetVisibleEnum.Visible]
        loaded = map(book.get_sheet_by_name, visible if len(visible) > 1 else [])
        sizes = {sheet.name: sheet.height * sheet.width for sheet in loaded}
        name = max(visible, key=lambda n: sizes.get(n, 0), default="")
        if others := [other for other in sizes if other != name and sizes[other]]:
            remedies = (Remedy(f"Read {quoted(other)}", sheet=other) for other in others[:5])
            reading.note(f"Read the largest sheet, {quoted(name)}.", *remedies)
    reading.chosen["sheet"] = name
    if name not in reading.sheets:
        raise TableError(f"There is no sheet {quoted(name)}, only {listed(reading.sheets)}.")
    return name


def _spell(cell: object, decimal: str) -> str:
    if isinstance(cell, timedelta):
        minutes, seconds = divmod(abs(cell).total_seconds(), 60)
        sign = "-" if cell.days < 0 else ""
        return f"{sign}{minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}"
    if not isinstance(cell, float):
        return str(cell).replace("\r", "").replace("\n", " ")
    text = repr(cell).removesuffix(".0")
    if text[-4:-3] == "." and TWO_READINGS.fullmatch(text):
        text += "0"  # A stored number must never be taken for 1.234 thousands.
    return text.replace(".", decimal)
