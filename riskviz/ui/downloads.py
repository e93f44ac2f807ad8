"""What a visitor takes away: a figure's numbers, and the Python for a page."""

import html
from collections.abc import Iterator
from typing import Any

import numpy as np

from riskviz.lessons.kit import Figure
from riskviz.lessons.kit.picture import csv_text
from riskviz.ui.session import Session


def figure_csv(figure: Figure) -> str:
    """One row a plotted point, or a cell of a shaded grid."""
    return csv_text(
        [html.unescape(cell) if isinstance(cell, str) else cell for cell in row]
        for row in _rows(figure)
    )


def _rows(figure: Figure) -> Iterator[list[Any]]:
    x_title, y_title = (axis.get("title", {}).get("text") for axis in (figure.x, figure.y))
    yield ["series", x_title or "x", y_title or "y", "value"]
    for number, trace in enumerate(figure.traces, start=1):
        if trace.get("visible") is False:
            continue
        x, y = np.asarray(trace["x"]), np.asarray(trace["y"])
        if "z" in trace:
            x, y = np.meshgrid(x, y)
        values = np.resize(np.ravel(trace["z"] if "z" in trace else trace.get("text", "")), x.size)
        for point in zip(x.ravel().tolist(), y.ravel().tolist(), values.tolist(), strict=True):
            yield [trace.get("name") or f"series {number}", *point]


def script(session: Session) -> str:
    table_code = session.lesson.table_code
    arguments = [repr(session.lesson.name), *["data=table"] * bool(table_code)]
    arguments += [f"{name}={value!r}" for name, value in session.settings.items()]
    lines = [
        "import riskviz\n",
        *[table_code] * bool(table_code),
        "# riskviz.show takes the same arguments, and gives the live page in a notebook.",
        "figures = riskviz.figures(",
        *(f"    {argument}," for argument in arguments),
        ")",
        "for figure in figures.values():",
        "    figure.show()\n",
    ]
    return "\n".join(lines)
