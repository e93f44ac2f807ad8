"""Diminishing steps approach f*, on a dictionary that keeps growing."""

from dataclasses import dataclass

import numpy as np

from riskviz.lessons.kernels import approach
from riskviz.lessons.kernels.approach import CHECKPOINTS, Approach, Condition, Problem
from riskviz.lessons.kernels.task import CONSTANT, MAX_POINTS, learner
from riskviz.lessons.kit import Number, Picture, Settings, View, fits
from riskviz.lessons.kit.colk import size_figure


def _decay(name: str, letter: str, power: str, default: float, high: float) -> Number:
    text = f"Step n uses {letter} / (1 + n/100)^{power}. At 0, {letter} stays constant."
    return Number(name, f"{power} decay of {letter}", default, text, 0, high, step=0.05)


DECAYS = (
    _decay("step_decay", "α", "p", 0.8, 2),
    _decay("tracking_decay", "β", "q", 0.55, 2),
    _decay("budget_decay", "ε", "r", 1.6, 4),
)
CASE = "α, β and ε that fall like 1/n to the powers p, q and r"
NAMES = ("diminishing", "constant")


@dataclass(frozen=True)
class Schedules:
    settings: Settings
    problem: Problem
    diminishing: Approach
    constant: Approach


def run(settings: Settings) -> Schedules:
    problem = Problem.of(settings)
    decaying = learner(settings, **{name: settings[name] for name in CONSTANT})
    return Schedules(settings, problem, *map(problem.approach, (decaying, learner(settings))))


def conditions(settings: Settings) -> list[Condition]:
    """Σ n⁻ˢ is finite exactly when s > 1."""
    p, q, r = (settings[decay.name] for decay in DECAYS)
    least = round(min(2 * p, 2 * q, 2 * p - q), 9)
    budget_falls = r >= 2 * p or settings["compression_budget"] == 0
    return [
        ("Σ α² + β² + α²/β < ∞", f"min(2p, 2q, 2p − q) = {least:g}; needs > 1", least > 1),
        ("ε = O(α²)", f"r = {r:g}; needs ≥ 2p = {2 * p:g}", budget_falls),
        ("λ > 0", f"λ = {settings['ridge']:g}", settings["ridge"] > 0),
        (
            "Σ α = Σ β = ∞ (not on the slides)",
            f"max(p, q) = {max(p, q):g}; needs ≤ 1",
            max(p, q) <= 1,
        ),
    ]


def draw(result: Schedules, frame: int) -> Picture:
    falling, constant = result.diminishing, result.constant
    sizes = approach.pair_of_lines(falling.sizes, constant.sizes, NAMES, frame)
    runs = {"The diminishing run": falling, "The constant run": constant}
    return Picture(
        {
            "distance": approach.distance_figure(falling, constant, NAMES, frame),
            "size": size_figure(sizes, approach.STEP_AXIS, MAX_POINTS),
            "conditions": approach.conditions_table(CASE, conditions(result.settings)),
        },
        _sentence(result, frame),
        [
            fits.score("‖f − f*‖², diminishing", falling.distances[frame]),
            fits.score("points, diminishing", falling.sizes[frame]),
            fits.score("‖f − f*‖², constant", constant.distances[frame]),
            fits.score("points, constant", constant.sizes[frame]),
        ],
        notice=approach.notice(result.problem, runs),
        moment=f"step {CHECKPOINTS[frame]:,} of {approach.STEPS:,}",
    )


def _sentence(result: Schedules, frame: int) -> str:
    unmet = sum(not met for *_, met in conditions(result.settings))
    told = [
        f"These schedules break {unmet} of the conditions." if unmet else "Every condition is met."
    ]
    earlier = int(np.abs(CHECKPOINTS - CHECKPOINTS[frame] / 10).argmin())
    distances, sizes = result.diminishing.distances, result.diminishing.sizes
    if frame and np.isfinite(distances[frame]):
        before, now = distances[[earlier, frame]]
        told.append(
            f"Since step {CHECKPOINTS[earlier]:,}, with diminishing steps, ‖f − f*‖² has "
            f"gone from {fits.number(before)} to {fits.number(now)}, and the "
            f"dictionary from {sizes[earlier]:g} to {sizes[frame]:g} points."
        )
    return " ".join(told)


VIEW = View(
    name="diminishing",
    label="Diminishing steps",
    question="What does it cost to reach the best function, f*?",
    controls=(*CONSTANT, "step_size", "compression_budget", "ridge", "kernel"),
    more=("tracking_rate", "risk_weight", "bandwidth"),
    grid=("distance size", "distance size", "conditions conditions"),
    run=run,
    draw=draw,
    frames=approach.FRAMES,
    tries=(
        "Set r to 0. The dictionary stops growing, and f stalls short of f*.",
        "Set p to 2. The steps die out before f arrives.",
        "Choose the polynomial kernel. Its space is finite, so four points reach f*.",
    ),
    presets={
        "ε held fixed": {"budget_decay": 0},
        "Steps die too soon": {"step_decay": 2, "budget_decay": 4},
        "Polynomial kernel": {"kernel": "polynomial"},
    },
)
