"""A classifier drawn on the plane: shaded regions, their boundaries, data and dictionary."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
from contourpy import contour_generator

from riskviz.learn.colk import Model
from riskviz.lessons.kit import Figure, marks
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.regions.problem import CLASS_NAMES, CORNER, Problem, leads

COLUMNS, ROWS = 108, 72
SHOWN_ROWS = 300
DEEPEST = 1.6  # the lead that gets the deepest shade
FAINTEST = 0.01  # Where every score is below this, f has no opinion and gets no boundary.
SLOT = 0.99  # Class c's shades take the heatmap's values from c to c + SLOT.


@cache
def _grid() -> np.ndarray:
    """(ROWS, COLUMNS, 2) points that span the window."""
    across, up = (
        np.linspace(-CORNER, CORNER, COLUMNS)[:, 0],
        np.linspace(-CORNER, CORNER, ROWS)[:, 1],
    )
    return np.stack(np.meshgrid(across, up), axis=-1)


class Survey:
    """Each class's lead over its best rival, across the window."""

    def __init__(self, model: Model, problem: Problem) -> None:
        scores = np.ascontiguousarray(model.scores(_grid().reshape(-1, 2)).T)
        scores = scores.reshape(-1, ROWS, COLUMNS)
        self.leads = leads(scores)
        self.silent = abs(scores).max(axis=0) < FAINTEST
        corners = problem.units.to_plot(_grid())
        self.x, self.y = corners[0, :, 0], corners[:, 0, 1]

    def shading(self) -> Trace:
        """One heatmap for all classes. Colours are blended after lookup, so they never stray."""
        count = len(CLASS_NAMES)
        scale = [
            ((label + SLOT * depth) / count, marks.faded(colour, opacity))
            for label, colour in enumerate(marks.CLASS_COLOURS[:count])
            for depth, opacity in ((0, 0.02), (1, 0.5))
        ]
        depth = np.minimum(self.leads.max(axis=0) / DEEPEST, 1)
        z = self.leads.argmax(axis=0) + SLOT * (0.001 + 0.998 * depth)
        scale.append((1, scale[-1][1]))
        return marks.shading(self.x, self.y, z, scale, 0, count, hoverinfo="skip")

    def outline(self, lead: float = 0.0) -> np.ndarray:
        """(points, 2) along which a class leads by `lead`, with NaN between the pieces."""
        # Two classes share each boundary, so the others trace all of the last one's.
        surfaces = self.leads[:-1] if lead == 0 else self.leads
        pieces = [np.empty((0, 2))]
        for surface in surfaces:
            heights = np.ma.array(surface, mask=self.silent)
            for piece in contour_generator(self.x, self.y, heights).lines(lead):
                pieces += [np.asarray(piece), np.full((1, 2), np.nan)]
        return np.concatenate(pieces)


def boundary(outline: np.ndarray, name: str = "", colour: str = marks.INK, **style: Any) -> Trace:
    style = {"width": 1.3, "hoverinfo": "skip", **style}
    return marks.line(outline[:, 0], outline[:, 1], name, colour, **style)


def samples(problem: Problem, rows: int, *, named: bool = True, size: float = 5) -> list[Trace]:
    """The first training rows, a trace a class, and then the added points."""
    X, y = problem.sample(SHOWN_ROWS)
    X, y = problem.units.to_plot(X[:rows]), y[:rows]
    traces = []
    for label, (colour, symbol) in enumerate(
        zip(marks.CLASS_COLOURS[: len(CLASS_NAMES)], marks.CLASS_SYMBOLS, strict=False)
    ):
        name = problem.names[label] if named and label < len(problem.names) else ""
        across, up = X[y == label].T
        traces.append(marks.dots(across, up, name, colour, symbol=symbol, size=size))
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
        marks.axis(*ends, showgrid=False)
        for ends in zip(problem.units.titles, low, high, strict=True)
    )
    return Figure(title, [*traces, added_points(problem)], x, y)


def added_sentence(problem: Problem) -> str:
    """What became of the points that a visitor added."""
    if problem.left_out:
        return f"Added points left out, as off this plot or of no class: {problem.left_out}."
    if len(problem.added[1]):
        return "Your points recur in training, but not in the test."
    return ""
