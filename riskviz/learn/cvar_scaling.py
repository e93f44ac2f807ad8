"""The running centre and scale of a stream's columns.

A scale widens at once for a far row, so that no step overshoots. It narrows again once a whole
window of rows has stayed well inside it, so that no value, however wild, counts for ever. But a
column that has lately moved to another level may only be resting, and keeps its scale for a while.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.jit import compiled, inlined, vectorised

WINDOW = 512  # rows
REACH = 4.0  # a scale is at least 1/REACH of its column's furthest value from the centre
INSIDE = 0.75  # scales from a window's middle; its furthest value is at least one spread away
PATIENCE = 16  # windows after a change of level


class Columns(NamedTuple):
    """One entry a feature, then one for the intercept, then zeros to fill the last vector."""

    theta: NDArray  # weighs (x − centre) × inverse_scale
    average: NDArray  # of θ
    ridge: NDArray
    centre: NDArray
    inverse_scale: NDArray
    sums: NDArray  # of x − centre
    squares: NDArray
    peak: NDArray  # the furthest value's distance from the centre
    since: NDArray  # the row from which those three count
    low: NDArray  # in this window
    high: NDArray
    shared_low: NDArray  # the range that every window since the last change of level has covered
    shared_high: NDArray
    patience: NDArray  # the windows that are left of it


@compiled(forceinline=True)
def named(t: NDArray) -> Columns:
    """`Columns(*table)`, which numba cannot compile. One table is quick to copy and to pass."""
    return Columns(
        t[0], t[1], t[2], t[3], t[4], t[5], t[6], t[7], t[8], t[9], t[10], t[11], t[12], t[13]
    )


def blank_table(features: int) -> NDArray:
    table = np.zeros((len(Columns._fields), (features // 8 + 1) * 8))
    c = Columns(*table)
    c.inverse_scale[:features], c.low[:], c.high[:] = 1, np.inf, -np.inf
    c.shared_low[:], c.shared_high[:] = -np.inf, np.inf
    return table


def start(c: Columns, X: NDArray, recentre: bool) -> None:
    """Take the scaling of these rows; one row is enough."""
    d = X.shape[1]
    c.centre[:d] = centre = X[0] + (X - X[0]).mean(axis=0) if recentre else 0.0
    squares = (X - centre) ** 2
    c.peak[:d] = peak = np.maximum(np.sqrt(squares.max(axis=0)), _rounding(centre))
    c.inverse_scale[:d] = 1 / np.maximum(np.sqrt(squares.mean(axis=0)), peak / REACH)


@vectorised
def scale_row(c: Columns, standardize: bool, row: NDArray, x: NDArray) -> float:
    """Write the scaled row into x, and return ‖x‖²."""
    norm = c.inverse_scale[len(row)] ** 2
    for j in range(len(row)):
        value = row[j]
        x[j] = scaled = (value - c.centre[j]) * c.inverse_scale[j]
        norm += scaled * scaled
        if standardize:
            c.low[j], c.high[j] = min(c.low[j], value), max(c.high[j], value)
    return norm


@inlined
def measure(c: Columns, row: NDArray, stands_for: int) -> None:
    for j in range(len(row)):
        offset = row[j] - c.centre[j]
        c.sums[j] += stands_for * offset
        c.squares[j] += stands_for * offset * offset


@inlined
def widen(c: Columns, row: NDArray, target: float, rows: float) -> None:
    """Bring a far row within reach, and keep the slopes only if its target bears them out.

    Otherwise θ stays, so they shrink: they were learnt on a far narrower range.
    """
    reach = min(REACH, math.sqrt(rows + 1) / 2)  # Among the first few rows, none is unusual.
    kept = shrunk = c.theta[len(row)] * c.inverse_scale[len(row)]
    for j in range(len(row)):
        x = (row[j] - c.centre[j]) * c.inverse_scale[j]
        kept += c.theta[j] * x
        shrunk += c.theta[j] * min(max(x, -reach), reach)
    for j in range(len(row)):
        distance = abs(row[j] - c.centre[j])
        factor = distance * c.inverse_scale[j] / reach
        if factor > 1:
            if abs(target - kept) < abs(target - shrunk):
                c.theta[j], c.average[j] = factor * c.theta[j], factor * c.average[j]
            c.peak[j], c.inverse_scale[j] = distance, reach / distance


@inlined
def rescale(c: Columns, d: int, rows: int) -> None:
    """Move to the running mean and spread. No prediction changes."""
    recentre = c.inverse_scale[d] > 0  # Only an intercept can make up for a new centre.
    for j in range(d):
        count = rows - c.since[j]
        shift = c.sums[j] / count if recentre else 0.0
        c.sums[j], c.squares[j] = 0.0, max(c.squares[j] - count * shift * shift, 0.0)
        centre, scale = c.centre[j] + shift, max(math.sqrt(c.squares[j] / count), c.peak[j] / REACH)
        if rows % WINDOW == 0:
            middle = (c.low[j] + c.high[j]) / 2 if recentre else 0.0
            extent = max(c.high[j] - middle, middle - c.low[j])
            if _is_settled(c, j) and _rounding(middle) < extent < INSIDE * scale:
                centre, scale = middle, extent / 2  # Start again from this window.
                c.peak[j], c.squares[j], c.since[j] = extent, WINDOW * scale**2, rows - WINDOW
            c.low[j], c.high[j] = math.inf, -math.inf
        for model in (c.theta, c.average):
            slope = model[j] * c.inverse_scale[j]
            model[j] = slope * scale
            if recentre:
                model[d] += slope * (centre - c.centre[j]) / c.inverse_scale[d]
        c.centre[j], c.inverse_scale[j] = centre, 1 / scale


@inlined
def _is_settled(c: Columns, j: int) -> bool:
    """At a window's end. Wild values only stretch its range, so they never count as a change."""
    low, high = max(c.shared_low[j], c.low[j]), min(c.shared_high[j], c.high[j])
    c.patience[j] -= 1
    if low > high:
        low, high, c.patience[j] = c.low[j], c.high[j], PATIENCE
    c.shared_low[j], c.shared_high[j] = low, high
    return c.patience[j] <= 0


@compiled(forceinline=True)
def _rounding(centre: Any) -> Any:
    """A column that varies by less than this is constant, and must not be magnified."""
    return 1e-11 * np.abs(centre) + 1e-140
