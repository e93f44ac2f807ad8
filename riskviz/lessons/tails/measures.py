"""Both distributions with their tails shaded, and every measure side by side."""

import numpy as np

from riskviz.learn.risk import cvar, semivariance
from riskviz.lessons import kit
from riskviz.lessons.kit import Condition, Figure, Goal, Picture, Score, Table, marks
from riskviz.lessons.kit.words import number, percent
from riskviz.lessons.tails import samples
from riskviz.lessons.tails.samples import LIMIT, MEAN, SAMPLES, Pair, Sample

FRACTIONS = np.geomspace(1 / SAMPLES, 1, 40)
ALPHA_AXIS = marks.axis("α tail fraction", 0.0004, 1.2, log=True, tickformat="~g")
CVAR_AXIS = marks.axis("CV@R", 9, LIMIT)


def draw(pair: Pair, frame: int) -> Picture:
    settings, shocks, rival = pair
    alpha, bars, curves = settings["tail_fraction"], [], []
    for sample, floor, dash in (shocks, 1.15, "solid"), (rival, 0, "dash"):
        bars += samples.histogram(sample, floor, sample.var)
        rules = {"dot": sample.losses.mean(), "dash": sample.var, "solid": sample.cvar}
        for name, (style, place) in zip(("mean", "VaR", "CV@R"), rules.items(), strict=True):
            legend, series = name if floor else "", f"{name}, {sample.name}"
            bars.append(samples.upright(place, floor, legend, series, dash=style, width=1.5))
        risks = [cvar(sample.losses, fraction) for fraction in FRACTIONS]
        here = marks.dots([alpha], [sample.cvar], "", sample.colour, size=11)
        curves += [
            marks.line(FRACTIONS, risks, sample.name, sample.colour, dash=dash, ghost=True),
            marks.within(here, x=ALPHA_AXIS),
        ]
    curves.append(marks.line([FRACTIONS[0], 1], [MEAN] * 2, "mean", dash="dot", width=1.5))
    means = f"Both lose {shocks.losses.mean():.1f} on average."
    if settings["points"]:
        means = f"With your losses the shocks average {shocks.losses.mean():.2f}, against {MEAN:g}."
    header = "", "mean", "variance", "semivariance", "VaR", "CV@R", "maximum"
    return Picture(
        {
            "losses": samples.losses_figure("Losses, with the worst α shaded", bars, 0, 2.2),
            "cvar": Figure("CV@R runs from the maximum to the mean", curves, ALPHA_AXIS, CVAR_AXIS),
            "measures": Table("Side by side", [_measures(shocks), _measures(rival)], header),
        },
        f"{means} The worst {percent(alpha)} of losses, the tail, start at the value at risk, VaR. "
        f"Their mean is the conditional value at risk, CV@R: {shocks.cvar:.2f} for "
        f"“{shocks.name}”, and {rival.cvar:.2f} for “{rival.name}”.",
        [Score(f"CV@R, {each.name}", each.cvar, ".2f") for each in (shocks, rival)]
        + [Score(f"VaR, {each.name}", each.var, ".2f") for each in (shocks, rival)],
    )


def _measures(sample: Sample) -> list[str]:
    Z = sample.losses
    values = Z.mean(), Z.var(), semivariance(Z), sample.var, sample.cvar, Z.max()
    return [sample.name, *(number(value, ".2f") for value in values)]


def _fools_the_var(pair: Pair) -> list[Goal | Condition]:
    settings, shocks, rival = pair
    return [
        Goal(Score("p", settings["shock_chance"], ".2f"), at_most=0.1),
        Goal(Score("VaR lower by", rival.var - shocks.var, ".2f"), at_least=0.1),
        Goal(Score("CV@R higher by", shocks.cvar - rival.cvar, ".2f"), at_least=2),
        Condition("no added losses", not settings["points"]),
    ]


def _larger_shocks(pair: Pair) -> tuple[str, str]:
    before, after = samples.run(pair.settings | {"shock_size": 4}).shocks, pair.shocks
    return "rises" if after.var > before.var else "falls", (
        f"The VaR goes from {before.var:.2f} to {after.var:.2f}, and the CV@R from "
        f"{before.cvar:.2f} to {after.cvar:.2f}. The tail starts among the ordinary losses, which "
        "shrink to keep the mean. Only the CV@R sees how far the shocks lie beyond it."
    )


VIEW = kit.View(
    name="tail",
    label="Same mean",
    question="Two risks have the same mean. Which would you rather run?",
    controls=("tail_fraction", "shock_chance", "shock_size", "rival"),
    grid=("losses cvar", "losses cvar", "losses cvar", "measures measures"),
    run=samples.run,
    draw=draw,
    equations=(
        r"Z = \text{usual loss, plus } s \text{ with chance } p",
        r"P(Z > \mathrm{VaR}) = \alpha",
        r"\mathrm{CV@R} = \text{mean of the worst } \alpha \text{ of } Z",
    ),
    slider=("tail_fraction", ()),
    poke=samples.POKE,
    tries=(
        "Move α to 1, where the CV@R is the mean, then to its least, where it is the maximum.",
        "Make shocks rarer than α, then larger. Which measure notices?",
        "Compare with rare windfalls: the variance ties, but not the semivariance.",
    ),
    presets={
        "Same variance": {"rival": "mirror"},
        "VaR misleads": {"tail_fraction": 0.3, "shock_chance": 0.2, "shock_size": 8},
        "Worst case": {"tail_fraction": 1 / SAMPLES},
    },
    challenges=(
        kit.Challenge(
            "Fool the VaR: give rare shocks the lower VaR of the two, and yet the higher CV@R.",
            _fools_the_var,
            {"tail_fraction": 0.15, "shock_size": 8},
        ),
    ),
    predictions=(
        kit.Prediction(
            "One loss in ten is a shock. Shocks double in size, from 4 to 8, while the mean stays "
            "the same. What happens to the VaR, where the worst 20% of losses start?",
            {"rises": "It rises", "falls": "It falls"},
            {"tail_fraction": 0.2, "shock_size": 8},
            _larger_shocks,
        ),
    ),
)
