"""A trial's numbers as the views show them: headline scores, table rows and records."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from riskviz.lessons.kit import Score, marks
from riskviz.lessons.lab.bench import NEUTRAL, YOURS, Entry, Trial
from riskviz.tuning.sweep import MEASURES

NONE = "–"
_STYLES = {YOURS: (marks.RISK_AWARE, "solid"), NEUTRAL: (marks.RISK_NEUTRAL, "dash")}


def style(entry: Entry) -> dict[str, Any]:
    """The colour and dash of a model's lines."""
    colour, dash = _STYLES.get(entry.name, (marks.GREEN, "dot"))
    return {"colour": colour, "dash": dash}


def number_format(value: float | None) -> str:
    return ",.0f" if value is not None and 1e3 <= abs(value) < 1e7 else ".4g"


def number(value: float | None) -> str:
    return NONE if value is None else format(value, number_format(value))


def clipped(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"


def percent(share: float) -> str:
    return f"{100 * share:.3g}%"


def score_name(trial: Trial) -> tuple[str, str]:
    """What `Evaluation.score` is for this problem, and its format."""
    return ("accuracy", ".1%") if trial.bench.problem.classifies else ("R²", ".3f")


def loss_name(trial: Trial) -> str:
    return "hinge loss" if trial.bench.problem.classifies else "squared error"


def has_losses(entry: Entry) -> bool:
    """SVC's scores are votes, so a hinge loss of them would not compare with COLK's."""
    return entry.result is not None and entry.name != "SVC"


def measures(entry: Entry) -> dict[str, Any]:
    """A model's scores by name, with None for those it does not have."""
    found = {name: getattr(entry.result, name, None) for name in MEASURES}
    if entry.name in ("SVR", "SVC"):
        found["dictionary_size"] = len(getattr(entry.model, "regressor_", entry.model)[-1].support_)
    return found if has_losses(entry) else found | {"mean_loss": None, "cvar": None}


def scores(trial: Trial, entry: Entry, rows: str = "") -> list[Score]:
    mean, risk, score, size = measures(entry).values()
    label, spec = score_name(trial)
    return [
        Score(f"{rows}CV@R, worst {percent(trial.tail)}", risk, number_format(risk)),
        Score(f"mean {loss_name(trial)}", mean, number_format(mean)),
        Score(label, score, spec if score is None or score > -100 else ".2g"),
        *[Score("dictionary points", size, "d")] * ("max_points" in trial.bench.learner.names),
    ]


def records(trial: Trial, entries: Iterable[Entry], rows: str) -> list[dict[str, Any]]:
    """A row of the results file for each model."""
    learner, seed = trial.bench.learner, trial.settings["seed"]
    neutral = learner.start | learner.neutral | {"seed": seed}
    arguments = {YOURS: learner.arguments(trial.settings), NEUTRAL: learner.arguments(neutral)}
    return [
        {
            "scored_on": rows,
            "model": entry.name,
            **measures(entry),
            "diverged": entry.result is None,
            **arguments.get(entry.name, {}),
        }
        for entry in entries
    ]


def against_neutral(yours: Entry, neutral: Entry) -> str:
    if yours.result is None or neutral.result is None:
        return ""
    risk = _change(yours.result.cvar, neutral.result.cvar)
    mean = _change(yours.result.mean_loss, neutral.result.mean_loss)
    return f"Beside the risk-neutral model, CV@R is {risk} and the mean is {mean}."


def _change(value: float, baseline: float) -> str:
    if abs(value - baseline) <= 0.005 * baseline:
        return "the same"
    if value > 3 * baseline:
        return f"{number(float(f'{value / baseline:.2g}'))} times as high" if baseline else "higher"
    return f"{abs(value / baseline - 1):.0%} {'lower' if value < baseline else 'higher'}"


def padded(values: Any, margin: float = 0.06) -> tuple[float, float]:
    """The ends of an axis that holds these values."""
    low, high = float(np.min(values)), float(np.max(values))
    room = margin * (high - low or abs(high) or 1)
    return low - room, high + room
