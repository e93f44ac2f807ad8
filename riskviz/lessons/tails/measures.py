"""Both distributions with their tails shaded, and every measure side by side."""

import numpy as np

from riskviz.learn.risk import cvar, semivariance
from riskviz.lessons.kit import Challenge, Figure, Picture, Score, Table, View, marks
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.tails.samples import LIMIT, MEAN, POKE, SAMPLES, Run, Sample, histogram, run

FRACTIONS = np.geomspace(1 / SAMPLES, 1, 40)


def draw(run: Run, frame: int) -> Picture:
    alpha, shocks, rival = run.settings["tail_fraction"], run.shocks, run.rival
    bars = [*histogram(shocks, 1.15, shocks.var), *histogram(rival, 0, rival.var)]
    rules = [
        _rules([shocks.losses.mean(), rival.losses.mean()], "mean", "dot"),
        _rules([shocks.var, rival.var], "VaR", "dash"),
        _rules([shocks.cvar, rival.cvar], "CV@R", "solid"),
    ]
    curves = []
    for sample in (shocks, rival):
        risks = [cvar(sample.losses, fraction) for fraction in FRACTIONS]
        curves += [
            marks.line(FRACTIONS, risks, sample.name, sample.colour, dash=sample.dash, ghost=True),
            marks.dots([alpha], [sample.cvar], "", sample.colour, size=11),
        ]
    curves.append(marks.line([FRACTIONS[0], 1], [MEAN] * 2, "mean", dash="dot", width=1.5))
    means = (
        f"With your losses the shocks average {shocks.losses.mean():.2f}, against {MEAN:g}."
        if run.settings["points"]
        else f"Both lose {shocks.losses.mean():.1f} on average."
    )
    return Picture(
        {
            "losses": _distributions("Losses, with the worst α shaded", [*bars, *rules]),
            "cvar": Figure(
                "CV@R runs from the maximum to the mean",
                curves,
                marks.axis("α tail fraction", 0.0004, 1.2, log=True, tickformat="~g"),
                marks.axis("CV@R", 9, LIMIT),
            ),
            "measures": _measures(run),
        },
        f"{means} The worst {alpha * 100:.3g}% of losses "
        f"start at the value at risk, VaR. Their mean is the conditional value at risk, CV@R: "
        f"{shocks.cvar:.1f} for “{shocks.name}”, and {rival.cvar:.1f} for “{rival.name}”.",
        [Score(f"CV@R, {each.name}", each.cvar, ".2f") for each in (shocks, rival)]
        + [Score(f"VaR, {each.name}", each.var, ".2f") for each in (shocks, rival)],
    )


def _rules(places: list[float], name: str, dash: str) -> Trace:
    """An upright line in the upper histogram and another in the lower."""
    x = np.repeat(places, 3)
    return marks.line(x, [1.15, 2.1, np.nan, 0, 0.95, np.nan], name, dash=dash, width=1.5)


def _distributions(title: str, traces: list[Trace]) -> Figure:
    return Figure(
        title, traces, marks.axis("loss Z", 0, LIMIT), marks.axis("", 0, 2.2, visible=False)
    )


def _measures(run: Run) -> Table:
    def row(sample: Sample) -> list[str]:
        Z = sample.losses
        values = Z.mean(), Z.var(), semivariance(Z), sample.var, sample.cvar, Z.max()
        return [sample.name, *(f"{value:.2f}" for value in values)]

    header = "", "mean", "variance", "semivariance", "VaR", "CV@R", "maximum"
    return Table("Side by side", [row(run.shocks), row(run.rival)], header)


VIEW = View(
    name="tail",
    label="Same mean",
    question="Two risks have the same mean. Which would you rather run?",
    controls=("tail_fraction", "shock_chance", "shock_size", "rival"),
    grid=("losses cvar", "losses cvar", "losses cvar", "measures measures"),
    run=run,
    draw=draw,
    poke=POKE,
    tries=(
        "Move α to 1, where the CV@R is the mean, then far left, where it is the maximum.",
        "Set α to 0.2 and raise s from 4: the CV@R rises while the VaR falls.",
        "Compare with rare windfalls: the variance ties, but not the semivariance.",
    ),
    presets={
        "Same variance": {"rival": "mirror"},
        "VaR misleads": {"tail_fraction": 0.3, "shock_chance": 0.2, "shock_size": 8},
        "Worst case": {"tail_fraction": 1 / SAMPLES},
    },
    challenges=(
        Challenge(
            "Give the shocks the lower VaR of the two, and yet a CV@R that is higher by 2.",
            lambda run: run.shocks.var < run.rival.var and run.shocks.cvar > run.rival.cvar + 2,
            {"tail_fraction": 0.3, "shock_chance": 0.15, "shock_size": 8},
        ),
    ),
)
