"""The least of risk(ℓ) + λ/2 ‖f‖² on a dictionary, by L-BFGS from a least-squares fit.

With the CV@R or a positive tilt the problem is convex. With the semivariance it is not, but a
stationary point where u averages at most 1 also minimises the convex lower bound
min over g ≥ Eℓ of g + η E(ℓ − g)₊² + λ/2 ‖f‖², so it is the global minimum. Otherwise, as with a
negative tilt, the minimum is known only to be a local one.
"""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
from scipy.optimize import brentq, minimize

from riskviz.learn.colk import Model, Settings
from riskviz.learn.colk_optimum import objective
from riskviz.learn.colk_optimum.basis import Basis, WeightedRows
from riskviz.learn.risk import cvar, value_at_risk

BLUR = 0.03  # Corners are rounded over this share of the margin, or of the threshold.
ROUGH_BLUR, ROUGH_ROWS = 0.3, 10_000  # for a quick first fit
MULTIPLIERS = 0.0, 0.25, 1.0, 4.0, 30.0


def solve(
    settings: Settings,
    basis: Basis,
    rows: WeightedRows,
    guesses: np.ndarray | None = None,
    tolerance: float = 1e-6,
) -> tuple[Model, float]:
    """The optimum and its intercept. Where targets may be corrupt, give `guesses` at them."""
    haste = min(max(len(rows.y) / ROUGH_ROWS, 1), 10)  # On a long table each step costs more.
    descent = _Descent(settings, basis, rows, tolerance * haste)
    theta = basis.ridge_fit(rows if guesses is None else replace(rows, y=guesses), settings.ridge)
    theta, multiplier = descent.run(theta), 0.0
    if settings.cvar_limit is not None and descent.tail(theta) > settings.cvar_limit:
        theta, multiplier = _meet_limit(descent, theta, settings.cvar_limit)
    losses, tau = descent.losses(theta), settings.tilt if settings.risk == "tilt" else 0
    model = replace(
        basis.model(settings, theta),
        mean_loss=objective.tilted_risk(losses, rows.shares, tau)[0],
        threshold=descent.threshold(losses),
        multiplier=multiplier,
    )
    return model, float(basis.to_intercept @ theta[0])


def _meet_limit(descent: "_Descent", theta: np.ndarray, limit: float) -> tuple[np.ndarray, float]:
    """The fit at the least price ν that meets the limit, or else the one that comes closest."""
    fits = {0.0: theta}
    # Rounded corners keep the classes' order where scores tie, but cost CV@R above f = 0's, of 1.
    blur = min(max(abs(limit - 1) / 2, 0.005), 0.1)

    def excess(multiplier: float) -> float:
        if multiplier not in fits:
            nearest = min(fits, key=lambda known: abs(known - multiplier))
            fits[multiplier] = descent.descend(fits[nearest], multiplier, blur)
        return descent.tail(fits[multiplier]) - limit

    for low, high in pairwise(MULTIPLIERS):
        if excess(high) <= 0:
            brentq(excess, low, high, xtol=0.005, rtol=0.02)
            break
    best = min(fits, key=lambda multiplier: (max(excess(multiplier), 0), multiplier))
    return fits[best], best


@dataclass(frozen=True)
class _Descent:
    settings: Settings
    basis: Basis
    rows: WeightedRows
    tolerance: float

    def losses(self, theta: np.ndarray) -> np.ndarray:
        scores = self.basis.scores(theta)
        return objective.losses_and_slopes(self.settings, scores, self.rows.y, 1e-12)[0]

    def tail(self, theta: np.ndarray) -> float:
        return cvar(self.losses(theta), self.settings.tail_fraction, self.rows.shares)

    def threshold(self, losses: np.ndarray) -> float:
        if self.settings.risk != "cvar" and self.settings.cvar_limit is None:
            return 0.0
        return value_at_risk(losses, self.settings.tail_fraction, self.rows.shares)

    def run(self, theta: np.ndarray) -> np.ndarray:
        if self.settings.loss == "hinge" or self.settings.risk == "cvar":
            sample = replace(self.basis, features=self.basis.features[:ROUGH_ROWS])
            rough = replace(self, basis=sample, rows=self.rows[:ROUGH_ROWS], tolerance=1e-4)
            theta = rough.descend(theta, 0, ROUGH_BLUR)
        return self.descend(theta, 0, BLUR)

    def descend(self, start: np.ndarray, multiplier: float, blur: float) -> np.ndarray:
        """Minimise the objective plus ν CV@R, over θ and t.

        They move in units in which least squares would be a round bowl.
        """
        s, basis, y, shares = self.settings, self.basis, self.rows.y, self.rows.shares
        losses = self.losses(start)
        first_threshold = self.threshold(losses)
        typical = value_at_risk(losses, min(s.tail_fraction, 0.5) if s.risk == "cvar" else 0.5)
        unit = 1.0 if s.loss == "hinge" else max(typical, 1e-6 * losses.mean(), 1e-30)
        strides = np.sqrt(unit / basis.curvature(s.ridge))

        def moved(move: np.ndarray) -> np.ndarray:
            return start + strides * move[:-1].reshape(start.shape)

        def value_and_gradient(move: np.ndarray) -> tuple[float, np.ndarray]:
            theta, t = moved(move), first_threshold + unit * move[-1]
            losses, slopes = objective.losses_and_slopes(s, basis.scores(theta), y, blur)
            value, weights = objective.risk_and_weights(s, losses, shares, t, blur * unit)
            if multiplier:
                tail, extra = objective.cvar_bound(losses, shares, s.tail_fraction, t, blur * unit)
                value, weights = value + multiplier * tail, weights + multiplier * extra
            shrinkage = s.ridge * basis.penalised * theta
            value += np.vdot(shrinkage, theta) / 2
            by_theta = strides * (basis.project(weights * slopes) + shrinkage)
            by_threshold = unit * (1 + multiplier - weights.sum())
            return value, np.append(by_theta, by_threshold)

        origin = np.zeros(start.size + 1)
        # Measured from the start, so that a few huge losses do not pass for a loose tolerance.
        first_value, scale = value_and_gradient(origin)[0], unit * (1 + multiplier)

        def progress(move: np.ndarray) -> tuple[float, np.ndarray]:
            value, gradient = value_and_gradient(move)
            return (value - first_value) / scale, gradient / scale

        options = {"ftol": self.tolerance, "gtol": self.tolerance, "maxiter": 500}
        return moved(minimize(progress, origin, jac=True, method="L-BFGS-B", options=options).x)
