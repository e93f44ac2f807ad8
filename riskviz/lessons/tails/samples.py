"""What the views share: the sliders, the two samples of losses, and their histograms."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.risk import cvar, value_at_risk
from riskviz.lessons.kit import POINTS, SEED, Choice, Figure, Number, Poke, Settings, marks
from riskviz.lessons.kit.picture import Trace
from riskviz.settings import CVAR_SGD

SAMPLES, MEAN, LIMIT = 2_000, 10.0, 22.0
EDGES = np.linspace(0, LIMIT, 89)
TALLEST = 0.135  # the share of losses in a bar of full height
ADDED = 10  # losses a click adds; one alone would not show
POKE = Poke("losses", f"Click the plot of losses to add {ADDED} shocks of that size.")
RIVALS = {"steady": "steady", "wide": "wide bell", "mirror": "rare windfalls"}
TAIL = "The share of worst losses that count. At 1 that is all of them."
TRIAL = "A trial value for the start of the tail."
CHANCE = "How often a shock strikes. The other losses shift down, to keep the mean."
RIVAL = "The wide bell and the windfalls have the shocks' variance as well as their mean."
LOSS = r"Z = \text{usual loss, plus } s \text{ with chance } p"

PARAMETERS = (
    Number.of(CVAR_SGD["tail_fraction"], 1 / SAMPLES, 1, default=0.05, help=TAIL, valid=(1e-9, 1)),
    Number("threshold", "t threshold", 12, TRIAL, 6, 20, step=0.1, valid=(0, LIMIT)),
    Number("shock_chance", "p shock chance", 0.1, CHANCE, 0.01, 0.5, step=0.01),
    Number("shock_size", "s shock size", 6, "How much a shock adds to the loss.", 0, 8, step=0.25),
    Choice("rival", "compare with", "steady", RIVAL, RIVALS),
    SEED,
    POINTS,
)


class Distribution(NamedTuple):
    name: str
    colour: str
    losses: NDArray
    var: float
    cvar: float


class SameMean(NamedTuple):
    settings: Settings
    shocks: Distribution
    rival: Distribution


def run(settings: Settings) -> SameMean:
    bell, noise = np.random.default_rng(settings["seed"]).normal(size=(2, SAMPLES))
    struck = np.arange(SAMPLES) < round(settings["shock_chance"] * SAMPLES)
    shocks = noise + settings["shock_size"] * struck
    rivals = {"steady": bell, "wide": bell * shocks.std() / bell.std(), "mirror": -shocks}
    alpha, rival = settings["tail_fraction"], settings["rival"]

    def sample(name: str, colour: str, values: NDArray, *added: float) -> Distribution:
        losses = np.r_[values - values.mean() + MEAN, np.repeat(added, ADDED)]
        return Distribution(name, colour, losses, value_at_risk(losses, alpha), cvar(losses, alpha))

    added = (x for x, _, _ in settings["points"])
    return SameMean(
        settings,
        sample("rare shocks", marks.VERMILION, shocks, *added),
        sample(RIVALS[rival], marks.BLUE, rivals[rival]),
    )


def histogram(sample: Distribution, floor: float, cut: float) -> list[Trace]:
    """Bars standing on `floor`, shaded beyond `cut`, with the sample's name."""
    shares = np.histogram(sample.losses, EDGES)[0] / len(sample.losses)
    x, y = np.repeat(EDGES, 2)[1:-1], floor + np.repeat(shares / TALLEST, 2)
    real = {"x": (EDGES[:-1] + EDGES[1:]) / 2, "y": shares}
    return [
        marks.band(x, floor, y, colour=sample.colour, opacity=0.12),
        marks.band(np.maximum(x, cut), floor, y, colour=sample.colour, opacity=0.75),
        marks.line(x, y, "", sample.colour, width=1.5, series=sample.name, real=real),
        marks.labels([0.3], [floor + 0.6], [sample.name], sample.colour, "top right"),
    ]


def upright(place: float, floor: float, name: str, **style: Any) -> Trace:
    """A line through the histogram that stands on `floor`."""
    real = {"x": [place], "y": [np.nan]}
    return marks.line([place] * 2, [floor, floor + 0.95], name, real=real, **style)


def losses_figure(title: str, traces: list[Trace], height: float) -> Figure:
    axes = marks.axis("loss Z", 0, LIMIT), marks.axis("", 0, height, visible=False)
    return Figure(title, traces, *axes, columns=("loss Z", "share of losses"))
