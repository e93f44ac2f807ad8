"""Scoring a fitted model by its worst losses."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import is_classifier
from sklearn.utils.validation import check_consistent_length, column_or_1d

from riskviz.learn.risk import check_tail_fraction, cvar


def sample_losses(estimator: Any, X: ArrayLike, y: ArrayLike) -> NDArray:
    """One loss a row: a regressor's squared error, or a classifier's hinge loss.

    The hinge is (1 − margin)₊, where the margin is the true class's score less the best other
    class's. Scores come from `decision_function`, or failing that from `predict_proba`.
    """
    check_consistent_length(X, y)
    if is_classifier(estimator):
        return np.maximum(1 - _margins(estimator, X, _column(y)), 0)
    return (_column(y).astype(float) - _column(estimator.predict(X))) ** 2


def cvar_scorer(tail_fraction: float = 0.1) -> "CVaRScorer":
    """A `scoring=` for scikit-learn: minus the CV@R of `sample_losses`, so higher is better."""
    return CVaRScorer(check_tail_fraction(tail_fraction))


@dataclass(frozen=True)
class CVaRScorer:
    tail_fraction: float

    def __call__(self, estimator: Any, X: ArrayLike, y: ArrayLike) -> float:
        return -cvar(sample_losses(estimator, X, y), self.tail_fraction)


def _column(values: ArrayLike) -> NDArray:
    """scikit-learn's check costs more than a small prediction, so a plain column skips it."""
    array = np.asarray(values)
    return array if array.ndim == 1 else column_or_1d(array)


def _margins(classifier: Any, X: ArrayLike, y: NDArray) -> NDArray:
    is_true = y[:, None] == np.asarray(classifier.classes_)
    method = "decision_function" if hasattr(classifier, "decision_function") else "predict_proba"
    scores = getattr(classifier, method)(X)
    if scores.ndim == 1:  # two classes: the second's lead over the first
        scores = np.column_stack([-scores, scores]) / 2
    # A class that training never saw has no score of its own, so it takes the row's lowest.
    true = np.where(is_true, scores, scores.min(axis=1, keepdims=True)).max(axis=1)
    return true - np.where(is_true, -np.inf, scores).max(axis=1)
