"""Marks for COLK's fits of a curve, and words for numbers."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from riskviz.learn.colk import Model
from riskviz.lessons.kit import marks
from riskviz.lessons.kit.picture import Score, Trace
from riskviz.lessons.kit.words import number, verb  # noqa: F401


def curve(model: Model, x: np.ndarray, name: str, colour: str, **style: Any) -> Trace:
    return marks.line(x, model.predict(x[:, None]), name, colour, **style)


def dictionary(model: Model) -> Trace:
    """The dictionary's points, each on the fitted curve."""
    return marks.dictionary_dots(model.dictionary[:, 0], model.predict(model.dictionary))


def colk_marks(model: Model, x: np.ndarray) -> list[Trace]:
    return [curve(model, x, "COLK", marks.RISK_AWARE, width=3, ghost=True), dictionary(model)]


def added_points(points: Sequence[Sequence[float]]) -> Trace:
    x, y, _ = np.reshape(points, (-1, 3)).T
    return marks.added_points(x, y)


def with_gaps(values: Any) -> np.ndarray:
    """A stopped run scores infinity, so that it ranks last. On a plot it leaves a gap."""
    return np.where(np.isfinite(values), values, np.nan)


def score(label: str, value: float) -> Score:
    return Score(label, value if math.isfinite(value) else None)
