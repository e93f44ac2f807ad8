"""f*, the function that COLK aims at: the least of risk(ℓ) + λ/2 ‖f‖², found by L-BFGS.

With the CV@R or a positive tilt the problem is convex. With the semivariance it is not, but a
stationary point where u averages at most 1 also minimises the convex lower bound
min over g ≥ Eℓ of g + η E(ℓ − g)₊² + λ/2 ‖f‖², so it is the global minimum. Otherwise, as with a
negative tilt, the minimum is known only to be a local one.
"""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from riskviz.learn.colk_model import Model
from riskviz.learn.colk_optimum.basis import Basis, WeightedRows
from riskviz.learn.colk_settings import COLKSettings
from riskviz.learn.risk import cvar, value_at_risk

BLUR = 0.03  # Corners are rounded over this share of the margin, or of the threshold.


def batch_optimum(settings: COLKSettings, X: np.ndarray, y: np.ndarray) -> Model:
    """f* for a regression that draws uniformly from the rows of X and y."""
    if settings.ridge <= 0:
        raise ValueError("f* needs a ridge above 0.")
    rows = WeightedRows(X, y, np.full(len(y), 1 / len(y)))
    basis = Basis(replace(settings, max_points=len(y), compression_budget=0), rows)
    return solve(settings, basis, rows, rows, tolerance=1e-13)[0]


def squared_distance(f: Model, target: Model) -> float:
    """‖f − target‖². By the reproducing property, ⟨f, g⟩ = Σ wᵢ g(dᵢ)."""
    own = np.vdot(target.weights, target.scores(target.dictionary))
    rest = np.vdot(f.weights, f.scores(f.dictionary) - 2 * target.scores(f.dictionary))
    return max(float(own + rest), 0.0)


def risk_of(settings: COLKSettings, losses: np.ndarray, shares: np.ndarray) -> float:
    if settings.risk == "cvar":
        return cvar(losses, settings.tail_fraction, shares)
    return _risk_and_weights(settings, losses, shares, threshold=0, blur=1)[0]


def solve(
    s: COLKSettings,
    basis: Basis,
    rows: WeightedRows,
    guesses: WeightedRows,
    tolerance: float = 1e-4,
) -> tuple[Model, float]:
    """The optimum and its intercept, starting from the least-squares fit to `guesses`."""
    a, shares, limit = s.tail_fraction, rows.shares, s.cvar_limit

    def losses_at(theta: np.ndarray) -> np.ndarray:
        return _losses_and_slopes(s, theta @ basis.features, rows.y)[0]

    def descend(start: np.ndarray, price: float, blur: float) -> np.ndarray:
        """Minimise the objective plus ν CV@R over θ and t, in units that make a round bowl."""
        losses = losses_at(start)
        first_threshold = value_at_risk(losses, a, shares)
        typical = value_at_risk(losses, min(a, 0.5) if s.risk == "cvar" else 0.5)
        unit = 1.0 if s.loss == "hinge" else max(typical, 1e-6 * losses.mean(), 1e-30)
        strides, corner = np.sqrt(unit / basis.curvature(s.ridge)), blur * unit
        # Progress counts from the start, so that a few huge losses do not loosen the tolerance.
        first_value = _risk_and_weights(s, losses, shares, first_threshold, corner)[0]

        def objective(move: np.ndarray) -> tuple[float, np.ndarray]:
            theta = start + strides * move[:-1].reshape(start.shape)
            t = first_threshold + unit * move[-1]
            losses, slopes = _losses_and_slopes(s, theta @ basis.features, rows.y, blur)
            value, weights = _risk_and_weights(s, losses, shares, t, corner)
            if price:
                tail, extra = _cvar_bound(losses, shares, a, t, corner)
                value, weights = value + price * tail, weights + price * extra
            shrinkage = s.ridge * basis.penalised * theta
            value += np.vdot(shrinkage, theta) / 2 - first_value
            by_theta = strides * (weights * slopes @ basis.features.T + shrinkage)
            return value / unit, np.append(by_theta / unit, 1 + price - weights.sum())

        options = {"ftol": tolerance, "gtol": tolerance, "maxiter": 500}
        origin = np.zeros(start.size + 1)
        move = minimize(objective, origin, jac=True, method="L-BFGS-B", options=options).x
        return start + strides * move[:-1].reshape(start.shape)

    theta, price = descend(basis.ridge_fit(guesses, s.ridge), 0, BLUR), 0.0
    if limit is not None and cvar(losses_at(theta), a, shares) > limit:
        # Rounded corners keep the classes' order where scores tie, but cost CV@R above f = 0's 1.
        blur, too_low, price = min(max(abs(limit - 1) / 2, 0.005), 0.1), 0.003, 30.0
        while price > 1.05 * too_low:  # Bisect for the least price ν that meets the limit.
            theta = descend(theta, middle := (too_low * price) ** 0.5, blur)
            met = cvar(losses_at(theta), a, shares) <= limit
            too_low, price = (too_low, middle) if met else (middle, price)
        theta = descend(theta, price, blur)

    losses, (model, intercept) = losses_at(theta), basis.model(s, theta)
    mean = risk_of(s, losses, shares) if s.risk == "tilt" else shares @ losses
    threshold = value_at_risk(losses, a, shares) if s.risk == "cvar" or limit else 0.0
    return replace(model, mean_loss=mean, threshold=threshold, multiplier=price), intercept


