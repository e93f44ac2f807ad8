"""What the views share: the sliders, the streams, the runs and their optimum."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.data.ridge import FEATURES, ridge_population, ridge_stream
from riskviz.learn.cvar_objective import objective
from riskviz.learn.cvar_optimum import Optimum, cvar_optimum
from riskviz.learn.cvar_sgd import Path, cvar_sgd, plain_sgd
from riskviz.learn.errors import diverged
from riskviz.lessons.kit import Condition, Number, Settings, marks, words
from riskviz.settings import CVAR_SGD

STEPS, RUNS, POINTS = 4_000, 16, 2_048
CHECKPOINTS = np.arange(0, STEPS + 1, 40)
LABEL_ERROR = 40.0  # of a label that a visitor corrupts
STEP_AXIS = marks.axis("step n", 0, STEPS)

PARAMETERS = (
    Number.of(CVAR_SGD["tail_fraction"], 0.02, 1, valid=(0.001, 1)),
    Number.of(CVAR_SGD["step_size"], 0.0001, 0.05, valid=(1e-8, 100)),
    Number.of(CVAR_SGD["threshold_step"], 0.00002, 0.05, valid=(1e-8, 100)),
    Number.of(CVAR_SGD["ridge"], 0.01, 0.3, zero=True, valid=(0, 100)),
)
CONTROLS = tuple(parameter.name for parameter in PARAMETERS)
LOSS = r"\ell = (y - \theta^\top x)^2 + \lambda \|\theta\|^2"
UPDATES = (
    r"A = 1 \text{ if } \ell > t \text{, else } 0",
    r"t \leftarrow t - \gamma (1 - A / \alpha)",
    r"\theta \leftarrow \theta - (\beta / \alpha) A \nabla \ell",
)
EQUATIONS = LOSS, r"G = t + \mathbb{E}(\ell - t)_+ / \alpha", *UPDATES

Rows = tuple[NDArray, NDArray]
population = lru_cache(maxsize=4)(ridge_population)


@lru_cache(maxsize=RUNS + 4)
def stream(seed: int, run: int = 0, features: int = FEATURES) -> Rows:
    return ridge_stream(STEPS, (seed, run), features)


def corrupted(rows: Rows, at: Sequence[int]) -> Rows:
    X, y = rows[0], rows[1].copy()
    y[list(at)] += LABEL_ERROR
    return X, y


@lru_cache(maxsize=512)
def optimum(
    tail_fraction: float, ridge: float, features: int = FEATURES, points: int = POINTS
) -> Optimum:
    return cvar_optimum(*population(points, features), tail_fraction, ridge)


def train(settings: Settings, rows: Rows, checkpoints: ArrayLike) -> Path:
    chosen = {name: settings[name] for name in CONTROLS}
    return _blanked(cvar_sgd(*rows, checkpoints=checkpoints, **chosen), rows)


def train_plain(step_size: float, ridge: float, rows: Rows, checkpoints: ArrayLike) -> Path:
    path = plain_sgd(*rows, checkpoints=checkpoints, step_size=step_size, ridge=ridge)
    return _blanked(path, rows)


def _blanked(path: Path, rows: Rows) -> Path:
    """NaN from the first checkpoint by which the errors, as one vector, had blown up."""
    lost = diverged(np.sqrt(path.total_loss), np.abs(rows[1]).max())
    path.theta[lost] = path.threshold[lost] = path.total_loss[lost] = path.updates[lost] = np.nan
    return path


def divergence_notice(settings: Settings, *paths: Path) -> str:
    """Why and when CV@R-SGD blew up on any of these paths, or nothing if it did not."""
    lost = [path.steps[np.isnan(path.threshold)] for path in paths]
    if not (starts := [steps[0] for steps in lost if len(steps)]):
        return ""
    which = f" in {len(starts)} of {len(paths)} runs" if len(paths) > 1 else ""
    gain = words.number(settings["step_size"] / settings["tail_fraction"], ".2g")
    return (
        f"CV@R-SGD diverged{which}, by step {min(starts):,}. A tail sample moves θ by "
        f"β/α = {gain} times its gradient, which overshoots and leaves a larger error. "
        "Lower β step size or raise α tail fraction."
    )


class Gaps(NamedTuple):
    """The same settings on `RUNS` streams."""

    settings: Settings
    path: Path  # on the first stream
    best: Optimum
    each: NDArray  # (runs, checkpoints): G(θ, t) − G*, NaN after a blow-up
    mean: NDArray
    notice: str

    @property
    def final(self) -> float:
        return float(self.mean[-20:].mean())


def gaps(settings: Settings, corrupt: Sequence[int] = ()) -> Gaps:
    posed = settings["tail_fraction"], settings["ridge"]
    streams = (corrupted(stream(settings["seed"], run), corrupt) for run in range(RUNS))
    paths = [train(settings, rows, CHECKPOINTS) for rows in streams]
    best, points = optimum(*posed), population(POINTS, FEATURES)
    values = np.array([objective(*points, path.theta, path.threshold, *posed) for path in paths])
    # G* is the minimum on these same points, so only rounding can take a gap below zero.
    each = np.maximum(values - best.value, 1e-12)
    return Gaps(settings, paths[0], best, each, each.mean(0), divergence_notice(settings, *paths))


def same_problem(settings: Settings) -> Condition:
    """A challenge about the steps must not be met by posing an easier problem."""
    alpha, ridge = CVAR_SGD["tail_fraction"].default, CVAR_SGD["ridge"].default
    unmoved = (settings["tail_fraction"], settings["ridge"]) == (alpha, ridge)
    return Condition(f"α = {alpha} and λ = {ridge}", unmoved)


def moment(frame: int) -> str:
    return words.moment(CHECKPOINTS[frame], STEPS)
