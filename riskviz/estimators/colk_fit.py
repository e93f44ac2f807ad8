"""How the COLK estimators fit a table: by a solve, or by passes of the recursion."""

import warnings
from dataclasses import replace
from functools import partial
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from riskviz.estimators import base
from riskviz.estimators.colk_base import COLKEstimator
from riskviz.estimators.colk_table import TableSolver, spread
from riskviz.learn.colk import Learner
from riskviz.learn.colk_model import error_losses
from riskviz.learn.colk_optimum import risk_of
from riskviz.learn.colk_optimum.basis import WeightedRows
from riskviz.learn.colk_settings import COLKSettings
from riskviz.learn.errors import DivergenceError, ended_astray
from riskviz.learn.risk import check_weights, cvar, value_at_risk

FENCE = 25  # widths of a feature, beyond which a value is clipped
_warn = partial(warnings.warn, category=ConvergenceWarning)


class TableCOLK(COLKEstimator):
    @base.all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Start afresh. Solve for the optimum, or with `step_size` or `n_passes`, take steps."""
        self._check_settings()
        X, y = self._check_rows(X, y, reset=True)
        X, y, weights = self._weighted(X, y, sample_weight, stream=False)
        if not len(X):
            raise ValueError("sample_weight and class_weight leave every row a weight of zero.")
        self._request, self._seen = self._requested(), 0
        self._recent = np.empty((0, X.shape[1] + 2))  # a stream's latest X, targets and weights
        self._start(X, y, weights, solve=not self._request.takes_steps)
        if self._request.takes_steps:
            self._make_passes(X, y, weights)
        elif self.loss == "hinge" and self._request.risk == "cvar" and self.threshold_ > 0.98:
            _warn(  # Scores of 0 lose 1 on every row.
                f"The worst tail_fraction={self._request.tail_fraction:g} of the rows are mostly "
                "mistakes, so scores near 0 have the least CV@R. Raise it, or use cvar_limit."
            )
        elif self._found.guard_cost > 0.05:
            _warn(
                "The fit was drawn towards a constant, whose worst errors may be smaller than "
                f"those of the best mean. That adds {self._found.guard_cost:.0%} to the mean loss. "
                "For the best mean, pass risk_weight=0."
            )
        self._check_limit(X, y, weights)
        return self

    def _weighted(
        self, X: np.ndarray, y: np.ndarray, sample_weight: ArrayLike | None, *, stream: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows that weigh anything: X, targets as numbers, and weights."""
        weights = check_weights(sample_weight, len(X), allow_all_zero=True)
        kept = slice(None) if sample_weight is None else weights > 0
        return X[kept], y[kept], weights[kept]

    def _start(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, *, solve: bool) -> None:
        """Fix the scaling and the automatic settings. The learner is at the optimum, or at 0."""
        request, stream = self._request, self._seen > 0
        self._range = X.min(axis=0), X.max(axis=0)
        if request.clips_features:
            self._range = tuple(np.clip(self._range, *_fences(X)))
            X = X.clip(*self._range)
        total, classes = weights.sum(), len(getattr(self, "classes_", ()))
        rows = WeightedRows(X, y, weights / total, classes, total)
        # A solve would magnify the rounding that tells repeated rows from weighted ones.
        rows = self._standardised(rows.distinct(self._seed()) if solve else rows)
        self._constant, self._furthest = np.count_nonzero(rows.X, axis=0) == 0, 0.0
        if solve:
            solver = TableSolver(request, rows)
            (model, intercept), (centre, unit) = solver.optimum(), self._target_scaling
            found = replace(solver.found, fitted_loss=model.mean_loss)
            self._target_scaling = centre + intercept * unit, unit
        elif request.needs_search:
            found = TableSolver(request, rows.distinct(self._seed())).found
        else:
            found = request.first_findings(X.shape, rows.n_classes)
        self._found, self._scaling = found, (self._scaling[0], self._scaling[1] / found.relevance)
        settings = request.step_settings(found, rows.X, stream=stream or solve)
        self._publish(settings, passes=0 if solve else 1)
        self._learner = Learner(settings, X.shape[1], rows.n_classes)
        if solve:
            self._learner = Learner.starting_from(replace(model, settings=settings, steps=len(X)))
            for name in () if stream else ("ridge", "risk_cap", "max_points", "compression_budget"):
                setattr(self, f"{name}_", getattr(model.settings, name))

    def _standardised(self, rows: WeightedRows) -> WeightedRows:
        means, spreads = np.zeros(rows.X.shape[1]), np.ones(rows.X.shape[1])
        centre, unit = 0.0, 1.0
        if self._request.standardize:
            means, spreads = base.column_scaling(rows.X, weights=rows.shares)
            if self._request.distrusts_targets:
                centre = value_at_risk(rows.y, 0.5, rows.shares)
                unit = spread(rows.y - centre, rows.shares) or 1.0
            elif not rows.n_classes:
                centre, unit = map(float, base.column_scaling(rows.y, weights=rows.shares))
        self._scaling, self._target_scaling = (means, spreads), (centre, unit)
        return replace(rows, X=(rows.X - means) / spreads, y=(rows.y - centre) / unit)

    def _seed(self) -> int:
        return check_random_state(self.random_state).randint(2**31 - 1)

    def _make_passes(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        request, shuffler = self._request, np.random.default_rng(self._seed())
        enough = min(int(np.ceil(20_000 / len(X))), 30)
        self.n_passes_ = enough if request.n_passes == "auto" else request.n_passes
        X, y = self._scaled(X, y)
        counts = weights / (weights.max() if request.step_size == "auto" else weights.mean())
        for _ in range(self.n_passes_):
            order = shuffler.permutation(len(X))
            self._learner.learn(X.take(order, axis=0), y[order], counts[order])
        self._check_run()
        if request.step_size != "auto" and self.loss != "hinge":
            self._check_ending(X, y, weights / weights.sum())

    def _check_ending(self, X: np.ndarray, y: np.ndarray, shares: np.ndarray) -> None:
        s, predicted = self._learner.settings, self._model().predict(X)
        if self._request.distrusts_targets:  # A corrupt target's loss would hide all the others.
            furthest = max(10 * spread(y), 2 * np.abs(predicted).max())
            y = y.clip(-furthest, furthest)
        if ended_astray(*(risk_of(s, error_losses(s, f - y), shares) for f in (predicted, 0))):
            raise _divergence("Training ended far from the targets.", s)

    def _check_run(self) -> None:
        learner, request = self._learner, self._request
        if learner.status == "diverged":
            learner.resume()
            raise _divergence(f"Training diverged at step {learner.steps + 1}.", learner.settings)
        if request.max_points == "auto" != request.compression_budget and learner.forced_steps:
            _warn(
                f"The dictionary reached {learner.settings.max_points} points, so compression "
                "overspent its budget. Raise compression_budget, or set max_points."
            )

    def _check_limit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """A limit is met to within 2%, and on a stream's sample two standard errors more."""
        limit, a = self._learner.settings.cvar_limit, self._learner.settings.tail_fraction
        if limit is None:
            return
        losses = self._model().losses(*self._scaled(X, y))
        error = np.maximum(losses - value_at_risk(losses, a, weights), 0).std() / a / len(y) ** 0.5
        self.training_cvar_ = tail = cvar(losses, a, weights)
        self.limit_met_ = bool(tail <= 1.02 * limit + (2 * error if self._seen else 0))
        if not self.limit_met_:
            _warn(
                f"cvar_limit={limit:g} is not met: the training losses' CV@R is {tail:.3g}. "
                "Raise cvar_limit or tail_fraction."
            )


def _fences(X: np.ndarray) -> np.ndarray:
    """For each feature, `FENCE` times its width beyond the middle 98% of its values.

    Left where it is, one value such as 9999 would squeeze all the others onto one point.
    """
    fences = np.full((X.shape[1], 2), [-np.inf, np.inf])
    for fence, values in zip(fences, map(np.unique, X[:: 1 + len(X) // 2000].T), strict=True):
        if len(values) >= 5:
            low, high = values[[1 + len(values) // 100, -2 - len(values) // 100]]
            fence[:] = low - FENCE * (high - low), high + FENCE * (high - low)
    return fences.T


def _divergence(what: str, settings: COLKSettings) -> DivergenceError:
    names = settings.overshooting
    lower = " or ".join(f"{name} (now {getattr(settings, name):g})" for name in names)
    return DivergenceError(f"{what} Lower {lower}.", names)
