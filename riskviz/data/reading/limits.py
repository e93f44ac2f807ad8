"""How large a table may be, and the errors that refuse one."""

MAX_BYTES = 64_000_000
MAX_UNPACKED_BYTES = 100_000_000  # of an xlsx workbook, whose XML is wordy
MAX_COLUMNS = 2_000
MAX_LINE_CHARACTERS = 500_000
MAX_CELLS = 30_000_000


class TableError(ValueError):
    """A table cannot be read or used. The message names the cause."""


class AmbiguousTableError(TableError):
    """A file has two readings. The message names the option that chooses."""


class TableTooLargeError(TableError):
    """A table is beyond one of the limits."""


def check_size(size: int, limit: int = MAX_BYTES, what: str = "The file") -> None:
    if size > limit:
        raise TableTooLargeError(
            f"{what} is larger than the limit of {limit / 1e6:g} MB. Keep fewer rows or columns."
        )


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS:
        raise TableTooLargeError(
            f"The table has {columns:,} columns, and the limit is {MAX_COLUMNS:,}."
        )
    if rows * columns > max_cells:
        raise TableTooLargeError(
            f"The table spans {rows:,} rows and {columns:,} columns, "
            f"and the limit is {max_cells:,} cells."
        )
