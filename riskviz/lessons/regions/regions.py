"""The first view: COLK's decision regions and the few points that carry them."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from riskviz.learn.colk_settings import COLKSettings
from riskviz.lessons.kit import Figure, Picture, Poke, Score, Settings, View, marks, words
from riskviz.lessons.kit.exercises import Challenge, Condition, Goal, Prediction
from riskviz.lessons.kit.records import Record, learner_settings
from riskviz.lessons.regions import plane
from riskviz.lessons.regions.task import MAX_DICTIONARY, Exam, PlaneTask, checkpoints, pose

STEPS, FRAMES = 5000, 60
STOPS = checkpoints(STEPS, FRAMES, power=3)
SIZE_AXES = marks.axis("step", 0, STEPS), marks.size_axis(MAX_DICTIONARY)
CONTROLS = ("data_set", "compression_budget", "bandwidth", "step_size", "ridge", "risk_weight")
HINGE = r"\ell = (1 - f_y(x) + \max_{k \ne y} f_k(x))_+"
EQUATIONS = (
    HINGE,
    r"\min\; \mathbb{E}\ell + \eta\,\mathbb{E}(\ell - \mathbb{E}\ell)_+^2",
    r"g \leftarrow (1 - \beta)\,g + \beta\,\ell(z'), \quad u = 2\eta\,(\ell - g)_+",
    r"f \leftarrow (1 - \lambda\alpha) f - \alpha\,(1 + u) \nabla\ell + \alpha u \nabla\ell(z')",
    r"\text{drop points, moving } f \text{ by at most } \varepsilon",
    r"\kappa(d, x) = \exp(-\|d - x\|^2 / 2c^2)",
)


@dataclass(frozen=True)
class Classifier:
    settings: Settings
    task: PlaneTask
    record: Record  # scored by the dictionary's size

    def exam(self, frame: int) -> Exam | None:
        sound = np.isfinite(self.record.scores[frame])
        return Exam(self.record.at(frame), *self.task.test) if sound else None

    def cards(self, exam: Exam | None, frame: int) -> list[Score]:
        return [
            Score("test accuracy", exam.accuracy if exam else None, ".1%"),
            Score("Bayes accuracy", self.task.bayes_accuracy, ".1%"),
            Score("dictionary points", len(self.record.at(frame).dictionary)),
        ]


def learner(settings: Settings) -> COLKSettings:
    return learner_settings(settings, loss="hinge", cvar_limit=None, max_points=MAX_DICTIONARY)


def run(settings: Settings) -> Classifier:
    task = pose(settings)
    record = task.train("COLK", learner(settings), STOPS, lambda model: len(model.dictionary))
    return Classifier(settings, task, record)


def draw(result: Classifier, frame: int) -> Picture:
    task, record, exam = result.task, result.record, result.exam(frame)
    model = record.at(frame)
    regions = plane.Regions(model, task)
    traces = [
        regions.shading(),
        plane.boundary(regions.outline(), ghost=True),
        *plane.samples(task, STEPS, model.steps, legend=True),
        marks.dictionary_dots(*task.units.to_plot(model.dictionary).T),
    ]
    sizes = record.line(frame, marks.INK, ghost=True, showlegend=False)
    return Picture(
        {
            "regions": plane.figure("Decision regions, deeper where more confident", traces, task),
            "size": Figure("Dictionary size", [sizes], *SIZE_AXES),
        },
        _sentence(task, exam) if exam else "There is no classifier to score.",
        result.cards(exam, frame),
        notice=record.notice,
        moment=words.moment(STOPS[frame], STEPS),
    )


def _sentence(task: PlaneTask, exam: Exam) -> str:
    model, y = exam.model, task.test[1]
    errors = np.bincount(y, exam.margins <= 0) / np.bincount(y)
    yardstick = f"the Bayes rule, the best possible, gets {task.bayes_accuracy:.1%}"
    if np.isnan(task.bayes_accuracy):
        yardstick = "real data have no known Bayes rule"
    return (
        f"COLK keeps {len(model.dictionary)} of the {model.steps:,} samples that it has seen. It "
        f"gets {exam.accuracy:.1%} of {len(y):,} unseen points right; {yardstick}. It errs most "
        f"on class {task.names[errors.argmax()]}, {errors.max():.1%}. {plane.footnote(task)}"
    ).strip()


def _frugal(data_set: str, least: float, most: int, result: Classifier) -> list[Goal | Condition]:
    accuracy, _, points = result.cards(result.exam(-1), -1)
    chosen = Condition("on those data", result.settings["data_set"] == data_set)
    return chosen.then(Goal(accuracy, at_least=least), Goal(points, at_most=most))


def _more_points(fine: Classifier) -> tuple[str, str]:
    usual = run(fine.settings | {"compression_budget": 10 * fine.settings["compression_budget"]})
    (was, _, few), (now, _, many) = (each.cards(each.exam(-1), -1) for each in (usual, fine))
    gain = (now.value or 0) - (was.value or 0)
    answer = "same" if abs(gain) < 0.01 else "rises" if gain > 0 else "falls"
    return answer, (
        f"It is {now.text} with {many.text} points, and was {was.text} with {few.text}. The "
        "mistakes that are left lie where classes overlap, and no number of points removes those."
    )


VIEW = View(
    name="regions",
    label="Regions",
    question="How few points does a classifier need to remember?",
    controls=(*CONTROLS, "point_class"),
    more=("tracking_rate",),
    grid=("regions regions size",),
    run=run,
    draw=draw,
    equations=EQUATIONS,
    slider=("compression_budget", (0.002, 0.004, 0.01, 0.02, 0.04, 0.06, 0.08)),
    frames=FRAMES,
    tries=(
        "Lower ε or c. The black dots multiply, and accuracy hardly moves.",
        "Raise α or η: steps grow, and the boundaries wobble. Raise λ: confidence fades.",
    ),
    presets={
        "Many dots": {"compression_budget": 0.004},
        "Narrow bumps": {"bandwidth": 0.4},
        "Restless": {"step_size": 1.5},
        "Spirals": {"data_set": "spirals", "bandwidth": 0.4},
        "Rare class": {"data_set": "rare_class"},
        "Penguins": {"data_set": "penguins"},
    },
    challenges=(
        Challenge(
            "Five classes: 95% with at most 25 dots.",
            partial(_frugal, "five_classes", 0.95, 25),
            {"compression_budget": 0.06},
        ),
        Challenge(
            "Spirals: 98.5% with at most 60 dots.",
            partial(_frugal, "spirals", 0.985, 60),
            {"data_set": "spirals", "bandwidth": 0.6},
        ),
    ),
    predictions=(
        Prediction(
            "A tenth of the budget ε keeps several times as many points. What does accuracy do?",
            {"rises": "Up by 1% or more", "same": "It hardly moves", "falls": "Down by 1% or more"},
            {"compression_budget": 0.004},
            _more_points,
        ),
    ),
    poke=Poke("regions", "Click the map to add a labelled point.", "point_class"),
)
