"""COLK's one compiled loop, as short steps under their equations.

A step reads two samples. z is this row. z′ is the row before it, with the loss and slope that it
had before f learnt from it: afterwards, f would flatter it.
"""

import math
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from riskviz.learn import compression, dictionary
from riskviz.learn.colk_settings import Loss, Packed, WhenFull
from riskviz.learn.dictionary import Dictionary, padded
from riskviz.learn.errors import diverged
from riskviz.learn.jit import compiled, inlined, pasted, vectorised
from riskviz.learn.kernels import between, column
from riskviz.learn.losses import loss_and_slope
from riskviz.learn.risk_rules import Trackers, ramped_tilt, track, weigh


class Status(IntEnum):
    OK, DIVERGED, FULL = range(3)


_TRACKERS = [(name, "f8") for name in Trackers._fields]
STATE = np.dtype(
    [
        ("steps", "i8"),
        ("status", "i8"),
        ("forced_steps", "i8"),  # those on which the dictionary limit overspent ε
        ("largest_target", "f8"),
        ("previous_loss", "f8"),  # ℓ(z′)
        ("previous_count", "f8"),  # the sample weight of z′
        ("counted", "i8"),  # the rows met since the start, or since a given model
        ("mean_count", "f8"),  # their mean sample weight
        *_TRACKERS,
    ]
)
HISTORY = np.dtype(
    [("dictionary_size", "i8"), ("loss", "f8"), ("weight", "f8"), ("boost", "f8"), *_TRACKERS]
)


class Sample(NamedTuple):
    """The arrays of z or of z′."""

    x: np.ndarray
    scores: np.ndarray  # f(x), one an output
    slope: np.ndarray  # ℓ′


@inlined
def schedule(s: Packed, step: int) -> tuple[float, float, float]:
    """α, β and ε, each times (1 + n/offset)^−decay"""
    age = 1 + step / s.decay_offset
    return (
        s.step_size * (age**-s.step_decay if s.step_decay else 1.0),
        s.tracking_rate * (age**-s.tracking_decay if s.tracking_decay else 1.0),
        s.compression_budget * (age**-s.budget_decay if s.budget_decay else 1.0),
    )


@vectorised
def evaluate(s: Packed, f: Dictionary, z: Sample) -> None:
    """f(x) = Σ hᵢ κ(dᵢ, x), where the heights h are `f.weights`"""
    size = f.tally[0].count
    column(s, f.points, padded(size), z.x, f.column)
    for output in range(len(z.scores)):
        total = 0.0
        for i in range(size):
            total += f.weights[output, i] * f.column[i]
        z.scores[output] = total


@inlined
def shrink(s: Packed, f: Dictionary, alpha: float, outputs: int) -> None:
    """f ← (1 − λα) f"""
    if s.ridge > 0:
        for output in range(outputs):
            for i in range(padded(f.tally[0].count)):
                f.weights[output, i] *= 1 - s.ridge * alpha


@pasted
def descend(
    s: Packed, f: Dictionary, z: Sample, previous: Sample, step: int, push: float, pull: float
) -> None:
    """f ← f − α w ℓ′(z) κ(x, ·) + α u ℓ′(z′) κ(x′, ·), where push is αw and pull is αu"""
    size = f.tally[0].count
    if pull * largest(previous.slope) > 0:
        if size > 0 and f.rows[size - 1] == step - 1:  # x′ is still in the dictionary.
            dictionary.raise_weight(f, size - 1, pull, previous.slope)
        else:
            column(s, f.points, padded(size), previous.x, f.previous_column)
            dictionary.add(s, f, previous.x, step - 1, f.previous_column, pull, previous.slope)
            f.column[size] = between(s, z.x, previous.x)
    if push * largest(z.slope) > 0:
        dictionary.add(s, f, z.x, step, f.column, -push, z.slope)


