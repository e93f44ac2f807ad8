"""Numbers as CSV. A figure gives its named series, by their real values."""

import csv
import html
import io
from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from riskviz.lessons.kit import marks
from riskviz.lessons.kit.picture import Figure, Trace


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no text runs as a spreadsheet's formula, and NaN is an empty cell."""

    def cell(value: object) -> object:
        if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
            return f"'{value}"
        return value if value == value else ""

    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue()


def figure_csv(figure: Figure) -> str:
    """One row a point of a named series, or a cell of a shaded grid."""
    rows = [row for trace in figure.traces if marks.series(trace) for row in _rows(trace)]
    x, y = (html.unescape(axis["title"]["text"]) for axis in (figure.x, figure.y))
    header = ["series", *figure.columns, *(x, y, "value")[len(figure.columns) :]]
    width = max(map(len, rows), default=3)
    return csv_text([*row, *[""] * width][:width] for row in (header, *rows))


def _rows(trace: Trace) -> Iterator[list[Any]]:
    numbers = trace | trace.get("real", {})
    columns = [np.asarray(numbers[key]) for key in ("x", "y", "z") if key in numbers]
    if columns[-1].ndim == 2:
        columns[:2] = np.meshgrid(*columns[:2])
    for x, *rest in zip(*(column.ravel().tolist() for column in columns), strict=True):
        if x == x:  # A NaN there only breaks a line.
            yield [marks.series(trace), x, *rest]
