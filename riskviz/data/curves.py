"""Seeded streams for regression on one input. The curves, noise and outliers are our choice."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

Seed = int | Sequence[int]
REPEAT = 60  # An added point comes round once in this many steps.


@dataclass(frozen=True)
class Samples:
    x: np.ndarray
    y: np.ndarray

    def __getitem__(self, rows: np.ndarray | slice) -> "Samples":
        return Samples(self.x[rows], self.y[rows])

    def __len__(self) -> int:
        return len(self.x)

    @property
    def X(self) -> np.ndarray:
        return self.x[:, None]

    def shifted(self, rows: np.ndarray, size: float) -> "Samples":
        """These samples with `size` added to the labels that the mask `rows` picks."""
        return Samples(self.x, self.y + size * rows)

    def with_points(self, points: Sequence[Sequence[float]]) -> "Samples":
        """These samples, with the (x, y) of each point `recurring` among them."""
        x, y, _ = np.reshape(points, (-1, 3)).T
        return Samples(*recurring(self.x, self.y, x, y))


def recurring(
    X: np.ndarray, y: np.ndarray, added_X: np.ndarray, added_y: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """A stream in which each added row takes one step in `REPEAT`, or all of them a third.

    Seen only once, a row would be forgotten.
    """
    X, y = X.copy(), y.copy()
    period = max(REPEAT, 3 * len(added_y))
    for number, (row, label) in enumerate(zip(added_X, added_y, strict=True)):
        turns = slice(period - 1 - 3 * number, None, period)
        X[turns], y[turns] = row, label
    return X, y


@dataclass(frozen=True)
class Curve:
    """y = f(x) + Gaussian noise, with x uniform from `low` to `high`."""

    f: Callable[[np.ndarray], np.ndarray]
    low: float
    high: float
    noise: float

    def truth(self, count: int = 160) -> Samples:
        x = np.linspace(self.low, self.high, count)
        return Samples(x, self.f(x))

    def draw(self, count: int, seed: Seed, freedom: float | None = None) -> Samples:
        """Given its degrees of `freedom`, the noise is Student's t, which has heavy tails."""
        rng = np.random.default_rng(seed)
        x = rng.uniform(self.low, self.high, count)
        noise = rng.standard_t(freedom, count) if freedom else rng.standard_normal(count)
        return Samples(x, self.f(x) + self.noise * noise)


WAVE = Curve(lambda x: 2 * x + 3 * np.sin(6 * x), 0, 1, noise=0.3)
RIPPLE = Curve(lambda x: np.sin(2.5 * x) + 0.4 * np.cos(7 * x), -1, 1, noise=0.2)


def outlier_rows(count: int, share: float, seed: Seed) -> np.ndarray:
    """A random mask of `share` of the rows. A larger share only adds rows to it."""
    return np.random.default_rng(seed).permutation(count) < round(share * count)


def passes(count: int, steps: int, seed: Seed) -> np.ndarray:
    """`steps` row numbers: passes over `count` rows, each in a new order."""
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(count) for _ in range(-(-steps // count))])[:steps]
