"""The slides' conditions for convergence, checked at the page's settings. None is enforced."""

from riskviz.lessons.kernels import task
from riskviz.lessons.kit import Settings, Table
from riskviz.lessons.kit.words import number

LARGEST_K = 5  # ε = O(α²) names no constant, so take the slides' own K.


def for_shrinking_steps(settings: Settings) -> dict[str, bool]:
    """Σ n⁻ˢ is finite exactly when s > 1."""
    p, q, r = (settings[name] for name in task.DECAYS)
    least = round(min(2 * p, 2 * q, 2 * p - q), 9)
    return {
        f"the jitter adds up: min(2p, 2q, 2p − q) = {number(least)} > 1": least > 1,
        f"ε falls like α²: r = {number(r)} ≥ 2p = {number(2 * p)}": r >= 2 * p,
        f"λ = {number(settings['ridge'])} > 0": settings["ridge"] > 0,
        "the steps never die out (our addition): p, q ≤ 1": max(p, q) <= 1,
    }


def for_constant_steps(settings: Settings) -> dict[str, bool]:
    alpha, beta, ridge = (settings[name] for name in ("step_size", "tracking_rate", "ridge"))
    ratio, most = round(settings["compression_budget"] / alpha**2, 12), alpha / beta + 1
    return {
        f"α = {number(alpha)} < β = {number(beta)} < 1": alpha < beta < 1,
        f"ε/α² = {number(ratio)} ≤ {LARGEST_K}": ratio <= LARGEST_K,
        f"0 < λ = {number(ridge)} ≤ α/β + 1 = {number(most)}": 0 < ridge <= most,
    }


def table(settings: Settings) -> Table:
    shrinking, constant = (
        [f"{'✓' if holds else '✗'} {text}" for text, holds in conditions(settings).items()]
        for conditions in (for_shrinking_steps, for_constant_steps)
    )
    rows = list(zip(shrinking, [*constant, ""], strict=True))
    return Table("The slides' conditions", rows, ("shrinking steps", "constant steps"))
