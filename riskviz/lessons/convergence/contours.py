"""Both learners' paths on the problem with two weights, over the contours of the CV@R."""

from functools import lru_cache

import numpy as np
from contourpy import contour_generator
from numpy.typing import NDArray

from riskviz.data.ridge import true_theta
from riskviz.learn.risk import cvar
from riskviz.lessons.convergence import problem
from riskviz.lessons.kit import Figure, Settings, marks

FEATURES, POINTS = 2, 512
TRUE = true_theta(FEATURES)
LEVELS = 0.02 * 2.5 ** np.arange(8)  # heights above the minimum
BOUNDS = (-1.5, 1.0), (-0.1, 2.3)
AXES = marks.axis("θ₁", *BOUNDS[0], showgrid=False), marks.axis("θ₂", *BOUNDS[1], showgrid=False)


@lru_cache(maxsize=64)
def rings(tail_fraction: float, ridge: float) -> NDArray:
    """The contours' points, as two rows broken by NaN."""
    # The squared error grows as ‖θ − θ₀‖², so one CV@R in each direction gives them all.
    X, angles = problem.population(POINTS, FEATURES)[0], np.linspace(0, np.pi, 60, endpoint=False)
    unit = [cvar((X @ [np.cos(a), np.sin(a)]) ** 2, tail_fraction) for a in angles]
    first, second = np.meshgrid(*(np.linspace(low, high, 80) for low, high in BOUNDS))
    away = first - TRUE[0] + 1j * (second - TRUE[1])
    error = np.abs(away) ** 2 * np.interp(np.angle(away), angles, unit, period=np.pi)
    risk = error + ridge * (first**2 + second**2)
    lowest = problem.optimum(tail_fraction, ridge, POINTS, FEATURES).value
    lines = contour_generator(first, second, risk).multi_lines(lowest + LEVELS)
    broken = [np.r_[line, [[np.nan] * 2]] for level in lines for line in level]
    return np.concatenate([np.empty((0, 2)), *broken]).T


def figure(settings: Settings, plain: NDArray, ours: NDArray) -> Figure:
    """`plain` and `ours` are the weights so far, as two rows."""
    alpha, ridge = settings["tail_fraction"], settings["ridge"]
    lines = rings(alpha, ridge)
    mean, best = (problem.optimum(a, ridge, POINTS, FEATURES).theta for a in (1.0, alpha))
    traces = [
        marks.line(lines[0], lines[1], "", marks.faded(marks.GREY, 0.7), width=1),
        marks.line(plain[0], plain[1], "plain SGD", marks.RISK_NEUTRAL, dash="dot"),
        marks.line(ours[0], ours[1], "CV@R-SGD", marks.RISK_AWARE, width=2, ghost=True),
        marks.dots(mean[:1], mean[1:], "least mean", marks.INK, symbol="cross", size=10),
        marks.dots(best[:1], best[1:], "least CV@R", marks.INK, symbol="star", size=11),
        marks.dots(TRUE[:1], TRUE[1:], "true θ₀", marks.INK, symbol="circle-open", size=9),
    ]
    return Figure("A map of two weights, with rings of equal CV@R", traces, *AXES)
