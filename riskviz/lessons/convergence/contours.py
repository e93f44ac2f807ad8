"""Both learners' paths on the two-parameter problem, over the contours of each objective."""

from functools import lru_cache
from math import dist
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.data.ridge import true_theta
from riskviz.learn.cvar_sgd import Path
from riskviz.learn.risk import cvar
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import CHECKPOINTS, STEPS
from riskviz.lessons.kit import Figure, Picture, Score, Settings, View, marks

FEATURES, POINTS = 2, 1_024
LEVELS = 0.02 * 2.5 ** np.arange(8)  # heights above the minimum
ANGLES = np.linspace(-np.pi, np.pi, 181)
# Closer together at first, where the paths move fastest.
PATH_STEPS = np.unique(np.r_[np.arange(0, 200, 4), np.arange(200, STEPS + 1, 20)])
TRUE = true_theta(FEATURES)
AXES = marks.axis("θ₁", -1.5, 1, showgrid=False), marks.axis("θ₂", -0.1, 2.3, showgrid=False)


class Landscape(NamedTuple):
    """The CV@R of the loss over θ. With α = 1 it is the mean."""

    best: NDArray
    contours: NDArray  # (2, points), broken by NaN


class Journeys(NamedTuple):
    settings: Settings
    mean: Landscape
    tail: Landscape
    plain: Path
    ours: Path


def _directions(angles: NDArray) -> NDArray:
    return np.array([np.cos(angles), np.sin(angles)])


@lru_cache(maxsize=64)
def _unit_risks(tail_fraction: float) -> NDArray:
    """The CV@R of the squared error one unit from θ₀, at each of `ANGLES`."""
    X, _ = problem.population(POINTS, FEATURES)
    half = [cvar(errors**2, tail_fraction) for errors in _directions(ANGLES[:90]).T @ X.T]
    return np.array([*half, *half, half[0]])


def risk(theta: NDArray, tail_fraction: float, ridge: float) -> NDArray:
    """The CV@R of the loss at θ = (theta[0], theta[1]). The error's part grows as ‖θ − θ₀‖²."""
    first, second = theta[0] - TRUE[0], theta[1] - TRUE[1]
    unit = np.interp(np.arctan2(second, first), ANGLES, _unit_risks(tail_fraction))
    return (first**2 + second**2) * unit + ridge * (theta[0] ** 2 + theta[1] ** 2)


@lru_cache(maxsize=64)
def landscape(tail_fraction: float, ridge: float) -> Landscape:
    best = problem.optimum(tail_fraction, ridge, FEATURES, POINTS)
    # The risk is convex, so each ray from the optimum crosses each level once.
    rays, radii = _directions(ANGLES), np.linspace(0, 3, 40) ** 2
    along = risk(best.theta[:, None, None] + rays[..., None] * radii, tail_fraction, ridge)
    rises = np.sqrt(np.maximum(along - best.value, 0))
    reach = np.array([np.interp(np.sqrt(LEVELS), rise, radii) for rise in rises]).T
    rings = best.theta[:, None, None] + rays[:, None] * reach
    broken = np.pad(rings, ((0, 0), (0, 0), (0, 1)), constant_values=np.nan)
    return Landscape(best.theta, broken.reshape(2, -1))


def run(settings: Settings) -> Journeys:
    rows, ridge = problem.stream(settings["seed"], 0, FEATURES), settings["ridge"]
    plain = problem.train_plain(settings["step_size"], ridge, rows, PATH_STEPS)
    maps = landscape(1.0, ridge), landscape(settings["tail_fraction"], ridge)
    return Journeys(settings, *maps, plain, problem.train(settings, rows, PATH_STEPS))


def draw(journeys: Journeys, frame: int) -> Picture:
    settings, mean, tail, shown = *journeys[:3], CHECKPOINTS[frame] >= PATH_STEPS
    plain, ours = journeys.plain.theta[shown].T, journeys.ours.theta[shown].T
    paths = [
        marks.line(plain[0], plain[1], "plain SGD", marks.RISK_NEUTRAL, dash="dot"),
        marks.line(ours[0], ours[1], "CV@R-SGD", marks.RISK_AWARE, width=2, ghost=True),
        marks.dots(plain[0, -1:], plain[1, -1:], "", marks.RISK_NEUTRAL, symbol="square", size=14),
        marks.dots(ours[0, -1:], ours[1, -1:], "", marks.RISK_AWARE, size=16),
        marks.dots(TRUE[:1], TRUE[1:], "true θ₀", marks.INK, symbol="x", size=9),
    ]

    def figure(title: str, best: NDArray, rings: NDArray) -> Figure:
        contours = marks.line(rings[0], rings[1], "", marks.faded(marks.GREY, 0.7), width=1)
        minimum = marks.dots(best[:1], best[1:], "minimum", marks.INK, symbol="star", size=10)
        return Figure(f"Contours of the {title}", [contours, *paths, minimum], *AXES)

    mean_pull, tail_pull = dist(mean.best, TRUE), dist(tail.best, TRUE)
    why = ": large errors count for more in the tail, while the penalty is the same on every sample"
    return Picture(
        {"mean": figure("mean loss", *mean), "cvar": figure("CV@R of the loss", *tail)},
        "Both learners start at θ = 0 with the same β, and each aims at its own minimum. The ridge "
        f"pulls the mean's minimum {mean_pull:.2f} away from the true weights θ₀, and the CV@R's "
        f"{tail_pull:.2f}{why if round(tail_pull, 2) < round(mean_pull, 2) else ''}.",
        [
            Score("between the two minima", dist(tail.best, mean.best), ".2f"),
            Score("CV@R-SGD to its minimum", dist(ours[:, -1], tail.best), ".2f"),
            Score("plain SGD to its minimum", dist(plain[:, -1], mean.best), ".2f"),
        ],
        notice=problem.divergence_notice(settings, journeys.ours),
        moment=problem.moment(frame),
    )


VIEW = View(
    name="contours",
    label="Paths",
    question="Where does each learner go, when the model has only two weights?",
    controls=problem.CONTROLS,
    grid=("mean cvar",),
    run=run,
    draw=draw,
    equations=problem.EQUATIONS,
    slider=("tail_fraction", ()),
    frames=len(CHECKPOINTS),
    tries=(
        "Raise α to 1: the two maps and the two paths become one.",
        "Raise λ to pull the minima apart. At 0 both are θ₀.",
        "Raise β to see the path jitter round its minimum.",
    ),
    presets={
        "Strong ridge": {"ridge": 0.3},
        "Far tail": {"tail_fraction": 0.05},
        "Jitter": {"step_size": 0.02},
    },
)
