"""COLK and POLK: kernel learning from a stream, on a dictionary that stays small.

>>> X = np.random.default_rng(0).random((2000, 1))
>>> run = train(Settings(bandwidth=0.2), X, np.sin(6 * X[:, 0]))
>>> run.status, run.model.predict([[0.25]]).round(1)
('ok', array([1.]))
"""

import copy
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskviz.learn import colk_loop, dictionary, kernels, losses
from riskviz.learn.colk_settings import Settings

__all__ = ["Learner", "Model", "Run", "Settings", "Step", "train"]


def _floats(values: ArrayLike) -> np.ndarray:
    """The one kind of array that the compiled code is built for."""
    return np.require(values, np.float64, ["C", "W", "A", "E"])


def _rows(X: ArrayLike, features: int) -> np.ndarray:
    X = _floats(X)
    if X.ndim != 2 or X.shape[1] != features:
        raise ValueError(f"X must have the shape (rows, {features}), not {X.shape}.")
    return X


def _targets(y: ArrayLike, rows: int, outputs: int) -> np.ndarray:
    y = _floats(y)
    if y.shape != (rows,):
        raise ValueError(f"y must have the shape ({rows},), not {y.shape}.")
    if outputs > 1 and not ((y >= 0) & (y < outputs) & (y == np.floor(y))).all():
        raise ValueError(f"The hinge loss needs whole labels from 0 to {outputs - 1}.")
    return y


