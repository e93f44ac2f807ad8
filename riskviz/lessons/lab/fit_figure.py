"""A model's fit to some validation rows, for any task and any number of features."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riskviz.lessons.kit import Figure, marks
from riskviz.lessons.lab import reporting
from riskviz.lessons.lab.comparison import Fit
from riskviz.lessons.lab.dataset import Dataset, Rows

DOTS = 300
LABELLED_CLASSES = 12
NOTHING = np.empty(0)


def fit_figure(
    dataset: Dataset, rows: Rows, yours: Fit, others: Sequence[Fit] = (), headroom: float = 0
) -> Figure:
    """`rows` are those that `yours` was scored on. `headroom` is for targets that will shift."""
    if dataset.classifies:
        return _confusions(dataset, rows[1], yours)
    shown = np.linspace(0, len(rows[1]) - 1, min(len(rows[1]), DOTS)).astype(int)
    title = f"The fit, on {len(shown)} of the validation rows"
    usual = dataset.validation[1]
    targets = marks.axis(dataset.target, *reporting.padded(np.r_[usual, usual + headroom]))
    if rows[0].shape[1] > 1:
        predicted = marks.axis("predicted", *targets["range"])
        traces = _predictions(yours, shown, targets["range"])
        return Figure(title, traces, predicted, targets, columns=("predicted", "actual"))
    low, high = reporting.padded(rows[0])
    inputs = marks.axis(dataset.table.feature_names[0], low, high)
    traces = [
        marks.dots(rows[0][shown, 0], rows[1][shown], opacity=0.6, series="validation rows"),
        *_curves(yours, others, np.linspace(low, high, 120)),
    ]
    return Figure(title, traces, inputs, targets)


def _curves(yours: Fit, others: Sequence[Fit], x: np.ndarray) -> list[dict[str, Any]]:
    traces = []
    for fit in (*others, yours):
        y = fit.model.predict(x[:, None]) if fit.result else NOTHING
        traces.append(marks.line(x[: len(y)], y, fit.name, **reporting.style(fit)))
    points = getattr(yours.model, "dictionary_", NOTHING)
    heights = yours.model.predict(points) if len(points) else NOTHING
    return [*traces, marks.dictionary_dots(points.ravel(), heights, showlegend=bool(len(points)))]


def _predictions(yours: Fit, shown: np.ndarray, ends: list[float]) -> list[dict[str, Any]]:
    x, y, in_tail = NOTHING, NOTHING, np.zeros(0, bool)
    if result := yours.result:
        x, y = result.outcomes.predicted[shown], result.outcomes.actual[shown]
        in_tail = result.losses[shown] >= np.quantile(result.losses, 1 - result.tail_fraction)
    rest: dict[str, Any] = {"opacity": 0.45, "size": 5, "ghost": True}
    return [
        marks.line(ends, ends, "exactly right", marks.GREY, width=1),
        marks.dots(x[~in_tail], y[~in_tail], "the rest", marks.RISK_AWARE, **rest),
        marks.dots(x[in_tail], y[in_tail], "in the tail", marks.INK, symbol="diamond", ghost=True),
    ]


def _confusions(dataset: Dataset, actual: np.ndarray, yours: Fit) -> Figure:
    names = dataset.table.class_names
    places, counts = np.arange(len(names)), np.zeros((len(names), len(names)), int)
    if (result := yours.result) and (seen := result.outcomes.classes) is not None:
        np.add.at(counts, (actual, seen[result.outcomes.predicted]), 1)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)
    scale = [(0, marks.faded(marks.BLUE, 0.04)), (1, marks.faded(marks.BLUE, 0.55))]
    rows, columns = np.nonzero(counts * (len(names) <= LABELLED_CLASSES))
    listed = {"series": "validation rows", "real": {"x": names, "y": names, "z": counts}}
    traces = [
        marks.shading(places, places, shares, scale, 0, 1, smooth=False, xgap=2, ygap=2) | listed,
        marks.labels(columns, rows, counts[rows, columns].tolist(), position="middle center"),
    ]
    across, down = list(names), list(names)
    if sum(map(len, names)) > 30:  # Too long to stand side by side, so the columns go by number.
        across = [str(place + 1) for place in places]
        down = [f"{place + 1}. {name}" for place, name in enumerate(names)]
    return Figure(
        "Validation rows by class",
        traces,
        reporting.named_axis("predicted", across),
        reporting.named_axis(dataset.target, down, downwards=True),
        columns=("predicted", "actual", "rows"),
    )
