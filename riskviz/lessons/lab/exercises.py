"""A challenge and a prediction. They are posed on the opening table and learner alone."""

from riskviz.lessons.kit import Challenge, Goal, Prediction, Score
from riskviz.lessons.lab.comparison import NEUTRAL, Comparison
from riskviz.lessons.lab.dataset import Dataset
from riskviz.lessons.lab.learners import Recipe
from riskviz.lessons.lab.sources import OPENING_TABLE
from riskviz.tuning.examples import EXAMPLES

JUDGED_TAIL = 0.1  # A wider scoring tail must not make a goal easier.


def apply_to(dataset: Dataset, recipe: Recipe) -> bool:
    example = EXAMPLES[OPENING_TABLE]
    opening = {"target": example.target, "task": "regression", "shuffle": True}
    is_opening = dataset.source.credit == example.credit and dataset.arguments == opening
    return is_opening and recipe.name == "colk" and recipe.names[0] == "tail_fraction"


def _against_neutral(comparison: Comparison) -> tuple[Score, Score]:
    """The CV@R and the mean loss, as shares of the risk-neutral model's."""
    ours, theirs = (
        fit.at(JUDGED_TAIL).result for fit in (comparison.yours, comparison.baselines[NEUTRAL])
    )
    risk, mean = (
        getattr(ours, name) / getattr(theirs, name) if ours else None
        for name in ("cvar", "mean_loss")
    )
    return Score("CV@R against risk-neutral", risk, ".0%"), Score(
        "mean loss against it", mean, ".0%"
    )


def _cheap_tail(comparison: Comparison) -> list[Goal]:
    risk, mean = _against_neutral(comparison)
    return [Goal(risk, at_most=0.87), Goal(mean, at_most=1.3)]


def _half_verdict(comparison: Comparison) -> tuple[str, str]:
    risk, _ = _against_neutral(comparison)
    return "shorter" if Goal(risk, at_most=0.9).met else "hardly", (
        f"Its CV@R is {risk.text} of the risk-neutral model's. Hold-ups are rare, so even the "
        "worse half is mostly ordinary trips."
    )


CHALLENGE = Challenge(
    "Shorten the tail at little cost to the mean.", _cheap_tail, {"tail_fraction": 0.25}
)
PREDICTION = Prediction(
    "Train on the worse half of the trips. Is the worst 10% better than risk-neutral's?",
    {"shorter": "Yes, by a tenth or more", "hardly": "Hardly, if at all"},
    {"tail_fraction": 0.5},
    _half_verdict,
)
