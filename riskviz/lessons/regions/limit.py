"""The second view: the SVM under a limit on the CV@R of its hinge loss, beside the one without."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from riskviz.learn import colk
from riskviz.learn.risk import cvar
from riskviz.lessons.kit import Figure, Picture, Poke, Score, Settings, View, marks
from riskviz.lessons.regions import plane
from riskviz.lessons.regions.problem import (
    CONFIDENT,
    MAX_DICTIONARY,
    Exam,
    Problem,
    checkpoints,
    examine,
    pose,
)

STEPS, FRAMES = 20_000, 50
BUDGET_PER_STEP = 0.8  # ε/α
MULTIPLIER_STEP = 0.005
MOST_RINGS = 150
CLIMBING = 0.05  # the mean excess over b, in the run's second half, that counts as a miss

# Moving b or a leaves the unconstrained run as it was.
_train = lru_cache(maxsize=2)(Problem.train)


@dataclass(frozen=True)
class Pair:
    settings: Settings
    problem: Problem
    free: colk.Run
    limited: colk.Run


def run(settings: Settings) -> Pair:
    """Two runs on one stream that differ only in the limit."""
    free = colk.Settings(
        loss="hinge",
        step_size=settings["limit_step_size"],
        compression_budget=BUDGET_PER_STEP * settings["limit_step_size"],
        bandwidth=settings["bandwidth"],
        risk_weight=0,
        multiplier_step=MULTIPLIER_STEP,
        average=True,
        max_points=MAX_DICTIONARY,
    )
    limit = {name: settings[name] for name in ("cvar_limit", "tail_fraction")}
    problem, stops = pose(settings), checkpoints(STEPS, FRAMES, power=1.5)
    runs = _train(problem, free, stops), problem.train(replace(free, **limit), stops)
    return Pair(settings, problem, *runs)


def tail_loss(exam: Exam, tail_fraction: float) -> float:
    """The CV@R of the hinge loss on the test points."""
    return cvar(np.maximum(1 - exam.margins, 0), tail_fraction)


def confidence_by_zone(exam: Exam, problem: Problem) -> list[float]:
    """The mean confidence where classes overlap most, and where they are clear."""
    return [float(exam.confidence[zone].mean()) for zone in problem.zones]


def draw(pair: Pair, frame: int) -> Picture:
    problem = pair.problem
    models = pair.free.snapshots[frame], pair.limited.snapshots[frame]
    free, limited = (examine(model, problem) for model in models)
    notice = _stop_notice(pair) or _limit_notice(pair)
    return Picture(
        {
            "free": _map("No limit", models[0], free, problem),
            "limited": _map("With the CV@R limit", models[1], limited, problem),
            "multiplier": _multiplier(pair.limited.snapshots[: frame + 1]),
        },
        _sentence(pair, free, limited, brief=bool(notice)),
        [
            Score("sure but wrong, no limit", int(free.confidently_wrong.sum()), ",.0f"),
            Score("sure but wrong, with limit", int(limited.confidently_wrong.sum()), ",.0f"),
            Score("accuracy, no limit", free.accuracy, ".1%"),
            Score("accuracy, with limit", limited.accuracy, ".1%"),
        ],
        notice=notice,
        moment=f"step {max(model.steps for model in models):,} of {STEPS:,}",
    )


def _map(title: str, model: colk.Model, exam: Exam, problem: Problem) -> Figure:
    survey = plane.Survey(model, problem)
    borders, sure = survey.zones(0, CONFIDENT)
    x, y = problem.units.to_plot(problem.test[0][exam.confidently_wrong][:MOST_RINGS]).T
    rings = marks.dots(x, y, "sure but wrong", marks.INK, symbol="circle-open", size=8)
    rings["marker"]["line"] = {"width": 1.8}
    traces = [
        survey.shading(),
        plane.boundary(borders, colour=marks.GREY, width=1),
        plane.boundary(sure, "sure inside (a lead of 1)", dash="dot", ghost=True),
        *plane.samples(problem, STEPS, min(model.steps, plane.SHOWN_ROWS // 2)),
        rings,
    ]
    return plane.figure(title, traces, problem)


def _multiplier(models: list[colk.Model]) -> Figure:
    steps, prices = np.array([(0, 0), *((model.steps, model.multiplier) for model in models)]).T
    line = marks.line(steps, prices, "", marks.RISK_AWARE, ghost=True)
    return Figure(
        "ν, the limit's price", [line], marks.axis("step", 0, STEPS), marks.axis("", 0, 30)
    )


def _sentence(pair: Pair, free: Exam, limited: Exam, *, brief: bool) -> str:
    share, problem = pair.settings["tail_fraction"], pair.problem
    sentence = (
        f"The worst {100 * share:.3g}% of {len(free.margins):,} test losses average "
        f"{tail_loss(free, share):.2f} with no limit and {tail_loss(limited, share):.2f} with it."
    )
    if brief:
        return sentence
    if problem.zones:
        before, after = (confidence_by_zone(exam, problem) for exam in (free, limited))
        sentence += (
            f" Confidence goes from {before[0]:.2f} to {after[0]:.2f} where classes overlap, and "
            f"from {before[1]:.2f} to {after[1]:.2f} where they are clear."
        )
    fixed = f"Both fix η = λ = 0 and ε = {BUDGET_PER_STEP:g}α, and show f's running average."
    return f"{sentence} {plane.footnote(problem) or fixed}"


def _stop_notice(pair: Pair) -> str:
    """The shared notice names ε and η, which this view does not offer."""
    for name, run in ("with the limit", pair.limited), ("with no limit", pair.free):
        stopped = f"The learner {name} stopped at step {run.model.steps:,}"
        if run.status == "full":
            return (
                f"{stopped}, at the {MAX_DICTIONARY} dictionary points that keep this page live. "
                "Raise c bandwidth or b CV@R limit."
            )
        if run.status == "diverged":
            return f"{stopped}: it diverged, as its steps overshot. Lower α step size."
    return ""


def _limit_notice(pair: Pair) -> str:
    limit, share = pair.settings["cvar_limit"], pair.settings["tail_fraction"]
    middle, last = pair.limited.snapshots[FRAMES // 2], pair.limited.model
    excess = (last.multiplier - middle.multiplier) / (MULTIPLIER_STEP * (last.steps - middle.steps))
    if excess < CLIMBING:
        return ""
    if limit >= 1:
        return (
            "ν is still climbing. f = 0 would meet this limit, but the steps are too noisy to "
            "keep to it. Lower α step size or raise b CV@R limit."
        )
    best = pair.problem.bayes_accuracy
    if best is not None and 1 - best >= share:
        return (
            "No classifier can meet this limit, so ν grows without end: even the Bayes rule fills "
            "the tail with mistakes, each costing 1 or more. Raise b CV@R limit."
        )
    return (
        "ν is still climbing, so this limit may be infeasible: each mistake costs 1 or more, "
        "which b below 1 has little room for. Raise b CV@R limit."
    )


VIEW = View(
    name="limit",
    label="Risk limit",
    question="Can a classifier learn where not to be sure?",
    controls=(
        *("data_set", "cvar_limit", "tail_fraction"),
        *("limit_step_size", "bandwidth", "point_class"),
    ),
    grid=("free free limited limited multiplier",),
    run=run,
    draw=draw,
    frames=FRAMES,
    tries=(
        "Raise b to 2, then lower it. The crowded middle turns pale, and the rings vanish.",
        "Take b below 1. No classifier can meet that here, so its price ν never settles.",
        "Choose 10% wrong labels. Any label may be wrong, so the limited learner is sure of none.",
    ),
    presets={
        "Slack limit": {"cvar_limit": 2.0},
        "Tight limit": {"cvar_limit": 1.25, "limit_step_size": 0.005},
        "Infeasible": {"cvar_limit": 0.8},
        "Moons": {"data_set": "moons"},
    },
    poke=Poke("limited", "Click the right-hand map to add a labelled point.", "point_class"),
)
