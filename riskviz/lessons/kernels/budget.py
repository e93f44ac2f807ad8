"""Error against dictionary size, as the compression budget ε varies."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from riskviz.data.curves import REPEAT, Samples
from riskviz.learn import colk
from riskviz.lessons.kernels.task import (
    KERNEL,
    MAX_POINTS,
    STREAM_LENGTH,
    TRUE_CURVE,
    TRUTH,
    X_AXIS,
    Y_AXIS,
    learner,
    ripple_stream,
)
from riskviz.lessons.kit import (
    Challenge,
    Figure,
    Picture,
    Poke,
    Progress,
    Score,
    Settings,
    Study,
    View,
    fits,
    marks,
)
from riskviz.lessons.kit.colk import size_figure, size_line, stop_notice

STEPS, FRAMES, STREAMS = STREAM_LENGTH, 60, 9
CHECKPOINTS = np.arange(1, FRAMES + 1) * STEPS // FRAMES
BUDGETS = (0.0001, 0.001, 0.004, 0.01, 0.02, 0.04, 0.08, 0.12, 0.2, 0.3, 0.5)


@dataclass(frozen=True)
class Fit:
    settings: Settings
    stream: Samples
    run: colk.Run


def _stream(settings: Settings, number: int = 0) -> Samples:
    return ripple_stream(settings, number).with_points(settings["points"])


def error(model: colk.Model) -> float:
    return float(np.mean((model.predict(TRUTH.X) - TRUTH.y) ** 2))


def run(settings: Settings) -> Fit:
    stream = _stream(settings)
    return Fit(settings, stream, colk.train(learner(settings), stream.X, stream.y, CHECKPOINTS))


def draw(fit: Fit, frame: int) -> Picture:
    step, model = CHECKPOINTS[frame], fit.run.snapshots[frame]
    seen, size = fit.stream[:step:5], len(model.rows)
    traces = [
        marks.dots(seen.x, seen.y, size=4, opacity=0.45),
        TRUE_CURVE,
        *fits.colk_marks(model, TRUTH.x),
        fits.added_points(fit.settings["points"]),
    ]
    sizes = size_line(fit.run, step, "", marks.RISK_AWARE)
    return Picture(
        {
            "fit": Figure("The fit and its dictionary", traces, X_AXIS, Y_AXIS),
            "size": size_figure([sizes], marks.axis("step", 0, STEPS), MAX_POINTS),
        },
        f"COLK keeps {size} of the {model.steps:,} samples it has seen, and its mean squared "
        f"error against the true curve is {fits.number(error(model))}.",
        [fits.score("mean squared error", error(model)), Score("dictionary points", size, "d")],
        notice=stop_notice(fit.run),
        moment=f"step {step:,} of {STEPS:,}",
    )


def trade_off(settings: colk.Settings, streams: list[Samples]) -> np.ndarray:
    """The median dictionary size and error; NaN if most of the runs stopped."""
    runs = (colk.train(settings, stream.X, stream.y) for stream in streams)
    ends = [
        (len(each.model.rows), error(each.model)) if each.status == "ok" else (np.inf, np.inf)
        for each in runs
    ]
    return fits.with_gaps(np.median(ends, axis=0))


def study(fit: Fit) -> Iterator[Progress]:
    streams = [_stream(fit.settings, number) for number in range(STREAMS)]
    kernels = list(KERNEL.options)
    ends = np.full((len(kernels), len(BUDGETS), 2), np.nan)
    total = len(kernels) * len(BUDGETS)
    for done, (kind, place) in enumerate(np.ndindex(ends.shape[:2]), start=1):
        settings = learner(fit.settings, kernel=kernels[kind], compression_budget=BUDGETS[place])
        ends[kind, place] = trade_off(settings, streams)
        yield Progress(done, total, None if done % len(BUDGETS) else _summary(fit, ends))


def _summary(fit: Fit, ends: np.ndarray) -> Picture:
    styles = ((marks.BLUE, "solid", "circle"), (marks.GREEN, "dash", "square"))
    hover: dict = {"text": [f"ε = {budget:g}" for budget in BUDGETS], "hoverinfo": "x+y+text"}
    traces = [
        marks.line(np.maximum(points[:, 0], 0.6), points[:, 1], name, colour, dash=dash, **hover)
        | {"mode": "lines+markers", "marker": {"symbol": symbol, "size": 7}}
        for points, name, (colour, dash, symbol) in zip(
            ends, KERNEL.options.values(), styles, strict=True
        )
    ]
    model = fit.run.model
    here = [max(len(model.rows), 0.6)], [error(model)]
    traces.append(marks.dots(*here, "this run", marks.ORANGE, symbol="star", size=15, ghost=True))
    ticks: dict = {
        "tickvals": [0.6, 1, 3, 10, 30, 100],
        "ticktext": ["0", "1", "3", "10", "30", "100"],
    }
    figure = Figure(
        "Error against size, as ε varies",
        traces,
        marks.axis("dictionary points", 0.5, 1.1 * MAX_POINTS, log=True, **ticks),
        marks.axis(f"error, median of {STREAMS} runs", 1e-3, 3, log=True),
    )
    sizes, errors = ends[list(KERNEL.options).index(fit.settings["kernel"])].T
    sentence = ""
    if np.isfinite(errors).any():
        enough = sizes[errors <= 1.25 * np.nanmin(errors)].min()
        sentence = (
            f"As ε varies, the dictionary reaches {np.nanmax(sizes):g} points, but a size of "
            f"{enough:g} already comes within 25% of the lowest error."
        )
    return Picture({"trade": figure}, sentence)


def _frugal(fit: Fit) -> bool:
    return fit.run.status == "ok" and len(fit.run.model.rows) <= 8 and error(fit.run.model) <= 0.003


VIEW = View(
    name="budget",
    label="Compression",
    question="How few points can carry the curve?",
    controls=("compression_budget", "kernel", "bandwidth", "step_size", "ridge"),
    more=("risk_weight", "tracking_rate"),
    grid=("fit size trade",),
    run=run,
    draw=draw,
    frames=FRAMES,
    tries=(
        "Lower ε. The dictionary grows, but the error hardly falls.",
        "Raise ε. Only the largest bumps survive, and the curve loses its detail.",
        "Choose the polynomial kernel. Four points span every cubic, and no cubic fits.",
    ),
    presets={
        "Too few points": {"compression_budget": 0.2},
        "Too many points": {"compression_budget": 0.0001, "bandwidth": 0.05},
        "Polynomial kernel": {"kernel": "polynomial"},
    },
    challenges=(
        Challenge(
            "Reach an error of 0.003 with at most 8 dictionary points.",
            _frugal,
            {"bandwidth": 0.25, "step_size": 0.05, "compression_budget": 0.012, "ridge": 0.004},
        ),
    ),
    study=Study(run=study, label=f"{STREAMS} runs at each ε"),
    poke=Poke("fit", f"Click the left plot to add a sample that recurs every {REPEAT} steps."),
)
