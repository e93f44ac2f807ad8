"""A risk is two rules: one tracks a number from the losses, and one weighs a sample by it.

`track` is given z′, the sample before this one, so a weight never depends on its own tracker step.
"""

import math
from typing import NamedTuple

import numpy as np

from riskviz.learn.colk_settings import Packed, Risk
from riskviz.learn.jit import compiled, inlined


class Trackers(NamedTuple):
    mean_loss: float  # g; for the tilt (1/τ) log g, which cannot overflow
    threshold: float  # t
    multiplier: float  # ν


@inlined
def track_mean(g: float, loss: float, beta: float) -> float:
    """g ← (1 − β) g + β ℓ(z′)"""
    return (1 - beta) * g + beta * loss


@inlined
def semivariance_boost(g: float, loss: float, eta: float) -> float:
    """u = 2η (ℓ(z) − g)₊"""
    return 2 * eta * max(loss - g, 0.0)


@inlined
def track_threshold(t: float, loss: float, a: float, gamma: float) -> float:
    """t ← t − γ (1 − A/a)"""
    return t - gamma * (1 - tail_weight(t, loss, a))


@inlined
def tail_weight(t: float, loss: float, a: float) -> float:
    """w = A/a, where A is 1 if ℓ > t and otherwise 0"""
    return 1 / a if loss > t else 0.0


@inlined
def track_tilted_mean(mean: float, loss: float, tau: float, beta: float) -> float:
    """g ← (1 − β) g + β exp(τ ℓ(z′)), where g = exp(τ mean)"""
    return mean + np.logaddexp(math.log1p(-beta), math.log(beta) + tau * (loss - mean)) / tau


@inlined
def tilted_weight(mean: float, loss: float, tau: float) -> float:
    """w = exp(τ ℓ(z)) / g"""
    return math.exp(tau * (loss - mean))


@inlined
def ramped_tilt(s: Packed, step: int) -> float:
    """τ min(1, (n + 1)/ramp)"""
    return s.tilt if step + 1 >= s.tilt_ramp else s.tilt * (step + 1) / s.tilt_ramp


@inlined
def track_multiplier(nu: float, t: float, loss: float, a: float, b: float, step: float) -> float:
    """ν ← (ν + s (t + (ℓ(z′) − t)₊/a − b))₊"""
    return max(nu + step * (t + max(loss - t, 0.0) / a - b), 0.0)


@inlined
def track(s: Packed, old: Trackers, loss: float, beta: float, tau: float, count: float) -> Trackers:
    """Move the trackers by the loss of z′, which stands for `count` samples."""
    beta = beta if count == 1 else 1 - (1 - beta) ** count
    if s.risk == Risk.TILT and tau != 0:
        g = track_tilted_mean(old.mean_loss, loss, tau, beta)
    else:
        g = track_mean(old.mean_loss, loss, beta)
    t = nu = 0.0
    a, b = s.tail_fraction, s.cvar_limit
    if s.risk == Risk.CVAR or b < math.inf:
        t = track_threshold(old.threshold, loss, a, count * s.threshold_step)
    if b < math.inf:
        nu = track_multiplier(old.multiplier, old.threshold, loss, a, b, count * s.multiplier_step)
    return Trackers(g, t, nu)


@inlined
def weigh(
    s: Packed, trackers: Trackers, loss: float, tau: float, gain: float, paired: bool
) -> tuple[float, float]:
    """The weight w on the slope at z, and the boost u taken back at z′. `gain` is α κ(x, x).

    A sample that is not `paired` with a z′ is its own, and its two boosts cancel.
    """
    g, t, nu = trackers
    tail, boost = tail_weight(t, loss, s.tail_fraction), 0.0
    if s.risk == Risk.SEMIVARIANCE:
        boost = min(semivariance_boost(g, loss, s.risk_weight), s.risk_cap) if paired else 0.0
        weight = 1 + boost
    elif s.risk == Risk.CVAR:
        weight = min(tail, 1 + s.risk_cap)
    else:  # An exponential has no bound, so stop at the weight that carries f(x) all the way to y.
        weight = min(tilted_weight(g, loss, tau), 1 + s.risk_cap, max(0.5 / gain, 1.0))
    return (weight + nu * tail) / (1 + nu), boost / (1 + nu)


@compiled()
def weigh_each(
    settings: np.ndarray, trackers: Trackers, step: int, losses: np.ndarray
) -> np.ndarray:
    """w for each loss, where κ(x, x) = 1."""
    s, weights = settings[0], np.empty(len(losses))
    for row in range(len(losses)):
        weights[row] = weigh(s, trackers, losses[row], ramped_tilt(s, step), s.step_size, True)[0]
    return weights
