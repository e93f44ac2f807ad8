"""What COLKRegressor and COLKClassifier share: fitting a table, following a stream, pickling."""

import warnings
from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from riskviz.estimators import base
from riskviz.estimators.colk_defaults import Survey, choose, choose_passes
from riskviz.estimators.colk_passes import make_passes
from riskviz.estimators.robust import spread
from riskviz.learn.colk import Learner, Model, Settings
from riskviz.learn.colk_settings import CHOICES
from riskviz.learn.errors import DivergenceError

WARM_UP = 2048  # A stream's scaling and automatic settings come from up to this many first rows.
FIRST_REVIEW = 512  # steps; fewer say too little about the residuals
_RESOLVED = (
    *("step_size", "ridge", "compression_budget", "bandwidth"),
    *("huber_width", "risk_cap", "max_points", "average"),
)
_FIXED = ("kernel", "bandwidth", "degree", "kernel_offset", "loss", "standardize", "average")


class COLKEstimator(base.OnlineEstimator):
    """A subclass says how its targets become the numbers that the loop learns."""

    _rules: ClassVar[dict[str, base.Rule]] = {
        "step_size": base.POSITIVE.or_("auto"),
        "tracking_rate": base.FRACTION,
        "ridge": base.NON_NEGATIVE.or_("auto"),
        "risk_weight": base.NON_NEGATIVE,
        "compression_budget": base.NON_NEGATIVE.or_("auto"),
        "kernel": base.one_of(*CHOICES["kernel"]),
        "bandwidth": base.POSITIVE.or_("auto"),
        "standardize": base.FLAG,
        "degree": base.COUNT,
        "kernel_offset": base.NON_NEGATIVE,
        "max_points": base.COUNT.or_("auto"),
        "average": base.FLAG.or_("auto"),
        "n_passes": base.COUNT.or_("auto"),
        "random_state": base.SEED,
    }
    _preparation_settings = ("standardize", "loss", "random_state")  # all that _prepare reads

    loss: str
    standardize: bool
    n_passes: int | str
    random_state: Any

    def _keep(self, arguments: dict[str, Any]) -> None:
        for name in self._rules:
            setattr(self, name, arguments[name])

    def _encode(self, y: np.ndarray, *, reset: bool) -> np.ndarray:
        """Checked targets as numbers, before any scaling."""
        return y

    def _survey(self, X: np.ndarray, y: np.ndarray) -> Survey:
        """Fix the targets' scaling, and survey the rows; X is already scaled."""
        raise NotImplementedError

    def _scale_targets(self, y: np.ndarray) -> np.ndarray:
        return y

    def _review(self) -> None:
        """Called at the end of `fit`, and each time a stream's steps double."""

    @base.all_or_nothing
    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Start afresh, and learn the rows in `n_passes` shuffled passes."""
        self._check_settings()
        self._train(self._prepare(X, y))
        return self

    def _prepare(self, X: ArrayLike, y: ArrayLike) -> tuple[Survey, int]:
        """The part of `fit` that the cells of a sweep share."""
        X, y = self._check_rows(X, y, reset=True)
        survey = self._scale_and_survey(X, self._encode(y, reset=True))
        return survey, check_random_state(self.random_state).randint(2**31 - 1)

    def _train(self, data: tuple[Survey, int]) -> None:
        survey, seed = data
        X, y = survey.X, survey.y
        settings = self._start(survey, len(X))
        automatic = self.n_passes == "auto"
        self.n_passes_ = choose_passes(settings, len(X)) if automatic else int(self.n_passes)
        cutoff = self._given["outlier_cutoff"] if self.loss == "huber" else None
        outliers = make_passes(self._learner, X, y, self.n_passes_, seed, cutoff)
        if not survey.n_classes:
            self.outliers_ = outliers
        self._check_run()
        self._review()
        if self._given["step_size"] != "auto" and _worse_than_nothing(self._model(), X, y):
            raise DivergenceError(f"Training ended far from the targets. {_advice(settings)}")
        self._first_rows: tuple[np.ndarray, np.ndarray] | None = None

    def _scale_and_survey(self, X: np.ndarray, y: np.ndarray) -> Survey:
        self._scaling = base.column_scaling(X) if self.standardize else None
        self._range = X.min(axis=0), X.max(axis=0)
        return self._survey(self._scale(X), y)

    def _scale(self, X: np.ndarray) -> np.ndarray:
        if self._scaling is None:
            return X
        scaled = X - self._scaling[0]
        scaled /= self._scaling[1]
        return scaled

    def _start(self, survey: Survey, rows: int | None) -> Settings:
        self._given = self._settings_given()
        settings = choose(self._given, survey, rows)
        self._learner = Learner(settings, survey.X.shape[1], survey.n_classes)
        self._publish(settings)
        return settings

    def _settings_given(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self._rules} | {"loss": self.loss}

    def _publish(self, settings: Settings) -> None:
        for name in _RESOLVED:
            if name in self._rules:
                setattr(self, f"{name}_", getattr(settings, name))

    def _follow(self, X: np.ndarray, y: np.ndarray) -> None:
        """Learn checked and encoded rows of a stream. A failure leaves the model as it was."""
        if "_learner" not in self.__dict__:
            self._first_rows, self._surveyed = (X[:0], y[:0]), 0
        elif self._given != self._settings_given():
            self._retune()
        if self._first_rows is None:
            self._learn(X, y)
        else:
            self._warm_up(X, y, *self._first_rows)
        self._check_run()

    def _learn(self, X: np.ndarray, y: np.ndarray) -> None:
        if len(X) > 1:  # One step is all or nothing by itself, so a row a call needs no copy.
            self._learner = self._learner.copy()
        if self.standardize:
            low, high = self._range
            self._range = np.minimum(low, X.min(axis=0)), np.maximum(high, X.max(axis=0))
        learner, X, y = self._learner, self._scale(X), self._scale_targets(y)
        while len(X) and learner.status == "ok":
            due = max(2 ** learner.steps.bit_length(), FIRST_REVIEW) - learner.steps
            if len(learner.learn(X[:due], y[:due])) == due:
                self._review()
            X, y = X[due:], y[due:]

    def _warm_up(
        self, X: np.ndarray, y: np.ndarray, first_X: np.ndarray, first_y: np.ndarray
    ) -> None:
        """Each time the stream doubles, choose again from its rows so far and start over.

        So the model depends only on those rows, and not on how they were cut into calls.
        """
        every_X, every_y = np.concatenate([first_X, X]), np.concatenate([first_y, y])

        def start_over(rows: int) -> None:
            survey = self._scale_and_survey(every_X[:rows], every_y[:rows])
            if rows < WARM_UP:  # These settings are replaced after one pass over so few rows.
                survey.most_passes = 1
            self._start(survey, None)
            self._surveyed = rows
            self._learn(every_X, every_y)

        rows = min(2 ** (len(every_X).bit_length() - 1), WARM_UP)
        if rows != self._surveyed:
            start_over(rows)
        else:
            self._learn(X, y)
        warming = rows < WARM_UP and self._reads_data()
        if warming and self._learner.status == "diverged":  # A few rows can give a wild scale.
            self._learner.resume()
            start_over(len(every_X))
        self._first_rows = (every_X, every_y) if warming else None

    def _reads_data(self) -> bool:
        names = ["step_size", "ridge", "compression_budget"]
        names += ["bandwidth"] * (self._given["kernel"] == "gaussian")
        names += ["huber_width"] * (self.loss == "huber")
        return self.standardize or any(self._given[name] == "auto" for name in names)

    def _retune(self) -> None:
        """Take up settings changed between two calls of `partial_fit`."""
        given, settings = self._settings_given(), self._learner.settings
        changed = {name: value for name, value in given.items() if value != self._given[name]}
        for name in _FIXED:
            if name in changed:
                raise ValueError(f"{name} cannot change during a stream. Call fit, or use a clone.")
        changed = {k: v for k, v in changed.items() if hasattr(settings, k) and v != "auto"}
        self._given, self._learner = given, self._learner.copy()
        self._learner.settings = replace(settings, **changed)
        self._publish(self._learner.settings)

    def _check_run(self) -> None:
        learner, settings = self._learner, self._learner.settings
        if learner.status == "diverged":
            learner.resume()
            raise DivergenceError(
                f"Training diverged at step {learner.steps + 1}. {_advice(settings)}"
            )
        limited = self._given["max_points"] == "auto" and learner.forced_steps
        if limited and self._given["compression_budget"] != "auto":
            warnings.warn(
                f"The dictionary reached {settings.max_points} points, so compression overspent "
                "its budget. Raise compression_budget, or set max_points.",
                ConvergenceWarning,
                stacklevel=2,
            )

    def _scores(self, X: ArrayLike) -> np.ndarray:
        X = self._check_features(X)
        model = self._model()
        if self._scaling is not None and model.settings.kernel == "gaussian":
            X = X.clip(*self._range)  # Beyond the rows f fades to 0; its edge is a better guess.
        scores = model.scores(self._scale(X))
        if not np.isfinite(scores).all():
            raise ValueError("X lies so far from the training rows that the kernel overflows.")
        return scores

    def _model(self) -> Model:
        if "_learner" not in self.__dict__:
            check_is_fitted(self, "_learner")
        return self._learner.model()

    @property
    def dictionary_(self) -> np.ndarray:
        """The training rows that carry the model, in the units of X: (points, features)."""
        points = self._model().dictionary
        return points if self._scaling is None else points * self._scaling[1] + self._scaling[0]

    @property
    def n_steps_(self) -> int:
        return self._model().steps

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_learner" in state:
            state["_learner"] = state["_learner"].saved()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_learner" in state:
            self._learner = Learner.restored(state["_learner"])


def _worse_than_nothing(model: Model, X: np.ndarray, y: np.ndarray) -> bool:
    """Whether a regression misses by far more than f = 0 would. A bounded slope can hide that."""
    if model.settings.loss == "hinge":
        return False
    some = slice(None, None, len(X) // 200 + 1)
    misses = model.predict(X[some]) - y[some]
    if model.settings.loss == "huber":
        return misses.any() and spread(misses) > 3 * spread(y)
    return bool(np.mean(misses**2) > 9 * np.mean(y**2))


def _advice(settings: Settings) -> str:
    if settings.ridge * settings.step_size > 1:
        return f"Lower ridge (now {settings.ridge:g}) or step_size: their product exceeds 1."
    advice = f"Lower step_size (now {settings.step_size:g})"
    if settings.risk_weight > 0 and settings.risk_cap is None:
        advice += f" or risk_weight (now {settings.risk_weight:g})"
    if settings.loss == "squared":
        advice += ', or use loss="huber" if the targets have outliers'
    return advice + "."
