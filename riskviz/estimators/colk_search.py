"""The kernel and the ridge that suit a table, from least squares in closed form."""

import math

import numpy as np
from scipy.linalg import lapack
from scipy.optimize import minimize

from riskviz.learn.colk import Settings
from riskviz.learn.colk_optimum.basis import Basis, WeightedRows
from riskviz.learn.kernels import gram
from riskviz.learn.risk import cvar

KERNEL_ROWS, KERNEL_POINTS, KERNEL_TRIALS = 1000, 60, 12
RELEVANCE_DOUBT = 0.4  # the prior's standard deviation of a feature's log relevance
RIDGE_ROWS = 10_000
RIDGES = np.geomspace(1e-9, 1e3, 37)  # times the features' total variance, if that is over 1
LEFT_OUT = 0.02  # Copies of a row are left out with it, up to this share of the table.
GUARDED_TAIL, TAIL_ALLOWANCE = 0.1, 1.02
UNIT_GAUSSIAN = Settings(bandwidth=1.0)


def fit_kernel(
    rows: WeightedRows, *, intercept: bool, each_feature: bool, least_ridge: float
) -> tuple[float, np.ndarray]:
    """The bandwidth c and each feature's relevance, whose geometric mean is 1.

    They maximise the evidence of a Gaussian process on a small sample, under a prior that is
    centred on equal relevance, and on a bandwidth as large as the rows' spread.
    """
    rows, features = rows[:KERNEL_ROWS], rows.X.shape[1]
    X = rows.X - rows.shares @ rows.X
    usual = math.sqrt(rows.shares @ (X**2).sum(axis=1)) or 1.0
    count = max(len(X), 1 / LEFT_OUT)

    def cost(logs: np.ndarray) -> tuple[float, np.ndarray]:
        """`logs` holds the logarithms of λ, of how much narrower c is, and of each relevance."""
        narrowing, relevance = logs[1], logs[2:]
        scaled = X * np.exp(narrowing + relevance) / usual
        value, by_ridge, by_scale = _evidence(scaled, rows, count, math.exp(logs[0]), intercept)
        value += (narrowing**2 + relevance @ relevance / RELEVANCE_DOUBT**2) / 2
        by_relevance = each_feature * (by_scale + relevance / RELEVANCE_DOUBT**2)
        gradient = np.r_[by_ridge, by_scale.sum() + narrowing, by_relevance]
        return value / math.sqrt(count), gradient / math.sqrt(count)

    # To a wide kernel, fine detail looks like noise. So start from the best of a few guesses.
    guesses = [(2 / count, 0.75), (2 / count, 3), (2 / count, 10), (1, 0.75)]  # λ and narrowing
    starts = [np.log([*guess] + [1] * features) for guess in guesses]
    start = min(starts, key=lambda logs: cost(logs)[0])
    strides = np.r_[2, np.full(1 + features, 0.5)]  # The evidence is far flatter along λ.

    def cost_of_move(move: np.ndarray) -> tuple[float, np.ndarray]:
        value, gradient = cost(start + strides * move)
        return value, strides * gradient

    low, high = np.r_[math.log(least_ridge), np.full(1 + features, -4)], 4
    move = minimize(
        cost_of_move,
        0 * start,
        jac=True,
        method="L-BFGS-B",
        bounds=np.c_[low - start, high - start] / strides[:, None],
        options={"maxfun": KERNEL_TRIALS, "ftol": 1e-4},
    ).x
    logs = start + strides * move
    level = logs[2:].mean()
    return usual / math.exp(logs[1] + level), np.exp(logs[2:] - level)


def _evidence(
    X: np.ndarray, rows: WeightedRows, count: float, ridge: float, intercept: bool
) -> tuple[float, float, np.ndarray]:
    """Minus the log evidence for c = 1, and its derivatives by log λ and each feature's log scale.

    With the dictionary's Gram matrix P, the rows' kernel values K and A = E[KᵀK] + λ/2 P, it is
    (n log(least objective) + log det A − log det(λP))/2 for each output.
    """
    points = X[: int(np.clip(2 * X.shape[1], KERNEL_POINTS, 4 * KERNEL_POINTS))]
    size, targets, roots = len(points), rows.targets.T, np.sqrt(rows.shares)[:, None]
    kernel = gram(UNIT_GAUSSIAN, X, points)
    prior = ridge / 2 * (kernel[:size] + 1e-6 * np.eye(size))
    design, targets = (roots * (a - intercept * rows.shares @ a) for a in (kernel, targets))
    inverse, log_det = _inverse_and_log_det(design.T @ design + prior)
    prior_inverse, prior_log_det = _inverse_and_log_det(prior)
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


def _inverse_and_log_det(matrix: np.ndarray) -> tuple[np.ndarray, float]:
    factor = np.linalg.cholesky(matrix + np.diag(1e-11 * matrix.diagonal()))
    inverse_factor = lapack.dtrtri(factor, lower=True)[0]
    return inverse_factor.T @ inverse_factor, 2 * np.log(factor.diagonal()).sum()


def fit_ridge(basis: Basis, rows: WeightedRows, guard_tail: bool) -> tuple[float, float, float]:
    """The ridge with the least exact leave-one-out error, and that error's root mean square.

    With `guard_tail` it is then raised while the worst errors are larger than a constant's. The
    third number is the share that this adds to the mean loss.
    """
    ridges = RIDGES * max(basis.spectrum @ basis.penalised, 1.0)
    features, shares = basis.features[:RIDGE_ROWS], rows[:RIDGE_ROWS].shares
    curvatures = basis.curvature(ridges[:, None])
    left_out = rows.shares[:RIDGE_ROWS].clip(max=max(LEFT_OUT, rows.shares.min()))
    kept = np.maximum(1 - left_out * (1 / curvatures @ features.T**2), 1e-9)
    losses = np.zeros_like(kept)  # (ridges, rows)
    for target in rows.targets:
        fits = basis.project(rows.shares * target) / curvatures @ features.T
        losses += ((target[:RIDGE_ROWS] - fits) / kept) ** 2
    # A few wild rows can decide a narrow win, so a larger ridge gets half a standard error's grace.
    means = losses @ shares + 1e-30
    gaps = losses - losses[means.argmin()]
    mean_gaps = gaps @ shares
    standard_errors = np.sqrt((gaps - mean_gaps[:, None]) ** 2 @ shares**2)
    best = unguarded = np.flatnonzero(mean_gaps <= standard_errors / 2)[-1]
    if guard_tail:
        allowed = TAIL_ALLOWANCE * cvar(losses[-1], GUARDED_TAIL, shares)
        while cvar(losses[best], GUARDED_TAIL, shares) > allowed:
            best += 1
    return float(ridges[best]), math.sqrt(means[best]), means[best] / means[unguarded] - 1
