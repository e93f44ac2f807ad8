"""The second view: the SVM under a limit on the CV@R of its hinge loss, beside the one without."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from riskviz.learn.colk_settings import COLKSettings
from riskviz.learn.risk import cvar
from riskviz.lessons.kit import Figure, Picture, Poke, Score, Settings, View, marks, words
from riskviz.lessons.kit.exercises import Goal, Prediction
from riskviz.lessons.kit.records import Record
from riskviz.lessons.regions import plane
from riskviz.lessons.regions.regions import HINGE
from riskviz.lessons.regions.task import (
    CONFIDENT,
    MAX_DICTIONARY,
    Exam,
    PlaneTask,
    checkpoints,
    pose,
)

STEPS, FRAMES = 12_000, 50
STOPS = checkpoints(STEPS, FRAMES, power=1.5)
BUDGET_PER_STEP, MULTIPLIER_STEP = 0.8, 0.008  # ε/α, and s
MOST_RINGS = 150
SIDES = {"with limit": 1, "no limit": 0}  # in the order of the maps


@dataclass(frozen=True)
class FreeAndLimited:
    settings: Settings
    task: PlaneTask
    free: Record  # Both are scored by ν.
    limited: Record
    finals: list[Exam]


@lru_cache(maxsize=2)  # Moving b or a leaves the free run as it was.
def _train(task: PlaneTask, name: str, learner: COLKSettings) -> tuple[Record, Exam]:
    record = task.train(name, learner, STOPS, lambda model: model.multiplier)
    return record, Exam(record.model, *task.test)


def run(settings: Settings) -> FreeAndLimited:
    """Two runs on one stream that differ only in the limit."""
    learner = COLKSettings(
        loss="hinge",
        step_size=settings["limit_step_size"],
        compression_budget=BUDGET_PER_STEP * settings["limit_step_size"],
        bandwidth=settings["bandwidth"],
        risk_weight=0,
        multiplier_step=MULTIPLIER_STEP,
        average=True,
        max_points=MAX_DICTIONARY,
    )
    task, limit = pose(settings), {name: settings[name] for name in ("cvar_limit", "tail_fraction")}
    with ThreadPoolExecutor(1) as other_core:  # The compiled loop releases the GIL.
        unlimited = other_core.submit(_train, task, "with no limit", learner)
        limited, after = _train(task, "with the limit", replace(learner, **limit))
    free, before = unlimited.result()
    return FreeAndLimited(settings, task, free, limited, [before, after])


def draw(pair: FreeAndLimited, frame: int) -> Picture:
    task, records = pair.task, (pair.free, pair.limited)
    last = frame == FRAMES - 1
    exams = pair.finals if last else [Exam(each.at(frame), *task.test) for each in records]
    sound = np.isfinite([each.scores[frame] for each in records])
    risks = np.where(sound, [cvar(e.losses, pair.settings["tail_fraction"]) for e in exams], np.nan)
    rings = np.where(sound, [exam.sure_but_wrong.sum() for exam in exams], np.nan)
    return Picture(
        {
            "free": _map("No limit", exams[0], task),
            "limited": _map("With the CV@R limit", exams[1], task),
        },
        _sentence(task, pair.limited.scores[: frame + 1], *exams) if sound.all() else "",
        [Score(f"test CV@R, {side}", risks[at], ".2f") for side, at in SIDES.items()]
        + [Score(f"sure but wrong, {side}", rings[at]) for side, at in SIDES.items()],
        notice=_notice(pair),
        moment=words.moment(STOPS[frame], STEPS),
    )


@lru_cache(maxsize=2)
def _map(title: str, exam: Exam, task: PlaneTask) -> Figure:
    regions = plane.Regions(exam.model, task)
    x, y = task.units.to_plot(task.test[0][exam.sure_but_wrong]).T
    rings = marks.dots(x, y, "sure but wrong", marks.INK, symbol="circle-open", size=8)
    rings["marker"]["line"] = {"width": 1.8}
    traces = [
        regions.shading(),
        plane.boundary(regions.outline(), colour=marks.GREY, width=1),
        plane.boundary(regions.outline(CONFIDENT), "sure inside", dash="dot", ghost=True),
        *plane.samples(task, STEPS, min(exam.model.steps, plane.SHOWN_ROWS // 2)),
        rings | {"x": x[:MOST_RINGS], "y": y[:MOST_RINGS], "real": {"x": x, "y": y}},
    ]
    return plane.figure(title, traces, task)


def confidence_by_zone(exam: Exam, task: PlaneTask) -> list[float]:
    """The mean confidence where classes overlap most, and where they are clear."""
    return [float(exam.confidence[zone].mean()) for zone in task.zones]


def _sentence(task: PlaneTask, prices: np.ndarray, free: Exam, limited: Exam) -> str:
    price, highest = f"{prices[-1]:.1f}", f"{prices.max():.1f}"
    told = f"The limit's price ν is {price}; at 0 it does nothing."
    if price == "0.0" != highest:
        told = f"The limit's price ν is back at 0, after rising to {highest} and shaping f."
    told += f" Accuracy goes from {free.accuracy:.1%} to {limited.accuracy:.1%}."
    if task.zones:
        before, after = confidence_by_zone(free, task), confidence_by_zone(limited, task)
        told += (
            f" Confidence goes from {before[0]:.2f} to {after[0]:.2f} where classes overlap, and "
            f"from {before[1]:.2f} to {after[1]:.2f} where they are clear."
        )
    return f"{told} {plane.footnote(task)}".strip()


def _notice(pair: FreeAndLimited) -> str:
    """The kit's notices name ε and η, which this view does not offer."""
    for record in pair.limited, pair.free:
        if record.failure:
            why = "its steps overshot. Lower α step size."
            if record.failure == "full":
                why = f"it had {MAX_DICTIONARY} dictionary points. Raise c bandwidth or b."
            return f"The learner {record.name} stopped at step {record.model.steps:,}: {why}"
    limit, share = pair.settings["cvar_limit"], pair.settings["tail_fraction"]
    risk = Score("", cvar(pair.finals[1].losses, share), ".2f")
    if Goal(risk, at_most=limit).met:
        return ""
    why = "The steps are too noisy, or ν is still catching up. Lower α step size, or raise b."
    if limit < 1:
        verdict = "No classifier can" if 1 - pair.task.bayes_accuracy >= share else "It is hard to"
        why = f"{verdict} keep it below 1 here, as each mistake costs 1 or more. Raise b."
    elif isinstance(pair.task.source, tuple):
        seen = cvar(Exam(pair.limited.model, *pair.task.source).losses, share)
        why = f"The limit acts on the few training rows, where the CV@R is {seen:.2f}."
    return f"The test CV@R ends at {risk.text}, above the limit b = {words.number(limit)}. {why}"


