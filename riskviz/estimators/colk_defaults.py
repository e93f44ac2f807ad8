"""How the COLK estimators choose what is left "auto". docs/colk.md gives the reasons."""

import math
from dataclasses import fields
from functools import cached_property
from typing import Any

import numpy as np

from riskviz.estimators.colk_passes import make_passes
from riskviz.learn.colk import Learner, Settings

T = dict(
    step=0.25,
    hstep=0.5,
    eps=0.3,
    heps=0.3,
    ridge=1.0,
    hridge=0.5,
    width=1.5,
    steps=30000,
    maxp=30,
    pts=300,
    z=1.0,
    psteps=6000,
    ppass=8,
    cstep=0.1,
    csteps=150000,
)
PILOT_ROWS = 4000
FOLDS = 4
HELD_OUT = 800  # Folds are run until this many rows have been scored.
STRIDE = 1.6  # between the bandwidths tried
STREAM_ROWS = 10_000  # A stream's ridge is that of a table this long.


def spread(deviations: np.ndarray) -> float:
    """The root mean square, with the largest tenth pulled in so that no outlier can move it."""
    sizes = np.abs(deviations[deviations != 0])
    if not len(sizes):
        return 1.0
    ceiling = np.quantile(sizes, 0.9, method="lower")
    return float(ceiling * np.sqrt(np.mean((np.minimum(sizes, ceiling) / ceiling) ** 2)))


class Survey:
    """Training rows as the learner sees them, and facts about them, each found on first use.

    No fact depends on a setting, so changing one setting leaves the others' choices alone.
    """

    def __init__(self, X: np.ndarray, y: np.ndarray, n_classes: int) -> None:
        self.X, self.y, self.n_classes = X, y, n_classes

    @cached_property
    def unit(self) -> float:
        return 1.0 if self.n_classes else spread(self.y)

    @cached_property
    def _sample(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """X, y and fold numbers. Folds are thin slices, so that near-copies of a row share one."""
        rng = np.random.default_rng(0)
        rows = rng.choice(len(self.X), min(len(self.X), PILOT_ROWS), replace=False)
        X = self.X[rows]
        position = (X - X[0]) @ rng.normal(size=X.shape[1])
        slices = np.round(100 * position / spread(position - np.median(position)))
        return X, self.y[rows], np.unique(slices, return_inverse=True)[1] % FOLDS

    def _held_out_errors(self, bandwidth: float) -> np.ndarray:
        """Absolute residuals or hinge losses of short fits, on rows that they have not seen."""
        X, y, folds = self._sample
        errors: list[float] = []
        for fold in range(folds.max() + 1):
            held = folds == fold
            seen = ~held if not held.all() else held
            rows = int(seen.sum())
            loss = "hinge" if self.n_classes else "huber"
            given = {"loss": loss, "bandwidth": bandwidth, "risk_weight": 0.0, "max_points": 100}
            settings = choose(given, self, rows, noise=0.3 * self.unit)
            learner = Learner(settings, X.shape[1], self.n_classes)
            passes = min(math.ceil(T["psteps"] / rows), T["ppass"])
            make_passes(learner, X[seen], y[seen], passes, seed=0, cutoff=None)
            model = learner.model()
            if self.n_classes:
                errors.extend(model.losses(X[held], y[held]))
            else:
                errors.extend(np.abs(model.predict(X[held]) - y[held]))
            if len(errors) >= HELD_OUT:
                break
        return np.array(errors)

    def _score(self, errors: np.ndarray) -> np.ndarray:
        """Errors clipped, so that outliers cannot decide between bandwidths."""
        clipped = np.minimum(errors / self.unit, 2.0)
        return clipped if self.n_classes else clipped**2

    @cached_property
    def pilot(self) -> tuple[float, float]:
        """The bandwidth and the noise level.

        The search starts from SVC's usual bandwidth, and goes on while held-out rows clearly gain.
        """
        X = self._sample[0]
        best = math.sqrt((X - X[0]).var(axis=0).sum() / 2) or 1.0
        errors = self._held_out_errors(start := best)
        for stride, tries in ((1 / STRIDE, 8), (STRIDE, 1)):
            for power in range(1, tries + 1):
                bandwidth = start * stride**power
                rival = self._held_out_errors(bandwidth)
                gain = self._score(errors) - self._score(rival)
                doubt = T["z"] * gain.std() / math.sqrt(len(gain))
                if gain.mean() > doubt:
                    best, errors = bandwidth, rival
                elif gain.mean() <= -doubt:
                    break
            if best != start:
                break
        return best, max(spread(errors), 0.05 * self.unit)


def choose(
    given: dict[str, Any], survey: Survey, rows: int | None, noise: float | None = None
) -> Settings:
    """Settings for a table of `rows` rows, or a stream (None). What is not given is chosen."""
    names = {field.name for field in fields(Settings)}
    chosen = {name: value for name, value in given.items() if name in names and value != "auto"}
    loss, features = chosen["loss"], survey.X.shape[1]
    gaussian = chosen.get("kernel", "gaussian") == "gaussian"

    def noise_level() -> float:
        return noise or survey.pilot[1]

    chosen.setdefault("average", rows is not None or "step_size" not in chosen)
    chosen.setdefault("risk_cap", 1.0 if loss == "huber" else None)
    if "max_points" not in chosen:
        few = 100 if features <= 3 else T["pts"]
        chosen["max_points"] = 1000 if "compression_budget" in chosen else few
    if gaussian and "bandwidth" not in chosen:
        chosen["bandwidth"] = survey.pilot[0]
    if loss == "huber" and "huber_width" not in chosen:
        chosen["huber_width"] = T["width"] * noise_level()

    height = 1.0 if gaussian else _polynomial_height(survey.X, chosen)
    if "step_size" not in chosen:
        chosen["step_size"] = _safe_step(chosen, survey) / height
    if "ridge" not in chosen:
        share = (
            T["hridge"] if loss == "hinge" else 2 * T["ridge"] * (noise_level() / survey.unit) ** 2
        )
        chosen["ridge"] = height * share / (rows or STREAM_ROWS)
    if "compression_budget" not in chosen:
        slope = T["heps"] if loss == "hinge" else 2 * T["eps"] * noise_level()
        chosen["compression_budget"] = chosen["step_size"] * slope * math.sqrt(height)
    return Settings(**chosen, when_full="drop_cheapest")


def choose_passes(settings: Settings, rows: int) -> int:
    if settings.cvar_limit is not None:
        return min(math.ceil(T["csteps"] / rows), 400)
    return min(math.ceil(T["steps"] / rows), T["maxp"])


def _polynomial_height(X: np.ndarray, chosen: dict[str, Any]) -> float:
    """A κ(x, x) that few rows exceed by much."""
    heights = (np.einsum("ij,ij->i", X, X) + chosen["kernel_offset"]) ** chosen["degree"]
    return float(max(heights.mean(), heights.max() / 4)) or 1.0


def _safe_step(chosen: dict[str, Any], survey: Survey) -> float:
    """α for κ(x, x) = 1, small enough for the largest weight that a row's slope can get."""
    if chosen["loss"] == "hinge":
        if chosen.get("cvar_limit") is not None:
            return min(T["cstep"] * chosen["tail_fraction"], T["hstep"])
        return T["hstep"] / (1 + 2 * chosen["risk_weight"])
    boost = chosen["risk_cap"]
    if boost is None:
        boost = 2 * chosen["risk_weight"] * np.abs(survey.y).max() ** 2
    return float(min(T["step"], 0.5 / (1 + boost)))
