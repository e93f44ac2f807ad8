"""A model's fit to the validation rows, for any task and any number of features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riskviz.lessons.kit import Figure, marks
from riskviz.lessons.kit.picture import plain
from riskviz.lessons.lab import readings
from riskviz.lessons.lab.bench import Entry
from riskviz.lessons.lab.problem import Problem

DOTS = 400
LABELLED_CLASSES = 12
NOTHING = np.empty(0)


def fit_figure(problem: Problem, yours: Entry, others: Sequence[Entry] = ()) -> Figure:
    if problem.classifies:
        return _confusions(problem, yours)
    if len(problem.table.feature_names) == 1:
        return _curves(problem, yours, others)
    return _predictions(problem, yours)


def _shown(problem: Problem) -> np.ndarray:
    rows = len(problem.validation[1])
    return np.linspace(0, rows - 1, min(rows, DOTS)).astype(int)


def _title(problem: Problem, what: str) -> str:
    some = f"{DOTS} " if len(problem.validation[1]) > DOTS else ""
    return f"{what}, on {some}validation rows"


def _curves(problem: Problem, yours: Entry, others: Sequence[Entry]) -> Figure:
    X, y = (part[_shown(problem)] for part in problem.validation)
    ends = readings.padded(X)
    x = np.linspace(*ends, 120)
    traces = [marks.dots(X[:, 0], y, opacity=0.6)]
    for entry in (*others, yours):
        curve = entry.model.predict(x[:, None]) if entry.model else NOTHING
        traces.append(
            marks.line(
                x[: len(curve)], curve, entry.name, **readings.style(entry), ghost=entry is yours
            )
        )
    points = getattr(yours.model, "dictionary_", NOTHING)
    heights = yours.model.predict(points) if len(points) else NOTHING
    traces.append(marks.dictionary_dots(points.ravel(), heights, showlegend=bool(len(points))))
    return Figure(
        _title(problem, "The fit"),
        traces,
        marks.axis(problem.table.feature_names[0], *ends),
        marks.axis(problem.target, *readings.padded(y, 0.15)),
    )


def _predictions(problem: Problem, yours: Entry) -> Figure:
    rows = _shown(problem)
    X, actual = (part[rows] for part in problem.validation)
    ends = readings.padded(actual)
    y, predicted, in_tail = NOTHING, NOTHING, np.zeros(0, bool)
    if result := yours.result:
        y, predicted = actual, yours.model.predict(X)
        in_tail = result.losses[rows] >= np.quantile(result.losses, 1 - result.tail_fraction)
    rest: dict[str, Any] = {"opacity": 0.45, "size": 5, "ghost": True}
    traces = [
        marks.line(ends, ends, "", marks.GREY, width=1),
        marks.dots(predicted[~in_tail], y[~in_tail], "the rest", marks.RISK_AWARE, **rest),
        marks.dots(
            predicted[in_tail], y[in_tail], "in the tail", marks.INK, symbol="diamond", ghost=True
        ),
    ]
    return Figure(
        _title(problem, "The fit"),
        traces,
        marks.axis("predicted", *ends),
        marks.axis(problem.target, *ends),
    )


def _confusions(problem: Problem, yours: Entry) -> Figure:
    (X, y), names = problem.validation, problem.table.class_names
    places = np.arange(len(names))
    counts = np.zeros((len(names), len(names)), int)
    if yours.model:
        np.add.at(counts, (y, yours.model.predict(X)), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    scale = [(0, marks.faded(marks.BLUE, 0.04)), (1, marks.faded(marks.BLUE, 0.55))]
    rows, columns = np.nonzero(counts * (len(names) <= LABELLED_CLASSES))
    traces = [
        marks.shading(places, places, shares, scale, 0, 1, smooth=False, xgap=2, ygap=2),
        marks.labels(columns, rows, counts[rows, columns].tolist(), position="middle center"),
    ]
    ticks: dict[str, Any] = {
        "tickvals": places.tolist(),
        "ticktext": [plain(readings.clipped(name, 10)) for name in names],
    }
    return Figure(
        "Validation rows by class",
        traces,
        marks.axis("predicted", -0.5, len(names) - 0.5, showgrid=False, automargin=True, **ticks),
        marks.axis(
            problem.target, len(names) - 0.5, -0.5, showgrid=False, automargin=True, **ticks
        ),
    )
