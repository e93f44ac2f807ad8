"""How the COLK estimators follow a stream.

The scaling and the automatic settings come from a warm-up: each time the rows so far double, the
estimator starts over on them. So the model depends on the rows, and not on how calls cut them up.
"""

from dataclasses import replace

import numpy as np

from riskviz.estimators import robust
from riskviz.estimators.colk_fit import TableCOLK
from riskviz.estimators.colk_steps import Values, needs_search, step_settings
from riskviz.learn.colk import Learner

WARM_UP = 2048  # rows; afterwards the stream is reviewed each time that this many more have come
REVIEWED = 256  # the latest rows, which such a review looks at
STALE = 1.4  # If their errors have grown by this factor, the steps have not kept up,
FRESH = 64  # and a new warm-up begins with this many of them.
_FIXED = ("kernel", "bandwidth", "relevance", "degree", "kernel_offset", "loss", "standardize")


class StreamingCOLK(TableCOLK):
    def _follow(self, X: np.ndarray, y: np.ndarray, weights: np.ndarray) -> None:
        """Learn checked and encoded rows. A failure leaves the model as it was."""
        if not len(X):
            return
        rows, given = np.concatenate([X, y[:, None], weights[:, None]], axis=1), self._parameters()
        if "_learner" not in self.__dict__:
            self._given, self._streaming = given, True
            if given["standardize"] or needs_search(given):
                self._begin(seen=0)
            else:
                self._begin(seen=WARM_UP)
                self._start_steps(X[:1], y[:1], weights[:1])
        elif not self._streaming or given != self._given:
            self._retune(given)
        elif len(rows) > 1 or self._seen < WARM_UP or self._due() == 1:
            self._learner = self._learner.copy()  # One plain step is all or nothing by itself.
        reviews = len(rows) >= self._due()
        while len(rows):
            # Of the doublings that these rows reach, only the last leaves a trace.
            last_doubling = min(2 ** ((self._seen + len(rows)).bit_length() - 1), WARM_UP)
            due = max(self._due(), last_doubling - self._seen)
            self._take(rows[:due], review=len(rows) >= due)
            rows = rows[due:]
        if reviews:
            self._warn_of_limit()

    def _begin(self, seen: int) -> None:
        self._seen, self._heaviest = seen, 0.0
        self._recent = np.empty((0, self.n_features_in_ + 2))  # X, target and weight

    def _due(self) -> int:
        """The rows to go until the next review."""
        if self._seen < WARM_UP:
            return 2 ** self._seen.bit_length() - self._seen
        return WARM_UP - self._seen % WARM_UP

    def _take(self, rows: np.ndarray, review: bool) -> None:
        self._seen += len(rows)
        warming = self._seen <= WARM_UP
        to_go = 0 if review else self._due()
        kept = WARM_UP if warming else REVIEWED - to_go  # the rows that the next review needs
        self._recent = np.concatenate([self._recent, rows])[-kept:] if kept > 0 else rows[:0].copy()
        if not (warming and review):
            self._learn(rows)
        if warming and (review or self._learner.status == "diverged"):
            self._start_over()  # A few rows can give a wild scale.
        self._check_run()
        if review and not warming and self._given["step_size"] == "auto" and self._is_stale():
            self._seen, self._recent = FRESH, self._recent[-FRESH:]
            self._start_over()
        if review:
            self._measure_limit(*_columns(self._recent), doubt=2)

    def _learn(self, rows: np.ndarray) -> None:
        X, y, weights = _columns(rows)
        self._scaling = self._scaling.covering(X)
        heaviest = np.maximum(np.maximum.accumulate(weights), self._heaviest)
        self._heaviest = float(heaviest[-1])
        if self._given["step_size"] == "auto":  # That step is safe for a weight of at most 1.
            weights = weights / heaviest
        self._learner.learn(self._scaling.features(X), self._scaling.targets(y), weights)

    def _start_over(self) -> None:
        X, y, weights = _columns(self._recent)
        self._heaviest = float(weights.max())
        if self._given["step_size"] == "auto":
            self._solve(X, y, weights)
        else:
            self._start_steps(X, y, weights)
            self._learn(self._recent)

    def _is_stale(self) -> bool:
        """Whether the latest errors are well above those of the warm-up, or those of a constant."""
        X, y, _ = _columns(self._recent)
        X, y = self._scaling.features(X), self._scaling.targets(y)
        usual = max(self._found["noise"], self._found.get("error", 0))
        if self.loss == "hinge":
            return robust.spread(np.sqrt(self._model().losses(X, y))) > STALE * max(usual, 0.3)
        usual = min(usual, STALE * robust.spread(y - y.mean()) or usual)
        return robust.spread(self._model().predict(X) - y) > STALE * max(usual, 1e-9)

    def _retune(self, given: Values) -> None:
        """Take up changed parameters, or a stream's own settings after `fit`."""
        model = self._model()
        for name in _FIXED:
            if given[name] != self._given[name]:
                raise ValueError(f"{name} cannot change during a stream. Call fit, or use a clone.")
        if not self._streaming:
            self._begin(seen=WARM_UP)
        self._given, self._streaming = given, True
        if needs_search(given):  # If there was no search, the losses so far tell the noise.
            self._found = {"noise": abs(model.mean_loss) ** 0.5} | self._found
        settings = step_settings(given, self._found, stream=True)
        if settings.average == model.settings.average:
            self._learner = self._learner.copy()
            self._learner.settings = settings
        else:
            self._learner = Learner.starting_from(replace(model, settings=settings))
        self._publish(settings, passes=self.n_passes_)


def _columns(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """X, the targets and the weights."""
    return rows[:, :-2], rows[:, -2], rows[:, -1]
