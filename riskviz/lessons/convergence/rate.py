"""The optimality gap, the threshold, and test losses beside plain SGD's."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_sgd import Path, ridge_losses
from riskviz.learn.risk import cvar
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import CHECKPOINTS, RUNS, STEP_AXIS, STEPS
from riskviz.lessons.convergence.theorem import contraction, rate_term
from riskviz.lessons.kit import Challenge, Figure, Picture, Poke, Score, Settings, View, marks
from riskviz.lessons.kit.picture import Trace

LOSS_EDGES = np.linspace(0, 3, 91)


class Descent(NamedTuple):
    """A straight line through the log of the gap, from `start` to where it meets the floor."""

    start: int
    end: int
    line: NDArray  # at every checkpoint
    rate: float  # the share of the gap lost in a step
    floor: float | None  # None while the gap is still falling


@dataclass(frozen=True)
class Run:
    runs: problem.Runs
    gap: NDArray  # the mean over the runs
    descent: Descent | None  # on the clean streams
    plain: Path
    plain_settled: bool  # if not, some of CV@R-SGD's lead is only its larger steps
    test: tuple[NDArray, NDArray]


def fit_descent(gap: NDArray, threshold: NDArray) -> Descent:
    *_, earlier, last = (float(part.mean()) for part in np.array_split(gap, 5))
    end = int(np.argmax(gap <= 3 * last))
    # A slow, steady fall is no floor, and nor is a wait for t to climb to the VaR.
    gap_rises, t_rises = np.diff([gap, threshold])[:, len(gap) // 2 :] > 0
    jitters = gap_rises.mean() > 0.3 and not t_rises.all()
    settled = jitters and earlier < 1.5 * last and end < 0.7 * len(gap)
    end = max(end, 2) if settled else len(gap) - 1
    start = end // 10  # the first steps remove the error along x's mean, at a rate of their own
    slope, height = np.polyfit(CHECKPOINTS[start : end + 1], np.log(gap[start : end + 1]), 1)
    line = np.exp(np.minimum(height + slope * CHECKPOINTS, 50))
    return Descent(start, end, line, float(-np.expm1(slope)), last if settled else None)


def run(settings: Settings) -> Run:
    corrupt = [int(np.clip(step, 0, STEPS - 1)) for step, _, _ in settings["points"]]
    clean = problem.many_runs(settings)
    runs = problem.many_runs(settings, corrupt) if corrupt else clean
    gap, clean_gap = runs.gaps.mean(axis=0), clean.gaps.mean(axis=0)
    shrinks = not runs.notice and clean_gap[-20:].mean() < clean_gap[0]
    descent = fit_descent(clean_gap, clean.paths[0].threshold) if shrinks else None
    rows = problem.corrupted(problem.stream(settings["seed"], 0), corrupt)
    plain = problem.train_plain(settings, rows, CHECKPOINTS)
    target = problem.optimum(1.0, settings["ridge"]).theta
    miss = np.linalg.norm(plain.theta[-10:].mean(axis=0) - target) / np.linalg.norm(target)
    return Run(runs, gap, descent, plain, bool(miss < 0.03), problem.stream(settings["seed"], RUNS))


def draw(run: Run, frame: int) -> Picture:
    settings, descent = run.runs.settings, run.descent
    ours, theirs = (_test_losses(run, path.theta[frame]) for path in (run.runs.paths[0], run.plain))
    losses = Figure(
        "Test losses: ● mean, ◆ CV@R",
        [
            *_loss_marks(theirs, "plain SGD", marks.RISK_NEUTRAL, "dot", 2.5),
            *_loss_marks(ours, "CV@R-SGD", marks.RISK_AWARE, "solid", 12),
        ],
        marks.axis("loss ℓ", 0, LOSS_EDGES[-1]),
        marks.axis("share", 2e-4, 40, log=True, tickvals=[0.001, 0.1], tickformat=".1~%"),
    )
    sentence = _descent_sentence(run)
    if settings["points"] and not run.runs.notice:
        sentence += (
            f" That is on clean streams. A label that is off by {problem.LABEL_ERROR:g} lands in "
            "the tail, so CV@R-SGD chases it with a step 1/α times plain SGD's."
        )
    elif ours and theirs and not run.runs.notice:
        sentence += (
            f" The worst {settings['tail_fraction'] * 100:.3g}% of test losses average "
            f"{ours.cvar:.2f} against plain SGD's {theirs.cvar:.2f}, and the mean loss is "
            f"{ours.mean:.2f} against {theirs.mean:.2f}."
        )
        if not run.plain_settled:
            sentence += " Plain SGD is still short of its own optimum."
    return Picture(
        {"gap": _gap_figure(run, frame), "threshold": _threshold(run, frame), "losses": losses},
        sentence,
        [
            Score("gap's fall in a step", descent.rate if descent else None, ".2%"),
            Score("noise floor", descent.floor if descent else None, ".2g"),
            Score("test CV@R, CV@R-SGD", ours.cvar if ours else None, ".2f"),
            Score("test CV@R, plain SGD", theirs.cvar if theirs else None, ".2f"),
        ],
        notice=run.runs.notice,
        moment=problem.moment(frame),
    )


def _descent_sentence(run: Run) -> str:
    descent = run.descent
    if descent is None or descent.rate <= 0:
        return "" if run.runs.notice else "The gap does not shrink at these settings."
    ending = (
        f"until step {CHECKPOINTS[descent.end]:,}, then levels off near {descent.floor:.2g}"
        if descent.floor
        else f"and has not levelled off by step {STEPS:,}"
    )
    promised = contraction(run.runs.settings)
    theory = (
        f"Theorem 1's rate is {promised * 100:.2g}%"
        if 0 < promised < 1
        else "Theorem 1 does not apply"
    )
    return f"The gap falls by {descent.rate * 100:.2g}% a step ({theory}) {ending}."


def _gap_figure(run: Run, frame: int) -> Figure:
    steps, gaps, descent = CHECKPOINTS[: frame + 1], run.runs.gaps[:, : frame + 1], run.descent
    low, high = gaps.min(axis=0), gaps.max(axis=0)
    mean = np.nan_to_num(run.gap[: frame + 1], nan=1e6)  # a blow-up leaves by the top
    alive = ~np.isnan(low)
    fitted = slice(descent.start, min(descent.end, frame) + 1) if descent else slice(0)
    floor = [descent.floor] * 2 if descent and descent.floor else []
    promised = rate_term(run.runs.settings, run.gap[0])
    root = run.gap[0] / np.sqrt(np.maximum(CHECKPOINTS, 1))
    poked = np.clip([step for step, _, _ in run.runs.settings["points"]], 0, STEPS)
    traces = [
        marks.band(steps[alive], low[alive], high[alive]),
        marks.line(steps, mean, "mean", marks.BLUE, ghost=True),
        marks.line(
            CHECKPOINTS[fitted], descent.line[fitted] if descent else [], "linear fit", width=1.5
        ),
        marks.line([0, STEPS][: len(floor)], floor, "floor", dash="dot", width=1.5),
        marks.line(CHECKPOINTS, promised, "Theorem 1's rate", marks.PURPLE, dash="dash", width=2),
        marks.line(CHECKPOINTS, root, "1/√n", marks.GREEN, dash="dashdot", width=2),
        marks.dots(poked, [200] * len(poked), "", marks.VERMILION, symbol="triangle-down", size=11),
    ]
    return Figure(
        f"Optimality gap, over {RUNS} runs",
        traces,
        STEP_AXIS,
        marks.axis("G − G*, the objective above its minimum", 1e-4, 1e3, log=True),
    )


def _threshold(run: Run, frame: int) -> Figure:
    threshold, best = run.runs.paths[0].threshold[: frame + 1], run.runs.best.threshold
    traces = [
        marks.line(CHECKPOINTS[: frame + 1], threshold, "t", marks.BLUE, ghost=True),
        marks.line([0, STEPS], [best, best], "t*, the VaR at the optimum", dash="dash", width=1.5),
    ]
    return Figure("Threshold", traces, STEP_AXIS, marks.axis("t", 0, 2.5))


class Losses(NamedTuple):
    shares: NDArray
    mean: float
    cvar: float


def _test_losses(run: Run, theta: NDArray) -> Losses | None:
    if np.isnan(theta).any():
        return None
    losses = ridge_losses(*run.test, theta, run.runs.settings["ridge"])
    counts, _ = np.histogram(losses, len(LOSS_EDGES) - 1, (0, LOSS_EDGES[-1]))
    tail = cvar(losses, run.runs.settings["tail_fraction"])
    return Losses(counts / len(losses), float(losses.mean()), tail)


def _loss_marks(
    losses: Losses | None, name: str, colour: str, dash: str, height: float
) -> list[Trace]:
    """The histogram's outline, and above it a bar from the mean to the CV@R."""
    shares = np.maximum(np.r_[0, losses.shares, 0], 1e-5) if losses else np.empty(0)
    ends = [losses.mean, losses.cvar] if losses else []
    edges = np.r_[0, LOSS_EDGES][: len(shares)]
    bar = marks.line(ends, [height] * len(ends), "", colour, dash=dash, width=1.5)
    bar |= {"mode": "lines+markers", "marker": {"symbol": ["circle", "diamond"], "size": 8}}
    fill: dict[str, Any] = {"fill": "tozeroy", "fillcolor": marks.faded(colour, 0.2), "shape": "hv"}
    return [marks.line(edges, shares, name, colour, dash=dash, width=1.5, **fill), bar]


