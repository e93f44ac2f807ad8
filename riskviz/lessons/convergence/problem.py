"""What the views share: the sliders, the streams, the runs and their optimum."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.data.ridge import FEATURES, ridge_population, ridge_stream
from riskviz.learn.cvar_objective import objective
from riskviz.learn.cvar_optimum import Optimum, cvar_optimum
from riskviz.learn.cvar_sgd import Trajectory, cvar_sgd
from riskviz.learn.errors import diverged
from riskviz.lessons.kit import Number, Settings, marks
from riskviz.settings import CVAR_SGD

STEPS, RUNS, POINTS = 4_000, 16, 2_048
CHECKPOINTS = np.arange(0, STEPS + 1, 40)
LABEL_ERROR = 40.0  # of a label that a visitor corrupts
STEP_AXIS = marks.axis("step n", 0, STEPS)
START = "Where in the run to start watching. Early on, nearly every sample is in the tail."
SCORED = "The tail fraction of the CV@R that judges every model. It stays put while α moves."

PARAMETERS = (
    Number.of(CVAR_SGD["tail_fraction"], 0.02, 1, valid=(0.001, 1)),
    Number.of(CVAR_SGD["step_size"], 0.0001, 0.05, valid=(1e-8, 100)),
    Number.of(CVAR_SGD["threshold_step"], 0.00002, 0.05, valid=(1e-8, 100)),
    Number.of(CVAR_SGD["ridge"], 0.01, 0.3, zero=True, valid=(0, 100)),
    Number("first_step", "first step", 2001, START, 1, STEPS - 99, step=100, whole=True),
    Number("scored_fraction", "q scored tail", 0.1, SCORED, 0.02, 0.5, valid=(0.001, 1)),
)
CONTROLS = "tail_fraction", "step_size", "threshold_step", "ridge"
EQUATIONS = (
    r"\ell = (y - \theta^\top x)^2 + \lambda \|\theta\|^2",
    r"G = t + \mathbb{E}(\ell - t)_+ / \alpha",
    r"A = 1 \text{ if } \ell > t \text{, else } 0",
    r"t \leftarrow t - \gamma (1 - A / \alpha)",
    r"\theta \leftarrow \theta - (\beta / \alpha) A \nabla \ell",
)

population = lru_cache(maxsize=4)(ridge_population)
stream = lru_cache(maxsize=RUNS + 4)(ridge_stream)


@lru_cache(maxsize=512)
def optimum(
    tail_fraction: float, ridge: float, points: int = POINTS, features: int = FEATURES
) -> Optimum:
    return cvar_optimum(*population(points, features), tail_fraction, ridge)


def train(settings: Settings, X: NDArray, y: NDArray, checkpoints: ArrayLike) -> Trajectory:
    """NaN from the first checkpoint by which the errors, as one vector, had blown up."""
    path = cvar_sgd(X, y, checkpoints=checkpoints, **{name: settings[name] for name in CONTROLS})
    lost = diverged(np.sqrt(path.total_loss), np.abs(y).max())
    path.theta[lost] = path.threshold[lost] = path.total_loss[lost] = path.updates[lost] = np.nan
    return path


def divergence_notice(*paths: Trajectory) -> str:
    """When and why CV@R-SGD blew up on any of these paths, or nothing if it did not."""
    lost = np.concatenate([path.steps[np.isnan(path.threshold)] for path in paths])
    if not len(lost):
        return ""
    return (
        f"CV@R-SGD diverged by step {lost.min():,}. A tail sample moves θ by β/α times its "
        "gradient, which overshoots. Lower β step size or raise α tail fraction."
    )


class Gaps(NamedTuple):
    """The same settings on `RUNS` streams."""

    settings: Settings
    first: tuple[NDArray, NDArray]  # stream, with any corrupt labels
    path: Trajectory  # on that stream
    best: Optimum
    mean: NDArray  # of G(θ, t) − G* at each checkpoint; NaN after a blow-up
    notice: str
    plain: Trajectory | None = None  # plain SGD on the first stream, where a view compares with it

    @property
    def final(self) -> float:
        return float(self.mean[-20:].mean())


def gaps(settings: Settings, corrupt: Sequence[int] = ()) -> Gaps:
    posed = settings["tail_fraction"], settings["ridge"]
    errors = LABEL_ERROR * np.isin(np.arange(STEPS), corrupt)
    clean = (stream(STEPS, (settings["seed"], run)) for run in range(RUNS))
    streams = [(X, y + errors) for X, y in clean]
    paths = [train(settings, X, y, CHECKPOINTS) for X, y in streams]
    best, points = optimum(*posed), population(POINTS, FEATURES)
    values = [objective(*points, path.theta, path.threshold, *posed) for path in paths]
    # G* is the minimum on these same points, so only rounding can take a gap below zero.
    mean = np.maximum(np.mean(values, axis=0) - best.value, 1e-12)
    return Gaps(settings, streams[0], paths[0], best, mean, divergence_notice(*paths))
