"""What COLKRegressor and COLKClassifier share: the fitted model, its attributes and its pickle."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from riskviz.estimators import base
from riskviz.estimators.colk_choices import Findings, Request
from riskviz.learn.colk import Learner
from riskviz.learn.colk_model import Model
from riskviz.learn.colk_settings import COLK, COLKSettings


class COLKEstimator(base.OnlineEstimator):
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

    def _requested(self) -> Request:
        request = Request(**{name: getattr(self, name) for name in (*self._defaults(), "loss")})
        if not isinstance(request.relevance, str):
            request.relevance = tuple(np.ravel(request.relevance).tolist())
        return request

    def _publish(self, settings: COLKSettings, passes: int) -> None:
        """Set `step_size_` and the like: the value in use of each parameter that can be "auto"."""
        for name, default in self._defaults().items():
            if default == "auto" and name in COLK:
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
