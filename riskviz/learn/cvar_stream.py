"""CV@R-SGD on a stream whose scale is not known in advance.

Whatever adapts does so at a fixed row count or on meeting a particular row, never at the end of
a call. So the model does not depend on how the rows were cut into chunks.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn import cvar_scaling as scaling
from riskviz.learn.cvar_scaling import REACH, WINDOW, Columns
from riskviz.learn.cvar_sgd import step
from riskviz.learn.errors import diverged
from riskviz.learn.jit import VECTORISED, compiled, inlined, vectorised

BLOCK = 32  # rows between refreshes of the average and the typical loss
STRIDE = 11  # after the first window, one row in this many is measured: a prime, against cycles
AHEAD = 2  # Rows are scaled this many steps early, while the processor is waiting for θ.
SLOTS = 2 * AHEAD  # for those rows
SAFE_GAIN = 0.8  # the automatic (β/α)‖x‖² stays below this; past 1 a step raises its own loss
THRESHOLD_RATE = 0.01  # the automatic γ/α, in units of the typical loss

TOTALS = np.dtype(
    [
        ("rows", "f8"),
        ("threshold", "f8"),
        ("typical_loss", "f8"),
        ("block_loss", "f8"),
        ("baseline", "f8"),  # taken off each y
        ("worst_square", "f8"),  # of y − baseline
        ("norm_limit", "f8"),  # bounds the scaled ‖x‖²
        ("window_norm", "f8"),  # the largest of those in this window
    ]
)


class Stream(NamedTuple):
    table: NDArray  # the Columns
    totals: NDArray  # the TOTALS, as plain numbers, which are quicker to copy than a record
    standardize: bool
    fit_intercept: bool

    @classmethod
    def start(cls, X: NDArray, y: NDArray, standardize: bool, fit_intercept: bool) -> "Stream":
        """θ = 0, and the scaling of these rows."""
        d = X.shape[1]
        table, totals = scaling.blank_table(d), np.zeros(1, TOTALS)
        # As long as a fifth of the features, the intercept takes a shift before the slopes do.
        ones = Columns(*table).inverse_scale[d] = fit_intercept * math.sqrt(1 + standardize * d / 5)
        with np.errstate(invalid="ignore", over="ignore"):  # The loop reports such a row.
            if standardize:
                scaling.start(Columns(*table), X, fit_intercept)
                totals["baseline"] = y.mean() if fit_intercept else 0
                totals["norm_limit"] = REACH**2 * (d + 1) + ones**2  # so any widened row fits
            else:
                totals["norm_limit"] = 2 * (np.einsum("ij,ij->i", X, X).max() + fit_intercept)
            totals["worst_square"] = ((y - totals["baseline"]) ** 2).max()
        return cls(table, totals.view(float), bool(standardize), bool(fit_intercept))

    def copy(self) -> "Stream":
        return Stream(self.table.copy(), self.totals.copy(), self.standardize, self.fit_intercept)

    def from_format_1(self) -> "Stream":
        """It lacked the last few fields, the padding, and a scale for the intercept."""
        fields, d = len(self.table), self.table.shape[1] - 1
        table = scaling.blank_table(d)
        table[:fields, : d + 1] = self.table
        Columns(*table).inverse_scale[d] = self.fit_intercept
        return self._replace(table=table, totals=np.append(self.totals, 0))

    def carry_on_from(self, coef: NDArray, intercept: float, **totals: float) -> None:
        """Take up a model that was fitted to the rows that the stream started with."""
        c, d, record = Columns(*self.table), len(coef), self.totals.view(TOTALS)
        at_centre = intercept + coef @ c.centre[:d] - record["baseline"].item()
        c.theta[:d], c.theta[d] = coef / c.inverse_scale[:d], at_centre / (c.inverse_scale[d] or 1)
        c.average[:], c.squares[:d] = c.theta, totals["rows"] / c.inverse_scale[:d] ** 2
        for name, value in totals.items():
            record[name] = value


@compiled(fastmath=VECTORISED)
def learn_rows(
    table: NDArray,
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
    alpha, given_beta, given_gamma, ridge, forgetting_rate = settings
    c, totals, d = scaling.named(table), all_totals.view(TOTALS)[0], X.shape[1]
    scaled, norms = early = np.zeros((SLOTS, len(c.theta))), np.empty(SLOTS)
    c.ridge[:d], scaled[:, d] = ridge, c.inverse_scale[d]
    done = 0
    while done < len(y):
        beta, gamma = given_beta, given_gamma
        if math.isnan(beta):
            beta = SAFE_GAIN * alpha / (totals.norm_limit + ridge or 1.0)
        if math.isnan(gamma):
            gamma = THRESHOLD_RATE * alpha * (1.0 if standardize else totals.typical_loss)
        rates = alpha, beta, gamma * totals.typical_loss if standardize else gamma
        end = min(len(y), done + BLOCK - int(totals.rows) % BLOCK)
        done = _take_steps(c, totals, standardize, (X, y, weights), done, end, rates, early)
        if done < end:
            norm = norms[done % SLOTS]
            is_sound = _make_room(c, totals, standardize, X[done], y[done], norm, given_beta)
        else:
            is_sound = _is_sound(c, totals, scaled[(done - 1) % SLOTS], y[done - 1])
            if int(totals.rows) % BLOCK == 0:
                _end_block(c, totals, standardize, d, forgetting_rate)
        if not is_sound:
            return math.nan, totals.threshold, beta, gamma

    share = _share(int(totals.rows) % BLOCK, totals.rows, forgetting_rate) if standardize else 1.0
    level = share * c.theta[d] + (1 - share) * c.average[d]
    intercept = totals.baseline + level * c.inverse_scale[d]
    for j in range(d):
        coef[j] = (share * c.theta[j] + (1 - share) * c.average[j]) * c.inverse_scale[j]
        intercept -= coef[j] * c.centre[j]
    return intercept, totals.threshold, beta, gamma


@vectorised
def _take_steps(
    c: Columns,
    totals: Any,
    standardize: bool,
    rows: tuple[NDArray, NDArray, NDArray],
    first: int,
    end: int,
    rates: tuple[float, float, float],
    early: tuple[NDArray, NDArray],
) -> int:
    """Step on the rows from `first` to `end`, or up to a far row. Returns where it stopped."""
    (X, y, weights), (alpha, beta, gamma), (scaled, norms) = rows, rates, early
    t, block_loss, worst = totals.threshold, totals.block_loss, totals.worst_square
    baseline, limit, longest = totals.baseline, totals.norm_limit, totals.window_norm
    stop = end
    for i in range(first - AHEAD, end):
        if i + AHEAD < end:
            slot = (i + AHEAD) % SLOTS
            norms[slot] = scaling.scale_row(c, standardize, X[i + AHEAD], scaled[slot])
        if i < first:
            continue
        if not norms[i % SLOTS] <= limit:
            stop = i
            break
        target, w = y[i] - baseline, weights[i] if len(weights) else 1.0
        worst, longest = max(worst, target * target), max(longest, norms[i % SLOTS])
        t, loss = step(scaled[i % SLOTS], target, c.theta, t, c.ridge, (alpha, w * beta, w * gamma))
        block_loss += loss
    if standardize:
        stride = 1 if totals.rows < WINDOW else STRIDE
        for i in range(first + -int(totals.rows) % stride, stop, stride):
            scaling.measure(c, X[i], stride)
    totals.rows, totals.threshold, totals.window_norm = totals.rows + (stop - first), t, longest
    totals.block_loss, totals.worst_square = block_loss, worst
    return stop


@vectorised
def _is_sound(c: Columns, totals: Any, last_x: NDArray, last_y: float) -> bool:
    error, largest = last_y - totals.baseline, math.sqrt(totals.worst_square)
    for j in range(len(last_x)):
        error -= c.theta[j] * last_x[j]  # No loss has yet shown what the last update did.
    is_finite = math.isfinite(totals.threshold + largest + totals.norm_limit)
    return is_finite and not diverged(math.sqrt(totals.block_loss + error**2), largest)


@inlined
def _end_block(c: Columns, totals: Any, standardize: bool, d: int, forgetting_rate: float) -> None:
    rows = int(totals.rows)
    totals.typical_loss = max(totals.block_loss / BLOCK, min(totals.threshold, totals.worst_square))
    totals.block_loss, share = 0.0, _share(BLOCK, rows, forgetting_rate)
    for j in range(len(c.theta)):
        c.average[j] += share * (c.theta[j] - c.average[j])
    if standardize and (rows < WINDOW or rows % WINDOW == 0):
        scaling.rescale(c, d, rows)
    elif rows % WINDOW == 0:  # Unscaled, it is the limit on ‖x‖² that narrows.
        if 0 < REACH**2 * totals.window_norm < totals.norm_limit:
            totals.norm_limit = 2 * totals.window_norm
        totals.window_norm = 0.0


@inlined
def _make_room(
    c: Columns, totals: Any, standardize: bool, row: NDArray, y: float, norm: float, beta: float
) -> bool:
    """Widen the scales, or else the limit on ‖x‖², for a far row. False if it is not finite."""
    prediction = c.theta[len(row)] * c.inverse_scale[len(row)]
    for j in range(len(row)):
        if not abs(row[j] - c.centre[j]) < 1e150:
            return False
        prediction += c.theta[j] * row[j]
    if standardize:
        scaling.widen(c, row, y - totals.baseline, totals.rows)
        return True
    shrink, totals.norm_limit = min(1.0, math.sqrt(2 * totals.norm_limit / norm)), 2 * norm
    # An automatic step was sized for shorter rows, and so was the θ that it learnt.
    if math.isnan(beta) and abs(y - shrink * prediction) < abs(y - prediction):
        for j in range(len(c.theta)):
            c.theta[j] *= shrink
    return True


@inlined
def _share(new_rows: int, rows: float, forgetting_rate: float) -> float:
    """The newest θ's share of an average that weighs row n like n³, or keeps 1/ρ rows."""
    return min(1.0, new_rows * max(4 / rows, forgetting_rate))
