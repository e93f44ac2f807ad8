"""CV@R-SGD on the ridge loss ℓ = (y − θᵀx)² + Σⱼ λⱼθⱼ², and plain SGD as its special case."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.learn.jit import compiled

# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
VECTORISED = {"reassoc", "contract"}


class Path(NamedTuple):
    """A run at its checkpoints. After a blow-up the numbers are huge, infinite or NaN."""

    steps: NDArray  # (checkpoints,) steps taken so far
    theta: NDArray  # (checkpoints, features)
    threshold: NDArray  # (checkpoints,) t
    total_loss: NDArray  # (checkpoints,) the sum of every ℓ met so far
    updates: NDArray  # (checkpoints,) how many samples had ℓ > t so far


def cvar_sgd(
    X: ArrayLike,
    y: ArrayLike,
    *,
    tail_fraction: float,
    step_size: float,
    threshold_step: float,
    ridge: ArrayLike,
    checkpoints: ArrayLike | None = None,
    threshold: float = 0.0,
) -> Path:
    """Run from θ = 0 and t = `threshold`, one step a row, going round again after the last row.

    `ridge` (λ) is one number or one a feature. `checkpoints` are rising step counts, by default
    the end of one pass.
    """
    X, y, penalty = as_problem(X, y, ridge)
    steps = np.array([len(y)] if checkpoints is None else checkpoints, dtype=np.int64)
    theta, records = np.empty((len(steps), X.shape[1])), np.empty((3, len(steps)))
    settings = float(tail_fraction), float(step_size), float(threshold_step)
    _record(X, y, np.zeros(X.shape[1]), float(threshold), penalty, settings, steps, theta, records)
    return Path(steps, theta, *records)


def plain_sgd(
    X: ArrayLike,
    y: ArrayLike,
    *,
    step_size: float,
    ridge: ArrayLike,
    checkpoints: ArrayLike | None = None,
) -> Path:
    """θ ← θ − β∇ℓ: the same loop with α = 1 and a threshold that every loss exceeds."""
    return cvar_sgd(
        X,
        y,
        tail_fraction=1,
        step_size=step_size,
        threshold_step=0,
        ridge=ridge,
        checkpoints=checkpoints,
        threshold=-np.inf,
    )


def ridge_losses(X: NDArray, y: NDArray, theta: NDArray, ridge: ArrayLike) -> NDArray:
    """ℓ of every row at one θ."""
    return (y - X @ theta) ** 2 + np.sum(ridge * theta**2)


def as_problem(X: ArrayLike, y: ArrayLike, ridge: ArrayLike) -> tuple[NDArray, NDArray, NDArray]:
    """X, y and one λ a feature, as the arrays that the compiled code takes on trust."""
    X, y = (np.require(values, np.float64, ("C", "W")) for values in (X, y))
    if X.ndim != 2 or y.shape != X.shape[:1] or not len(y):
        raise ValueError(f"X needs rows, and y one value a row; got shapes {X.shape}, {y.shape}.")
    return X, y, np.full(X.shape[1], ridge, dtype=np.float64)


@compiled(fastmath=VECTORISED)
def descend(
    X: NDArray,
    y: NDArray,
    theta: NDArray,
    threshold: float,
    penalty: NDArray,
    settings: tuple[float, float, float],
    total_loss: float,
) -> tuple[float, float, int]:
    """One step a row, changing θ in place. Returns t, `total_loss` + Σℓ, and how often ℓ > t.

    With A = 1{ℓ > t}, and both updates reading the old θ and t:

        t ← t − γ (1 − A/α)          θ ← θ − (β/α) A ∇ℓ
    """
    tail_fraction, step_size, threshold_step = settings
    gain = 2 * step_size / tail_fraction
    rise = threshold_step * (1 / tail_fraction - 1)
    updates = 0
    for i in range(len(y)):
        prediction = shrinkage = 0.0
        for j in range(len(theta)):
            prediction += theta[j] * X[i, j]
            shrinkage += penalty[j] * theta[j] * theta[j]
        residual = y[i] - prediction
        loss = residual * residual + shrinkage
        total_loss += loss
        if loss > threshold:
            for j in range(len(theta)):
                theta[j] += gain * (residual * X[i, j] - penalty[j] * theta[j])
            threshold += rise
            updates += 1
        else:
            threshold -= threshold_step
    return threshold, total_loss, updates


@compiled()
def _record(
    X: NDArray,
    y: NDArray,
    theta: NDArray,
    threshold: float,
    penalty: NDArray,
    settings: tuple[float, float, float],
    checkpoints: NDArray,
    thetas: NDArray,
    records: NDArray,
) -> None:
    step, total_loss, updates = 0, 0.0, 0
    for k in range(len(checkpoints)):
        while step < checkpoints[k]:
            start = step % len(y)
            stop = min(len(y), start + checkpoints[k] - step)
            threshold, total_loss, hits = descend(
                X[start:stop], y[start:stop], theta, threshold, penalty, settings, total_loss
            )
            step, updates = step + stop - start, updates + hits
        for j in range(len(theta)):
            thetas[k, j] = theta[j]
        records[0, k], records[1, k], records[2, k] = threshold, total_loss, updates
