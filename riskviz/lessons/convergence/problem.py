"""What the views share: the sliders, the streams, the runs and their optimum."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.data.ridge import FEATURES, ridge_population, ridge_stream
from riskviz.learn.cvar_objective import objective
from riskviz.learn.cvar_optimum import Optimum, cvar_optimum
from riskviz.learn.cvar_sgd import Path, cvar_sgd, plain_sgd
from riskviz.lessons.kit import Number, Settings, marks

STEPS, RUNS, POINTS = 4_000, 16, 2_048
CHECKPOINTS = np.arange(0, STEPS + 1, 40)
LABEL_ERROR = 40.0  # of a label that a visitor corrupts
STEP_AXIS = marks.axis("step n", 0, STEPS)

PARAMETERS = (
    Number(
        "tail_fraction",
        "α tail fraction",
        0.2,
        "The share of worst losses whose mean is minimised. At 1, that is the plain mean.",
        0.02,
        1,
        valid=(0.001, 1),
    ),
    Number(
        "step_size",
        "β step size",
        0.0015,
        "How far θ moves on a tail sample, before the factor 1/α. Larger is faster and noisier.",
        0.0001,
        0.05,
        valid=(1e-8, 100),
    ),
    Number(
        "threshold_step",
        "γ threshold step",
        0.0005,
        "How fast the threshold t moves towards the VaR. Larger is faster and noisier.",
        0.00002,
        0.05,
        valid=(1e-8, 100),
    ),
    Number(
        "ridge",
        "λ ridge",
        0.1,
        "The penalty λ‖θ‖² inside the loss. It makes the loss strongly convex, with μ = 2λ.",
        0.01,
        0.3,
        zero=True,
        valid=(0, 100),
    ),
)
CONTROLS = tuple(parameter.name for parameter in PARAMETERS)

population = lru_cache(maxsize=4)(ridge_population)


@lru_cache(maxsize=RUNS + 4)
def stream(seed: int, run: int = 0, features: int = FEATURES) -> tuple[NDArray, NDArray]:
    return ridge_stream(STEPS, (seed, run), features)


def corrupted(rows: tuple[NDArray, NDArray], at: Sequence[int]) -> tuple[NDArray, NDArray]:
    X, y = rows
    errors = np.zeros(len(y))
    errors[list(at)] = LABEL_ERROR
    return X, y + errors


@lru_cache(maxsize=512)
def optimum(
    tail_fraction: float, ridge: float, features: int = FEATURES, points: int = POINTS
) -> Optimum:
    return cvar_optimum(*population(points, features), tail_fraction, ridge)


def train(settings: Settings, rows: tuple[NDArray, NDArray], checkpoints: ArrayLike) -> Path:
    chosen = {name: settings[name] for name in CONTROLS}
    return _blanked_after_blow_up(cvar_sgd(*rows, checkpoints=checkpoints, **chosen))


def train_plain(settings: Settings, rows: tuple[NDArray, NDArray], checkpoints: ArrayLike) -> Path:
    chosen = {name: settings[name] for name in ("step_size", "ridge")}
    return _blanked_after_blow_up(plain_sgd(*rows, checkpoints=checkpoints, **chosen))


def divergence_notice(settings: Settings, *paths: Path) -> str:
    """Why and when CV@R-SGD blew up on any of these paths, or nothing if it did not."""
    lost = [path.steps[np.isnan(path.threshold)] for path in paths]
    if not (starts := [steps[0] for steps in lost if len(steps)]):
        return ""
    which = f" in {len(starts)} of {len(paths)} runs" if len(paths) > 1 else ""
    gain = settings["step_size"] / settings["tail_fraction"]
    return (
        f"CV@R-SGD diverged{which}, by step {min(starts):,}. A tail sample moves θ by "
        f"β/α = {gain:.2g} times its gradient, which overshoots and leaves a larger error. "
        "Lower β step size or raise α tail fraction."
    )


@dataclass(frozen=True)
class Runs:
    """The same settings on `RUNS` streams."""

    settings: Settings
    paths: list[Path]
    best: Optimum
    gaps: NDArray  # (runs, checkpoints): G(θ, t) − G*, NaN after a blow-up
    notice: str


def many_runs(settings: Settings, corrupt: Sequence[int] = ()) -> Runs:
    problem = settings["tail_fraction"], settings["ridge"]
    streams = (corrupted(stream(settings["seed"], run), corrupt) for run in range(RUNS))
    paths = [train(settings, rows, CHECKPOINTS) for rows in streams]
    best, points = optimum(*problem), population(POINTS, FEATURES)
    # G* is the minimum on these same points, so only rounding can take a gap below zero.
    values = np.array([objective(*points, path.theta, path.threshold, *problem) for path in paths])
    gaps = np.maximum(values - best.value, 1e-12)
    return Runs(settings, paths, best, gaps, divergence_notice(settings, *paths))


def moment(frame: int) -> str:
    return f"step {CHECKPOINTS[frame]:,} of {STEPS:,}"


def _blanked_after_blow_up(path: Path) -> Path:
    """NaN from the first checkpoint by which the mean loss was far above that of θ = 0."""
    lost = np.logical_or.accumulate(~(path.total_loss <= 1e3 * path.steps))
    path.theta[lost] = path.threshold[lost] = np.nan
    return path
