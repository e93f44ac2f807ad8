"""What COLKRegressor and COLKClassifier share: fitting a table, and the fitted model."""

import math
import warnings
from dataclasses import asdict, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from riskviz.estimators import base, colk_format_1, robust
from riskviz.estimators.colk_scaling import Scaling, distinct_rows, distrusts_targets
from riskviz.estimators.colk_steps import (
    Values,
    first_findings,
    needs_search,
    step_settings,
    takes_steps,
)
from riskviz.estimators.colk_table import TableSolver
from riskviz.learn.colk import COLK, Learner, Model, Settings
from riskviz.learn.errors import DivergenceError
from riskviz.learn.risk import cvar, value_at_risk
from riskviz.settings import COUNT, FLAG, POSITIVE, Domain, Setting

PASS_STEPS, MOST_PASSES = 20_000, 30  # with a given step and automatic passes
CHUNK = 65_536  # rows shuffled into place at a time
_RELEVANCE = Domain(
    "one number above 0 for each feature",
    lambda v: isinstance(v, list | tuple | np.ndarray) and all(map(POSITIVE.holds, np.ravel(v))),
)
_ONLY_FOR_STEPS = {
    "step_size",
    "n_passes",
    "compression_budget",
    "threshold_step",
    "average",
    "forgetting_rate",
}


def rules(*names: str, automatic: bool = False) -> dict[str, base.Rule]:
    return {name: COLK[name].or_("auto") if automatic else COLK[name] for name in names}


class COLKEstimator(base.OnlineEstimator):
    """A subclass says how its targets become numbers, and which parameters it adds."""

    _rules: ClassVar[dict[str, base.Rule]] = {
        **rules("tracking_rate", "kernel", "degree", "kernel_offset", "risk", "tail_fraction"),
        **rules("step_size", "ridge", "compression_budget", "bandwidth", automatic=True),
        **rules("max_points", "average", "forgetting_rate", automatic=True),
        "relevance": _RELEVANCE.or_("auto"),
        "standardize": FLAG,
        "n_passes": COUNT.or_("auto"),
        "random_state": base.SEED,
    }
    loss: str
    random_state: Any

    def _keep(self, arguments: Values) -> None:
        for name in self._rules:
            setattr(self, name, arguments[name])

    def _parameters(self) -> Values:
        given = {name: getattr(self, name) for name in self._rules} | {"loss": self.loss}
        if not isinstance(given["relevance"], str):
            given["relevance"] = tuple(np.ravel(given["relevance"]).tolist())
        return given

    def _encode(
        self, y: np.ndarray, weights: np.ndarray, *, reset: bool
    ) -> tuple[np.ndarray, np.ndarray]:
        """Checked targets as numbers, before any scaling, and their weights."""
        return y, weights

    def _weighted(
        self, X: np.ndarray, y: np.ndarray, sample_weight: ArrayLike | None, *, stream: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The rows that weigh anything: X, encoded targets and weights."""
        weights = self._check_weights(sample_weight, len(X), stream=stream)
        weights = np.ones(len(X)) if weights is None else weights
        y, weights = self._encode(y, weights, reset=not stream)
        if not (stream or weights.any()):
            raise ValueError("sample_weight and class_weight leave every row a weight of zero.")
        counted = slice(None) if weights.all() else weights > 0
        return X[counted], y[counted], weights[counted]

    @base.all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Start afresh. Solve for the optimum, or with `step_size` or `n_passes`, take steps."""
        self._check_settings()
        X, y = self._check_rows(X, y, reset=True)
        X, y, weights = self._weighted(X, y, sample_weight, stream=False)
        self._given, self._streaming = self._parameters(), False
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

    def _publish(self, settings: Settings, passes: int) -> None:
        """Set `step_size_` and the like: the value in use of each parameter that can be "auto"."""
        for name, rule in self._rules.items():
            if isinstance(rule, Setting) and rule.domain.holds("auto"):
                setattr(self, f"{name}_", getattr(settings, name))
        self.relevance_, self.n_passes_ = self._found["relevance"], passes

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

    def _scores(self, X: ArrayLike) -> np.ndarray:
        X = self._check_features(X)
        scores = self._model().scores(self._scaling.features(self._scaling.near_rows(X)))
        if not np.isfinite(scores).all():
            raise ValueError("X lies so far from the training rows that the kernel overflows.")
        return scores

    def _model(self) -> Model:
        if "_learner" not in self.__dict__:
            check_is_fitted(self, "_learner")
        return self._learner.model()

    @property
    def resolved_params_(self) -> Values:
        """The parameters with "auto" filled in, but for the steps that a solved fit never took."""
        resolved = super().resolved_params_
        unused = resolved.keys() & _ONLY_FOR_STEPS if not self.n_passes_ else ()
        return resolved | {name: getattr(self, name) for name in unused}

    @property
    def dictionary_(self) -> np.ndarray:
        """The training rows that carry the model, in the units of X: (points, features)."""
        return self._model().dictionary * self._scaling.scale + self._scaling.centre

    @property
    def n_steps_(self) -> int:
        return self._model().steps

    @property
    def threshold_(self) -> float:
        """t, the losses' value at risk; 0 unless the risk or a limit is a CV@R."""
        return self._model().threshold

    def __getstate__(self) -> Values:
        state = super().__getstate__()
        if "_learner" in state:
            state |= {"_learner": self._learner.saved(), "_scaling": asdict(self._scaling)}
        return state

    def __setstate__(self, state: Values) -> None:
        super().__setstate__(state)
        if "_learner" in state:
            self._learner = Learner.restored(self.__dict__["_learner"])
            self._scaling = Scaling(**self.__dict__["_scaling"])

    def _migrate(self, state: Values) -> Values:
        return colk_format_1.migrated(state, type(self)().get_params())


def _warn(message: str) -> None:
    warnings.warn(message, ConvergenceWarning, stacklevel=2)


def _divergence(what: str, settings: Settings) -> DivergenceError:
    names = settings.overshooting
    lower = " or ".join(f"{name} (now {getattr(settings, name):g})" for name in names)
    return DivergenceError(f"{what} Lower {lower}.", names)
