"""One step of COLK a frame, with its numbers filled into the equations."""

from dataclasses import dataclass, replace

import numpy as np

from riskviz.data.curves import Samples
from riskviz.learn import colk
from riskviz.lessons.kernels.task import TRUE_CURVE, TRUTH, X_AXIS, Y_AXIS, learner, ripple_stream
from riskviz.lessons.kit import Figure, Picture, Score, Settings, Table, View, fits, marks
from riskviz.lessons.kit.colk import stop_notice

STEPS = 26


@dataclass(frozen=True)
class Walk:
    stream: Samples
    steps: list[colk.Step]  # fewer than the stream's rows if the run stopped, but never none
    run: colk.Run


def run(settings: Settings) -> Walk:
    stream = ripple_stream(settings)[:STEPS]
    state = colk.Learner(learner(settings), n_features=1)
    steps = [step for step in map(state.step, stream.x, stream.y) if step]
    sizes = np.array([len(step.after.rows) for step in steps])
    return Walk(stream, steps, colk.Run(state.status, state.model(), [], sizes))


def draw(walk: Walk, frame: int) -> Picture:
    row = min(frame, len(walk.steps) - 1)
    step = walk.steps[row]
    return Picture(
        {
            "fit": _fit_figure(walk.stream, step, row),
            "equations": _equations(walk.stream, step, row),
            "track": _track_figure(walk.steps[: row + 1]),
        },
        _sentence(step, row),
        [
            fits.score("ℓ loss", step.loss),
            fits.score("g mean loss", step.after.mean_loss),
            fits.score("u extra weight", step.boost),
            Score("dictionary points", len(step.after.rows), "d"),
        ],
        notice=stop_notice(walk.run),
        moment=f"step {row + 1} of {STEPS}",
    )


def _fit_figure(stream: Samples, step: colk.Step, row: int) -> Figure:
    past, new = stream[:row], stream[row : row + 1]
    centres = stream.X[[row, max(row - 1, 0)]]
    bumps = replace(step.after, dictionary=centres, weights=np.c_[[step.bump, step.previous_bump]])
    dropped = stream.X[step.dropped_rows]
    area = {"fill": "tozeroy", "fillcolor": marks.faded(marks.GREEN, 0.2)}
    ring: dict = {"symbol": "circle-x-open", "size": 15}
    traces = [
        marks.dots(past.x, past.y, size=5, opacity=0.6),
        TRUE_CURVE,
        fits.curve(bumps, TRUTH.x, "bump", marks.GREEN, width=1.5, **area),
        fits.curve(step.before, TRUTH.x, "old f", marks.GREY, dash="dash"),
        fits.curve(step.after, TRUTH.x, "new f", marks.RISK_AWARE, ghost=True),
        fits.dictionary(step.after),
        marks.dots(dropped[:, 0], step.after.predict(dropped), "dropped", marks.VERMILION, **ring),
        marks.dots(new.x, new.y, "", marks.ORANGE, symbol="star", size=16),
    ]
    return Figure("A sample ★ arrives, and f moves towards it", traces, X_AXIS, Y_AXIS)


def _factor(value: float) -> str:
    """A number that can follow an operator."""
    return f"({fits.number(value)})" if value < 0 else fits.number(value)


