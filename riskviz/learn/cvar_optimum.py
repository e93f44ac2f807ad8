"""The exact minimiser of the ridge loss's CV@R on a batch of rows.

With rᵢ = yᵢ − θᵀxᵢ and k = αn, the problem is

    minimise t + Σuᵢ/k + Σλⱼθⱼ²   subject to   uᵢ ≥ 0,   sᵢ = uᵢ + t − rᵢ² ≥ 0.

A primal-dual interior-point method solves it. The multiplier wᵢ of sᵢ is row i's share in the
tail, and vᵢ = 1 − wᵢ is that of uᵢ. Eliminating all four leaves one small system in (θ, t).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.learn.cvar_sgd import VECTORISED, as_problem, ridge_losses
from riskviz.learn.jit import compiled
from riskviz.learn.risk import check_tail_fraction, cvar, value_at_risk

TOLERANCE = 1e-9  # on the duality gap, relative to the CV@R of the least-squares fit
MAX_ITERATIONS = 200


class Optimum(NamedTuple):
    theta: NDArray
    threshold: float  # t*, the VaR of the losses at θ*
    value: float  # G*, their CV@R


def cvar_optimum(X: ArrayLike, y: ArrayLike, tail_fraction: float, ridge: ArrayLike) -> Optimum:
    """Minimise the CV@R of (y − θᵀx)² + λ‖θ‖² over the rows. α = 1 is ridge regression."""
    X, y, penalty = as_problem(X, y, ridge)
    tail_size = max(check_tail_fraction(tail_fraction) * len(y), 1.0)
    curvature, pull = X.T @ X + np.diag(len(y) * penalty), X.T @ y
    if not (np.isfinite(curvature).all() and np.isfinite(pull).all()):
        raise ValueError("X, y and ridge must be finite.")
    theta = _solve(_factorise(curvature), pull)
    unit = np.sqrt(cvar(ridge_losses(X, y, theta, penalty), tail_fraction))
    if tail_size < len(y) * (1 - TOLERANCE) and unit > 1e-10 * np.abs(y).max():
        theta /= unit
        if not _minimise(np.ascontiguousarray(X.T), y / unit, theta, penalty, tail_size):
            raise ArithmeticError("The batch CV@R solver did not converge. Try a larger ridge.")
        theta *= unit
    losses = ridge_losses(X, y, theta, penalty)
    return Optimum(theta, value_at_risk(losses, tail_fraction), cvar(losses, tail_fraction))


@compiled(fastmath=VECTORISED)
def _minimise(columns: NDArray, y: NDArray, theta: NDArray, penalty: NDArray, k: float) -> bool:
    """Mehrotra's predictor-corrector steps, changing θ in place. `columns` is Xᵀ."""
    d, n = columns.shape
    r, s, u, w, v, ds, du, dw, stiffness, excess, work, moved = [np.empty(n) for _ in range(12)]
    t = 1.0
    _combine(columns, theta, r)
    for i in range(n):
        r[i] = y[i] - r[i]
        w[i], v[i] = k / n, 1 - k / n
        u[i] = max(r[i] ** 2 - t, 0.0) + k / n
        s[i] = u[i] + t - r[i] ** 2 + 1
    pull = np.empty(d + 1)
    for _ in range(MAX_ITERATIONS):
        gap = violation = 0.0
        for i in range(n):
            gap += w[i] * s[i] + v[i] * u[i]
            violation += w[i] * abs(s[i] - u[i] - t + r[i] ** 2)
            stiffness[i] = w[i] * v[i] / (s[i] * v[i] + u[i] * w[i])
            ds[i] = du[i] = dw[i] = 0.0
        if gap + violation < TOLERANCE * k:
            return True
        factor = _factorise(_newton_matrix(columns, r, w, stiffness, penalty, k))

        target = length = 0.0
        for is_corrector in range(2):
            pull[d] = -k
            for i in range(n):
                ds[i] = (target - dw[i] * ds[i]) / w[i]
                du[i] = (target + dw[i] * du[i]) / v[i]
                excess[i] = r[i] ** 2 - t + ds[i] - du[i]
                share = w[i] + stiffness[i] * excess[i]
                work[i] = 2 * share * r[i]
                pull[d] += share
            for j in range(d):
                pull[j] = _dot(columns[j], work) - 2 * k * penalty[j] * theta[j]
            step = _solve(factor, pull)
            _combine(columns, step, moved)
            for i in range(n):
                dw[i] = stiffness[i] * (excess[i] - 2 * r[i] * moved[i] - step[d])
                ds[i] -= s[i] + s[i] * dw[i] / w[i]
                du[i] -= u[i] - u[i] * dw[i] / v[i]
                work[i] = max(-ds[i] / s[i], -du[i] / u[i], -dw[i] / w[i], dw[i] / v[i])
            nearest_wall = 0.99
            for i in range(n):
                nearest_wall = max(nearest_wall, work[i])
            length = 0.99 / nearest_wall
            if not is_corrector:
                gap_after = 0.0
                for i in range(n):
                    gap_after += (w[i] + length * dw[i]) * (s[i] + length * ds[i])
                    gap_after += (v[i] - length * dw[i]) * (u[i] + length * du[i])
                target = (gap_after / gap) ** 2 * gap / (2 * n)

        t += length * step[d]
        for j in range(d):
            theta[j] += length * step[j]
        for i in range(n):
            r[i] -= length * moved[i]
            s[i] += length * ds[i]
            u[i] += length * du[i]
            w[i] += length * dw[i]
            v[i] -= length * dw[i]
    return False


