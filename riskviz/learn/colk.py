"""COLK and POLK: kernel learning from a stream, on a dictionary that stays small.

>>> X = np.random.default_rng(0).random((2000, 1))
>>> run = train(COLKSettings(bandwidth=0.2), X, np.sin(6 * X[:, 0]))
>>> run.status, run.model.predict([[0.25]]).round(1)
('ok', array([1.]))
"""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from operator import itemgetter
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskviz.learn import dictionary
from riskviz.learn.colk_loop import HISTORY, STATE, Sample, Status, learn_rows
from riskviz.learn.colk_model import Model, as_rows, as_targets
from riskviz.learn.colk_settings import COLKSettings
from riskviz.learn.jit import floats
from riskviz.learn.risk import check_weights
from riskviz.learn.risk_rules import Trackers

Settings = COLKSettings  # its short name, for code that has no lesson's `Settings` beside it

_STATUSES = [status.name.lower() for status in Status]
_PROGRESS = ("steps", *Trackers._fields)  # what a model shares with the state
_progress_of = itemgetter(*map(list(STATE.fields or ()).index, _PROGRESS))


@dataclass(frozen=True)
class Step:
    """One step laid open. Its trackers are those of `after`."""

    before: Model
    after: Model
    loss: float  # ℓ(z)
    previous_loss: float  # ℓ(z′), from before f learnt from z′
    weight: float  # w
    boost: float  # u
    bump: np.ndarray  # (outputs,): the height added at x
    previous_bump: np.ndarray  # (outputs,): the height added at x′
    dropped_rows: np.ndarray  # stream rows of the points dropped, in order; x and x′ may be two
    error: float  # ‖f before compression − f after‖


