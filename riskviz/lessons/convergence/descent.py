"""The rate view's experiment: the gap's straight fall and floor, and plain SGD at its best."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_sgd import Path, ridge_losses
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import CHECKPOINTS, RUNS, STEPS, Gaps
from riskviz.lessons.kit import Settings, studies

PLAIN_STEPS = (0.0005, 0.001, 0.0015, 0.002, 0.003, 0.005, 0.01, 0.02)


class Descent(NamedTuple):
    """A straight line through the log of the gap, over the `stretch` before it meets the floor."""

    stretch: slice = slice(0)
    line: NDArray = np.full(len(CHECKPOINTS), np.nan)
    rate: float = np.nan  # the share of the gap lost in a step
    floor: float = np.nan  # none while the gap is still falling


class Race(NamedTuple):
    gaps: Gaps
    descent: Descent  # on the clean streams
    plain: Path
    plain_step: float
    test: problem.Rows


def run(settings: Settings) -> Race:
    corrupt = [int(np.clip(step, 0, STEPS - 1)) for step, _, _ in settings["points"]]
    clean, ridge = problem.gaps(settings), settings["ridge"]
    gaps = problem.gaps(settings, corrupt) if corrupt else clean
    rows = problem.corrupted(problem.stream(settings["seed"], 0), corrupt)
    plain = {step: problem.train_plain(step, ridge, rows, CHECKPOINTS) for step in PLAIN_STEPS}
    points = problem.population(problem.POINTS)
    step = studies.best(
        PLAIN_STEPS, lambda s: ridge_losses(*points, plain[s].theta[-1], ridge).mean()
    )
    descent = Descent() if gaps.notice else fit_descent(clean)
    return Race(gaps, descent, plain[step], step, problem.stream(settings["seed"], RUNS))


def fit_descent(gaps: Gaps) -> Descent:
    gap, floor = gaps.mean, gaps.final
    end = int(np.argmax(gap <= 3 * floor))
    # A slow, steady fall is no floor, and nor is a wait for t to climb to the VaR.
    gap_rises, t_rises = np.diff([gap, gaps.path.threshold])[:, len(gap) // 2 :] > 0
    jitters = gap_rises.mean() > 0.3 and not t_rises.all()
    settled = jitters and gap[-40:-20].mean() < 1.5 * floor and end < 0.7 * len(gap)
    end = max(end, 2) if settled else len(gap) - 1
    # The first steps remove the error along x's mean, at a rate of their own.
    stretch = slice(end // 10, end + 1)
    slope, height = np.polyfit(CHECKPOINTS[stretch], np.log(gap[stretch]), 1)
    if not (slope < 0 and floor < 0.9 * gap[0]):
        return Descent()
    line = np.exp(height + slope * CHECKPOINTS)
    return Descent(stretch, line, float(-np.expm1(slope)), floor if settled else np.nan)
