"""The lab's state: every choice that a visitor has made, filed under what it was made for.

A tuned step size belongs to one learner on one target of one table. Looking at something else
only changes which entries are read, so nothing is lost by it.
"""

import reprlib
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from riskviz.data.reading.report import Options
from riskviz.lessons.kit import Number, Parameter, Settings
from riskviz.lessons.kit.parameters import Several
from riskviz.settings import Domain

# What a choice can belong to, as the names of earlier choices.
TABLE = ("table",)
TARGET = (*TABLE, "target")
TASK = (*TARGET, "task")
LEARNER = (*TASK, "learner", "risk", "training")

Memory = dict[tuple[str, ...], str]  # (what it belongs to…, name) to the value as link text


class Choices:
    """One pass over the settings, in order. Each is as changed, as remembered, or its default."""

    def __init__(self, memory: Memory, changes: Mapping[str, Any], encoded: bool) -> None:
        self.memory, self.changes, self.encoded = dict(memory), dict(changes), encoded
        self.parameters: list[Parameter] = []
        self.settings: Settings = {}
        self._problems: list[str] = []

    def ask(self, parameter: Parameter, owners: Sequence[str] = ()) -> Any:
        name, value = parameter.name, parameter.default
        key = self._key(name, owners)
        # A remembered choice may not apply for now, as when its column is read another way.
        with suppress(KeyError, ValueError):
            value = parameter.check(self.memory[key], encoded=True)
        if name in self.changes:
            try:
                value = parameter.check(self.changes.pop(name), encoded=self.encoded)
                self.memory[key] = parameter.encode(value)
            except ValueError as problem:
                self._problems.append(str(problem))
        self.parameters.append(parameter)
        self.settings[name] = value
        return value

    def carry(self, sliders: Sequence[Number]) -> None:
        """Hold on to those that have been set, while their starting values are unknown."""
        for slider in sliders:
            if slider.name in self.changes or self._key(slider.name, LEARNER) in self.memory:
                self.ask(slider, LEARNER)

    def tune(self, sliders: Sequence[Number]) -> None:
        """Untouched sliders follow the data. Once one has moved, they all stay where they are."""
        moved = [self.ask(slider, LEARNER) != slider.default for slider in sliders]
        for slider in sliders:
            self.memory.pop(self._key(slider.name, LEARNER), None)
        if any(moved):
            for slider in sliders:
                self.memory[self._key(slider.name, LEARNER)] = slider.encode(
                    self.settings[slider.name]
                )
            self.memory[self._key("target", TABLE)] = self.settings["target"]

    @property
    def problems(self) -> list[str]:
        known = ", ".join(self.settings)
        unknown = [f"{reprlib.repr(n)} is not one of the settings: {known}." for n in self.changes]
        return self._problems + unknown

    def _key(self, name: str, owners: Sequence[str]) -> tuple[str, ...]:
        return *(self.settings[owner] for owner in owners), name


class ReadingOptions(Several):
    """Options of `read_table`. The reader itself judges their values."""

    @property
    def domain(self) -> Domain:
        names = Options.__annotations__
        words = f"a dict with any of {', '.join(names)}"
        return Domain(words, lambda value: isinstance(value, dict) and value.keys() <= names.keys())

    def tidy(self, value: Settings) -> Settings:
        return {name: each for name, each in sorted(value.items()) if each not in (None, [])}
