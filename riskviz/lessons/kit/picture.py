"""What a lesson draws. Text is plain text everywhere, except inside plotly's own dicts."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

from riskviz.lessons.kit.parameters import Settings
from riskviz.lessons.kit.words import number, plain

# One of plotly's traces, with two more keys for its CSV: see `marks`.
Trace = dict[str, Any]
CSV_KEYS = ("series", "real")


@dataclass(frozen=True)
class Figure:
    """A plot: plotly traces, as made by `marks`, on two axes. Named traces enter the legend."""

    title: str
    traces: Sequence[Trace]
    x: dict[str, Any]
    y: dict[str, Any]
    _: KW_ONLY
    columns: Sequence[str] = ()  # of its CSV, where the axes' titles do not name x, y and z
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
        data = [{k: v for k, v in each.items() if k not in CSV_KEYS} for each in self.traces]
        return {"data": data, "layout": layout}


@dataclass(frozen=True)
class Table:
    """Rows of text: conditions, a step's equations, a preview of data."""

    title: str
    rows: Sequence[Sequence[str]]
    header: Sequence[str] = ()


@dataclass(frozen=True)
class Custom:
    """A panel that the page's script for this `kind` draws from `content`, which is JSON."""

    kind: str
    title: str
    content: dict[str, Any]


@dataclass(frozen=True)
class Score:
    """A headline number. NaN or `None` stands for a run that has none."""

    label: str
    value: float | None
    format: str = ".3g"
    pinned: str | None = None  # the text of the same score in a pinned run

    @property
    def text(self) -> str:
        return number(self.value, self.format)


@dataclass(frozen=True)
class Picture:
    panels: Mapping[str, Figure | Table | Custom]
    sentence: str  # reads the result aloud
    scores: Sequence[Score] = ()
    _: KW_ONLY
    notice: str = ""  # what went wrong, why, and which slider to move
    moment: str = ""  # where in training this frame is: "step 1,200 of 5,000"
    files: Mapping[str, Callable[[], str]] = field(default_factory=dict)  # downloads, by name

    def plus(self, study: "Picture") -> "Picture":
        """A view's picture with its study's added."""
        return replace(
            self,
            panels={**self.panels, **study.panels},
            sentence=f"{self.sentence} {study.sentence}".strip(),
            scores=[*self.scores, *study.scores],
            notice=self.notice or study.notice,
            files={**self.files, **study.files},
        )
