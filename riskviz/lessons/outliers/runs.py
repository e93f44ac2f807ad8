"""The slides' accuracy comparison: many training sets, and each learner at its own best step."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache, partial

import numpy as np

from riskviz.learn import colk
from riskviz.lessons.kit import Figure, Picture, Score, Settings, Table, View, marks, words
from riskviz.lessons.kit.colk import Record
from riskviz.lessons.kit.studies import Progress, Study, best, gather, median
from riskviz.lessons.outliers import parameters
from riskviz.lessons.outliers.parameters import SHOCKS, SLIDES, equations, learner, polk
from riskviz.lessons.outliers.task import RUNS, STEPS, Task, wave_task

STEP_SIZES = (0.001, 0.002, 0.004, 0.007, 0.01, 0.015, 0.02, 0.03, 0.05, 0.08, 0.15, 0.3)
TUNING_SETS = 4  # none of those that are scored
CHECKPOINTS = range(STEPS // 16, STEPS + 1, STEPS // 16)
COLOURS = (marks.RISK_AWARE, marks.RISK_NEUTRAL, marks.GREEN, marks.ORANGE, marks.PURPLE)


@dataclass(frozen=True)
class FirstSet:
    settings: Settings
    task: Task
    record: Record

    def picture(self, frame: int, sentence: str) -> Picture:
        seen = self.task.seen
        samples = marks.dots(seen.x, seen.y, size=4, opacity=0.5, series="samples")
        figure = self.task.figure("The first training set", [samples], self.record, frame)
        return Picture({"fit": figure}, sentence, notice=self.record.notice)


def run(settings: Settings) -> FirstSet:
    task = wave_task(settings)
    return FirstSet(settings, task, task.train("COLK at your α", learner(settings), CHECKPOINTS))


def draw(first: FirstSet, frame: int) -> Picture:
    score = words.number(first.record.scores[frame])
    told = f"At your α, COLK's {first.task.measure} on the first set is {score}."
    picture = first.picture(frame, "" if first.record.failure else told)
    return replace(picture, moment=words.moment(CHECKPOINTS[frame], STEPS))


def rivals(settings: Settings) -> dict[str, colk.Settings]:
    return {
        "COLK": learner(settings),
        "POLK": polk(settings),
        "Huber": polk(settings, "huber"),
        "slides": replace(polk(settings), risk="semivariance", risk_weight=SLIDES["risk_weight"]),
        "SGD": polk(settings, when_full="drop_smallest"),
    }


DESCRIPTIONS = {
    "COLK": "as you set it",
    "POLK": "no risk",
    "Huber": "POLK with Huber's loss",
    "slides": f"their semivariance, η = {SLIDES['risk_weight']}",
    "SGD": f"kernel SGD: {parameters.MAX_POINTS} points, no refit",
}


@lru_cache(maxsize=512)  # A risk's slider leaves the rivals as they were.
def _score(task: Task, candidate: colk.Settings) -> float:
    return task.train("", candidate).scores[-1]


def study(first: FirstSet) -> Iterator[Progress]:
    settings, tuned = first.settings, {}

    tasks = [wave_task(settings, number) for number in range(RUNS + TUNING_SETS)]
    for name, rival in rivals(settings).items():
        totals = {}
        for candidate in (replace(rival, step_size=step) for step in STEP_SIZES):
            totals[candidate] = sum(_score(task, candidate) for task in tasks[RUNS:])
            yield Progress(0, RUNS)
        tuned[name] = best(list(totals), totals.__getitem__)
    yield from gather(
        tasks[:RUNS],
        lambda task: [_score(task, each) for each in tuned.values()],
        partial(_summary, first.task, tuned),
    )


def _summary(task: Task, tuned: dict[str, colk.Settings], sets: list[list[float]]) -> Picture:
    scores, axis = dict(zip(tuned, np.transpose(sets), strict=True)), task.score_axis
    places = np.arange(len(tuned))[:, None] + np.linspace(-0.3, 0.3, RUNS)[: len(sets)]
    dots, rows = [], []
    for at, colour, (name, own) in zip(places, COLOURS, scores.items(), strict=True):
        real = {"x": np.arange(1, len(own) + 1)}
        trace = marks.dots(at, own, "", colour, ghost=name == "COLK", series=name, real=real)
        dots.append(marks.within(trace, y=axis))
        step = None if np.isnan(own).all() else tuned[name].step_size
        against = "" if name == "COLK" else words.tally(scores["COLK"], own, "it")
        rows.append(
            [name, DESCRIPTIONS[name], words.number(step), words.number(median(own)), against]
        )
    missing = np.isnan(np.transpose(sets))
    dots.append(marks.no_result(places[missing], axis, x=np.nonzero(missing)[1] + 1))
    x = marks.axis(
        "", -0.5, len(tuned) - 0.5, tickvals=[*range(len(tuned))], ticktext=[*tuned], showgrid=False
    )
    header = "learner", "", "best α", "median", "COLK…"
    return Picture(
        {
            "finals": Figure("Each set, at the best α", dots, x, axis, columns=("training set",)),
            "rivals": Table(f"The {task.measure} over {len(sets)} training sets", rows, header),
        },
        f"With each at its best step, chosen on {TUNING_SETS} other sets, COLK "
        f"{words.tally(scores['COLK'], scores['POLK'], 'POLK')}.",
        [Score(f"median, {name}", median(scores[name])) for name in ("COLK", "POLK", "Huber")],
    )


VIEW = View(
    name="runs",
    label=f"{RUNS} training sets",
    question="Does COLK still win when every rival gets its own best step?",
    controls=parameters.CONTROLS,
    more=parameters.MORE,
    grid=("fit finals", "fit finals", "fit finals", "rivals rivals", "rivals rivals"),
    run=run,
    draw=draw,
    equations=equations,
    slider=("tilt", (-1, -0.4, -0.1, 0, 0.25)),
    frames=len(CHECKPOINTS),
    tries=(
        "Set τ to 0. COLK is then POLK, and they tie on every set.",
        "Set the outlier share to 0. With nothing to ignore, the tilt gains nothing.",
        "Load “Real shocks”. Huber's loss now does badly, since it ignores what will recur.",
    ),
    presets={
        "Real shocks": SHOCKS,
        "No outliers": {"outlier_share": 0},
        "The slides' settings": SLIDES,
    },
    study=Study(run=study, label=f"{RUNS} training sets", ignores=("points", "step_size")),
)
