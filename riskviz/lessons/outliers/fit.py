"""COLK beside POLK, without and with outliers. POLK runs with both losses, as the control."""

from dataclasses import dataclass

import numpy as np

from riskviz.data.curves import REPEAT
from riskviz.learn import colk
from riskviz.lessons.kit import Challenge, Figure, Picture, Poke, Score, Settings, View, fits, marks
from riskviz.lessons.kit.colk import first_notice
from riskviz.lessons.outliers.task import SHOCKS, SLIDES, STEPS, TRUTH, Task, learner, wave_task

FRAMES = 60
CHECKPOINTS = np.arange(1, FRAMES + 1) * STEPS // FRAMES
COLK, SQUARED, HUBER = "COLK", "squared POLK", "Huber POLK"
STYLES: dict[str, dict] = {
    SQUARED: {"colour": marks.RISK_NEUTRAL, "dash": "dash", "width": 3},
    HUBER: {"colour": marks.GREEN, "dash": "dashdot", "width": 2},
    COLK: {"colour": marks.RISK_AWARE, "width": 3},
}


@dataclass(frozen=True)
class Comparison:
    settings: Settings
    task: Task
    clean: dict[str, colk.Run]  # by learner
    runs: dict[str, colk.Run]  # with outliers
    scores: dict[str, np.ndarray]  # of `runs`, at each checkpoint

    @property
    def control(self) -> str:
        """The POLK that differs from COLK in the risk term alone."""
        return HUBER if self.settings["loss"] == "huber" else SQUARED


def compare(settings: Settings, task: Task) -> Comparison:
    learners = {
        COLK: learner(settings),
        SQUARED: learner(settings, risk_weight=0, loss="squared"),
        HUBER: learner(settings, risk_weight=0, loss="huber"),
    }
    X, y = task.clean.X, task.clean.y
    clean = {name: colk.train(learners[name], X, y, CHECKPOINTS) for name in (COLK, SQUARED)}
    runs = {name: task.train(each, CHECKPOINTS) for name, each in learners.items()}
    scores = {name: task.history(each, CHECKPOINTS) for name, each in runs.items()}
    return Comparison(settings, task, clean, runs, scores)


def run(settings: Settings) -> Comparison:
    return compare(settings, wave_task(settings, points=settings["points"]))


def draw(result: Comparison, frame: int) -> Picture:
    task, step = result.task, CHECKPOINTS[frame]

    def curves(runs: dict[str, colk.Run]) -> list:
        polk = [
            fits.curve(runs[name].snapshots[frame], TRUTH.x, name, **STYLES[name])
            for name in (SQUARED, HUBER)
            if name in runs
        ]
        return [*polk, *fits.colk_marks(runs[COLK].snapshots[frame], TRUTH.x)]

    added = fits.added_points(result.settings["points"])
    named = result.runs | {f"Without outliers, {name}": run for name, run in result.clean.items()}
    return Picture(
        {
            "clean": task.figure("Without outliers", curves(result.clean), clean=True),
            "outliers": task.figure("With outliers (×)", [*curves(result.runs), added]),
            "error": _error_figure(result, frame),
        },
        _sentence(result, frame),
        [
            *(task.scored(name, scores[frame]) for name, scores in result.scores.items()),
            Score("COLK's dictionary", len(result.runs[COLK].snapshots[frame].rows), "d"),
        ],
        notice=first_notice(named),
        moment=f"step {step:,} of {STEPS:,}",
    )


def _error_figure(result: Comparison, frame: int) -> Figure:
    task, steps, unit = result.task, CHECKPOINTS[: frame + 1], result.task.unit
    tracked = [model.mean_loss for model in result.runs[COLK].snapshots[: frame + 1]]
    running = np.isfinite(result.scores[COLK][: frame + 1]) & (not task.shocks)
    name = "" if task.shocks else "g, COLK's running loss"
    lines = [marks.line(steps[running], np.array(tracked)[running], name, width=1.5)]
    for name, style in STYLES.items():
        scores = fits.with_gaps(result.scores[name][: frame + 1]) / unit
        lines.append(marks.line(steps, scores, name, ghost=name == COLK, **style))
    title = f"{task.measure.capitalize()}, with outliers"
    return Figure(title, lines, marks.axis("step", 0, STEPS), task.score_axis)


def _sentence(result: Comparison, frame: int) -> str:
    """From squared-loss POLK to COLK one change at a time, so that each gets its own credit."""
    task, control = result.task, result.control
    score = {name: scores[frame] for name, scores in result.scores.items()}
    if not all(len(each.model.rows) for each in result.runs.values()):
        return "So the errors here say nothing about the loss or the risk term."
    if not np.isfinite([score[SQUARED], score[control]]).all():
        return "POLK has stopped, so there is no baseline to compare COLK with."

    def effect(before: float, after: float) -> str:
        change = fits.verb(before, after, "raises it to", "lowers it to", "leaves it at about")
        return f"{change} {fits.number(after)}"

    plain = fits.number(score[SQUARED])
    told = [f"Squared-loss POLK (COLK at η = 0) has a {task.measure} of {plain}."]
    if control == HUBER:
        told.append(f"Huber's loss alone {effect(score[SQUARED], score[HUBER])}.")
    if not result.settings["risk_weight"]:
        told.append("Here COLK is that same learner.")
    elif np.isinf(score[COLK]):
        told.append("With the risk term added, the run stopped.")
    else:
        ending = ""
        if task.shocks:
            before, after = (
                fits.number(task.losses(result.runs[name].snapshots[frame]).mean())
                for name in (control, COLK)
            )
            ending = f", and takes the mean loss from {before} to {after}"
        told.append(f"Adding COLK's risk term {effect(score[control], score[COLK])}{ending}.")
    return " ".join(told)


def _resists(result: Comparison) -> bool:
    settings = result.settings
    hard = settings["outlier_share"] >= 0.2 and settings["outlier_size"] >= 5
    small = len(result.runs[COLK].model.rows) <= 12
    return hard and small and not result.task.shocks and result.scores[COLK][-1] <= 0.05


VIEW = View(
    name="fit",
    label="The fit",
    question="What protects a learner from outliers: the risk term, or the loss?",
    controls=(
        *("outliers", "loss", "outlier_share", "outlier_size", "risk_weight"),
        *("step_size", "tracking_rate", "ridge", "compression_budget", "bandwidth"),
    ),
    grid=("clean outliers error",),
    run=run,
    draw=draw,
    frames=FRAMES,
    tries=(
        "Switch to the squared loss. The risk term weights large losses, so it chases outliers.",
        "Now call them real shocks. The same chase is now insurance: the worst losses fall.",
        "Reset. Raise the outlier size: Huber's loss holds. Raise β: g jitters, but not the fit.",
    ),
    presets={
        "The slides' settings": SLIDES,
        "Huge corrupt labels": {"outlier_size": 100},
        "Real shocks": SHOCKS,
        "Risk term runs away": {"loss": "squared", "risk_weight": 0.3},
    },
    challenges=(
        Challenge(
            "Corrupt 20% of labels by 5, yet keep COLK's error within 0.05 on 12 points or fewer.",
            _resists,
            {"outlier_share": 0.2, "risk_weight": 0, "bandwidth": 0.1, "step_size": 0.02},
        ),
    ),
    poke=Poke(
        "outliers", f"Click the middle plot to add a sample that recurs every {REPEAT} steps."
    ),
)
