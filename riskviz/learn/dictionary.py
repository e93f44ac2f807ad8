"""The points that carry f, and how one is added.

The inverse Gram matrix is held as Q = RᵀR with R lower triangular, so it can never lose its
positive definiteness. Adding a point appends a row to R.
"""

import math
from typing import NamedTuple

import numpy as np

from riskviz.learn.colk_settings import Packed, WhenFull
from riskviz.learn.jit import INNER, compiled, inlined, vectorised
from riskviz.learn.kernels import between, column

# A point this close to the span of the others (squared distance over κ(d, d)) is in that span.
SINGULAR = 1e-10
LANES = 8  # Loops run to a multiple of this, so that they end on a whole vector.

TALLY = np.dtype(
    [
        ("count", "i8"),  # of points
        ("settled", "i8"),  # the rows of R that `precision` has summed
        ("drops", "i8"),  # in this step
        ("spent", "f8"),  # the squared error of this step's drops
    ]
)


class Dictionary(NamedTuple):
    """Arrays with room to spare. The last axis runs over the points, oldest first."""

    tally: np.ndarray  # one TALLY
    points: np.ndarray  # (features, room)
    weights: np.ndarray  # (outputs, room); an average of f counts as further outputs
    rows: np.ndarray  # the row of the stream that each point came from
    norms: np.ndarray  # κ(d, d)
    factor: np.ndarray  # R
    precision: np.ndarray  # the diagonal of Q
    column: np.ndarray  # κ(points, x)
    previous_column: np.ndarray  # κ(points, x′)
    work: np.ndarray
    costs: np.ndarray  # of dropping each point
    dropped_rows: np.ndarray  # the stream row of each drop in this step


def allocate(features: int, outputs: int, room: int) -> Dictionary:
    """An empty dictionary with room for at least `room` points."""
    room = (room // (2 * LANES) + 1) * 2 * LANES + LANES  # An odd multiple spreads over the cache.
    return Dictionary(
        tally=np.zeros(1, TALLY),
        points=np.zeros((features, room)),
        weights=np.zeros((outputs, room)),
        rows=np.zeros(room, np.int64),
        norms=np.zeros(room),
        factor=np.zeros((room, room)),
        precision=np.zeros(room),
        column=np.zeros(room),
        previous_column=np.zeros(room),
        work=np.zeros(room),
        costs=np.zeros(room),
        dropped_rows=np.zeros(room, np.int64),
    )


def enlarged(old: Dictionary) -> Dictionary:
    """The same dictionary with twice the room."""
    new = allocate(len(old.points), len(old.weights), 2 * len(old.rows))
    for source, target in zip(old, new, strict=True):
        target[tuple(map(slice, source.shape))] = source
    return new


@compiled(_nrt=False)
def fill(
    settings: np.ndarray, d: Dictionary, points: np.ndarray, weights: np.ndarray, rows: np.ndarray
) -> None:
    """Add points (count, features) with their weights (count, outputs). `d` must have room."""
    for i in range(len(points)):
        column(settings[0], d.points, padded(d.tally[0].count), points[i], d.column)
        add(settings[0], d, points[i], rows[i], d.column, 1.0, weights[i])
    settle(d, d.tally[0].count)


@inlined
def has_room(d: Dictionary) -> bool:
    """For the two points that a step can add."""
    return d.tally[0].count + 2 <= len(d.rows)


@inlined
def begin_step(d: Dictionary) -> None:
    d.tally[0].drops, d.tally[0].spent = 0, 0.0


@inlined
def padded(count: int) -> int:
    return (count + LANES - 1) & -LANES


@vectorised
def _project(factor: np.ndarray, size: int, k: np.ndarray, q: np.ndarray) -> float:
    """Write q = Qk and return kᵀQk, in one pass over R, four rows at a time."""
    for j in range(padded(size)):
        q[j] = 0.0
    total = 0.0
    for i in range(0, size, 4):
        r0, r1, r2, r3 = factor[i], factor[i + 1], factor[i + 2], factor[i + 3]
        v0 = v1 = v2 = v3 = 0.0
        for j in range(padded(i + 4)):
            v0 += r0[j] * k[j]
            v1 += r1[j] * k[j]
            v2 += r2[j] * k[j]
            v3 += r3[j] * k[j]
        v1 = v1 if i + 1 < size else 0.0
        v2 = v2 if i + 2 < size else 0.0
        v3 = v3 if i + 3 < size else 0.0
        total += v0 * v0 + v1 * v1 + v2 * v2 + v3 * v3
        for j in range(padded(i + 4)):
            q[j] += v0 * r0[j] + v1 * r1[j] + v2 * r2[j] + v3 * r3[j]
    return total


@inlined
def _twin(norms: np.ndarray, size: int, k: np.ndarray, norm: float) -> int:
    """The point at no distance from x, or −1."""
    found = -1
    for j in range(size):
        found = max(found, j if norm + norms[j] == 2 * k[j] else -1)
    return found


@inlined
def log_drop(d: Dictionary, row: int, cost: float) -> None:
    tally = d.tally[0]
    d.dropped_rows[tally.drops] = row
    tally.drops += 1
    tally.spent += cost


@inlined
def _place(d: Dictionary, x: np.ndarray, row: int, norm: float) -> int:
    """Append a point with no weight, leaving R alone. Returns its place."""
    size = d.tally[0].count
    for feature in range(len(x)):
        d.points[feature, size] = x[feature]
    for output in range(len(d.weights)):
        d.weights[output, size] = 0.0
    d.rows[size], d.norms[size] = row, norm
    d.tally[0].count += 1
    return size


@inlined
def raise_weight(d: Dictionary, point: int, scale: float, bump: np.ndarray) -> None:
    for output in range(len(bump)):
        d.weights[output, point] += scale * bump[output]


@inlined
def add(
    s: Packed, d: Dictionary, x: np.ndarray, row: int, k: np.ndarray, scale: float, bump: np.ndarray
) -> None:
    """f ← f + scale·bump·κ(x, ·), given k = κ(points, x). A point in the span is projected."""
    norm = between(s, x, x)
    if s.when_full == WhenFull.DROP_SMALLEST:  # It never refits, so it needs no R.
        raise_weight(d, _place(d, x, row, norm), scale, bump)
        return
    size, q = d.tally[0].count, d.work
    twin = _twin(d.norms, size, k, norm)
    if twin >= 0:  # Later passes over a table meet its rows again, and need no projection.
        raise_weight(d, twin, scale, bump)
        log_drop(d, row, 0.0)
        return
    distance = norm - _project(d.factor, size, k, q)
    if distance > SINGULAR * norm:
        pivot = 1 / math.sqrt(distance)
        for j in range(size):
            d.factor[size, j] = -pivot * q[j]
        d.factor[size, size] = pivot
        raise_weight(d, _place(d, x, row, norm), scale, bump)
        return
    cost = 0.0
    for output in range(len(bump)):
        height = scale * bump[output]
        cost += height**2 * max(distance, 0.0)
        for j in range(size):
            d.weights[output, j] += height * q[j]
    log_drop(d, row, cost)


@compiled(**INNER)
def settle(d: Dictionary, count: int) -> None:
    """Bring `precision` up to the first `count` rows of R."""
    tally = d.tally[0]
    if tally.settled == 0:
        for j in range(len(d.precision)):
            d.precision[j] = 0.0
    for i in range(tally.settled, count):
        for j in range(padded(i + 1)):
            d.precision[j] += d.factor[i, j] * d.factor[i, j]
    tally.settled = count
