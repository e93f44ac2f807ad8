"""What a reading is told, what it reports, and the limits past which it refuses."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import pandas as pd

MAX_BYTES = 64_000_000
MAX_COLUMNS = 2_000
MAX_CELLS = 30_000_000


class Remedy:
    """What to offer, and the keywords of `read_table` that do it."""

    def __init__(self, label: str, **options: Any) -> None:
        self.label, self.options = label, options

    def __repr__(self) -> str:
        keywords = ", ".join(f"{name}={value!r}" for name, value in self.options.items())
        return f"{self.label}: {keywords}."


class Note(NamedTuple):
    """`text` suits a page, which offers the remedies as buttons. `str` spells them in Python."""

    text: str
    remedies: tuple[Remedy, ...] = ()

    def __str__(self) -> str:
        return " ".join([self.text, *map(repr, self.remedies)])


class TableError(ValueError):
    """A table cannot be read or used. The message names the cause."""

    def __init__(self, text: str, *remedies: Remedy) -> None:
        self.note = Note(text, remedies)
        super().__init__(str(self.note))


class Line(NamedTuple):
    number: int
    text: str
    role: str  # "header", "data" or "skipped"; empty if the file was refused before that was known


@dataclass(frozen=True)
class Options:
    """The keywords of `read_table`."""

    sheet: str | None = None
    header: int | None = None  # a line counted from 1, or False for none
    separator: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    encoding: str | None = None
    missing: Sequence[object] = ()  # further values that mean missing
    text: Sequence[object] = ()  # columns to keep as they are written
    totals: bool | None = None  # False keeps totals as data, and True skips a doubtful one too


@dataclass
class Reading:
    """A file's table or its refusal, and how that came about."""

    given: Options = Options()
    chosen: dict[str, Any] = field(default_factory=dict)  # each option that applies, as it was used
    frame: pd.DataFrame | None = None
    refusal: Note | None = None
    notes: list[Note] = field(default_factory=list)
    sheets: list[str] = field(default_factory=list)
    lines: list[Line] = field(default_factory=list)
    skipped: set[int] = field(default_factory=set)

    def note(self, text: str, *remedies: Remedy) -> None:
        self.notes.append(Note(text, remedies))

    def skip(self, lines: list[int], why: str, *remedies: Remedy) -> None:
        self.skipped.update(lines)
        span = f"{len(lines):,} lines from {lines[0]} to {lines[-1]}"
        self.note(f"Skipped {span if lines[1:] else f'line {lines[0]}'} {why}.", *remedies)


def check_size(size: int, limit: int = MAX_BYTES, what: str = "The file") -> None:
    if size > limit:
        raise TableError(
            f"{what} is larger than the limit of {limit / 1e6:g} MB. Keep fewer rows or columns."
        )


def check_shape(rows: int, columns: int, max_cells: int = MAX_CELLS) -> None:
    if columns > MAX_COLUMNS or rows * columns > max_cells:
        raise TableError(
            f"The table spans {rows:,} rows and {columns:,} columns. "
            f"The limits are {MAX_COLUMNS:,} columns and {max_cells:,} cells."
        )
