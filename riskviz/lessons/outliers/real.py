"""The same comparison on real data, scored on held-out rows."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from riskviz.data import real
from riskviz.data.curves import Samples, outlier_rows, passes
from riskviz.lessons.kit import Choice, Picture, Settings, marks
from riskviz.lessons.outliers import fit
from riskviz.lessons.outliers.parameters import SLIDES
from riskviz.lessons.outliers.task import STEPS, CurveTask

DATA_SET = Choice(
    "data_set",
    "data",
    "lidar",
    f"LIDAR, downloaded on first use: {real.CREDITS['lidar']} Bundled: {real.CREDITS['engel']}",
    {"lidar": "LIDAR", "engel": "Engel's households"},
)
# The error itself names the server's folders, which are no visitor's business.
OFFLINE = (
    "LIDAR could not be downloaded, so Engel's data stand in. "
    "In Python, riskviz.data.real.fetch_lidar() says how to supply it."
)
AXES = {"lidar": ("range", "log ratio"), "engel": ("rank of income", "log food spending")}


def _engel() -> tuple[np.ndarray, np.ndarray]:
    """Ranks spread the incomes evenly, so that one bandwidth suits poor and rich alike."""
    income, food = real.engel()
    return income.argsort().argsort(), np.log(food)


@lru_cache(maxsize=2)
def real_task(data_set: str, seed: int, share: float, size: float) -> CurveTask:
    """Passes over three quarters of the rows. A corrupt row is corrupt on every pass."""
    x, y = real.lidar() if data_set == "lidar" else _engel()
    held_out = outlier_rows(len(x), 0.25, [seed, 0])
    known = y[~held_out]
    scaled = Samples((x - x.min()) / np.ptp(x), (y - known.mean()) / known.std())
    training, test = scaled[~held_out], scaled[held_out]
    order = passes(len(training), STEPS, [seed, 1])
    outliers = outlier_rows(len(training), share, [seed, 2])[order]
    x_title, y_title = AXES[data_set]
    return CurveTask(
        stream=training[order].shifted(outliers, size),
        test=test,
        shown=range(len(training)),
        clean=test,
        reference=marks.dots(test.x, test.y, "held out", marks.INK, symbol="diamond-open", size=5),
        axes=(
            marks.axis(f"{x_title}, scaled to 0–1", -0.02, 1.02),
            marks.axis(f"{y_title}, standardised", -3, 7),
        ),
    )


def run(settings: Settings) -> tuple[fit.ThreeFits, str]:
    """The comparison, and why it is not on the data that were asked for, if it is not."""
    settings = settings | {"points": ()}  # Those added in another view belong to its curve.
    chosen = (settings[name] for name in ("data_set", "seed", "outlier_share", "outlier_size"))
    try:
        return fit.compare(settings, real_task(*chosen)), ""
    except real.DataUnavailableError:
        return run(settings | {"data_set": "engel"})[0], OFFLINE


def draw(result: tuple[fit.ThreeFits, str], frame: int) -> Picture:
    comparison, trouble = result
    picture, credit = fit.draw(comparison, frame), real.CREDITS[comparison.settings["data_set"]]
    sentence = "" if trouble else picture.sentence  # There is room for only one of them.
    notice = f"{picture.notice} {trouble}".strip()
    return replace(picture, sentence=f"{sentence} Data: {credit}".strip(), notice=notice)


VIEW = replace(
    fit.BASE,
    name="real",
    label="Real data",
    question="Does the same hold on real measurements, with some labels corrupted?",
    controls=["data_set" if name == "outliers" else name for name in fit.BASE.controls],
    run=run,
    draw=draw,
    tries=(
        "Set the outlier share to 0. The error that remains is mostly the data's own noise.",
        "Raise τ to 0, and the curve bulges towards each cluster of outliers.",
        "Lower the outlier size to 1. Labels that hide in the noise cannot be ignored.",
    ),
    presets={"Engel's": {"data_set": "engel", "bandwidth": 0.1}, "The slides' settings": SLIDES},
)
