"""A classifier drawn on the plane: shaded regions, their boundaries, data and dictionary."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from contourpy import contour_generator

from riskviz.learn.colk_model import Model
from riskviz.lessons.kit import Figure, marks
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.regions.task import CLASS_NAMES, CORNER, PlaneTask, stream, top_two

COLUMNS, ROWS, GAP = 85, 57, (np.nan, np.nan)
GRID = np.linspace(-CORNER[0], CORNER[0], COLUMNS), np.linspace(-CORNER[1], CORNER[1], ROWS)
SHOWN_ROWS = 300
DEEPEST = 1.6  # the lead that gets the deepest shade
FAINTEST = 0.002  # Where no score is this large, f has no opinion to outline.
SLOT = 0.99  # Class c's shades take the heatmap's values from c to c + SLOT.


class Regions:
    """How far each class leads its best rival, across the window."""

    def __init__(self, model: Model, task: PlaneTask) -> None:
        # A Gaussian bump is the product of one along each axis, which spares most of the work.
        across, up = (
            replace(model, dictionary=at[:, None], weights=np.eye(len(at))).scores(ticks[:, None])
            for at, ticks in zip(model.dictionary.T, GRID, strict=True)
        )
        scores = (up * model.weights.T[:, None]) @ across.T
        best, second = top_two(scores)
        self.task, self.leads = task, scores - np.where(scores == best, second, best)
        # One tracer serves every class: their sheets lie end to end, parted by a blank row.
        sheets = np.full((len(scores), ROWS + 1, COLUMNS), np.nan)
        sheets[:, :-1] = np.where(best < FAINTEST, np.nan, self.leads)
        self._tracer = contour_generator(
            z=sheets.reshape(-1, COLUMNS), line_type="ChunkCombinedNan"
        )

    def shading(self) -> Trace:
        """One heatmap for all classes. Colours are blended after lookup, so they never stray.

        The browser's work grows with the cells. Shades fade at a boundary, so few are needed.
        """
        count, leads = len(CLASS_NAMES), self.leads[:, ::2, ::2]
        scale = [
            ((label + SLOT * depth) / count, marks.faded(colour, opacity))
            for label, colour in enumerate(marks.CLASS_COLOURS[:count])
            for depth, opacity in ((0, 0.02), (1, 0.45))
        ]
        scale.append((1, scale[-1][1]))
        confidence = leads.max(axis=0)
        z = leads.argmax(axis=0) + SLOT * np.clip(confidence / DEEPEST, 0.001, 0.999)
        x, y = (self.task.units.to_plot(t[::2, None])[:, axis] for axis, t in enumerate(GRID))
        listed: dict[str, Any] = {"series": "confidence", "real": {"z": confidence}}
        return marks.shading(x, y, z, scale, 0, count, hoverinfo="skip", **listed)

    def outline(self, lead: float = 0) -> np.ndarray:
        """Curves (points, 2), parted by NaN, within which a class leads by this much."""
        cells = self._tracer.lines(lead)[0][0]
        cells = np.vstack([GAP] if cells is None else [cells, GAP])
        cells[:, 1] = (cells[:, 1] + 0.5) % (ROWS + 1) - 0.5
        return self.task.units.to_plot(CORNER * (2 * cells / (COLUMNS - 1, ROWS - 1) - 1))


def boundary(outline: np.ndarray, name: str = "", colour: str = marks.INK, **style: Any) -> Trace:
    style = {"width": 1.2, "hoverinfo": "skip", "series": name or "boundary", **style}
    return marks.line(outline[:, 0], outline[:, 1], name, colour, **style)


def samples(task: PlaneTask, length: int, seen: int, *, legend: bool = False) -> list[Trace]:
    """The first rows `seen` of a stream of this `length`, a trace a class."""
    X, y = (part[: min(seen, SHOWN_ROWS)] for part in stream(task, length, 0))
    traces = []
    for label, name in enumerate(task.names):
        across, up = task.units.to_plot(X[y == label]).T
        colour, symbol = marks.CLASS_COLOURS[label], marks.CLASS_SYMBOLS[label]
        trace = marks.dots(across, up, name, colour, symbol=symbol, size=6.5 if legend else 5)
        # An edge keeps a point visible on its own class's shade.
        trace["marker"]["line"] = {"color": marks.faded("#000000", 0.45), "width": 0.6}
        traces.append(trace | {"showlegend": legend})
    return traces


def figure(title: str, traces: Sequence[Trace], task: PlaneTask) -> Figure:
    low, high = task.units.to_plot(np.array([-CORNER, CORNER]))
    x, y = (
        marks.axis(*ends, showgrid=False, nticks=6)
        for ends in zip(task.units.titles, low, high, strict=True)
    )
    points = np.c_[task.units.to_plot(task.added[0]), task.added[1]]
    added = marks.added_points(points, by_class=True) | {"showlegend": False}
    return Figure(title, [*traces, added], x, y)


def footnote(task: PlaneTask) -> str:
    """What became of the points that a visitor added."""
    if task.left_out:
        return f"Added points left out, as off this plot or of no class: {task.left_out}."
    return "Your points recur in training, but not in the test." if len(task.added[1]) else ""
