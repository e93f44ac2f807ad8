"""Measures of size that a minority of wild values cannot move."""

import numpy as np


def ceiling(sizes: np.ndarray) -> float:
    """Where the ordinary sizes end: the 90th percentile, unless that is itself wild."""
    bulk, most = np.quantile(sizes, [0.7, 0.9], method="lower")
    return float(min(most, 8 * bulk) or most)


def spread(deviations: np.ndarray) -> float:
    """The root mean square after clipping at the ceiling; 1 if every deviation is 0."""
    sizes = np.abs(deviations)
    if not sizes.any():
        return 1.0
    top = ceiling(sizes) or np.median(sizes[sizes > 0])
    return float(top * np.sqrt(np.mean((np.minimum(sizes, top) / top) ** 2)))
