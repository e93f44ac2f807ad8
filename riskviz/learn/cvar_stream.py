"""CV@R-SGD on a stream whose scale is not known in advance.

Whatever adapts does so at a fixed row count or on meeting a particular row, never at the end of
a call. So the model does not depend on how the rows were cut into chunks.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_sgd import VECTORISED, descend
from riskviz.learn.jit import compiled

BLOCK = 32  # rows between refreshes of the average and the typical loss
SETTLED = 512  # the scaling is refreshed every block up to this row, then once in this many rows
STRIDE = 11  # from then on, one row in this many measures the columns: a prime, against cycles
REACH = 4.0  # a column's scale is at least 1/REACH of its furthest value from the centre
SAFE_GAIN = 0.8  # the automatic (β/α)‖x‖² stays below this; past 1 a step raises its own loss
THRESHOLD_RATE = 0.01  # the automatic γ/α, in units of the typical loss
BLOW_UP = 100.0  # a mean loss this many times the largest squared target is divergence

# The rows of `Stream.columns`. Its last column belongs to the intercept.
THETA, AVERAGE, PENALTY, CENTRE, INVERSE_SCALE, SUMS, SQUARES, PEAK = range(8)
# The entries of `Stream.totals`.
ROWS, THRESHOLD, TYPICAL_LOSS, BLOCK_LOSS, BASELINE, WORST_SQUARE, NORM_LIMIT = range(7)
FINE, BAD_ROW, THETA_DIVERGED, THRESHOLD_DIVERGED = range(4)


class Stream(NamedTuple):
    columns: NDArray  # (8, features + 1)
    totals: NDArray  # (7,)
    standardize: bool
    fit_intercept: bool

    def copy(self) -> "Stream":
        return Stream(self.columns.copy(), self.totals.copy(), *self[2:])

    def carrying(
        self, rows: int, coef: NDArray, intercept: float, threshold: float, typical_loss: float
    ) -> "Stream":
        """A copy that carries on from a model fitted to the `rows` rows it was started with."""
        stream = self.copy()
        features, totals = stream.columns[:, :-1], stream.totals
        at_centre = intercept + coef @ features[CENTRE] - totals[BASELINE]
        stream.columns[[THETA, AVERAGE]] = np.append(coef / features[INVERSE_SCALE], at_centre)
        features[SQUARES] = rows / features[INVERSE_SCALE] ** 2
        totals[[ROWS, THRESHOLD, TYPICAL_LOSS]] = rows, threshold, typical_loss
        return stream


def start_stream(
    X: NDArray, y: NDArray, centre: NDArray, standardize: bool, fit_intercept: bool
) -> Stream:
    """A stream with θ = 0 whose scaling starts from these rows; one row is enough."""
    stream = Stream(np.zeros((8, X.shape[1] + 1)), np.zeros(7), standardize, fit_intercept)
    features, totals = stream.columns[:, :-1], stream.totals
    features[INVERSE_SCALE] = 1
    if standardize:
        squares = (X - centre) ** 2
        features[CENTRE] = centre
        # The floor keeps a column that varies only by rounding from being magnified.
        features[PEAK] = np.maximum(np.sqrt(squares.max(axis=0)), 1e-11 * abs(centre) + 1e-140)
        features[INVERSE_SCALE] = 1 / np.maximum(
            np.sqrt(squares.sum(axis=0) / len(y)), features[PEAK] / REACH
        )
        totals[BASELINE] = y.sum() / len(y) if fit_intercept else 0
        totals[NORM_LIMIT] = REACH**2 * (X.shape[1] + 1)
    else:
        totals[NORM_LIMIT] = 2 * (np.einsum("ij,ij->i", X, X).max() + fit_intercept)
    totals[WORST_SQUARE] = ((y - totals[BASELINE]) ** 2).max()
    return stream


@compiled(fastmath=VECTORISED)
def learn_rows(
    X: NDArray,
    y: NDArray,
    columns: NDArray,
    totals: NDArray,
    standardize: bool,
    fit_intercept: bool,
    settings: tuple[float, float, float, float],
    coef: NDArray,
) -> tuple[int, float, float, float]:
    """One step a row, in place. `settings` is (α, β, γ, λ), where a step of 0 means automatic.

    Writes `coef`, and returns a status, the intercept, and the β and γ now in use.
    """
    tail_fraction, step_size, threshold_step, ridge = settings
    d = X.shape[1]
    centre, inverse_scale = columns[CENTRE], columns[INVERSE_SCALE]
    sums, squares = columns[SUMS], columns[SQUARES]
    for j in range(d):
        columns[PENALTY, j] = ridge
    scaled, targets = np.empty((BLOCK, d + 1)), np.empty(BLOCK)
    done, beta, gamma = 0, step_size, threshold_step
    while done < len(y):
        room = min(BLOCK - int(totals[ROWS]) % BLOCK, len(y) - done)
        count, norm = 0, 0.0
        while count < room:
            i = done + count
            norm = scaled[count, d] = 1.0 if fit_intercept else 0.0
            for j in range(d):
                z = scaled[count, j] = (X[i, j] - centre[j]) * inverse_scale[j]
                norm += z * z
            if not norm <= totals[NORM_LIMIT] < math.inf:
                break
            position = int(totals[ROWS]) + count
            stands_for = 1 if position < SETTLED else STRIDE * (position % STRIDE == 0)
            for j in range(d if stands_for else 0):
                offset = X[i, j] - centre[j]
                sums[j] += stands_for * offset
                squares[j] += stands_for * offset * offset
            targets[count] = y[i] - totals[BASELINE]
            totals[WORST_SQUARE] = max(totals[WORST_SQUARE], targets[count] ** 2)
            count += 1
        if count == 0:
            if not _make_room(X[done], columns, totals[ROWS], standardize):
                return BAD_ROW, 0.0, beta, gamma
            if not standardize:
                # An automatic step was sized for shorter rows, and so is the θ that it learnt.
                shrink = 1.0 if step_size else math.sqrt(totals[NORM_LIMIT] / (2 * norm))
                totals[NORM_LIMIT] = 2 * norm
                for j in range(d + 1):
                    columns[THETA, j] *= min(1.0, 2 * shrink)
            continue

        beta = step_size or SAFE_GAIN * tail_fraction / (totals[NORM_LIMIT] + ridge or 1.0)
        gamma = threshold_step or THRESHOLD_RATE * tail_fraction
        if not (standardize or threshold_step):
            gamma *= totals[TYPICAL_LOSS]
        steps = tail_fraction, beta, gamma * totals[TYPICAL_LOSS] if standardize else gamma
        totals[THRESHOLD], totals[BLOCK_LOSS], _ = descend(
            scaled[:count],
            targets[:count],
            columns[THETA],
            totals[THRESHOLD],
            columns[PENALTY],
            steps,
            totals[BLOCK_LOSS],
        )
        done += count
        totals[ROWS] += count
        if not math.isfinite(totals[WORST_SQUARE]):
            return BAD_ROW, 0.0, beta, gamma
        error_left = targets[count - 1]  # no loss has yet shown what the last update did
        for j in range(d + 1):
            error_left -= columns[THETA, j] * scaled[count - 1, j]
        if not totals[BLOCK_LOSS] + error_left**2 <= BLOW_UP * BLOCK * totals[WORST_SQUARE]:
            return THETA_DIVERGED, 0.0, beta, gamma
        if not math.isfinite(totals[THRESHOLD]):
            return THRESHOLD_DIVERGED, 0.0, beta, gamma
        if int(totals[ROWS]) % BLOCK == 0:
            typical = max(totals[BLOCK_LOSS] / BLOCK, min(totals[THRESHOLD], totals[WORST_SQUARE]))
            totals[TYPICAL_LOSS], totals[BLOCK_LOSS] = typical, 0.0
            if standardize:
                weight = _average_weight(BLOCK, totals[ROWS])
                for j in range(d + 1):
                    columns[AVERAGE, j] = _blend(columns, j, weight)
                if totals[ROWS] < SETTLED or int(totals[ROWS]) % SETTLED == 0:
                    _rescale(columns, totals[ROWS], fit_intercept)

    pending = _average_weight(int(totals[ROWS]) % BLOCK, totals[ROWS]) if standardize else 1.0
    intercept = totals[BASELINE] + _blend(columns, d, pending)
    for j in range(d):
        coef[j] = _blend(columns, j, pending) * inverse_scale[j]
        intercept -= coef[j] * centre[j]
    return FINE if math.isfinite(intercept) else THETA_DIVERGED, intercept, beta, gamma


@compiled()
def _make_room(row: NDArray, columns: NDArray, rows: float, standardize: bool) -> bool:
    """Widen the scales, if any, to take in a far row. False if the row is not finite."""
    reach = min(REACH, math.sqrt(rows + 1) / 2)  # among the first few rows, none is unusual
    for j in range(len(row)):
        distance = abs(row[j] - columns[CENTRE, j])
        if not distance < 1e150:
            return False
        if standardize and distance * columns[INVERSE_SCALE, j] > reach:
            # θ stays, so the coefficient shrinks: it was learnt on a far narrower range.
            columns[PEAK, j], columns[INVERSE_SCALE, j] = distance, reach / distance
    return True


@compiled()
def _rescale(columns: NDArray, rows: float, recentre: bool) -> None:
    """Move to the running mean and spread. No prediction changes."""
    d = columns.shape[1] - 1
    for j in range(d):
        shift = columns[SUMS, j] / rows if recentre else 0.0
        columns[CENTRE, j] += shift
        columns[SUMS, j] = 0.0
        columns[SQUARES, j] = max(columns[SQUARES, j] - rows * shift * shift, 0.0)
        scale = max(math.sqrt(columns[SQUARES, j] / rows), columns[PEAK, j] / REACH)
        for model in (THETA, AVERAGE):
            slope = columns[model, j] * columns[INVERSE_SCALE, j]
            columns[model, d] += slope * shift
            columns[model, j] = slope * scale
        columns[INVERSE_SCALE, j] = 1 / scale


@compiled(inline="always")
def _average_weight(new_rows: int, rows: float) -> float:
    """The share of the newest θ in an average that rests mostly on the last third of the stream."""
    return min(1.0, 4 * new_rows / rows)


@compiled(inline="always")
def _blend(columns: NDArray, j: int, weight: float) -> float:
    return weight * columns[THETA, j] + (1 - weight) * columns[AVERAGE, j]
