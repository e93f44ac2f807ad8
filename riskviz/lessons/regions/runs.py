"""The third view, the slides' "experimental confidence": the same learner on twenty streams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from riskviz.learn import colk
from riskviz.lessons.kit import Figure, Picture, Progress, Score, Settings, Study, View, marks
from riskviz.lessons.kit.colk import stop_notice
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.regions import plane, regions
from riskviz.lessons.regions.problem import Problem, examine, pose

RUNS = 20
STOPS = (10, 30, 100, 300, 700, 1500, 3000, regions.STEPS)
LEAST_ERROR = 0.7  # per cent: the foot of the log axis


@dataclass(frozen=True)
class Trial:
    run: colk.Run
    errors: np.ndarray  # the test error at each of STOPS, in per cent
    outline: np.ndarray  # the final boundaries, if they are to be drawn


@dataclass(frozen=True)
class First:
    problem: Problem
    learner: colk.Settings
    trial: Trial


def _trial(
    problem: Problem, learner: colk.Settings, index: int, *, outlined: bool = False
) -> Trial:
    run = problem.train(learner, STOPS, index)
    accuracies = np.array([examine(model, problem).accuracy for model in run.snapshots])
    outline = plane.Survey(run.model, problem).outline() if outlined else np.empty((0, 2))
    return Trial(run, 100 * (1 - accuracies), outline)


def run(settings: Settings) -> First:
    problem, learner = pose(settings), regions.learner(settings)
    return First(problem, learner, _trial(problem, learner, 0, outlined=True))


def draw(first: First, frame: int) -> Picture:
    best = first.problem.bayes_accuracy
    return Picture(
        _panels(first, [], []),
        f"The first run ends at {first.trial.errors[-1]:.1f}% error.",
        [Score("Bayes error", None if best is None else 1 - best, ".1%")],
        notice=stop_notice(first.trial.run),
    )


def study(first: First) -> Iterator[Progress]:
    """COLK and POLK share each stream, and differ only in η."""
    aware: list[Trial] = []
    neutral: list[Trial] = []
    for index in range(RUNS):
        neutral.append(_trial(first.problem, replace(first.learner, risk_weight=0), index))
        yield Progress(index, RUNS)
        aware.append(_trial(first.problem, first.learner, index, outlined=True))
        done = index + 1
        yield Progress(done, RUNS, _summary(first, aware, neutral) if done % 5 == 0 else None)


def _summary(first: First, aware: list[Trial], neutral: list[Trial]) -> Picture:
    ours, theirs = (np.array([trial.errors[-1] for trial in trials]) for trials in (aware, neutral))
    stopped = [trial.run for trial in (*aware, *neutral) if trial.run.status != "ok"]
    sentence = (
        f"Over {len(ours)} streams COLK ends between {ours.min():.1f}% and {ours.max():.1f}%, and "
        f"POLK (η = 0) between {theirs.min():.1f}% and {theirs.max():.1f}%. COLK errs less on "
        f"{(ours < theirs).sum()} of them and more on {(ours > theirs).sum()}."
    )
    if stopped:
        sentence += f" The {len(stopped)} stopped runs count as they stood."
    return Picture(
        _panels(first, aware, neutral),
        sentence,
        [
            Score("COLK median error", float(np.median(ours)) / 100, ".1%"),
            Score("POLK median error", float(np.median(theirs)) / 100, ".1%"),
        ],
        notice=stop_notice(stopped[0]) if stopped else "",
    )


def _panels(first: First, aware: list[Trial], neutral: list[Trial]) -> dict[str, Figure]:
    problem, best = first.problem, first.problem.bayes_accuracy
    floor = [] if best is None else [100 * (1 - best)] * 2
    errors = [
        *_spread(neutral, "POLK", marks.RISK_NEUTRAL, "dash"),
        *_spread(aware or [first.trial], "COLK", marks.RISK_AWARE, "solid"),
        marks.line([STOPS[0], STOPS[-1]][: len(floor)], floor, "Bayes", dash="dot", width=1.5),
    ]
    ticks = [1, 2, 5, 10, 20, 50, 100]
    x = marks.axis("step", STOPS[0], STOPS[-1], log=True, tickvals=[10, 100, 1000], tickformat=",")
    y = marks.axis("test error (%)", LEAST_ERROR, 100, log=True, tickvals=ticks)

    gap = np.full((1, 2), np.nan)
    others = np.concatenate([gap, *(np.r_[trial.outline, gap] for trial in aware[1:])])
    boundaries = [
        *plane.samples(problem, regions.STEPS, regions.STEPS),
        plane.boundary(others, "other runs", marks.faded(marks.GREY, 0.6), width=1),
        plane.boundary(first.trial.outline, "first run", width=1.8),
    ]
    return {
        "spread": Figure("Test error: median, and best to worst run", errors, x, y),
        "boundaries": plane.figure("COLK's final boundaries", boundaries, problem),
    }


def _spread(trials: Sequence[Trial], name: str, colour: str, dash: str) -> list[Trace]:
    steps = STOPS if trials else ()
    errors = np.maximum([trial.errors for trial in trials] or [np.empty(0)], LEAST_ERROR)
    return [
        marks.band(steps, errors.min(axis=0), errors.max(axis=0), "", colour),
        marks.line(steps, np.median(errors, axis=0), name, colour, dash=dash, ghost=True),
    ]


VIEW = View(
    name="runs",
    label=f"{RUNS} runs",
    question="Would another training stream have given the same classifier?",
    controls=[name for name in regions.CONTROLS if name != "tracking_rate"],
    more=("tracking_rate",),
    grid=("spread boundaries",),
    run=run,
    draw=draw,
    tries=(
        "Look where the boundaries fan out: runs disagree where there are no data.",
        "Raise α. Learning starts sooner, but the runs end further apart.",
        "Raise η past 1. With this loss, the risk term only widens the spread.",
    ),
    presets={
        "Large steps": {"step_size": 0.5},
        "Heavy risk weight": {"risk_weight": 3.0},
        "Wrong labels": {"data_set": "noisy_labels", "risk_weight": 1.0},
    },
    study=Study(run=study, label=f"{RUNS} training runs"),
)
