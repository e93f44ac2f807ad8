"""Greedy compression. Dropping a point is a rank-one update, which rotates the rows of R below it.

So the usual step, which drops the point that it has just added, leaves the rest of R untouched.
"""

import math

from riskviz.learn.dictionary import SINGULAR, Dictionary, log_drop, padded, settle
from riskviz.learn.jit import INNER, compiled, inlined


@inlined
def _close_gap(d: Dictionary, gone: int) -> None:
    d.tally[0].count -= 1
    size = d.tally[0].count
    for table in (d.points, d.weights):
        for line in range(len(table)):
            tail = table[line, gone:]
            for j in range(size - gone):
                tail[j] = tail[j + 1]
    for j in range(gone, size):
        d.rows[j], d.norms[j] = d.rows[j + 1], d.norms[j + 1]


@compiled(**INNER)
def _drop(d: Dictionary, gone: int) -> None:
    """Remove a point and refit the others: w ← w − w_gone Q[gone] / Q[gone, gone]."""
    tally, factor, carry = d.tally[0], d.factor, d.work
    size = tally.count
    for j in range(size):
        carry[j] = factor[gone, j]
    # Rotations gather column `gone` of R into `carry`, which ends as a multiple of Q[gone].
    pivot = carry[gone]
    for i in range(gone + 1, size):
        source, target = factor[i], factor[i - 1]
        length = math.sqrt(pivot * pivot + source[gone] * source[gone])
        cos, sin, pivot = pivot / length, source[gone] / length, length
        for j in range(gone):
            target[j] = cos * source[j] - sin * carry[j]
            carry[j] = cos * carry[j] + sin * source[j]
        source, target, rest = source[gone + 1 :], target[gone:], carry[gone + 1 :]
        for j in range(i - gone):
            target[j] = cos * source[j] - sin * rest[j]
            rest[j] = cos * rest[j] + sin * source[j]
    cost = 0.0
    for output in range(len(d.weights)):
        share = d.weights[output, gone] / pivot
        cost += share * share
        for j in range(size):
            d.weights[output, j] -= share * carry[j]
    log_drop(d, d.rows[gone], cost)
    _close_gap(d, gone)
    if gone < tally.settled:
        tally.settled = 0  # Subtracting from the diagonal would lose digits, so sum it afresh.
        settle(d, max(size - 3, 0))


@compiled(**INNER)
def _cheapest(d: Dictionary) -> tuple[int, float]:
    """The point with the least ‖wⱼ‖²/Qⱼⱼ, and that cost: negative if the others span the point."""
    tally, precision, costs = d.tally[0], d.work, d.costs
    size = tally.count
    for j in range(padded(size)):
        precision[j], costs[j] = d.precision[j], 0.0
    for i in range(tally.settled, size):
        for j in range(padded(size)):
            precision[j] += d.factor[i, j] * d.factor[i, j]
    for output in range(len(d.weights)):
        for j in range(padded(size)):
            costs[j] += d.weights[output, j] * d.weights[output, j]
    for j in range(padded(size)):
        redundancy = precision[j] * d.norms[j]
        costs[j] = -redundancy if redundancy > 1 / SINGULAR else costs[j] / precision[j]
    best, least = size - 1, costs[size - 1]
    for j in range(size):
        if costs[j] < least:
            best, least = j, costs[j]
    return best, least


@compiled(**INNER)
def drop_cheapest(d: Dictionary, budget: float, limit: float) -> bool:
    """Drop the cheapest points within `budget`; true if `limit` forced out more than that."""
    tally, forced = d.tally[0], False
    while tally.count > 0:
        best, cost = _cheapest(d)
        if cost >= 0 and tally.spent + cost > budget * budget:
            if tally.count <= limit:
                break
            forced = True
        _drop(d, best)
    if tally.settled < tally.count:
        settle(d, tally.count)
    return forced


@compiled(**INNER)
def drop_smallest(d: Dictionary, limit: float) -> None:
    """The baseline: drop the smallest weights down to `limit` points, with no refit."""
    tally = d.tally[0]
    while tally.count > limit:
        best, least = 0, math.inf
        for j in range(tally.count):
            squares = 0.0
            for output in range(len(d.weights)):
                squares += d.weights[output, j] ** 2
            if squares < least:
                best, least = j, squares
        log_drop(d, d.rows[best], least * d.norms[best])
        _close_gap(d, best)
