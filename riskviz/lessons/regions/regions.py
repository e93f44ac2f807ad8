"""The first view: COLK's decision regions and the few points that carry them."""

from dataclasses import dataclass

import numpy as np

from riskviz.learn import colk
from riskviz.lessons.kit import Challenge, Figure, Picture, Poke, Score, Settings, View, marks
from riskviz.lessons.kit.colk import learner_settings, size_figure, size_line, stop_notice
from riskviz.lessons.regions import plane
from riskviz.lessons.regions.problem import (
    MAX_DICTIONARY,
    Exam,
    Problem,
    checkpoints,
    examine,
    pose,
)

STEPS, FRAMES = 5000, 60
STOPS = checkpoints(STEPS, FRAMES, power=3)
LOSS_ROWS = 400  # of the test, for the mean loss that g is drawn against
CONTROLS = (
    *("data_set", "step_size", "tracking_rate", "ridge"),
    *("compression_budget", "risk_weight", "bandwidth"),
)


@dataclass(frozen=True)
class Trained:
    settings: Settings
    problem: Problem
    run: colk.Run
    mean_losses: list[float]  # at each of STOPS


def learner(settings: Settings) -> colk.Settings:
    return learner_settings(settings, loss="hinge", cvar_limit=None, max_points=MAX_DICTIONARY)


def run(settings: Settings) -> Trained:
    problem = pose(settings)
    trained = problem.train(learner(settings), STOPS)
    X, y = (part[:LOSS_ROWS] for part in problem.test)
    losses = [float(model.losses(X, y).mean()) for model in trained.snapshots]
    return Trained(settings, problem, trained, losses)


def draw(trained: Trained, frame: int) -> Picture:
    problem, model = trained.problem, trained.run.snapshots[frame]
    survey, exam = plane.Survey(model, problem), examine(model, problem)
    traces = [
        survey.shading(),
        plane.boundary(survey.outline(), ghost=True),
        *plane.samples(problem, STEPS, model.steps, main=True),
        marks.dictionary_dots(*problem.units.to_plot(model.dictionary).T),
    ]
    sizes = size_line(trained.run, model.steps, "", marks.INK)
    return Picture(
        {
            "regions": plane.figure(
                "Decision regions, deeper where more confident", traces, problem
            ),
            "size": size_figure([sizes], marks.axis("step", 0, STEPS), MAX_DICTIONARY),
            "loss": _loss_figure(trained, frame),
        },
        _sentence(trained, model, exam),
        [
            Score("test accuracy", exam.accuracy, ".1%"),
            Score("Bayes accuracy", problem.bayes_accuracy, ".1%"),
            Score("dictionary points", len(model.dictionary), ".0f"),
        ],
        notice=stop_notice(trained.run),
        moment=f"step {model.steps:,} of {STEPS:,}",
    )


def _loss_figure(trained: Trained, frame: int) -> Figure:
    models = trained.run.snapshots[: frame + 1]
    steps, tracked = np.transpose([(model.steps, model.mean_loss) for model in models])
    traces = [
        marks.line(steps, trained.mean_losses[: frame + 1], "on test points", dash="dot", width=2),
        marks.line(steps, tracked, "g, at the rate β", marks.RISK_AWARE, width=2, ghost=True),
    ]
    x = marks.axis("step", 1, STEPS, log=True, tickformat=",")
    return Figure("g tracks the mean loss", traces, x, marks.axis("hinge loss", -0.05, 1.3))


def _worst_class(exam: Exam, problem: Problem) -> str:
    y = problem.test[1]
    errors = np.bincount(y, ~exam.right) / np.bincount(y)
    worst = errors.argmax()
    bayes = ""
    if problem.bayes is not None:
        bayes = f" (Bayes: {np.mean(problem.bayes[y == worst] != worst):.1%})"
    return f"COLK errs most on class {problem.names[worst]}, {errors[worst]:.1%}{bayes}."


def _sentence(trained: Trained, model: colk.Model, exam: Exam) -> str:
    problem, half = trained.problem, model.steps // 2
    result = f"COLK gets {exam.accuracy:.1%} of {len(exam.right):,} unseen points right"
    if stop_notice(trained.run):
        return f"{result}{'' if len(model.rows) else ', as a tie counts as wrong'}."
    yardstick = "real data have no known Bayes rule"
    if problem.bayes_accuracy is not None:
        yardstick = f"the Bayes rule, the best possible, gets {problem.bayes_accuracy:.1%}"
    return (
        f"{result}; {yardstick}. {_worst_class(exam, problem)} "
        f"Its dictionary held {np.r_[0, trained.run.sizes][half]} at step {half:,} and holds "
        f"{len(model.dictionary)} at step {model.steps:,}. {plane.footnote(problem)}"
    ).strip()


def _reaches(trained: Trained, data_set: str, accuracy: float, points: int) -> bool:
    model = trained.run.model
    return (
        trained.settings["data_set"] == data_set
        and trained.run.status == "ok"
        and len(model.dictionary) <= points
        and examine(model, trained.problem).accuracy >= accuracy
    )


VIEW = View(
    name="regions",
    label="Regions",
    question="How few points does a classifier need to remember?",
    controls=(*CONTROLS, "point_class"),
    grid=("regions regions size", "regions regions loss"),
    run=run,
    draw=draw,
    frames=FRAMES,
    tries=(
        "Lower ε or c. The black dots multiply, and accuracy hardly moves.",
        "Raise α or η: steps grow, and the boundaries wobble. Raise λ: confidence fades.",
        "Lower β and g lags; raise it and g jitters. The regions hardly depend on g.",
    ),
    presets={
        "Many dots": {"compression_budget": 0.004},
        "Narrow bumps": {"bandwidth": 0.4},
        "Restless": {"step_size": 1.5},
        "Spirals": {"data_set": "spirals", "bandwidth": 0.5},
        "Rare class": {"data_set": "rare_class"},
        "Penguins": {"data_set": "penguins"},
    },
    challenges=(
        Challenge(
            "Five classes: 95% with at most 25 dots.",
            lambda trained: _reaches(trained, "five_classes", 0.95, 25),
            {"compression_budget": 0.06},
        ),
        Challenge(
            "Spirals: 98.5% with at most 60 dots.",
            lambda trained: _reaches(trained, "spirals", 0.985, 60),
            {"data_set": "spirals", "bandwidth": 0.6},
        ),
    ),
    poke=Poke("regions", "Click the map to add a labelled point.", "point_class"),
)
