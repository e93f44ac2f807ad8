"""How good a fitted model is on some rows, and how sure that is."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtrit
from sklearn.base import is_classifier

from riskviz.estimators.scoring import sample_losses
from riskviz.learn.errors import DivergenceError
from riskviz.learn.risk import cvar, value_at_risk

CONFIDENCE = 0.95
FEWEST_TAIL_ROWS = 2  # one row has no spread


@dataclass(frozen=True)
class Evaluation:
    mean_loss: float
    cvar: float
    score: float  # R², or a classifier's accuracy
    dictionary_size: int | None  # None for a model that has no dictionary
    tail_fraction: float
    losses: NDArray = field(repr=False, compare=False)

    def at(self, tail_fraction: float) -> "Evaluation":
        """The same losses, scored at another tail fraction."""
        return replace(self, cvar=cvar(self.losses, tail_fraction), tail_fraction=tail_fraction)

    @property
    def tail_rows(self) -> float:
        """How many rows the CV@R rests on. The row on the boundary counts fractionally."""
        return max(round(self.tail_fraction * len(self.losses), 9), 1)

    @property
    def cvar_interval(self) -> tuple[float, float] | None:
        return _interval(self.losses, self.tail_fraction)

    @property
    def mean_interval(self) -> tuple[float, float] | None:
        return _interval(self.losses, 1)


def evaluate(model: Any, X: ArrayLike, y: ArrayLike, tail_fraction: float = 0.1) -> Evaluation:
    """Score a fitted model. The loss is the squared error, or a classifier's hinge.

    >>> from sklearn.dummy import DummyRegressor
    >>> X, y = [[0], [0], [0], [0]], [-3, 1, 1, 1]
    >>> result = evaluate(DummyRegressor().fit(X, y), X, y, tail_fraction=0.5)
    >>> result.mean_loss, result.cvar, result.tail_rows
    (3.0, 5.0, 2.0)
    """
    losses = sample_losses(model, X, y)
    if not np.isfinite(losses).all() and (is_classifier(model) or np.isfinite(y).all()):
        raise DivergenceError("The model's losses are not finite.")
    risk, mean = cvar(losses, tail_fraction), float(losses.mean())
    if is_classifier(model):
        score = float(np.mean(model.predict(X) == np.ravel(y)))
    else:
        variance = float(np.var(np.asarray(y, dtype=float)))
        score = 1 - mean / variance if variance else float(mean == 0)  # as scikit-learn has it
    dictionary = getattr(model[-1] if hasattr(model, "steps") else model, "dictionary_", None)
    size = None if dictionary is None else len(dictionary)
    return Evaluation(mean, risk, score, size, tail_fraction, losses)


def _interval(losses: NDArray, tail_fraction: float) -> tuple[float, float] | None:
    """A 95% interval for the CV@R over new rows, or None if the tail is too short or flat.

    CV@R is the mean of t + (ℓ − t)₊/α at t = VaR, which gives its standard error. Losses are
    skewed, so Student's interval is taken on a log scale, where it misses less often.
    """
    tail_rows = round(tail_fraction * len(losses), 9)
    excess = np.maximum(losses - value_at_risk(losses, tail_fraction), 0) / tail_fraction
    if tail_rows < FEWEST_TAIL_ROWS or not excess.any():
        return None
    risk = cvar(losses, tail_fraction)
    relative_error = (excess / risk).std(ddof=1) / math.sqrt(len(losses))
    factor = math.exp(stdtrit(tail_rows - 1, (1 + CONFIDENCE) / 2) * relative_error)
    return risk / factor, risk * factor
