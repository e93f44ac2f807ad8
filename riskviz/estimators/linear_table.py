"""A table's ridge problem, in coordinates where gradient steps are quick."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.estimators.base import column_scaling
from riskviz.learn.cvar_sgd import ridge_losses


class RidgeDesign(NamedTuple):
    """Losses (y − θᵀx)² + Σ penaltyⱼθⱼ², whose last coordinate is the intercept."""

    X: NDArray
    y: NDArray
    penalty: NDArray
    least_squares: NDArray  # about the θ of least mean loss, to size the steps by
    to_coef: NDArray

    def losses(self, theta: NDArray) -> NDArray:
        return ridge_losses(self.X, self.y, theta, self.penalty)

    def safe_gain(self) -> float:
        """A β/α that moves a typical row's prediction a little, and overshoots on no row."""
        curvature = np.einsum("ij,ij->i", self.X, self.X) + self.penalty.max()
        return 1 / (max(20 * curvature.mean(), 2 * curvature.max()) or 1.0)


class LinearTable:
    """Rows in training order, as given or turned onto their standardised principal axes."""

    def __init__(
        self, X: NDArray, y: NDArray, weights: NDArray | None, intercept: bool, whiten: bool
    ) -> None:
        centre, spread = column_scaling(X, intercept, weights)
        baseline = float(column_scaling(y, intercept, weights)[0])
        standard, targets = X - centre, y - baseline
        standard /= spread
        root = np.ones(len(y)) if weights is None else np.sqrt(weights / weights.mean())
        weighted = standard if weights is None else standard * root[:, None]
        self.variances, axes = _principal_axes(weighted)
        self.axes, self.weights = axes / spread[:, None], weights
        self.slopes = (root * targets) @ weighted @ axes / (len(y) * self.variances)
        self.whiten, self.centre, self.baseline = whiten, centre, baseline
        features = standard @ axes if whiten else X
        self.X = np.column_stack([features, np.full(len(y), intercept)])
        self.y = targets if whiten else y

    def design(self, ridge: float) -> RidgeDesign:
        """Whitened, the penalty is `ridge` on the coefficients of the standardised columns.

        Whitening changes the path to that optimum and not the optimum: correlated columns then
        take no longer than independent ones.
        """
        if not self.whiten:
            coef = self.axes @ self.slopes
            theta = np.append(coef, self.baseline - coef @ self.centre)
            penalty = np.append(np.full(len(coef), ridge), 0)
            return RidgeDesign(self.X, self.y, penalty, theta, np.eye(len(coef)))
        stretch = 1 / np.sqrt(self.variances + ridge)
        return RidgeDesign(
            X=self.X * np.append(stretch, 1),
            y=self.y,
            penalty=np.append(ridge * stretch**2, 0),
            least_squares=np.append(self.slopes * self.variances * stretch, 0),
            to_coef=self.axes * stretch,
        )

    def in_data_units(self, design: RidgeDesign, theta: NDArray) -> tuple[NDArray, float]:
        """The coefficients and the intercept."""
        coef = design.to_coef @ theta[:-1]
        offset = self.baseline - coef @ self.centre if self.whiten else 0.0
        return coef, float(theta[-1] + offset)


def split_heavy_rows(weights: NDArray) -> tuple[NDArray, NDArray]:
    """Rows to step on, and their weights. Weight 2.4 is three steps of 0.8, so none overshoots."""
    copies = np.ceil(weights * (1 - 1e-9)).astype(int)
    rows = np.arange(len(weights)).repeat(copies)
    return rows, weights[rows] / copies[rows]


def _principal_axes(X: NDArray) -> tuple[NDArray, NDArray]:
    """The mean squares of X along its principal axes, and those axes, but for the empty ones."""
    if len(X) >= X.shape[1]:
        squares, axes = np.linalg.eigh(X.T @ X)
    else:
        axes, singular, _ = np.linalg.svd(X.T, full_matrices=False)
        squares = singular**2
    occupied = squares > 1e-13 * squares.max()
    return squares[occupied] / len(X), axes[:, occupied]
