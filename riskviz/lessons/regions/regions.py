"""The first view: COLK's decision regions and the few points that carry them."""

import math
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
CONTROLS = (
    *("data_set", "step_size", "tracking_rate", "ridge"),
    *("compression_budget", "risk_weight", "bandwidth"),
)


@dataclass(frozen=True)
class Trained:
    settings: Settings
    problem: Problem
    run: colk.Run


def learner(settings: Settings) -> colk.Settings:
    return learner_settings(settings, loss="hinge", cvar_limit=None, max_points=MAX_DICTIONARY)


def run(settings: Settings) -> Trained:
    problem = pose(settings)
    stops = checkpoints(STEPS, FRAMES, power=3)
    return Trained(settings, problem, problem.train(learner(settings), stops))


def notice(run: colk.Run) -> str:
    """Why a run stopped or learnt nothing, and which slider to move."""
    settings = run.model.settings
    bump = math.sqrt(2) * settings.step_size  # α up for the true class, and α down for its rival
    if run.status == "ok" and not len(run.model.dictionary) and settings.compression_budget >= bump:
        return (
            f"The dictionary is empty: a step adds a bump of size α√2 = {bump:.2g}, and "
            f"ε = {settings.compression_budget:.2g} lets compression drop it at once. "
            "Lower ε compression budget or raise α step size."
        )
    return stop_notice(run)


def draw(trained: Trained, frame: int) -> Picture:
    problem, model = trained.problem, trained.run.snapshots[frame]
    survey, exam = plane.Survey(model, problem), examine(model, problem)
    traces = [
        survey.shading(),
        plane.boundary(survey.outline(), ghost=True),
        *plane.samples(problem, model.steps),
        marks.dictionary_dots(*problem.units.to_plot(model.dictionary).T),
    ]
    sizes = size_line(trained.run, model.steps, "", marks.INK)
    return Picture(
        {
            "regions": plane.figure(
                "Decision regions, deeper where more confident", traces, problem
            ),
            "size": size_figure([sizes], STEPS, MAX_DICTIONARY),
            "classes": _by_class(exam, problem),
        },
        _sentence(trained, model, exam),
        [
            Score("test accuracy", exam.accuracy, ".1%"),
            Score("Bayes accuracy", problem.bayes_accuracy, ".1%"),
            Score("dictionary points", len(model.dictionary), ".0f"),
        ],
        notice=notice(trained.run),
        moment=f"step {model.steps:,} of {STEPS:,}",
    )


def class_accuracies(right: np.ndarray, problem: Problem) -> np.ndarray:
    """The share of each class's test points that are `right`."""
    y = problem.test[1]
    return np.bincount(y, right) / np.bincount(y)


def _by_class(exam: Exam, problem: Problem) -> Figure:
    ours = 100 * class_accuracies(exam.right, problem)
    best = np.empty(0)
    if problem.bayes is not None:
        best = 100 * class_accuracies(problem.bayes == problem.test[1], problem)
    places = np.arange(len(ours))
    bars = {
        "type": "bar",
        "x": places.astype(float),
        "y": 100 - ours,
        "name": "COLK",
        "showlegend": False,
        "marker": {"color": list(marks.CLASS_COLOURS[: len(ours)])},
        "width": 0.6,
    }
    bayes = marks.dots(
        places[: len(best)], 100 - best, "Bayes", marks.INK, symbol="line-ew", size=26
    )
    bayes["marker"]["line"] = {"color": marks.INK, "width": 2}
    names = list(problem.names[: len(ours)])
    x = marks.axis(
        "", -0.5, len(ours) - 0.5, tickvals=places.tolist(), ticktext=names, showgrid=False
    )
    return Figure("Test error by class", [bars, bayes], x, marks.axis("%", 0, 30))


def _sentence(trained: Trained, model: colk.Model, exam: Exam) -> str:
    problem, size = trained.problem, len(model.dictionary)
    best = problem.bayes_accuracy
    yardstick = (
        "Real data have no known Bayes accuracy"
        if best is None
        else f"The Bayes rule, which knows the true densities, gets {best:.1%}"
    )
    halfway = trained.run.sizes[max(model.steps // 2 - 1, 0)] if model.steps else 0
    return (
        f"By step {model.steps:,} COLK gets {exam.accuracy:.1%} of {len(exam.right):,} unseen "
        f"points right with a dictionary of {size}, against {halfway} at half as many steps. "
        f"{yardstick}. {plane.added_sentence(problem)}"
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
    grid=("regions regions size", "regions regions classes"),
    run=run,
    draw=draw,
    frames=FRAMES,
    tries=(
        "Lower ε: the black dots multiply and accuracy hardly moves. Then narrow c.",
        "Raise α and the boundaries wobble. Raise λ and confidence fades.",
        "η acts like a larger step after mistakes. It gains little here, and β matters less still.",
    ),
    presets={
        "Few dots": {"compression_budget": 0.06},
        "Narrow bumps": {"bandwidth": 0.4},
        "Restless": {"step_size": 1.5},
        "Spirals": {"data_set": "spirals", "bandwidth": 0.7},
        "Penguins": {"data_set": "penguins"},
    },
    challenges=(
        Challenge(
            "Reach 95% on the five classes with at most 25 dictionary points.",
            lambda trained: _reaches(trained, "five_classes", 0.95, 25),
            {"compression_budget": 0.06},
        ),
        Challenge(
            "Reach 98.5% on the spirals with at most 60 dictionary points.",
            lambda trained: _reaches(trained, "spirals", 0.985, 60),
            {"data_set": "spirals", "bandwidth": 0.6},
        ),
    ),
    poke=Poke("regions", "Click the map to add a labelled point.", "point_class"),
)
