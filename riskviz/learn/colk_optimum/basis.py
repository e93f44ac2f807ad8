"""A dictionary for a table, and coordinates θ for its span in which ‖f‖ = ‖θ‖."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy.linalg import lapack

from riskviz.learn.colk_model import Model
from riskviz.learn.colk_settings import COLKSettings
from riskviz.learn.kernels import gram


@dataclass(frozen=True)
class WeightedRows:
    """Rows in no particular order, so that the first few are a sample of them all."""

    X: np.ndarray
    y: np.ndarray  # targets, or class numbers
    shares: np.ndarray  # they add up to 1
    n_classes: int = 0
    total_weight: float = 0.0  # of the whole table, where a plain row weighs 1

    def __getitem__(self, which: Any) -> Self:
        shares = self.shares[which]
        return replace(self, X=self.X[which], y=self.y[which], shares=shares / shares.sum())

    @property
    def targets(self) -> np.ndarray:
        """What least squares aims at, as (outputs, rows). A row's class leads the others by 1."""
        if not self.n_classes:
            return self.y[None]
        return (np.arange(self.n_classes)[:, None] == self.y) - 1 / self.n_classes

    def distinct(self, seed: int) -> Self:
        """Copies merged into one heavier row, in a random order that ignores the one they came in.

        So a weight of 2 is a repeated row, and a row cannot vouch for its own copy when left out.
        Rows with one target are copies if they agree to one part in 4,096 of each column's range.
        """
        cells = self.X - self.X.min(axis=0)
        cells *= 4096 / cells.max(axis=0).clip(1e-300)
        cells += 2.0**52  # This leaves the nearest whole number in a float's low bits.
        odd = 2 * np.random.default_rng(seed).integers(2**62, size=cells.shape[1] + 2) + 1
        bits = (self.y + 0.0).view(np.int64)  # Adding 0 turns −0 into 0.
        hashes = cells.view(np.int64) @ odd[2:] + (bits ^ (bits >> 32)) * odd[1]
        hashes = (hashes ^ (hashes >> 32)) * odd[0]
        _, first, copies = np.unique(hashes, return_index=True, return_inverse=True)
        return replace(self, shares=np.bincount(copies, self.shares)[copies])[first]

    def thinned(self, losses: np.ndarray, count: float) -> Self:
        """Up to `count` rows that stand for all: half drawn by share, and half by share of loss.

        A row with chance p counts 1/p times, so means are unbiased, and an extreme is always kept.
        """
        pulls = self.shares * (1 + losses / (self.shares @ losses or 1)) / 2
        chances = np.minimum(count * pulls, 1)
        drawn = np.diff(np.floor(chances.cumsum()), prepend=0) > 0
        return replace(self, shares=self.shares / chances)[drawn]


class Basis:
    """f at the rows is θ @ features. The features are uncorrelated, so ridge fits are free.

    The last coordinate is the intercept, which has no penalty. Without one, its feature is 0.
    """

    def __init__(self, settings: COLKSettings, rows: WeightedRows, intercept: bool = False) -> None:
        self.pivots, whitener = _pivoted_cholesky(settings, rows.X)
        self.points = rows.X[self.pivots]
        bumps, roots = gram(settings, rows.X, self.points), np.sqrt(rows.shares)[:, None]
        self._means = intercept * rows.shares @ bumps
        bumps -= self._means
        bumps *= roots
        spectrum, axes = np.linalg.eigh(whitener @ (bumps.T @ bumps) @ whitener.T)
        self._to_weights = np.c_[whitener.T @ axes, np.zeros(len(axes))]
        self.features = (np.divide(bumps, roots, out=bumps) @ self._to_weights).T
        self.features[-1] = intercept
        self.spectrum = np.r_[spectrum.clip(1e-14 * abs(spectrum[-1]) + 1e-30), 1]  # mean squares
        self.penalised = np.r_[np.ones(len(axes)), 0]

    def model(self, settings: COLKSettings, theta: np.ndarray) -> tuple[Model, float]:
        """f, and its intercept."""
        weights = self._to_weights @ theta.T
        intercept = theta[0, -1] - self._means @ weights[:, 0]
        return Model(settings, self.points, weights, self.pivots), float(intercept)

    def ridge_fit(self, rows: WeightedRows, ridge: float) -> np.ndarray:
        """The θ with the least E(f − target)² + λ/2 ‖f‖²."""
        return rows.shares * rows.targets @ self.features.T / self.curvature(ridge)

    def left_out_factor(self, shares: np.ndarray, ridge: Any) -> np.ndarray:
        """By how much that fit's error at each row grows, if this share of the row is left out."""
        return 1 / np.maximum(1 - shares * (1 / self.curvature(ridge) @ self.features**2), 1e-9)

    def curvature(self, ridge: float | np.ndarray) -> np.ndarray:
        """Half the second derivative of that objective along each coordinate."""
        return self.spectrum + ridge / 2 * self.penalised


def _pivoted_cholesky(settings: COLKSettings, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Pick from the first rows the furthest from the span of those picked, until all are within ε.

    Returns their numbers, and the matrix that makes their bumps orthonormal.
    """
    candidates = X[: settings.max_points + min(2 * settings.max_points, 500)]
    similarities = gram(settings, candidates, candidates)
    norms = similarities.diagonal()
    if not np.isfinite(norms.sum()):
        raise ValueError(f"The kernel overflows on these rows. Lower degree={settings.degree}.")
    least = max(settings.compression_budget**2 * np.median(norms), 1e-11 * norms.max())
    factor, order, rank, _ = lapack.dpstrf(similarities, tol=least, lower=True)
    size = min(max(rank, 1), settings.max_points)  # The rank is 0 if every bump is.
    return order[:size] - 1, lapack.dtrtri(np.tril(factor[:size, :size]), lower=True)[0]
