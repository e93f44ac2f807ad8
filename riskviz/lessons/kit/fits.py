"""Marks for COLK's fits and its dictionary."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from riskviz.learn.colk import Model
from riskviz.lessons.kit import marks
from riskviz.lessons.kit.picture import Figure, Trace


def curve(model: Model, x: np.ndarray, name: str, colour: str, **style: Any) -> Trace:
    return marks.line(x, model.predict(x[:, None]), name, colour, **style)


def dictionary(model: Model) -> Trace:
    """The dictionary's points, each on the fitted curve."""
    return marks.dictionary_dots(model.dictionary[:, 0], model.predict(model.dictionary))


def added_points(points: Sequence[Sequence[float]]) -> Trace:
    x, y, _ = np.reshape(points, (-1, 3)).T
    return marks.added_points(x, y)


def size_figure(lines: Sequence[Trace], x: dict[str, Any], limit: int) -> Figure:
    """Dictionary sizes on a log axis, which shows ten points as clearly as the `limit`."""
    ticks = [size for size in (1, 3, 10, 30, 100, 300, 1000) if size <= limit]
    points = marks.axis("points", 1, 1.2 * limit, log=True, tickvals=ticks)
    return Figure("Dictionary size", lines, x, points)
