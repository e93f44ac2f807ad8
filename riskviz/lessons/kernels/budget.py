"""Error against dictionary size, as the compression budget ε varies."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from riskviz.data.curves import REPEAT, Samples
from riskviz.learn.colk_model import Model
from riskviz.lessons import kit
from riskviz.lessons.kernels import task
from riskviz.lessons.kernels.task import STREAM_LENGTH, TRUTH
from riskviz.lessons.kit import Figure, Goal, Picture, Score, Settings, marks, studies
from riskviz.lessons.kit.records import Record, record
from riskviz.lessons.kit.words import moment, number

FRAMES, STREAMS = 60, 9
CHECKPOINTS = np.arange(1, FRAMES + 1) * STREAM_LENGTH // FRAMES
BUDGETS = (0.0001, 0.001, 0.004, 0.01, 0.02, 0.04, 0.08, 0.12, 0.2, 0.3, 0.5)
BUDGET_AXIS = marks.axis("ε compression budget", 5e-5, 1.2, log=True)
ERROR_AXIS = marks.axis(f"error, median of {STREAMS} runs", 1e-3, 3, log=True)


class Compressed(NamedTuple):
    settings: Settings
    stream: Samples
    record: Record


def run(settings: Settings, which: int = 0, checkpoints: np.ndarray = CHECKPOINTS) -> Compressed:
    stream = task.ripple_stream(settings, which).with_points(settings["points"])
    given = task.learner(settings), stream.X, stream.y, checkpoints
    return Compressed(settings, stream, record("COLK", *given, score=_error, clean=TRUTH))


def _error(model: Model) -> float:
    return float(np.mean((model.predict(TRUTH.X) - TRUTH.y) ** 2))


def _scores(fit: Compressed, frame: int = -1) -> tuple[Score, Score]:
    size = Score("dictionary points", fit.record.sizes[frame], "d")
    return fit.record.card("error", frame), size


def draw(fit: Compressed, frame: int) -> Picture:
    step, (error, size) = CHECKPOINTS[frame], _scores(fit, frame)
    seen = fit.stream[:step:5]
    traces = [
        marks.dots(seen.x, seen.y, size=4, opacity=0.45, series="every fifth sample"),
        task.TRUE_CURVE,
        fit.record.curve(frame, TRUTH.x, marks.RISK_AWARE, width=3, ghost=True),
        fit.record.dictionary(frame),
        marks.added_points(fit.settings["points"]),
    ]
    sentence = (
        f"COLK keeps {size.text} of the {step:,} samples that it has seen. Its error, the mean "
        f"squared distance from the true curve, is {error.text}."
    )
    return Picture(
        {"fit": Figure("The fit and its dictionary", traces, task.X_AXIS, task.Y_AXIS)},
        sentence if np.isfinite(fit.record.scores[frame]) else "",
        [error, size],
        notice=fit.record.notice,
        moment=moment(step, STREAM_LENGTH),
    )


def trade_off(settings: Settings, budget: float) -> np.ndarray:
    """The median dictionary size and error at this ε; NaN if most of the runs have no result."""
    chosen = settings | {"compression_budget": budget}
    ends = [run(chosen, stream, CHECKPOINTS[-1:]).record for stream in range(STREAMS)]
    return studies.median([(np.nan if e.failure else e.sizes[-1], e.scores[-1]) for e in ends])


def study(fit: Compressed) -> Iterator[kit.Progress]:
    return studies.gather(BUDGETS, partial(trade_off, fit.settings), _summary, 6)


def _summary(ends: Sequence[np.ndarray]) -> Picture:
    budgets, (sizes, errors) = np.array(BUDGETS[: len(ends)]), np.transpose(ends)
    traces = [
        marks.line(budgets, errors, "", marks.BLUE, ghost=True, series="median error"),
        marks.dots(budgets, errors, "", marks.BLUE, series="dictionary points", real={"y": sizes}),
        marks.labels(budgets, 1.15 * errors, [number(size, "d") for size in sizes]),
        marks.no_result(budgets[np.isnan(errors)], ERROR_AXIS),
    ]
    title = "Error at each ε; the numbers are the points kept"
    return Picture({"trade": Figure(title, traces, BUDGET_AXIS, ERROR_AXIS)}, "")


def _frugal(fit: Compressed) -> list[Goal]:
    error, size = _scores(fit)
    return [Goal(error, at_most=0.003), Goal(size, at_most=8)]


VIEW = kit.View(
    name="budget",
    label="Compression",
    question="How few points can carry the curve?",
    controls=("compression_budget", "kernel", "bandwidth", "step_size", "ridge"),
    more=("risk_weight", "tracking_rate"),
    grid=("fit trade",),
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
        "Lower ε: more points buy almost nothing. Raise it, and the curve loses its detail.",
        "Halve c. Narrower bumps need more points.",
        "Choose the polynomial kernel. Four points can make any cubic, but no cubic fits.",
    ),
    presets={
        "Too few points": {"compression_budget": 0.3},
        "Too many points": {"compression_budget": 0.0001, "bandwidth": 0.05},
    },
    challenges=(
        kit.Challenge(
            "End with an error of at most 0.003, on at most 8 dictionary points.",
            _frugal,
            {"bandwidth": 0.25, "step_size": 0.05, "compression_budget": 0.012, "ridge": 0.004},
        ),
    ),
    study=kit.Study(run=study, label=f"{STREAMS} runs at each ε", ignores=("compression_budget",)),
    poke=kit.Poke("fit", f"Click the fit to add a sample that recurs every {REPEAT} steps."),
)
