"""What there is to learn: a stream of labelled points, test points, and a model's marks on them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from riskviz.data import mixtures, real
from riskviz.data.curves import passes, recurring
from riskviz.learn import colk
from riskviz.learn.colk_settings import COLKSettings
from riskviz.lessons.kit import Settings
from riskviz.lessons.kit.records import Record, record

TEST_ROWS, MAX_DICTIONARY = 10_000, 200
CONFIDENT = 1.0  # the lead over the next class that the hinge loss asks for
OVERLAP, CLEAR = 0.05, 0.5  # the shares of test points whose class is least, and most, certain
CLASS_NAMES = ("A", "B", "C", "D", "E")
CORNER = np.array([mixtures.HALF_WIDTH, mixtures.HALF_HEIGHT])

Labelled = tuple[np.ndarray, np.ndarray]


@dataclass(frozen=True)
class Units:
    """The plot's axes. Learners see every data set in one window, so one bandwidth suits all."""

    titles: tuple[str, str] = ("x₁", "x₂")
    origin: tuple[float, float] = (0.0, 0.0)
    scale: tuple[float, float] = (1.0, 1.0)

    def to_window(self, points: np.ndarray) -> np.ndarray:
        return (points - self.origin) / self.scale

    def to_plot(self, points: np.ndarray) -> np.ndarray:
        return points * self.scale + self.origin


BILLS = Units(("bill length (mm)", "bill depth (mm)"), origin=(46, 17.3), scale=(3.4, 1.6))


@dataclass(frozen=True, eq=False)
class PlaneTask:
    source: mixtures.Mixture | Labelled  # a distribution, or training rows to draw from
    seed: int
    names: tuple[str, ...]  # of the classes
    units: Units
    test: Labelled
    bayes_accuracy: float  # of the best possible rule on the test points; NaN where unknown
    zones: tuple[np.ndarray, ...]  # the test rows where classes overlap, and are clear, if known
    added: Labelled
    left_out: int  # added points that fall outside this plot or have no class

    def train(
        self,
        name: str,
        learner: COLKSettings,
        stops: Sequence[int],
        score: Callable[[colk.Model], float],
        number: int = 0,
    ) -> Record:
        """Learn the `number`th stream, as far as the last of the `stops`."""
        rows = stream(self, stops[-1], number)
        return record(name, learner, *rows, stops, score=score, n_classes=len(self.names))


@lru_cache(maxsize=3)  # Every slider move and every frame reads the same rows.
def stream(task: PlaneTask, rows: int, number: int) -> Labelled:
    seed = [task.seed, 1 + number]
    if isinstance(task.source, mixtures.Mixture):
        return recurring(*task.source.sample(rows, np.random.default_rng(seed)), *task.added)
    X, y = task.source
    order = passes(len(y), rows, seed)
    return recurring(X[order], y[order], *task.added)


def pose(settings: Settings) -> PlaneTask:
    return _pose(settings["data_set"], settings["seed"], settings["points"])


@lru_cache(maxsize=4)
def _pose(data_set: str, seed: int, points: tuple[tuple[float, float, int], ...]) -> PlaneTask:
    rng = np.random.default_rng([seed, 0])
    source: mixtures.Mixture | Labelled
    names: tuple[str, ...]
    zones: tuple[np.ndarray, ...] = ()
    if data_set == "penguins":
        bills, y = real.penguins()
        X, held_out = BILLS.to_window(bills), rng.permutation(len(y)) < len(y) // 3
        source, test = (X[~held_out], y[~held_out]), (X[held_out], y[held_out])
        names, units, bayes = real.PENGUIN_SPECIES, BILLS, np.nan
    else:
        source = mixture = getattr(mixtures, data_set)()
        test = mixture.sample(TEST_ROWS, rng)
        posterior = mixture.posterior(test[0])
        names, units = CLASS_NAMES[: mixture.n_classes], Units()
        bayes, ranked = np.mean(posterior.argmax(axis=1) == test[1]), posterior.max(1).argsort()
        zones = ranked[: int(OVERLAP * TEST_ROWS)], ranked[-int(CLEAR * TEST_ROWS) :]

    clicks = np.reshape(points, (-1, 3))
    places, labels = units.to_window(clicks[:, :2]), clicks[:, 2].astype(int)
    usable = (abs(places) <= CORNER + 0.01).all(axis=1) & (labels < len(CLASS_NAMES))
    names += CLASS_NAMES[len(names) : labels[usable].max(initial=0) + 1]
    added = places[usable], labels[usable]
    return PlaneTask(source, seed, names, units, test, bayes, zones, added, int((~usable).sum()))


def checkpoints(steps: int, frames: int, power: float) -> tuple[int, ...]:
    """Step counts that crowd towards the start, where the regions change fastest."""
    ranks = np.arange(1, frames + 1)
    return tuple(np.maximum(ranks, steps * (ranks / frames) ** power).astype(int).tolist())


def top_two(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Of scores (classes, ...). A sort along so short an axis takes several times as long."""
    best, second = scores[0], np.full_like(scores[0], -np.inf)
    for score in scores[1:]:
        best, second = np.maximum(best, score), np.maximum(second, np.minimum(best, score))
    return best, second


class Exam:
    """A model's answers on labelled points."""

    def __init__(self, model: colk.Model, X: np.ndarray, y: np.ndarray) -> None:
        self.model, scores = model, model.scores(X)
        own, (best, second) = scores[np.arange(len(y)), y], top_two(scores.T)
        self.margins = own - np.where(own == best, second, best)  # the true class's lead
        self.confidence = best - second  # the winning class's lead
        self.losses = np.maximum(1 - self.margins, 0)
        self.accuracy = float(np.mean(self.margins > 0))
        self.sure_but_wrong = self.margins < -CONFIDENT