@pasted
def compress(s: Packed, f: Dictionary, state: Any, epsilon: float) -> None:
    """f ← the sparsest projection, found greedily, within ε of f"""
    if s.when_full == WhenFull.DROP_SMALLEST:
        compression.drop_smallest(f, s.max_points)
    elif compression.drop_cheapest(f, epsilon, s.max_points):
        state.forced_steps += 1
        if s.when_full == WhenFull.STOP:
            state.status = Status.FULL.value


@inlined
def average(s: Packed, f: Dictionary, step: int, outputs: int) -> None:
    """f̄ ← f̄ + r (f − f̄), where r = max(4/(n + 4), forgetting rate)"""
    share = max(4 / (step + 4), s.forgetting_rate)
    for output in range(len(f.weights) - outputs):
        latest, mean = f.weights[output], f.weights[outputs + output]
        for i in range(padded(f.tally[0].count)):
            mean[i] += share * (latest[i] - mean[i])


@inlined
def largest(values: np.ndarray) -> float:
    most = 0.0
    for value in values:
        most = max(abs(value), most)
    return most


@compiled(_nrt=False)
def learn_rows(
    settings: np.ndarray,
    states: np.ndarray,
    f: Dictionary,
    z: Sample,
    previous: Sample,
    X: np.ndarray,
    y: np.ndarray,
    counts: np.ndarray,
    history: np.ndarray,
) -> int:
    """One step a row, until the rows end, the run stops or f needs room. Returns how many.

    `counts` are the sample weights, and `history` receives an entry a step.
    """
    s, state, outputs = settings[0], states[0], len(z.scores)
    for row in range(len(X)):
        if state.status != Status.OK or not dictionary.has_room(f):
            return row
        step, count, previous_count = state.steps, counts[row], _relative_count(state)
        alpha, beta, epsilon = schedule(s, step)
        tau = ramped_tilt(s, step)

        _copy(X[row], z.x)
        evaluate(s, f, z)
        loss = loss_and_slope(s, z.scores, y[row], z.slope)

        trackers = Trackers(state.mean_loss, state.threshold, state.multiplier)
        if previous_count > 0:
            trackers = track(s, trackers, state.previous_loss, beta, tau, previous_count)
        norm = between(s, z.x, z.x)
        gain = alpha * norm * max(count, 1.0)
        weight, boost = weigh(s, trackers, loss, tau, gain, state.counted > 0)
        push, pull = alpha * weight * count, alpha * boost * count * previous_count

        target = max(1.0, alpha * norm) if s.loss == Loss.HINGE else abs(y[row])
        furthest = (
            largest(z.scores) + push * norm * largest(z.slope) + pull * largest(previous.slope)
        )
        if diverged(furthest, max(state.largest_target, target)) or _overflows(loss, weight):
            state.status = Status.DIVERGED.value  # and the step is not taken
            return row

        dictionary.begin_step(f)
        shrink(s, f, alpha, outputs)
        descend(s, f, z, previous, step, push, pull)
        compress(s, f, state, epsilon)
        average(s, f, step, outputs)

        _keep_as_previous(state, z, previous, loss, count)
        state.steps, state.largest_target = step + 1, max(state.largest_target, target)
        state.mean_loss, state.threshold, state.multiplier = trackers
        entry = history[row]
        entry.loss, entry.weight, entry.boost = loss, weight, boost
        entry.mean_loss, entry.threshold, entry.multiplier = trackers
        entry.dictionary_size = f.tally[0].count
    return len(X)


@inlined
def _keep_as_previous(state: Any, z: Sample, previous: Sample, loss: float, count: float) -> None:
    _copy(z.x, previous.x)
    _copy(z.slope, previous.slope)
    state.previous_loss, state.previous_count = loss, count
    state.counted += 1
    state.mean_count += (count - state.mean_count) / state.counted


@inlined
def _relative_count(state: Any) -> float:
    """The sample weight of z′ over the mean one, so that the trackers have no units of weight."""
    return state.previous_count / state.mean_count if state.previous_count else 0.0


@inlined
def _overflows(loss: float, weight: float) -> bool:
    """A loss too large for a float is harmless only if the risk ignores it."""
    return not math.isfinite(loss) and weight != 0


@inlined
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]
