"""Diminishing steps approach f*, on a dictionary that keeps growing."""

import numpy as np

from riskviz.lessons.kernels.approach import CHECKPOINTS, FRAMES, STEP_AXIS, STEPS, Pair, approach
from riskviz.lessons.kernels.task import DECAYS, MAX_POINTS, OBJECTIVE
from riskviz.lessons.kit import Condition, Picture, Score, Settings, View
from riskviz.lessons.kit.colk import size_figure
from riskviz.lessons.kit.words import moment, number


def run(settings: Settings) -> Pair:
    falling = approach("diminishing α", settings, **{name: settings[name] for name in DECAYS})
    return Pair(settings, falling, approach("constant α", settings))


def conditions(settings: Settings) -> list[Condition]:
    """Σ n⁻ˢ is finite exactly when s > 1."""
    p, q, r = (settings[name] for name in DECAYS)
    least, most = round(min(2 * p, 2 * q, 2 * p - q), 9), max(p, q)
    budget_falls = r >= 2 * p or settings["compression_budget"] == 0
    return [
        Condition(f"Σ α² + β² + α²/β < ∞: min(2p, 2q, 2p − q) = {least:g} must be > 1", least > 1),
        Condition(f"ε = O(α²): r = {r:g} must be ≥ 2p = {2 * p:g}", budget_falls),
        Condition(f"λ > 0: λ = {settings['ridge']:g}", settings["ridge"] > 0),
        Condition(f"Σ α = Σ β = ∞ (our addition): max(p, q) = {most:g} must be ≤ 1", most <= 1),
    ]


def draw(pair: Pair, frame: int) -> Picture:
    rules, distances, sizes = conditions(pair.settings), pair.ours.scores, pair.ours.sizes
    unmet = sum(not rule.met for rule in rules)
    told = f"These steps break {unmet} of the conditions." if unmet else "Every condition is met."
    if frame and np.isfinite(distances[frame]):
        then = int(np.abs(CHECKPOINTS - CHECKPOINTS[frame] / 10).argmin())
        told += (
            f" Since step {CHECKPOINTS[then]:,}, with diminishing steps, ‖f − f*‖² has gone from "
            f"{number(distances[then])} to {number(distances[frame])}, and the dictionary from "
            f"{sizes[then]:g} to {sizes[frame]:g} points."
        )
    scores = []
    for kind, each in ("diminishing", pair.ours), ("constant", pair.other):
        points = Score(f"points, {kind}", each.sizes[frame], "d")
        scores += [each.card(f"‖f − f*‖², {kind}", frame), points]
    size = size_figure(pair.lines(frame, "sizes"), STEP_AXIS, MAX_POINTS)
    panels = {**pair.panels(frame, rules), "size": size}
    return Picture(
        panels, told, scores, notice=pair.notice, moment=moment(CHECKPOINTS[frame], STEPS)
    )


VIEW = View(
    name="diminishing",
    label="Diminishing steps",
    question="What does it cost to reach the best function, f*?",
    controls=(*DECAYS, "step_size", "compression_budget"),
    more=("ridge", "kernel", "tracking_rate", "risk_weight", "bandwidth"),
    grid=("distance size", "distance size", "conditions conditions"),
    run=run,
    draw=draw,
    equations=(
        OBJECTIVE,
        r"\alpha_n = \alpha / (1 + n/100)^p",
        r"\beta_n = \beta / (1 + n/100)^q",
        r"\varepsilon_n = \varepsilon / (1 + n/100)^r",
    ),
    slider=("budget_decay", (0, 0.4, 0.8, 1.2, 1.6, 2, 3)),
    frames=FRAMES,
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
