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
TALLEST_BAR = 24  # per cent. A larger error shows in full in the number above its bar.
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
        *plane.samples(problem, STEPS, model.steps, main=True),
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


def class_errors(right: np.ndarray, problem: Problem) -> np.ndarray:
    """The per cent of each class's test points that are not `right`."""
    y = problem.test[1]
    return 100 * np.bincount(y, ~right) / np.bincount(y)


def _by_class(exam: Exam, problem: Problem) -> Figure:
    ours = class_errors(exam.right, problem)
    best = np.empty(0)
    if problem.bayes is not None:
        best = class_errors(problem.bayes == problem.test[1], problem)
    places, heights = np.arange(len(ours), dtype=float), np.minimum(ours, TALLEST_BAR)
    colours = list(marks.CLASS_COLOURS[: len(ours)])
    bars = {"type": "bar", "x": places, "y": heights, "width": 0.55, "marker": {"color": colours}}
    dashes = (places[: len(best), None] + (-0.38, 0.38, np.nan)).ravel()
    bayes = marks.line(
        dashes, np.repeat(np.minimum(best, TALLEST_BAR), 3), "Bayes" if len(best) else "", width=2
    )
    ticks = {"tickvals": places.tolist(), "ticktext": list(problem.names[: len(ours)])}
    x = marks.axis("", -0.5, len(ours) - 0.5, showgrid=False, **ticks)
    numbers = marks.labels(places, np.full_like(ours, TALLEST_BAR), [f"{e:.1f}%" for e in ours])
    traces = [bars | {"name": "COLK", "showlegend": False}, bayes, numbers]
    y = marks.axis("%", 0, 1.2 * TALLEST_BAR, tickvals=[0, 10, 20])
    return Figure("Test error by class", traces, x, y)


def _sentence(trained: Trained, model: colk.Model, exam: Exam) -> str:
    problem, half = trained.problem, model.steps // 2
    result = f"COLK gets {exam.accuracy:.1%} of {len(exam.right):,} unseen points right"
    if notice(trained.run):
        return f"{result}."
    yardstick = "real data have no known Bayes rule"
    if problem.bayes_accuracy is not None:
        yardstick = f"the Bayes rule, the best possible, gets {problem.bayes_accuracy:.1%}"
    return (
        f"{result}; {yardstick}. "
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
    grid=("regions regions size", "regions regions classes"),
    run=run,
    draw=draw,
    frames=FRAMES,
    tries=(
        "Lower ε or c. The black dots multiply, and accuracy hardly moves.",
        "Raise α and the boundaries wobble. Raise λ and confidence fades.",
        "Raise η: large losses take larger steps. That gains little here, and β matters less.",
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
