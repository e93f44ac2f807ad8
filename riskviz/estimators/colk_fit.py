"""How the COLK estimators fit a table: by a solve, or by passes of the recursion."""

import math
import warnings
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state

from riskviz.estimators import base, robust
from riskviz.estimators.colk_base import COLKEstimator
from riskviz.estimators.colk_scaling import Scaling, distinct_rows, distrusts_targets
from riskviz.estimators.colk_steps import (
    first_findings,
    needs_search,
    step_settings,
    takes_steps,
)
from riskviz.estimators.colk_table import TableSolver
from riskviz.learn.colk import Learner, Settings
from riskviz.learn.errors import DivergenceError
from riskviz.learn.risk import cvar, value_at_risk

PASS_STEPS, MOST_PASSES = 20_000, 30  # with a given step and automatic passes
CHUNK = 65_536  # rows shuffled into place at a time


class TableCOLK(COLKEstimator):
    @base.all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Start afresh. Solve for the optimum, or with `step_size` or `n_passes`, take steps."""
        self._check_settings()
        X, y = self._check_rows(X, y, reset=True)
        X, y, weights = self._weighted(X, y, sample_weight, stream=False)
        self._given, self._streaming = self._parameters(), False
        self._recent = np.empty((0, X.shape[1] + 2))  # Drop the rows that a stream has kept.
        if takes_steps(self._given):
            self._make_passes(X, y, weights)
        else:
            self._solve(X, y, weights)
        self._measure_limit(X, y, weights, doubt=0)
        self._warn_of_limit()
        return self

    @property
    def _n_classes(self) -> int:
        return len(getattr(self, "classes_", ()))

    def _seed(self) -> int:
        return check_random_state(self.random_state).randint(2**31 - 1)

    def _study(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> TableSolver:
        """Fix the scaling, and search the rows for what the automatic settings need."""
        rows = distinct_rows(X, y, weights, self._n_classes, self._seed())
        # A solve would magnify the rounding that tells repeated rows from weighted ones.
        scaled_by = (X, y, weights) if takes_steps(self._given) else (rows.X, rows.y, rows.shares)
        scaling = Scaling.of(self._given, *scaled_by).covering(X)
        rows = replace(rows, X=scaling.features(rows.X), y=scaling.targets(rows.y))
        solver = TableSolver(self._given, rows, stream=self._streaming)
        self._found, self._scaling = solver.found, scaling.stretched(solver.found["relevance"])
        return solver

    def _solve(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """A learner at the optimum, ready to go on."""
        solver = self._study(X, y, weights)
        model, intercept = solver.optimum()
        self._scaling = self._scaling.shifted(intercept)
        self._found["error"] = abs(model.mean_loss) ** 0.5  # A risk-averse fit's exceeds the noise.
        settings = step_settings(self._given, self._found, stream=True)
        self._learner = Learner.starting_from(replace(model, settings=settings, steps=len(y)))
        self._publish(settings, passes=0)
        if self._streaming:
            return
        self.ridge_, self.risk_cap_ = model.settings.ridge, model.settings.risk_cap
        self.max_points_ = model.settings.max_points
        # Scores of 0 lose 1 on every row, so a CV@R whose threshold is 1 has found nothing better.
        if self.loss == "hinge" and settings.risk == "cvar" and model.threshold > 0.98:
            _warn(
                f"The worst tail_fraction={settings.tail_fraction:g} of the rows are mostly "
                "mistakes, so scores near 0 have the least CV@R. Raise it, or use cvar_limit."
            )
        if solver.guard_cost > 0.05:
            _warn(
                "The fit was drawn towards a constant, whose worst errors are smaller than those "
                f"of the best mean. That adds {solver.guard_cost:.0%} to the mean loss. For the "
                "best mean, pass risk_weight=0."
            )

    def _start_steps(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """A learner at f = 0, with the settings that these rows suggest."""
        if needs_search(self._given):
            self._study(X, y, weights)
        else:
            scaling = Scaling.of(self._given, X, y, weights)
            self._found = first_findings(self._given, scaling.features(X), self._n_classes)
            self._scaling = scaling.stretched(self._found["relevance"])
        settings = step_settings(self._given, self._found, stream=self._streaming)
        self._learner = Learner(settings, X.shape[1], self._n_classes)
        self._publish(settings, passes=1)

    def _make_passes(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        self._start_steps(X, y, weights)
        given = self._given
        automatic = min(math.ceil(PASS_STEPS / len(X)), MOST_PASSES)
        self.n_passes_ = automatic if given["n_passes"] == "auto" else given["n_passes"]
        X, y = self._scaling.features(X), self._scaling.targets(y)
        counts = weights / (weights.max() if given["step_size"] == "auto" else weights.mean())
        passes = np.tile(np.arange(len(X)), (self.n_passes_, 1))
        order = np.random.default_rng(self._seed()).permuted(passes, axis=1).ravel()
        for start in range(0, len(order), CHUNK):
            rows = order[start : start + CHUNK]
            self._learner.learn(X.take(rows, axis=0), y[rows], counts[rows])
        self._check_run()
        if given["step_size"] != "auto" and given["loss"] != "hinge":
            # A bounded slope can hide a step that is far too large.
            some = slice(None, None, len(X) // 200 + 1)
            size = robust.spread if distrusts_targets(given) else np.linalg.norm
            if size(self._model().predict(X[some]) - y[some]) > 3 * size(y[some]) > 0:
                raise _divergence("Training ended far from the targets.", self._learner.settings)

    def _check_run(self) -> None:
        learner, settings, given = self._learner, self._learner.settings, self._given
        if learner.status == "diverged":
            learner.resume()
            raise _divergence(f"Training diverged at step {learner.steps + 1}.", settings)
        if learner.forced_steps and given["max_points"] == "auto" != given["compression_budget"]:
            _warn(
                f"The dictionary reached {settings.max_points} points, so compression overspent "
                "its budget. Raise compression_budget, or set max_points."
            )

    def _measure_limit(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray, doubt: int) -> None:
        """The limit is met unless these rows' CV@R is 1% and `doubt` standard errors over it."""
        limit, a = self._learner.settings.cvar_limit, self._learner.settings.tail_fraction
        if limit is not None:
            losses = self._model().losses(self._scaling.features(X), y)
            error = np.maximum(losses - value_at_risk(losses, a, weights), 0).std() / a
            self.training_cvar_ = cvar(losses, a, weights)
            allowed = 1.01 * limit + doubt * error / math.sqrt(len(y))
            self.limit_met_ = bool(self.training_cvar_ <= allowed)

    def _warn_of_limit(self) -> None:
        limit = self._learner.settings.cvar_limit
        if limit is not None and not self.limit_met_:
            _warn(
                f"cvar_limit={limit:g} is not met: the training losses' CV@R is "
                f"{self.training_cvar_:.3g}. Raise cvar_limit or tail_fraction."
            )


def _warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=2)


def _divergence(what: str, settings: Settings) -> DivergenceError:
    names = settings.overshooting
    lower = " or ".join(f"{name} (now {getattr(settings, name):g})" for name in names)
    return DivergenceError(f"{what} Lower {lower}.", names)
