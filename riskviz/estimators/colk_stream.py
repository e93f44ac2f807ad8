"""How the COLK estimators follow a stream.

The scaling and the automatic settings come from a warm-up: each time the rows so far double, the
estimator starts over on them. So the model depends on the rows, and not on how calls cut them up.
"""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from riskviz.estimators import base
from riskviz.estimators.colk_choices import Request
from riskviz.estimators.colk_fit import TableCOLK
from riskviz.estimators.colk_table import spread
from riskviz.learn.colk import Learner

WARM_UP = 2048  # rows
BETWEEN_REVIEWS, REVIEWED = 512, 256  # Afterwards, so often, a review looks at the latest so many.
STALE = 1.4  # If their errors have grown by this factor, a new warm-up begins with them.
_FIXED = ("kernel", "bandwidth", "relevance", "degree", "kernel_offset", "loss", "standardize")


class StreamingCOLK(TableCOLK):
    @base.all_or_nothing
    def partial_fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> Self:
        """One update a row, in order. Any chunking of the rows gives the same model."""
        self._check_settings()
        X, y = self._check_rows(X, y, reset="_learner" not in self.__dict__)
        X, y, weights = self._weighted(X, y, sample_weight, stream=True)
        if not len(X):
            return self
        rows, request = np.concatenate([X, y[:, None], weights[:, None]], axis=1), self._requested()
        if "_learner" not in self.__dict__:
            self._request, self._recent, self._seen, self._heaviest = request, rows[:0], 0, 0.0
            if not (request.standardize or request.needs_search):  # There is nothing to warm up.
                self._seen = WARM_UP
                self._start(X[:1], y[:1], weights[:1], solve=False)
        elif not self._seen or request != self._request:
            self._retune(request)
        elif len(rows) > 1 or self._seen < WARM_UP or (self._seen + 1) % BETWEEN_REVIEWS == 0:
            self._learner = self._learner.copy()  # One plain step is all or nothing by itself.
        while len(rows):
            # Of the doublings that these rows reach, only the last leaves a trace.
            doubling = 2 ** ((self._seen + len(rows)).bit_length() - 1)
            period = WARM_UP if self._seen < WARM_UP else BETWEEN_REVIEWS
            end = (self._seen // period + 1) * period
            due = (doubling if self._seen < doubling < end else end) - self._seen
            self._take(rows[:due], review=len(rows) >= due)
            if 0 <= len(rows) - due < period:  # the call's last review
                self._check_limit(*_columns(self._recent))
            rows = rows[due:]
        return self

    def _take(self, rows: np.ndarray, review: bool) -> None:
        self._seen += len(rows)
        warming = self._seen <= WARM_UP
        needed = WARM_UP if warming else REVIEWED - (-self._seen % BETWEEN_REVIEWS)
        self._recent = np.concat([self._recent, rows])[-needed:] if needed > 0 else rows[:0].copy()
        if not (warming and review):
            self._learn(rows)
        if warming and (review or self._learner.status == "diverged"):
            self._start_over()  # A few rows can give a wild scale.
        self._check_run()
        if review and not warming and self._request.step_size == "auto" and self._is_stale():
            self._seen = REVIEWED
            self._start_over()

    def _learn(self, rows: np.ndarray) -> None:
        X, y, weights = _columns(rows)
        low, high = self._range
        if self._request.standardize and np.count_nonzero((low > X) | (high < X)):
            self._range = np.minimum(low, X.min(axis=0)), np.maximum(high, X.max(axis=0))
        if self._heaviest <= 1 and not np.count_nonzero(weights - 1):
            self._heaviest, weights = 1.0, None
        elif self._request.step_size == "auto":  # That step is safe for a weight of at most 1.
            heaviest = np.maximum(np.maximum.accumulate(weights), self._heaviest)
            self._heaviest, weights = float(heaviest[-1]), weights / heaviest
        X, y = self._scaled(X, y)
        self._furthest = max(self._furthest, abs(y).max())
        self._learner.learn(X, y, weights)

    def _start_over(self) -> None:
        X, y, weights = _columns(self._recent)
        self._heaviest = float(weights.max())
        self._start(X, y, weights, solve=self._request.step_size == "auto")
        if self._request.step_size != "auto":
            self._learn(self._recent)

    def _is_stale(self) -> bool:
        """Whether the rows since are unlike the warm-up's: in a feature, scale or errors."""
        X, y = self._scaled(*_columns(self._recent)[:2])
        if np.count_nonzero(X[:, self._constant], axis=0).max(initial=0) > REVIEWED / 100:
            return True
        usual = max(self._found.noise**2, self._found.fitted_loss) ** 0.5
        if self.loss == "hinge":
            return self._model().losses(X, y).mean() ** 0.5 > STALE * max(usual, 0.3)
        if self._seen == 2 * WARM_UP and 0 < self._furthest < 0.5:  # A wild target set the scale.
            return True
        constant = STALE * y.clip(-1e9, 1e9).std()
        return spread(self._model().predict(X) - y) > STALE * min(usual, constant or usual)

    def _retune(self, request: Request) -> None:
        """Take up changed parameters, or a stream's own settings after `fit`."""
        model = self._model()
        for name in _FIXED:
            if getattr(request, name) != getattr(self._request, name):
                raise ValueError(f"{name} cannot change during a stream. Call fit, or use a clone.")
        if not self._seen:
            self._seen, self._heaviest = WARM_UP, 0.0
        if not self._found.knows_noise and model.mean_loss:  # The losses so far tell it.
            self._found = replace(self._found, noise=abs(model.mean_loss) ** 0.5, knows_noise=True)
        settings = request.step_settings(
            self._found, model.dictionary / self._found.relevance, stream=True
        )
        self._request, self._learner = request, self._learner.copy()
        self._learner.settings = settings
        if settings.average != model.settings.average:
            self._learner = Learner.starting_from(replace(model, settings=settings))
        self._publish(settings, passes=self.n_passes_)


def _columns(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, Any]:
    """X, the targets and the weights."""
    return rows[:, :-2], rows[:, -2], rows[:, -1]
