"""A user's rows as COLK sees them: scaled, and for a batch solve merged and shuffled."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskviz.estimators import robust
from riskviz.estimators.base import column_scaling
from riskviz.learn.colk_optimum.basis import WeightedRows

CELLS = 4096  # Rows with one target are copies if they agree to one part in this of each range.


@dataclass(frozen=True)
class Scaling:
    """x ↦ (x − centre)/scale and y ↦ (y − intercept)/target_scale."""

    centre: np.ndarray
    scale: np.ndarray
    low: np.ndarray  # of the rows seen
    high: np.ndarray
    clips: bool = False  # A Gaussian expansion fades beyond the rows: their edge is safer.
    intercept: float = 0.0
    target_scale: float = 1.0

    @classmethod
    def of(
        cls, given: dict[str, Any], X: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> "Scaling":
        low, high = X.min(axis=0), X.max(axis=0)
        if not given["standardize"]:
            return cls(np.zeros_like(low), np.ones_like(low), low, high)
        scaling = cls(*column_scaling(X, weights=weights), low, high, given["kernel"] == "gaussian")
        if given["loss"] == "hinge":
            return scaling
        if not distrusts_targets(given):
            centre, unit = map(float, column_scaling(y, weights=weights))
        else:
            centre = robust.quantile(y, 0.5, weights)
            unit = 0.0 if given["loss"] == "huber" else robust.median_spread(y - centre, weights)
            unit = unit or robust.spread(y - centre, weights) or 1.0
        return replace(scaling, intercept=centre, target_scale=unit)

    def features(self, X: np.ndarray) -> np.ndarray:
        scaled = X - self.centre
        scaled /= self.scale
        return scaled

    def targets(self, y: np.ndarray) -> np.ndarray:
        return (y - self.intercept) / self.target_scale

    def near_rows(self, X: np.ndarray) -> np.ndarray:
        return X.clip(self.low, self.high) if self.clips else X

    def covering(self, X: np.ndarray) -> "Scaling":
        if not ((self.low > X) | (self.high < X)).any():
            return self
        low, high = X.min(axis=0), X.max(axis=0)
        return replace(self, low=np.minimum(low, self.low), high=np.maximum(high, self.high))

    def shifted(self, intercept: float) -> "Scaling":
        """With an intercept that was fitted to the scaled targets."""
        return replace(self, intercept=self.intercept + intercept * self.target_scale)

    def stretched(self, relevance: tuple[float, ...]) -> "Scaling":
        return replace(self, scale=self.scale / relevance)


def distrusts_targets(given: dict[str, Any]) -> bool:
    """Whether the settings say that some of a regression's targets may be corrupt."""
    if given["loss"] == "hinge":
        return False
    ignores = given["risk"] == "tilt" and (given["tilt"] == "auto" or given["tilt"] < 0)
    return ignores or given["loss"] == "huber"


def distinct_rows(
    X: np.ndarray, y: np.ndarray, weights: np.ndarray, n_classes: int, seed: int
) -> WeightedRows:
    """Copies merged into one heavier row, in a random order that ignores the one they came in.

    So a weight of 2 is a repeated row, and a row cannot vouch for its own copy when left out.
    """
    low, width = X.min(axis=0), np.ptp(X, axis=0)
    cells = np.rint((X - low) / np.where(width, width, 1) * CELLS).astype(np.int64)
    odd = 2 * np.random.default_rng(seed).integers(2**62, size=X.shape[1] + 2) + 1
    bits = (y + 0.0).view(np.int64)  # Adding 0 turns −0 into 0.
    hashes = cells @ odd[2:] + (bits ^ (bits >> 32)) * odd[1]
    hashes = (hashes ^ (hashes >> 32)) * odd[0]
    _, first, copies = np.unique(hashes, return_index=True, return_inverse=True)
    merged = np.bincount(copies, weights)
    return WeightedRows(X[first], y[first], merged / merged.sum(), n_classes)
