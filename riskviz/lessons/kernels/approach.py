"""Runs measured against the batch optimum f*, for both columns of the slides' convergence table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from riskviz.data.curves import RIPPLE, Samples
from riskviz.learn import colk
from riskviz.learn.colk_optimum import batch_optimum, squared_distances
from riskviz.lessons.kernels.task import learner
from riskviz.lessons.kit import Figure, Settings, Table, marks
from riskviz.lessons.kit.colk import first_notice

POPULATION, STEPS, FRAMES = 500, 10_000, 46
CHECKPOINTS = np.geomspace(10, STEPS, FRAMES).round().astype(int)
STEP_AXIS = marks.axis("step", 10, STEPS, log=True)
DISTANCE_AXIS = marks.axis("squared distance", 1e-4, 10, log=True)
NO_OPTIMUM = (
    "With λ = 0 nothing bounds ‖f‖, so f* need not exist and is not computed. Raise λ ridge."
)

Condition = tuple[str, str, bool]  # as the slides put it, as it stands here, whether it is met


@dataclass(frozen=True)
class Approach:
    run: colk.Run
    distances: np.ndarray  # ‖f − f*‖² at each checkpoint; NaN once stopped, or with no f*
    sizes: np.ndarray


@dataclass(frozen=True)
class Problem:
    """Streams draw from a finite population, so its batch optimum is exactly what they aim at."""

    population: Samples
    optimum: colk.Model | None
    seed: int

    @classmethod
    def of(cls, settings: Settings) -> "Problem":
        rows = RIPPLE.draw(POPULATION, settings["seed"])
        optimum = batch_optimum(learner(settings), rows.X, rows.y) if settings["ridge"] else None
        return cls(rows, optimum, settings["seed"])

    def approach(self, settings: colk.Settings, checkpoints: np.ndarray = CHECKPOINTS) -> Approach:
        rng = np.random.default_rng([self.seed, 1])
        stream = self.population[rng.integers(POPULATION, size=checkpoints[-1])]
        run = colk.train(settings, stream.X, stream.y, checkpoints)
        running = np.where(checkpoints <= run.model.steps, 1, np.nan)
        distances = squared_distances(run.snapshots, self.optimum) if self.optimum else np.nan
        sizes = np.array([len(model.rows) for model in run.snapshots])
        return Approach(run, distances * running, sizes * running)


def distance_figure(first: Approach, second: Approach, names: Sequence[str], frame: int) -> Figure:
    lines = pair_of_lines(first.distances, second.distances, names, frame)
    return Figure("‖f − f*‖², from the best function f*", lines, STEP_AXIS, DISTANCE_AXIS)


def pair_of_lines(first: np.ndarray, second: np.ndarray, names: Sequence[str], frame: int) -> list:
    upto = slice(frame + 1)
    return [
        marks.line(CHECKPOINTS[upto], first[upto], names[0], marks.BLUE, ghost=True),
        marks.line(CHECKPOINTS[upto], second[upto], names[1], marks.VERMILION, dash="dash"),
    ]


def conditions_table(case: str, conditions: Sequence[Condition]) -> Table:
    rows = [("✓ met" if met else "✗ not met", rule, here) for rule, here, met in conditions]
    return Table(f"The slides' conditions for {case}", rows)


def notice(problem: Problem, approaches: Mapping[str, Approach]) -> str:
    stop = first_notice({name: each.run for name, each in approaches.items()})
    return stop or ("" if problem.optimum else NO_OPTIMUM)
