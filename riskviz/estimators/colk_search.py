"""The kernel and the ridge that suit a table, from least squares in closed form."""

import math

import numpy as np
from scipy.optimize import minimize

from riskviz.learn.colk_optimum.basis import Basis, WeightedRows
from riskviz.learn.colk_settings import COLKSettings
from riskviz.learn.kernels import gram
from riskviz.learn.risk import value_at_risk

RELEVANCE_DOUBT = 0.4  # the prior's standard deviation of a feature's log relevance
FEW_ROWS = 50  # up to which copies of a row count as rows
UNIT_GAUSSIAN = COLKSettings(bandwidth=1.0)


def _worth(rows: WeightedRows) -> float:
    """How many rows these count as. Copies add nothing, unless the distinct rows are few."""
    return max(len(rows.y), min(rows.total_weight, FEW_ROWS))


def fit_kernel(
    rows: WeightedRows, least_ridge: float, intercept: bool, each_feature: bool
) -> tuple[float, np.ndarray, float]:
    """The bandwidth c, each feature's relevance, and the noise's variance over that of f.

    They maximise the evidence of a Gaussian process, under a prior that is centred on equal
    relevance, and on a bandwidth as large as the rows' spread.
    """
    X, count = rows.X - rows.shares @ rows.X, _worth(rows)
    usual = math.sqrt(rows.shares @ (X**2).sum(axis=1)) or 1.0
    if not np.ptp(rows.y):  # Any width fits a constant, and the widest could learn nothing later.
        return usual, np.ones(X.shape[1]), 1.0
    strides = np.r_[2, np.full(1 + X.shape[1], 0.5)]  # The evidence is far flatter along λ.

    def cost(position: np.ndarray) -> tuple[float, np.ndarray]:
        logs = strides * position  # of λ, of how much narrower c is, and of each relevance
        narrowing, relevance = logs[1], logs[2:]
        scaled = X * (np.exp(narrowing + relevance) / usual)
        value, by_ridge, by_scale = _evidence(scaled, rows, count, math.exp(logs[0]), intercept)
        value += (narrowing**2 + relevance @ relevance / RELEVANCE_DOUBT**2) / 2
        by_relevance = each_feature * (by_scale + relevance / RELEVANCE_DOUBT**2)
        gradient = np.r_[by_ridge, by_scale.sum() + narrowing, by_relevance]
        return value / math.sqrt(count), strides * gradient / math.sqrt(count)

    # To a wide kernel, fine detail looks like noise. So start from the best of three widths.
    starts = [np.log([2 / count, narrow] + [1] * X.shape[1]) / strides for narrow in (0.75, 3, 10)]
    start = min(starts, key=lambda position: cost(position)[0])
    bounds = [(math.log(least_ridge) / 2, 2)] + [(-8, 8)] * (1 + X.shape[1])
    logs = strides * minimize(cost, start, jac=True, bounds=bounds, options={"maxfun": 12}).x
    level = logs[2:].mean()  # The relevances' geometric mean is to be 1.
    ridge, narrowing = math.exp(logs[0]), math.exp(logs[1] + level)
    return usual / narrowing, np.exp(logs[2:] - level), count * ridge / 2


def _evidence(
    X: np.ndarray, rows: WeightedRows, count: float, ridge: float, intercept: bool
) -> tuple[float, float, np.ndarray]:
    """Minus the log evidence for c = 1, and its derivatives by log λ and each feature's log scale.

    With the dictionary's Gram matrix P, the rows' kernel values K and A = E[KᵀK] + λ/2 P, it is
    (n log(least objective) + log det A − log det(λP))/2 for each output.
    """
    points = X[: min(max(2 * X.shape[1], 60), 240)]
    size, targets, roots = len(points), rows.targets.T, np.sqrt(rows.shares)[:, None]
    kernel = gram(UNIT_GAUSSIAN, X, points)
    prior = ridge / 2 * (kernel[:size] + 1e-6 * np.eye(size))
    design, targets = (roots * (a - intercept * rows.shares @ a) for a in (kernel, targets))
    posterior = design.T @ design + prior
    posterior += np.diag(1e-11 * posterior.diagonal())  # against rounding
    inverse, prior_inverse = np.linalg.inv([posterior, prior])
    log_det, prior_log_det = np.linalg.slogdet([posterior, prior])[1]
    weights = inverse @ (design.T @ targets)
    residuals = targets - design @ weights
    least = np.vdot(residuals, residuals) + np.vdot(weights, prior @ weights) + 1e-30
    value = (count * math.log(least) + log_det - prior_log_det) / 2

    by_prior = (inverse - prior_inverse + count / least * weights @ weights.T) / 2
    by_kernel = roots * (design @ inverse - count / least * residuals @ weights.T)
    by_kernel[:size] += ridge / 2 * by_prior
    by_kernel *= kernel  # ∂κ/∂ log scale is −κ (x − d)², feature by feature.
    squares = by_kernel.sum(axis=1) @ X**2 + by_kernel.sum(axis=0) @ points**2
    by_scale = 2 * (by_kernel @ points * X).sum(axis=0) - squares
    outputs = max(rows.n_classes - 1, 1)
    return outputs * value, outputs * np.vdot(by_prior, prior), outputs * by_scale


def fit_ridge(basis: Basis, rows: WeightedRows, guard_tail: bool) -> tuple[float, float, float]:
    """The ridge with the least exact leave-one-out error, and that error's root mean square.

    With `guard_tail` it is then raised until the worst errors are at most 3% over a constant's,
    with room for chance. The third number is the share that this adds to the mean loss.
    """
    ridges = np.geomspace(1e-9, 1e3, 37) * max(basis.spectrum @ basis.penalised, 1.0)
    shares, gains = rows.shares, 1 / basis.curvature(ridges[:, None])
    left_out = shares.clip(max=max(1 / min(_worth(rows), FEW_ROWS), shares.min()))
    growth = basis.left_out_factor(left_out, ridges[:, None])
    losses = np.full(growth.shape, 1e-18)  # (ridges, rows)
    for y in rows.targets:
        losses += ((y - basis.features @ (shares * y) * gains @ basis.features) * growth) ** 2
    # A few wild rows can decide a narrow win, so a larger ridge gets half a standard error's grace.
    means = losses @ shares
    gaps = losses - losses[means.argmin()]
    errors = np.sqrt((gaps - (gaps @ shares)[:, None]) ** 2 @ shares**2)
    best = unguarded = np.flatnonzero(gaps @ shares <= errors / 2)[-1]
    while guard_tail and _tail_ratio(losses[best], losses[-1], left_out) > 1.03:
        best += 1
    return float(ridges[best]), math.sqrt(means[best]), max(means[best] / means[unguarded] - 1, 0)


def _tail_ratio(losses: np.ndarray, constant: np.ndarray, weights: np.ndarray) -> float:
    """The worst 10% of the losses over those of a constant, plus two standard errors.

    The two most extreme targets are left out. New rows may hold none like them, and they would
    hide the harm that following them does to the rest.
    """
    usual = np.argsort(constant)[: max(len(constant) - 2, 10)]
    both, shares = np.stack([losses, constant])[:, usual], weights[usual] / weights[usual].sum()
    thresholds = np.array([[value_at_risk(each, 0.1, shares)] for each in both])
    ours, theirs = thresholds + np.maximum(both - thresholds, 0) / 0.1  # Their means are CV@Rs.
    ratio = ours @ shares / (theirs @ shares)
    return ratio + 2 * np.linalg.norm(weights[usual] * (ours - ratio * theirs)) / (theirs @ shares)
