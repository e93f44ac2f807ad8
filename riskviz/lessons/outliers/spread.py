"""Bias and variance of the fitted curve, measured across training sets."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from riskviz.learn import colk
from riskviz.lessons.kit import (
    Choice,
    Figure,
    Picture,
    Progress,
    Settings,
    Study,
    View,
    fits,
    marks,
)
from riskviz.lessons.kit.colk import COMPRESSION_BUDGET, RIDGE, RISK_WEIGHT, stop_notice
from riskviz.lessons.outliers.task import RUNS, SLIDES, STOP_ADVICE, TRUTH, Task, learner, wave_task

VARY = Choice(
    "vary",
    "vary",
    "risk_weight",
    "The setting that runs along the right-hand plot. The others stay as they are.",
    {each.name: each.label for each in (RISK_WEIGHT, RIDGE, COMPRESSION_BUDGET)},
)
LADDERS = {
    "risk_weight": (0, 0.02, 0.05, 0.1, 0.3, 1, 5),
    "ridge": (0, 0.002, 0.005, 0.02, 0.05, 0.2, 0.5),
    "compression_budget": (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.3),
}


@dataclass(frozen=True)
class Fit:
    settings: Settings
    task: Task
    run: colk.Run


def run(settings: Settings) -> Fit:
    task = wave_task(settings)
    return Fit(settings, task, task.train(learner(settings)))


def draw(result: Fit, frame: int) -> Picture:
    figure = result.task.figure(
        "The first training set", fits.colk_marks(result.run.model, TRUTH.x)
    )
    sentence = "Bias is the error that all fits share; variance is how they differ."
    return Picture({"fit": figure}, sentence, notice=stop_notice(result.run))


def deviations(settings: colk.Settings, tasks: Sequence[Task]) -> Iterator[np.ndarray]:
    """Each fit minus the true curve; NaN where the run stopped."""
    for task in tasks:
        trained = task.train(settings)
        yield trained.model.predict(TRUTH.X) - (TRUTH.y if trained.status == "ok" else np.nan)


def bias_and_variance(errors: np.ndarray) -> tuple[float, float]:
    """Squared bias and variance of (runs, x) errors. They add up to the mean squared error."""
    return float(np.mean(errors.mean(axis=0) ** 2)), float(errors.var(axis=0).mean())


def study(first: Fit) -> Iterator[Progress]:
    settings, varied = first.settings, first.settings["vary"]
    values = (settings[varied], *LADDERS[varied])
    tasks = [wave_task(settings, number) for number in range(RUNS)]
    errors = np.full((len(values), RUNS, len(TRUTH)), np.nan)
    for place, value in enumerate(values):
        for number, error in enumerate(deviations(learner(settings, **{varied: value}), tasks)):
            errors[place, number] = error
            done = place * RUNS + number + 1
            if done % 5 == 0:
                picture = None if done % RUNS else _summary(settings, errors[: place + 1])
                yield Progress(done, len(values) * RUNS, picture)


def _summary(settings: Settings, errors: np.ndarray) -> Picture:
    """errors is (value, run, x): the page's own value first, then those of the ladder so far."""
    varied = settings["vary"]
    ladder, letter = LADDERS[varied], VARY.options[varied][0]
    parts = np.array([bias_and_variance(each) for each in errors])
    (bias, variance), along = parts[0], parts[1:]
    stopped = int(np.isnan(errors[0, :, 0]).sum())
    told = []
    if not stopped:
        told.append(
            f"Over {RUNS} training sets, COLK's mean squared error of "
            f"{fits.number(bias + variance)} is {bias / (bias + variance):.0%} squared bias."
        )
    if len(sound := np.flatnonzero(np.isfinite(along[:, 0]))) > 1:
        start, end = sound[0], sound[-1]
        trends = [
            f"{name} {fits.verb(before, after, 'rises', 'falls', 'stays level')} "
            f"({fits.number(before)} to {fits.number(after)})"
            for name, before, after in zip(
                ("squared bias", "variance"), *along[[start, end]], strict=True
            )
        ]
        told.append(
            f"From {letter} = {ladder[start]:g} to {ladder[end]:g}, {' and '.join(trends)}."
        )
    return Picture(
        {"spread": _spread_figure(errors[0]), "parts": _parts_figure(settings, parts)},
        " ".join(told) or "Too many runs stopped to measure bias and variance.",
        [fits.score("squared bias", bias), fits.score("variance of the fit", variance)],
        notice=f"{stopped} of the {RUNS} runs stopped. {STOP_ADVICE}" if stopped else "",
    )


def _spread_figure(errors: np.ndarray) -> Figure:
    x, thinned = TRUTH.x[::3], errors[:, ::3]
    breaks = np.c_[thinned, np.full(RUNS, np.nan)].ravel()
    faint = marks.faded(marks.BLUE, 0.35)
    traces = [
        marks.line([0, 1], [0, 0], "", marks.INK, dash="dot", width=1.5),
        marks.line(np.tile(np.r_[x, np.nan], RUNS), breaks, "each fit", faint, width=1),
        marks.line(x, thinned.mean(axis=0), "their mean: the bias", marks.VERMILION, ghost=True),
    ]
    y = marks.axis("fit − true curve", -1, 2.5)
    return Figure(f"Errors of {RUNS} fits", traces, marks.axis("x", 0, 1), y)


def _parts_figure(settings: Settings, parts: np.ndarray) -> Figure:
    varied = settings["vary"]
    ladder, along = LADDERS[varied], parts[1:]
    places = np.arange(len(ladder))
    done = places[: len(along)]
    here = np.interp(settings[varied], ladder, places)
    stopped = done[np.isnan(along[:, 0])]
    traces = [
        marks.line(done, along[:, 0], "bias²", marks.VERMILION, ghost=True),
        marks.line(done, along[:, 1], "variance", marks.BLUE, dash="dash", ghost=True),
        marks.dots([here, here], parts[0], "now", marks.INK, symbol="circle-open", size=11),
        marks.dots(stopped, np.full(len(stopped), 7), "runs stopped", marks.INK, symbol="x"),
    ]
    ticks: dict = {"tickvals": places.tolist(), "ticktext": [f"{value:g}" for value in ladder]}
    x = marks.axis(VARY.options[varied], -0.3, len(ladder) - 0.7, **ticks)
    return Figure("Bias and variance", traces, x, marks.axis("squared error", 1e-3, 10, log=True))


VIEW = View(
    name="spread",
    label="Bias and variance",
    question="Which setting trades bias for variance?",
    controls=(
        *("vary", "loss", "risk_weight", "ridge", "compression_budget"),
        *("step_size", "outlier_share", "outlier_size"),
    ),
    more=("bandwidth", "tracking_rate"),
    grid=("fit spread parts",),
    run=run,
    draw=draw,
    tries=(
        "Raise η. It penalises the spread of the losses. The fits themselves spread further.",
        "Vary λ. A strong ridge does lower the variance, at a high price in bias.",
        "Vary ε. It costs little until the dictionary is too small to draw the curve.",
    ),
    presets={
        "The slides' settings": SLIDES,
        "Ridge": {"vary": "ridge", "ridge": 0.05},
        "Compression": {"vary": "compression_budget", "compression_budget": 0.05},
    },
    study=Study(run=study, label=f"{RUNS} training sets a value", ignores=("points", "outliers")),
)
