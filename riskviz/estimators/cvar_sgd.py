"""Linear regression that minimises the CV@R of the squared error."""

import copy
import math
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin, clone
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from riskviz.estimators import base
from riskviz.estimators.linear_table import LinearTable, split_heavy_rows
from riskviz.learn.cvar_sgd import cvar_sgd
from riskviz.learn.cvar_stream import THRESHOLD_RATE, TOTALS, Stream, learn_rows
from riskviz.learn.errors import DivergenceError, diverged, ended_astray
from riskviz.learn.risk import check_weights, cvar, value_at_risk
from riskviz.settings import CVAR_SGD, FLAG, SHARE

MIN_STEPS, MAX_STEPS = 35_000, 20_000_000
TRAVEL = 20.0  # β × steps: whitened, the error shrinks by e^(−2β) a step
AVERAGED_ITERATES = 512
UNWEIGHTED = np.empty(0)


@dataclass(eq=False, repr=False)
class CVaRSGDRegressor(RegressorMixin, base.OnlineEstimator):
    """Minimise the mean of the worst α of the losses (y − θᵀx)² + λ‖θ‖², by CV@R-SGD.

    α is `tail_fraction`, β `step_size`, γ `threshold_step` and λ `ridge`. The model is `coef_` and
    `intercept_`, in the data's own units. docs/cvar-sgd.md describes each parameter and attribute.

    >>> X = np.linspace(0, 1, 200)[:, None]
    >>> CVaRSGDRegressor(tail_fraction=0.2).fit(X, 3 * X[:, 0] + 1).predict([[0.5]]).round(2)
    array([2.5])
    """

    tail_fraction: float = 0.8
    step_size: float | str = "auto"
    threshold_step: float | str = "auto"
    ridge: float | str = "auto"
    fit_intercept: bool = True
    standardize: bool = True
    n_passes: int | str = "auto"
    random_state: int | np.random.RandomState | None = 0
    _: KW_ONLY
    forgetting_rate: float | str = "auto"

    _domains = (
        {name: setting.domain for name, setting in CVAR_SGD.items()}
        | base.SHARED_DOMAINS
        | {"fit_intercept": FLAG, "forgetting_rate": SHARE}
    )

    @base.all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Go round the shuffled rows from θ = 0, and average θ over the second half of the run."""
        self._check_settings()
        return self._descend(*self._prepare(X, y, sample_weight))

    def grid_fitter(
        self, grid: Mapping[str, Sequence[Any]], X: ArrayLike, y: ArrayLike
    ) -> Callable[[dict[str, Any]], Self] | None:
        """Check, scale and shuffle the rows once for every cell, unless the grid changes how."""
        super().grid_fitter(grid, X, y)
        if grid.keys() & {"fit_intercept", "standardize", "random_state"}:
            return None
        model = clone(self)
        return partial(model._fit_cell, *model._prepare(X, y, None))

    def _fit_cell(self, table: LinearTable, moments: NDArray, cell: dict[str, Any]) -> Self:
        model = copy.copy(self)
        model.__dict__.update(cell, _stream=self._stream.copy())
        return model._descend(table, moments)

    def _prepare(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[LinearTable, NDArray]:
        """The shuffled rows, and the shares of the run at which to sample θ."""
        X, y = self._check_rows(X, y, reset=True)
        given = check_weights(sample_weight, len(y))
        total, rows = self._weight_seen = float(given.sum()), int(np.count_nonzero(given))
        relative = given / total * rows
        self._effective_rows = rows**2 / (relative @ relative)
        random = check_random_state(self.random_state)
        order, parts = split_heavy_rows(relative)
        shuffle = random.permutation(len(order))
        X, y = X.take(order[shuffle], axis=0), y[order[shuffle]]
        weights = None if sample_weight is None else parts[shuffle]
        table = LinearTable(X, y, weights, self.fit_intercept, self.standardize)
        self._stream = Stream.start(X, y, self.standardize, self.fit_intercept)
        # Evenly spaced checkpoints could fall in step with the passes.
        return table, np.sort(random.uniform(0.5, 1, AVERAGED_ITERATES))

    def _descend(self, table: LinearTable, moments: NDArray) -> Self:
        self._automatic_ridge = 1 / (self._effective_rows * max(self.tail_fraction, 0.5))
        self.ridge_ = _chosen(self.ridge, self._automatic_ridge)
        design, weights, (_, rows) = table.design(self.ridge_), table.weights, self._weight_seen
        # A tail of less than one row is the worst row, and a longer wait would add nothing.
        alpha = max(self.tail_fraction, 1 / rows)
        neutral = design.losses(design.least_squares)
        mean_loss = np.average(neutral, weights=weights)
        typical_loss = float(max(mean_loss, value_at_risk(neutral, alpha, weights), 1e-300))
        loss_unit = typical_loss if self.standardize else 1.0

        safe_step = alpha * design.safe_gain()
        wanted = min(max(TRAVEL / safe_step, MIN_STEPS / math.sqrt(alpha)), MAX_STEPS)
        self.n_passes_ = int(_chosen(self.n_passes, max(2, math.ceil(wanted / rows))))
        steps = self.n_passes_ * rows
        self.step_size_ = _chosen(self.step_size, min(safe_step, TRAVEL / steps))
        automatic_gamma = THRESHOLD_RATE * alpha * (typical_loss / loss_unit)
        self.threshold_step_ = _chosen(self.threshold_step, automatic_gamma)
        path = cvar_sgd(
            design.X,
            design.y,
            tail_fraction=alpha,
            step_size=self.step_size_,
            threshold_step=self.threshold_step_ * loss_unit,
            ridge=design.penalty,
            checkpoints=np.ceil(moments * (self.n_passes_ * len(design.y))),
            weights=weights,
        )
        self.threshold_ = t = float(np.sum(path.threshold / len(moments)))
        error = math.sqrt(path.total_loss[-1] / steps)
        if diverged(error, np.abs(design.y).max()) or not math.isfinite(t):
            raise self._divergence()
        theta = path.theta.mean(axis=0)
        reached = cvar(design.losses(theta), alpha, weights)
        if self.step_size_ > safe_step and ended_astray(reached, cvar(design.y**2, alpha, weights)):
            raise self._divergence()
        cut_short = self.n_passes == "auto" and wanted == MAX_STEPS
        if cut_short and reached > 1.1 * cvar(neutral, alpha, weights):
            warnings.warn(
                f"CV@R-SGD had not settled after {steps:,} steps: least squares has a lower CV@R. "
                "Raise n_passes or tail_fraction, or keep standardize=True.",
                ConvergenceWarning,
                stacklevel=4,
            )
        self.coef_, self.intercept_ = table.in_data_units(design, theta)
        self._stream.carry_on_from(
            self.coef_, self.intercept_, rows=rows, threshold=t, typical_loss=typical_loss
        )
        return self

    @base.all_or_nothing
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """One update a row, in order. Any chunking of the same rows gives the same model."""
        self._check_settings()
        is_first = not hasattr(self, "_stream")
        X, y = self._check_rows(X, y, reset=is_first, finite=sample_weight is not None)
        if is_first:
            self._automatic_ridge, self._weight_seen = 0.0, (0.0, 0)
            self.coef_, self.intercept_ = np.zeros(X.shape[1]), 0.0
        X, y, weights = self._weigh(X, y, sample_weight)
        if not len(y):
            return self
        if is_first:
            self._stream = Stream.start(X[:1], y[:1], self.standardize, self.fit_intercept)
        stream = self._stream = self._stream.copy()
        if (stream.standardize, stream.fit_intercept) != (self.standardize, self.fit_intercept):
            raise ValueError(
                "standardize and fit_intercept cannot change between calls of partial_fit. "
                "Set them back, or start again with fit or a new estimator."
            )
        alpha, self.coef_ = float(self.tail_fraction), np.empty(X.shape[1])
        self.ridge_ = _chosen(self.ridge, self._automatic_ridge)
        # An average over 1/ρ rows adds up to ρ/2 of the noise for each coefficient.
        self.forgetting_rate_ = _chosen(self.forgetting_rate, min(0.002, 0.1 / (X.shape[1] + 1)))
        steps = _chosen(self.step_size, math.nan), _chosen(self.threshold_step, math.nan)
        settings = alpha, *steps, self.ridge_, self.forgetting_rate_
        self.intercept_, self.threshold_, self.step_size_, self.threshold_step_ = learn_rows(
            stream.table, stream.totals, stream.standardize, X, y, weights, settings, self.coef_
        )
        if not math.isfinite(self.intercept_):
            self._check_finite(X, "X")
            self._check_finite(y, "y")
            if max(np.abs(X).max(), np.abs(y).max()) > 5e149:
                raise ValueError(base.TOO_LARGE)
            raise self._divergence()
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        return self._check_features(X) @ self.coef_ + self.intercept_

    def _weigh(
        self, X: NDArray, y: NDArray, sample_weight: ArrayLike | None
    ) -> tuple[NDArray, NDArray, NDArray]:
        """The steps to take. A weight counts against the mean of all the weights so far."""
        total, count = self._weight_seen
        if sample_weight is None and total == count:
            self._weight_seen = total + len(y), count + len(y)
            return X, y, UNWEIGHTED
        weights = check_weights(sample_weight, len(y), allow_all_zero=True)
        totals, counts = total + weights.cumsum(), count + np.cumsum(weights > 0)
        self._weight_seen = float(totals[-1]), int(counts[-1])
        rows, weights = split_heavy_rows(weights / np.where(totals > 0, totals, 1) * counts)
        return X[rows], y[rows], weights

    def _divergence(self) -> DivergenceError:
        if not math.isfinite(self.threshold_):
            return DivergenceError(
                f"The threshold overflowed with threshold_step={self.threshold_step}. "
                'Lower threshold_step, or leave it at "auto".',
                ("threshold_step",),
            )
        ridge_overshoots = self.step_size_ * self.ridge_ > self.tail_fraction
        also = f", or lower ridge={self.ridge_:g}" if ridge_overshoots else ""
        return DivergenceError(
            f"CV@R-SGD diverged: step_size={self.step_size_:g} is too large for these rows at "
            f"tail_fraction={self.tail_fraction:g}, as each step is scaled by their ratio. "
            f'Lower step_size, or leave it at "auto"{also}.',
            ("step_size", "ridge") if ridge_overshoots else ("step_size",),
        )

    def _migrate(self, state: dict[str, Any]) -> dict[str, Any]:
        if "_stream" in state:
            state["_stream"] = stream = state["_stream"].from_format_1()
            rows = stream.totals.view(TOTALS)["rows"].item()
            state["_automatic_ridge"] = state["ridge_"] if state["ridge"] == "auto" else 0.0
            state["_weight_seen"] = rows, int(rows)
        return state


def _chosen(setting: float | str, automatic: float) -> float:
    return float(automatic if isinstance(setting, str) else setting)
