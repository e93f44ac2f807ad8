"""Measures of size that a minority of wild values cannot move."""

import numpy as np


def quantile(values: np.ndarray, level: float, weights: np.ndarray | None = None) -> float:
    # The nudge keeps rounding in the weights from deciding an exact tie.
    return float(np.quantile(values, level - 1e-9, weights=weights, method="inverted_cdf"))


def spread(deviations: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The root mean square after clipping where the ordinary sizes end. 30% may be wild."""
    sizes = np.abs(deviations)
    if not sizes.any():
        return 0.0
    bulk, most = (quantile(sizes, level, weights) for level in (0.7, 0.9))
    top = min(most, 8 * bulk) or most or np.median(np.unique(sizes[sizes > 0]))
    return float(top * np.sqrt(np.average((np.minimum(sizes, top) / top) ** 2, weights=weights)))


def median_spread(deviations: np.ndarray, weights: np.ndarray | None = None) -> float:
    """The median size, as a normal law's standard deviation. Nearly half may be wild."""
    return 1.4826 * quantile(np.abs(deviations), 0.5, weights)
