"""Theorem 1 of the poster and its hypotheses, held against a run."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_objective import tail_view
from riskviz.lessons import kit
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import CHECKPOINTS, RUNS, STEP_AXIS, STEPS
from riskviz.lessons.kit import Condition, Figure, Goal, Picture, Score, Settings, Table, marks
from riskviz.lessons.kit.words import number

VERDICTS = {True: "✓ holds", False: "✗ fails", None: "? assumed"}
GAP_AXIS = marks.axis("gap G − G*", 1e-4, 1e8, log=True)
RATIO_AXIS = marks.axis("has ÷ needs", 0.2, 200, log=True)


def contraction(settings: Settings) -> float:
    """2μ min(β, γ), the share of the gap that Theorem 1 removes in a step. μ is 2λ."""
    return float(4 * settings["ridge"] * min(settings["step_size"], settings["threshold_step"]))


def rate_term(settings: Settings, first_gap: float) -> NDArray:
    """The bound's falling term at each checkpoint. The theorem needs a contraction in (0, 1)."""
    share = contraction(settings)
    return first_gap * (1 - share) ** CHECKPOINTS if 0 < share < 1 else np.nan * CHECKPOINTS


class Bound(NamedTuple):
    """Theorem 1's bound, with its constants and hypotheses taken along the first run."""

    gaps: problem.Gaps
    allowed_mu: NDArray  # the largest μ with which the PL inequality holds on the tail
    tail_surplus: NDArray  # P(ℓ > t), over what the condition on γ asks for
    smoothness: float  # L, from below
    gradient_square: float  # C²
    floor: float


def run(settings: Settings) -> Bound:
    gaps = problem.gaps(settings)
    path, alpha, mu = gaps.path, settings["tail_fraction"], 2 * settings["ridge"]
    points = problem.population(problem.POINTS)
    tail = tail_view(*points, path.theta, path.threshold, alpha, settings["ridge"])
    # E[t⁺] = t − γ(1 − P(A)/α), so γ cancels from E[t⁺] ≥ t + 2γμ(t* − t)₊.
    needed = alpha * (1 + 2 * mu * np.maximum(gaps.best.threshold - path.threshold, 0))
    hypotheses = tail.slope / tail.room, tail.chance / needed
    if gaps.notice:
        return Bound(gaps, *hypotheses, np.nan, np.nan, np.nan)
    moves = np.linalg.norm(np.diff(np.c_[path.theta, path.threshold], axis=0), axis=1)
    turns = np.linalg.norm(np.diff(tail.gradient, axis=0), axis=1)
    smoothness = float(np.max(turns[moves > 0] / moves[moves > 0], initial=0))
    gradient_square = float(tail.gradient_square.max())
    smaller, larger = sorted((settings["step_size"], settings["threshold_step"]))
    noise = larger**2 * smoothness * (1 + gradient_square) / (4 * smaller * alpha**2)
    floor = noise / mu if 0 < contraction(settings) < 1 else np.nan
    return Bound(gaps, *hypotheses, smoothness, gradient_square, floor)


