"""What COLK has learnt: f, and the trackers that weigh its samples."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from riskviz.learn import kernels, losses, risk_rules
from riskviz.learn.colk_settings import COLKSettings
from riskviz.learn.jit import floats


@dataclass(frozen=True)
class Model:
    """f = Σ weights[i] κ(dictionary[i], ·), as it stood after `steps` rows."""

    settings: COLKSettings
    dictionary: np.ndarray  # (points, features)
    weights: np.ndarray  # (points, outputs): one output for regression, else one a class
    rows: np.ndarray  # (points,): the row of the stream that each point came from
    steps: int = 0
    mean_loss: float = 0.0  # g; for the tilt (1/τ) log g, the tilted mean
    threshold: float = 0.0  # t
    multiplier: float = 0.0  # ν

    def scores(self, X: ArrayLike) -> np.ndarray:
        """f(X), as (rows, outputs)."""
        X = as_rows(X, self.dictionary.shape[1])
        out = np.empty((len(X), self.weights.shape[1]))
        kernels.expand(self.settings.packed, floats(self.dictionary), floats(self.weights), X, out)
        return out

    def predict(self, X: ArrayLike) -> np.ndarray:
        """f(X) for regression, and the class with the highest score for the hinge loss."""
        scores = self.scores(X)
        return scores.argmax(axis=1) if self.settings.loss == "hinge" else scores[:, 0]

    def losses(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """The training loss ℓ of each row."""
        scores = self.scores(X)
        return losses.sample_losses(self.settings.packed, scores, as_targets(y, *scores.shape))

    def weigh(self, losses: ArrayLike) -> np.ndarray:
        """The weight w that the risk now gives a sample with each of these losses."""
        trackers = risk_rules.Trackers(*floats([self.mean_loss, self.threshold, self.multiplier]))
        return risk_rules.weigh_each(
            self.settings.packed, trackers, self.steps, floats(np.ravel(losses))
        )


def error_losses(settings: COLKSettings, errors: ArrayLike) -> np.ndarray:
    """A regression's loss at each of these errors f(x) − y."""
    if settings.loss == "hinge":
        raise ValueError("The hinge loss depends on every class's score, not on one error.")
    scores = floats(np.reshape(errors, (-1, 1)))
    return losses.sample_losses(settings.packed, scores, np.zeros(len(scores)))


def as_rows(X: ArrayLike, features: int) -> np.ndarray:
    X = floats(X)
    if X.ndim != 2 or X.shape[1] != features:
        raise ValueError(f"X must have the shape (rows, {features}), not {X.shape}.")
    return X


def as_targets(y: ArrayLike, rows: int, outputs: int) -> np.ndarray:
    y = floats(y)
    if y.shape != (rows,):
        raise ValueError(f"y must have the shape ({rows},), not {y.shape}.")
    if outputs > 1 and not ((y >= 0) & (y < outputs) & (y == np.floor(y))).all():
        raise ValueError(f"The hinge loss needs whole labels from 0 to {outputs - 1}.")
    return y