def _is_quick(run: Run) -> bool:
    early = run.gap[np.abs(CHECKPOINTS - 600) <= 200]
    return bool(run.runs.settings["tail_fraction"] <= 0.2 and early.mean() < 0.03)


VIEW = View(
    name="rate",
    label="Rate",
    question="How fast does CV@R-SGD converge, and to what?",
    controls=problem.CONTROLS,
    grid=("gap threshold", "gap losses"),
    run=run,
    draw=draw,
    frames=len(CHECKPOINTS),
    poke=Poke("gap", "Click the gap plot to corrupt the label at that step."),
    tries=(
        "Raise β: the line steepens and the floor rises. Keep going until it diverges.",
        "Lower γ until t is too slow to reach the VaR.",
        "Move α to 1: CV@R-SGD becomes plain SGD.",
    ),
    presets={
        "Fast and noisy": {"step_size": 0.004, "threshold_step": 0.004},
        "Slow and precise": {"step_size": 0.001},
        "Far tail": {"tail_fraction": 0.05, "threshold_step": 0.0001},
        "Too large a step": {"step_size": 0.04},
    },
    challenges=(
        Challenge(
            "With α at most 0.2, keep the gap below 0.03 on average from step 400 to step 800.",
            _is_quick,
            {"step_size": 0.003, "threshold_step": 0.0015},
        ),
    ),
)
