"""How near COLK gets to the batch optimum f*: both columns of the slides' convergence table."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from riskviz.data.curves import RIPPLE
from riskviz.learn import colk
from riskviz.learn.colk_optimum import batch_optimum, squared_distances
from riskviz.lessons import kit
from riskviz.lessons.kernels import task
from riskviz.lessons.kit import Condition, Figure, Goal, Picture, Score, Settings, Table, marks
from riskviz.lessons.kit.colk import Record, first_notice, record, size_figure
from riskviz.lessons.kit.words import moment, number

POPULATION, STEPS, FRAMES = 500, 10_000, 46
CHECKPOINTS = np.geomspace(10, STEPS, FRAMES).round().astype(int)
LARGEST_K = 5  # No single run can test an O(·). This is the K of the slides' own experiment.
STEP_AXIS = marks.axis("step", 10, STEPS, log=True)
DISTANCE_AXIS = marks.axis("squared distance", 1e-4, 10, log=True)
NO_OPTIMUM = "With λ = 0 nothing bounds ‖f‖, so f* need not exist. Raise λ ridge."


@dataclass(frozen=True)
class Schedules:
    settings: Settings
    diminishing: Record
    constant: Record


@lru_cache(maxsize=8)
def _optimum(objective: colk.Settings, seed: int) -> colk.Model:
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
        return squared_distances([model], optimum)[0] if optimum else np.nan

    learner = task.learner(settings, **changes)
    return record(name, learner, stream.X, stream.y, checkpoints, score=distance, idle=task.idle)


def run(settings: Settings) -> Schedules:
    falling = approach("diminishing α", settings, **{name: settings[name] for name in task.DECAYS})
    return Schedules(settings, falling, approach("constant α", settings))


def diminishing_conditions(settings: Settings) -> list[Condition]:
    """Σ n⁻ˢ is finite exactly when s > 1."""
    p, q, r = (settings[name] for name in task.DECAYS)
    least = round(min(2 * p, 2 * q, 2 * p - q), 9)
    budget_falls = r >= 2 * p or settings["compression_budget"] == 0
    return [
        Condition(f"Σ α² + β² + α²/β < ∞ needs min(2p, 2q, 2p − q) = {least:g} > 1", least > 1),
        Condition(f"ε = O(α²) needs r = {r:g} ≥ 2p = {2 * p:g}", budget_falls),
        Condition(f"λ = {settings['ridge']:g} > 0", settings["ridge"] > 0),
        Condition("Σ α = Σ β = ∞ (our addition) needs p, q ≤ 1", max(p, q) <= 1),
    ]


def constant_conditions(settings: Settings) -> list[Condition]:
    alpha, beta, ridge = (settings[name] for name in ("step_size", "tracking_rate", "ridge"))
    ratio, most = round(settings["compression_budget"] / alpha**2, 12), alpha / beta + 1
    return [
        Condition(f"α = {alpha:g} < β = {beta:g} < 1", alpha < beta < 1),
        Condition(f"ε = O(α²): we ask ε/α² = {number(ratio)} ≤ {LARGEST_K}", ratio <= LARGEST_K),
        Condition(f"λ = O(α/β + 1): we ask 0 < λ = {ridge:g} ≤ {most:.3g}", 0 < ridge <= most),
    ]


def draw(both: Schedules, frame: int) -> Picture:
    upto, step = slice(frame + 1), CHECKPOINTS[frame]
    styles = (both.diminishing, marks.BLUE, "solid"), (both.constant, marks.VERMILION, "dash")
    distances, sizes, scores = [], [], []
    for each, colour, dash in styles:
        style: dict = {"dash": dash, "ghost": True}
        distances.append(each.line(frame, colour, **style))
        sizes.append(marks.line(CHECKPOINTS[upto], each.sizes[upto], each.name, colour, **style))
        points = Score(f"dictionary, {each.name}", each.sizes[frame], "d")
        scores += [each.card(f"‖f − f*‖², {each.name}", frame), points]
    falling, steady = (
        [f"{'✓' if rule.met else '✗'} {rule.text}" for rule in rules(both.settings)]
        for rules in (diminishing_conditions, constant_conditions)
    )
    rows = list(zip(falling, [*steady, ""], strict=True))
    sentence = (
        "With diminishing steps, the squared distance from the best function f* is now {}, on {} "
        "points. With constant steps it is {}, on {}."
    ).format(*(score.text for score in scores))
    known = np.isfinite(both.diminishing.scores[frame] + both.constant.scores[frame])
    notice = first_notice([both.diminishing, both.constant])
    return Picture(
        {
            "distance": Figure("‖f − f*‖², from the best f*", distances, STEP_AXIS, DISTANCE_AXIS),
            "size": size_figure(sizes, STEP_AXIS, task.MAX_POINTS),
            "conditions": Table("The slides' conditions", rows, ("Diminishing", "Constant")),
        },
        sentence if known else "There is no pair of distances to compare.",
        scores,
        notice=notice or ("" if both.settings["ridge"] else NO_OPTIMUM),
        moment=moment(step, STEPS),
    )


def settled(constant: Record) -> float:
    """The mean squared distance over the last two thirds of the steps, since it jitters."""
    return float(constant.scores[CHECKPOINTS >= STEPS / 3].mean())


def _close_and_small(both: Schedules) -> list[Goal | Condition]:
    allowed = all(rule.met for rule in constant_conditions(both.settings))
    return [
        Condition("the conditions are met", allowed),
        Goal(Score("late mean of ‖f − f*‖²", settled(both.constant)), at_most=0.02),
        Goal(Score("points", both.constant.sizes[-1], "d"), at_most=15),
        # A wide bump or a large λ brings f* within easy reach, by making it a poor fit.
        Goal(Score("error against the curve", task.error(both.constant.model)), at_most=0.005),
    ]


def _smaller_step(both: Schedules) -> tuple[str, str]:
    before, after = settled(approach("", both.settings, step_size=0.2)), settled(both.constant)
    reason = f"‖f − f*‖² settled at {number(after)}, against {number(before)}: ε stayed as it was."
    return "closer" if after < before else "further", reason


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
        "Set r to 0. The dictionary stops growing, and diminishing steps stall short of f*.",
        "Pin, then take a quarter of α and a sixteenth of ε. Constant steps settle closer.",
        "Choose the polynomial kernel. Its space is finite, so four points reach f*.",
    ),
    presets={
        "Smaller steps": {"step_size": 0.05, "compression_budget": 0.0025},
        "Steps die too soon": {"step_decay": 2, "budget_decay": 4},
        "Slides' steps": {"step_size": 0.02, "tracking_rate": 0.01, "compression_budget": 0.002},
    },
    challenges=(
        kit.Challenge(
            "With constant steps, meet the conditions and settle near f* on few points.",
            _close_and_small,
            {"step_size": 0.025, "compression_budget": 0.003, "bandwidth": 0.2},
        ),
    ),
    predictions=(
        kit.Prediction(
            "Cut α from 0.2 to 0.015, and change nothing else. Where do constant steps settle?",
            {"closer": "Closer to f*", "further": "Further from f*"},
            {"step_size": 0.015},
            _smaller_step,
        ),
    ),
)
