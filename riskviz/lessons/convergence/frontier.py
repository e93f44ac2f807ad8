"""What a thinner tail costs in mean loss, from the batch optimum at each α."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from riskviz.data.ridge import FEATURES
from riskviz.learn.cvar_sgd import ridge_losses
from riskviz.learn.risk import cvar
from riskviz.lessons.convergence import problem
from riskviz.lessons.kit import Challenge, Figure, Number, Picture, Score, Settings, View, marks

POINTS = 1_024
FRACTIONS = (1.0, 0.8, 0.6, 0.4, 0.2, 0.1, 0.05, 0.02)
LABELS = [" α = 1", " 0.8", " 0.6", " 0.4", " 0.2", "", "", " 0.02"]
SCORED_FRACTION = Number(
    "scored_fraction",
    "α′ scored tail",
    0.1,
    "The tail fraction of the CV@R that judges every model. It stays put while α moves.",
    0.02,
    0.5,
    valid=(0.001, 1),
)


@dataclass(frozen=True)
class Run:
    """Each point is (mean, CV@R), as its change from the risk-neutral optimum's."""

    settings: Settings
    frontier: NDArray  # (2, fractions)
    chosen: NDArray


@lru_cache(maxsize=256)
def _mean_and_cvar(tail_fraction: float, ridge: float, scored_fraction: float) -> NDArray:
    theta = problem.optimum(tail_fraction, ridge, FEATURES, POINTS).theta
    losses = ridge_losses(*problem.population(POINTS, FEATURES), theta, ridge)
    return np.array([losses.mean(), cvar(losses, scored_fraction)])


def run(settings: Settings) -> Run:
    points = np.array(
        [
            _mean_and_cvar(fraction, settings["ridge"], settings["scored_fraction"])
            for fraction in (*FRACTIONS, settings["tail_fraction"])
        ]
    )
    exact = points[0, 0] < 1e-20  # without a ridge every α fits exactly, and rounding is no change
    changes = np.zeros_like(points) if exact else points / points[0] - 1
    return Run(settings, changes[:-1].T, changes[-1])


def draw(run: Run, frame: int) -> Picture:
    alpha, scored = run.settings["tail_fraction"], run.settings["scored_fraction"]
    (mean, tail), (means, tails) = run.chosen, run.frontier
    here: dict[str, Any] = {"colour": marks.VERMILION, "symbol": "diamond", "size": 13}
    frontier = Figure(
        "The optimum at each α, against the risk-neutral one",
        [
            marks.line(means, tails, "", marks.BLUE, ghost=True),
            marks.dots(means, tails, "optima (click one)", marks.BLUE, size=9),
            marks.labels(means, tails, LABELS, position="top right"),
            marks.dots([mean], [tail], "your α", ghost=True, **here),
        ],
        marks.axis("change in mean loss", -0.01, 0.35, tickformat=".0%"),
        marks.axis("change in CV@R", -0.48, 0.08, tickformat=".0%"),
        pick=lambda trace, point: {"tail_fraction": FRACTIONS[point]} if trace < 3 else {},
    )
    changes = Figure(
        "The same, along α",
        [
            marks.line(FRACTIONS, means, "mean loss", marks.ORANGE, dash="dash"),
            marks.line(FRACTIONS, tails, "CV@R", marks.BLUE, ghost=True),
            marks.line([scored] * 2, [-0.48, 0.35], "α′", marks.GREY, dash="dot", width=1.5),
            marks.dots([alpha] * 2, run.chosen, "", **here),
        ],
        marks.axis(
            "α tail fraction", 0.018, 1.1, log=True, tickvals=[0.02, 0.05, 0.1, 0.2, 0.5, 1]
        ),
        marks.axis("change", -0.48, 0.35, tickformat=".0%"),
    )
    verb = "raises" if tail > 0 else "lowers"
    sentence = (
        f"Training for α = {alpha:.3g} {verb} the mean of the worst {scored * 100:.3g}% of losses "
        f"by {abs(tail):.1%}, and raises the mean of them all by {mean:.1%}. "
        "The CV@R is lowest where α equals α′; a smaller α costs on both counts."
        if run.frontier.any()
        else "With no ridge, θ₀ fits every sample exactly, so there is nothing to trade."
    )
    scores = [Score("change in CV@R", tail, "+.1%"), Score("change in mean", mean, "+.1%")]
    return Picture({"frontier": frontier, "changes": changes}, sentence, scores)


def _is_bargain(run: Run) -> bool:
    mean, tail = run.chosen
    only_alpha_moved = run.settings["ridge"] == run.settings["scored_fraction"] == 0.1
    return bool(only_alpha_moved and tail <= -0.19 and mean <= 0.04)


VIEW = View(
    name="frontier",
    label="Frontier",
    question="What does a safer tail cost on average?",
    controls=("tail_fraction", "scored_fraction", "ridge"),
    grid=("frontier changes",),
    run=run,
    draw=draw,
    tries=(
        "Lower α from 1: the first steps buy much and cost little.",
        "Raise α′ to 0.5. Training for a far smaller α now gives the gain back.",
    ),
    presets={
        "Risk-neutral": {"tail_fraction": 1},
        "Nearly minimax": {"tail_fraction": 0.02, "scored_fraction": 0.02},
        "Too cautious": {"tail_fraction": 0.02, "scored_fraction": 0.5},
    },
    challenges=(
        Challenge(
            "Moving only α, cut the CV@R by 19% while the mean loss rises by at most 4%.",
            _is_bargain,
            {"tail_fraction": 0.5},
        ),
    ),
)
