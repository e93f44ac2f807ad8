"""How far a score would move on other rows from the same source."""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import norm
from scipy.special import stdtrit

from riskviz.estimators.scoring import Outcomes, class_risk
from riskviz.learn.risk import value_at_risk

CONFIDENCE = 0.95
FEWEST_TAIL_ROWS = 2  # one row has no spread


def risk_influence(outcomes: Outcomes, tail_fraction: float) -> NDArray:
    """One number a row, whose mean varies from sample to sample as the risk does."""
    if outcomes.classes is None:
        threshold = value_at_risk(outcomes.losses, tail_fraction, outcomes.weights)
        return np.maximum(outcomes.losses - threshold, 0) / tail_fraction
    # The slope of the risk in the share of rows of each kind: (actual class, predicted class).
    totals, nudge = np.array(outcomes.class_totals()), 1e-8
    totals /= totals[0].sum()
    risk, slopes = class_risk(totals[0], totals[1], totals[2], tail_fraction), []
    kinds, kind = np.unique(np.c_[outcomes.actual, outcomes.predicted], axis=0, return_inverse=True)
    for actual, predicted in kinds:
        rows, missed, named = totals.copy()
        rows[actual] += nudge
        named[predicted] += nudge
        if actual != predicted:
            missed[actual] += nudge
        slopes.append((class_risk(rows, missed, named, tail_fraction) - risk) / nudge)
    return np.round(slopes, 5)[kind.ravel()]


def interval_margin(influence: NDArray, outcomes: Outcomes, tail_fraction: float | None) -> float:
    """Half of Student's interval for a mean; 0 if it rests on too few rows, or they all agree."""
    shares = row_shares(outcomes)
    rows = 1 / (shares @ shares)
    resting_on = round(rows, 9) if tail_fraction is None else rows_at_risk(outcomes, tail_fraction)
    if resting_on < FEWEST_TAIL_ROWS or not np.ptp(influence[shares > 0]):
        return 0.0
    error = norm(shares * (influence - shares @ influence)) * math.sqrt(rows / (rows - 1))
    return float(stdtrit(resting_on - 1, (1 + CONFIDENCE) / 2) * error)


def rows_at_risk(outcomes: Outcomes, tail_fraction: float) -> float:
    """Unevenly weighted rows count for fewer: (Σw)²/Σw² of them."""
    shares = row_shares(outcomes)
    if outcomes.classes is None:
        return round(tail_fraction / float(shares @ shares), 9)
    sums, squares = (np.bincount(outcomes.actual, shares**power) for power in (1, 2))
    return round(float(np.min(sums[squares > 0] ** 2 / squares[squares > 0])), 9)


def row_shares(outcomes: Outcomes) -> NDArray:
    weights = np.ones(len(outcomes.actual)) if outcomes.weights is None else outcomes.weights
    return weights / weights.sum()
