"""CV@R as the minimum over a threshold."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from riskviz.lessons import kit
from riskviz.lessons.kit import Condition, Figure, Goal, Picture, Score, marks
from riskviz.lessons.kit.words import number
from riskviz.lessons.tails import samples
from riskviz.lessons.tails.samples import LIMIT, Pair

THRESHOLDS = np.linspace(0, LIMIT, 221)
CLOSE = 0.02  # to the minimum
AXES = {"x": marks.axis("t threshold", 5, LIMIT), "y": marks.axis("G(t)", 8, 30)}


def objective(pair: Pair, thresholds: ArrayLike) -> NDArray:
    """G(t) = t + E(Z − t)₊/α for the shocks, at each t."""
    ranked, t = np.sort(pair.shocks.losses), np.asarray(thresholds)
    sums_from, first = np.r_[ranked[::-1].cumsum()[::-1], 0], np.searchsorted(ranked, t)
    excess = (sums_from[first] - (len(ranked) - first) * t) / len(ranked)
    return t + excess / pair.settings["tail_fraction"]


def draw(pair: Pair, frame: int) -> Picture:
    alpha, t, shocks = pair.settings["tail_fraction"], pair.settings["threshold"], pair.shocks
    value, above = float(objective(pair, t)), float(np.mean(shocks.losses > t))
    ts = np.sort(np.r_[THRESHOLDS, shocks.var])
    traces = [
        marks.line(ts, objective(pair, ts), "G(t)", shocks.colour, ghost=True),
        marks.line([0, LIMIT], [0, LIMIT], "t alone", marks.GREY, dash="dot", width=1.5),
        marks.dots([shocks.var], [shocks.cvar], "(VaR, CV@R)", marks.INK, symbol="star", size=12),
        marks.within(marks.dots([t], [value], "your t", marks.BLUE, size=13), **AXES),
    ]

    def pick(trace: int, point: int) -> kit.Settings:
        return {"threshold": round(float(np.clip(traces[trace]["x"][point], 0, LIMIT)), 1)}

    bars = [
        *samples.histogram(shocks, 0, t),
        samples.upright(shocks.var, 0, "VaR", "VaR", dash="dash", width=1.5),
        samples.upright(t, 0, "your t", "your t", colour=marks.BLUE),
    ]
    advice = f"So {'raise' if above > alpha else 'lower'} t to go downhill."
    if _height(pair).met:
        advice = f"This is the bottom, to within {CLOSE}: its height is the CV@R."
    return Picture(
        {
            "losses": samples.losses_figure("Losses Z, with those above t shaded", bars, 5, 1),
            "objective": Figure("The curve G(t)", traces, AXES["x"], AXES["y"], pick=pick),
        },
        f"G is t, plus 1/α times the mean amount by which a loss exceeds t. Here {above:.1%} of "
        f"them do. G's slope is 1 minus that share over α: {number(1 - above / alpha, '.2f')}. "
        f"{advice}",
        [
            Score("G at your t", value, ".2f"),
            Score("CV@R", shocks.cvar, ".2f"),
            Score("VaR", shocks.var, ".2f"),
            Score("share above t", above, ".1%"),
        ],
    )


def _height(pair: Pair) -> Goal:
    height = float(objective(pair, pair.settings["threshold"])) - pair.shocks.cvar
    return Goal(Score("G above its minimum", height, ".2f"), at_most=CLOSE)


def _finds_the_var(pair: Pair) -> list[Goal | Condition]:
    fixed = [each for each in samples.PARAMETERS if each.name not in ("threshold", "rival", "seed")]
    unmoved = all(pair.settings[each.name] == each.default for each in fixed)
    return [_height(pair), Condition("only t has moved", unmoved)]


VIEW = kit.View(
    name="threshold",
    label="Find the VaR",
    question="How can minimising over a threshold give the mean of a tail?",
    controls=("threshold", "tail_fraction", "shock_chance", "shock_size"),
    grid=("losses objective",),
    run=samples.run,
    draw=draw,
    equations=(
        r"Z = \text{usual loss, plus } s \text{ with chance } p",
        r"G(t) = t + \mathbb{E}(Z - t)_+ / \alpha",
        r"\text{slope} = 1 - P(Z > t) / \alpha",
        r"\mathrm{CV@R} = \text{the least } G(t)",
    ),
    slider=("threshold", [fifths / 5 for fifths in range(30, 101)]),
    poke=samples.POKE,
    tries=(
        "Drag t, or click the curve, to reach the bottom. Then read the share above it.",
        "Set α equal to p, 0.1: the bottom is nearly flat, so many t do as well.",
    ),
    presets={"Flat bottom": {"tail_fraction": 0.1}, "Half the losses": {"tail_fraction": 0.5}},
    challenges=(
        kit.Challenge("Moving only t, reach the bottom of G.", _finds_the_var, {"threshold": 15.3}),
    ),
)
