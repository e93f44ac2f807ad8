"""Scoring a fitted model by its worst losses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.utils.validation import assert_all_finite, check_consistent_length, column_or_1d

from riskviz.learn.risk import check_weights, cvar
from riskviz.settings import FRACTION


def cvar_scorer(tail_fraction: float = 0.1) -> "CVaRScorer":
    """A `scoring=` for scikit-learn: minus the model's risk, so that higher is better.

    A regressor's risk is the CV@R of its squared errors, and a classifier's is its `class_risk`.
    """
    return CVaRScorer(FRACTION.check("tail_fraction", tail_fraction))


@dataclass(frozen=True)
class CVaRScorer:
    tail_fraction: float

    def __call__(
        self, estimator: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        return -Outcomes.of(estimator, X, y, sample_weight).risk(self.tail_fraction)


def sample_losses(estimator: Any, X: ArrayLike, y: ArrayLike) -> NDArray:
    """One loss a row: a regressor's squared error, or 1 where a classifier is wrong."""
    return Outcomes.of(estimator, X, y).losses


@dataclass(frozen=True)
class Outcomes:
    """What a model predicted for some rows. A classifier's labels are places in `classes`."""

    actual: NDArray
    predicted: NDArray
    weights: NDArray | None
    classes: NDArray | None

    @classmethod
    def of(
        cls, model: Any, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> "Outcomes":
        actual, predicted = _column(y), _column(model.predict(X))
        if len(actual) != len(predicted):
            check_consistent_length(actual, predicted)
        weights = None if sample_weight is None else check_weights(sample_weight, len(actual))
        if not is_classifier(model):
            return cls(actual.astype(float), predicted, weights, None)
        if actual.dtype.kind in "fO":
            assert_all_finite(actual, input_name="y")
        classes = np.union1d(actual, predicted)
        return cls(classes.searchsorted(actual), classes.searchsorted(predicted), weights, classes)

    @property
    def losses(self) -> NDArray:
        errors = self.actual - self.predicted
        return errors**2 if self.classes is None else (errors != 0).astype(float)

    def risk(self, tail_fraction: float) -> float:
        if self.classes is None:
            return cvar(self.losses, tail_fraction, self.weights)
        return class_risk(*self.class_totals(), tail_fraction)

    def class_totals(self) -> tuple[NDArray, NDArray, NDArray]:
        """For each class, the weight of its rows, of those missed, and of those named as it."""
        size = max(self.actual.max(), self.predicted.max()) + 1
        wrong = self.losses if self.weights is None else self.losses * self.weights
        return (
            np.bincount(self.actual, self.weights, size).astype(float),
            np.bincount(self.actual, wrong, size),
            np.bincount(self.predicted, self.weights, size).astype(float),
        )


def class_risk(rows: NDArray, missed: NDArray, named: NDArray, tail_fraction: float) -> float:
    """Halfway between the mean and the CV@R, across classes, of the error relative to guessing.

    A guess that ignores X, and names a class for a share q of the rows, misses 1 − q of that
    class. Dividing by 1 − q therefore gives every such guess the worst score, 1.
    By the CV@R alone, so would a good model that overlooks one rare class: hence the mean.
    """
    rows, missed, named = (totals[rows > 0] for totals in (rows, missed, named))
    guess_missed = rows * (1 - named / rows.sum()) if len(rows) > 1 else rows
    is_better = missed < guess_missed - 1e-12 * rows
    relative = np.divide(missed, guess_missed, out=np.ones(len(rows)), where=is_better)
    return float(relative.mean() + cvar(relative, tail_fraction)) / 2


def _column(values: ArrayLike) -> NDArray:
    """scikit-learn's check costs more than a small prediction, so a plain column skips it."""
    array = np.asarray(values)
    return array if array.ndim == 1 else column_or_1d(array)
