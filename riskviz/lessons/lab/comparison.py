"""The visitor's model beside its baselines, all fitted and scored on the same rows."""

from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import riskviz
from riskviz.learn.errors import DivergenceError
from riskviz.lessons.kit import Number, Settings
from riskviz.lessons.lab.dataset import SAMPLE_ROWS, Dataset, Rows
from riskviz.lessons.lab.learners import Recipe

if TYPE_CHECKING:
    from riskviz.tuning.evaluation import Evaluation

YOURS, NEUTRAL, BOOSTING, CONSTANT = "yours", "risk-neutral", "gradient boosting", "a constant"
MOST_FEATURES = 500  # for scikit-learn's models

SCORING_TAIL = Number(
    "scoring_tail",
    "scoring tail",
    0.1,
    "The share of worst losses, or of worst classes, that the score rests on. Training ignores it.",
    0.01,
    1,
)


@dataclass(frozen=True)
class Fit:
    """A fitted model and its scores, or why it has none."""

    name: str
    model: Any = None
    result: "Evaluation | None" = None
    failure: str = ""
    too_high: tuple[str, ...] = ()  # the settings behind that failure

    @classmethod
    def scored(cls, name: str, model: Any, rows: Rows, tail: float) -> "Fit":
        result = riskviz.evaluate(model, *rows, tail)
        if result.dictionary_size == 0:
            return cls(name, failure="learnt nothing", too_high=("compression_budget", "ridge"))
        return cls(name, model, result)

    @classmethod
    def trained(cls, name: str, model: Any, train: Rows, scored: Rows, tail: float) -> "Fit":
        try:
            return cls.scored(name, model.fit(*train), scored, tail)
        except DivergenceError as error:
            return cls(name, failure="diverged", too_high=error.settings)

    def at(self, tail: float) -> "Fit":
        """The same predictions, scored at another tail fraction."""
        return replace(self, result=self.result and self.result.at(tail))


@dataclass(frozen=True)
class Comparison:
    dataset: Dataset
    recipe: Recipe
    settings: Settings
    yours: Fit
    baselines: dict[str, Fit]

    @property
    def fits(self) -> list[Fit]:
        return [self.yours, *self.baselines.values()]

    @property
    def tail(self) -> float:
        return self.settings[SCORING_TAIL.name]

    @property
    def best_baseline(self) -> Fit:
        """The one with the lowest CV@R. A constant always has a score."""
        scored = {fit.result.cvar: fit for fit in self.baselines.values() if fit.result}
        return scored[min(scored)]


def compare(dataset: Dataset, recipe: Recipe, settings: Settings) -> Comparison:
    tail = settings[SCORING_TAIL.name]
    yours = Fit.trained(YOURS, recipe.model(settings), dataset.train, dataset.validation, tail)
    return Comparison(dataset, recipe, settings, yours, baselines(dataset, recipe, tail))


def baselines(dataset: Dataset, recipe: Recipe, tail: float) -> dict[str, Fit]:
    """On the validation rows. Each is fitted once, and not again while a slider moves."""
    fits = {}
    for name, model in baseline_models(dataset, recipe, len(dataset.train[1])).items():
        train = partial(Fit.trained, name, model, dataset.train, dataset.validation, tail)
        fits[name] = dataset.once((name, recipe.name if name == NEUTRAL else ""), train).at(tail)
    return fits


def baseline_models(dataset: Dataset, recipe: Recipe, rows: int) -> dict[str, Any]:
    """Each with its own automatic settings, but for those that would take minutes."""
    # Imported here, so that the Data view does not wait for them.
    from sklearn import compose, dummy, ensemble, linear_model, pipeline, preprocessing, svm

    scaled = partial(pipeline.make_pipeline, preprocessing.StandardScaler())
    if dataset.classifies:
        boosting = ensemble.HistGradientBoostingClassifier(early_stopping=False, random_state=0)
        constant, peer = dummy.DummyClassifier(), {"SVC": scaled(svm.SVC())}
    else:
        boosting = ensemble.HistGradientBoostingRegressor(random_state=0)
        scaler = {"transformer": preprocessing.StandardScaler(), "check_inverse": False}
        svr = compose.TransformedTargetRegressor(scaled(svm.SVR()), **scaler)
        constant, peer = dummy.DummyRegressor(), {"SVR": svr}
    if recipe.name == "linear":
        peer = {"Ridge": scaled(linear_model.Ridge())}
    elif rows > SAMPLE_ROWS:
        peer = {}
    others = {BOOSTING: boosting} | peer if dataset.train[0].shape[1] <= MOST_FEATURES else {}
    return {NEUTRAL: recipe.neutral_model(), **others, CONSTANT: constant}