def _losses_and_slopes(
    settings: COLKSettings, scores: np.ndarray, y: np.ndarray, blur: float = 1e-12
) -> tuple[np.ndarray, np.ndarray]:
    """ℓ for each row, and ℓ′ in the shape of the scores: (outputs, rows)."""
    if settings.loss == "hinge":  # max_c (1{c ≠ y} + f_c) − f_y, with a soft maximum
        own = np.arange(len(scores))[:, None] == y
        raised = scores - own
        top = raised.max(axis=0)
        odds = np.exp(np.maximum((raised - top) / blur, -40))
        total = odds.sum(axis=0)
        return 1 + top + blur * np.log(total) - (scores * own).sum(axis=0), odds / total - own
    errors = clipped = scores[0] - y
    if settings.loss == "huber":
        clipped = errors.clip(-settings.huber_width, settings.huber_width)
    return clipped * (2 * errors - clipped), 2 * clipped[None]


def _cvar_bound(
    losses: np.ndarray, shares: np.ndarray, a: float, threshold: float, blur: float
) -> tuple[float, np.ndarray]:
    """t + E(ℓ − t)₊/a, whose least value over t is the CV@R."""
    excess = losses - threshold + blur / 2
    in_tail = (excess / blur).clip(0, 1)
    return threshold + shares @ (in_tail * (excess - blur / 2 * in_tail)) / a, shares * in_tail / a


def _risk_and_weights(
    settings: COLKSettings, losses: np.ndarray, shares: np.ndarray, threshold: float, blur: float
) -> tuple[float, np.ndarray]:
    """The risk, and its derivative by each row's loss."""
    mean, eta, tau = shares @ losses, settings.risk_weight, settings.tilt
    if settings.risk == "cvar":
        return _cvar_bound(losses, shares, settings.tail_fraction, threshold, blur)
    if settings.risk == "tilt" and abs(tau) * losses.max() > 1e-8:  # (1/τ) log E exp(τℓ)
        log_mean = logsumexp(tau * losses, b=shares)
        return log_mean / tau, shares * np.exp(tau * losses - log_mean)
    if settings.risk == "semivariance" and eta:  # Eℓ + η E(ℓ − Eℓ)₊², linear past the cap
        boosts = (2 * eta * (losses - mean)).clip(0, settings.risk_cap)
        risk = mean + shares @ (boosts * (losses - mean - boosts / (4 * eta)))
        return risk, shares * (1 + boosts - shares @ boosts)
    return mean, shares
