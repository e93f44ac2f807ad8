"""How far corrupt targets on one side have dragged a Huber fit.

They drag it by the same small amount everywhere, so more rows do not help, and those within a few
times the noise cannot be set aside one by one. But together they show in the residuals.
"""

import numpy as np

from riskviz.learn.colk_loop import MISSES

# Clean residuals are one bell curve. Corrupt ones are copies of it, this many deviations away.
OFFSETS = np.array([0, *(side * far for far in (2, 3, 4, 5, 6.5, 8) for side in (-1, 1))])
MOST = 0.08, 0.11  # Between these one-sided shares, corruption gives way to noise that is skewed.
ROUNDS = 100


def drag(counts: np.ndarray) -> float:
    """f less the centre of the clean targets, in Huber widths, from a histogram over MISSES."""
    if not counts[1:-1].any():  # The end bins hold every far miss, so they have no shape.
        return 0.0
    counts = counts / counts.sum()
    centre, shares = _fit_bells(counts[1:-1], MISSES[1:-1])
    lopsided = shares @ np.sign(OFFSETS) + counts[-1] - counts[0]
    # A row pulls with a width at most, which u may double. So a few cannot explain a large shift.
    explained = np.clip(-centre, min(3 * lopsided, 0), max(3 * lopsided, 0))
    return float(explained * np.interp(abs(lopsided), MOST, (1, 0)))


def _fit_bells(counts: np.ndarray, misses: np.ndarray) -> tuple[float, np.ndarray]:
    """The clean bell's centre and each bell's share, by expectation-maximisation."""
    low, centre, high = np.interp([0.16, 0.5, 0.84], counts.cumsum() / counts.sum(), misses)
    narrowest = (misses[1] - misses[0]) ** 2
    variance = max((high - low) ** 2 / 4, narrowest)
    shifted = misses - OFFSETS[:, None] * np.sqrt(variance)
    shares = np.where(OFFSETS, 0.01, 1.0)
    for _ in range(ROUNDS):
        squares = (shifted - centre) ** 2
        owned = shares[:, None] * np.exp(squares / (-2 * variance))
        owned *= counts / (owned.sum(axis=0) + 1e-12)
        shares = owned.sum(axis=1)
        centre = np.vdot(owned, shifted) / shares.sum()
        variance = max(np.vdot(owned, squares) / shares.sum(), narrowest)
    return centre, shares
