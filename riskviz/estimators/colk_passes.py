"""Training COLK on a table: shuffled passes, and setting gross outliers aside."""

import numpy as np

from riskviz.estimators.robust import ceiling
from riskviz.learn.colk import Learner, Model

CHUNK = 65_536  # rows shuffled into place at a time
REVIEWS = 2  # times that a fit looks for outliers


def make_passes(
    learner: Learner, X: np.ndarray, y: np.ndarray, passes: int, seed: int, cutoff: float | None
) -> np.ndarray:
    """Learn the rows `passes` times, each in a new order. Returns the rows last set aside.

    The first part sees every row, so whatever the kernel can fit is fitted before it is judged.
    """
    rng = np.random.default_rng(seed)
    order = rng.permuted(np.tile(np.arange(len(X)), (passes, 1)), axis=1).ravel()
    outliers = np.zeros(len(X), bool)
    for index, part in enumerate(np.array_split(order, 1 if cutoff is None else REVIEWS + 1)):
        if index and cutoff is not None:
            outliers = _far_off(learner.model(), X, y, cutoff)
            part = part[~outliers[part]]
        for start in range(0, len(part), CHUNK):
            rows = part[start : start + CHUNK]
            learner.learn(X.take(rows, axis=0), y[rows])
    return np.flatnonzero(outliers)


def _far_off(model: Model, X: np.ndarray, y: np.ndarray, cutoff: float) -> np.ndarray:
    predictions = model.predict(X)
    misses, heights = np.abs(predictions - y), np.abs(predictions)
    far = misses > cutoff * max(ceiling(misses), model.settings.huber_width)
    # Where f itself is extreme, a large miss is a heavy tail that it has yet to reach.
    return far & (heights <= 1.3 * ceiling(heights))
