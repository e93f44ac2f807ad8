"""Why a fit lies where it does: the weight that each sample gets."""

from typing import Any

import numpy as np

from riskviz.data.curves import Samples
from riskviz.learn.colk_model import Model, error_losses
from riskviz.lessons.kit import Figure, marks
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.outliers.parameters import HUBER_WIDTH

ERRORS = np.linspace(-4, 8, 121)
GRADES: dict[str, dict[str, Any]] = {
    "w ≤ 0.2": {"colour": marks.GREY, "symbol": "circle-open", "size": 6},
    "w ≤ 2": {"colour": marks.SKY, "size": 6},
    "w > 2": {"colour": marks.ORANGE, "size": 10},
}
BOUNDS = 0.2, 2


def _huber(errors: np.ndarray) -> np.ndarray:
    """The slope of Huber's loss, as a share of the squared loss's."""
    return HUBER_WIDTH / np.maximum(np.abs(errors), HUBER_WIDTH)


def weigh(model: Model, errors: np.ndarray) -> np.ndarray:
    """How hard a sample with each error would now pull on f, where POLK's pull is 1."""
    weights = model.weigh(error_losses(model.settings, errors))
    return weights * _huber(errors) if model.settings.loss == "huber" else weights


def graded_dots(samples: Samples, weights: np.ndarray) -> list[Trace]:
    grades = np.digitize(weights, BOUNDS, right=True)
    return [
        marks.dots(samples.x[at], samples.y[at], name, real={"z": weights[at]}, **style)
        for grade, (name, style) in enumerate(GRADES.items())
        for at in [grades == grade]
    ]


def figure(model: Model, errors: np.ndarray, styles: dict[str, dict[str, Any]]) -> Figure:
    """Each learner's weight against the error, over a histogram of COLK's `errors`."""
    x = ERRORS[::4]
    counts = np.histogram(np.clip(errors, x[0], x[-1]), x)[0]
    real = {"x": x[:-1], "y": np.full(len(counts), np.nan), "z": counts}
    heights = np.repeat(2.5 * counts / counts.max(), 2)
    bars = marks.band(np.repeat(x, 2)[1:-1], 0, heights, "samples", marks.GREY, real=real)
    curves = np.ones_like(ERRORS), _huber(ERRORS), weigh(model, ERRORS)
    lines = [
        marks.line(ERRORS, w, name, **styles[name]) for name, w in zip(styles, curves, strict=True)
    ]
    axes = marks.axis("error y − f(x)", x[0], x[-1]), marks.axis("weight w", -0.1, 3)
    return Figure("Weight by error", [bars, *lines], *axes, columns=("error", "weight", "count"))
