"""How near COLK gets to the batch optimum f*, with steps that shrink and steps that do not."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from riskviz.data.curves import RIPPLE
from riskviz.learn import colk
from riskviz.learn.colk_optimum import batch_optimum, squared_distance
from riskviz.learn.colk_settings import COLKSettings
from riskviz.lessons import kit
from riskviz.lessons.kernels import conditions, task
from riskviz.lessons.kit import Figure, Picture, Settings, marks
from riskviz.lessons.kit.records import Record, first_notice, record
from riskviz.lessons.kit.words import moment, number

POPULATION, STEPS, FRAMES = 200, 5_000, 46
CHECKPOINTS = np.geomspace(10, STEPS, FRAMES).round().astype(int)
STEP_AXIS = marks.axis("step", 10, STEPS, log=True)
DISTANCE_AXIS = marks.axis("‖f − f*‖²", 1e-4, 10, log=True)
NO_OPTIMUM = "With λ = 0 nothing bounds ‖f‖, so f* need not exist. Raise λ ridge."


class Schedules(NamedTuple):
    settings: Settings
    diminishing: Record
    constant: Record


@lru_cache(maxsize=8)
def _optimum(objective: COLKSettings, seed: int) -> colk.Model:
    rows = RIPPLE.draw(POPULATION, seed)
    return batch_optimum(objective, rows.X, rows.y)


def approach(
    name: str, settings: Settings, checkpoints: np.ndarray = CHECKPOINTS, **changes: float
) -> Record:
    """A run scored by ‖f − f*‖². It draws from a finite population, so f* is exactly its aim."""
    seed = settings["seed"]
    objective = {key: settings[key] for key in ("kernel", "bandwidth", "ridge", "risk_weight")}
    optimum = _optimum(task.learner(objective), seed) if settings["ridge"] else None
    rows = np.random.default_rng([seed, 1]).integers(POPULATION, size=checkpoints[-1])
    stream = RIPPLE.draw(POPULATION, seed)[rows]

    def distance(model: colk.Model) -> float:
        return squared_distance(model, optimum) if optimum else np.nan

    learner = task.learner(settings, **changes)
    return record(name, learner, stream.X, stream.y, checkpoints, score=distance, clean=task.TRUTH)


def run(settings: Settings) -> Schedules:
    falling = approach("shrinking steps", settings, **{key: settings[key] for key in task.DECAYS})
    runs = falling, approach("constant steps", settings)
    return Schedules(settings, *runs)


def draw(both: Schedules, frame: int) -> Picture:
    upto, distances, sizes = slice(frame + 1), [], []
    styles = (both.diminishing, marks.BLUE, "solid"), (both.constant, marks.VERMILION, "dash")
    for each, colour, dash in styles:
        style: dict = {"dash": dash, "ghost": True}
        distances.append(each.line(frame, colour, **style))
        sizes.append(marks.line(CHECKPOINTS[upto], each.sizes[upto], each.name, colour, **style))
    notice = first_notice([both.diminishing, both.constant])
    return Picture(
        {
            "distance": Figure("Squared distance from f*", distances, STEP_AXIS, DISTANCE_AXIS),
            "size": Figure("Dictionary size", sizes, STEP_AXIS, marks.size_axis(task.MAX_POINTS)),
            "conditions": conditions.table(both.settings),
        },
        "f* is the function with the least objective. Two learners chase it on one stream: one "
        "shrinks its α, β and ε as it goes, and the other keeps them constant.",
        [each.card(f"‖f − f*‖², {each.name}", frame) for each, _, _ in styles],
        notice=notice or ("" if both.settings["ridge"] else NO_OPTIMUM),
        moment=moment(CHECKPOINTS[frame], STEPS),
    )


def settled(constant: Record) -> float:
    """The mean squared distance over the last two thirds of the steps, since it jitters."""
    return float(constant.scores[CHECKPOINTS >= STEPS / 3].mean())


def _smaller_step(both: Schedules) -> tuple[str, str]:
    before = settled(approach("", both.settings, step_size=0.2))
    after = settled(both.constant)
    return "closer" if after < before else "further", (
        f"Over the last two thirds of the steps, ‖f − f*‖² averages {number(after)}, against "
        f"{number(before)}. The bumps shrank and ε did not, so compression discards most of them."
    )


VIEW = kit.View(
    name="approach",
    formerly=("diminishing", "constant"),
    label="Reaching f*",
    question="How close to the best function can COLK get, and on how many points?",
    controls=("step_size", "compression_budget", *task.DECAYS),
    more=("tracking_rate", "ridge", "bandwidth", "kernel", "risk_weight"),
    grid=("distance size", "distance size", "conditions conditions"),
    run=run,
    draw=draw,
    equations=(
        task.OBJECTIVE,
        r"\alpha_n = \alpha / (1 + n/100)^p",
        r"\beta_n = \beta / (1 + n/100)^q",
        r"\varepsilon_n = \varepsilon / (1 + n/100)^r",
    ),
    slider=("budget_decay", (0, 0.4, 0.8, 1.2, 1.6, 2, 3)),
    frames=FRAMES,
    tries=(
        "Set r to 0. The dictionary stops growing, and shrinking steps stall short of f*.",
        "Pin, then take a quarter of α and a sixteenth of ε. Constant steps settle closer.",
        "Choose the polynomial kernel. Four points can make any cubic, so four reach f*.",
    ),
    presets={
        "Smaller steps": {"step_size": 0.05, "compression_budget": 0.0025},
        "Steps die too soon": {"step_decay": 2, "budget_decay": 4},
    },
    predictions=(
        kit.Prediction(
            "Cut α from 0.2 to 0.015, and change nothing else. Where do constant steps settle?",
            {"closer": "Closer to f*", "further": "Further from f*"},
            {"step_size": 0.015},
            _smaller_step,
        ),
    ),
)
