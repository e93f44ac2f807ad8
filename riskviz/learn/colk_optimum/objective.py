"""Each loss and risk over a whole table, with its derivative. Corners are rounded over `blur`."""

import numpy as np
from scipy.special import logsumexp

from riskviz.learn.colk import Settings


def losses_and_slopes(
    settings: Settings, scores: np.ndarray, y: np.ndarray, blur: float
) -> tuple[np.ndarray, np.ndarray]:
    """ℓ for each row, and ℓ′ in the shape of the scores: (outputs, rows)."""
    if settings.loss == "hinge":
        return _hinge(scores, y, blur)
    errors = clipped = scores[0] - y
    if settings.loss == "huber":
        clipped = errors.clip(-settings.huber_width, settings.huber_width)
    return clipped * (2 * errors - clipped), 2 * clipped[None]


def _hinge(scores: np.ndarray, y: np.ndarray, blur: float) -> tuple[np.ndarray, np.ndarray]:
    """max_c (1{c ≠ y} + f_c) − f_y, with a soft maximum."""
    own = np.arange(len(scores))[:, None] == y
    raised = scores - own
    top = raised.max(axis=0)
    odds = np.exp(np.maximum((raised - top) / blur, -40))
    total = odds.sum(axis=0)
    return 1 + top + blur * np.log(total) - (scores * own).sum(axis=0), odds / total - own


def semivariance_risk(
    losses: np.ndarray, shares: np.ndarray, eta: float, cap: float | None
) -> tuple[float, np.ndarray]:
    """Eℓ + η E(ℓ − Eℓ)₊², and each row's part in its gradient. Past the cap it grows linearly."""
    mean = shares @ losses
    if not eta:
        return mean, shares
    boosts = (2 * eta * (losses - mean)).clip(0, cap)
    risk = mean + shares @ (boosts * (losses - mean - boosts / (4 * eta)))
    return risk, shares * (1 + boosts - shares @ boosts)


def cvar_bound(
    losses: np.ndarray, shares: np.ndarray, a: float, threshold: float, blur: float
) -> tuple[float, np.ndarray]:
    """t + E(ℓ − t)₊/a, whose least value over t is the CV@R."""
    excess = losses - threshold + blur / 2
    in_tail = (excess / blur).clip(0, 1)
    return threshold + shares @ (in_tail * (excess - blur / 2 * in_tail)) / a, shares * in_tail / a


def tilted_risk(losses: np.ndarray, shares: np.ndarray, tau: float) -> tuple[float, np.ndarray]:
    """(1/τ) log E exp(τℓ)"""
    if abs(tau) * losses.max() < 1e-8:
        return shares @ losses, shares
    log_mean = logsumexp(tau * losses, b=shares)
    return log_mean / tau, shares * np.exp(tau * losses - log_mean)


def risk_and_weights(
    settings: Settings, losses: np.ndarray, shares: np.ndarray, threshold: float, blur: float
) -> tuple[float, np.ndarray]:
    """The risk, and its derivative by each row's loss."""
    if settings.risk == "cvar":
        return cvar_bound(losses, shares, settings.tail_fraction, threshold, blur)
    if settings.risk == "tilt":
        return tilted_risk(losses, shares, settings.tilt)
    return semivariance_risk(losses, shares, settings.risk_weight, settings.risk_cap)
