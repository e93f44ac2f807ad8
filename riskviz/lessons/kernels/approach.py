"""Runs measured against the batch optimum f*, for both columns of the slides' convergence table."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from riskviz.data.curves import RIPPLE
from riskviz.learn import colk
from riskviz.learn.colk_optimum import batch_optimum, squared_distances
from riskviz.lessons.kernels import task
from riskviz.lessons.kit import Condition, Figure, Settings, Table, marks
from riskviz.lessons.kit.colk import Record, first_notice, record

POPULATION, STEPS, FRAMES = 500, 10_000, 46
CHECKPOINTS = np.geomspace(10, STEPS, FRAMES).round().astype(int)
STEP_AXIS = marks.axis("step", 10, STEPS, log=True)
DISTANCE_AXIS = marks.axis("squared distance", 1e-4, 10, log=True)
NO_OPTIMUM = "With λ = 0 nothing bounds ‖f‖, so f* need not exist. Raise λ ridge."
_OBJECTIVE = ("kernel", "bandwidth", "ridge", "risk_weight")


@lru_cache(maxsize=8)
def _optimum(objective: colk.Settings, seed: int) -> colk.Model:
    rows = RIPPLE.draw(POPULATION, seed)
    return batch_optimum(objective, rows.X, rows.y)


def approach(
    name: str, settings: Settings, checkpoints: np.ndarray = CHECKPOINTS, **changes: float
) -> Record:
    """A run scored by ‖f − f*‖². It draws from a finite population, so f* is exactly its aim."""
    seed, objective = settings["seed"], task.learner({key: settings[key] for key in _OBJECTIVE})
    optimum = _optimum(objective, seed) if settings["ridge"] else None
    rows = np.random.default_rng([seed, 1]).integers(POPULATION, size=checkpoints[-1])
    stream = RIPPLE.draw(POPULATION, seed)[rows]

    def distance(model: colk.Model) -> float:
        return squared_distances([model], optimum)[0] if optimum else np.nan

    learner = task.learner(settings, **changes)
    return record(name, learner, stream.X, stream.y, checkpoints, score=distance, idle=task.idle)


@dataclass(frozen=True)
class Pair:
    """The page's run, and one that differs from it only in its steps."""

    settings: Settings
    ours: Record
    other: Record

    @property
    def notice(self) -> str:
        return first_notice([self.ours, self.other]) or (
            "" if self.settings["ridge"] else NO_OPTIMUM
        )

    def lines(self, frame: int, measure: str) -> list:
        """Both runs' `scores` or `sizes`, up to this frame."""
        steps = CHECKPOINTS[: frame + 1]
        ours, other = (getattr(run, measure)[: frame + 1] for run in (self.ours, self.other))
        return [
            marks.line(steps, ours, self.ours.name, marks.BLUE, ghost=True),
            marks.line(steps, other, self.other.name, marks.VERMILION, dash="dash"),
        ]

    def panels(self, frame: int, conditions: Sequence[Condition]) -> Mapping[str, Figure | Table]:
        title, lines = "‖f − f*‖², from the best function f*", self.lines(frame, "scores")
        rows = [("✓ met" if each.met else "✗ not met", each.text) for each in conditions]
        return {
            "distance": Figure(title, lines, STEP_AXIS, DISTANCE_AXIS),
            "conditions": Table("The slides' conditions", rows),
        }
