"""f*, the function that COLK aims at, by a batch solve. It minimises risk(ℓ) + λ/2 ‖f‖²."""

from dataclasses import replace

import numpy as np

from riskviz.learn.colk import Model, Settings
from riskviz.learn.colk_optimum.basis import Basis, WeightedRows
from riskviz.learn.colk_optimum.solver import solve
from riskviz.learn.dictionary import SINGULAR


def batch_optimum(settings: Settings, X: np.ndarray, y: np.ndarray) -> Model:
    """f* for a stream that draws uniformly from the rows of X and y."""
    if settings.ridge <= 0:
        raise ValueError("f* needs a ridge above 0.")
    n_classes = max(int(y.max()) + 1, 2) if settings.loss == "hinge" else 0
    rows = WeightedRows(X, y, np.full(len(y), 1 / len(y)), n_classes)
    basis = Basis.of(replace(settings, max_points=len(y)), rows, SINGULAR)
    return solve(settings, basis, rows, tolerance=1e-13)[0]


def inner_product(f: Model, g: Model) -> float:
    """⟨f, g⟩ in the kernel's space, by the reproducing property: Σ wᵢ g(dᵢ)."""
    return float(np.vdot(f.weights, g.scores(f.dictionary)))


def squared_distances(models: list[Model], target: Model) -> np.ndarray:
    """‖f − target‖² for each model f."""
    rest = [inner_product(f, f) - 2 * inner_product(f, target) for f in models]
    return np.maximum(inner_product(target, target) + np.array(rest), 0)
