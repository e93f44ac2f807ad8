"""What the views share: the sliders, the two samples of losses, and their histograms."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.risk import cvar, value_at_risk
from riskviz.lessons.kit import POINTS, SEED, Choice, Number, Poke, Settings, marks
from riskviz.lessons.kit.picture import Trace

SAMPLES, MEAN, SPREAD, LIMIT = 2_000, 10.0, 1.0, 22.0
EDGES = np.linspace(0, LIMIT, 89)
ADDED = 10  # losses a click adds; one alone would not show
POKE = Poke("losses", f"Click the histogram to add {ADDED} losses of that size to the shocks.")
RIVALS = {"steady": "steady", "wide": "wide bell", "mirror": "rare windfalls"}

PARAMETERS = (
    Number(
        "tail_fraction",
        "α tail fraction",
        0.05,
        "The share of worst losses that count. At 1 that is all of them.",
        1 / SAMPLES,
        1,
        valid=(1e-9, 1),
    ),
    Number(
        "threshold",
        "t threshold",
        12,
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
    POINTS,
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

    def sample(name: str, colour: str, dash: str, values: NDArray, *added: float) -> Sample:
        losses = np.r_[values - values.mean() + MEAN, np.repeat(added, ADDED)]
        heights = np.histogram(losses, EDGES)[0] / SAMPLES / 0.135  # the tallest bar is below 1
        measures = value_at_risk(losses, alpha), cvar(losses, alpha)
        return Sample(name, colour, dash, losses, heights, *measures)

    return Run(
        settings,
        sample(
            "rare shocks", marks.VERMILION, "solid", shocks, *(x for x, _, _ in settings["points"])
        ),
        sample(RIVALS[rival], marks.BLUE, "dash", rivals[rival]),
    )


def histogram(sample: Sample, floor: float, cut: float) -> list[Trace]:
    """Bars standing on `floor`, shaded beyond `cut`, with the sample's name."""
    x, y = np.repeat(EDGES, 2)[1:-1], floor + np.repeat(sample.heights, 2)
    return [
        marks.band(x, floor, y, colour=sample.colour, opacity=0.12),
        marks.band(np.maximum(x, cut), floor, y, colour=sample.colour, opacity=0.75),
        marks.line(x, y, "", sample.colour, width=1.5),
        marks.labels([LIMIT - 0.3], [floor + 0.75], [sample.name], sample.colour, "top left"),
    ]
