"""What the estimators share: checks of settings and data, column scaling, and pickles."""

import functools
import math
import operator
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from numbers import Integral
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import assert_all_finite, check_is_fitted, validate_data

from riskviz.learn.jit import floats
from riskviz.settings import COUNT, FLAG, Domain, numbers

F = TypeVar("F", bound=Callable[..., Any])
TOO_LARGE = "The data holds values too large to square (beyond about 1e150)."
_WHOLE_SEED = numbers("a whole number from 0 to 2**32 - 1", lambda v: 0 <= v < 2**32, Integral)
_SEED = Domain(
    f"{_WHOLE_SEED.words}, a RandomState or None",
    lambda v: isinstance(v, np.random.RandomState | None) or _WHOLE_SEED.holds(v),
)
SHARED_DOMAINS = {"standardize": FLAG, "n_passes": COUNT, "random_state": _SEED}


def all_or_nothing(method: F) -> F:
    """Put the estimator's attributes back if the method raises.

    The method must assign new arrays to them, never write into the old ones.
    """

    @functools.wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = self.__dict__.copy()
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(F, guarded)


def column_scaling(
    X: NDArray, centre: bool = True, weights: NDArray | None = None
) -> tuple[NDArray, NDArray]:
    """Each column's mean (or 0) and its spread about that. A constant column's spread is 1."""
    # Measured from the first row, a constant column is exactly 0 however large its value.
    origin = X[0] if centre else np.zeros(X.shape[1:])
    offsets = X - origin
    shares = np.full(len(X), 1 / len(X)) if weights is None else weights / weights.sum()
    shift = shares @ offsets if centre else 0.0
    offsets -= shift
    with np.errstate(over="ignore", invalid="ignore"):
        spread = np.sqrt(shares @ np.square(offsets, out=offsets))
    if not np.isfinite(spread).all():
        raise ValueError(TOO_LARGE)
    only_rounding = spread <= 4 * np.finfo(float).eps * np.abs(origin)
    return origin + shift, np.where(only_rounding, 1.0, spread)


class OnlineEstimator(BaseEstimator):
    """A scikit-learn estimator whose checks are cheap enough to run on every row of a stream.

    A subclass is a dataclass of its parameters. One whose default is "auto" may be left so.

    Plain numeric input of the expected shape skips scikit-learn's validation. Anything else goes
    through it, and gets its messages. Arrays come back as writable, C-ordered float64, which is
    the one type that the loops are compiled for.
    """

    _domains: ClassVar[dict[str, Domain]]  # by the names of the parameters
    _pickle_format: ClassVar[int] = 2  # raised whenever a fitted attribute changes its meaning

    @classmethod
    @functools.cache
    def _defaults(cls: Any) -> dict[str, Any]:
        return {parameter.name: parameter.default for parameter in fields(cls)}

    @property
    def resolved_params_(self) -> dict[str, Any]:
        """The parameters with every "auto" filled in. They give the same model again."""
        check_is_fitted(self, "n_features_in_")
        return {name: getattr(self, f"{name}_", value) for name, value in self.get_params().items()}

    def grid_fitter(
        self, grid: Mapping[str, Sequence[Any]], X: ArrayLike, y: ArrayLike
    ) -> Callable[[dict[str, Any]], Self] | None:
        """A quicker way from a cell of the grid to the model that `fit` gives, if there is one.

        A value outside its domain is refused now, and not an hour into a sweep.
        """
        model = clone(self)
        for name, tried in grid.items():
            for value in tried:
                setattr(model, name, value)
                model._check_settings()
        return None

    def _check_settings(self) -> None:
        defaults = self._defaults()
        values = list(map(self.__dict__.get, defaults))
        checked = self.__dict__.get("_checked_settings")
        if checked and all(map(operator.is_, values, checked)):
            return
        for (name, default), value in zip(defaults.items(), values, strict=True):
            domain = self._domains[name]
            (domain.or_("auto") if default == "auto" else domain).check(name, value)
        self._checked_settings = values

    def _check_rows(
        self, X: ArrayLike, y: ArrayLike, *, reset: bool, finite: bool = True
    ) -> tuple[NDArray, NDArray]:
        """Training rows. `reset` records the columns; otherwise they must match the record.

        A regressor's y becomes float64, and a classifier's keeps its type. With `finite=False`
        the caller's own loop must notice NaN and infinity, which saves a pass over the rows.
        """
        rows = self._plain_rows(X, reset)
        targets = np.asarray(y) if rows is not None and hasattr(y, "__len__") else np.empty(0)
        if rows is None or targets.shape != (len(rows),) or targets.dtype.kind not in "fiubU":
            rows, targets = validate_data(self, X, y, reset=reset, dtype=np.float64, order="C")
        elif finite:
            self._check_finite(rows, "X")
        if isinstance(self, RegressorMixin):
            targets = floats(targets)
        if finite and targets.dtype.kind == "f":
            self._check_finite(targets, "y")
        return floats(rows), targets

    def _check_features(self, X: ArrayLike) -> NDArray:
        """Rows to predict for."""
        if "n_features_in_" not in self.__dict__:
            check_is_fitted(self, "n_features_in_")
        rows = self._plain_rows(X, reset=False)
        if rows is None:
            return floats(validate_data(self, X, reset=False, dtype=np.float64, order="C"))
        self._check_finite(rows, "X")
        return rows

    def _check_finite(self, values: NDArray, name: str) -> None:
        if not math.isfinite(np.vdot(values, values)):
            assert_all_finite(values, input_name=name)

    def _plain_rows(self, X: Any, reset: bool) -> NDArray | None:
        """X as an array if it is plainly numbers in the right columns, and otherwise None."""
        names = self.__dict__.get("feature_names_in_")
        if names is not None:
            if reset or list(getattr(X, "columns", ())) != names.tolist():
                return None
            X = X.to_numpy() if hasattr(X, "to_numpy") else None
        elif type(X) is list:
            X = np.asarray(X)
        if type(X) is not np.ndarray or X.ndim != 2 or not X.size or X.dtype.kind not in "fiub":
            return None
        if reset:
            self.n_features_in_ = X.shape[1]
        return floats(X) if X.shape[1] == self.n_features_in_ else None

    def __getstate__(self) -> dict[str, Any]:
        return {**super().__getstate__(), "_saved_format": self._pickle_format}

    def __setstate__(self, state: dict[str, Any]) -> None:
        state = dict(state)
        saved = state.pop("_saved_format", None)
        if saved == 1:
            state = self._migrate(self._defaults() | state | {"_checked_settings": None})
        elif saved != self._pickle_format:
            raise ValueError(
                f"This {type(self).__name__} was saved in format {saved}, and this riskviz reads "
                f"formats 1 to {self._pickle_format}. Load it with the version that saved it."
            )
        super().__setstate__(state)

    def _migrate(self, state: dict[str, Any]) -> dict[str, Any]:
        """Today's attributes from those of a format-1 pickle."""
        return state