@dataclass(frozen=True)
class Model:
    """f = Σ weights[i] κ(dictionary[i], ·), as it stood after `steps` rows."""

    settings: Settings
    dictionary: np.ndarray  # (points, features)
    weights: np.ndarray  # (points, outputs): one output for regression, else one a class
    rows: np.ndarray  # (points,): the row of the stream that each point came from
    steps: int = 0
    mean_loss: float = 0.0  # g
    threshold: float = 0.0  # t
    multiplier: float = 0.0  # ν

    def scores(self, X: ArrayLike) -> np.ndarray:
        """f(X), as (rows, outputs)."""
        X = _rows(X, self.dictionary.shape[1])
        out = np.empty((len(X), self.weights.shape[1]))
        points, weights = _floats(self.dictionary), _floats(self.weights)
        kernels.expand(self.settings.packed_kernel, points, weights, X, out)
        return out

    def predict(self, X: ArrayLike) -> np.ndarray:
        """f(X) for regression, and the class with the highest score for the hinge loss."""
        scores = self.scores(X)
        return scores.argmax(axis=1) if self.settings.loss == "hinge" else scores[:, 0]

    def losses(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """The training loss ℓ of each row."""
        scores = self.scores(X)
        out = np.empty(len(scores))
        losses.sample_losses(scores, _targets(y, *scores.shape), self.settings.width, out)
        return out


@dataclass(frozen=True)
class Step:
    """One step laid open. g is `before.mean_loss`, then `after.mean_loss`."""

    before: Model
    after: Model
    loss: float  # ℓ(z)
    previous_loss: float  # ℓ(z′)
    boost: float  # u
    bump: np.ndarray  # (outputs,): the weight added at x
    previous_bump: np.ndarray  # (outputs,): the weight added at x′
    dropped_rows: np.ndarray  # stream rows of the points dropped, in order; this row may be one
    dropped_costs: np.ndarray  # the squared error of each drop
    error: float  # ‖f before compression − f after‖, the root of their sum
    step_size: float  # α, β and ε at this step
    tracking_rate: float
    compression_budget: float


class Learner:
    """COLK's state. Any chunking of a stream gives the same model, bit for bit.

    `status` is "ok", "diverged" or "full". Once it is not "ok" no more rows are learnt, `steps`
    says how many were, and the model is the last sound one.
    """

    def __init__(self, settings: Settings, n_features: int, n_classes: int = 0) -> None:
        if settings.loss == "hinge" and n_classes < 2:
            raise ValueError(f"The hinge loss needs at least 2 classes, not {n_classes}.")
        self.settings = settings
        self._outputs = n_classes if settings.loss == "hinge" else 1
        self._state = np.zeros(1, colk_loop.STATE)
        self._previous = np.zeros(n_features)
        self._bumps = np.zeros((3, self._outputs))
        self._use(dictionary.allocate(n_features, self._outputs * (1 + settings.average), 32))

    def _use(self, points: dictionary.Dictionary) -> None:
        self._dictionary = points
        self._scratch = np.zeros((3, len(points.rows)))

    @property
    def steps(self) -> int:
        return int(self._state["steps"][0])

    @property
    def status(self) -> str:
        return colk_loop.STATUSES[self._state["status"][0]]

    @property
    def forced_steps(self) -> int:
        """The number of steps on which the dictionary limit overspent ε."""
        return int(self._state["forced"][0])

    @property
    def misses(self) -> np.ndarray:
        """With the Huber loss and `average`: a histogram of recent y − f(x), over MISSES."""
        return self._state["misses"][0].copy()

    def learn(self, X: ArrayLike, y: ArrayLike) -> np.ndarray:
        """One update a row, in order. Returns the dictionary size after each step taken."""
        X = _rows(X, len(self._previous))
        y = _targets(y, len(X), self._outputs)
        if not (np.isfinite(X).all() and np.isfinite(y).all()):
            raise ValueError("X and y must not hold NaN or infinity.")
        sizes, done = np.empty(len(X), np.int32), 0
        while self.status == "ok":
            done += colk_loop.run(
                self.settings.packed,
                self.settings.packed_kernel,
                self._state,
                self._dictionary,
                self._previous,
                self._bumps,
                self._scratch,
                X[done:],
                y[done:],
                sizes[done:],
            )
            if done == len(X) or self.status != "ok":
                break
            self._use(dictionary.enlarged(self._dictionary))
        return sizes[:done]

    def model(self) -> Model:
        """A copy of f as it stands: its running average, if the settings ask for that."""
        d, state = self._dictionary, self._state[0]
        size = d.tally["size"][0]
        return Model(
            self.settings,
            d.points[:, :size].T.copy(),
            d.weights[-self._outputs :, :size].T.copy(),
            d.rows[:size].copy(),
            *(state[name].item() for name in ("steps", "mean_loss", "threshold", "multiplier")),
        )

    def step(self, x: ArrayLike, y: float) -> Step | None:
        """Learn one row and report its workings; None if the run has stopped or diverges here."""
        before = self.model()
        if not len(self.learn(np.reshape(x, (1, -1)), [y])):
            return None
        state, tally = self._state[0], self._dictionary.tally[0]
        rows, costs = self._dictionary.dropped[:, : tally["drops"]].copy()
        names = "loss", "previous_loss", "boost", "step_size", "tracking_rate", "compression_budget"
        return Step(
            before,
            self.model(),
            bump=self._bumps[0].copy(),
            previous_bump=self._bumps[1].copy(),
            dropped_rows=rows.astype(int),
            dropped_costs=costs,
            error=float(np.sqrt(tally["spent"])),
            **{name: state[name].item() for name in names},
        )

    def resume(self) -> None:
        """Accept rows again after a stop."""
        self._state["status"] = colk_loop.OK

    def copy(self) -> "Learner":
        twin = copy.copy(self)
        twin._state, twin._previous = self._state.copy(), self._previous.copy()
        twin._bumps = self._bumps.copy()
        twin._use(dictionary.Dictionary(*(array.copy() for array in self._dictionary)))
        return twin

    def saved(self) -> dict[str, Any]:
        """The state as plain numbers and arrays, without the factor that grows as points²."""
        d = self._dictionary
        size = d.tally["size"][0]
        return {
            "settings": asdict(self.settings),
            "state": {name: self._state[name][0].tolist() for name in colk_loop.STATE.names or ()},
            "outputs": self._outputs,
            "previous": self._previous.copy(),
            **{name: getattr(d, name)[..., :size].copy() for name in ("points", "weights", "rows")},
        }

    @classmethod
    def restored(cls, saved: dict[str, Any]) -> "Learner":
        """The same model, bit for bit. Further learning agrees to rounding."""
        settings = Settings(**saved["settings"])
        learner = cls(settings, len(saved["previous"]), saved["outputs"])
        learner._previous[:] = saved["previous"]
        for name, value in saved["state"].items():
            learner._state[name] = value
        points, rows = saved["points"], saved["rows"]
        gram = Model(settings, points.T, np.eye(len(rows)), rows).scores(points.T)
        learner._use(dictionary.rebuilt(points, saved["weights"], rows, gram))
        return learner


@dataclass(frozen=True)
class Run:
    """A pass over a stream. If it stopped early, it did so after `model.steps` rows."""

    status: str  # "ok", "diverged" or "full"
    model: Model  # the last sound one
    snapshots: list[Model]  # one a checkpoint; those after a stop repeat the last sound model
    sizes: np.ndarray  # the dictionary size after each step taken


def train(
    settings: Settings,
    X: ArrayLike,
    y: ArrayLike,
    checkpoints: Sequence[int] | np.ndarray = (),
    n_classes: int | None = None,
) -> Run:
    """Learn from f = 0, with a snapshot after each of the ascending row counts `checkpoints`."""
    X, y = _floats(X), _floats(y)
    if n_classes is None:
        n_classes = max(int(y.max(initial=0)) + 1, 2) if settings.loss == "hinge" else 0
    learner = Learner(settings, X.shape[-1], n_classes)
    snapshots, sizes = [], []
    for stop in (*checkpoints, None):
        sizes.append(learner.learn(X[learner.steps : stop], y[learner.steps : stop]))
        snapshots.append(learner.model())
    return Run(learner.status, snapshots[-1], snapshots[:-1], np.concatenate(sizes))
