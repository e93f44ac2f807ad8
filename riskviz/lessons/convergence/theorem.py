"""Theorem 1 of the poster, held against a run."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from riskviz.data.ridge import FEATURES
from riskviz.learn.cvar_objective import TailView, tail_view
from riskviz.learn.cvar_sgd import Path
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import CHECKPOINTS, RUNS, STEP_AXIS
from riskviz.lessons.kit import (
    Challenge,
    Figure,
    Picture,
    Settings,
    Table,
    View,
    fits,
    marks,
)

FAILS = "✗ fails"


def strong_convexity(settings: Settings) -> float:
    """μ: the penalty λ‖θ‖² is all the curvature that one sample's loss has in every direction."""
    return float(2 * settings["ridge"])


def contraction(settings: Settings) -> float:
    """2μ min(β, γ), the share of the gap that Theorem 1 removes in a step."""
    smaller = min(settings["step_size"], settings["threshold_step"])
    return float(2 * strong_convexity(settings) * smaller)


def rate_term(settings: Settings, first_gap: float) -> NDArray:
    """The bound's falling term at each checkpoint. The theorem needs a contraction in (0, 1)."""
    share = contraction(settings)
    return first_gap * (1 - share) ** CHECKPOINTS if 0 < share < 1 else np.nan * CHECKPOINTS


def along(settings: Settings, path: Path) -> TailView:
    points = problem.population(problem.POINTS, FEATURES)
    return tail_view(
        *points, path.theta, path.threshold, settings["tail_fraction"], settings["ridge"]
    )


@dataclass(frozen=True)
class Bound:
    """Theorem 1's bound, with its constants and hypotheses taken along the first run."""

    runs: problem.Runs
    gap: NDArray  # the mean over the runs
    tail: TailView
    needed: NDArray  # the P(A) that the condition on γ asks for
    smoothness: float  # L, from below
    gradient_square: float  # C²
    floor: float

    @property
    def condition_share(self) -> float:
        return float(np.mean(self.tail.chance >= self.needed))


def run(settings: Settings) -> Bound:
    runs = problem.many_runs(settings)
    path, alpha, mu = runs.paths[0], settings["tail_fraction"], strong_convexity(settings)
    tail = along(settings, path)
    moves, turns = (
        np.linalg.norm(np.diff(values, axis=0), axis=1)
        for values in (np.c_[path.theta, path.threshold], tail.gradient)
    )
    smoothness = float(np.max(turns[moves > 0] / moves[moves > 0], initial=0))
    gradient_square = float(np.nanmax(tail.gradient_square))
    smaller, larger = sorted((settings["step_size"], settings["threshold_step"]))
    noise = larger**2 * smoothness * (1 + gradient_square) / (4 * smaller * alpha**2)
    floor = noise / mu if mu and not runs.notice else np.nan
    # E[t⁺] = t − γ(1 − P(A)/α), so γ cancels from E[t⁺] ≥ t + 2γμ(t* − t)₊.
    needed = alpha * (1 + 2 * mu * np.maximum(runs.best.threshold - path.threshold, 0))
    return Bound(runs, runs.gaps.mean(axis=0), tail, needed, smoothness, gradient_square, floor)


