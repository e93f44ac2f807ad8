"""Constant steps settle in a neighbourhood of f* that shrinks with α, on a finite dictionary."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from riskviz.lessons import kit
from riskviz.lessons.kernels import task
from riskviz.lessons.kernels.approach import (
    CHECKPOINTS,
    DISTANCE_AXIS,
    FRAMES,
    STEPS,
    Pair,
    approach,
)
from riskviz.lessons.kit import Condition, Figure, Goal, Picture, Score, Settings, marks, studies
from riskviz.lessons.kit.colk import Record
from riskviz.lessons.kit.words import moment, number, verb

STEP_SIZES = (0.0125, 0.025, 0.05, 0.1, 0.2, 0.4)
LATE = np.arange(10_000, 20_001, 250)  # where the study measures the neighbourhood
LARGEST_K = 5  # No single run can test an O(·). This is the K of the slides' own experiment.


def _ratio(settings: Settings) -> float:
    return round(settings["compression_budget"] / settings["step_size"] ** 2, 12)


def at_step_size(settings: Settings, alpha: float, checkpoints: np.ndarray = LATE) -> Record:
    """Another α, with ε in step so that K = ε/α² stays as it is."""
    changes = {"step_size": alpha, "compression_budget": _ratio(settings) * alpha**2}
    return approach("COLK at α/4, ε/16", settings, checkpoints, **changes)


def run(settings: Settings) -> Pair:
    quarter = at_step_size(settings, settings["step_size"] / 4, CHECKPOINTS)
    return Pair(settings, approach("COLK", settings), quarter)


def conditions(settings: Settings) -> list[Condition]:
    alpha, beta, ridge = (settings[name] for name in ("step_size", "tracking_rate", "ridge"))
    ratio, most = _ratio(settings), alpha / beta + 1
    return [
        Condition(f"0 < α < β < 1: α = {alpha:g}, β = {beta:g}", alpha < beta < 1),
        Condition(f"ε = O(α²): ε/α² = {number(ratio)}; we ask ≤ {LARGEST_K}", ratio <= LARGEST_K),
        Condition(f"λ = O(α/β + 1): λ = {ridge:g}; we ask 0 < λ ≤ {most:.3g}", 0 < ridge <= most),
    ]


def recent(run: Record, frame: int = FRAMES - 1) -> float:
    """The mean squared distance over the latest two thirds of the steps so far."""
    latest = CHECKPOINTS[: frame + 1] >= CHECKPOINTS[frame] / 3
    return float(run.scores[: frame + 1][latest].mean())


def _scores(run: Record, frame: int = FRAMES - 1) -> tuple[Score, Score]:
    return Score("‖f − f*‖²", recent(run, frame)), Score("dictionary points", run.sizes[frame], "d")


def draw(pair: Pair, frame: int) -> Picture:
    ours, theirs = recent(pair.ours, frame), recent(pair.other, frame)
    sentence = "There is no pair of distances to compare."
    if np.isfinite(ours + theirs):
        change = verb(ours, theirs, "raises that to", "lowers that to", "leaves that near")
        sentence = (
            f"Over the latest steps, the squared distance from the batch optimum f* averages "
            f"{number(ours)}. Taking α/4 and ε/16 {change} {number(theirs)}, with a dictionary "
            f"of {pair.other.sizes[frame]:g} against {pair.ours.sizes[frame]:g}."
        )
    panels, now = pair.panels(frame, conditions(pair.settings)), moment(CHECKPOINTS[frame], STEPS)
    return Picture(panels, sentence, _scores(pair.ours, frame), notice=pair.notice, moment=now)


def study(pair: Pair) -> Iterator[kit.Progress]:
    return studies.gather(STEP_SIZES, partial(at_step_size, pair.settings), _summary, every=1)


def power_law(runs: Sequence[Record]) -> float:
    """The power of α that best fits the distances, or NaN with fewer than three of them."""
    points = [(run.model.settings.step_size, run.scores.mean()) for run in runs]
    known = np.log([point for point in points if point[1] > 0])
    return np.polyfit(known[:, 0], known[:, 1], 1)[0] if len(known) >= 3 else np.nan


def _summary(runs: Sequence[Record]) -> Picture:
    steps, distances = np.array(STEP_SIZES[: len(runs)]), np.mean([r.scores for r in runs], axis=1)
    texts = ["" if run.failure else f"{run.sizes[-1]:g} points" for run in runs]
    traces = [
        marks.line(steps, distances[0] * steps / steps[0], "∝ α", dash="dot", width=1),
        marks.dots(steps, distances, "measured", marks.BLUE, size=9, ghost=True),
        marks.labels(steps, 1.3 * distances, texts),
        marks.no_result(steps[np.isnan(distances)], DISTANCE_AXIS),
    ]
    x = marks.axis("α step size, with ε/α² fixed", 0.009, 0.55, log=True, tickvals=STEP_SIZES)
    power = number(fitted := power_law(runs), ".1f")
    told = f"Across step sizes it goes as α to the power {power}; the slides' bound goes as α."
    figure = Figure("Where f settles", traces, x, DISTANCE_AXIS)
    return Picture({"floor": figure}, told if np.isfinite(fitted) else "")


def _close_and_small(pair: Pair) -> list[Goal | Condition]:
    distance, size = _scores(pair.ours)
    allowed = all(rule.met for rule in conditions(pair.settings))
    # A wide bump or a large λ brings f* within easy reach, by making it a poor fit.
    error = Score("error against the curve", task.error(pair.ours.model))
    goals = Goal(distance, at_most=0.02), Goal(size, at_most=15), Goal(error, at_most=0.005)
    return [Condition("every condition is met", allowed), *goals]


def _smaller_step(pair: Pair) -> tuple[str, str]:
    before, after = recent(approach("", pair.settings, step_size=0.2)), recent(pair.ours)
    reason = f"‖f − f*‖² went from {number(before)} to {number(after)}, as ε stayed where it was."
    return "closer" if after < before else "further", reason


VIEW = kit.View(
    name="constant",
    label="Constant steps",
    question="How close to f* can a finite dictionary stay?",
    controls=("step_size", "compression_budget", "tracking_rate", "ridge", "bandwidth"),
    more=("risk_weight", "kernel"),
    grid=("distance floor", "distance floor", "conditions conditions"),
    run=run,
    draw=draw,
    equations=(
        task.OBJECTIVE,
        r"\text{if } \varepsilon = O(\alpha^2) \text{, then}",
        r"\mathbb{E}\|f - f^*\|^2 \text{ reaches } O(\alpha)",
    ),
    slider=("step_size", (0.015, 0.03, 0.05, 0.08, 0.12, 0.2, 0.3, 0.5)),
    frames=FRAMES,
    tries=(
        "Lower α and ε together. f takes longer to settle, and settles closer.",
        "Load the slides' steps. They break their own condition α < β, and settle all the same.",
    ),
    presets={
        "The slides' steps": {
            "step_size": 0.02,
            "tracking_rate": 0.01,
            "compression_budget": 0.002,
        },
        "Small α, same ε": {"step_size": 0.015},
    },
    challenges=(
        kit.Challenge(
            "Meet every condition, and settle close to both f* and the curve on few points.",
            _close_and_small,
            {"step_size": 0.025, "compression_budget": 0.003, "bandwidth": 0.2},
        ),
    ),
    predictions=(
        kit.Prediction(
            "Cut α from 0.2 to 0.015, and change nothing else. Where does f settle?",
            {"closer": "Closer to f*", "further": "Further from f*"},
            {"step_size": 0.015},
            _smaller_step,
        ),
    ),
    study=kit.Study(
        run=study, label=f"{len(STEP_SIZES)} step sizes", ignores=("points", *task.DECAYS)
    ),
)
