"""COLK as scikit-learn estimators. docs/colk.md has the equations and every parameter."""

from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.multiclass import check_classification_targets

from riskviz.estimators import base
from riskviz.estimators.colk_base import COLKEstimator
from riskviz.estimators.colk_defaults import Survey
from riskviz.estimators.colk_drag import drag
from riskviz.estimators.robust import spread


class COLKRegressor(RegressorMixin, COLKEstimator):
    """Kernel regression on a small dictionary, minimising E[ℓ] + η E[(ℓ − Eℓ)₊²] + λ/2 ‖f‖².

    α is `step_size`, β `tracking_rate`, λ `ridge`, η `risk_weight` (0 is POLK), ε
    `compression_budget` and c `bandwidth`. What is left "auto" is chosen from the data, and
    published with a trailing underscore. The default Huber loss resists corrupt targets; with
    `loss="squared"` large errors count as real, and η works to shrink them.

    >>> X = np.linspace(0, 1, 500)[:, None]
    >>> y = np.sin(6 * X[:, 0])
    >>> y[::20] += 1000
    >>> COLKRegressor().fit(X, y).predict([[0.25]]).round(1)
    array([1.])
    """

    _rules: ClassVar[dict[str, base.Rule]] = COLKEstimator._rules | {
        "loss": base.one_of("huber", "squared"),
        "huber_width": base.POSITIVE.or_("auto"),
        "risk_cap": base.NON_NEGATIVE.or_("auto").or_(None),
        "outlier_cutoff": base.number(lambda v: v >= 1, "a finite number, 1 or more").or_(None),
    }

    def __init__(
        self,
        step_size: float | str = "auto",
        tracking_rate: float = 0.01,
        ridge: float | str = "auto",
        risk_weight: float = 0.1,
        compression_budget: float | str = "auto",
        kernel: str = "gaussian",
        bandwidth: float | str = "auto",
        loss: str = "huber",
        standardize: bool = True,
        *,
        huber_width: float | str = "auto",
        risk_cap: float | str | None = "auto",
        outlier_cutoff: float | None = 2.5,
        degree: int = 3,
        kernel_offset: float = 1.0,
        max_points: int | str = "auto",
        average: bool | str = "auto",
        n_passes: int | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @base.all_or_nothing
    def partial_fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """One update a row, in order. Any chunking of the rows gives the same model."""
        self._check_settings()
        self._follow(*self._check_rows(X, y, reset="_learner" not in self.__dict__))
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        return self._scores(X)[:, 0] * self._target_scale + self.intercept_

    @property
    def dual_coef_(self) -> np.ndarray:
        """The weight of each dictionary point, in the units of y."""
        return self._model().weights[:, 0] * self._target_scale

    def _survey(self, X: np.ndarray, y: np.ndarray) -> Survey:
        self._centre, self._target_scale = 0.0, 1.0
        if self.standardize and self.loss == "huber":
            self._centre = float(np.median(y))
            self._target_scale = spread(y - self._centre)
        elif self.standardize:
            self._centre, self._target_scale = map(float, base.column_scaling(y))
        self.intercept_ = self._centre
        return Survey(X, self._scale_targets(y), 0)

    def _scale_targets(self, y: np.ndarray) -> np.ndarray:
        return (y - self._centre) / self._target_scale if self.standardize else y

    def _review(self) -> None:
        self.intercept_ = self._centre
        if self.loss == "huber" and self.outlier_cutoff is not None:
            width = self._learner.settings.huber_width * self._target_scale
            self.intercept_ -= width * drag(self._learner.misses)


class COLKClassifier(ClassifierMixin, COLKEstimator):
    """A multi-class kernel SVM on one small dictionary. The parameters are COLKRegressor's.

    With `cvar_limit` (b) it also keeps the mean of the worst `tail_fraction` (a) of the hinge
    losses within b, which withdraws confidence where classes overlap. A score of 0 costs 1, so
    any b above 1 can be met.

    >>> X = np.linspace(-2, 2, 200)[:, None]
    >>> y = np.where(abs(X[:, 0]) < 1, "inside", "outside")
    >>> COLKClassifier().fit(X, y).predict([[0.0], [1.8]]).tolist()
    ['inside', 'outside']
    """

    loss = "hinge"
    _rules: ClassVar[dict[str, base.Rule]] = COLKEstimator._rules | {
        "tail_fraction": base.FRACTION,
        "cvar_limit": base.POSITIVE.or_(None),
        "threshold_step": base.POSITIVE,
        "multiplier_step": base.POSITIVE,
    }

    def __init__(
        self,
        step_size: float | str = "auto",
        tracking_rate: float = 0.01,
        ridge: float | str = "auto",
        risk_weight: float = 0.1,
        compression_budget: float | str = "auto",
        kernel: str = "gaussian",
        bandwidth: float | str = "auto",
        standardize: bool = True,
        *,
        tail_fraction: float = 0.05,
        cvar_limit: float | None = None,
        threshold_step: float = 0.002,
        multiplier_step: float = 0.002,
        degree: int = 3,
        kernel_offset: float = 1.0,
        max_points: int | str = "auto",
        average: bool | str = "auto",
        n_passes: int | str = "auto",
        random_state: Any = 0,
    ) -> None:
        self._keep(locals())

    @base.all_or_nothing
    def partial_fit(self, X: ArrayLike, y: ArrayLike, classes: ArrayLike | None = None) -> Self:
        """One update a row, in order. The first call must list every class in `classes`."""
        self._check_settings()
        first = "_learner" not in self.__dict__
        X, y = self._check_rows(X, y, reset=first)
        if first and classes is None:
            raise ValueError("The first call of partial_fit must list every class in classes.")
        if first:
            # Listed once each, many classes would look like a regression's targets.
            self._set_classes(np.repeat(np.asarray(classes), 3))
        elif classes is not None and not np.array_equal(np.unique(classes), self.classes_):
            raise ValueError(f"classes must stay {self.classes_.tolist()}, as in the first call.")
        self._follow(X, self._encode(y, reset=False))
        return self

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
    def threshold_(self) -> float:
        """t, the running estimate of the losses' value at risk; 0 without a `cvar_limit`."""
        return self._model().threshold

    @property
    def multiplier_(self) -> float:
        """ν, the price of the CV@R limit. It grows without end if the limit cannot be met."""
        return self._model().multiplier

    def _set_classes(self, labels: np.ndarray) -> None:
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        if len(self.classes_) < 2:
            raise ValueError(f"At least 2 classes are needed, not {len(self.classes_)} class.")

    def _encode(self, y: np.ndarray, *, reset: bool) -> np.ndarray:
        if reset:
            self._set_classes(y)
        try:
            codes = np.minimum(self.classes_.searchsorted(y), len(self.classes_) - 1)
        except TypeError:  # text among numbers
            codes = (y[:, None] == self.classes_).argmax(axis=1)
        unknown = self.classes_[codes] != y
        if unknown.any():
            label = y[unknown].tolist()[0]
            raise ValueError(f"y holds {label!r}, which is not in {self.classes_.tolist()}.")
        return codes.astype(float)

    def _survey(self, X: np.ndarray, y: np.ndarray) -> Survey:
        return Survey(X, y, len(self.classes_))