def draw(bound: Bound, frame: int) -> Picture:
    gaps, shown = bound.gaps, slice(frame + 1)
    steps, falling = CHECKPOINTS[shown], rate_term(gaps.settings, gaps.mean[0])
    curves = [
        marks.line(CHECKPOINTS, falling + bound.floor, "bound (estimate)", marks.INK, ghost=True),
        marks.line(CHECKPOINTS, falling, "its rate term", marks.PURPLE, dash="dash", width=2),
        marks.line(steps, gaps.mean[shown], f"gap, {RUNS} runs", marks.BLUE, ghost=True),
        marks.no_result(steps[np.isnan(gaps.mean[shown])][:1], GAP_AXIS),
    ]
    pl, surplus = (
        bound.allowed_mu[shown] / (2 * gaps.settings["ridge"] or np.nan),
        bound.tail_surplus[shown],
    )
    holds, fails = surplus >= 1, surplus < 1
    ratios = [
        marks.line(steps, pl, "PL inequality", marks.GREEN, width=2, ghost=True),
        marks.dots(steps[holds], surplus[holds], "t rises enough", marks.BLUE, size=5),
        marks.dots(steps[fails], surplus[fails], "it does not", marks.VERMILION, symbol="x"),
    ]
    ratios = [marks.within(each, y=RATIO_AXIS) for each in ratios]
    ratios.append(marks.line([0, STEPS], [1, 1], dash="dash", width=1.5))
    checks = _hypotheses(bound)
    rows = [(name, found, VERDICTS[holds]) for name, found, holds in checks]
    sentence = "Theorem 1 gives no bound here: see which of its hypotheses fails."
    if (end := falling[-1] + bound.floor) > 0:
        verdict = "loose" if end > 10 * gaps.final else "close" if end >= gaps.final else "exceeded"
        sentence = (
            "Theorem 1 bounds the gap by a term that falls at a linear rate, plus a noise floor. "
            f"The bound is {verdict}: it ends at {number(end)}, and the gap at "
            f"{number(gaps.final)}. Its L is an estimate, and the true L could only raise it."
        )
        if any(holds is False for *_, holds in checks):
            sentence += " A hypothesis fails on this run, so even that is not guaranteed."
    return Picture(
        {
            "bound": Figure("The bound and the gap", curves, STEP_AXIS, GAP_AXIS),
            "condition": Figure(
                "Two hypotheses, which hold above 1", ratios, STEP_AXIS, RATIO_AXIS
            ),
            "hypotheses": Table("Hypotheses, checked along the first run", rows),
        },
        sentence,
        [
            *_scores(bound),
            Score("L, G's bend (estimate)", bound.smoothness),
            Score("C² ≥ E‖∇ℓ‖² (estimate)", bound.gradient_square),
        ],
        notice=gaps.notice,
        moment=problem.moment(frame),
    )


def _hypotheses(bound: Bound) -> list[tuple[str, str, bool | None]]:
    settings, stayed = bound.gaps.settings, not bound.gaps.notice
    alpha, mu, share = settings["tail_fraction"], 2 * settings["ridge"], contraction(settings)
    lowest, met = float(np.nanmin(bound.allowed_mu)), float(np.mean(bound.tail_surplus >= 1))
    highest_t = f"t ≤ {number(np.nanmax(bound.gaps.path.threshold))}" if stayed else "it diverged"
    return [
        ("α < 1, and ℓ is convex", f"α = {number(alpha)}; ℓ is quadratic", alpha < 1),
        (
            "PL inequality, with μ > 0",
            f"μ = {number(mu)}; allowed {number(lowest, '.2g')}",
            0 < mu <= lowest,
        ),
        ("2μ min(β, γ) < 1", number(share, ".2g"), share < 1),
        ("the path stays bounded", highest_t, stayed),
        ("G bends by at most L", f"L ≥ {number(bound.smoothness)}" if stayed else "", None),
        ("t rises enough", f"at {met:.0%} of checkpoints", met == 1),
    ]


def _scores(bound: Bound) -> list[Score]:
    return [Score("bound's floor (estimate)", bound.floor), Score("final gap", bound.gaps.final)]


def _tightens(bound: Bound) -> list[Goal | Condition]:
    floor, gap = _scores(bound)
    same = problem.same_problem(bound.gaps.settings)
    return [Goal(floor, at_most=1500), Goal(gap, at_most=0.01), same]


VIEW = kit.View(
    name="theorem",
    label="Theorem 1",
    formerly=("pl",),
    question="What does the theory promise, and do its hypotheses hold?",
    controls=problem.CONTROLS,
    grid=("bound condition", "bound hypotheses"),
    run=run,
    draw=draw,
    equations=(
        r"\text{gap} \le (1 - 2 \mu m)^n \times \text{first gap} + \text{floor}",
        r"\text{floor} = M^2 L (1 + C^2) / (4 \alpha^2 \mu m)",
        r"m = \min(\beta, \gamma), \; M = \max(\beta, \gamma)",
        r"\mu = 2 \lambda",
    ),
    slider=("threshold_step", ()),
    frames=len(CHECKPOINTS),
    tries=(
        "Raise γ up to β: the rate term steepens, and the bound's floor drops.",
        "Lower γ to its least: t now always rises enough, but only because it never arrives.",
        "Move λ to 0: the method still converges, but the theorem is silent.",
    ),
    presets={
        "Equal steps": {"threshold_step": 0.0015},
        "Small steps": {"step_size": 0.0002, "threshold_step": 0.0002},
        "No ridge": {"ridge": 0},
    },
    challenges=(
        kit.Challenge(
            "Read the floor's formula, then lower it by β and γ. The run must still converge.",
            _tightens,
            {"step_size": 0.0008, "threshold_step": 0.0008},
        ),
    ),
)
