"""What the tail buys: CV@R-SGD's test losses beside those of plain SGD at its own best step."""

import numpy as np
from numpy.typing import NDArray

from riskviz.data.ridge import FEATURES
from riskviz.learn.cvar_sgd import Trajectory, ridge_losses
from riskviz.learn.risk import cvar
from riskviz.lessons.convergence import problem
from riskviz.lessons.kit import Figure, Score, Settings, marks, studies

STEP_SIZES = (0.0005, 0.001, 0.0015, 0.002, 0.003, 0.005, 0.01, 0.02)
EDGES = np.linspace(0, 3, 61)
STYLES = {"CV@R-SGD": (marks.RISK_AWARE, "solid"), "plain SGD": (marks.RISK_NEUTRAL, "dot")}


def losses(settings: Settings, theta: NDArray) -> NDArray:
    return ridge_losses(*problem.population(problem.POINTS, FEATURES), theta, settings["ridge"])


def plain_sgd(settings: Settings, X: NDArray, y: NDArray) -> Trajectory:
    """With α = 1 every sample is in the tail."""
    neutral = (settings | {"tail_fraction": 1, "step_size": step} for step in STEP_SIZES)
    paths = [problem.train(each, X, y, problem.CHECKPOINTS) for each in neutral]
    return studies.best(paths, lambda path: losses(settings, path.theta[-1]).mean())


def compare(settings: Settings, *thetas: NDArray) -> tuple[Figure, list[Score]]:
    """A θ of NaN, from a run that diverged, has neither a line nor a score."""
    traces, scores = [], []
    for (name, (colour, dash)), theta in zip(STYLES.items(), thetas, strict=True):
        found, shares, risk = losses(settings, theta), np.nan * EDGES, np.nan
        if np.isfinite(found).all():
            shares = (found[:, None] > EDGES).mean(axis=0)
            risk = cvar(found, settings["tail_fraction"])
        traces.append(marks.line(EDGES, shares, name, colour, dash=dash, ghost=dash == "solid"))
        scores.append(Score(f"test CV@R, {name}", risk))
    y = marks.axis("share above", -0.03, 1.03, tickformat=".0%", tickvals=[0, 0.5, 1])
    return Figure("Test losses", traces, marks.axis("loss ℓ", 0, EDGES[-1]), y), scores
