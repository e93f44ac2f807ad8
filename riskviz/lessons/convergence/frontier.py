"""What a thinner tail costs in mean loss, from the batch optimum at each α."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.data.ridge import FEATURES
from riskviz.learn.cvar_sgd import ridge_losses
from riskviz.learn.risk import cvar
from riskviz.lessons import kit
from riskviz.lessons.convergence import contours, problem
from riskviz.lessons.kit import Condition, Figure, Goal, Number, Picture, Score, Settings, marks
from riskviz.lessons.kit.words import number, percent

POINTS = 512
FRACTIONS = (1.0, 0.8, 0.6, 0.4, 0.2, 0.1, 0.05, 0.02)
LABELS = [" α = 1", " 0.8", " 0.6", " 0.4", " 0.2", "", "", " 0.02"]
SCORED_FRACTION = Number(
    "scored_fraction",
    "q scored tail",
    0.1,
    "The tail fraction of the CV@R that judges every model. It stays put while α moves.",
    0.02,
    0.5,
    valid=(0.001, 1),
)
MEAN_AXIS = marks.axis("change in mean loss", -0.01, 0.35, tickformat=".0%")
CVAR_AXIS = marks.axis("change in CV@R", -0.48, 0.08, tickformat=".0%")


class Trade(NamedTuple):
    """Each point is (mean, CV@R), as its change from the risk-neutral optimum's."""

    settings: Settings
    frontier: NDArray  # (2, fractions)
    chosen: NDArray
    chart: contours.Map


@lru_cache(maxsize=256)
def _mean_and_cvar(tail_fraction: float, ridge: float, scored_fraction: float) -> NDArray:
    theta = problem.optimum(tail_fraction, ridge, FEATURES, POINTS).theta
    losses = ridge_losses(*problem.population(POINTS, FEATURES), theta, ridge)
    return np.array([losses.mean(), cvar(losses, scored_fraction)])


def run(settings: Settings) -> Trade:
    judged = settings["ridge"], settings["scored_fraction"]
    points = np.array([_mean_and_cvar(a, *judged) for a in (*FRACTIONS, settings["tail_fraction"])])
    exact = points[0, 0] < 1e-20  # without a ridge every α fits exactly, and rounding is no change
    changes = np.zeros_like(points) if exact else points / points[0] - 1
    return Trade(settings, changes[:-1].T, changes[-1], contours.run(settings))


def draw(trade: Trade, frame: int) -> Picture:
    settings, (means, tails), (mean, tail), chart = trade
    alpha, scored = settings["tail_fraction"], settings["scored_fraction"]
    frontier = Figure(
        "The optimum at each α, against that of the mean loss",
        [
            marks.line(means, tails, "", marks.BLUE, ghost=True, series="frontier"),
            marks.dots(means, tails, "optima (click one)", marks.BLUE, size=9),
            marks.labels(means, tails, LABELS, position="top right"),
            marks.dots(
                [mean], [tail], "your α", marks.VERMILION, symbol="diamond", size=13, ghost=True
            ),
        ],
        MEAN_AXIS,
        CVAR_AXIS,
        pick=lambda trace, point: {"tail_fraction": FRACTIONS[point]} if trace < 3 else {},
    )
    sentence = (
        f"Compared with training for the mean, training for α = {number(alpha)} {_changes(tail)} "
        f"the mean of the worst {percent(scored)} of losses, and {_changes(mean)} the mean of all."
    )
    if not trade.frontier.any():
        sentence = "With no ridge, the true weights fit every sample, so there is nothing to trade."
    return Picture(
        {"frontier": frontier, "cvar": contours.figure(chart, frame)},
        sentence,
        _scores(trade),
        notice=problem.divergence_notice(settings, chart.ours),
        moment=problem.moment(frame),
    )


def _changes(share: float) -> str:
    if not round(share, 3):
        return "does not change"
    return f"adds {share:.1%} to" if share > 0 else f"takes {-share:.1%} off"


def _scores(trade: Trade) -> list[Score]:
    mean, tail = trade.chosen
    return [Score("change in CV@R", tail, "+.1%"), Score("change in mean", mean, "+.1%")]


def _bargain(trade: Trade) -> list[Goal | Condition]:
    tail, mean = _scores(trade)
    unmoved = trade.settings["ridge"] == trade.settings["scored_fraction"] == 0.1
    return [Goal(tail, at_most=-0.19), Goal(mean, at_most=0.04), Condition("λ = q = 0.1", unmoved)]


def _best_alpha(trade: Trade) -> tuple[str, str]:
    tails = dict(zip(FRACTIONS, trade.frontier[1], strict=True))
    found = ", ".join(f"{number(tails[a], '+.1%')} at α = {a}" for a in (0.8, 0.4, 0.02))
    return str(min(tails, key=tails.__getitem__)), (
        f"The change in that CV@R is {found}. Each α is best at its own job: a smaller one guards "
        "a few samples at the cost of the rest."
    )


VIEW = kit.View(
    name="frontier",
    label="Frontier",
    question="Where does a safer tail lead, and what does it cost on average?",
    formerly=("contours",),
    controls=("tail_fraction", "scored_fraction", *problem.CONTROLS[1:]),
    grid=("frontier cvar",),
    run=run,
    draw=draw,
    equations=(
        problem.LOSS,
        *problem.UPDATES,
        r"\text{train: the mean of the worst } \alpha \text{ of } \ell",
        r"\text{score: the mean of the worst } q \text{ of } \ell",
    ),
    frames=len(problem.CHECKPOINTS),
    slider=("tail_fraction", ()),
    tries=(
        "Lower α from 1: the first steps buy much and cost little.",
        "Raise q to 0.5. Training for a far smaller α now gives some of the gain back.",
        "Raise λ to pull the two minima apart, and β to see the path jitter round its own.",
    ),
    presets={
        "Risk-neutral": {"tail_fraction": 1},
        "Nearly the worst case": {"tail_fraction": 0.02, "scored_fraction": 0.02},
        "Strong ridge": {"ridge": 0.3},
        "Too cautious": {"tail_fraction": 0.02, "scored_fraction": 0.5},
    },
    challenges=(
        kit.Challenge(
            "Moving only α, find a bargain: a far lower CV@R for a slightly higher mean.",
            _bargain,
            {"tail_fraction": 0.5},
        ),
    ),
    predictions=(
        kit.Prediction(
            "You will be judged on the mean of your worst 40% of losses. Which α trains best?",
            {"0.8": "0.8", "0.4": "0.4", "0.02": "0.02, the most cautious"},
            {"tail_fraction": 0.4, "scored_fraction": 0.4},
            _best_alpha,
        ),
    ),
)