def _where_it_gives_way(pair: FreeAndLimited) -> tuple[str, str]:
    before, after = (confidence_by_zone(exam, pair.task) for exam in pair.finals)
    overlap, clear = np.divide(after, before)
    why = f"It keeps {overlap:.0%} of it where classes overlap, and {clear:.0%} where clear."
    return words.verb(clear, overlap, "clear", "overlap", "alike"), why


VIEW = View(
    name="limit",
    label="Risk limit",
    question="Can a classifier learn where not to be sure?",
    controls=("data_set", "cvar_limit", "tail_fraction", "limit_step_size", "bandwidth"),
    more=("point_class",),
    grid=("limited free",),
    run=run,
    draw=draw,
    equations=(
        HINGE,
        r"\min\; \mathbb{E}\ell \;\text{ with }\; \mathrm{CV@R}_a(\ell) \le b",
        r"f \leftarrow f - \alpha\,\frac{1 + \nu A / a}{1 + \nu}\,\nabla\ell",
        r"\nu \leftarrow (\nu + s\,(t + (\ell - t)_+ / a - b))_+",
    ),
    slider=("cvar_limit", (0.8, 1.1, 1.25, 1.35, 1.5, 1.75, 2)),
    frames=FRAMES,
    tries=(
        "Raise b to 2, then lower it. The crowded middle turns pale, and the rings vanish.",
        "Take b below 1. No classifier can meet that here: press Play, and ν never settles.",
        "Choose 10% wrong labels. Any label may be wrong, so the limited learner is sure of none.",
    ),
    presets={
        "Slack limit": {"cvar_limit": 2.0},
        "Tight limit": {"cvar_limit": 1.25, "limit_step_size": 0.01},
        "Infeasible": {"cvar_limit": 0.8},
        "Moons": {"data_set": "moons"},
    },
    predictions=(
        Prediction(
            "Tighten the limit to b = 1.3. Where does the classifier lose more of its confidence?",
            {"overlap": "Where classes overlap", "clear": "Where they are clear", "alike": "Alike"},
            {"cvar_limit": 1.3},
            _where_it_gives_way,
        ),
    ),
    poke=Poke("limited", "Click “With the CV@R limit” to add a labelled point.", "point_class"),
)