def draw(bound: Bound, frame: int) -> Picture:
    settings, shown = bound.runs.settings, slice(frame + 1)
    falling = rate_term(settings, bound.gap[0])
    total, last_gap = falling + bound.floor, float(bound.gap[-20:].mean())
    gap = Figure(
        "The bound and the gap",
        [
            marks.line(CHECKPOINTS, total, "bound (estimate)", marks.INK, ghost=True),
            marks.line(CHECKPOINTS, falling, "its rate term", marks.PURPLE, dash="dash", width=2),
            marks.line(
                CHECKPOINTS[shown], bound.gap[shown], f"gap, {RUNS} runs", marks.BLUE, ghost=True
            ),
        ],
        STEP_AXIS,
        marks.axis("G − G*", 1e-4, 1e8, log=True),
    )
    steps, chance, needed = CHECKPOINTS[shown], bound.tail.chance[shown], bound.needed[shown]
    holds, fails = chance >= needed, chance < needed
    condition = Figure(
        "Condition on γ: P(ℓ > t) ≥ α(1 + 2μ(t* − t)₊)",
        [
            marks.line(CHECKPOINTS, bound.needed, "needed", dash="dash", width=1.5),
            marks.dots(steps[holds], chance[holds], "holds", marks.BLUE, size=5),
            marks.dots(steps[fails], chance[fails], "fails", marks.VERMILION, symbol="x"),
        ],
        STEP_AXIS,
        marks.axis("P(ℓ > t)", -0.05, 1.05),
    )
    hypotheses, known = _hypotheses(bound), np.nan if bound.runs.notice else 1
    if np.isnan(total[-1]):
        sentence = "Theorem 1 gives no bound here: see which of its hypotheses fails."
    else:
        ratio = total[-1] / last_gap
        verdict = "loose" if ratio > 10 else "close" if ratio >= 1 else "exceeded"
        above = f", above the starting gap of {bound.gap[0]:.3g}" * bool(bound.floor > bound.gap[0])
        sentence = (
            f"The bound is {verdict}: it ends at {fits.number(total[-1])} where the gap is "
            f"{fits.number(last_gap)}. Its noise floor is about {fits.number(bound.floor)}{above}, "
            "and the true L could only raise it."
        )
        if any(row[-1] == FAILS for row in hypotheses.rows):
            sentence += " A hypothesis fails on this run, so even that is not guaranteed."
    return Picture(
        {"bound": gap, "condition": condition, "hypotheses": hypotheses},
        sentence,
        [
            fits.score("bound's floor (estimate)", bound.floor),
            fits.score("final gap", last_gap),
            fits.score("L smoothness (estimate)", known * bound.smoothness),
            fits.score("C² ≥ E‖∇ℓ‖² (estimate)", known * bound.gradient_square),
        ],
        notice=bound.runs.notice,
        moment=problem.moment(frame),
    )


def _hypotheses(bound: Bound) -> Table:
    settings, path = bound.runs.settings, bound.runs.paths[0]
    alpha, mu, share = settings["tail_fraction"], strong_convexity(settings), contraction(settings)
    lowest, stayed = lowest_ratio(bound.tail), not bound.runs.notice
    checks = [
        ("α < 1, and ℓ is convex", f"α = {alpha:.3g}; ℓ is quadratic", alpha < 1),
        ("PL with μ = 2λ > 0", f"μ = {mu:.3g}; the path allows {lowest:.2g}", 0 < mu <= lowest),
        ("2μ min(β, γ) < 1", f"{share:.2g}", share < 1),
        (
            "the path stays in Δ",
            f"t ≤ {np.nanmax(path.threshold):.3g}" if stayed else "it diverged",
            stayed,
        ),
        (
            "G is L-smooth on it",
            f"L ≥ {bound.smoothness:,.0f} (estimate)" if stayed else "it diverged",
            None if stayed else False,
        ),
        (
            "the condition on γ",
            f"met at {bound.condition_share:.0%} of checkpoints",
            bound.condition_share == 1,
        ),
    ]
    verdicts = {True: "✓ holds", False: FAILS, None: "? assumed"}
    rows = [(name, found, verdicts[holds]) for name, found, holds in checks]
    return Table("Hypotheses, checked along the first run", rows)


def lowest_ratio(tail: TailView) -> float:
    return float(np.nanmin(tail.slope / tail.room))


VIEW = View(
    name="theorem",
    label="Theorem 1",
    question="What does Theorem 1 promise, and do its hypotheses hold?",
    controls=problem.CONTROLS,
    grid=("bound condition", "bound hypotheses"),
    run=run,
    draw=draw,
    frames=len(CHECKPOINTS),
    tries=(
        "The rate term is (1 − 2μ min(β, γ))ⁿ times the first gap. Raise γ up to β to steepen it.",
        "The floor is max(β, γ)² L (1 + C²) / (4α²μ min(β, γ)). Set γ = β to lower it.",
        "Move λ to 0: the method still converges, but the theorem is silent.",
    ),
    presets={
        "Equal steps": {"threshold_step": 0.0015},
        "Small steps": {"step_size": 0.0002, "threshold_step": 0.0002},
        "No ridge": {"ridge": 0},
    },
    challenges=(
        Challenge(
            "With α below 1, make the condition on γ hold at every checkpoint.",
            lambda bound: bound.runs.settings["tail_fraction"] < 1 and bound.condition_share == 1,
            {"threshold_step": 0.00002},
        ),
    ),
)
