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
        """Each (x, y) takes one step in every `REPEAT`: seen only once, it would be forgotten."""
        x, y = self.x.copy(), self.y.copy()
        for number, point in enumerate(points):
            turn = (-1 - 7 * number) % REPEAT  # 7 and 60 are coprime, so no turn is taken twice.
            x[turn::REPEAT], y[turn::REPEAT] = point[:2]
        return Samples(x, y)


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

    def draw(self, count: int, seed: Seed) -> Samples:
        rng = np.random.default_rng(seed)
        x = rng.uniform(self.low, self.high, count)
        return Samples(x, self.f(x) + rng.normal(0, self.noise, count))


WAVE = Curve(lambda x: 2 * x + 3 * np.sin(6 * x), 0, 1, noise=0.3)
RIPPLE = Curve(lambda x: np.sin(2.5 * x) + 0.4 * np.cos(7 * x), -1, 1, noise=0.2)


def outlier_rows(count: int, share: float, seed: Seed) -> np.ndarray:
    """A random mask of `share` of the rows. A larger share only adds rows to it."""
    return np.random.default_rng(seed).permutation(count) < round(share * count)


def passes(count: int, steps: int, seed: Seed) -> np.ndarray:
    """`steps` row numbers: passes over `count` rows, each in a new order."""
    rng = np.random.default_rng(seed)
    return np.concatenate([rng.permutation(count) for _ in range(-(-steps // count))])[:steps]
