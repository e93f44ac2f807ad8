"""Linear regression that minimises the CV@R of the squared error."""

import math
import warnings
from typing import ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import RegressorMixin
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from riskviz.estimators import base
from riskviz.estimators.linear_problem import LinearTable
from riskviz.learn import cvar_stream
from riskviz.learn.cvar_sgd import cvar_sgd
from riskviz.learn.errors import DivergenceError
from riskviz.learn.risk import cvar, value_at_risk

MIN_STEPS, MAX_STEPS = 35_000, 20_000_000
TRAVEL = 20.0  # β × steps: whitened, the error shrinks by e^(−2β) a step
AVERAGED_ITERATES = 512

# The rows, when in the run to sample θ, and the scaling for `partial_fit` to carry on with.
Prepared = tuple[LinearTable, NDArray, cvar_stream.Stream]


class CVaRSGDRegressor(RegressorMixin, base.OnlineEstimator):
    """Minimise the mean of the worst α of the losses (y − θᵀx)² + λ‖θ‖², by CV@R-SGD.

    Parameters
    ----------
    tail_fraction : α, the share of worst losses to minimise. 1 is ridge regression.
    step_size : β, the step of θ, or "auto".
    threshold_step : γ, the step of the threshold t, or "auto". With `standardize` it is in units
        of the typical loss.
    ridge : λ, or "auto": about as strong as `Ridge()`'s in `fit`, and 0 on a stream.
    fit_intercept : whether to learn an unpenalised intercept.
    standardize : whether to learn on scaled features. `coef_` is in the data's units either way.
    n_passes : how often `fit` goes through the rows, or "auto".
    random_state : the seed of `fit`'s shuffle.

    Attributes
    ----------
    coef_, intercept_ : the model.
    threshold_ : t, which estimates the VaR of the training loss.
    step_size_, threshold_step_, ridge_, n_passes_ : the settings used, with "auto" resolved.

    Examples
    --------
    >>> X = np.linspace(0, 1, 200)[:, None]
    >>> CVaRSGDRegressor(tail_fraction=0.2).fit(X, 3 * X[:, 0] + 1).predict([[0.5]]).round(2)
    array([2.5])
    """

    _rules: ClassVar = {
        "tail_fraction": base.FRACTION,
        "step_size": base.POSITIVE.or_("auto"),
        "threshold_step": base.POSITIVE.or_("auto"),
        "ridge": base.NON_NEGATIVE.or_("auto"),
        "fit_intercept": base.FLAG,
        "standardize": base.FLAG,
        "n_passes": base.COUNT.or_("auto"),
        "random_state": base.SEED,
    }
    _preparation_settings = ("fit_intercept", "standardize", "random_state")  # all _prepare reads

    def __init__(
        self,
        tail_fraction: float = 0.8,
        step_size: float | str = "auto",
        threshold_step: float | str = "auto",
        ridge: float | str = "auto",
        fit_intercept: bool = True,
        standardize: bool = True,
        n_passes: int | str = "auto",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.tail_fraction = tail_fraction
        self.step_size = step_size
        self.threshold_step = threshold_step
        self.ridge = ridge
        self.fit_intercept = fit_intercept
        self.standardize = standardize
        self.n_passes = n_passes
        self.random_state = random_state

    @base.all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Go round the shuffled rows from θ = 0, and average θ over the second half of the run."""
        self._check_settings()
        self._train(self._prepare(X, y))
        return self

    def _prepare(self, X: ArrayLike, y: ArrayLike) -> Prepared:
        """The part of `fit` that the cells of a sweep share."""
        X, y = self._check_rows(X, y, reset=True)
        random = check_random_state(self.random_state)
        table = LinearTable(X, y, random.permutation(len(y)), self.fit_intercept, self.standardize)
        # Evenly spaced checkpoints could fall in step with the passes.
        moments = np.sort(random.uniform(0.5, 1, AVERAGED_ITERATES))
        return table, moments, self._start_stream(X, y, table.centre)

    def _train(self, prepared: Prepared) -> None:
        table, moments, stream = prepared
        rows = len(table.y)
        self.ridge_ = _chosen(self.ridge, 1 / (rows * max(self.tail_fraction, 0.5)))
        problem = table.problem(self.ridge_)
        # A tail of less than one row is the worst row, and a longer wait would add nothing.
        tail_fraction = max(self.tail_fraction, 1 / rows)
        neutral = problem.losses(problem.least_squares)
        typical_loss = max(neutral.mean(), value_at_risk(neutral, tail_fraction), 1e-300)
        loss_unit = typical_loss if self.standardize else 1.0

        safe_step = tail_fraction * problem.safe_gain()
        wanted = min(max(TRAVEL / safe_step, MIN_STEPS / math.sqrt(tail_fraction)), MAX_STEPS)
        self.n_passes_ = int(_chosen(self.n_passes, max(2, math.ceil(wanted / rows))))
        steps = self.n_passes_ * rows
        self.step_size_ = _chosen(self.step_size, min(safe_step, TRAVEL / steps))
        self.threshold_step_ = _chosen(
            self.threshold_step,
            cvar_stream.THRESHOLD_RATE * tail_fraction * (typical_loss / loss_unit),
        )
        path = cvar_sgd(
            problem.X,
            problem.y,
            tail_fraction=tail_fraction,
            step_size=self.step_size_,
            threshold_step=self.threshold_step_ * float(loss_unit),
            ridge=problem.penalty,
            checkpoints=np.ceil(moments * steps),
        )
        at_start = cvar(problem.y**2, tail_fraction)
        if not path.total_loss[-1] / steps <= 10 * at_start:
            raise self._divergence(cvar_stream.THETA_DIVERGED)
        if not np.all(np.abs(path.threshold) < 1e305):
            raise self._divergence(cvar_stream.THRESHOLD_DIVERGED)
        theta = path.theta.mean(axis=0)
        reached = cvar(problem.losses(theta), tail_fraction)
        if reached > 1.5 * at_start and self.step_size_ > safe_step:
            raise self._divergence(cvar_stream.THETA_DIVERGED)
        if self.n_passes == "auto" and wanted == MAX_STEPS:
            _warn_if_unsettled(reached, cvar(neutral, tail_fraction), steps)

        self.coef_, self.intercept_ = table.in_data_units(problem, theta)
        self.threshold_ = float(path.threshold.mean())
        self._stream = stream.carrying(
            rows, self.coef_, self.intercept_, self.threshold_, typical_loss
        )

    @base.all_or_nothing
    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """One update a row, in order. Any chunking of the same rows gives the same model."""
        self._check_settings()
        is_first = not hasattr(self, "_stream")
        X, y = self._check_rows(X, y, reset=is_first, finite=False)
        if is_first:
            centre = X[0] if self.fit_intercept else np.zeros(X.shape[1])
            self._stream, self.ridge_ = self._start_stream(X[:1], y[:1], centre), 0.0
        stream = self._stream = self._stream.copy()
        if (stream.standardize, stream.fit_intercept) != (self.standardize, self.fit_intercept):
            raise ValueError(
                "standardize and fit_intercept cannot change between calls of partial_fit. "
                "Set them back, or start again with fit or a new estimator."
            )
        self.ridge_, self.coef_ = _chosen(self.ridge, self.ridge_), np.empty(X.shape[1])
        steps = _chosen(self.step_size, 0), _chosen(self.threshold_step, 0)
        status, self.intercept_, self.step_size_, self.threshold_step_ = cvar_stream.learn_rows(
            X, y, *stream, (float(self.tail_fraction), *steps, self.ridge_), self.coef_
        )
        if status == cvar_stream.BAD_ROW:
            self._check_finite(X, "X")
            raise ValueError(base.TOO_LARGE)
        if status != cvar_stream.FINE:
            raise self._divergence(status)
        self.threshold_ = float(stream.totals[cvar_stream.THRESHOLD])
        return self

    def predict(self, X: ArrayLike) -> NDArray:
        return self._check_features(X) @ self.coef_ + self.intercept_

    def _start_stream(self, X: NDArray, y: NDArray, centre: NDArray) -> cvar_stream.Stream:
        with np.errstate(invalid="ignore", over="ignore"):  # the loop reports such a row
            return cvar_stream.start_stream(
                X, y, centre, bool(self.standardize), bool(self.fit_intercept)
            )

    def _divergence(self, status: int) -> DivergenceError:
        if status == cvar_stream.THRESHOLD_DIVERGED:
            return DivergenceError(
                f"The threshold overflowed with threshold_step={self.threshold_step}. "
                'Lower threshold_step, or leave it at "auto".'
            )
        ridge_overshoots = self.step_size_ * self.ridge_ > self.tail_fraction
        also = f", or lower ridge={self.ridge_:g}" if ridge_overshoots else ""
        return DivergenceError(
            f"CV@R-SGD diverged: step_size={self.step_size_:g} is too large for these rows at "
            f"tail_fraction={self.tail_fraction:g}, as each step is scaled by their ratio. "
            f'Lower step_size, or leave it at "auto"{also}.'
        )


def _chosen(setting: float | str, automatic: float) -> float:
    return float(automatic if isinstance(setting, str) else setting)


def _warn_if_unsettled(reached: float, least_squares: float, steps: int) -> None:
    if reached > 1.1 * least_squares:
        warnings.warn(
            f"CV@R-SGD had not settled after {steps:,} steps: least squares has a lower CV@R. "
            "Raise n_passes or tail_fraction, or keep standardize=True.",
            ConvergenceWarning,
            stacklevel=5,
        )
