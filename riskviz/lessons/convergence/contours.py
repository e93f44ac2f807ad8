"""Both learners' paths on the problem with two weights, over the contours of the CV@R."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray

from riskviz.data.ridge import true_theta
from riskviz.learn.cvar_sgd import Path
from riskviz.learn.risk import cvar
from riskviz.lessons.convergence import problem
from riskviz.lessons.kit import Figure, Settings, marks

FEATURES, POINTS = 2, 512
TRUE = true_theta(FEATURES)
LEVELS = 0.02 * 2.5 ** np.arange(8)  # heights above the minimum
BOUNDS = (-1.5, 1.0), (-0.1, 2.3)
AXES = marks.axis("θ₁", *BOUNDS[0], showgrid=False), marks.axis("θ₂", *BOUNDS[1], showgrid=False)
# Closer together at first, where the paths move fastest.
PATH_STEPS = np.r_[0:200:4, 200 : problem.STEPS + 1 : 20]


class Map(NamedTuple):
    minima: NDArray  # of the mean loss, then of the CV@R
    contours: NDArray  # (points, 2), broken by NaN
    plain: Path
    ours: Path


def run(settings: Settings) -> Map:
    rows, ridge = problem.stream(settings["seed"], 0, FEATURES), settings["ridge"]
    plain = problem.train_plain(settings["step_size"], ridge, rows, PATH_STEPS)
    ours = problem.train(settings, rows, PATH_STEPS)
    return Map(*_landscape(settings["tail_fraction"], ridge), plain, ours)


@lru_cache(maxsize=64)
def _landscape(tail_fraction: float, ridge: float) -> tuple[NDArray, NDArray]:
    neutral, best = (problem.optimum(a, ridge, FEATURES, POINTS) for a in (1.0, tail_fraction))
    # The squared error grows as ‖θ − θ₀‖², so one CV@R in each direction gives them all.
    X, angles = problem.population(POINTS, FEATURES)[0], np.linspace(0, np.pi, 60, endpoint=False)
    unit = [cvar((X @ [np.cos(a), np.sin(a)]) ** 2, tail_fraction) for a in angles]
    first, second = np.meshgrid(*(np.linspace(low, high, 80) for low, high in BOUNDS))
    away = first - TRUE[0] + 1j * (second - TRUE[1])
    error = np.abs(away) ** 2 * np.interp(np.angle(away), angles, unit, period=np.pi)
    risk = error + ridge * (first**2 + second**2)
    lines = contour_generator(first, second, risk).multi_lines(best.value + LEVELS)
    broken = [np.r_[line, [[np.nan] * 2]] for level in lines for line in level]
    return np.array([neutral.theta, best.theta]), np.concatenate([np.empty((0, 2)), *broken])


def figure(chart: Map, frame: int) -> Figure:
    shown, minima, rings = problem.CHECKPOINTS[frame] >= PATH_STEPS, chart.minima, chart.contours
    plain, ours = chart.plain.theta[shown].T, chart.ours.theta[shown].T
    traces = [
        marks.line(rings[:, 0], rings[:, 1], "", marks.faded(marks.GREY, 0.7), width=1),
        marks.line(plain[0], plain[1], "plain SGD", marks.RISK_NEUTRAL, dash="dot"),
        marks.line(ours[0], ours[1], "CV@R-SGD", marks.RISK_AWARE, width=2, ghost=True),
        marks.dots(plain[0, -1:], plain[1, -1:], "", marks.RISK_NEUTRAL, symbol="square", size=14),
        marks.dots(ours[0, -1:], ours[1, -1:], "", marks.RISK_AWARE, size=16),
        marks.dots(minima[:1, 0], minima[:1, 1], "least mean", marks.INK, symbol="cross", size=9),
        marks.dots(minima[1:, 0], minima[1:, 1], "least CV@R", marks.INK, symbol="star", size=10),
        marks.dots(TRUE[:1], TRUE[1:], "true θ₀", marks.INK, symbol="circle-open", size=9),
    ]
    return Figure("With only two weights: paths, and contours of the CV@R", traces, *AXES)
