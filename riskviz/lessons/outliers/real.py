"""The same comparison on real data, scored on held-out rows."""

from dataclasses import dataclass, replace

import numpy as np

from riskviz.data import real
from riskviz.data.curves import Samples, outlier_rows, passes
from riskviz.lessons.kit import Choice, Picture, Settings, View, marks
from riskviz.lessons.outliers import fit
from riskviz.lessons.outliers.task import SLIDES, STEPS, Task

DATA_SET = Choice(
    "data_set",
    "data",
    "lidar",
    f"LIDAR, downloaded on first use: {real.CREDITS['lidar']} Bundled: {real.CREDITS['engel']}",
    {"lidar": "LIDAR", "engel": "Engel's households"},
)
AXES = {"lidar": ("range", "log ratio"), "engel": ("rank of income", "log food spending")}


@dataclass(frozen=True)
class RealRun:
    comparison: fit.Comparison
    data_set: str  # the one that is shown
    notice: str


def _engel() -> tuple[np.ndarray, np.ndarray]:
    """Ranks spread the incomes evenly, so that one bandwidth suits poor and rich alike."""
    income, food = real.engel()
    return income.argsort().argsort(), np.log(food)


def real_task(settings: Settings, data_set: str) -> Task:
    """Passes over three quarters of the rows. A corrupt row is corrupt on every pass."""
    x, y = real.lidar() if data_set == "lidar" else _engel()
    seed = settings["seed"]
    held_out = outlier_rows(len(x), 0.25, [seed, 0])
    known = y[~held_out]
    scaled = Samples((x - x.min()) / np.ptp(x), (y - known.mean()) / known.std())
    training, test = scaled[~held_out], scaled[held_out]
    order = passes(len(training), STEPS, [seed, 1])
    outliers = outlier_rows(len(training), settings["outlier_share"], [seed, 2])[order]
    x_title, y_title = AXES[data_set]
    return Task(
        clean=training[order],
        stream=training[order].shifted(outliers, settings["outlier_size"]),
        outliers=outliers,
        test=test,
        shown=np.arange(len(training)),
        reference=marks.dots(test.x, test.y, "held out", marks.INK, symbol="diamond-open", size=5),
        x=marks.axis(f"{x_title}, scaled to 0–1", -0.02, 1.02),
        y=marks.axis(f"{y_title}, standardised", -3, 7),
    )


def run(settings: Settings) -> RealRun:
    data_set, notice = settings["data_set"], ""
    try:
        task = real_task(settings, data_set)
    except real.DataUnavailableError as problem:
        data_set, notice = "engel", f"Showing Engel's data instead. {problem}"
        task = real_task(settings, data_set)
    # Points added on the other view's plot belong to its curve.
    return RealRun(fit.compare(settings | {"points": ()}, task), data_set, notice)


def draw(result: RealRun, frame: int) -> Picture:
    picture = fit.draw(result.comparison, frame)
    if result.notice:  # The file's address needs the scores' room.
        return replace(picture, scores=(), notice=f"{picture.notice} {result.notice}".strip())
    told = "" if picture.notice else picture.sentence
    return replace(picture, sentence=f"{told} Data: {real.CREDITS[result.data_set]}".strip())


VIEW = View(
    name="real",
    label="Real data",
    question="Does the same hold on real measurements, with some labels corrupted?",
    controls=("data_set", *fit.VIEW.controls[1:]),
    grid=fit.VIEW.grid,
    run=run,
    draw=draw,
    frames=fit.FRAMES,
    tries=(
        "Set the outlier share to 0. The error that remains is mostly the data's own noise.",
        "Switch to the squared loss, and the curve bulges towards each cluster of outliers.",
        "Narrow the bandwidth. With so few rows, each corrupt one gets a bump of its own.",
    ),
    presets={
        "The slides' settings": SLIDES,
        "Engel's households": {"data_set": "engel", "bandwidth": 0.1},
    },
)
