"""The third view, the slides' "experimental confidence": the same learner on twenty streams."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from riskviz.learn import colk
from riskviz.lessons.kit import Picture, Progress, Score, Study, marks, words
from riskviz.lessons.kit.colk import Record, first_notice
from riskviz.lessons.kit.studies import gather, median
from riskviz.lessons.regions import plane, regions
from riskviz.lessons.regions.task import Exam, Task

RUNS = 20


def draw(first: regions.Classifier, frame: int) -> Picture:
    picture = regions.draw(first, -1)
    figure = replace(picture.panels["regions"], title="The first run")
    sentence = "Each run learns from a stream of its own, and all take the same test."
    return Picture({"regions": figure}, sentence, notice=picture.notice)


def duel(first: regions.Classifier, number: int) -> tuple[Record, Record]:
    """COLK and POLK on one stream. They differ only in η, and are scored by their test error."""

    def error(model: colk.Model) -> float:
        return 1 - Exam(model, *first.task.test).accuracy

    train = partial(first.task.train, stops=[regions.STEPS], score=error, number=number)
    learner = regions.learner(first.settings)
    return train("COLK", learner), train("POLK", replace(learner, risk_weight=0))


def study(first: regions.Classifier) -> Iterator[Progress]:
    return gather(range(RUNS), partial(duel, first), partial(_summary, first.task))


def _summary(task: Task, duels: list[tuple[Record, Record]]) -> Picture:
    ours, theirs = np.transpose([[each.scores[-1] for each in pair] for pair in duels])
    outlines = (plane.Regions(each.model, task).outline() for each, _ in duels if not each.failure)
    fan = plane.boundary(np.vstack([plane.GAP, *outlines]), colour=marks.faded(marks.GREY, 0.7))
    traces = [*plane.samples(task, regions.STEPS, regions.STEPS), fan]
    errors = {"best": np.fmin.reduce(ours), "median": median(ours), "worst": np.max(ours)}
    return Picture(
        {"boundaries": plane.figure(f"The boundaries of {len(duels)} runs", traces, task)},
        f"COLK {words.tally(ours, theirs, 'POLK (η = 0)')}.",
        [Score(f"{name} test error", error, ".1%") for name, error in errors.items()],
        notice=first_notice(each for pair in duels for each in pair),
    )


VIEW = replace(
    regions.VIEW,
    name="runs",
    label=f"{RUNS} runs",
    question="Would another training stream have given the same classifier?",
    controls=(*regions.CONTROLS, "tracking_rate"),
    grid=("regions boundaries",),
    draw=draw,
    slider=("step_size", (0.05, 0.1, 0.2, 0.5, 1)),
    frames=1,
    tries=(
        "Look where the boundaries fan out: runs disagree where there are no data.",
        "Raise α. The runs end further apart.",
        "Raise η past 1. With this loss, the risk term only widens the spread.",
    ),
    presets={"Large steps": {"step_size": 0.5}, "Heavy risk weight": {"risk_weight": 3}},
    challenges=(),
    predictions=(),
    study=Study(run=study, label=f"{RUNS} training runs"),
    poke=None,
)
