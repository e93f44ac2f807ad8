"""Constant steps settle in a neighbourhood of f* that shrinks with α, on a finite dictionary."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from riskviz.learn import colk
from riskviz.lessons.kernels import approach
from riskviz.lessons.kernels.approach import CHECKPOINTS, Approach, Condition, Problem
from riskviz.lessons.kernels.task import learner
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

STEP_SIZES = np.array([0.0125, 0.025, 0.05, 0.1, 0.2, 0.4])
LATE = np.arange(10_000, 20_001, 250)  # where the study measures the neighbourhood
LARGEST_K = 5  # No single run can test an O(·). This is the K of the slides' own experiment.


@dataclass(frozen=True)
class Steps:
    settings: Settings
    problem: Problem
    chosen: Approach
    quarter: Approach


def _ratio(settings: Settings) -> float:
    return round(settings["compression_budget"] / settings["step_size"] ** 2, 12)


def at_step_size(settings: Settings, step_size: float) -> colk.Settings:
    """Another α, with ε in step so that K = ε/α² stays as it is."""
    budget = _ratio(settings) * step_size**2
    return learner(settings, step_size=step_size, compression_budget=budget)


def run(settings: Settings) -> Steps:
    problem = Problem.of(settings)
    learners = learner(settings), at_step_size(settings, settings["step_size"] / 4)
    return Steps(settings, problem, *map(problem.approach, learners))


def conditions(settings: Settings) -> list[Condition]:
    alpha, beta, ridge = (settings[name] for name in ("step_size", "tracking_rate", "ridge"))
    ratio, most = _ratio(settings), alpha / beta + 1
    return [
        ("0 < α < β < 1", f"α = {alpha:g}, β = {beta:g}", alpha < beta < 1),
        ("ε = O(α²)", f"ε/α² = {fits.number(ratio)}; we ask ≤ {LARGEST_K}", ratio <= LARGEST_K),
        ("λ = O(α/β + 1)", f"λ = {ridge:g}; we ask 0 < λ ≤ {most:.3g}", 0 < ridge <= most),
    ]


def recent(result: Approach, frame: int = approach.FRAMES - 1) -> float:
    """The mean squared distance over the latest two thirds of the steps so far."""
    latest = CHECKPOINTS[: frame + 1] >= CHECKPOINTS[frame] / 3
    return float(result.distances[: frame + 1][latest].mean())


def draw(result: Steps, frame: int) -> Picture:
    chosen, quarter = result.chosen, result.quarter
    ours, theirs = recent(chosen, frame), recent(quarter, frame)
    sentence = "There is no pair of distances to compare."
    if np.isfinite(ours + theirs):
        change = fits.verb(ours, theirs, "raises that to", "lowers that to", "leaves that near")
        sentence = (
            f"Over the latest steps, the squared distance from the batch optimum f* averages "
            f"{fits.number(ours)}. Taking α/4 and ε/16 {change} "
            f"{fits.number(theirs)}, with a dictionary of {quarter.sizes[frame]:g} "
            f"against {chosen.sizes[frame]:g}."
        )
    return Picture(
        {
            "distance": approach.distance_figure(chosen, quarter, ("α, ε", "α/4, ε/16"), frame),
            "conditions": approach.conditions_table("constant steps", conditions(result.settings)),
        },
        sentence,
        [
            fits.score("‖f − f*‖²", ours),
            fits.score("dictionary points", chosen.sizes[frame]),
        ],
        notice=approach.notice(result.problem, {"COLK": chosen, "The run at α/4": quarter}),
        moment=f"step {CHECKPOINTS[frame]:,} of {approach.STEPS:,}",
    )


def study(result: Steps) -> Iterator[Progress]:
    distances, sizes = np.full((2, len(STEP_SIZES)), np.nan)
    for place, step_size in enumerate(STEP_SIZES):
        late = result.problem.approach(at_step_size(result.settings, step_size), LATE)
        distances[place], sizes[place] = late.distances.mean(), late.sizes[-1]
        yield Progress(place + 1, len(STEP_SIZES), _summary(distances, sizes))


def power_law(distances: np.ndarray) -> float:
    """The power of α that best fits the distances, or NaN with fewer than three of them."""
    known = distances > 0
    if known.sum() < 3:
        return np.nan
    return np.polyfit(np.log(STEP_SIZES[known]), np.log(distances[known]), 1)[0]


def _summary(distances: np.ndarray, sizes: np.ndarray) -> Picture:
    texts = [f"{size:g} points" if np.isfinite(size) else "" for size in sizes]
    traces = [
        marks.line(
            STEP_SIZES, distances[0] * STEP_SIZES / STEP_SIZES[0], "∝ α", dash="dot", width=1
        ),
        marks.dots(STEP_SIZES, distances, "measured", marks.BLUE, size=9, ghost=True),
        marks.labels(STEP_SIZES, 1.3 * distances, texts),
    ]
    x = marks.axis(
        "α step size, with ε/α² fixed", 0.009, 0.55, log=True, tickvals=STEP_SIZES.tolist()
    )
    figure = Figure("Where f settles", traces, x, approach.DISTANCE_AXIS)
    power = power_law(distances)
    told = f"Across step sizes it goes as α to the power {power:.1f}; the slides' bound goes as α."
    return Picture({"floor": figure}, told if np.isfinite(power) else "")


def _close_and_small(result: Steps) -> bool:
    allowed = all(met for *_, met in conditions(result.settings))
    return allowed and recent(result.chosen) <= 0.02 and result.chosen.sizes[-1] <= 15


VIEW = View(
    name="constant",
    label="Constant steps",
    question="How close to f* can a finite dictionary stay?",
    controls=("step_size", "compression_budget", "tracking_rate", "ridge", "kernel"),
    more=("risk_weight", "bandwidth"),
    grid=("distance floor", "distance floor", "conditions conditions"),
    run=run,
    draw=draw,
    frames=approach.FRAMES,
    tries=(
        "Lower α and ε together. f takes longer to settle, and settles closer.",
        "Lower α alone. Bumps shrink below the budget ε, and f stalls far from f*.",
        "Load the slides' steps. They break their own condition α < β, and settle all the same.",
    ),
    presets={
        "The slides' steps": {
            "step_size": 0.02,
            "tracking_rate": 0.01,
            "compression_budget": 0.002,
        },
        "Small α, same ε": {"step_size": 0.02},
    },
    challenges=(
        Challenge(
            "Meet every condition, and settle at ‖f − f*‖² ≤ 0.02 on at most 15 points.",
            _close_and_small,
            {"step_size": 0.025, "compression_budget": 0.003, "bandwidth": 0.2},
        ),
    ),
    study=Study(run=study, label=f"{len(STEP_SIZES)} step sizes", ignores=("points",)),
)
