"""What a lesson draws. Text is plain text everywhere, except inside plotly's own dicts."""

import csv
import html
import io
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

from riskviz.lessons.kit.parameters import Settings

Trace = dict[str, Any]


def plain(text: object) -> str:
    """Text that plotly shows as it is, and does not read as markup."""
    return html.escape(str(text), quote=False)


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no text runs as a spreadsheet's formula, and NaN is an empty cell."""

    def cell(value: object) -> object:
        if isinstance(value, str) and value.lstrip().startswith(("=", "+", "-", "@")):
            return f"'{value}"
        return value if value == value else ""

    text = io.StringIO()
    csv.writer(text).writerows(map(cell, row) for row in rows)
    return text.getvalue()


@dataclass(frozen=True)
class Figure:
    """A plot: plotly traces, as made by `marks`, on two axes. Named traces enter the legend."""

    title: str
    traces: Sequence[Trace]
    x: dict[str, Any]
    y: dict[str, Any]
    _: KW_ONLY
    layout: dict[str, Any] = field(default_factory=dict)  # any more of plotly's layout
    pick: Callable[[int, Any], Settings] | None = None  # (trace, clicked point) to settings

    def spec(self) -> dict[str, Any]:
        """The whole figure in plotly's schema."""
        layout = {
            "title": {"text": plain(self.title)},
            "xaxis": self.x,
            "yaxis": self.y,
            "plot_bgcolor": "white",
            "showlegend": True,
            **self.layout,
        }
        return {"data": list(self.traces), "layout": layout}


@dataclass(frozen=True)
class Table:
    """Rows of text: conditions, a step's equations, a preview of data."""

    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()


@dataclass(frozen=True)
class Score:
    """A headline number. `None` stands for a run that has none."""

    label: str
    value: float | None
    format: str = ".3g"

    @property
    def text(self) -> str:
        return "–" if self.value is None else format(self.value, self.format).replace("-", "−")


@dataclass(frozen=True)
class Picture:
    panels: Mapping[str, Figure | Table]
    sentence: str  # reads the result aloud
    scores: Sequence[Score] = ()
    _: KW_ONLY
    notice: str = ""  # what went wrong, why, and which slider to move
    moment: str = ""  # where in training this frame is: "step 1,200 of 5,000"
    files: Mapping[str, Callable[[], str]] = field(default_factory=dict)  # downloads, by name
