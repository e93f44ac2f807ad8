"""COLK's one compiled loop. A step reads z, this row, and z′, the row before it:

    g ← (1 − β) g + β ℓ(z′)          u = min(2η (ℓ(z) − g)₊, cap)          A = 1{ℓ(z) > t}
    f ← (1 − λα) f − α [(1 + u + νA/a) ℓ′(z) κ(x, ·) − u ℓ′(z′) κ(x′, ·)] / (1 + ν)
    t ← t − γ (1 − A/a)              ν ← (ν + s (t + (ℓ(z) − t)₊/a − b))₊

and then compresses f. Without a CV@R limit b, t and ν stay 0.
"""

import math

import numpy as np

from riskviz.learn.dictionary import SUMS, Dictionary, add, compress, padded, truncate
from riskviz.learn.jit import compiled
from riskviz.learn.kernels import INNER, between, column
from riskviz.learn.losses import loss_and_slope

STATUSES = ("ok", "diverged", "full")
OK, DIVERGED, FULL = range(3)
BLOW_UP = 100.0  # A run has diverged once f is this many times the largest target so far.
RECENCY = 3  # The average weighs step n like n to this power.
MISSES = np.linspace(-5, 5, 101)  # the bins of y − f(x), in Huber widths; the ends take the rest

STATE = np.dtype(
    [
        ("steps", "i8"),
        ("status", "i8"),
        ("forced", "i8"),  # the steps on which the dictionary limit overspent ε
        ("mean_loss", "f8"),  # g
        ("threshold", "f8"),  # t
        ("multiplier", "f8"),  # ν
        ("reach", "f8"),  # the largest target so far
        ("previous_target", "f8"),
        ("misses", "f8", MISSES.shape),  # of the average, weighted as it weighs the steps
        # The rest only describes the latest step.
        *((name, "f8") for name in ("loss", "previous_loss", "boost")),
        *((name, "f8") for name in ("step_size", "tracking_rate", "compression_budget")),
    ]
)


@compiled(**SUMS)
def _evaluate(weights: np.ndarray, size: int, k: np.ndarray, scores: np.ndarray) -> None:
    for output in range(len(scores)):
        total = 0.0
        for j in range(size):
            total += weights[output, j] * k[j]
        scores[output] = total


@compiled(forceinline=True, **INNER)
def _scale(slope: np.ndarray, factor: float) -> float:
    """Scale in place, and return the largest magnitude."""
    largest = 0.0
    for output in range(len(slope)):
        slope[output] *= factor
        largest = max(abs(slope[output]), largest)
    return largest


@compiled(forceinline=True, **INNER)
def _decayed(value: float, decay: float, age: float) -> float:
    return value if decay == 0 else value * age**-decay


