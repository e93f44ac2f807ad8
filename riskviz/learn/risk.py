"""Risk measures of a sample of losses."""

import math
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.settings import FRACTION


def cvar(losses: ArrayLike, tail_fraction: float, sample_weight: ArrayLike | None = None) -> float:
    """The mean of the worst `tail_fraction` (α) of the losses: min over t of t + E(Z − t)₊/α.

    The sample on the boundary counts fractionally. α = 1 gives the mean, and α ≤ 1/n the maximum.
    A loss of weight 2 counts as two losses.

    >>> cvar([0, 1, 2, 3, 4], tail_fraction=0.25)
    3.8
    """
    boundary, worse, shares = _split_tail(losses, tail_fraction, sample_weight)
    return float(boundary + (worse - boundary) @ shares)


def value_at_risk(
    losses: ArrayLike, tail_fraction: float, sample_weight: ArrayLike | None = None
) -> float:
    """The smallest of the losses that at most `tail_fraction` (α) of them exceed.

    >>> value_at_risk([0, 1, 2, 3, 4], tail_fraction=0.25)
    3.0
    """
    return _split_tail(losses, tail_fraction, sample_weight)[0]


def semivariance(losses: ArrayLike) -> float:
    """E(Z − EZ)₊²: the part of the variance that comes from losses above the mean.

    >>> semivariance([0, 0, 0, 4])
    2.25
    """
    values = _as_numbers(losses, "losses")
    return float(np.mean(np.maximum(values - values.mean(), 0) ** 2))


def check_weights(given: ArrayLike | None, rows: int, allow_all_zero: bool = False) -> NDArray:
    """One finite weight a row, none of them negative. A single number stands for every row."""
    if given is None or not rows:
        return np.ones(rows)
    each = np.full(rows, given) if isinstance(given, Real) else given
    weights = _as_numbers(each, "sample_weight")
    if len(weights) != rows:
        raise ValueError(f"sample_weight has {len(weights)} values for {rows} rows.")
    if weights.min() < 0:
        raise ValueError(
            f"sample_weight must be 0 or more, but is not at position {weights.argmin()}."
        )
    if not (allow_all_zero or weights.any()):
        raise ValueError("sample_weight is zero for every row.")
    return weights


def _split_tail(
    losses: ArrayLike, tail_fraction: float, sample_weight: ArrayLike | None
) -> tuple[float, NDArray, NDArray]:
    """The loss on the tail's boundary, the losses wholly inside it, and their shares of it."""
    values = _as_numbers(losses, "losses")
    tail_fraction = float(FRACTION.check("tail_fraction", tail_fraction))
    # 1 − 0.9999 is 0.0000999… in floating point, yet of 10,000 losses it means one whole loss.
    rounded_up = tail_fraction + min(1e-12, 1e-6 * tail_fraction)
    if sample_weight is None:
        whole = min(math.floor(rounded_up * len(values)), len(values) - 1)
        ranked = np.partition(values, -whole - 1)[::-1]
        chances = np.full(whole, 1 / len(values))
    else:
        weights = check_weights(sample_weight, len(values))
        order = np.argsort(-values)
        order = order[weights[order] > 0]
        ranked, chances = values[order], weights[order] / weights.max()
        chances /= chances.sum()
        whole = int(np.sum(chances[:-1].cumsum() <= rounded_up))
    return float(ranked[whole]), ranked[:whole], chances[:whole] / tail_fraction


def _as_numbers(given: Any, name: str) -> NDArray:
    try:
        values = np.asarray(given)
        if values.dtype.kind in "cmM":
            raise TypeError(f"not {values.dtype} (complex numbers, dates or durations)")
        values = values.astype(np.float64, copy=False)
    except (TypeError, ValueError) as error:
        raise ValueError(f"{name} must be real numbers: {error}.") from None
    if values.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, not of shape {values.shape}.")
    if not len(values):
        raise ValueError(f"{name} is empty: at least one value is needed.")
    if np.ma.is_masked(given):
        raise ValueError(f"{name} has masked values: pass {name}.compressed() to leave them out.")
    if not (finite := np.isfinite(values)).all():
        raise ValueError(
            f"{name} must be finite, but {np.count_nonzero(~finite)} of {len(values)} are NaN or "
            f"infinite, the first at position {finite.argmin()}."
        )
    return values
