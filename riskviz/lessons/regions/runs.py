"""The third view, the slides' "experimental confidence": the same learner on twenty streams."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from riskviz.learn import colk
from riskviz.lessons.kit import Figure, Picture, Score, Settings, View, marks, words
from riskviz.lessons.kit.colk import Record, first_notice
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.kit.studies import Progress, Study, gather, median
from riskviz.lessons.regions import plane, regions
from riskviz.lessons.regions.task import Exam, Task, pose

RUNS = 20
STOPS = (10, 30, 100, 300, 700, 1500, 3000, regions.STEPS)
STEP_AXIS = marks.axis("step", 10, STOPS[-1], log=True, tickvals=[10, 100, 1000], tickformat=",")
ERROR_AXIS = marks.axis("test error (%)", 0.7, 100, log=True, tickvals=[1, 2, 5, 10, 20, 50, 100])


@dataclass(frozen=True)
class Duel:
    """COLK and POLK on one stream. They differ only in η, and are scored by per cent test error."""

    settings: Settings
    task: Task
    aware: Record
    neutral: Record
    outline: np.ndarray  # COLK's final boundaries


def run(settings: Settings, number: int = 0) -> Duel:
    task = pose(settings)

    def error(model: colk.Model) -> float:
        return 100 * (1 - Exam(model, *task.test).accuracy)

    aware = task.train("COLK", regions.learner(settings), STOPS, error, number)
    neutral = task.train("POLK", regions.learner(settings, risk_weight=0), STOPS, error, number)
    outline = np.empty((0, 2)) if aware.failure else plane.Regions(aware.model, task).outline()
    return Duel(settings, task, aware, neutral, outline)


def draw(first: Duel, frame: int) -> Picture:
    bayes = Score("Bayes error", 1 - first.task.bayes_accuracy, ".1%")
    sentence = "Each run learns from a stream of its own, and all take the same test."
    return Picture(
        _panels([first]), sentence, [bayes], notice=first_notice([first.aware, first.neutral])
    )


def study(first: Duel) -> Iterator[Progress]:
    return gather(range(RUNS), partial(run, first.settings), _summary)


def _summary(duels: list[Duel]) -> Picture:
    ours, theirs = np.transpose(
        [(each.aware.scores[-1], each.neutral.scores[-1]) for each in duels]
    )
    told = f"COLK {words.tally(ours, theirs, 'POLK (η = 0)')}."
    if np.isfinite(ours).any():
        told += f" Its errors end between {np.nanmin(ours):.1f}% and {np.nanmax(ours):.1f}%."
    medians = {"COLK": median(ours), "POLK": median(theirs)}
    return Picture(
        _panels(duels),
        told,
        [Score(f"median error, {name}", value / 100, ".1%") for name, value in medians.items()],
        notice=first_notice(each for duel in duels for each in (duel.aware, duel.neutral)),
    )


def _panels(duels: list[Duel]) -> dict[str, Figure]:
    task = duels[0].task
    floor = [100 * (1 - task.bayes_accuracy)] * 2
    errors = [
        *_spread([duel.neutral for duel in duels], marks.RISK_NEUTRAL, "dash"),
        *_spread([duel.aware for duel in duels], marks.RISK_AWARE, "solid"),
        marks.line([STOPS[0], STOPS[-1]], floor, "Bayes", dash="dot", width=1.5),
    ]
    others = np.concatenate([np.empty((0, 2)), *(duel.outline for duel in duels[1:])])
    boundaries = [
        *plane.samples(task, regions.STEPS, regions.STEPS),
        plane.boundary(others, "other runs", marks.faded(marks.GREY, 0.45), width=1),
        plane.boundary(duels[0].outline, "first run", width=1.8),
    ]
    return {
        "spread": Figure(
            "Test error: median, and best to worst run", errors, STEP_AXIS, ERROR_AXIS
        ),
        "boundaries": plane.figure("COLK's final boundaries", boundaries, task),
    }


def _spread(records: Sequence[Record], colour: str, dash: str) -> list[Trace]:
    name, errors = records[0].name, np.array([record.scores for record in records])
    ends = np.fmin.reduce(errors), np.fmax.reduce(errors)
    band = marks.band(STOPS, *ends, "", colour, series=f"{name}, best then worst")
    line = marks.line(STOPS, median(errors), name, colour, dash=dash, ghost=True)
    return [marks.within(trace, y=ERROR_AXIS) for trace in (band, line)]


VIEW = View(
    name="runs",
    label=f"{RUNS} runs",
    question="Would another training stream have given the same classifier?",
    controls=regions.CONTROLS,
    more=("tracking_rate",),
    grid=("spread boundaries",),
    run=run,
    draw=draw,
    equations=regions.EQUATIONS,
    slider=("step_size", (0.05, 0.1, 0.2, 0.5, 1)),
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
