"""CV@R as the minimum over a threshold."""

import numpy as np
from numpy.typing import NDArray

from riskviz.lessons.kit import Challenge, Figure, Picture, Score, View, marks
from riskviz.lessons.tails.samples import LIMIT, POKE, Run, histogram, run

THRESHOLDS = np.linspace(0, LIMIT, 221)


def objective(run: Run, thresholds: NDArray) -> NDArray:
    """t + E(Z − t)₊/α for the shocks, at each t."""
    ranked = np.sort(run.shocks.losses)
    sums_from = np.r_[ranked[::-1].cumsum()[::-1], 0]
    first = np.searchsorted(ranked, thresholds)
    excess = (sums_from[first] - (len(ranked) - first) * thresholds) / len(ranked)
    return thresholds + excess / run.settings["tail_fraction"]


def draw(run: Run, frame: int) -> Picture:
    alpha, t, shocks = run.settings["tail_fraction"], run.settings["threshold"], run.shocks
    value, above = float(objective(run, np.array(t))), float(np.mean(shocks.losses > t))
    thresholds = np.sort(np.r_[THRESHOLDS, shocks.var])
    curve = objective(run, thresholds)
    traces = [
        marks.line(thresholds, curve, "", shocks.colour, ghost=True),
        marks.line([0, LIMIT], [0, LIMIT], "t alone", marks.GREY, dash="dot", width=1.5),
        marks.dots([shocks.var], [shocks.cvar], "(VaR, CV@R)", marks.INK, symbol="star", size=12),
        marks.dots([t], [min(value, 29.5)], "your t", marks.BLUE, size=13),
    ]
    figure = Figure(
        "The curve t + E(Z − t)₊/α",
        traces,
        marks.axis("t threshold", 5, LIMIT),
        marks.axis("", 8, 30),
        pick=lambda trace, point: {"threshold": round(float(traces[trace]["x"][point]), 1)},
    )
    losses = Figure(
        "Losses Z, with those above t shaded",
        [
            *histogram(shocks, 0, t),
            marks.line([shocks.var] * 2, [0, 1], "VaR", dash="dash", width=1.5),
            marks.line([t, t], [0, 1], "your t", marks.BLUE),
        ],
        marks.axis("loss Z", 5, LIMIT),
        marks.axis("", 0, 1, visible=False),
    )
    if _at_minimum(run):
        advice = f"This is the bottom, to within 0.02: its height is the CV@R, {shocks.cvar:.2f}."
    else:
        advice = f"So {'raise' if above > alpha else 'lower'} t to go downhill."
    return Picture(
        {"losses": losses, "objective": figure},
        f"{above:.1%} of the losses exceed t. The curve's slope is 1 minus that share over α, "
        f"which is {1 - above / alpha:.2f}. {advice}".replace("-", "−"),
        [
            Score("curve's height at t", value, ".2f"),
            Score("CV@R", shocks.cvar, ".2f"),
            Score("VaR", shocks.var, ".2f"),
            Score("share above t", above, ".1%"),
        ],
    )


def _at_minimum(run: Run) -> bool:
    return bool(objective(run, np.array(run.settings["threshold"])) < run.shocks.cvar + 0.02)


VIEW = View(
    name="threshold",
    label="Find the VaR",
    question="How can minimising over a threshold give the mean of a tail?",
    controls=("threshold", "tail_fraction", "shock_chance", "shock_size"),
    grid=("losses objective",),
    run=run,
    draw=draw,
    poke=POKE,
    tries=(
        "Drag t, or click the curve, to reach the bottom. Then read the share above it.",
        "Set α equal to p, 0.1: the bottom is nearly flat, so many t do as well.",
    ),
    presets={"Flat bottom": {"tail_fraction": 0.1}, "Half the losses": {"tail_fraction": 0.5}},
    challenges=(
        Challenge("Bring the curve within 0.02 of its minimum.", _at_minimum, {"threshold": 15.3}),
    ),
)