@compiled(_nrt=False)
def run(
    settings: np.ndarray,
    kernels: np.ndarray,
    states: np.ndarray,
    d: Dictionary,
    previous: np.ndarray,
    bumps: np.ndarray,
    scratch: np.ndarray,
    X: np.ndarray,
    y: np.ndarray,
    sizes: np.ndarray,
) -> int:
    """Learn rows in order until they end, the run stops or `d` needs room; return how many.

    previous is x′, bumps (3, outputs) receives the weights added at x and x′, scratch is
    (3, room), and sizes receives the dictionary size after each step. A step that would
    diverge is not taken.
    """
    s, kernel, state, tally = settings[0], kernels[0], states[0], d.tally[0]
    bump, previous_bump, scores = bumps[0], bumps[1], bumps[2]
    k, previous_k, costs = scratch[0], scratch[1], scratch[2]
    outputs, known = len(scores), False
    for row in range(len(X)):
        step, size = state["steps"], tally["size"]
        if size + 2 > len(k):
            return row
        x, target = X[row], y[row]
        if step == 0:  # The first row is its own z′, so the two u terms cancel.
            state["previous_target"] = target
            for feature in range(len(x)):
                previous[feature] = x[feature]

        column(kernel, d.points, padded(size), x, k)
        if not known:
            column(kernel, d.points, padded(size), previous, previous_k)
        _evaluate(d.weights, size, previous_k, scores)
        width = s["huber_width"]
        previous_loss = loss_and_slope(scores, state["previous_target"], width, previous_bump)
        _evaluate(d.weights, size, k, scores)
        loss = loss_and_slope(scores, target, width, bump)

        age = 1 + step / s["decay_offset"]
        step_size = _decayed(s["step_size"], s["step_decay"], age)
        tracking_rate = _decayed(s["tracking_rate"], s["tracking_decay"], age)
        budget = _decayed(s["compression_budget"], s["budget_decay"], age)
        mean_loss = (1 - tracking_rate) * state["mean_loss"] + tracking_rate * previous_loss
        boost = min(2 * s["risk_weight"] * max(loss - mean_loss, 0.0), s["risk_cap"])
        boost = boost if step > 0 else 0.0
        threshold, multiplier = state["threshold"], state["multiplier"]
        tail = 1 / s["tail_fraction"] if loss > threshold else 0.0
        pace = step_size / (1 + multiplier)
        height = _scale(bump, -pace * (1 + boost + multiplier * tail))
        previous_height = _scale(previous_bump, pace * boost)

        norm = between(kernel, x, x)
        reach = max(state["reach"], abs(target) if outputs == 1 else max(1.0, step_size * norm))
        extent = _scale(scores, 1.0) + height * norm + previous_height
        if not (extent <= BLOW_UP * reach and math.isfinite(loss + mean_loss + extent)):
            state["status"] = DIVERGED
            return row

        if outputs == 1 and len(d.weights) == 2 and width < math.inf:
            _evaluate(d.weights[1:], size, k, scores)
            place = ((target - scores[0]) / width - MISSES[0]) / (MISSES[1] - MISSES[0])
            state["misses"][int(min(max(place + 0.5, 0), len(MISSES) - 1))] += (
                float(step) ** RECENCY
            )
        if s["ridge"] > 0:
            shrink = 1 - s["ridge"] * step_size
            for output in range(outputs):
                for j in range(padded(size)):
                    d.weights[output, j] *= shrink
        tally["drops"], tally["spent"] = 0, 0.0
        newest = d.rows[size - 1] if size > 0 else -2
        if previous_height > 0 and newest == step - 1:  # x′ is still in the dictionary.
            for output in range(outputs):
                d.weights[output, size - 1] += previous_bump[output]
        elif previous_height > 0:
            previous_norm = between(kernel, previous, previous)
            add(d, previous, step - 1, previous_norm, previous_k, previous_bump, s["refits"])
            k[size] = between(kernel, x, previous)
        if height > 0:
            add(d, x, step, norm, k, bump, s["refits"])
        if not s["refits"]:
            truncate(d, s["max_points"])
        elif compress(d, budget, s["max_points"], costs):
            state["forced"] += 1
            state["status"] = FULL if s["stops"] else OK

        share = (RECENCY + 1) / (step + RECENCY + 1)
        for output in range(len(d.weights) - outputs):
            latest, average = d.weights[output], d.weights[outputs + output]
            for j in range(padded(tally["size"])):
                average[j] += share * (latest[j] - average[j])
        if s["cvar_limit"] < math.inf:
            excess = threshold + (loss - threshold) * tail - s["cvar_limit"]
            state["threshold"] = threshold - s["threshold_step"] * (1 - tail)
            state["multiplier"] = max(multiplier + s["multiplier_step"] * excess, 0.0)
        else:
            state["threshold"] = state["multiplier"] = 0.0

        # If the points are the same as before, this step's k is the next step's κ(points, x′).
        known = tally["size"] == size and size > 0 and d.rows[size - 1] == newest
        k, previous_k = previous_k, k
        for feature in range(len(x)):
            previous[feature] = x[feature]
        state["steps"], state["previous_target"], state["reach"] = step + 1, target, reach
        state["mean_loss"], state["boost"] = mean_loss, boost
        state["loss"], state["previous_loss"] = loss, previous_loss
        state["step_size"], state["tracking_rate"] = step_size, tracking_rate
        state["compression_budget"] = budget
        sizes[row] = tally["size"]
        if state["status"] != OK:
            return row + 1
    return len(X)
