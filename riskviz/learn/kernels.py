"""The Gaussian and polynomial kernels, one point against many."""

import math

import numpy as np

from riskviz.learn.colk_settings import COLKSettings, Kernel, Packed
from riskviz.learn.jit import INNER, compiled, floats, inlined

_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))
_ROUNDER = 1.5 * 2.0**52  # Adding it leaves the nearest integer in a float's low bits.
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_BLOCK = 256


@compiled(fastmath={"contract"}, forceinline=True, **INNER)
def _exp(x: float) -> float:
    """exp(x) for x ≤ 0, to rounding. Unlike the C library's, a loop over it vectorises."""
    shifted = x * (1 / math.log(2)) + _ROUNDER
    twos = shifted - _ROUNDER
    rest = x - twos * _LN2_HIGH - twos * _LN2_LOW
    series = 0.0
    for coefficient in _TAYLOR:
        series = series * rest + coefficient
    power = np.int64((np.float64(shifted).view(np.int64) + 1023) << 52).view(np.float64)
    # Cutting off early keeps products of kernel values clear of slow subnormal numbers.
    return series * power if x > -100.0 else 0.0


@compiled(fastmath={"contract"}, **INNER)
def column(s: Packed, points: np.ndarray, count: int, x: np.ndarray, out: np.ndarray) -> None:
    """out[j] = κ(points[:, j], x) for the first `count` columns of points (features, ≥ count)."""
    for j in range(count):
        out[j] = 0.0
    if s.kernel == Kernel.GAUSSIAN:
        for feature in range(len(x)):
            value = x[feature]
            for j in range(count):
                gap = points[feature, j] - value
                out[j] += gap * gap
        scale = -0.5 / s.bandwidth**2
        for j in range(count):
            out[j] = _exp(scale * out[j])
    else:
        for feature in range(len(x)):
            value = x[feature]
            for j in range(count):
                out[j] += points[feature, j] * value
        for j in range(count):
            out[j] = (out[j] + s.kernel_offset) ** int(s.degree)


@inlined
def between(s: Packed, a: np.ndarray, b: np.ndarray) -> float:
    """κ(a, b)."""
    total = 0.0
    if s.kernel == Kernel.GAUSSIAN:
        for feature in range(len(a)):
            total += (a[feature] - b[feature]) ** 2
        return _exp(-0.5 / s.bandwidth**2 * total) if total > 0 else 1.0
    for feature in range(len(a)):
        total += a[feature] * b[feature]
    return (total + s.kernel_offset) ** int(s.degree)


def gram(settings: COLKSettings, A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """κ between each row of A and each row of B, as (len(A), len(B))."""
    if A.shape[1] != B.shape[1]:
        raise ValueError(f"The rows have {A.shape[1]} and {B.shape[1]} features.")
    out = np.empty((len(A), len(B)))
    _fill_gram(settings.packed, floats(A), floats(B.T), out)
    return out


@compiled()
def _fill_gram(settings: np.ndarray, A: np.ndarray, points: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(A)):
        column(settings[0], points, points.shape[1], A[row], out[row])


@compiled(fastmath={"contract"})
def expand(
    settings: np.ndarray,
    dictionary: np.ndarray,
    weights: np.ndarray,
    X: np.ndarray,
    out: np.ndarray,
) -> None:
    """out (rows, outputs) = Σᵢ weights[i] κ(dictionary[i], X), a block of rows at a time."""
    block = np.empty((X.shape[1], _BLOCK))
    sums = np.empty((weights.shape[1], _BLOCK))
    values = np.empty(_BLOCK)
    for start in range(0, len(X), _BLOCK):
        count = min(_BLOCK, len(X) - start)
        for j in range(count):
            for feature in range(X.shape[1]):
                block[feature, j] = X[start + j, feature]
            for output in range(len(sums)):
                sums[output, j] = 0.0
        for point in range(len(dictionary)):
            column(settings[0], block, count, dictionary[point], values)
            for output in range(len(sums)):
                weight = weights[point, output]
                for j in range(count):
                    sums[output, j] += weight * values[j]
        for j in range(count):
            for output in range(len(sums)):
                out[start + j, output] = sums[output, j]
