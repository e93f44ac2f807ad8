"""The poster's ridge problem: x uniform on [0, 2] in every coordinate, and y = θ₀ᵀx.

The poster gives no θ₀. Ours runs evenly from −1 to 2, which sets the optimum of the mean well
apart from that of the CV@R. With equal entries the two nearly coincide.
"""

import numpy as np
from numpy.typing import NDArray

FEATURES = 7


def true_theta(features: int = FEATURES) -> NDArray:
    return np.linspace(-1, 2, features)


def ridge_stream(
    rows: int, seed: int | tuple[int, ...], features: int = FEATURES
) -> tuple[NDArray, NDArray]:
    """Independent samples (X, y)."""
    X = np.random.default_rng(seed).uniform(0, 2, (rows, features))
    return X, X @ true_theta(features)


def ridge_population(rows: int, features: int = FEATURES) -> tuple[NDArray, NDArray]:
    """Evenly spread samples (X, y), whose averages stand in for expectations.

    They are the Halton sequence: coordinate j is the row's number written in the j-th prime base,
    and mirrored about the point.
    """
    bases = np.array([2, 3, 5, 7, 11, 13, 17][:features])
    numbers, place = np.arange(1, rows + 1)[:, None], 2.0 / bases
    X = np.zeros((rows, features))
    while numbers.any():
        numbers, digits = np.divmod(numbers, bases)
        X, place = X + digits * place, place / bases
    return X, X @ true_theta(features)
