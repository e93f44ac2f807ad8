"""Two loss distributions with one mean, and the measures that tell them apart."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.risk import cvar, semivariance, value_at_risk
from riskviz.lessons.kit import (
    SEED,
    Challenge,
    Choice,
    Figure,
    Lesson,
    Number,
    Picture,
    Score,
    Settings,
    Table,
    View,
    marks,
)
from riskviz.lessons.kit.picture import Trace

PLACE = 1
SAMPLES, MEAN, SPREAD, LIMIT = 2_000, 10.0, 1.0, 22.0
EDGES = np.linspace(0, LIMIT, 89)
FRACTIONS = np.geomspace(1 / SAMPLES, 1, 40)
THRESHOLDS = np.linspace(0, LIMIT, 221)
RIVALS = {"steady": "steady", "wide": "wide bell", "mirror": "rare windfalls"}

PARAMETERS = (
    Number(
        "tail_fraction",
        "α tail fraction",
        0.15,
        "The share of worst losses that count. At 1 that is all of them.",
        1 / SAMPLES,
        1,
        valid=(1e-9, 1),
    ),
    Number(
        "threshold",
        "t threshold",
        15,
        "A trial value for the start of the tail.",
        6,
        20,
        step=0.1,
        valid=(0, LIMIT),
    ),
    Number(
        "shock_chance",
        "p shock chance",
        0.1,
        "How often a shock strikes. The other losses shift down, to keep the mean.",
        0.01,
        0.5,
        step=0.01,
    ),
    Number("shock_size", "s shock size", 6, "How much a shock adds to the loss.", 0, 8, step=0.25),
    Choice(
        "rival",
        "compare with",
        "steady",
        "The wide bell and the windfalls have the shocks' variance as well as their mean.",
        RIVALS,
    ),
    SEED,
)


class Sample(NamedTuple):
    name: str
    colour: str
    dash: str
    losses: NDArray
    heights: NDArray  # of its histogram, between `EDGES`
    var: float
    cvar: float


@dataclass(frozen=True)
class Run:
    settings: Settings
    shocks: Sample
    rival: Sample


def run(settings: Settings) -> Run:
    bell, noise = SPREAD * np.random.default_rng(settings["seed"]).normal(size=(2, SAMPLES))
    struck = np.arange(SAMPLES) < round(settings["shock_chance"] * SAMPLES)
    shocks = noise + settings["shock_size"] * struck
    rivals = {"steady": bell, "wide": bell * shocks.std() / bell.std(), "mirror": -shocks}
    alpha, rival = settings["tail_fraction"], settings["rival"]

    def sample(name: str, colour: str, dash: str, values: NDArray) -> Sample:
        losses = values - values.mean() + MEAN
        heights = np.histogram(losses, EDGES)[0] / SAMPLES / 0.135  # the tallest bar is below 1
        measures = value_at_risk(losses, alpha), cvar(losses, alpha)
        return Sample(name, colour, dash, losses, heights, *measures)

    return Run(
        settings,
        sample("rare shocks", marks.VERMILION, "solid", shocks),
        sample(RIVALS[rival], marks.BLUE, "dash", rivals[rival]),
    )


def draw_tail(run: Run, frame: int) -> Picture:
    alpha, shocks, rival = run.settings["tail_fraction"], run.shocks, run.rival
    bars = [*_histogram(shocks, 1.15, shocks.var), *_histogram(rival, 0, rival.var)]
    rules = [
        _rules([MEAN, MEAN], "mean", "dot"),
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
        f"Both lose {shocks.losses.mean():.1f} on average. The worst {alpha * 100:.3g}% of losses "
        f"start at the VaR and average the CV@R: {shocks.cvar:.1f} for “{shocks.name}”, and "
        f"{rival.cvar:.1f} for “{rival.name}”.",
        [
            Score("CV@R, shocks", shocks.cvar, ".2f"),
            Score("CV@R, other", rival.cvar, ".2f"),
            Score("VaR, shocks", shocks.var, ".2f"),
            Score("VaR, other", rival.var, ".2f"),
        ],
    )


def objective(run: Run, thresholds: NDArray) -> NDArray:
    """t + E(Z − t)₊/α for the shocks, at each t."""
    ranked = np.sort(run.shocks.losses)
    sums_from = np.r_[ranked[::-1].cumsum()[::-1], 0]
    first = np.searchsorted(ranked, thresholds)
    excess = (sums_from[first] - (SAMPLES - first) * thresholds) / SAMPLES
    return thresholds + excess / run.settings["tail_fraction"]


def draw_threshold(run: Run, frame: int) -> Picture:
    alpha, t, shocks = run.settings["tail_fraction"], run.settings["threshold"], run.shocks
    value, above = float(objective(run, np.array(t))), float(np.mean(shocks.losses > t))
    thresholds = np.sort(np.r_[THRESHOLDS, shocks.var])
    curve = objective(run, thresholds)
    figure = Figure(
        "t + E(Z − t)₊/α",
        [
            marks.line(thresholds, curve, "", shocks.colour, ghost=True),
            marks.line([0, LIMIT], [0, LIMIT], "t alone", marks.GREY, dash="dot", width=1.5),
            marks.dots(
                [shocks.var], [shocks.cvar], "(VaR, CV@R)", marks.INK, symbol="star", size=12
            ),
            marks.dots([t], [value], "your t", marks.BLUE, size=13),
        ],
        marks.axis("t threshold", 5, LIMIT),
        marks.axis("", 8, 30),
    )
    histogram = Figure(
        "Losses Z, with those above t shaded",
        [
            *_histogram(shocks, 0, t),
            marks.line([shocks.var] * 2, [0, 1], "VaR", dash="dash", width=1.5),
            marks.line([t, t], [0, 1], "your t", marks.BLUE),
        ],
        marks.axis("loss Z", 5, LIMIT),
        marks.axis("", 0, 1, visible=False),
    )
    if _at_minimum(run):
        advice = f"The curve is at its lowest here, and its height is the CV@R, {shocks.cvar:.2f}."
    else:
        advice = f"So {'raise' if above > alpha else 'lower'} t to go downhill."
    return Picture(
        {"losses": histogram, "objective": figure},
        f"A share {above:.3g} of the losses exceeds t, against α = {alpha:.3g}, and the slope is "
        f"1 − {above:.3g}/{alpha:.3g} = {1 - above / alpha:.2f}. {advice}".replace("-", "−"),
        [
            Score("height at t", value, ".2f"),
            Score("CV@R", shocks.cvar, ".2f"),
            Score("VaR", shocks.var, ".2f"),
            Score("share above t", above, ".1%"),
        ],
    )


def _at_minimum(run: Run) -> bool:
    return bool(objective(run, np.array(run.settings["threshold"])) < run.shocks.cvar + 0.02)


def _histogram(sample: Sample, floor: float, cut: float) -> list[Trace]:
    """Bars standing on `floor`, shaded beyond `cut`, with the sample's name."""
    x, y = np.repeat(EDGES, 2)[1:-1], floor + np.repeat(sample.heights, 2)
    return [
        marks.band(x, floor, y, colour=sample.colour, opacity=0.12),
        marks.band(np.maximum(x, cut), floor, y, colour=sample.colour, opacity=0.75),
        marks.line(x, y, "", sample.colour, width=1.5),
        marks.labels([LIMIT - 0.3], [floor + 0.75], [sample.name], sample.colour, "top left"),
    ]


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


