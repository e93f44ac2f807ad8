"""What a thinner tail costs in mean loss, from the batch optimum at each α."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_sgd import Trajectory, ridge_losses
from riskviz.learn.risk import cvar
from riskviz.lessons import kit
from riskviz.lessons.convergence import contours, problem
from riskviz.lessons.convergence.contours import FEATURES, POINTS
from riskviz.lessons.convergence.problem import CHECKPOINTS, STEPS
from riskviz.lessons.kit import Figure, Picture, Score, Settings, marks
from riskviz.lessons.kit.words import moment, number, percent

FRACTIONS = (1.0, 0.8, 0.6, 0.4, 0.2, 0.1, 0.02)
LABELS = [" α = 1", " 0.8", " 0.6", " 0.4", " 0.2", "", " 0.02"]
MEAN_AXIS = marks.axis("change in mean loss", -0.01, 0.4, tickformat=".0%")
CVAR_AXIS = marks.axis("change in CV@R", -0.48, 0.08, tickformat=".0%")
# Closer together at first, where the paths move fastest.
PATH_STEPS = np.r_[0:200:4, 200 : STEPS + 1 : 20]


class Trade(NamedTuple):
    """Each point is (mean, CV@R), as its change from the risk-neutral optimum's."""

    settings: Settings
    frontier: NDArray  # (2, fractions)
    chosen: NDArray
    plain: Trajectory
    ours: Trajectory


def run(settings: Settings) -> Trade:
    ridge, population = settings["ridge"], problem.population(POINTS, FEATURES)
    fractions = *FRACTIONS, settings["tail_fraction"]
    optima = (problem.optimum(alpha, ridge, POINTS, FEATURES).theta for alpha in fractions)
    losses = (ridge_losses(*population, theta, ridge) for theta in optima)
    points = np.array([(each.mean(), cvar(each, settings["scored_fraction"])) for each in losses])
    exact = points[0, 0] < 1e-20  # without a ridge every α fits exactly, and rounding is no change
    changes = np.zeros_like(points) if exact else points / points[0] - 1
    X, y = problem.stream(STEPS, (settings["seed"], 0), FEATURES)
    plain = problem.train(settings | {"tail_fraction": 1}, X, y, PATH_STEPS)
    ours = problem.train(settings, X, y, PATH_STEPS)
    return Trade(settings, changes[:-1].T, changes[-1], plain, ours)


def draw(trade: Trade, frame: int) -> Picture:
    settings, (means, tails), (mean, tail), plain, ours = trade
    shown = CHECKPOINTS[frame] >= PATH_STEPS
    scores = Score("change in CV@R", tail, "+.1%"), Score("change in mean", mean, "+.1%")
    traces = [
        marks.line(means, tails, "", marks.BLUE, ghost=True, series="frontier"),
        marks.dots(means, tails, "best model for an α (click one)", marks.BLUE, size=9),
        marks.labels(means, tails, LABELS, position="top right"),
        marks.dots([mean], [tail], "your α", marks.VERMILION, symbol="diamond", size=13),
    ]

    def pick(trace: int, point: int) -> Settings:
        return {"tail_fraction": FRACTIONS[point]} if trace < 3 else {}

    return Picture(
        {
            "frontier": Figure("The frontier", traces, MEAN_AXIS, CVAR_AXIS, pick=pick),
            "cvar": contours.figure(settings, plain.theta[shown].T, ours.theta[shown].T),
        },
        f"Against the model with the least mean loss, the best one for α = "
        f"{number(settings['tail_fraction'])} changes the mean of the worst "
        f"{percent(settings['scored_fraction'])} of losses by {scores[0].text}, and the mean of "
        f"all by {scores[1].text}.",
        scores,
        notice=problem.divergence_notice(ours),
        moment=moment(CHECKPOINTS[frame], STEPS),
    )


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
    grid=("cvar frontier",),
    run=run,
    draw=draw,
    equations=(
        *problem.EQUATIONS,
        r"\text{score: the mean of the worst } q \text{ of } \ell",
    ),
    frames=len(CHECKPOINTS),
    slider=("tail_fraction", ()),
    tries=(
        "Lower α from 1: the first steps buy much and cost little.",
        "Raise q to 0.5. Training for a far smaller α now gives some of the gain back.",
        "Raise λ to pull the two minima apart, and β to see the path jitter round its own.",
    ),
    presets={
        "Risk-neutral": {"tail_fraction": 1},
        "Strong ridge": {"ridge": 0.3},
        "Too cautious": {"tail_fraction": 0.02, "scored_fraction": 0.5},
    },
    predictions=(
        kit.Prediction(
            "You will be judged on the mean of your worst 40% of losses. Which α trains best?",
            {"0.8": "0.8", "0.4": "0.4", "0.02": "0.02, the most cautious"},
            {"tail_fraction": 0.4, "scored_fraction": 0.4},
            _best_alpha,
        ),
    ),
)
