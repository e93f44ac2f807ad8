"""Proposition 1 of the poster: the set-restricted PL inequality, along a run."""

from dataclasses import dataclass

import numpy as np

from riskviz.learn.cvar_objective import TailView
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import CHECKPOINTS, STEP_AXIS, STEPS
from riskviz.lessons.convergence.theorem import along, lowest_ratio, strong_convexity
from riskviz.lessons.kit import Figure, Picture, Score, Settings, View, marks


@dataclass(frozen=True)
class Inequality:
    mu: float
    tail: TailView
    notice: str


def run(settings: Settings) -> Inequality:
    path = problem.train(settings, problem.stream(settings["seed"], 0), CHECKPOINTS)
    notice = problem.divergence_notice(settings, path)
    return Inequality(strong_convexity(settings), along(settings, path), notice)


def draw(run: Inequality, frame: int) -> Picture:
    steps, slope, room = (a[: frame + 1] for a in (CHECKPOINTS, run.tail.slope, run.tail.room))
    sides = Figure(
        "The Polyak–Łojasiewicz (PL) inequality on the tail A = {ℓ > t}",
        [
            marks.line(steps, slope, "½‖E[∇ℓ | A]‖²", marks.BLUE, ghost=True),
            marks.line(steps, run.mu * room, "μ (E[ℓ | A] − ℓ*(A))", marks.ORANGE, dash="dot"),
        ],
        STEP_AXIS,
        marks.axis("", 1e-6, 1e4, log=True),
    )
    allowed = Figure(
        "The largest μ that the inequality allows",
        [
            marks.line(steps, slope / room, "on the path", marks.BLUE, ghost=True),
            marks.line([0, STEPS], [run.mu] * 2, "μ = 2λ", marks.ORANGE, dash="dot"),
        ],
        STEP_AXIS,
        marks.axis("μ", 0.01, 100, log=True),
    )
    checked = np.count_nonzero(~np.isnan(run.tail.slope))
    held = np.count_nonzero(run.tail.slope >= run.mu * run.tail.room)
    lowest = lowest_ratio(run.tail)
    return Picture(
        {"sides": sides, "allowed": allowed},
        f"Proposition 1 holds at {held} of the {checked} checkpoints that have a tail: wherever "
        "the tail's mean loss has far to fall, its gradient is steep. It promises "
        f"μ = {run.mu:.3g}, and this path would allow {lowest:.2g}.",
        [Score("μ promised", run.mu), Score("lowest μ on the path", lowest, ".2g")],
        notice=run.notice,
        moment=problem.moment(frame),
    )


VIEW = View(
    name="pl",
    label="PL inequality",
    question="Why is the rate linear, when G is not strongly convex?",
    controls=problem.CONTROLS,
    grid=("sides allowed",),
    run=run,
    draw=draw,
    frames=len(CHECKPOINTS),
    tries=(
        "Lower λ: the promised μ falls, but the spread of x keeps the true one up.",
        "Raise β: θ jitters further from the tail's minimum, and both sides rise together.",
    ),
    presets={
        "Weak ridge": {"ridge": 0.01},
        "Large steps": {"step_size": 0.008},
    },
)