TAIL_VIEW = View(
    name="tail",
    label="Same mean",
    question="Two risks have the same mean. Which would you rather run?",
    controls=("tail_fraction", "shock_chance", "shock_size", "rival"),
    grid=("losses cvar", "losses cvar", "losses cvar", "measures measures"),
    run=run,
    draw=draw_tail,
    tries=(
        "Move α to each end: CV@R becomes the mean, then the maximum.",
        "Raise s with α above p. The VaR does not rise; the CV@R does.",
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
THRESHOLD_VIEW = View(
    name="threshold",
    label="Find the VaR",
    question="How can minimising over a threshold give the mean of a tail?",
    controls=("threshold", "tail_fraction"),
    more=("shock_chance", "shock_size"),
    grid=("losses objective",),
    run=run,
    draw=draw_threshold,
    tries=(
        "Drag t to the bottom of the curve, and read the share above it.",
        "Set α equal to p, 0.1: the bottom is nearly flat, so many t do as well.",
    ),
    presets={"Flat bottom": {"tail_fraction": 0.1}, "Half the losses": {"tail_fraction": 0.5}},
    challenges=(
        Challenge("Bring the curve within 0.02 of its minimum.", _at_minimum, {"threshold": 11}),
    ),
)


def lesson() -> Lesson:
    views = TAIL_VIEW, THRESHOLD_VIEW
    return Lesson(name="tails", title="Tails", parameters=PARAMETERS, views=views)
