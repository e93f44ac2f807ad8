"""CV@R-SGD on a stream whose scale is not known in advance.

Whatever adapts does so at a fixed row count or on meeting a particular row, never at the end of
a call. So the model does not depend on how the rows were cut into chunks.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_sgd import VECTORISED, step
from riskviz.learn.errors import diverged
from riskviz.learn.jit import compiled

BLOCK = 32  # rows between refreshes of the average and the typical loss
SETTLED = 512  # the scaling is refreshed every block up to this row, then once in this many rows
STRIDE = 11  # from then on, one row in this many measures the columns: a prime, against cycles
REACH = 4.0  # a column's scale is at least 1/REACH of its furthest value from the centre
SAFE_GAIN = 0.8  # the automatic (β/α)‖x‖² stays below this; past 1 a step raises its own loss
THRESHOLD_RATE = 0.01  # the automatic γ/α, in units of the typical loss

# `baseline` is taken off each y, and `norm_limit` bounds the scaled ‖x‖².
_TOTALS = "rows threshold typical_loss block_loss baseline worst_square norm_limit"
TOTALS = np.dtype([(name, float) for name in _TOTALS.split()])


class Columns(NamedTuple):
    """One entry a feature, then one for the intercept."""

    theta: NDArray  # weighs (x − centre) × inverse_scale
    average: NDArray  # of θ
    centre: NDArray
    inverse_scale: NDArray
    sums: NDArray  # of x − centre
    squares: NDArray
    peak: NDArray


class Stream(NamedTuple):
    columns: Columns
    totals: NDArray  # one record of TOTALS
    standardize: bool
    fit_intercept: bool

    @classmethod
    def start(
        cls, X: NDArray, y: NDArray, centre: NDArray, standardize: bool, fit_intercept: bool
    ) -> "Stream":
        """A stream with θ = 0 whose scaling starts from these rows; one row is enough."""
        columns, totals = Columns(*np.zeros((7, X.shape[1] + 1))), np.zeros(1, TOTALS)
        columns.inverse_scale[:] = 1
        # Scaled up, the intercept's column of ones takes a shift in level before the slopes do.
        columns.inverse_scale[-1] = fit_intercept * math.sqrt(1 + standardize * X.shape[1] / 5)
        if standardize:
            squares = (X - centre) ** 2
            # The floor keeps a column that varies only by rounding from being magnified.
            peak = np.maximum(np.sqrt(squares.max(axis=0)), 1e-11 * abs(centre) + 1e-140)
            columns.centre[:-1], columns.peak[:-1] = centre, peak
            columns.inverse_scale[:-1] /= np.maximum(np.sqrt(squares.mean(axis=0)), peak / REACH)
            totals["baseline"] = y.mean() if fit_intercept else 0
            totals["norm_limit"] = REACH**2 * (X.shape[1] + 1)
        else:
            totals["norm_limit"] = 2 * (np.einsum("ij,ij->i", X, X).max() + fit_intercept)
        totals["worst_square"] = ((y - totals["baseline"]) ** 2).max()
        return cls(columns, totals, standardize, fit_intercept)

    def copy(self) -> "Stream":
        return Stream(Columns(*map(np.array, self.columns)), self.totals.copy(), *self[2:])

    def carrying(self, coef: NDArray, intercept: float, **totals: float) -> "Stream":
        """A copy that carries on from a model fitted to the rows that it was started with."""
        stream = self.copy()
        columns, scale = stream.columns, 1 / stream.columns.inverse_scale[:-1]
        ones = columns.inverse_scale[-1] or 1.0
        at_centre = intercept + coef @ columns.centre[:-1] - stream.totals["baseline"]
        columns.theta[:] = columns.average[:] = np.append(coef * scale, at_centre / ones)
        columns.squares[:-1] = totals["rows"] * scale**2
        for name, value in totals.items():
            stream.totals[name] = value
        return stream


@compiled(fastmath=VECTORISED)
def learn_rows(
    columns: Columns,
    all_totals: NDArray,
    standardize: bool,
    X: NDArray,
    y: NDArray,
    weights: NDArray,
    settings: tuple[float, float, float, float, float],
    coef: NDArray,
) -> tuple[float, float, float, float]:
    """One step a row, in place. `settings` is (α, β, γ, λ, ρ), with NaN for a step not given.

    Empty `weights` are all 1. Writes `coef`, and returns the intercept, t, and the β and γ now in
    use. The intercept is NaN if a row was not finite, or the steps diverged.
    """
    alpha, beta, gamma, ridge, forgetting_rate = settings
    automatic_beta, automatic_gamma = math.isnan(beta), math.isnan(gamma)
    theta, average, centre, inverse_scale, sums, squares, _ = columns
    totals, d = all_totals[0], X.shape[1]
    width = (d + 4) // 4 * 4  # Zeros after the intercept fill the last vector of four.
    x, padded_theta, ridges = np.zeros(width), np.zeros(width), np.zeros(width)
    x[d] = ones = float(inverse_scale[d])
    ridges[:d] = ridge
    done = 0
    while done < len(y):
        if automatic_beta:
            beta = SAFE_GAIN * alpha / (totals.norm_limit + ridge or 1.0)
        if automatic_gamma:
            gamma = THRESHOLD_RATE * alpha * (1.0 if standardize else totals.typical_loss)
        scaled_gamma = gamma * totals.typical_loss if standardize else gamma
        for j in range(d + 1):
            padded_theta[j] = theta[j]
        rows, t, block_loss = int(totals.rows), totals.threshold, totals.block_loss
        baseline, worst, limit = totals.baseline, totals.worst_square, totals.norm_limit
        norm = target = 0.0
        for i in range(done, min(len(y), done + BLOCK - rows % BLOCK)):
            norm, row = ones * ones, X[i]
            for j in range(d):
                x[j] = scaled = (row[j] - centre[j]) * inverse_scale[j]
                norm += scaled * scaled
            if not norm <= limit < math.inf:
                break
            stands_for = 1 if rows < SETTLED else STRIDE
            if standardize and (rows < SETTLED or rows % STRIDE == 0):
                for j in range(d):
                    offset = row[j] - centre[j]
                    sums[j] += stands_for * offset
                    squares[j] += stands_for * offset * offset
            target, w = y[i] - baseline, weights[i] if len(weights) else 1.0
            worst = max(worst, target * target)
            t, loss = step(x, target, padded_theta, t, ridges, (alpha, w * beta, w * scaled_gamma))
            block_loss, rows, done = block_loss + loss, rows + 1, done + 1
        totals.rows, totals.threshold = rows, t
        totals.block_loss, totals.worst_square = block_loss, worst
        for j in range(d + 1):
            theta[j] = padded_theta[j]
            target -= theta[j] * x[j]  # No loss has yet shown what the last update did.
        if not norm <= limit < math.inf:
            if not _make_room(columns, totals, X[done], norm, standardize, automatic_beta):
                return math.nan, t, beta, gamma
            continue
        error, largest = math.sqrt(block_loss + target**2), math.sqrt(worst)
        if diverged(error, largest) or not math.isfinite(t + largest):
            return math.nan, t, beta, gamma
        if rows % BLOCK == 0:
            totals.typical_loss = max(block_loss / BLOCK, min(t, worst))
            totals.block_loss, share = 0.0, _share(BLOCK, rows, forgetting_rate)
            for j in range(d + 1):
                average[j] += share * (theta[j] - average[j])
            if standardize and (rows < SETTLED or rows % SETTLED == 0):
                _rescale(columns, rows)

    share = _share(int(totals.rows) % BLOCK, totals.rows, forgetting_rate) if standardize else 1.0
    intercept = totals.baseline + (share * theta[d] + (1 - share) * average[d]) * ones
    for j in range(d):
        coef[j] = (share * theta[j] + (1 - share) * average[j]) * inverse_scale[j]
        intercept -= coef[j] * centre[j]
    return intercept, totals.threshold, beta, gamma


@compiled()
def _make_room(
    columns: Columns, totals: Any, row: NDArray, norm: float, standardize: bool, automatic: bool
) -> bool:
    """Widen the scales, or else the limit on ‖x‖², for a far row. False if it is not finite."""
    reach = min(REACH, math.sqrt(totals.rows + 1) / 2)  # among the first few rows, none is unusual
    for j in range(len(row)):
        distance = abs(row[j] - columns.centre[j])
        if not distance < 1e150:
            return False
        if standardize and distance * columns.inverse_scale[j] > reach:
            # θ stays, so the coefficient shrinks: it was learnt on a far narrower range.
            columns.peak[j], columns.inverse_scale[j] = distance, reach / distance
    if not standardize:
        # An automatic step was sized for shorter rows, and so is the θ that it learnt.
        shrink = min(1.0, math.sqrt(2 * totals.norm_limit / norm)) if automatic else 1.0
        totals.norm_limit = 2 * norm
        for j in range(len(columns.theta)):
            columns.theta[j] *= shrink
    return True


@compiled()
def _rescale(columns: Columns, rows: int) -> None:
    """Move to the running mean and spread. No prediction changes."""
    theta, average, centre, inverse_scale, sums, squares, peak = columns
    recentre = inverse_scale[-1] > 0  # Only an intercept can make up for a new centre.
    for j in range(len(theta) - 1):
        shift = sums[j] / rows if recentre else 0.0
        centre[j], sums[j] = centre[j] + shift, 0.0
        squares[j] = max(squares[j] - rows * shift * shift, 0.0)
        scale = max(math.sqrt(squares[j] / rows), peak[j] / REACH)
        for model in (theta, average):
            slope = model[j] * inverse_scale[j]
            model[j] = slope * scale
            if recentre:
                model[-1] += slope * shift / inverse_scale[-1]
        inverse_scale[j] = 1 / scale


@compiled(forceinline=True)
def _share(new_rows: int, rows: float, forgetting_rate: float) -> float:
    """The newest θ's share of an average over about the last third of the rows, or the last 1/ρ."""
    return min(1.0, new_rows * max(4 / rows, forgetting_rate))
