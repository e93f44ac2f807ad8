"""What COLKRegressor and COLKClassifier share: their parameters, the model and its pickle."""

from dataclasses import asdict
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from riskviz.estimators import base, colk_format_1
from riskviz.estimators.colk_scaling import Scaling
from riskviz.estimators.colk_steps import (
    Values,
)
from riskviz.learn.colk import COLK, Learner, Model, Settings
from riskviz.settings import COUNT, FLAG, POSITIVE, Domain, Setting

_RELEVANCE = Domain(
    "one number above 0 for each feature",
    lambda v: isinstance(v, list | tuple | np.ndarray) and all(map(POSITIVE.holds, np.ravel(v))),
)
_ONLY_FOR_STEPS = "step_size n_passes compression_budget threshold_step average forgetting_rate"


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
    _learner: Learner
    _scaling: Scaling
    _found: Values  # what the rows suggest for the automatic settings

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

    def _publish(self, settings: Settings, passes: int) -> None:
        """Set `step_size_` and the like: the value in use of each parameter that can be "auto"."""
        for name, rule in self._rules.items():
            if isinstance(rule, Setting) and rule.domain.holds("auto"):
                setattr(self, f"{name}_", getattr(settings, name))
        self.relevance_, self.n_passes_ = self._found["relevance"], passes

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
        unused = resolved.keys() & _ONLY_FOR_STEPS.split() if not self.n_passes_ else ()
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
