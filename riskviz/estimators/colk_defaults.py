"""How the COLK estimators choose what is left "auto". docs/colk.md lists the rules."""

import math
from dataclasses import fields
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from riskviz.estimators.colk_passes import make_passes
from riskviz.estimators.robust import spread
from riskviz.learn.colk import Learner, Settings

PILOT_ROWS = 4000
PILOT_STEPS = 6000
FOLDS = 4
HELD_OUT = 1200  # Folds are run until this many rows have been scored.
STRIDE = 1.6  # between the bandwidths tried
STREAM_ROWS = 10_000  # A stream's ridge is that of a table this long.
SETTING_NAMES = frozenset(field.name for field in fields(Settings))


class Pilot(NamedTuple):
    """What short fits tell about a table."""

    bandwidth: float
    noise: float  # a typical held-out residual or hinge loss
    tails: float = 1.0  # from 1 to 4: how heavy the tails of the predictions are


class Survey:
    """Training rows as the learner sees them, and facts about them, each found on first use.

    No fact depends on a setting, so the cells of a sweep share them.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, n_classes: int) -> None:
        self.X, self.y, self.n_classes = X, y, n_classes
        self.most_passes = 8  # of a pilot fit

    @cached_property
    def unit(self) -> float:
        """The size of a typical target."""
        return 1.0 if self.n_classes else spread(self.y)

    @cached_property
    def pilot(self) -> Pilot:
        """Try narrower bandwidths, and failing that wider ones, while held-out rows may gain."""
        X = self._sample[0]
        rows, features = X.shape
        # SVC's usual bandwidth, narrowed where there are many rows for so few features.
        start = math.sqrt((X - X[0]).var(axis=0).sum() / 2) or 1.0
        start *= max(rows / 100, 1) ** (-1 / (3 + features**2))
        best, (errors, predictions) = 0, self._held_out(start)
        # With many features a pilot's small dictionary flatters a wide kernel's classes.
        wider = [1, 2, 3] if not self.n_classes else [1] if features <= 3 else []
        for powers in (range(-1, -9, -1), wider):
            for power in powers if best == 0 else ():
                rival = self._held_out(start * STRIDE**power)
                gain = self._penalty(errors) - self._penalty(rival[0])
                doubt = gain.std() / math.sqrt(len(gain))
                # More tries bring more luck. But on a short table a smoother regression gets the
                # benefit of the doubt, since it also bridges the gaps between far-out rows.
                smoother = power > 0 and not self.n_classes and rows < 1000
                if gain.mean() > (
                    -0.5 * doubt if smoother else doubt * math.sqrt(abs(power - best))
                ):
                    best, (errors, predictions) = power, rival
                elif gain.mean() <= -doubt:
                    break
        bandwidth = start * STRIDE**best
        if self.n_classes:
            return Pilot(bandwidth, float(np.minimum(errors, 2).mean()))
        tails = np.mean((predictions / spread(predictions)) ** 2)
        return Pilot(bandwidth, max(spread(errors), 0.05 * self.unit), float(np.clip(tails, 1, 4)))

    @cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """X, y and fold numbers. Folds are thin slices, so that near-copies of a row share one."""
        rng = np.random.default_rng(0)
        rows = rng.choice(len(self.X), min(len(self.X), PILOT_ROWS), replace=False)
        X = self.X[rows]
        position = (X - X[0]) @ rng.normal(size=X.shape[1])
        slices = np.round(100 * position / spread(position - np.median(position)))
        return X, self.y[rows], np.unique(slices, return_inverse=True)[1] % FOLDS

    def _held_out(self, bandwidth: float) -> np.ndarray:
        """Errors (absolute residuals or hinge losses) and predictions, on rows not trained on."""
        X, y, folds = self._sample
        given = {
            "loss": "hinge" if self.n_classes else "huber",
            "risk_weight": 0,
            "max_points": 100,
        }
        results = np.empty((2, 0))
        for fold in range(folds.max() + 1):
            held = folds == fold
            seen = held if held.all() else ~held
            rows = int(seen.sum())
            settings = choose(given, self, rows, Pilot(bandwidth, 0.3 * self.unit))
            learner = Learner(settings, X.shape[1], self.n_classes)
            passes = min(math.ceil(PILOT_STEPS / rows), self.most_passes)
            make_passes(learner, X[seen], y[seen], passes, seed=0, cutoff=None)
            model = learner.model()
            guesses = model.predict(X[held])
            errors = model.losses(X[held], y[held]) if self.n_classes else abs(guesses - y[held])
            results = np.hstack([results, [errors, guesses]])
            if results.shape[1] >= HELD_OUT:
                break
        return results

    def _penalty(self, errors: np.ndarray) -> np.ndarray:
        """Mistakes, or a Huber loss: an outlier adds the same to every bandwidth's."""
        if self.n_classes:
            return (errors >= 1).astype(float)
        sizes = np.minimum(errors / self.unit, 1000)
        clipped = np.minimum(sizes, 2)
        return clipped * (2 * sizes - clipped)


