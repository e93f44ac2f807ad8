"""COLK as scikit-learn estimators. docs/colk-estimators.md has every parameter."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.class_weight import compute_class_weight
from sklearn.utils.multiclass import check_classification_targets

from riskviz.estimators import base
from riskviz.estimators.colk_stream import StreamingCOLK
from riskviz.learn.colk_settings import COLK
from riskviz.learn.risk import check_weights
from riskviz.settings import NON_NEGATIVE, POSITIVE, Domain, one_of

_RELEVANCE = Domain(
    "one number above 0 for each feature",
    lambda v: isinstance(v, list | tuple | np.ndarray) and all(map(POSITIVE.holds, np.ravel(v))),
)
_CLASS_WEIGHTS = Domain(
    "a dict from classes to weights of 0 or more",
    lambda v: isinstance(v, Mapping) and all(map(NON_NEGATIVE.holds, v.values())),
)


@dataclass(eq=False, repr=False)
class _SharedParameters(StreamingCOLK):
    step_size: float | str = "auto"
    tracking_rate: float = 0.01
    ridge: float | str = "auto"
    risk_weight: float | str = "auto"
    compression_budget: float | str = "auto"
    kernel: str = "gaussian"
    bandwidth: float | str = "auto"
    _: KW_ONLY
    risk: str = "semivariance"
    relevance: ArrayLike | str = "auto"
    degree: int = 3
    kernel_offset: float = 1.0
    max_points: int | str = "auto"
    average: bool | str = "auto"
    forgetting_rate: float | str = "auto"
    n_passes: int | str = "auto"
    random_state: Any = 0

    _domains = (
        {name: setting.domain for name, setting in COLK.items()}
        | base.SHARED_DOMAINS
        | {"relevance": _RELEVANCE, "loss": one_of("squared", "huber")}
        | {"class_weight": _CLASS_WEIGHTS.or_("balanced").or_(None)}
    )


@dataclass(eq=False, repr=False)
class COLKRegressor(RegressorMixin, _SharedParameters):
    """Kernel regression on a small dictionary, minimising risk(ℓ) + λ/2 ‖f‖².

    The `risk` is "semivariance", Eℓ + η E(ℓ − Eℓ)₊² with η `risk_weight`; "cvar", the mean of the
    worst `tail_fraction` of the losses; or "tilt", (1/τ) log E exp(τℓ) with τ `tilt`. α is
    `step_size`, β `tracking_rate`, λ `ridge`, ε `compression_budget` and c `bandwidth`. What is
    left "auto" is chosen from the data, and published with a trailing underscore.

    By default every target is real. If some are corrupt, use `loss="huber"`; if many are, and on
    one side, `risk="tilt"`.

    >>> X = np.linspace(0, 1, 500)[:, None]
    >>> y = np.sin(6 * X[:, 0])
    >>> y[::20] += 1000
    >>> COLKRegressor(loss="huber").fit(X, y).predict([[0.25]]).round(1)
    array([1.])
    """

    loss: str = "squared"
    standardize: bool = True
    _: KW_ONLY
    tail_fraction: float = 0.1
    tilt: float | str = "auto"
    threshold_step: float | str = "auto"
    huber_width: float | str = "auto"
    risk_cap: float | str | None = "auto"

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._scores(X)[:, 0] * self._target_scaling[1] + self.intercept_

    @property
    def dual_coef_(self) -> np.ndarray:
        """The weight of each dictionary point, in the units of y."""
        return self._model().weights[:, 0] * self._target_scaling[1]

    @property
    def intercept_(self) -> float:
        return self._target_scaling[0]


@dataclass(eq=False, repr=False)
class COLKClassifier(ClassifierMixin, _SharedParameters):
    """A multi-class kernel SVM on one small dictionary. The parameters are COLKRegressor's.

    With `cvar_limit` (b) it also keeps the mean of the worst `tail_fraction` (a) of the hinge
    losses within b, which withdraws confidence where classes overlap. A score of 0 costs 1, so
    any b above 1 can be met.

    >>> X = np.linspace(-2, 2, 200)[:, None]
    >>> y = np.where(abs(X[:, 0]) < 1, "inside", "outside")
    >>> COLKClassifier().fit(X, y).predict([[0.0], [1.8]]).tolist()
    ['inside', 'outside']
    """

    risk_weight: float = 0.1
    standardize: bool = True
    _: KW_ONLY
    tail_fraction: float = 0.05
    tilt: float = -0.5
    cvar_limit: float | None = None
    threshold_step: float = 0.002
    multiplier_step: float = 0.002
    class_weight: Mapping[Any, float] | str | None = None

    loss = "hinge"

    @base.all_or_nothing
    def partial_fit(  # type: ignore[override]
        self,
        X: ArrayLike,
        y: ArrayLike,
        classes: ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> Self:
        """One update a row, in order. The first call must list every class in `classes`."""
        first = "classes_" not in self.__dict__
        if self.class_weight == "balanced":
            raise ValueError("A stream cannot be counted first. Give class_weight a dict.")
        if first and classes is None:
            raise ValueError("The first call of partial_fit must list every class in classes.")
        if first:  # Listed once each, many classes would look like a regression's targets.
            self._set_classes(np.repeat(np.asarray(classes), 3))
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes must stay {self.classes_.tolist()}, as in the first call.")
        return super().partial_fit(X, y, sample_weight)

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """A score for each class; with two classes, the second's lead over the first."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if len(self.classes_) == 2 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    @property
    def dual_coef_(self) -> np.ndarray:
        """The weights, as (points, classes)."""
        return self._model().weights

    @property
    def multiplier_(self) -> float:
        """ν, the price of the CV@R limit. It is 0 where the limit costs nothing."""
        return self._model().multiplier

    def _set_classes(self, labels: np.ndarray) -> None:
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError(f"At least 2 classes are needed, not {len(self.classes_)} class.")

    def _weighted(
        self, X: np.ndarray, y: np.ndarray, sample_weight: ArrayLike | None, *, stream: bool
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        if not stream:
            self._set_classes(y)
        matches = y[:, None] == self.classes_
        if not (known := matches.any(axis=1)).all():
            label = y[~known].tolist()[0]
            raise ValueError(f"y holds {label!r}, which is not in {self.classes_.tolist()}.")
        codes = matches.argmax(axis=1)
        if self.class_weight is not None:
            weights = check_weights(sample_weight, len(y), stream)
            if isinstance(self.class_weight, str):  # "balanced"
                sample_weight = weights / np.where(weights, np.bincount(codes, weights)[codes], 1)
            else:
                factors = compute_class_weight(dict(self.class_weight), classes=self.classes_, y=y)
                sample_weight = weights * factors[codes]
        return super()._weighted(X, codes.astype(float), sample_weight, stream=stream)
