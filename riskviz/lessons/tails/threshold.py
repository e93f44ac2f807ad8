"""CV@R as the minimum over a threshold."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.lessons import kit
from riskviz.lessons.kit import Figure, Goal, Picture, Score, marks
from riskviz.lessons.tails import samples
from riskviz.lessons.tails.samples import LIMIT, SameMean

THRESHOLDS = np.linspace(0, LIMIT, 111)
AXES = {"x": marks.axis("t threshold", 0, LIMIT), "y": marks.axis("G(t)", 8, 30)}


def objective(pair: SameMean, thresholds: ArrayLike) -> NDArray:
    """G(t) = t + E(Z − t)₊/α for the shocks, at each t."""
    excess = np.maximum(np.subtract.outer(pair.shocks.losses, thresholds), 0).mean(axis=0)
    return thresholds + excess / pair.settings["tail_fraction"]


def draw(pair: SameMean, frame: int) -> Picture:
    alpha, t, shocks = pair.settings["tail_fraction"], pair.settings["threshold"], pair.shocks
    value, above = float(objective(pair, t)), float(np.mean(shocks.losses > t))
    ts = np.sort(np.r_[THRESHOLDS, shocks.var])
    yours = marks.within(marks.dots([t], [value], "your t", marks.BLUE, size=13), **AXES)
    traces = [
        marks.line(ts, objective(pair, ts), "G(t)", shocks.colour, ghost=True),
        marks.dots([shocks.var], [shocks.cvar], "(VaR, CV@R)", marks.INK, symbol="star", size=12),
        yours,
        marks.off_scale(yours),
    ]
    bars = [*samples.histogram(shocks, 0, t), samples.upright(t, 0, "your t", colour=marks.BLUE)]
    advice = f"{'Raise' if above > alpha else 'Lower'} t to go downhill."
    if _at_the_bottom(pair)[0].met:
        advice = "You are at the bottom, whose height is the CV@R."
    return Picture(
        {
            "objective": Figure("The curve G(t)", traces, AXES["x"], AXES["y"]),
            "losses": samples.losses_figure("The losses Z, filled in above t", bars, 1),
        },
        f"G is t, plus 1/α times the mean amount by which a loss exceeds t. It is least where the "
        f"share above t is α. Here that share is {above:.1%}. {advice}",
        [Score("G at your t", value, ".2f"), Score("CV@R", shocks.cvar, ".2f")],
    )


def _at_the_bottom(pair: SameMean) -> list[Goal]:
    height = float(objective(pair, pair.settings["threshold"])) - pair.shocks.cvar
    return [
        Goal(Score("G above its minimum", height, ".2f"), at_most=0.02),
        Goal(Score("α", pair.settings["tail_fraction"]), at_most=0.05),
    ]


VIEW = kit.View(
    name="threshold",
    label="Find the VaR",
    question="How can minimising over a threshold give the mean of a tail?",
    controls=("threshold", "tail_fraction", "shock_chance", "shock_size"),
    grid=("objective losses",),
    run=samples.run,
    draw=draw,
    equations=(
        samples.LOSS,
        r"G(t) = t + \mathbb{E}(Z - t)_+ / \alpha",
        r"\text{slope} = 1 - P(Z > t) / \alpha",
        r"\mathrm{CV@R} = \text{the least } G(t)",
    ),
    slider=("threshold", [fifths / 5 for fifths in range(30, 101)]),
    poke=samples.POKE,
    tries=(
        "Drag t to reach the bottom. Then read the share above it.",
        "Set α equal to p, 0.1: the bottom is nearly flat, so many t do as well.",
    ),
    presets={"Flat bottom": {"tail_fraction": 0.1}, "Half the losses": {"tail_fraction": 0.5}},
    challenges=(
        kit.Challenge(
            "With α at most 0.05, reach the bottom of G.", _at_the_bottom, {"threshold": 15.3}
        ),
    ),
)