def choose(
    given: dict[str, Any], survey: Survey, rows: int | None, guess: Pilot | None = None
) -> Settings:
    """Settings for a table of `rows` rows, or a stream (None). What is not given is chosen.

    The pilot fits run only if a choice needs them. They themselves go by a `guess`.
    """
    chosen = {name: v for name, v in given.items() if name in SETTING_NAMES and v != "auto"}
    loss, features = chosen["loss"], survey.X.shape[1]
    gaussian = chosen.get("kernel") != "polynomial"
    height = 1.0 if gaussian else _polynomial_height(survey.X, chosen)

    def pilot() -> Pilot:
        return guess or survey.pilot

    # Given steps, a given budget and the squared loss leave a stream's recursion as it is written.
    chosen.setdefault("average", rows is not None or "step_size" not in chosen)
    cap = 0.25 if rows is None else 1.0  # A stream sets no outliers aside, so u must spare them.
    chosen.setdefault("risk_cap", cap if loss == "huber" else None)
    many = min(max(4 * features * survey.n_classes, 300), 700 if rows is None else 2000)
    enough = 100 if features <= 3 else many
    chosen.setdefault("max_points", 1000 if "compression_budget" in chosen else enough)

    if gaussian and "bandwidth" not in chosen:
        chosen["bandwidth"] = pilot().bandwidth
    if loss == "huber" and "huber_width" not in chosen:
        chosen["huber_width"] = 1.8 * pilot().noise * pilot().tails
    if "step_size" not in chosen:
        step = _safe_step(chosen, survey)
        chosen["step_size"] = step / height
        if rows is None and loss == "squared" and given["risk_cap"] == "auto":
            chosen["risk_cap"] = 0.5 / step - 1  # Later rows may be wilder than any seen.
    if "ridge" not in chosen:
        if loss == "hinge":  # Classes that overlap in few dimensions need the most smoothing.
            strength = 0.2 + 5 * pilot().noise * min(2 / features, 1) ** 2
        else:
            strength = 1.2 * (pilot().noise / survey.unit) ** 2
        chosen["ridge"] = strength * height / (rows or STREAM_ROWS)
    if "compression_budget" not in chosen:
        # A share of a typical step's norm. Points are cheap in few dimensions, so keep more.
        slope = 0.4 if loss == "hinge" else 0.05 * min(features, 6) * pilot().noise
        chosen["compression_budget"] = chosen["step_size"] * slope * math.sqrt(height)
    return Settings(**chosen, when_full="drop_cheapest")


def choose_passes(settings: Settings, rows: int) -> int:
    steps, most = (20_000, 30) if settings.cvar_limit is None else (80_000, 400)
    return min(math.ceil(steps / rows), most)


def _polynomial_height(X: np.ndarray, chosen: dict[str, Any]) -> float:
    """A κ(x, x) that no row exceeds by much."""
    with np.errstate(over="ignore"):
        heights = (np.einsum("ij,ij->i", X, X) + chosen["kernel_offset"]) ** chosen["degree"]
    if not np.isfinite(heights.sum()):
        raise ValueError(f"The kernel overflows on these rows. Lower degree={chosen['degree']}.")
    slack = 1 if chosen["loss"] == "squared" else 4  # A bounded slope survives an overshoot.
    return float(max(heights.mean(), heights.max() / slack)) or 1.0


def _safe_step(chosen: dict[str, Any], survey: Survey) -> float:
    """α for κ(x, x) = 1, small enough for the largest weight that a row's slope can get."""
    if chosen["loss"] == "hinge":
        free = chosen.get("cvar_limit") is None
        return (0.5 if free else 0.12 * chosen["tail_fraction"]) / (1 + 2 * chosen["risk_weight"])
    boost = chosen["risk_cap"]
    if boost is None:
        boost = 4 * chosen["risk_weight"] * np.abs(survey.y).max() ** 2  # twice its size at f = 0
    return float(min(0.25, 0.5 / (1 + boost)))
