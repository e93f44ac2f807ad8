"""A classifier drawn on the plane: shaded regions, their boundaries, data and dictionary."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache
from itertools import combinations
from typing import Any

import numpy as np
from contourpy import contour_generator

from riskviz.learn.colk import Model
from riskviz.lessons.kit import Figure, marks
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.regions.problem import CLASS_NAMES, CORNER, Problem, leads, stream

COLUMNS, ROWS = 85, 57
SHOWN_ROWS = 300
DEEPEST = 1.6  # the lead that gets the deepest shade
FAINTEST = 0.01  # Where the dictionary's kernels sum to less, f has no opinion to outline.
SLOT = 0.99  # Class c's shades take the heatmap's values from c to c + SLOT.


@cache
def _ticks() -> list[np.ndarray]:
    """The grid's places along each axis of the window, as columns."""
    return [np.linspace([-end], [end], n) for end, n in zip(CORNER, (COLUMNS, ROWS), strict=True)]


class Survey:
    """A model's scores across the window."""

    def __init__(self, model: Model, problem: Problem) -> None:
        self.model, self.units = model, problem.units
        # A Gaussian bump is the product of one along each axis, which spares most of the work.
        across, up = (
            replace(model, dictionary=centres[:, None], weights=np.eye(len(centres))).scores(ticks)
            for centres, ticks in zip(model.dictionary.T, _ticks(), strict=True)
        )
        self.scores = (up * model.weights.T[:, None]) @ across.T
        self.leads = leads(self.scores)

    def shading(self) -> Trace:
        """One heatmap for all classes. Colours are blended after lookup, so they never stray."""
        count = len(CLASS_NAMES)
        scale = [
            ((label + SLOT * depth) / count, marks.faded(colour, opacity))
            for label, colour in enumerate(marks.CLASS_COLOURS[:count])
            for depth, opacity in ((0, 0.02), (1, 0.45))
        ]
        depth = np.minimum(self.leads.max(axis=0) / DEEPEST, 1)
        z = self.leads.argmax(axis=0) + SLOT * (0.001 + 0.998 * depth)
        scale.append((1, scale[-1][1]))
        x, y = (self.units.to_plot(ticks)[:, axis] for axis, ticks in enumerate(_ticks()))
        return marks.shading(x, y, z, scale, 0, count, hoverinfo="skip")

    def zones(self, *levels: float) -> list[np.ndarray]:
        """For each level, the outlines (points, 2) within which a class leads by that much."""
        return [self.units.to_plot(curves) for curves, _ in _contours(self.leads, levels)]

    def outline(self) -> np.ndarray:
        """The boundaries between regions, as (points, 2).

        Ties are traced a pair of classes at a time, since those curves are smooth, and are then
        cut where a third class takes over. So three boundaries meet in a clean corner.
        """
        pairs = np.array(list(combinations(range(len(self.scores)), 2)))
        ((ties, sheet),) = _contours(self.scores[pairs[:, 0]] - self.scores[pairs[:, 1]], [0])
        places = np.nan_to_num(ties)
        scores = np.ascontiguousarray(self.model.scores(places).T)
        reach = replace(self.model, weights=np.ones((len(self.model.weights), 1))).scores(places)
        ties[reach[:, 0] < FAINTEST] = np.nan
        tied = pairs[sheet].T, np.arange(len(ties))
        level = scores[tied].mean(axis=0)
        scores[tied] = -1e9  # This leaves the third classes, and stands in where there are none.
        return self.units.to_plot(_cut(ties, level - scores.max(axis=0)))


def _contours(sheets: np.ndarray, levels: Sequence[float]) -> Iterator[tuple[np.ndarray, ...]]:
    """Contours of surfaces (sheets, ROWS, COLUMNS): curves parted by NaN, and each point's sheet.

    One call traces them all, laid end to end. The points on a seam are then blanked.
    """
    tracer = contour_generator(z=sheets.reshape(-1, COLUMNS), line_type="ChunkCombinedNan")
    for level in levels:
        cells = tracer.lines(level)[0][0]
        cells = np.empty((0, 2)) if cells is None else np.array(cells)
        sheet = (np.nan_to_num(cells[:, 1]) + 1e-6).astype(int) // ROWS
        cells[:, 1] -= sheet * ROWS
        cells[cells[:, 1] > ROWS - 1 + 1e-6] = np.nan
        yield CORNER * (2 * cells / (COLUMNS - 1, ROWS - 1) - 1), sheet


def _cut(curve: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The stretches of a curve along which `values` are positive, with NaN between them."""
    inside = values > 0
    ends = np.flatnonzero(inside[:-1] != inside[1:])
    share = values[ends] / (values[ends] - values[ends + 1])
    crossings = curve[ends] + share[:, None] * (curve[ends + 1] - curve[ends])
    cut = np.insert(np.where(inside[:, None], curve, np.nan), ends + 1, crossings, axis=0)
    drawn = ~np.isnan(cut[:, 0])
    return cut[drawn | np.roll(drawn, 1)]


def boundary(outline: np.ndarray, name: str = "", colour: str = marks.INK, **style: Any) -> Trace:
    style = {"width": 1.3, "hoverinfo": "skip", **style}
    return marks.line(outline[:, 0], outline[:, 1], name, colour, **style)


def samples(problem: Problem, length: int, seen: int, *, main: bool = False) -> list[Trace]:
    """The first rows `seen` of a stream of this `length`, a trace a class."""
    X, y = (part[: min(seen, SHOWN_ROWS)] for part in stream(problem, length, 0))
    X, size = problem.units.to_plot(X), 6.5 if main else 5
    traces = []
    for label, (colour, symbol) in enumerate(
        zip(marks.CLASS_COLOURS[: len(CLASS_NAMES)], marks.CLASS_SYMBOLS, strict=False)
    ):
        name = problem.names[label] if main and label < len(problem.names) else ""
        across, up = X[y == label].T
        traces.append(marks.dots(across, up, name, colour, symbol=symbol, size=size))
        # An edge keeps a point visible on its own class's shade.
        traces[-1]["marker"]["line"] = {"color": marks.faded("#000000", 0.45), "width": 0.6}
    return traces


def added_points(problem: Problem) -> Trace:
    X, labels = problem.added
    across, up = problem.units.to_plot(X).T
    trace = marks.dots(across, up, size=15)
    trace["marker"] |= {
        "color": [marks.CLASS_COLOURS[label] for label in labels],
        "symbol": [marks.CLASS_SYMBOLS[label] for label in labels],
        "line": {"color": marks.INK, "width": 2},
    }
    return trace


def figure(title: str, traces: Sequence[Trace], problem: Problem) -> Figure:
    low, high = problem.units.to_plot(np.array([-CORNER, CORNER]))
    x, y = (
        marks.axis(*ends, showgrid=False, nticks=6)
        for ends in zip(problem.units.titles, low, high, strict=True)
    )
    return Figure(title, [*traces, added_points(problem)], x, y)


def footnote(problem: Problem) -> str:
    """What became of the points that a visitor added."""
    if problem.left_out:
        return f"Added points left out, as off this plot or of no class: {problem.left_out}."
    if len(problem.added[1]):
        return "Your points recur in training, but not in the test."
    return ""
