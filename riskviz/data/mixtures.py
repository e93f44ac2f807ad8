"""Labelled points in the plane. Each set is a mixture of Gaussians, so its best rule is known.

>>> mixture = five_classes()
>>> X, y = mixture.sample(20_000, seed=0)
>>> bool(0.96 < (mixture.bayes(X) == y).mean() < 0.97)
True
"""

from dataclasses import dataclass, replace

import numpy as np

HALF_WIDTH, HALF_HEIGHT = 4.5, 3.0  # Nearly every sample falls within these of the origin.
DEFAULT_LAYOUT = 29250  # Chosen to fill the window, with some overlap between classes.


@dataclass(frozen=True)
class Mixture:
    """Round Gaussians of one spread, each belonging to a class."""

    centres: np.ndarray  # (components, 2)
    labels: np.ndarray  # (components,): the class of each, from 0
    spread: float  # the standard deviation on each axis
    class_weights: tuple[float, ...] | None = None  # of each class's components; else equal
    label_noise: float = 0.0  # the share of labels replaced by another class at random

    @property
    def n_classes(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def shares(self) -> np.ndarray:
        """The probability of each component."""
        weights = np.array(self.class_weights or (1.0,) * self.n_classes)[self.labels]
        return weights / weights.sum()

    def sample(self, rows: int, seed: int | np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Independent points (rows, 2) and their classes."""
        rng = np.random.default_rng(seed)
        components = rng.choice(len(self.labels), rows, p=self.shares)
        X = self.centres[components] + self.spread * rng.standard_normal((rows, 2))
        shifts = (rng.random(rows) < self.label_noise) * rng.integers(1, self.n_classes, rows)
        return X, (self.labels[components] + shifts) % self.n_classes

    def posterior(self, X: np.ndarray) -> np.ndarray:
        """P(class | x), as (rows, classes)."""
        # ‖x‖² is the same for every component, so it cancels.
        logits = (X @ self.centres.T - (self.centres**2).sum(axis=1) / 2) / self.spread**2
        density = np.exp(logits - logits.max(axis=1, keepdims=True)) * self.shares
        clean = density @ np.eye(self.n_classes)[self.labels]
        clean /= clean.sum(axis=1, keepdims=True)
        noise = self.label_noise
        return (1 - noise) * clean + noise * (1 - clean) / (self.n_classes - 1)

    def bayes(self, X: np.ndarray) -> np.ndarray:
        """The likeliest class of each row. No rule is right more often."""
        return self.posterior(X).argmax(axis=1)

    def bayes_accuracy(self, rows: int = 100_000) -> float:
        """How often `bayes` is right, estimated as the mean of the largest posterior."""
        return float(self.posterior(self.sample(rows, seed=0)[0]).max(axis=1).mean())


def five_classes(layout: int = DEFAULT_LAYOUT, spread: float = 0.3) -> Mixture:
    """Five classes of three Gaussians. `layout` seeds where the 15 centres fall."""
    corner = np.array([HALF_WIDTH, HALF_HEIGHT]) - 0.9
    centres = np.random.default_rng(layout).uniform(-corner, corner, (15, 2))
    return Mixture(centres, np.repeat(np.arange(5), 3), spread)


def rare_class() -> Mixture:
    """The five classes, with the last making up only 2% of the samples."""
    return replace(five_classes(), class_weights=(24.5, 24.5, 24.5, 24.5, 2.0))


def noisy_labels(share: float = 0.1) -> Mixture:
    """The five classes, with `share` of the labels replaced by another class."""
    return replace(five_classes(), label_noise=share)


def moons() -> Mixture:
    """Two interlocking half circles."""
    angles = np.linspace(0, np.pi, 20)
    return _mirrored(2.2 * np.c_[np.cos(angles), np.sin(angles)] - (1.1, 0.45), spread=0.42)


def spirals() -> Mixture:
    """Two arms that wind round each other."""
    turned = np.sqrt(np.linspace(0.02, 1, 60))  # The root spaces the centres evenly along an arm.
    angles = 3 * np.pi * turned
    return _mirrored(turned[:, None] * np.c_[np.cos(angles), np.sin(angles)] * (3.9, 2.9), 0.22)


def _mirrored(centres: np.ndarray, spread: float) -> Mixture:
    """One class on `centres`, and another on their reflection through the origin."""
    return Mixture(np.r_[centres, -centres], np.repeat([0, 1], len(centres)), spread)
