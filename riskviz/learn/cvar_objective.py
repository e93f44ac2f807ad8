"""G(θ, t) = t + E(ℓ − t)₊/α for the ridge loss, and what Theorem 1 asks about it.

Expectations are means over the rows given. Each function takes many (θ, t) at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.jit import VECTORISED, compiled


def objective(
    X: NDArray, y: NDArray, theta: NDArray, threshold: NDArray, tail_fraction: float, ridge: float
) -> NDArray:
    """G at each row of `theta`, to about six digits: single precision halves the wait."""
    with np.errstate(over="ignore", invalid="ignore"):
        cutoff = threshold - ridge * np.sum(theta**2, axis=1)
        single = (np.array(a, dtype=np.float32, order="C") for a in (X.T, y, theta, cutoff))
        return threshold + _mean_excess(*single) / tail_fraction


class TailView(NamedTuple):
    """One entry a (θ, t), where A is the event ℓ > t. Given an empty A, the PL sides are NaN."""

    chance: NDArray  # P(A)
    gradient: NDArray  # ∇G: the θ part, then the t part
    gradient_square: NDArray  # E‖∇ℓ‖², over every row
    slope: NDArray  # ½‖E[∇ℓ | A]‖², the left side of the set-restricted PL inequality
    room: NDArray  # E[ℓ | A] − ℓ*(A), its right side without μ


def tail_view(
    X: NDArray, y: NDArray, theta: NDArray, threshold: NDArray, tail_fraction: float, ridge: float
) -> TailView:
    (n, d), norms = X.shape, np.sum(theta**2, axis=1)
    # The residual is w·z, with z = (x, y) and w = (−θ, 1). So every mean is a moment of z.
    z, w = np.c_[X, y], np.c_[-theta, np.ones(len(theta))]
    in_tail = w @ z.T
    np.square(in_tail, out=in_tail)
    np.greater(in_tail, (threshold - ridge * norms)[:, None], out=in_tail)
    count = in_tail.sum(axis=1)
    products = np.einsum("ij,ik->ijk", z, z).reshape(n, -1)
    moments = (in_tail @ products / np.maximum(count, 1)[:, None]).reshape(-1, d + 1, d + 1)

    # Given A the loss is a quadratic, so one Newton step reaches its minimum ℓ*(A).
    pull = 2 * ridge * theta - 2 * np.einsum("kij,kj->ki", moments[:, :d], w)
    hessian = 2 * moments[:, :d, :d] + 2 * max(ridge, 1e-12) * np.eye(d)
    newton_step = np.linalg.solve(hessian, pull[..., None])[..., 0]
    half_if_any, chance = np.where(count > 0, 0.5, np.nan), count / n
    alignment = np.sum(theta * (w @ (z.T @ X)), axis=1) / n  # E[r θᵀx]
    spread = np.sum(w * (w @ (z.T * np.sum(X**2, axis=1) @ z)), axis=1) / n  # E[r²‖x‖²]
    return TailView(
        chance=chance,
        gradient=np.c_[pull * chance[:, None], tail_fraction - chance] / tail_fraction,
        gradient_square=4 * (spread - 2 * ridge * alignment + ridge**2 * norms),
        slope=half_if_any * np.sum(pull**2, axis=1),
        room=half_if_any * np.sum(pull * newton_step, axis=1),
    )


@compiled(fastmath=VECTORISED)
def _mean_excess(columns: NDArray, y: NDArray, theta: NDArray, cutoff: NDArray) -> NDArray:
    """The mean of (r² − cutoff)₊ for each θ. `columns` is Xᵀ."""
    means, residuals, zero = np.empty(len(theta)), np.empty(len(y), np.float32), np.float32(0)
    for k in range(len(theta)):
        for i in range(len(y)):
            residuals[i] = y[i]
        for j in range(len(columns)):
            weight = theta[k, j]
            for i in range(len(y)):
                residuals[i] -= weight * columns[j, i]
        total, least = zero, cutoff[k]
        for i in range(len(y)):
            excess = residuals[i] * residuals[i] - least
            total += zero if excess < zero else excess
        means[k] = total / len(y)
    return means
