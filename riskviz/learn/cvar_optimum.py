"""The exact minimiser of the ridge loss's CV@R on a batch of rows.

With rᵢ = yᵢ − θᵀxᵢ and k = αn, the problem is

    minimise t + Σuᵢ/k + Σλⱼθⱼ²   subject to   uᵢ ≥ 0,   sᵢ = uᵢ + t − rᵢ² ≥ 0.

A primal-dual interior-point method solves it. The multiplier wᵢ of sᵢ is row i's share in the
tail, and vᵢ = 1 − wᵢ is that of uᵢ. Eliminating all four leaves one small system in (θ, t).
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.learn.cvar_sgd import checked_arrays, ridge_losses
from riskviz.learn.risk import cvar, value_at_risk

TOLERANCE = 1e-8  # on the duality gap, relative to the CV@R of the least-squares fit
MAX_ITERATIONS = 200


class Optimum(NamedTuple):
    theta: NDArray
    threshold: float  # t*, the VaR of the losses at θ*
    value: float  # G*, their CV@R


def cvar_optimum(X: ArrayLike, y: ArrayLike, tail_fraction: float, ridge: ArrayLike) -> Optimum:
    """Minimise the CV@R of (y − θᵀx)² + λ‖θ‖². Without a ridge, X's columns must be independent."""
    X, y, penalty = checked_arrays(X, y, ridge)
    tail_size = max(tail_fraction * len(y), 1.0)
    theta = np.linalg.solve(X.T @ X + np.diag(len(y) * penalty), X.T @ y)
    unit = np.sqrt(cvar(ridge_losses(X, y, theta, penalty), tail_fraction))
    if tail_size < len(y) * (1 - TOLERANCE) and unit > 1e-10 * np.abs(y).max():
        theta = unit * _minimise(X.T.copy(), y / unit, theta / unit, penalty, tail_size)
    losses = ridge_losses(X, y, theta, penalty)
    return Optimum(theta, value_at_risk(losses, tail_fraction), cvar(losses, tail_fraction))


def _minimise(columns: NDArray, y: NDArray, theta: NDArray, penalty: NDArray, k: float) -> NDArray:
    """Mehrotra's predictor-corrector steps. `columns` is Xᵀ."""
    n, t, r = len(y), 1.0, y - theta @ columns
    w, v, u = np.full(n, k / n), np.full(n, 1 - k / n), np.maximum(r**2 - t, 0) + k / n
    s, slopes = u + t - r**2 + 1, np.ones((len(theta) + 1, n))  # of each sᵢ, in (θ, t)
    for _ in range(MAX_ITERATIONS):
        gap, over = w @ s + v @ u, r**2 - t
        if gap + w @ np.abs(s - u + over) < TOLERANCE * k:
            return theta
        stiffness, slopes[:-1] = 1 / (s / w + u / v), 2 * r * columns
        newton = (stiffness * slopes) @ slopes.T
        newton[:-1, :-1] += 2 * ((w * columns) @ columns.T + np.diag(k * penalty))
        pull = slopes @ w - k * np.append(2 * penalty * theta, 1)
        ds = du = np.zeros(n)
        for is_predictor in True, False:
            excess = over + ds - du
            step = np.linalg.solve(newton, pull + slopes @ (stiffness * excess))
            dw = stiffness * (excess - step @ slopes)
            ds, du = ds - s * (1 + dw / w), du - u * (1 - dw / v)
            length = 0.99 / np.max([-ds / s, -du / u, -dw / w, dw / v], initial=0.99)
            if is_predictor:
                after = (w + length * dw) @ (s + length * ds) + (v - length * dw) @ (
                    u + length * du
                )
                target = (after / gap) ** 2 * gap / (2 * n)
                ds, du = (target - dw * ds) / w, (target + dw * du) / v
        theta, t = theta + length * step[:-1], t + length * step[-1]
        r, s, u = y - theta @ columns, s + length * ds, u + length * du
        w, v = w + length * dw, v - length * dw
    raise ArithmeticError("The batch CV@R solver did not converge. Try a larger ridge.")
