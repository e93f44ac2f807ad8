"""Marks for COLK's fits of a curve."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riskviz.learn.colk import Model
from riskviz.lessons.kit import marks
from riskviz.lessons.kit.picture import Trace


def curve(model: Model, x: np.ndarray, name: str, colour: str, **style: Any) -> Trace:
    return marks.line(x, model.predict(x[:, None]), name, colour, **style)


def dictionary(model: Model) -> Trace:
    """The dictionary's points, each on the fitted curve."""
    return marks.dictionary_dots(model.dictionary[:, 0], model.predict(model.dictionary))


def added_points(points: Sequence[Sequence[float]]) -> Trace:
    x, y, _ = np.reshape(points, (-1, 3)).T
    return marks.added_points(x, y)