def _equations(stream: Samples, step: colk.Step, row: int) -> Table:
    settings, n = step.after.settings, fits.number
    pair = stream[np.array([row, max(row - 1, 0)])]
    fitted = step.before.predict(pair.X)
    slope, previous_slope = 2 * (fitted - pair.y)
    alpha, beta, u, g = (
        step.after.settings.step_size,
        step.after.settings.tracking_rate,
        step.boost,
        step.after.mean_loss,
    )
    risk = f"2 × {n(settings.risk_weight)} × ({n(step.loss)} − {n(g)})₊ = {n(u)}"
    drops = len(step.dropped_rows)
    rows = [
        ("loss ℓ = (y − f(x))²", f"({n(pair.y[0])} − {_factor(fitted[0])})² = {n(step.loss)}"),
        (
            "g ← (1 − β) g + β ℓ(z′)",
            f"{n(1 - beta)} × {n(step.before.mean_loss)} + {n(beta)} × {n(step.previous_loss)} "
            f"= {n(g)}",
        ),
        ("u = 2η (ℓ − g)₊", risk if row else "0, until there is an earlier sample z′"),
        (
            "shrink f by 1 − λα",
            f"1 − {n(settings.ridge)} × {n(alpha)} = {1 - settings.ridge * alpha:.6g}",
        ),
        (
            "at x, add −α (1 + u) ℓ′",
            f"−{n(alpha)} × {n(1 + u)} × {_factor(slope)} = {n(step.bump[0])}",
        ),
        (
            "at x′, add α u ℓ′(z′)",
            f"{n(alpha)} × {n(u)} × {_factor(previous_slope)} = {n(step.previous_bump[0])}",
        ),
        (
            "drop points within ε",
            f"{drops} dropped, moving f by {n(step.error)} ≤ {n(step.after.settings.compression_budget)}",
        ),
    ]
    return Table("This step (ℓ′ is the loss's slope; z′, at x′, is the sample before)", rows)


def _track_figure(steps: list[colk.Step]) -> Figure:
    at = np.arange(1, len(steps) + 1)
    losses = np.clip([step.loss for step in steps], 1.3e-3, 8)
    boosted = np.array([step.boost > 0 for step in steps])
    means = [step.after.mean_loss for step in steps]
    traces = [
        marks.dots(at[~boosted], losses[~boosted], "loss ℓ"),
        marks.dots(
            at[boosted],
            losses[boosted],
            "with u > 0",
            marks.VERMILION,
            symbol="triangle-up",
            size=9,
        ),
        marks.line(at, means, "g", marks.RISK_AWARE, ghost=True),
    ]
    y = marks.axis("loss", 1e-3, 10, log=True)
    return Figure("g tracks the mean loss", traces, marks.axis("step", 0, STEPS + 1), y)


def _sentence(step: colk.Step, row: int) -> str:
    if step.boost > 0:
        weight = f"is above g, so its bump is {fits.number(100 * step.boost)}% larger"
    elif row and step.loss <= step.after.mean_loss:
        weight = "is not above g, so its bump is of the plain size"
    else:
        weight = "gets no extra weight"
    older = int(np.sum(step.dropped_rows != row))
    points = f"{older} earlier point{'s' * (older > 1)}"
    if row in step.dropped_rows:
        fate = f"drops the new point{f' and {points}' if older else ''}, and refits any that remain"
    else:
        fate = f"keeps the new point and drops {points}" if older else "keeps the new point"
    spent = (
        step.error / step.after.settings.compression_budget
        if step.after.settings.compression_budget
        else 0
    )
    return f"This sample's loss {weight}. Compression {fate}, spending {spent:.0%} of ε."


VIEW = View(
    name="step",
    label="One step",
    question="What does the online kernel learner COLK do with one sample?",
    controls=(
        *("step_size", "tracking_rate", "ridge", "compression_budget"),
        *("risk_weight", "bandwidth", "kernel"),
    ),
    grid=("fit track", "fit equations"),
    run=run,
    draw=draw,
    frames=STEPS,
    frame_rate=1,
    tries=(
        "Go back to step 1 and step forward. Watch for the first point to be dropped.",
        "Set β to 1. Now g is just the previous sample's loss.",
        "Choose the polynomial kernel. A bump is no longer local, and at most four points stay.",
    ),
    presets={
        "Keep almost every point": {"compression_budget": 0.0001, "bandwidth": 0.08},
        "Strong risk term": {"risk_weight": 0.5},
        "Polynomial kernel": {"kernel": "polynomial"},
    },
)
