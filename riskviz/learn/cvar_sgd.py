"""CV@R-SGD on the ridge loss ℓ = (y − θᵀx)² + Σⱼ λⱼθⱼ². At α = 1 it is plain SGD."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.learn.jit import VECTORISED, compiled, floats, vectorised


class Trajectory(NamedTuple):
    """A run at its checkpoints. After a blow-up the numbers are huge, infinite or NaN."""

    steps: NDArray  # (checkpoints,) steps taken so far
    theta: NDArray  # (checkpoints, features)
    threshold: NDArray  # (checkpoints,) t
    total_loss: NDArray  # (checkpoints,) the sum of every ℓ met so far
    updates: NDArray  # (checkpoints,) how many samples had ℓ > t so far


@vectorised
def step(
    x: NDArray, y: float, theta: NDArray, t: float, ridge: NDArray, rates: tuple[float, ...]
) -> tuple[float, float]:
    """One step on one sample, changing θ in place. Returns the new t, and the sample's loss.

    With `rates` = (α, β, γ), A = 1{ℓ > t}, and both updates reading the old θ and t:

        t ← t − γ (1 − A/α)          θ ← θ − (β/α) A ∇ℓ
    """
    tail_fraction, step_size, threshold_step = rates
    prediction = penalty = 0.0
    for j in range(len(theta)):
        prediction += theta[j] * x[j]
        penalty += ridge[j] * theta[j] * theta[j]
    residual = y - prediction
    loss = residual * residual + penalty
    if not loss > t:
        return t - threshold_step, loss
    gain = step_size * (2 / tail_fraction)
    for j in range(len(theta)):  # In this form, only the last product waits for the residual.
        theta[j] = (1 - gain * ridge[j]) * theta[j] + gain * residual * x[j]
    return t + threshold_step * (1 / tail_fraction - 1), loss


def cvar_sgd(
    X: ArrayLike,
    y: ArrayLike,
    *,
    tail_fraction: float,
    step_size: float,
    threshold_step: float,
    ridge: ArrayLike,
    checkpoints: ArrayLike | None = None,
    weights: NDArray | None = None,
) -> Trajectory:
    """Run from θ = 0 and t = 0, one step a row, going round again after the last row.

    `ridge` (λ) is one number or one a feature. `checkpoints` are rising step counts, by default
    the end of one pass. A row's weight multiplies both of its steps.
    """
    X, y, ridges = checked_arrays(X, y, ridge)
    steps = np.array([len(y)] if checkpoints is None else checkpoints, dtype=np.int64)
    weights = np.full(len(y), 1.0 if weights is None else weights, dtype=np.float64)
    rates = float(tail_fraction), float(step_size), float(threshold_step)
    return Trajectory(steps, *_descend(X, y, weights, ridges, rates, steps))


def ridge_losses(X: NDArray, y: NDArray, theta: NDArray, ridge: ArrayLike) -> NDArray:
    """ℓ of every row at one θ."""
    return (y - X @ theta) ** 2 + np.sum(ridge * theta**2)


def checked_arrays(
    X: ArrayLike, y: ArrayLike, ridge: ArrayLike
) -> tuple[NDArray, NDArray, NDArray]:
    """X, y and one λ a feature, as the arrays that the compiled code takes on trust."""
    X, y = floats(X), floats(y)
    if X.ndim != 2 or y.shape != X.shape[:1] or not len(y):
        raise ValueError(f"X needs rows, and y one value a row; got shapes {X.shape}, {y.shape}.")
    return X, y, np.full(X.shape[1], ridge, dtype=np.float64)


@compiled(fastmath=VECTORISED)
def _descend(
    X: NDArray,
    y: NDArray,
    weights: NDArray,
    ridge: NDArray,
    rates: tuple[float, float, float],
    checkpoints: NDArray,
) -> tuple[NDArray, NDArray, NDArray, NDArray]:
    alpha, beta, gamma = rates
    theta, thetas = np.zeros(X.shape[1]), np.empty((len(checkpoints), X.shape[1]))
    thresholds, total_losses, updates = np.empty((3, len(thetas)))
    i = done = in_tail = 0
    t = total_loss = 0.0
    for k in range(len(checkpoints)):
        while done < checkpoints[k]:
            w, before = weights[i], t
            t, loss = step(X[i], y[i], theta, t, ridge, (alpha, w * beta, w * gamma))
            total_loss += w * loss
            in_tail += loss > before
            i, done = (i + 1 if i + 1 < len(y) else 0), done + 1
        for j in range(len(theta)):
            thetas[k, j] = theta[j]
        thresholds[k], total_losses[k], updates[k] = t, total_loss, in_tail
    return thetas, thresholds, total_losses, updates
