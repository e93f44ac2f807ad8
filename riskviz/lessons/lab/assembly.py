"""The lab as a lesson. Each choice of data or learner gives a lesson with its own defaults."""

from dataclasses import dataclass, replace
from typing import Any

from riskviz.data import prepare, real
from riskviz.lessons.kit import SEED, Choice, Lesson, Number, Parameter, Subset
from riskviz.lessons.lab import data_view, final_view, learners, stream_view, sweep_view, tune_view
from riskviz.lessons.lab.bench import Bench
from riskviz.lessons.lab.problem import OWN, Problem, Source
from riskviz.tuning.examples import EXAMPLES

OPENING_TABLE = "deliveries"
NOTHING = "nothing"
SPLITS = {"shuffled": "shuffled", "ordered": "in row order"}
DECIMALS = {"auto": "find it", ".": "point: 1.5", ",": "comma: 1,5"}
SCORING_TAIL = Number(
    "scoring_tail",
    "scoring tail",
    0.1,
    "The share of worst losses whose mean is the CV@R shown. It has no effect on training.",
    0.01,
    1,
)


class TableChoice(Choice):
    def check(self, value: Any, *, encoded: bool = False) -> Any:
        if isinstance(value, str) and value == OWN and OWN not in self.options:
            raise ValueError(
                "These settings were made on someone's own table, and a table cannot travel in a "
                "link. Upload it here, or pass it as data= in Python."
            )
        return super().check(value, encoded=encoded)


@dataclass(frozen=True)
class Lab:
    """Every choice so far. Only the page holds it, so a visitor's table goes when the page does."""

    bench: Bench
    learner: str
    across: str
    up: str
    own: Source | None = None
    decimal: str = "auto"

    @classmethod
    def opening(cls) -> "Lab":
        source = Source.example(OPENING_TABLE)
        return cls.on(Problem(source, source.target), "colk")

    @classmethod
    def on(cls, problem: Problem, learner: str, **kept: Any) -> "Lab":
        learner = learner if learner in learners.options(problem) else "colk"
        bench = Bench(problem, learners.learner_for(problem, learner))
        across, up = bench.learner.names[:2]
        return cls(bench, learner, across, up, **kept)

    def with_table(self, content: Any, file_name: str | None) -> Lesson:
        source = Source.own(content, file_name, None if self.decimal == "auto" else self.decimal)
        return replace(self, own=source).reshape("table", OWN)

    def reshape(self, name: str, value: Any) -> Lesson:
        if name in ("across", "up"):
            chosen = {"across": self.across, "up": self.up} | {name: value}
            if chosen["across"] == chosen["up"]:
                chosen["up"] = NOTHING if self.up == NOTHING else self.across
            return replace(self, across=chosen["across"], up=chosen["up"]).lesson()
        if name == "decimal":
            return replace(self, decimal=value).lesson()
        problem = self.bench.problem if name == "learner" else self._problem_with(name, value)
        learner = value if name == "learner" else self.learner
        return self.on(problem, learner, own=self.own, decimal=self.decimal).lesson()

    def _problem_with(self, name: str, value: Any) -> Problem:
        now = self.bench.problem
        match name:
            case "table":
                source = self.own if value == OWN and self.own else Source.example(value)
                return Problem(source, source.target)
            case "target":
                return Problem(now.source, value, shuffle=now.shuffle)
            case "task":
                return Problem(now.source, now.target, value, now.features, now.shuffle)
            case "features":
                return Problem(now.source, now.target, now.task, value, now.shuffle)
        return Problem(now.source, now.target, now.task, now.features, value == "shuffled")

    def lesson(self) -> Lesson:
        bench, choices = self.bench, self._choices()
        problem, sliders = bench.problem, {s.name: s for s in bench.learner.sliders}
        swept = tuple(sliders[name] for name in (self.across, self.up) if name != NOTHING)
        posed = problem.source.name, problem.target, problem.features, problem.shuffle, self.learner
        is_opening = posed == (OPENING_TABLE, problem.source.target, None, True, "colk")
        return Lesson(
            name="lab",
            title="The tuning lab",
            parameters=(
                *choices,
                *sliders.values(),
                SCORING_TAIL,
                sweep_view.VALUES,
                sweep_view.SEEDS,
                replace(SEED, help="Shuffles the training rows anew. The split stays as it is."),
            ),
            views=(
                data_view.view(problem),
                tune_view.view(bench, with_challenges=is_opening),
                sweep_view.view(bench, swept),
                final_view.view(bench),
                stream_view.view(bench),
            ),
            shaping=[choice.name for choice in choices],
            reshape=self.reshape,
            with_table=self.with_table,
            table_code=problem.source.code if problem.source.name == OWN else "",
        )

    def _choices(self) -> list[Parameter]:
        """The shaping parameters, each after those that it depends on."""
        problem = self.bench.problem
        tables = {OWN: self.own.label} if self.own else {}
        tables |= {name: example.label for name, example in EXAMPLES.items()}
        if not real.lidar_is_cached():
            del tables["lidar"]
        columns = {name: name for name in problem.source.frame.columns}
        tasks = {task: task for task in prepare.TASKS}
        sliders = {slider.name: slider.label for slider in self.bench.learner.sliders}
        others = {NOTHING: NOTHING} | {k: v for k, v in sliders.items() if k != self.across}
        split = "shuffled" if problem.shuffle else "ordered"
        offered = learners.options(problem)
        return [
            TableChoice("table", "table", problem.source.name, "The data to learn from.", tables),
            Choice("target", "target", problem.target, "The column to predict.", columns),
            Choice(
                "task", "task", problem.task, "Whether the target is a number or a class.", tasks
            ),
            Subset(
                "features",
                "features",
                problem.ticked,
                "What to predict from. Ctrl-click, or ⌘-click, adds or drops one.",
                problem.candidates,
            ),
            Choice("split", "split", split, "60% train, 20% validate and 20% test.", SPLITS),
            Choice("learner", "learner", self.learner, "The model to tune.", offered),
            Choice("across", "sweep across", self.across, "The setting to vary.", sliders),
            Choice("up", "and up", self.up, "A second setting to vary.", others),
            Choice("decimal", "decimal mark", self.decimal, "For the next upload.", DECIMALS),
        ]
