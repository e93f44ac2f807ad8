"""Theorem 1 of the poster and its hypotheses, held against a run."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_objective import tail_view
from riskviz.lessons import kit
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import CHECKPOINTS, STEP_AXIS, STEPS
from riskviz.lessons.kit import Figure, Picture, Score, Settings, Table, marks
from riskviz.lessons.kit.words import moment, number

VERDICTS = {True: "✓ holds", False: "✗ fails", None: "? assumed"}
GAP_AXIS = marks.axis("gap G − G*", 1e-4, 1e8, log=True)


class Bound(NamedTuple):
    """Theorem 1's bound, with its constants and hypotheses taken along the first run."""

    gaps: problem.Gaps
    contraction: float  # 2μm, the share of the gap that the theorem removes in a step
    allowed_mu: float  # the largest μ with which the PL inequality holds on the tail
    t_rises: NDArray  # whether the condition on γ holds, at each checkpoint
    smoothness: float  # L, from below
    floor: float  # NaN where the theorem gives no bound


def run(settings: Settings) -> Bound:
    gaps, points = problem.gaps(settings), problem.population(problem.POINTS)
    path, alpha, mu = gaps.path, settings["tail_fraction"], 2 * settings["ridge"]
    tail = tail_view(*points, path.theta, path.threshold, alpha, settings["ridge"])
    # E[t⁺] = t − γ(1 − P(A)/α), so γ cancels from E[t⁺] ≥ t + 2γμ(t* − t)₊.
    needed = alpha * (1 + 2 * mu * np.maximum(gaps.best.threshold - path.threshold, 0))
    moves = np.linalg.norm(np.diff(np.c_[path.theta, path.threshold], axis=0), axis=1)
    turns = np.linalg.norm(np.diff(tail.gradient, axis=0), axis=1)
    smoothness = np.max(turns[moves > 0] / moves[moves > 0], initial=0)
    smaller, larger = sorted((settings["step_size"], settings["threshold_step"]))
    contraction = 2 * mu * smaller
    noise = larger**2 * smoothness * (1 + tail.gradient_square.max()) / (2 * alpha**2)
    floor = noise / contraction if 0 < contraction < 1 and not gaps.notice else np.nan
    allowed_mu = np.nanmin(tail.slope / tail.room)
    return Bound(gaps, contraction, allowed_mu, tail.chance >= needed, smoothness, floor)


def draw(bound: Bound, frame: int) -> Picture:
    gaps, steps, gap = bound.gaps, CHECKPOINTS[: frame + 1], bound.gaps.mean[: frame + 1]
    kept = 1 - bound.contraction if bound.floor > 0 else np.nan
    falling = gaps.mean[0] * kept**CHECKPOINTS
    curves = [
        marks.line(CHECKPOINTS, falling + bound.floor, "the bound", marks.INK, ghost=True),
        marks.line(CHECKPOINTS, falling, "its falling term", marks.PURPLE, dash="dash", width=2),
        marks.line(steps, gap, "the real gap", marks.BLUE, ghost=True),
        marks.no_result(steps[np.isnan(gap)][:1], GAP_AXIS),
    ]
    checks = _hypotheses(bound)
    rows = [(name, found, VERDICTS[holds]) for name, found, holds in checks]
    sentence = "Theorem 1 gives no bound here: see which of its hypotheses fails."
    if bound.floor > 0:
        sentence = (
            "Theorem 1 bounds the gap by a term that falls at a linear rate, plus a noise floor. "
            "That is a promise only if every hypothesis holds. Of those that a run can check, "
            f"{sum(holds is False for *_, holds in checks) or 'none'} failed."
        )
    return Picture(
        {
            "bound": Figure("The bound and the gap", curves, STEP_AXIS, GAP_AXIS),
            "hypotheses": Table("Hypotheses, checked along one run", rows),
        },
        sentence,
        [Score("bound's floor (estimate)", bound.floor), Score("real gap at the end", gaps.final)],
        notice=gaps.notice,
        moment=moment(steps[-1], STEPS),
    )


def _hypotheses(bound: Bound) -> list[tuple[str, str, bool | None]]:
    alpha, mu = bound.gaps.settings["tail_fraction"], 2 * bound.gaps.settings["ridge"]
    allowed = f"μ = {number(mu)}; up to {number(bound.allowed_mu, '.2g')} would do"
    return [
        ("α < 1", f"α = {number(alpha)}", alpha < 1),
        ("PL inequality, μ > 0", allowed, bool(0 < mu <= bound.allowed_mu)),
        ("2μm < 1", f"2μm = {number(bound.contraction, '.2g')}", bound.contraction < 1),
        ("θ and t stay bounded", "", not bound.gaps.notice),
        ("G bends by at most L", f"L ≥ {number(bound.smoothness)}", None),
        ("t rises enough", f"{bound.t_rises.mean():.0%} of the time", bool(bound.t_rises.all())),
    ]


VIEW = kit.View(
    name="theorem",
    label="Theorem 1",
    formerly=("pl",),
    question="What does the theory promise, and do its hypotheses hold?",
    controls=problem.CONTROLS,
    grid=("bound hypotheses",),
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
        "Raise γ up to β: the falling term steepens, and the bound's floor drops.",
        "Lower γ to its least: t now always rises enough, but only because it never arrives.",
        "Move λ to 0: the method still converges, but the theorem is silent.",
    ),
    presets={"Equal steps": {"threshold_step": 0.0015}, "No ridge": {"ridge": 0}},
)
