"""f*, the function that COLK aims at, by a batch solve. With ℓ = (y − f(x))², it minimises

    J(f) = E[ℓ] + η E[(ℓ − Eℓ)₊²] + λ/2 ‖f‖²

J is not convex everywhere. But a stationary point where u = 2η (ℓ − Eℓ)₊ averages at most 1 also
minimises the convex lower bound min over g ≥ Eℓ of g + η E[(ℓ − g)₊²] + λ/2 ‖f‖², so it is the
global minimum. Otherwise it is known only to be a local one.
"""

import numpy as np

from riskviz.learn.colk import Model, Settings
from riskviz.learn.dictionary import SINGULAR
from riskviz.learn.risk import semivariance

MAX_NEWTON_STEPS = 200


def batch_optimum(settings: Settings, X: np.ndarray, y: np.ndarray) -> Model:
    """f* for a stream that draws uniformly from the rows of X and y."""
    if settings.loss != "squared" or settings.risk_cap is not None or settings.ridge <= 0:
        raise ValueError("f* needs the squared loss, no risk_cap, and a ridge above 0.")
    features, pivots = _features(settings, X)
    theta = _minimise(features, y, settings.risk_weight, settings.ridge)
    weights = np.linalg.solve(features[pivots].T, theta)
    return Model(settings, X[pivots], weights[:, None], pivots)


def inner_product(f: Model, g: Model) -> float:
    """⟨f, g⟩ in the kernel's space, by the reproducing property: Σ wᵢ g(dᵢ)."""
    return float(np.vdot(f.weights, g.scores(f.dictionary)))


def squared_distances(models: list[Model], target: Model) -> np.ndarray:
    """‖f − target‖² for each model f."""
    rest = [inner_product(f, f) - 2 * inner_product(f, target) for f in models]
    return np.maximum(inner_product(target, target) + np.array(rest), 0)


def _features(settings: Settings, X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Φ with ΦΦᵀ = the Gram matrix, by pivoted Cholesky, and the pivots. So ‖f‖ = ‖θ‖ for Φθ."""
    remaining = np.ones(len(X))
    if settings.kernel == "polynomial":
        remaining = ((X**2).sum(axis=1) + settings.kernel_offset) ** settings.degree
    least, pivots, columns = SINGULAR * remaining.max(), [], np.empty((0, len(X)))
    while remaining.max() > least:
        pivot = np.array([remaining.argmax()])
        bump = Model(settings, X[pivot], np.ones((1, 1)), pivot).predict(X)
        column = (bump - columns[:, pivot[0]] @ columns) / np.sqrt(remaining[pivot])
        columns, remaining = np.vstack([columns, column]), remaining - column**2
        pivots.append(pivot[0])
    return columns.T, np.array(pivots)


def _minimise(features: np.ndarray, y: np.ndarray, risk_weight: float, ridge: float) -> np.ndarray:
    """Damped Newton steps. Leaving out the Hessian's negative part keeps each a descent."""
    rows, rank = features.shape

    def objective(theta: np.ndarray) -> float:
        losses = (features @ theta - y) ** 2
        return losses.mean() + risk_weight * semivariance(losses) + ridge / 2 * theta @ theta

    theta = np.zeros(rank)
    for count in range(MAX_NEWTON_STEPS):
        eta = risk_weight if count else 0.0  # The first step lands on the risk-neutral optimum.
        residuals = features @ theta - y
        excess = np.maximum(residuals**2 - np.mean(residuals**2), 0)
        weights = 1 + 2 * eta * (excess - excess.mean())
        slopes = 2 * residuals[:, None] * features
        centred = slopes[excess > 0] - slopes.mean(axis=0)
        gradient = weights @ slopes / rows + ridge * theta
        curvature = (features.T * np.maximum(weights, 0)) @ features + eta * centred.T @ centred
        step = np.linalg.solve(2 * curvature / rows + ridge * np.eye(rank), gradient)
        before = objective(theta)
        if count and gradient @ step <= 1e-14 * before:
            break
        while count and objective(theta - step) > before:
            step /= 2
        theta = theta - step
    return theta
