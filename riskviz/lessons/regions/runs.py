"""The third view, the slides' "experimental confidence": the same learner on twenty streams."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from riskviz.learn import colk
from riskviz.lessons.kit import Picture, Progress, Score, Study, marks
from riskviz.lessons.kit.records import Record, first_notice
from riskviz.lessons.kit.studies import gather, median
from riskviz.lessons.regions import plane, regions
from riskviz.lessons.regions.task import Exam, PlaneTask

RUNS = 20


def draw(first: regions.Classifier, frame: int) -> Picture:
    picture = regions.draw(first, -1)
    figure = replace(picture.panels["regions"], title="The first run")
    sentence = "Each run learns from a stream of its own, and all take the same test."
    return Picture({"regions": figure}, sentence, notice=picture.notice)


def study(first: regions.Classifier) -> Iterator[Progress]:
    def error(model: colk.Model) -> float:
        return 1 - Exam(model, *first.task.test).accuracy

    learner = regions.learner(first.settings)
    train = partial(first.task.train, "COLK", learner, [regions.STEPS], error)
    return gather(range(RUNS), train, partial(_summary, first.task))


def _summary(task: PlaneTask, runs: list[Record]) -> Picture:
    ends = [each.scores[-1] for each in runs]
    outlines = (plane.Regions(each.model, task).outline() for each in runs if not each.failure)
    fan = plane.boundary(np.vstack([plane.GAP, *outlines]), colour=marks.faded(marks.GREY, 0.7))
    traces = [*plane.samples(task, regions.STEPS, regions.STEPS), fan]
    errors = {"best": np.fmin.reduce(ends), "median": median(ends), "worst": np.max(ends)}
    return Picture(
        {"boundaries": plane.figure(f"The boundaries of {len(runs)} runs", traces, task)},
        "",
        [Score(f"{name} test error", error, ".1%") for name, error in errors.items()],
        notice=first_notice(runs),
    )


VIEW = replace(
    regions.VIEW,
    name="runs",
    label=f"{RUNS} runs",
    question="Would another training stream have given the same classifier?",
    controls=regions.CONTROLS,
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
