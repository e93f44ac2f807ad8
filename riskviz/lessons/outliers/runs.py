"""The slides' accuracy comparison: many training sets, and each learner at its own best step."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from riskviz.learn.colk_settings import COLKSettings
from riskviz.lessons.kit import Figure, Picture, Settings, Table, marks, words
from riskviz.lessons.kit.studies import Progress, Study, best, gather, median
from riskviz.lessons.outliers import fit
from riskviz.lessons.outliers.parameters import MAX_POINTS, SHOCKS, SLIDES, learner, polk
from riskviz.lessons.outliers.task import RUNS, CurveTask, wave_task

STEP_SIZES = (0.001, 0.002, 0.004, 0.007, 0.01, 0.015, 0.02, 0.03, 0.05, 0.08, 0.15, 0.3)
TUNING_SETS = 4  # none of those that are scored
COLOURS = (marks.RISK_AWARE, marks.RISK_NEUTRAL, marks.GREEN, marks.ORANGE, marks.PURPLE)
WHO = f"Two more rivals join: the slides' semivariance, and kernel SGD on {MAX_POINTS} points."


def rivals(settings: Settings) -> dict[str, COLKSettings]:
    return {
        "COLK": learner(settings),
        "POLK": polk(settings),
        "Huber": polk(settings, loss="huber"),
        "slides": polk(settings, risk="semivariance", risk_weight=0.1, tracking_rate=0.01),
        "SGD": polk(settings, when_full="drop_smallest"),
    }


@lru_cache(maxsize=512)  # A risk's slider leaves the rivals as they were.
def _score(task: CurveTask, candidate: COLKSettings) -> float:
    return task.train("", candidate).scores[-1]


def study(first: fit.ThreeFits) -> Iterator[Progress]:
    tasks, tuned = [wave_task(first.settings, number) for number in range(RUNS + TUNING_SETS)], {}
    for name, rival in rivals(first.settings).items():
        totals = {}
        for candidate in (replace(rival, step_size=step) for step in STEP_SIZES):
            totals[candidate] = sum(_score(task, candidate) for task in tasks[RUNS:])
            yield Progress(0, RUNS)
        tuned[name] = best(list(totals), totals.__getitem__)
    summary = partial(_summary, first.task, tuned)
    yield from gather(tasks[:RUNS], lambda task: [_score(task, s) for s in tuned.values()], summary)


def _summary(task: CurveTask, tuned: dict[str, COLKSettings], sets: list[list[float]]) -> Picture:
    scores, y = np.transpose(sets), task.score_axis
    learners, numbers = np.mgrid[: len(tuned), : len(sets)]
    places, missing = learners + 0.6 * (numbers / RUNS - 0.5), np.isnan(scores)
    dots, rows = [marks.no_result(places[missing], y, x=numbers[missing])], []
    for name, own, at, colour in zip(tuned, scores, places, COLOURS, strict=True):
        trace = marks.dots(at, own, "", colour, ghost=True, series=name, real={"x": numbers[0]})
        dots.append(marks.within(trace, y=y))
        step = None if np.isnan(own).all() else tuned[name].step_size
        against = "" if name == "COLK" else words.tally(scores[0], own, "it")
        rows.append([name, words.number(step), words.number(median(own)), against])
    x = marks.axis("", -0.5, len(tuned) - 0.5, tickvals=learners[:, 0], ticktext=[*tuned])
    header = "learner", "best α", f"median {task.measure}", "COLK…"
    return Picture(
        {
            "finals": Figure("Each set, at the best α", dots, x, y, columns=("training set",)),
            "rivals": Table(f"Over {len(sets)} training sets", rows, header),
        },
        f"With each at its best step, chosen on {TUNING_SETS} other sets, COLK "
        f"{words.tally(scores[0], scores[1], 'POLK')}.",
    )


VIEW = replace(
    fit.BASE,
    name="runs",
    label=f"{RUNS} training sets",
    question="Does COLK still win when every rival gets its own best step?",
    grid=(*["outliers finals"] * 3, *["outliers rivals"] * 2),
    run=lambda settings: fit.run(settings | {"points": ()}),
    draw=partial(fit.first_set, WHO),
    frames=1,
    tries=(
        "Set τ to 0. COLK is then POLK, and they tie on every set.",
        "Set the outlier share to 0. With nothing to ignore, the tilt gains nothing.",
        "Load “Real shocks”. Huber's loss now does badly, since it ignores what will recur.",
    ),
    presets={"Real shocks": SHOCKS, "The slides' settings": SLIDES},
    study=Study(run=study, label=f"{RUNS} training sets", ignores=("points", "step_size")),
)
