"""A table's ridge problem, in coordinates where gradient steps are quick."""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from riskviz.estimators.base import column_scaling
from riskviz.learn.cvar_sgd import ridge_losses


class LinearProblem(NamedTuple):
    """Losses (y − θᵀx)² + Σ penaltyⱼθⱼ², whose last coordinate is the intercept."""

    X: NDArray
    y: NDArray
    penalty: NDArray
    least_squares: NDArray  # about the θ of least mean loss, to size the steps by
    centre: NDArray
    baseline: float
    to_coef: NDArray

    @classmethod
    def of(
        cls, X: NDArray, y: NDArray, ridge: float, intercept: bool, whiten: bool, order: NDArray
    ) -> Self:
        """The rows in `order`. Whitened, the penalty is `ridge` on the standardised coefficients.

        Whitening changes the path to that optimum and not the optimum: correlated columns then
        take no longer than independent ones.
        """
        centre, spread = column_scaling(X, intercept)
        baseline = float(column_scaling(y, intercept)[0])
        standard, targets = X[order], y[order] - baseline
        standard -= centre
        standard /= spread
        variances, axes = _principal_axes(standard)
        shrink = 1 / (variances + ridge if whiten else variances)
        basis = axes * np.sqrt(shrink)
        to_coef = basis / spread[:, None]
        fitted = (targets @ standard) @ basis / len(y)
        if whiten:
            rows = np.empty((len(y), len(variances) + 1))
            np.matmul(standard, basis, out=rows[:, :-1])
            rows[:, -1] = intercept
            penalty = np.append(ridge * shrink, 0)
            return cls(rows, targets, penalty, np.append(fitted, 0), centre, baseline, to_coef)
        d, coef = X.shape[1], to_coef @ fitted
        rows = np.column_stack([X[order], np.full(len(y), intercept)])
        theta, penalty = np.append(coef, baseline - coef @ centre), np.append(np.full(d, ridge), 0)
        return cls(rows, y[order], penalty, theta, np.zeros(d), 0.0, np.eye(d))

    def losses(self, theta: NDArray) -> NDArray:
        return ridge_losses(self.X, self.y, theta, self.penalty)

    def safe_gain(self) -> float:
        """A β/α that moves a typical row's prediction a little, and overshoots on no row."""
        curvature = np.einsum("ij,ij->i", self.X, self.X) + self.penalty.max()
        return 1 / (max(20 * curvature.mean(), 2 * curvature.max()) or 1.0)

    def in_data_units(self, theta: NDArray) -> tuple[NDArray, float]:
        coef = self.to_coef @ theta[:-1]
        return coef, float(self.baseline + theta[-1] - coef @ self.centre)


def _principal_axes(X: NDArray) -> tuple[NDArray, NDArray]:
    """The mean squares of X along its principal axes, and those axes, but for the empty ones."""
    if len(X) >= X.shape[1]:
        squares, axes = np.linalg.eigh(X.T @ X)
    else:
        axes, singular, _ = np.linalg.svd(X.T, full_matrices=False)
        squares = singular**2
    occupied = squares > 1e-13 * squares.max()
    return squares[occupied] / len(X), axes[:, occupied]
