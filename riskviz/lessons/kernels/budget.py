"""Error against dictionary size, as the compression budget ε varies."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from riskviz.data.curves import REPEAT, Samples
from riskviz.lessons import kit
from riskviz.lessons.kernels import task
from riskviz.lessons.kernels.task import MAX_POINTS, STREAM_LENGTH, TRUTH
from riskviz.lessons.kit import Figure, Goal, Picture, Score, Settings, fits, marks, studies
from riskviz.lessons.kit.colk import Record, record, size_figure, size_line
from riskviz.lessons.kit.words import moment, number

FRAMES, STREAMS = 60, 9
CHECKPOINTS = np.arange(1, FRAMES + 1) * STREAM_LENGTH // FRAMES
BUDGETS = (0.0001, 0.001, 0.004, 0.01, 0.02, 0.04, 0.08, 0.12, 0.2, 0.3, 0.5)
ERROR_AXIS = marks.axis(f"error, median of {STREAMS} runs", 1e-3, 3, log=True)


@dataclass(frozen=True)
class Fit:
    settings: Settings
    stream: Samples
    record: Record


def run(settings: Settings, which: int = 0, checkpoints: np.ndarray = CHECKPOINTS) -> Fit:
    stream = task.ripple_stream(settings, which).with_points(settings["points"])
    given = task.learner(settings), stream.X, stream.y, checkpoints
    return Fit(settings, stream, record("COLK", *given, score=task.error, idle=task.idle))


def _scores(fit: Fit, frame: int = -1) -> tuple[Score, Score]:
    size = Score("dictionary points", fit.record.sizes[frame], "d")
    return fit.record.card("mean squared error", frame), size


def draw(fit: Fit, frame: int) -> Picture:
    step, model, (error, size) = CHECKPOINTS[frame], fit.record.at(frame), _scores(fit, frame)
    seen = fit.stream[:step:5]
    traces = [
        marks.dots(seen.x, seen.y, size=4, opacity=0.45, series="every fifth sample"),
        task.TRUE_CURVE,
        fit.record.curve(frame, TRUTH.x, marks.RISK_AWARE, width=3, ghost=True),
        fits.dictionary(model),
        fits.added_points(fit.settings["points"]),
    ]
    sizes = size_line(fit.record.run, step, "", marks.RISK_AWARE)
    return Picture(
        {
            "fit": Figure("The fit and its dictionary", traces, task.X_AXIS, task.Y_AXIS),
            "size": size_figure([sizes], marks.axis("step", 0, STREAM_LENGTH), MAX_POINTS),
        },
        f"COLK keeps {size.text} of the {step:,} samples it has seen, and its mean squared "
        f"error against the true curve is {error.text}."
        if np.isfinite(fit.record.scores[frame])
        else "This run has no result.",
        [error, size],
        notice=fit.record.notice,
        moment=moment(step, STREAM_LENGTH),
    )


def trade_off(settings: Settings, budget: float) -> np.ndarray:
    """The median dictionary size and error at this ε; NaN if most of the runs have no result."""
    chosen = settings | {"compression_budget": budget}
    ends = [run(chosen, stream, CHECKPOINTS[-1:]).record for stream in range(STREAMS)]
    return studies.median([(np.nan if e.failure else e.sizes[-1], e.scores[-1]) for e in ends])


def study(fit: Fit) -> Iterator[kit.Progress]:
    return studies.gather(BUDGETS, partial(trade_off, fit.settings), partial(_summary, fit), 6)


def _summary(fit: Fit, ends: Sequence[np.ndarray]) -> Picture:
    budgets, (sizes, errors) = np.array(BUDGETS[: len(ends)]), np.transpose(ends)
    x = marks.axis("ε compression budget", 5e-5, 1.2, log=True)
    here = [fit.settings["compression_budget"]], fit.record.scores[-1:]
    star = marks.dots(*here, "this run", marks.ORANGE, symbol="star", size=15)
    traces = [
        marks.line(budgets, errors, "median error", marks.BLUE, ghost=True),
        marks.dots(budgets, errors, "", marks.BLUE, series="dictionary points", real={"y": sizes}),
        marks.labels(budgets, 1.15 * errors, [number(size, "d") for size in sizes]),
        marks.no_result(budgets[np.isnan(errors)], ERROR_AXIS),
        marks.within(star, x=x, y=ERROR_AXIS),
    ]
    sentence = ""
    if np.isfinite(errors).any():
        enough = sizes[errors <= 1.25 * np.nanmin(errors)].min()
        sentence = (
            f"As ε varies the dictionary reaches {np.nanmax(sizes):g}, and a size of "
            f"{enough:g} comes within 25% of the lowest error."
        )
    figure = Figure("Error as ε varies, and the points kept", traces, x, ERROR_AXIS)
    return Picture({"trade": figure}, sentence)


def _frugal(fit: Fit) -> list[Goal]:
    error, size = _scores(fit)
    return [Goal(error, at_most=0.003), Goal(size, at_most=8)]


def _more_points(fit: Fit) -> tuple[str, str]:
    before = run(fit.settings | {"compression_budget": 0.04})
    (old, few), (new, many) = _scores(before), _scores(fit)
    return (
        "halves" if fit.record.scores[-1] <= before.record.scores[-1] / 2 else "stays",
        f"From {few.text} points to {many.text}, the error went from {old.text} to {new.text}.",
    )


VIEW = kit.View(
    name="budget",
    label="Compression",
    question="How few points can carry the curve?",
    controls=("compression_budget", "kernel", "bandwidth", "step_size", "ridge"),
    more=("risk_weight", "tracking_rate"),
    grid=("fit size trade",),
    run=run,
    draw=draw,
    equations=(
        task.OBJECTIVE,
        r"\text{drop the cheapest points while}",
        r"\|f - f_{\text{refitted}}\| \le \varepsilon",
    ),
    slider=("compression_budget", BUDGETS),
    frames=FRAMES,
    tries=(
        "Raise ε. Only the largest bumps survive, and the curve loses its detail.",
        "Halve c. Narrower bumps need more points.",
        "Choose the polynomial kernel. Four points span every cubic, and no cubic fits.",
    ),
    presets={
        "Too few points": {"compression_budget": 0.3},
        "Too many points": {"compression_budget": 0.0001, "bandwidth": 0.05},
        "Polynomial kernel": {"kernel": "polynomial"},
    },
    challenges=(
        kit.Challenge(
            "End with an error of at most 0.003, on at most 8 dictionary points.",
            _frugal,
            {"bandwidth": 0.25, "step_size": 0.05, "compression_budget": 0.012, "ridge": 0.004},
        ),
    ),
    predictions=(
        kit.Prediction(
            "Cut ε from 0.04 to 0.0004, so that COLK keeps more points. What does the error do?",
            {"halves": "It falls by half or more", "stays": "It falls by less, or not at all"},
            {"compression_budget": 0.0004},
            _more_points,
        ),
    ),
    study=kit.Study(run=study, label=f"{STREAMS} runs at each ε"),
    poke=kit.Poke("fit", f"Click the fit to add a sample that recurs every {REPEAT} steps."),
)
