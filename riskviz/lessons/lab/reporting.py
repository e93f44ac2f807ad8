"""A comparison's numbers as the views show them: scores, a table, a verdict and records."""

import textwrap
from collections.abc import Sequence
from typing import Any

import numpy as np

from riskviz.lessons.kit import Score, Table, marks, words
from riskviz.lessons.lab.comparison import BOOSTING, CONSTANT, NEUTRAL, YOURS, Comparison, Fit
from riskviz.lessons.lab.dataset import Dataset

MEASURES = ("cvar", "mean_loss", "score", "dictionary_size")
SHORT_TAIL = 30  # rows, below which an interval misses noticeably more than 5% of the time
_STYLES = {
    YOURS: (marks.RISK_AWARE, "solid"),
    NEUTRAL: (marks.RISK_NEUTRAL, "dash"),
    BOOSTING: (marks.GREEN, "dot"),
    CONSTANT: (marks.GREY, "longdash"),
}


def style(fit: Fit) -> dict[str, Any]:
    """The look of a model's lines."""
    colour, dash = _STYLES.get(fit.name, (marks.PURPLE, "dashdot"))
    return {"colour": colour, "dash": dash, "ghost": fit.name == YOURS}


def risk_name(dataset: Dataset) -> str:
    return "class risk" if dataset.classifies else "CV@R"


def loss_name(dataset: Dataset) -> str:
    return "error rate" if dataset.classifies else "mean squared error"


def measures(fit: Fit) -> dict[str, Any]:
    """A model's scores by name, with None for those it does not have."""
    found = {name: getattr(fit.result, name, None) for name in MEASURES}
    if fit.result and fit.name in ("SVR", "SVC"):
        found["dictionary_size"] = len(getattr(fit.model, "regressor_", fit.model)[-1].support_)
    return found


def scores(comparison: Comparison, fit: Fit, rows: str = "") -> list[Score]:
    dataset, (risk, mean, score, size) = comparison.dataset, measures(fit).values()
    shown = [
        Score(f"{rows}{risk_name(dataset)}, worst {words.percent(comparison.tail)}", risk, ".4g"),
        Score(loss_name(dataset), mean, ".4g"),
        Score("accuracy", score, ".1%") if dataset.classifies else Score("R²", score),
    ]
    if "max_points" in comparison.recipe.names:
        shown.append(Score("dictionary points", size, "d"))
    return shown


def table(comparison: Comparison, title: str) -> Table:
    header = [score.label for score in scores(comparison, comparison.yours)]
    rows = [[fit.name, *(s.text for s in scores(comparison, fit))] for fit in comparison.fits]
    return Table(title, rows, ["model", *header])


def records(comparison: Comparison, rows: str) -> list[dict[str, Any]]:
    """A row of the results file for each model."""
    arguments = {YOURS: comparison.recipe.arguments(comparison.settings)}
    return [
        {"scored_on": rows, "model": fit.name, **measures(fit)}
        | {"diverged": fit.failure == "diverged", **arguments.get(fit.name, {})}
        for fit in comparison.fits
    ]


def verdict(comparison: Comparison) -> str:
    """How the tail compares with the best baseline's, and whether that could be luck."""
    best = comparison.best_baseline
    ours, theirs = comparison.yours.result, best.result
    if ours is None or theirs is None:
        return "These settings gave no model."
    text = (
        f"Your {risk_name(comparison.dataset)} is "
        f"{change(ours.cvar, theirs.cvar)} that of the best baseline, {best.name}."
    )
    difference = ours.minus(theirs)
    if (interval := difference.cvar_interval) is None:
        return f"{text} The tail is too short or too even to tell luck from a real difference."
    finding = "could be luck" if interval[0] <= 0 <= interval[1] else "is real"
    if finding == "is real" and ours.tail_rows < SHORT_TAIL:
        finding = f"looks real, but rests on {words.number(ours.tail_rows)} rows"
    gap, low, high = map(words.number, (difference.cvar, *interval))
    return f"{text} The difference, {gap}, {finding} (95% interval {low} to {high})."


def change(value: float, baseline: float) -> str:
    if words.tied(value, baseline):
        return "level with"
    if value > 3 * baseline:
        return f"{words.number(value / baseline, '.2g')} times" if baseline else "above"
    return f"{abs(value / baseline - 1):.0%} {'below' if value < baseline else 'above'}"


def notice(comparison: Comparison) -> str:
    """What went wrong, and which slider to move."""
    labels, yours = {s.name: s.label for s in comparison.recipe.sliders}, comparison.yours
    if yours.failure:
        lower = " or ".join(labels[name] for name in yours.too_high if name in labels)
        return f"Training {yours.failure}. Lower {lower or comparison.recipe.sliders[0].label}."
    if not getattr(yours.model, "limit_met_", True):
        return (
            f"The limit is not met: on the training rows, the hinge loss's CV@R is "
            f"{words.number(yours.model.training_cvar_)}. Raise {labels['cvar_limit']}."
        )
    if (result := yours.result) and _is_flat(result.outcomes):
        return "It predicts nearly the same for every row: the features say little, or λ is large."
    return ""


def _is_flat(outcomes: Any) -> bool:
    return len(outcomes.actual) > 1 and outcomes.predicted.std() < outcomes.actual.std() / 20


def padded(values: Any, margin: float = 0.06) -> tuple[float, float]:
    """The ends of an axis that holds these values."""
    low, high = float(np.min(values)), float(np.max(values))
    room = margin * (high - low or abs(high) or 1)
    return low - room, high + room


def named_axis(title: str, names: Sequence[str], *, downwards: bool = False) -> dict[str, Any]:
    """An axis with a place for each name, which is shown whole."""
    texts = ["<br>".join(map(words.plain, textwrap.wrap(name, 20))) for name in names]
    ends = (len(names) - 0.5, -0.5) if downwards else (-0.5, len(names) - 0.5)
    places = list(range(len(names)))
    return marks.axis(
        title, *ends, showgrid=False, automargin=True, tickvals=places, ticktext=texts
    )
