"""A dictionary for a table, and coordinates θ for its span in which ‖f‖ = ‖θ‖."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.linalg import lapack

from riskviz.learn.colk import Model, Settings
from riskviz.learn.kernels import gram

BLOCK = 4096  # rows worked on at a time
LARGE = 10**7  # From this many features in all, they are held in single precision.


@dataclass(frozen=True)
class WeightedRows:
    """Rows in no particular order, so that the first few are a sample of them all."""

    X: np.ndarray
    y: np.ndarray  # targets, or class numbers
    shares: np.ndarray  # they add up to 1
    n_classes: int = 0

    def __getitem__(self, which: Any) -> "WeightedRows":
        shares = self.shares[which]
        return replace(self, X=self.X[which], y=self.y[which], shares=shares / shares.sum())

    @property
    def targets(self) -> np.ndarray:
        """What least squares aims at, as (outputs, rows). A row's class leads the others by 1."""
        if not self.n_classes:
            return self.y[None]
        return (np.arange(self.n_classes)[:, None] == self.y) - 1 / self.n_classes


@dataclass(frozen=True)
class Basis:
    """f at the rows is θ @ features.T. The features are uncorrelated, so ridge fits are free."""

    pivots: np.ndarray  # the numbers of the rows that make the dictionary
    points: np.ndarray
    features: np.ndarray  # (rows, coordinates)
    spectrum: np.ndarray  # each feature's mean square
    penalised: np.ndarray  # 1 for each coordinate, but 0 for an intercept
    to_weights: np.ndarray  # (points, coordinates)
    to_intercept: np.ndarray  # (coordinates,)

    @classmethod
    def of(
        cls, settings: Settings, rows: WeightedRows, gap: float, intercept: bool = False
    ) -> "Basis":
        """The dictionary grows until it is full, or no row is a squared distance `gap` from it."""
        pivots, whitener = _pivoted_cholesky(settings, rows.X, gap)
        points, size = rows.X[pivots], len(pivots)
        precision = np.float32 if len(rows.X) * size > LARGE else np.float64
        features = np.ones((len(rows.X), size + intercept), precision)
        blocks = [slice(start, start + BLOCK) for start in range(0, len(rows.X), BLOCK)]
        means, moments = np.zeros(size), np.zeros((size, size))
        for block in blocks:
            features[block, :size] = whitened = gram(settings, rows.X[block], points) @ whitener
            means += intercept * rows.shares[block] @ whitened
            whitened *= np.sqrt(rows.shares[block, None])
            moments += whitened.T @ whitened
        spectrum, axes = np.linalg.eigh(moments - np.outer(means, means))
        for block in blocks:
            features[block, :size] = (features[block, :size] - means) @ axes
        constant = np.ones(int(intercept))
        return cls(
            pivots,
            points,
            features,
            spectrum=np.r_[np.maximum(spectrum, 1e-14 * spectrum[-1]).clip(1e-30), constant],
            penalised=np.r_[np.ones(size), 0 * constant],
            to_weights=np.c_[whitener @ axes, np.zeros((size, len(constant)))],
            to_intercept=np.r_[-means @ axes, constant],
        )

    def model(self, settings: Settings, theta: np.ndarray) -> Model:
        """f, without its intercept."""
        return Model(settings, self.points, self.to_weights @ theta.T, self.pivots)

    def scores(self, theta: np.ndarray) -> np.ndarray:
        """f at the rows, as (outputs, rows)."""
        return (theta.astype(self.features.dtype) @ self.features.T).astype(float, copy=False)

    def project(self, values: np.ndarray) -> np.ndarray:
        """The transpose of `scores`."""
        return (values.astype(self.features.dtype) @ self.features).astype(float, copy=False)

    def ridge_fit(self, rows: WeightedRows, ridge: float) -> np.ndarray:
        """The θ with the least E(f − target)² + λ/2 ‖f‖²."""
        return self.project(rows.shares * rows.targets) / self.curvature(ridge)

    def curvature(self, ridge: float | np.ndarray) -> np.ndarray:
        """Half the second derivative of E(f − y)² + λ/2 ‖f‖² along each coordinate."""
        return self.spectrum + ridge / 2 * self.penalised


def _pivoted_cholesky(settings: Settings, X: np.ndarray, gap: float) -> tuple[np.ndarray, ...]:
    """Pick from the first rows, each time the one furthest from the span of those picked.

    Returns them, and the matrix that makes their bumps orthonormal.
    """
    candidates = X[: settings.max_points + min(2 * settings.max_points, 500)]
    similarities = gram(settings, candidates, candidates)
    norms = similarities.diagonal()
    least = max(gap * np.median(norms), 1e-13 * norms.max())
    factor, order, rank, _ = lapack.dpstrf(similarities, tol=least, lower=True)
    if not rank:  # Every bump is 0.
        return np.zeros(1, int), np.zeros((1, 1))
    size = min(rank, settings.max_points)
    return order[:size] - 1, lapack.dtrtri(np.tril(factor[:size, :size]), lower=True)[0].T
