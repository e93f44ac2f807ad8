"""A lesson: parameters, and views that turn settings into a run and a run into a picture."""

import reprlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from riskviz.lessons.kit.exercises import Challenge, Prediction
from riskviz.lessons.kit.parameters import Choice, Number, Parameter, Settings
from riskviz.lessons.kit.picture import Picture
from riskviz.lessons.kit.studies import Study


@dataclass(frozen=True)
class Poke:
    """A click on `figure` adds (x, y, label) to the `points` setting."""

    figure: str
    hint: str  # "Click the plot to add an outlier."
    label: str | None = None  # the `Choice` whose position is the label; else 0


@dataclass(frozen=True, kw_only=True)
class View:
    """One question, the few controls that answer it, and its panels."""

    name: str
    formerly: Sequence[str] = ()  # the names of views that it took in
    label: str
    question: str
    controls: Sequence[str]
    more: Sequence[str] = ()  # controls that are a click away
    grid: Sequence[str]  # rows of panel names, as in CSS: ("gap gap t", "gap gap losses")
    run: Callable[[Settings], Any]  # pure; all the training happens here
    draw: Callable[[Any, int], Picture]  # (run, frame); no training
    # Short lines of LaTeX. A letter is tied to the control whose label starts with it.
    equations: Sequence[str] | Callable[[Settings], Sequence[str]] = ()
    # The control that an export precomputes, and its values; none means a spread of its stops.
    slider: tuple[str, Sequence[float]] | None = None
    frames: int = 1
    opens_at_start: bool = False  # at the first frame, not the last
    frame_rate: int = 32
    tries: Sequence[str] = ()
    presets: Mapping[str, Settings] = field(default_factory=dict)  # changes from the defaults
    challenges: Sequence[Challenge] = ()
    predictions: Sequence[Prediction] = ()
    study: Study | None = None
    poke: Poke | None = None

    @property
    def opening_frame(self) -> int:
        return 0 if self.opens_at_start else self.frames - 1

    @property
    def frame(self) -> Number:
        """Checks a frame that a link or a call asks for."""
        last = self.frames - 1
        return Number("frame", "frame", self.opening_frame, "", 0, last, step=1, whole=True)


@dataclass(frozen=True, kw_only=True)
class Lesson:
    name: str
    title: str
    parameters: Sequence[Parameter]
    views: Sequence[View]
    # The settings of a format-1 link, as text, to today's.
    migrate: Callable[[dict[str, str]], dict[str, str]] = dict
    # (changes, the current settings if any) to the settings that come with those changes.
    implied: Callable[[Mapping[str, Any], Settings | None], Settings] = lambda changes, current: {}
    premises: Sequence[str] = ()  # settings that pose the problem; presets and Reset keep them

    @cached_property
    def declared(self) -> dict[str, Parameter]:
        """Every setting by name, with the choice of view first."""
        labels = {view.name: view.label for view in self.views}
        view = Choice("view", "view", self.views[0].name, "The question on the page.", labels)
        return {parameter.name: parameter for parameter in (view, *self.parameters)}

    @property
    def defaults(self) -> Settings:
        return {name: parameter.default for name, parameter in self.declared.items()}

    def view(self, settings: Settings) -> View:
        return next(view for view in self.views if view.name == settings["view"])

    def resolve(
        self, changes: Mapping[str, Any], current: Settings | None = None, *, encoded: bool = False
    ) -> "tuple[Lesson, Settings, list[str]]":
        """The `current` settings, or the defaults, with each valid change; a sentence on the rest.

        A lesson whose controls depend on its data overrides this, and returns another lesson.
        """
        settings, problems = (current or self.defaults) | self.implied(changes, current), []
        for name, value in changes.items():
            try:
                if name not in self.declared:
                    known = ", ".join(self.declared)
                    raise ValueError(f"{reprlib.repr(name)} is not one of the settings: {known}.")
                if name == "view":
                    value = next((v.name for v in self.views if value in v.formerly), value)
                settings[name] = self.declared[name].check(value, encoded=encoded)
            except ValueError as problem:
                problems.append(str(problem))
        return self, settings, problems
