"""Risk measures of a sample of losses."""

import math
from numbers import Real

import numpy as np
from numpy.typing import ArrayLike, NDArray


def cvar(losses: ArrayLike, tail_fraction: float) -> float:
    """The mean of the worst `tail_fraction` (α) of the losses: min over t of t + E(Z − t)₊/α.

    The sample on the boundary counts fractionally. α = 1 gives the mean, and α ≤ 1/n the maximum.

    >>> cvar([0, 1, 2, 3, 4], tail_fraction=0.25)
    3.8
    """
    boundary, worse, size = _split_tail(losses, tail_fraction)
    return float((worse / size).sum() + (1 - len(worse) / size) * boundary)


def value_at_risk(losses: ArrayLike, tail_fraction: float) -> float:
    """The smallest of the losses that at most `tail_fraction` (α) of them exceed.

    >>> value_at_risk([0, 1, 2, 3, 4], tail_fraction=0.25)
    3.0
    """
    return _split_tail(losses, tail_fraction)[0]


def semivariance(losses: ArrayLike) -> float:
    """E(Z − EZ)₊²: the part of the variance that comes from losses above the mean.

    >>> semivariance([0, 0, 0, 4])
    2.25
    """
    values = _as_losses(losses)
    return float(np.mean(np.maximum(values - values.mean(), 0) ** 2))


def check_tail_fraction(tail_fraction: float) -> float:
    """`tail_fraction` as a float, or a ValueError unless it lies in (0, 1]."""
    is_number = isinstance(tail_fraction, Real) and not isinstance(tail_fraction, bool)
    if not (is_number and 0 < tail_fraction <= 1):
        raise ValueError(
            "tail_fraction must be a number above 0 and at most 1 (0.05 is the worst 5%), "
            f"not {tail_fraction!r}."
        )
    return float(tail_fraction)


def _split_tail(losses: ArrayLike, tail_fraction: float) -> tuple[float, NDArray, float]:
    """The loss on the tail's boundary, the losses wholly inside the tail, and its size αn."""
    values = _as_losses(losses)
    size = check_tail_fraction(tail_fraction) * len(values)
    # 0.29 × 100 is 28.999… in floating point, yet it means 29 whole samples.
    whole = min(math.floor(size * (1 + 1e-14)), len(values) - 1)
    boundary = len(values) - whole - 1
    ranked = np.partition(values, boundary)
    return float(ranked[boundary]), ranked[boundary + 1 :], size


def _as_losses(losses: ArrayLike) -> NDArray:
    try:
        if np.iscomplexobj(losses):
            raise TypeError("some are complex")
        values = np.asarray(losses, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"losses must be real numbers: {error}.") from None
    if values.ndim != 1:
        raise ValueError(f"losses must be one-dimensional, but their shape is {values.shape}.")
    if not len(values):
        raise ValueError("losses is empty: a risk measure needs at least one loss.")
    if np.ma.is_masked(losses):
        raise ValueError("losses has masked values: pass losses.compressed() to leave them out.")
    if not (finite := np.isfinite(values)).all():
        raise ValueError(
            f"losses must be finite, but {np.count_nonzero(~finite)} of {len(values)} are NaN or "
            f"infinite, the first at position {finite.argmin()}."
        )
    return values
