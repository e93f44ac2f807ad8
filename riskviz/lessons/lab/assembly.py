"""The lab as a lesson, put together anew from the visitor's choices after every change."""

import json
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from typing import Any

from riskviz.data.prepare import TASKS, suggest_features, suggest_task
from riskviz.lessons.kit import SEED, Choice, Lesson, Parameter, Settings, Subset
from riskviz.lessons.lab import (
    data_view,
    final_view,
    learners,
    sources,
    stream_view,
    sweep_view,
    tune_view,
)
from riskviz.lessons.lab.choices import LEARNER, TABLE, TARGET, Choices, Memory
from riskviz.lessons.lab.comparison import NEUTRAL, SCORING_TAIL, baselines
from riskviz.lessons.lab.dataset import Dataset
from riskviz.lessons.lab.sources import YOURS, OwnTables, Source

LABELS = {
    "data": "1 Data",
    "tune": "2 Tune",
    "sweep": "3 Sweep",
    "test": "4 Test",
    "stream": "Stream",
}
VIEW = Choice("view", "view", "data", "The question on the page.", LABELS)
TASK = Choice(
    "task", "task", TASKS[0], "Whether the target is a number or a class.", {t: t for t in TASKS}
)
SPLITS = {"shuffled": "shuffled", "ordered": "in row order"}
SPLIT = Choice("split", "split", "shuffled", "60% train, 20% validate and 20% test.", SPLITS)
TARGET_HELP, FEATURES_HELP = "The column to predict.", "What to predict from."
PREMISES = (*LEARNER, "fingerprint", "reading", "features", "split")
SHUFFLE = replace(SEED, help="Shuffles the training rows anew. The split stays as it is.")

# Built-in tables are no one's own, so a forked kernel finds their baselines fitted already.
_recall_for_everyone = lru_cache(12)(operator.call)


@dataclass(frozen=True, kw_only=True)
class Lab(Lesson):
    """Only its page holds it, so a visitor's tables go when the page does."""

    memory: Memory
    own: OwnTables
    recall: Callable[..., Any]  # calls a function, or remembers one of its latest answers
    restored: Settings

    @property
    def defaults(self) -> Settings:
        """Presets and Reset start from here: the view's sliders anew, and all else as it is."""
        return self.restored

    def resolve(
        self, changes: Mapping[str, Any], current: Settings | None = None, *, encoded: bool = False
    ) -> tuple[Lesson, Settings, list[str]]:
        choices = Choices(self.memory, changes, encoded)
        own = sources.expect(self.own, choices)
        if "data" in changes and not encoded:
            own = sources.receive(choices.changes.pop("data"), own, choices)
        lab = _assemble(choices, own, self.recall)
        return lab, choices.settings, choices.problems


def opening() -> Lab:
    return _assemble(Choices({}, {}, False), {}, lru_cache(6)(operator.call))


def _assemble(choices: Choices, own: OwnTables, recall: Callable[..., Any]) -> Lab:
    settings, on_show = choices.settings, choices.ask(VIEW)
    source = sources.choose(own, choices, recall)
    shuffle = choices.ask(SPLIT, TABLE) == "shuffled"
    keep = recall if settings["table"] in own else _recall_for_everyone
    features, obstacle = _pose(source, choices, keep)
    target, task = settings["target"], settings["task"]
    prepared = partial(keep, Dataset, source, target, task, features, shuffle)
    recipe = learners.choose(choices)
    dataset = None
    if on_show != "data" and not obstacle:
        try:
            dataset = prepared()
            recipe = dataset.once(recipe.label, partial(_started, recipe, dataset))
        except ValueError as error:
            dataset, obstacle = None, str(error)
    (choices.tune if dataset else choices.carry)(recipe.sliders)
    swept = sweep_view.choose(recipe, choices)
    for parameter in stream_view.SHIFT, stream_view.FORGETTING, SCORING_TAIL, SHUFFLE:
        choices.ask(parameter)

    first = data_view.view(data_view.Import(source, settings, obstacle, prepared))
    # Until there is something to fit, and it is asked for, every view is the import step.
    views = [replace(first, name=name, label=label) for name, label in LABELS.items()]
    if dataset:
        views[1:] = (
            tune_view.view(dataset, recipe),
            sweep_view.view(dataset, recipe, swept),
            final_view.view(dataset, recipe),
            stream_view.view(dataset, recipe),
        )
    adjustable = ("seed", *recipe.names, *(stream_view.OWN if on_show == "stream" else ()))
    anew = {each.name: each.default for each in choices.parameters if each.name in adjustable}
    return Lab(
        name="lab",
        title="The tuning lab",
        parameters=choices.parameters[1:],
        views=views,
        migrate=migrate,
        premises=PREMISES,
        restored=settings | anew if dataset else settings,
        memory=choices.memory,
        own=own,
        recall=recall,
    )


def _started(recipe: learners.Recipe, dataset: Dataset) -> learners.Recipe:
    neutral = baselines(dataset, recipe, SCORING_TAIL.default)[NEUTRAL]
    return learners.started(recipe, dataset, neutral.model)


def _pose(source: Source, choices: Choices, recall: Callable[..., Any]) -> tuple[Any, str]:
    """Settle what to predict. Gives the features unless they are the usual, and any obstacle."""
    if source.frame is None:  # A link's text cannot be checked until its table has arrived.
        choices.ask(Parameter("target", "target", "", TARGET_HELP), TABLE)
        choices.ask(TASK, TARGET)
        choices.ask(Parameter("features", "features", "", FEATURES_HELP), TARGET)
        if source.reading:
            return None, f"{source.label} could not be read."
        return None, f"{source.label} cannot travel in a link. Upload it, and its settings return."
    columns = {name: name for name in source.frame.columns}
    options = columns if source.target else {"": "choose one…"} | columns
    target = choices.ask(Choice("target", "target", source.target, TARGET_HELP, options), TABLE)
    task, usual = recall(_suggest, source, target) if target else (TASK.default, ())
    choices.ask(replace(TASK, default=task), TARGET)
    if not (others := tuple(name for name in columns if name != target)):
        return None, "The table has one column, so there is nothing to predict it from."
    ticked = choices.ask(
        Subset("features", "features", usual or others, FEATURES_HELP, others), TARGET
    )
    if not target:
        return None, "No column stands out as the one to predict. Choose a target."
    return None if ticked == usual else ticked, ""


def _suggest(source: Source, target: str) -> tuple[str, tuple[str, ...]]:
    return suggest_task(source.frame, target), tuple(suggest_features(source.frame, target))


def migrate(fields: dict[str, str]) -> dict[str, str]:
    """Format 1 had one risk, only steps, a stream that never shifted or forgot, and `decimal`."""
    fields = dict(fields)
    if (decimal := fields.pop("decimal", "auto")) != "auto" and fields.get("table") == YOURS:
        fields["reading"] = json.dumps({"decimal": decimal})
    if "only" in fields:
        fields["only"] = ",".join(name for name in fields["only"].split(",") if name != "decimal")
    if fields.get("v") == "1":
        fields = {"training": "steps", "shift": "0", "forgetting_rate": "0"} | fields
        if fields.get("learner") != "linear":
            fields.setdefault("risk", "semivariance")
    return fields
