"""COLK beside POLK with each loss, on one stream. Each rival differs from POLK in one thing."""

from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

import numpy as np

from riskviz.data.curves import REPEAT
from riskviz.lessons.kit import Figure, Picture, Poke, Score, Settings, View, marks, words
from riskviz.lessons.kit.exercises import Challenge, Condition, Goal, Prediction
from riskviz.lessons.kit.records import Record, first_notice
from riskviz.lessons.outliers import weights
from riskviz.lessons.outliers.parameters import EQUATIONS, SHOCKS, SLIDES, learner, polk
from riskviz.lessons.outliers.task import STEPS, TRUTH, CurveTask, wave_task

FRAMES = 60
CHECKPOINTS = tuple(range(STEPS // FRAMES, STEPS + 1, STEPS // FRAMES))
POLK, HUBER, COLK = "POLK", "Huber", "COLK"
STYLES: dict[str, dict[str, Any]] = {
    POLK: {"colour": marks.RISK_NEUTRAL, "dash": "dash"},
    HUBER: {"colour": marks.GREEN, "dash": "dashdot", "width": 2},
    COLK: {"colour": marks.RISK_AWARE, "width": 3.5, "ghost": True},
}
OVERSHOOT = "POLK's step overshoots each sample above α = 0.5, so this is no fair test. Lower α."

_train = lru_cache(maxsize=6)(CurveTask.train)  # A risk's slider leaves the rivals as they were.


@dataclass(frozen=True)
class ThreeFits:
    settings: Settings
    task: CurveTask
    records: dict[str, Record]

    def card(self, name: str, frame: int = -1) -> Score:
        return self.records[name].card(f"{self.task.measure}, {name}", frame)

    def mean_loss(self, name: str, frame: int = -1) -> Score:
        record = self.records[name]
        mean = self.task.losses(record.at(frame)).mean()
        return Score(f"mean loss, {name}", None if np.isnan(record.scores[frame]) else mean)


def compare(settings: Settings, task: CurveTask) -> ThreeFits:
    learners = {POLK: polk(settings), HUBER: polk(settings, loss="huber"), COLK: learner(settings)}
    records = {name: _train(task, name, each, CHECKPOINTS) for name, each in learners.items()}
    return ThreeFits(settings, task, records)


def run(settings: Settings) -> ThreeFits:
    return compare(settings, wave_task(settings, points=settings["points"]))


def draw(result: ThreeFits, frame: int) -> Picture:
    task, records, model = result.task, result.records, result.records[COLK].at(frame)
    errors = task.seen.y - model.predict(task.seen.X)
    given = weights.weigh(model, errors)
    cards = [result.card(name, frame) for name in (COLK, POLK, HUBER)]
    too_large = result.settings["step_size"] > 0.5
    return Picture(
        {"outliers": _fits(result, frame, given), "weights": weights.figure(model, errors, STYLES)},
        _sentence(result, frame),
        [*cards, result.mean_loss(COLK, frame)] if task.shocks else cards,
        notice=first_notice(reversed(records.values())) or (OVERSHOOT if too_large else ""),
        moment=words.moment(CHECKPOINTS[frame], STEPS),
    )


def first_set(sentence: str, result: ThreeFits, frame: int) -> Picture:
    """The final fits alone, for a view whose study goes on to other training sets."""
    picture = draw(result, -1)
    figure = replace(picture.panels["outliers"], title="The first training set, at your α")
    notice = picture.notice and f"On the first set, {picture.notice}"
    return Picture({"outliers": figure}, sentence, notice=notice)


def _fits(result: ThreeFits, frame: int, given: np.ndarray) -> Figure:
    x, y = result.task.axes
    traces = [
        *(marks.within(dots, y=y) for dots in weights.graded_dots(result.task.seen, given)),
        result.task.reference,
        *(result.records[name].curve(frame, TRUTH.x, **STYLES[name]) for name in STYLES),
        result.records[COLK].dictionary(frame),
        marks.added_points(result.settings["points"]),
    ]
    title = "The fits, and the weight w that COLK gives each sample"
    return Figure(title, traces, x, y, columns=(x["title"]["text"], y["title"]["text"], "weight"))


def _sentence(result: ThreeFits, frame: int) -> str:
    """From POLK to COLK one change at a time, so that each gets its own credit."""
    task, settings = result.task, result.settings
    score = {name: record.scores[frame] for name, record in result.records.items()}
    if np.isnan(list(score.values())).any():
        return "A run that stopped, or learnt nothing, has no score to compare."

    def effect(before: float, after: float) -> str:
        change = words.verb(before, after, "raises it to", "lowers it to", "leaves it at about")
        return f"{change} {words.number(after)}"

    risk, huber = settings["risk"], effect(score[POLK], score[HUBER])
    told = f"POLK's {task.measure} is {words.number(score[POLK])}. "
    if settings["loss"] == "huber":
        told += f"Huber's loss {huber}, and COLK's {risk} then {effect(score[HUBER], score[COLK])}."
    else:
        told += f"COLK's {risk} {effect(score[POLK], score[COLK])}; Huber's loss instead {huber}."
    if task.shocks:
        told += f" POLK's mean loss is {result.mean_loss(POLK, frame).text}."
    return told


def _posed(settings: Settings, kind: str, share: float, size: float) -> Condition:
    wanted = {"outliers": kind, "outlier_share": share, "outlier_size": size, "points": ()}
    return Condition("on those data, with no added points", wanted.items() <= settings.items())


def _resists(result: ThreeFits) -> list[Goal | Condition]:
    return _posed(result.settings, "corrupt", 0.3, 2).then(Goal(result.card(COLK), at_most=0.025))


def _hedges(result: ThreeFits) -> list[Goal | Condition]:
    """The bounds are absolute, so that spoiling a rival gains nothing."""
    worst, mean = Goal(result.card(COLK), at_most=5.8), Goal(result.mean_loss(COLK), at_most=1.15)
    return _posed(result.settings, "shocks", 0.1, 3).then(worst, mean)


def _against_polk(why: str, result: ThreeFits) -> tuple[str, str]:
    theirs, ours = (result.records[name].scores[-1] for name in (POLK, COLK))
    told = f"COLK's {result.task.measure} is {words.number(ours)}, POLK's {words.number(theirs)}."
    answer = words.verb(theirs, np.nan_to_num(ours, nan=1e300), "worse", "better", "same")
    return answer, f"{told} {why}"


ANSWERS = {"better": "Better than POLK", "same": "The same", "worse": "Worse than POLK"}
RULES = ("step_size", "loss", "risk", "risk_weight")
# What the lesson's views have in common.
BASE = View(
    name="fit",
    label="The fit",
    question="Should a learner ignore outliers, or prepare for them?",
    controls=("tilt", "outliers", "outlier_share", "outlier_size", "tracking_rate", *RULES),
    more=("compression_budget", "ridge", "bandwidth"),
    grid=("outliers outliers outliers weights weights",),
    run=run,
    draw=draw,
    equations=lambda settings: EQUATIONS[settings["risk"]],
    slider=("tilt", (-1, -0.7, -0.4, -0.2, -0.1, 0, 0.1, 0.25, 0.5)),
    frames=FRAMES,
)
VIEW = replace(
    BASE,
    tries=(
        "Drag τ up through 0. The outliers gain weight, and COLK passes POLK on its way to them.",
        "Call them real shocks. Now it pays to prepare: the worst losses fall at τ above 0.",
        "Reset, and raise β to 1. After one outlier, g takes the next for normal.",
    ),
    presets={
        "Real shocks": SHOCKS,
        "Too sceptical": {"tilt": -1},
        "Short memory": {"tracking_rate": 1},
        "Huber's loss": {"loss": "huber", "tilt": 0},
        "The slides' settings": SLIDES,
    },
    challenges=(
        Challenge(
            "Near outliers are harder. With 30% of labels corrupt by 2, reach an error of 0.025.",
            _resists,
            {"outlier_share": 0.3, "outlier_size": 2, "tilt": -0.7},
        ),
        Challenge(
            "With 10% real shocks of 3, get the worst losses to 5.8 for a mean loss of 1.15.",
            _hedges,
            dict(SHOCKS, outlier_share=0.1, outlier_size=3, tilt=0.2, step_size=0.02),
        ),
    ),
    predictions=(
        Prediction(
            "The slides' semivariance guards against large losses. How is it on corrupt labels?",
            ANSWERS,
            SLIDES,
            partial(_against_polk, "It gives large losses more weight, so it chases the outliers."),
        ),
        Prediction(
            "The outliers turn out to be real. How do the worst losses compare, still at τ = −0.4?",
            ANSWERS,
            {"outliers": "shocks"},
            partial(_against_polk, "It ignored the very samples on which it is now scored."),
        ),
    ),
    poke=Poke("outliers", f"Click the fits to add a sample that recurs every {REPEAT} steps."),
)
