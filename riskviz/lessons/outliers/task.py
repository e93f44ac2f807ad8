"""The data that a learner trains on, and the test that scores its fit."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from riskviz.data.curves import WAVE, Samples, outlier_rows
from riskviz.learn import colk
from riskviz.learn.colk_settings import COLKSettings
from riskviz.learn.risk import cvar
from riskviz.lessons.kit import Settings, marks
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.kit.records import Record, record

STEPS, RUNS, WORST = 2400, 20, 0.1
TRUTH = WAVE.truth()
TRUE_CURVE = marks.line(TRUTH.x, TRUTH.y, "true curve", marks.INK, dash="dot", width=1.5)


@dataclass(frozen=True, kw_only=True, eq=False)
class CurveTask:
    stream: Samples
    test: Samples = TRUTH  # y may have several rows, each a label for every x
    shocks: bool = False
    shown: range = range(0, STEPS, 10)  # the steps whose samples are drawn
    clean: Samples = TRUTH  # what a fit should follow, outliers aside
    reference: Trace
    axes: tuple[dict[str, Any], ...] = marks.axis("x", -0.02, 1.02), marks.axis("y", -2.5, 9.5)

    @cached_property
    def seen(self) -> Samples:
        return self.stream[np.array(self.shown)]

    @property
    def measure(self) -> str:
        return f"worst-{WORST:.0%} loss" if self.shocks else "test error"

    @property
    def score_axis(self) -> dict[str, Any]:
        if self.shocks:
            return marks.axis(self.measure, 0.3, 100, log=True, tickvals=[1, 3, 10, 30, 100])
        return marks.axis(self.measure, 1e-3, 100, log=True)

    def losses(self, model: colk.Model) -> np.ndarray:
        """Squared errors on the test, whichever loss trained the model."""
        return np.ravel(model.predict(self.test.X) - self.test.y) ** 2

    def score(self, model: colk.Model) -> float:
        losses = self.losses(model)
        return cvar(losses, WORST) if self.shocks else float(losses.mean())

    def train(self, name: str, learner: COLKSettings, checkpoints: Sequence[int] = ()) -> Record:
        X, y = self.stream.X, self.stream.y
        return record(name, learner, X, y, checkpoints, score=self.score, clean=self.clean)


def wave_task(settings: Settings, number: int = 0, points: Any = ()) -> CurveTask:
    """The `number`th training set of this seed. All of them share one test."""
    chosen = (settings[name] for name in ("seed", "outlier_share", "outlier_size", "outliers"))
    return _wave_task(*chosen, number, points)


@lru_cache(maxsize=RUNS + 8)
def _wave_task(
    seed: int, share: float, size: float, kind: str, number: int, points: Any
) -> CurveTask:
    outliers, test = outlier_rows(STEPS, share, [seed, 1, number]), TRUTH
    stream = WAVE.draw(STEPS, [seed, 0, number]).shifted(outliers, size).with_points(points)
    if shocks := kind == "shocks":
        noise = np.random.default_rng([seed, 2]).normal(0, WAVE.noise, (10, len(TRUTH)))
        struck = outlier_rows(noise.size, share, [seed, 3]).reshape(noise.shape)
        test = Samples(TRUTH.x, TRUTH.y + noise).shifted(struck, size)
    return CurveTask(stream=stream, test=test, shocks=shocks, reference=TRUE_CURVE)