@compiled(fastmath=VECTORISED)
def _newton_matrix(
    columns: NDArray, r: NDArray, w: NDArray, stiffness: NDArray, penalty: NDArray, k: float
) -> NDArray:
    """The lower triangle of 2Σwᵢxᵢxᵢᵀ + 2kλ + Σ stiffnessᵢ gᵢgᵢᵀ, with gᵢ = (2rᵢxᵢ, 1)."""
    d, n = columns.shape
    matrix, weighted = np.empty((d + 1, d + 1)), np.empty(n)
    for j in range(d):
        cross = 0.0
        for i in range(n):
            weighted[i] = (2 * w[i] + 4 * stiffness[i] * r[i] ** 2) * columns[j, i]
            cross += 2 * stiffness[i] * r[i] * columns[j, i]
        for m in range(j + 1):
            matrix[j, m] = _dot(weighted, columns[m])
        matrix[j, j] += 2 * k * penalty[j]
        matrix[d, j] = cross
    total = 0.0
    for i in range(n):
        total += stiffness[i]
    matrix[d, d] = total
    return matrix


@compiled()
def _factorise(matrix: NDArray) -> NDArray:
    """Cholesky in place. Unlike LAPACK's, it freezes a dependent column rather than failing."""
    for j in range(len(matrix)):
        for m in range(j):
            matrix[j, m] = (matrix[j, m] - _dot(matrix[j][:m], matrix[m][:m])) / matrix[m, m]
        pivot = matrix[j, j] - _dot(matrix[j][:j], matrix[j][:j])
        matrix[j, j] = np.sqrt(pivot) if pivot > 1e-14 * matrix[j, j] else np.inf
    return matrix


@compiled()
def _solve(factor: NDArray, right: NDArray) -> NDArray:
    x = np.empty(len(right))
    for j in range(len(x)):
        x[j] = (right[j] - _dot(factor[j][:j], x[:j])) / factor[j, j]
    for j in range(len(x) - 1, -1, -1):
        x[j] /= factor[j, j]
        for m in range(j):
            x[m] -= factor[j, m] * x[j]
    return x


@compiled(fastmath=VECTORISED)
def _combine(columns: NDArray, weights: NDArray, out: NDArray) -> None:
    for i in range(len(out)):
        out[i] = 0.0
    for j in range(len(columns)):
        for i in range(len(out)):
            out[i] += weights[j] * columns[j, i]


@compiled(fastmath=VECTORISED)
def _dot(a: NDArray, b: NDArray) -> float:
    total = 0.0
    for i in range(len(a)):
        total += a[i] * b[i]
    return total
