"""How good a fitted model is on some rows, and how sure that is."""

import math
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.estimators.scoring import Outcomes
from riskviz.learn.errors import DivergenceError
from riskviz.tuning.uncertainty import interval_margin, risk_influence, row_shares, rows_at_risk

Interval = tuple[float, float] | None


class Difference(NamedTuple):
    """A model's scores less a baseline's on the same rows. Below 0 the model is better."""

    mean_loss: float
    cvar: float
    mean_interval: Interval
    cvar_interval: Interval


@dataclass(frozen=True)
class Evaluation:
    mean_loss: float
    cvar: float
    score: float  # R², or a classifier's accuracy
    dictionary_size: int | None  # None for a model that has no dictionary
    tail_fraction: float
    outcomes: Outcomes = field(repr=False, compare=False)
    baseline: "Evaluation | None" = field(repr=False, compare=False)

    def at(self, tail_fraction: float) -> "Evaluation":
        """The same predictions, scored at another tail fraction."""
        risk, baseline = self.outcomes.risk(tail_fraction), self.baseline
        baseline = baseline and baseline.at(tail_fraction)
        return replace(self, cvar=risk, tail_fraction=tail_fraction, baseline=baseline)

    @property
    def losses(self) -> NDArray:
        return self.outcomes.losses

    @property
    def total_ratio(self) -> float | None:
        """A regressor's predicted total over the actual total, unless that is 0."""
        shares, outcomes = row_shares(self.outcomes), self.outcomes
        actual = shares @ outcomes.actual
        if outcomes.classes is not None or abs(actual) <= 1e-12 * shares @ abs(outcomes.actual):
            return None
        return float(shares @ outcomes.predicted / actual)

    @property
    def class_errors(self) -> dict[Any, float] | None:
        """A classifier's error rate on each class."""
        if self.outcomes.classes is None:
            return None
        rows, missed, _ = self.outcomes.class_totals()
        labels = self.outcomes.classes[rows > 0].tolist()
        return dict(zip(labels, (missed[rows > 0] / rows[rows > 0]).tolist(), strict=True))

    @property
    def tail_rows(self) -> float:
        """How many rows the CV@R rests on: its tail's, or a classifier's rarest class's."""
        return max(rows_at_risk(self.outcomes, self.tail_fraction), 1)

    @property
    def mean_interval(self) -> Interval:
        return self._interval(self.mean_loss, interval_margin(self.losses, self.outcomes, None))

    @property
    def cvar_interval(self) -> Interval:
        influence = risk_influence(self.outcomes, self.tail_fraction)
        return self._interval(
            self.cvar, interval_margin(influence, self.outcomes, self.tail_fraction)
        )

    @property
    def difference(self) -> Difference | None:
        """This model less the `baseline` that `evaluate` was given."""
        return self.minus(self.baseline) if self.baseline else None

    def minus(self, other: "Evaluation") -> Difference:
        """The paired difference: luck in the rows that both models share cancels."""
        ours, theirs, tail = self.outcomes, other.outcomes, self.tail_fraction
        if not all(np.array_equal(part(ours), part(theirs)) for part in (_targets, row_shares)):
            raise ValueError("A paired difference needs the same rows and weights for both models.")
        mean, risk = self.mean_loss - other.mean_loss, self.cvar - theirs.risk(tail)
        mean_margin = interval_margin(ours.losses - theirs.losses, ours, None)
        risk_margin = interval_margin(
            risk_influence(ours, tail) - risk_influence(theirs, tail), ours, tail
        )
        return Difference(
            mean,
            risk,
            (mean - mean_margin, mean + mean_margin) if mean_margin else None,
            (risk - risk_margin, risk + risk_margin) if risk_margin else None,
        )

    def _interval(self, value: float, margin: float) -> Interval:
        """Losses are skewed, so the interval is taken on a log scale, where it misses less."""
        if not (margin and value):
            return None
        factor = math.exp(margin / value)
        return value / factor, min(value * factor, math.inf if self.outcomes.classes is None else 1)


def evaluate(
    model: Any,
    X: ArrayLike,
    y: ArrayLike,
    tail_fraction: float = 0.1,
    *,
    sample_weight: ArrayLike | None = None,
    baseline: Any = None,
) -> Evaluation:
    """Score a fitted model, and compare it with a fitted `baseline` on the same rows.

    A row's loss is its squared error, or 1 where a classifier is wrong. A classifier's `cvar` is
    taken across its classes, as in `cvar_scorer`.

    >>> from sklearn.dummy import DummyRegressor
    >>> X, y = [[0], [0], [0], [0]], [-3, 1, 1, 1]
    >>> result = evaluate(DummyRegressor().fit(X, y), X, y, tail_fraction=0.5)
    >>> result.mean_loss, result.cvar, result.tail_rows
    (3.0, 5.0, 2.0)
    """
    outcomes = Outcomes.of(model, X, y, sample_weight)
    losses, weights, actual = outcomes.losses, outcomes.weights, outcomes.actual
    if not np.isfinite(losses).all() and np.isfinite(actual).all():
        raise DivergenceError("The model's losses are not finite.")
    risk, mean = outcomes.risk(tail_fraction), float(np.average(losses, weights=weights))
    score = 1 - mean
    if outcomes.classes is None:
        variance = np.average((actual - np.average(actual, weights=weights)) ** 2, weights=weights)
        score = float(1 - mean / variance if variance else mean == 0)  # as scikit-learn has it
    dictionary = getattr(model[-1] if hasattr(model, "steps") else model, "dictionary_", None)
    size = None if dictionary is None else len(dictionary)
    if baseline is not None:
        baseline = evaluate(baseline, X, y, tail_fraction, sample_weight=sample_weight)
    return Evaluation(mean, risk, score, size, tail_fraction, outcomes, baseline)


def _targets(outcomes: Outcomes) -> NDArray:
    return outcomes.actual if outcomes.classes is None else outcomes.classes[outcomes.actual]
