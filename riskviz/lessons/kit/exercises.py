"""What a view asks of the student: challenges to meet, and outcomes to predict."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any

from riskviz.lessons.kit.parameters import Settings
from riskviz.lessons.kit.picture import Score


@dataclass(frozen=True)
class Goal:
    """A number that must lie within bounds. A run that has no such number fails."""

    score: Score
    _: KW_ONLY
    at_least: float = -math.inf
    at_most: float = math.inf

    @property
    def met(self) -> bool:
        """Judged as shown: a number that rounds to a bound meets it."""
        value = self.score.value
        if value is None:
            return False
        nearest = min(max(value, self.at_least), self.at_most)
        return math.isfinite(value) and self._shown(nearest) == self.score.text

    @property
    def text(self) -> str:
        if self.at_least == self.at_most:
            needs = self._shown(self.at_most)
        else:
            bounds = {"≥": self.at_least, "≤": self.at_most}.items()
            needs = ", ".join(f"{s} {self._shown(x)}" for s, x in bounds if math.isfinite(x))
        return f"{self.score.label} {self.score.text} (needs {needs})"

    def _shown(self, value: float) -> str:
        return replace(self.score, value=value).text


@dataclass(frozen=True)
class Condition:
    """A goal that is no number: "the shocks are real"."""

    text: str
    met: bool

    def then(self, *goals: Goal) -> "list[Goal | Condition]":
        """These goals mean nothing, and so are not shown, until this is met."""
        return [self, *goals] if self.met else [self]


@dataclass(frozen=True)
class Challenge:
    text: str
    judge: Callable[[Any], Sequence[Goal | Condition]]  # takes the view's run
    solution: Settings  # the tests prove that this solves it, and that no preset does

    def solved(self, run: Any) -> bool:
        return all(goal.met for goal in self.judge(run))


@dataclass(frozen=True)
class Prediction:
    """A question to answer before the page moves to `settings` and runs the experiment."""

    question: str
    answers: Mapping[str, str]  # key to text
    settings: Settings  # changes from the defaults
    verdict: Callable[[Any], tuple[str, str]]  # that run to the right key, and why, in numbers
