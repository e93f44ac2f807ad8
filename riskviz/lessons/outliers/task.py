"""The settings, learners, data and scores that every view of this lesson uses."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from riskviz.data.curves import WAVE, Samples, outlier_rows
from riskviz.learn import colk
from riskviz.learn.risk import cvar
from riskviz.lessons.kit import POINTS, SEED, Choice, Figure, Number, Score, Settings, fits, marks
from riskviz.lessons.kit import colk as shared
from riskviz.lessons.kit.picture import Trace

STEPS, RUNS, MAX_POINTS = 2400, 20, 150
HUBER_WIDTH, RISK_CAP, TAIL_FRACTION = 0.5, 1.0, 0.1
TRUTH = WAVE.truth()
STOP_ADVICE = "Lower α or η if they diverged; raise ε if their dictionary filled."

PARAMETERS = (
    Choice(
        "outliers",
        "outliers are",
        "corrupt",
        "The training data are the same either way. Real shocks also occur in the test data.",
        {"corrupt": "corrupt labels", "shocks": "real shocks"},
    ),
    Choice(
        "loss",
        "ℓ loss",
        "huber",
        f"Huber's loss turns linear at an error of {HUBER_WIDTH:g}, and with it the risk term's "
        f"extra weight u is capped at {RISK_CAP:g}. That bounds each sample's pull.",
        {"huber": "Huber (bounded)", "squared": "squared"},
    ),
    Number(
        "outlier_share", "outlier share", 0.15, "The share of labels that move.", 0, 0.4, step=0.01
    ),
    Number("outlier_size", "outlier size", 5, "How far they move up.", 0.5, 100, valid=(0, 1e6)),
    replace(shared.STEP_SIZE, default=0.04),
    shared.TRACKING_RATE,
    shared.RIDGE,
    replace(shared.COMPRESSION_BUDGET, default=0.008),
    replace(shared.RISK_WEIGHT, default=0.05),
    shared.BANDWIDTH,
    SEED,
    POINTS,
)
# The slides give no loss, ridge or data. We read their "ε = α², K = 5" as ε = Kα².
SLIDES = {
    "step_size": 0.02,
    "tracking_rate": 0.01,
    "risk_weight": 0.1,
    "bandwidth": 0.06,
    "compression_budget": 0.002,
    "loss": "squared",
}
SHOCKS = {
    "outliers": "shocks",
    "loss": "squared",
    "outlier_share": 0.1,
    "outlier_size": 3,
    "step_size": 0.02,
    "risk_weight": 0.2,
}


def learner(settings: Settings, **changes: Any) -> colk.Settings:
    """COLK as the page sets it, with `changes`."""
    settings = settings | changes
    cap = RISK_CAP if settings["loss"] == "huber" else None
    return shared.learner_settings(
        {"max_points": MAX_POINTS} | settings, huber_width=HUBER_WIDTH, risk_cap=cap
    )


@dataclass(frozen=True, kw_only=True)
class Task:
    """A training stream with and without its outliers, and the test that scores a fit."""

    clean: Samples
    stream: Samples
    outliers: np.ndarray  # a mask of the stream's steps
    test: Samples  # y may have several rows, each a label for every x
    shocks: bool = False
    shown: np.ndarray  # the steps whose samples are drawn
    reference: Trace
    x: dict[str, Any]
    y: dict[str, Any]

    @property
    def measure(self) -> str:
        return f"worst-{TAIL_FRACTION:.0%} test loss" if self.shocks else "test error"

    def scored(self, name: str, value: float) -> Score:
        measure = f"worst {TAIL_FRACTION:.0%}" if self.shocks else "test error"
        return fits.score(f"{measure}, {name}", value)

    def train(self, settings: colk.Settings, checkpoints: Any = ()) -> colk.Run:
        return colk.train(settings, self.stream.X, self.stream.y, checkpoints)

    def losses(self, model: colk.Model) -> np.ndarray:
        """Squared errors, whichever loss trained the model."""
        return np.ravel(model.predict(self.test.X) - self.test.y) ** 2

    def score(self, model: colk.Model, step: int = STEPS) -> float:
        """The `measure` at a step, or infinity if the run stopped before it."""
        if model.steps < step:
            return np.inf
        losses = self.losses(model)
        return cvar(losses, TAIL_FRACTION) if self.shocks else float(losses.mean())

    def history(self, run: colk.Run, steps: np.ndarray) -> np.ndarray:
        return np.array([self.score(*at) for at in zip(run.snapshots, steps, strict=True)])

    @property
    def unit(self) -> float:
        """Scores are plotted in this unit, so that one axis serves every size of shock."""
        return cvar(np.ravel(self.test.y - TRUTH.y) ** 2, TAIL_FRACTION) if self.shocks else 1.0

    @property
    def score_axis(self) -> dict[str, Any]:
        if self.shocks:
            title = f"{self.measure} ÷ the true curve's"
            return marks.axis(title, 0.3, 3, log=True, tickvals=[0.3, 0.5, 0.7, 1, 2, 3])
        return marks.axis("mean squared error", 1e-3, 1e3, log=True)

    def figure(self, title: str, curves: Sequence[Trace], *, clean: bool = False) -> Figure:
        """`curves` over some of the stream's samples. Outliers beyond the top sit on it."""
        seen = (self.clean if clean else self.stream)[self.shown]
        moved = self.outliers[self.shown] & (not clean)
        heights = np.minimum(seen.y[moved], self.y["range"][1] - 0.15)
        data = [
            marks.dots(seen.x[~moved], seen.y[~moved], size=4, opacity=0.45),
            marks.dots(seen.x[moved], heights, "", marks.ORANGE, symbol="x", size=7),
        ]
        return Figure(title, [*data, self.reference, *curves], self.x, self.y)


def wave_task(settings: Settings, number: int = 0, points: Any = ()) -> Task:
    """The `number`th training set of this seed. All of them share one test."""
    seed, share, size = settings["seed"], settings["outlier_share"], settings["outlier_size"]
    clean = WAVE.draw(STEPS, [seed, 0, number])
    outliers = outlier_rows(STEPS, share, [seed, 1, number])
    shocks, test = settings["outliers"] == "shocks", TRUTH
    if shocks:
        noise = np.random.default_rng([seed, 2]).normal(0, WAVE.noise, (10, len(TRUTH)))
        struck = outlier_rows(noise.size, share, [seed, 3]).reshape(noise.shape)
        test = Samples(TRUTH.x, TRUTH.y + noise).shifted(struck, size)
    return Task(
        clean=clean,
        stream=clean.shifted(outliers, size).with_points(points),
        outliers=outliers,
        test=test,
        shocks=shocks,
        shown=np.arange(0, STEPS, 10),
        reference=marks.line(TRUTH.x, TRUTH.y, "true curve", marks.INK, dash="dot", width=1.5),
        x=marks.axis("x", -0.02, 1.02),
        y=marks.axis("y", -2.5, 9.5),
    )
