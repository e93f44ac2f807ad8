"""What there is to learn: a stream of labelled points, test points, and a model's marks on them."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from riskviz.data import mixtures, real
from riskviz.learn import colk
from riskviz.lessons.kit import Settings
from riskviz.lessons.regions.parameters import POINT_CLASS

TEST_ROWS = 10_000
REPEAT = 50  # An added point comes round once in this many steps. Seen once, it would be lost.
MAX_DICTIONARY = 200
CONFIDENT = 1.0  # the lead over the next class that the hinge loss asks for
OVERLAP, CLEAR = 0.05, 0.5  # the shares of test points whose class is least, and most, certain
CLASS_NAMES = tuple(POINT_CLASS.options)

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


CORNER = np.array([mixtures.HALF_WIDTH, mixtures.HALF_HEIGHT])
BILLS = Units(("bill length (mm)", "bill depth (mm)"), origin=(46, 17.3), scale=(3.4, 1.6))


@dataclass(frozen=True, eq=False)
class Problem:
    source: mixtures.Mixture | Labelled  # a distribution, or training rows to draw from
    seed: int
    names: tuple[str, ...]  # of the classes
    units: Units
    test: Labelled
    bayes: np.ndarray | None  # the best possible prediction for each test point, where known
    zones: tuple[np.ndarray, ...]  # the test rows where classes overlap, and are clear, if known
    added: Labelled
    left_out: int  # added points that fall outside this plot or have no class

    @property
    def bayes_accuracy(self) -> float | None:
        return None if self.bayes is None else float((self.bayes == self.test[1]).mean())

    def stream(self, rows: int, run: int = 0) -> Labelled:
        """Training rows, other ones for each `run`. Added points replace at most a third."""
        rng = np.random.default_rng([self.seed, 1 + run])
        if isinstance(self.source, mixtures.Mixture):
            X, y = self.source.sample(rows, rng)
        else:
            X, y = self.source
            order = np.concatenate([rng.permutation(len(y)) for _ in range(rows // len(y) + 1)])
            X, y = X[order[:rows]], y[order[:rows]]
        period = max(REPEAT, 3 * len(self.added[1]))
        for index, (point, label) in enumerate(zip(*self.added, strict=True)):
            X[3 * index :: period], y[3 * index :: period] = point, label
        return X, y

    def train(self, learner: colk.Settings, checkpoints: tuple[int, ...], run: int = 0) -> colk.Run:
        """Learn a stream as long as the last checkpoint."""
        return colk.train(
            learner, *stream(self, checkpoints[-1], run), checkpoints, len(self.names)
        )


# Every slider move and every frame reads the same rows.
stream = lru_cache(maxsize=3)(Problem.stream)


def pose(settings: Settings) -> Problem:
    return _pose(settings["data_set"], settings["seed"], settings["points"])


@lru_cache(maxsize=4)
def _pose(data_set: str, seed: int, points: tuple[tuple[float, float, int], ...]) -> Problem:
    rng = np.random.default_rng([seed, 0])
    source: mixtures.Mixture | Labelled
    names: tuple[str, ...]
    zones: tuple[np.ndarray, ...] = ()
    if data_set == "penguins":
        bills, y = real.penguins()
        X, held_out = BILLS.to_window(bills), rng.permutation(len(y)) < len(y) // 3
        source, test = (X[~held_out], y[~held_out]), (X[held_out], y[held_out])
        names, units, bayes = real.PENGUIN_SPECIES, BILLS, None
    else:
        source = mixture = getattr(mixtures, data_set)()
        test = mixture.sample(TEST_ROWS, rng)
        posterior = mixture.posterior(test[0])
        names, units = CLASS_NAMES[: mixture.n_classes], Units()
        bayes, ranked = posterior.argmax(axis=1), posterior.max(axis=1).argsort()
        zones = ranked[: int(OVERLAP * TEST_ROWS)], ranked[-int(CLEAR * TEST_ROWS) :]

    clicks = np.reshape(points, (-1, 3))
    places, labels = units.to_window(clicks[:, :2]), clicks[:, 2].astype(int)
    usable = (abs(places) <= CORNER + 0.01).all(axis=1) & (labels < len(CLASS_NAMES))
    names += CLASS_NAMES[len(names) : labels[usable].max(initial=0) + 1]
    added = places[usable], labels[usable]
    return Problem(source, seed, names, units, test, bayes, zones, added, int((~usable).sum()))


def checkpoints(steps: int, frames: int, power: float) -> tuple[int, ...]:
    """Step counts that crowd towards the start, where the regions change fastest."""
    ranks = np.arange(1, frames + 1)
    return tuple(np.maximum(ranks, steps * (ranks / frames) ** power).astype(int).tolist())


def _top_two(scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    best, second = scores[0], np.full_like(scores[0], -np.inf)
    for score in scores[1:]:
        best, second = np.maximum(best, score), np.maximum(second, np.minimum(best, score))
    return best, second


def leads(scores: np.ndarray) -> np.ndarray:
    """Each class's score less its best rival's, for scores (classes, ...): positive if it wins."""
    best, second = _top_two(scores)
    return scores - np.where(scores == best, second, best)


@dataclass(frozen=True)
class Exam:
    """A model's answers on the test points."""

    margins: np.ndarray  # the true class's lead. The hinge loss is (1 − margin)₊.
    confidence: np.ndarray  # the winning class's lead

    @property
    def right(self) -> np.ndarray:
        return self.margins > 0

    @property
    def accuracy(self) -> float:
        return float(self.right.mean())

    @property
    def confidently_wrong(self) -> np.ndarray:
        return self.margins < -CONFIDENT


def examine(model: colk.Model, problem: Problem) -> Exam:
    X, y = problem.test
    scores = model.scores(X)
    own, (best, second) = scores[np.arange(len(y)), y], _top_two(scores.T)
    return Exam(own - np.where(own == best, second, best), best - second)