class Learner:
    """COLK's state. Any chunking of a stream gives the same model, bit for bit.

    `status` is "ok", "diverged" or "full". Once it is not "ok" no more rows are learnt, `steps`
    says how many were, and the model is the last sound one.
    """

    def __init__(self, settings: COLKSettings, n_features: int, n_classes: int = 0) -> None:
        if settings.loss == "hinge" and n_classes < 2:
            raise ValueError(f"The hinge loss needs at least 2 classes, not {n_classes}.")
        self.settings = settings
        self._outputs = n_classes if settings.loss == "hinge" else 1
        self._state = np.zeros(1, STATE)
        self._f = dictionary.allocate(n_features, self._outputs * (1 + settings.average), 32)
        self._sample, self._previous = (
            Sample(*map(np.zeros, (n_features, self._outputs, self._outputs))) for _ in range(2)
        )

    @classmethod
    def starting_from(cls, model: Model) -> "Learner":
        """Go on from a model, such as a batch fit. It becomes both f and f's average."""
        learner = cls(model.settings, model.dictionary.shape[1], model.weights.shape[1])
        weights = np.tile(model.weights, 1 + model.settings.average)
        state = {name: getattr(model, name) for name in _PROGRESS}
        state["largest_target"] = np.abs(model.scores(model.dictionary)).max(initial=0)
        learner._load(model.dictionary, weights, model.rows, state)
        return learner

    def _load(self, points: np.ndarray, weights: np.ndarray, rows: np.ndarray, state: dict) -> None:
        if not len(points) == len(weights) == len(rows) or weights.shape[1] != len(self._f.weights):
            raise ValueError("A model needs one row number, and one weight an output, a point.")
        self._f = dictionary.allocate(points.shape[1], weights.shape[1], len(rows) + 2)
        rows = np.array(rows, np.int64)
        dictionary.fill(self.settings.packed, self._f, floats(points), floats(weights), rows)
        for name, value in state.items():
            self._state[name] = value

    @property
    def steps(self) -> int:
        return int(self._state["steps"][0])

    @property
    def status(self) -> str:
        return _STATUSES[self._state["status"][0]]

    @property
    def forced_steps(self) -> int:
        """The number of steps on which the dictionary limit overspent ε."""
        return int(self._state["forced_steps"][0])

    def learn(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> np.ndarray:
        """One update a row, in order. Returns a record of each step taken, as in `Run.history`."""
        X, y = self.checked(X, y)
        counts = floats(check_weights(sample_weight, len(X), allow_all_zero=True))
        history = np.empty(len(X), HISTORY)
        return history[: self.take_steps(X, y, counts, history)]

    def checked(self, X: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        X = as_rows(X, len(self._sample.x))
        y = as_targets(y, len(X), self._outputs)
        if not (np.isfinite(X).all() and np.isfinite(y).all()):
            raise ValueError("X and y must not hold NaN or infinity.")
        return X, y

    def take_steps(self, *rows: np.ndarray) -> int:
        """On `checked` X and y, their sample weights, and a history to fill. Returns how many."""
        state = self.settings.packed, self._state, self._f, self._sample, self._previous
        done = learn_rows(*state, *rows)
        if done == len(rows[0]) or self.status != "ok":
            return done
        self._f = dictionary.enlarged(self._f)
        return done + self.take_steps(*(each[done:] for each in rows))

    def model(self) -> Model:
        """A copy of f as it stands: its running average, if the settings ask for that."""
        f, size = self._f, self._f.tally["count"][0]
        return Model(
            self.settings,
            f.points[:, :size].T.copy(),
            f.weights[-self._outputs :, :size].T.copy(),
            f.rows[:size].copy(),
            *_progress_of(self._state.item()),
        )

    def step(self, x: ArrayLike, y: float) -> Step | None:
        """Learn one row and report its workings; None if the run has stopped or diverges here."""
        before, previous_slope = self.model(), self._previous.slope.copy()
        previous_loss = float(self._state["previous_loss"][0])
        history = self.learn(np.reshape(x, (1, -1)), [y])
        if not len(history):
            return None
        loss, weight, boost = history[["loss", "weight", "boost"]].item()
        s, tally = self.settings, self._f.tally[0]
        alpha = s.step_size * (1 + before.steps / s.decay_offset) ** -s.step_decay
        return Step(
            before,
            self.model(),
            loss,
            previous_loss,
            weight,
            boost,
            bump=-alpha * weight * self._sample.slope,
            previous_bump=alpha * boost * previous_slope,
            dropped_rows=self._f.dropped_rows[: tally["drops"]].copy(),
            error=float(np.sqrt(tally["spent"])),
        )

    def resume(self) -> None:
        """Accept rows again after a stop."""
        self._state["status"] = Status.OK

    def copy(self) -> "Learner":
        twin = copy.copy(self)
        twin._state = self._state.copy()
        twin._f = dictionary.Dictionary(*map(np.copy, self._f))
        twin._sample = Sample(*map(np.copy, self._sample))
        twin._previous = Sample(*map(np.copy, self._previous))
        return twin

    def saved(self) -> dict[str, Any]:
        """The state as plain numbers and arrays, without the factor that grows as points²."""
        f, size = self._f, self._f.tally["count"][0]
        return {
            "settings": asdict(self.settings),
            "state": {name: self._state[name].item() for name in STATE.names or ()},
            "outputs": self._outputs,
            "previous": self._previous.x.copy(),
            "previous_slope": self._previous.slope.copy(),
            **{name: getattr(f, name)[..., :size].copy() for name in ("points", "weights", "rows")},
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Learner":
        """The same model, bit for bit. Further learning agrees to rounding."""
        if "previous_slope" not in saved:
            saved = _from_format_1(saved)
        learner = cls(COLKSettings(**saved["settings"]), len(saved["previous"]), saved["outputs"])
        learner._previous.x[:] = saved["previous"]
        learner._previous.slope[:] = saved["previous_slope"]
        learner._load(saved["points"].T, saved["weights"].T, saved["rows"], saved["state"])
        return learner


def _from_format_1(saved: dict[str, Any]) -> dict[str, Any]:
    """It kept no slope for z′, so the next step goes without one, as a first step does."""
    old = saved["state"]
    state = {name: old[name] for name in ("status", *_PROGRESS)}
    state |= {"forced_steps": old["forced"], "largest_target": old["reach"]}
    return saved | {"state": state, "previous_slope": 0}


@dataclass(frozen=True)
class Run:
    """A pass over a stream. If it stopped early, it did so after `model.steps` rows."""

    status: str  # "ok", "diverged" or "full"
    model: Model  # the last sound one
    snapshots: list[Model]  # one a checkpoint; those after a stop repeat the last sound model
    # For each step: loss, weight, boost, mean_loss, threshold, multiplier and dictionary_size.
    history: np.recarray

    @property
    def sizes(self) -> np.ndarray:
        return self.history["dictionary_size"]


def train(
    settings: COLKSettings,
    X: ArrayLike,
    y: ArrayLike,
    checkpoints: Sequence[int] | np.ndarray = (),
    n_classes: int | None = None,
) -> Run:
    """Learn from f = 0, with a snapshot after each of the ascending row counts `checkpoints`."""
    X, y = floats(X), floats(y)
    if n_classes is None:
        n_classes = max(int(y.max(initial=0)) + 1, 2) if settings.loss == "hinge" else 0
    learner = Learner(settings, X.shape[-1], n_classes)
    history, snapshots = np.empty(len(X), HISTORY), []
    rows = *learner.checked(X, y), np.ones(len(X)), history
    for stop in (*checkpoints, None):
        chunk = slice(learner.steps, stop)
        learner.take_steps(*(each[chunk] for each in rows))
        snapshots.append(learner.model())
    taken: Any = history[: learner.steps].view(np.recarray)
    return Run(learner.status, snapshots[-1], snapshots[:-1], taken)
