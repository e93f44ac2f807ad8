"""The slides' accuracy comparison, over many training sets. Every learner has the same loss."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from riskviz.learn import colk
from riskviz.lessons.kit import (
    Challenge,
    Figure,
    Picture,
    Progress,
    Settings,
    Study,
    View,
    fits,
    marks,
)
from riskviz.lessons.kit.colk import first_notice
from riskviz.lessons.outliers import fit
from riskviz.lessons.outliers.task import (
    RUNS,
    SHOCKS,
    SLIDES,
    STEPS,
    STOP_ADVICE,
    TRUTH,
    Task,
    learner,
    wave_task,
)

CHECKPOINTS = np.arange(1, 17) * STEPS // 16
STEP_SIZES = (0.001, 0.002, 0.003, 0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.3, 0.5)
TUNING_SETS = range(RUNS, RUNS + 3)  # none of those that are scored
COLK, POLK, TUNED, PRUNED = "COLK", "POLK", "tuned POLK", "kernel SGD"
STYLES: dict[str, dict] = {
    COLK: {"colour": marks.RISK_AWARE, "width": 3},
    POLK: {"colour": marks.RISK_NEUTRAL, "dash": "dash"},
    TUNED: {"colour": marks.GREEN, "dash": "dashdot"},
    PRUNED: {"colour": marks.PURPLE, "dash": "longdash", "width": 2},
}


@dataclass(frozen=True)
class Rivals:
    settings: Settings
    task: Task
    runs: dict[str, colk.Run]


def run(settings: Settings, number: int = 0) -> Rivals:
    task = wave_task(settings, number)
    ours = task.train(learner(settings), CHECKPOINTS)
    size = max(len(ours.model.rows), 1)
    rivals = {
        POLK: learner(settings, risk_weight=0),
        PRUNED: learner(settings, risk_weight=0, when_full="drop_smallest", max_points=size),
    }
    theirs = {name: task.train(rival, CHECKPOINTS) for name, rival in rivals.items()}
    return Rivals(settings, task, {COLK: ours, **theirs})


def draw(result: Rivals, frame: int) -> Picture:
    step = CHECKPOINTS[frame]
    models = {name: each.snapshots[frame] for name, each in result.runs.items()}
    curves = [fits.curve(models[name], TRUTH.x, name, **STYLES[name]) for name in (PRUNED, POLK)]
    figure = result.task.figure(
        "The first training set", [*curves, *fits.colk_marks(models[COLK], TRUTH.x)]
    )
    notice = first_notice(result.runs)
    loss = "Huber's" if result.settings["loss"] == "huber" else "the squared"
    rivals = (
        f"All use {loss} loss. POLK lacks only the risk term; kernel SGD keeps as many points, "
        "but drops its smallest weight with no refit."
    )
    return Picture(
        {"fit": figure},
        f"All use {loss} loss." if notice else rivals,
        notice=notice,
        moment=f"step {step:,} of {STEPS:,}",
    )


def study(first: Rivals) -> Iterator[Progress]:
    settings, total = first.settings, len(STEP_SIZES) + RUNS
    tasks = [wave_task(settings, number) for number in TUNING_SETS]
    tried: dict[colk.Settings, float] = {}
    for step_size in STEP_SIZES:
        polk = learner(settings, risk_weight=0, step_size=step_size)
        tried[polk] = sum(task.score(task.train(polk).model) for task in tasks)
        yield Progress(len(tried), total)
    best = min(tried, key=tried.__getitem__)

    histories: dict[str, list[np.ndarray]] = {name: [] for name in STYLES}
    for done in range(1, RUNS + 1):
        result = run(settings, done - 1)
        for name, each in (result.runs | {TUNED: result.task.train(best, CHECKPOINTS)}).items():
            histories[name].append(result.task.history(each, CHECKPOINTS))
        picture = None if done % 5 else _summary(first.task, histories, best.step_size)
        yield Progress(len(tried) + done, total, picture)


def _summary(task: Task, histories: dict[str, list[np.ndarray]], best_step: float) -> Picture:
    finals = {name: np.array(runs)[:, -1] for name, runs in histories.items()}
    count, unit, axis = len(finals[COLK]), task.unit, task.score_axis
    low, high = 10.0 ** (np.array(axis["range"]) + np.ptp(axis["range"]) * np.array([0.02, -0.02]))
    lines, dots = [], []
    for place, (name, style) in enumerate(STYLES.items()):
        median = fits.with_gaps(np.median(histories[name], axis=0)) / unit
        lines.append(marks.line(CHECKPOINTS, median, name, ghost=name == COLK, **style))
        across = place + np.linspace(-0.25, 0.25, RUNS)[:count]
        heights = np.clip(finals[name] / unit, low, high)
        dots.append(marks.dots(across, heights, "", style["colour"], ghost=name == COLK))
    names = [COLK, POLK, "tuned", "SGD"]
    places = marks.axis("", -0.5, 3.5, tickvals=[0, 1, 2, 3], ticktext=names, showgrid=False)
    wins = {name: int((finals[COLK] < finals[name]).sum()) for name in (POLK, TUNED, PRUNED)}
    stopped = [(name, int(np.isinf(scores).sum())) for name, scores in finals.items()]
    stops = ", ".join(f"{number} of {name}" for name, number in stopped if number)
    return Picture(
        {
            "median": Figure(f"Median {task.measure}", lines, marks.axis("step", 0, STEPS), axis),
            "finals": Figure("Each set, at the end", dots, places, axis),
        },
        f"COLK beats POLK on {wins[POLK]} of {count} sets, POLK tuned to its best step "
        f"(α = {best_step:g}) on {wins[TUNED]}, and kernel SGD on {wins[PRUNED]}.",
        [task.scored(name, float(np.median(scores))) for name, scores in finals.items()],
        notice=stops and f"Stopped runs sit at the top: {stops}. {STOP_ADVICE}",
    )


def _hedges(result: Rivals) -> bool:
    task, ours, theirs = result.task, result.runs[COLK], result.runs[POLK]
    if not task.shocks or ours.status != "ok" or theirs.status != "ok":
        return False
    cheap = task.losses(ours.model).mean() <= 1.2 * task.losses(theirs.model).mean()
    return cheap and task.score(ours.model) <= 0.8 * task.score(theirs.model)


VIEW = View(
    name="runs",
    label=f"{RUNS} training sets",
    question="Is COLK more accurate than its rivals, when the comparison is fair?",
    controls=fit.VIEW.controls,
    grid=("fit median finals",),
    run=run,
    draw=draw,
    frames=len(CHECKPOINTS),
    tries=(
        "Set η to 0. COLK's lead over kernel SGD stays, so it comes from the compression.",
        "Raise α to 0.3. Much of a gap between two learners can be their step sizes.",
        "Load “Real shocks”, where COLK beats POLK at any step size on the worst losses.",
    ),
    presets={
        "The slides' settings": SLIDES,
        "The slides' settings, no outliers": SLIDES | {"outlier_share": 0},
        "Real shocks": SHOCKS,
    },
    challenges=(
        Challenge(
            "On the first set, with real shocks, cut POLK's worst-10% loss by a fifth, for at "
            "most a fifth more mean loss.",
            _hedges,
            SHOCKS | {"risk_weight": 0.12},
        ),
    ),
    study=Study(run=study, label=f"{RUNS} training sets", ignores=("points",)),
)
