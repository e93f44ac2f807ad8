"""What COLKRegressor and COLKClassifier share: their parameters, the model and its pickle."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from riskviz.estimators import base
from riskviz.estimators.colk_choices import Findings, Request
from riskviz.learn.colk import COLK, Learner, Model, Settings
from riskviz.settings import COUNT, FLAG, POSITIVE, Domain, Setting

_RELEVANCE = Domain(
    "one number above 0 for each feature",
    lambda v: isinstance(v, list | tuple | np.ndarray) and all(map(POSITIVE.holds, np.ravel(v))),
)


def rules(*names: str, automatic: bool = False) -> dict[str, base.Rule]:
    return {name: COLK[name].or_("auto") if automatic else COLK[name] for name in names}


class COLKEstimator(base.OnlineEstimator):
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
    _seen: int  # the rows of a stream since its warm-up began; 0 after `fit`
    _request: Request
    _found: Findings
    _scaling: tuple[np.ndarray, np.ndarray]  # x ↦ (x − centre)/scale
    _target_scaling: tuple[float, float]  # the same for y, whose centre is the intercept
    _range: tuple[np.ndarray, np.ndarray]  # each feature's least and greatest value so far
    _constant: np.ndarray  # which features were constant at the last start
    _furthest: float  # the largest scaled |y| since then

    def _keep(self, arguments: dict[str, Any]) -> None:
        self.__dict__.update({name: arguments[name] for name in self._rules})

    def _requested(self) -> Request:
        request = Request(**{name: getattr(self, name) for name in (*self._rules, "loss")})
        if not isinstance(request.relevance, str):
            request.relevance = tuple(np.ravel(request.relevance).tolist())
        return request

    def _publish(self, settings: Settings, passes: int) -> None:
        """Set `step_size_` and the like: the value in use of each parameter that can be "auto"."""
        for name, rule in self._rules.items():
            if isinstance(rule, Setting) and rule.domain.holds("auto"):
                setattr(self, f"{name}_", getattr(settings, name))
        self.relevance_, self.n_passes_ = self._found.relevance, passes

    def _scaled(self, X: np.ndarray, y: Any = 0.0) -> tuple[np.ndarray, np.ndarray]:
        (centre, scale), (intercept, unit) = self._scaling, self._target_scaling
        offsets = (X.clip(*self._range) if self._request.clips_features else X) - centre
        return np.divide(offsets, scale, out=offsets), (y - intercept) / unit

    def _scores(self, X: ArrayLike) -> np.ndarray:
        X = self._check_features(X)
        scores = self._model().scores(self._scaled(X)[0])
        if not np.isfinite(scores).all():
            raise ValueError("X lies so far from the training rows that the kernel overflows.")
        return scores

    def _model(self) -> Model:
        if "_learner" not in self.__dict__:
            check_is_fitted(self, "_learner")
        return self._learner.model()

    @property
    def resolved_params_(self) -> dict[str, Any]:
        """The parameters with "auto" filled in, but for the steps that a solved fit never took."""
        unused = {} if self.n_passes_ else {"step_size": "auto", "n_passes": "auto"}
        return super().resolved_params_ | unused

    @property
    def dictionary_(self) -> np.ndarray:
        """The training rows that carry the model, in the units of X: (points, features)."""
        return self._model().dictionary * self._scaling[1] + self._scaling[0]

    @property
    def n_steps_(self) -> int:
        return self._model().steps

    @property
    def threshold_(self) -> float:
        """t, the losses' value at risk; 0 unless the risk or a limit is a CV@R."""
        return self._model().threshold

    def __getstate__(self) -> dict[str, Any]:
        state = super().__getstate__()
        if "_learner" in state:
            state |= {"_request": vars(self._request), "_found": vars(self._found)}
            state["_learner"] = self._learner.saved()
        return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        if "_learner" in state:
            saved = vars(self)
            self._request, self._found = Request(**saved["_request"]), Findings(**saved["_found"])
            self._learner = Learner.restored(saved["_learner"])

    def _migrate(self, state: dict[str, Any]) -> dict[str, Any]:
        state = type(self)().get_params() | state | {"_checked_settings": None}
        if "_learner" not in state:
            return state
        settings, ones = state["_learner"]["settings"], np.ones(state["n_features_in_"])
        X, y = state.pop("_first_rows") or (np.empty((0, len(ones))), np.empty(0))
        state["relevance_"] = relevance = tuple(ones.tolist())
        state["_found"] = {name: settings[name] for name in ("bandwidth", "max_points")}
        state["_found"]["relevance"] = relevance
        # With no forgetting rate on record, the next partial_fit takes up today's settings.
        state["_request"] = {"relevance": "auto"} | state.pop("_given")
        state["_scaling"] = state["_scaling"] or (0 * ones, ones)
        state["_target_scaling"] = state.pop("intercept_", 0.0), state.pop("_target_scale", 1.0)
        state["_recent"] = np.column_stack([X, y, np.ones(len(y))])
        state["_constant"], state["_furthest"] = ones == 0, np.inf
        return {"n_passes_": 1, "_seen": len(y), "_heaviest": 0.0} | state
