"""One learner on one problem: its baselines, and a trial of any settings."""

from dataclasses import dataclass
from typing import Any

from riskviz.learn.errors import DivergenceError
from riskviz.lessons.kit import Settings
from riskviz.lessons.lab.learners import PEERS, Learner
from riskviz.lessons.lab.problem import Problem, Rows
from riskviz.tuning.evaluation import Evaluation, evaluate

YOURS, NEUTRAL = "your settings", "risk-neutral"


@dataclass(frozen=True)
class Entry:
    """A fitted model and its scores, or why it has none."""

    name: str
    model: Any
    result: Evaluation | None
    failure: str = ""

    @classmethod
    def fitted(cls, name: str, model: Any, train: Rows, scored: Rows, tail: float) -> "Entry":
        try:
            return cls(name, model, evaluate(model.fit(*train), *scored, tail))
        except DivergenceError as error:
            return cls(name, None, None, str(error))

    def at(self, tail: float) -> "Entry":
        """The same losses, scored at another tail fraction."""
        return Entry(self.name, self.model, self.result and self.result.at(tail), self.failure)


@dataclass(frozen=True)
class Trial:
    bench: "Bench"
    settings: Settings
    yours: Entry
    neutral: Entry
    peer: Entry

    @property
    def entries(self) -> tuple[Entry, Entry, Entry]:
        return self.yours, self.neutral, self.peer

    @property
    def tail(self) -> float:
        return self.settings["scoring_tail"]

    @property
    def notice(self) -> str:
        """The learner's own message, with the sliders' labels for its arguments' names."""
        text = self.yours.failure.split(", or use loss=")[0].replace(', or leave it at "auto"', "")
        for slider in self.bench.learner.sliders:
            text = text.replace(slider.name, slider.label)
        return text and text.removesuffix(".") + "."


class Bench:
    """Baselines are fitted when first needed, and not again while a slider moves."""

    def __init__(self, problem: Problem, learner: Learner) -> None:
        self.problem, self.learner = problem, learner
        self._peer: Entry | None = None
        self._neutral: dict[int, Entry] = {}  # for the latest seed

    def neutral_model(self, seed: int) -> Any:
        return self.learner.model(self.learner.start | self.learner.neutral | {"seed": seed})

    def baselines(self, settings: Settings) -> tuple[Entry, Entry]:
        """The starting settings with the risk term off, and scikit-learn's defaults."""
        seed, tail = settings["seed"], settings["scoring_tail"]
        rows = self.problem.train, self.problem.validation, tail
        if seed not in self._neutral:
            self._neutral = {seed: Entry.fitted(NEUTRAL, self.neutral_model(seed), *rows)}
        if self._peer is None:
            self._peer = Entry.fitted(self.learner.peer, PEERS[self.learner.peer](), *rows)
        return self._neutral[seed].at(tail), self._peer.at(tail)

    def trial(self, settings: Settings) -> Trial:
        rows = self.problem.train, self.problem.validation, settings["scoring_tail"]
        yours = Entry.fitted(YOURS, self.learner.model(settings), *rows)
        return Trial(self, settings, yours, *self.baselines(settings))
