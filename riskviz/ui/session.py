"""One visitor's state in one lesson. No widgets."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from riskviz.lessons.kit import Choice, Lesson, Picture, Progress, Settings, View
from riskviz.lessons.kit.lesson import combine
from riskviz.lessons.kit.parameters import MAX_POINTS


@dataclass(frozen=True)
class Pin:
    settings: Settings
    run: Any


class Session:
    """A change that fails raises `ValueError` and leaves everything as it was."""

    def __init__(self, lesson: Lesson, settings: Settings, only: Sequence[str] | None = None):
        self.lesson, self.settings = lesson, settings
        self.only = only  # the controls to show, if not all
        self.run = self.view.run(settings)
        self.frame = self.view.opening_frame
        self.pin: Pin | None = None
        self._opened_with = settings
        self._studies: dict[str, tuple[Settings, Progress]] = {}

    @property
    def view(self) -> View:
        return self.lesson.view(self.settings)

    def change(self, changes: Settings) -> None:
        lesson, checked, problems = self.lesson.resolve(changes)
        if problems:
            raise ValueError(" ".join(problems))
        self.adopt(lesson, {name: checked[name] for name in changes})

    def adopt(self, lesson: Lesson, changes: Settings) -> None:
        """Move to `lesson`, keeping each setting whose default it shares with the current one."""
        before, after = self.lesson.defaults, lesson.defaults
        kept = {
            name: value
            for name, value in self.settings.items()
            if name in after and before[name] == after[name]
        }
        settings = lesson.resolve(kept)[1] | changes
        view = lesson.view(settings)
        self.run = view.run(settings)
        if lesson is not self.lesson:
            self._studies.clear()
        if view is not self.view:
            self.frame, self.pin = view.opening_frame, None
        self.lesson, self.settings = lesson, settings

    def reset(self) -> None:
        # Hidden controls cannot be set again, so such a page returns to where it opened.
        home = self.lesson.defaults if self.only is None else self._opened_with
        self.change(home | {"view": self.view.name})
        self.frame = self.view.opening_frame

    @property
    def presets(self) -> dict[str, Settings]:
        """All the settings that each preset stands for. The seed and added points are kept."""
        named = self.view.presets
        named = named if {} in named.values() else {"Defaults": {}, **named}
        kept = {k: v for k, v in self.settings.items() if k in ("view", "seed", "points")}
        return {name: self.lesson.defaults | kept | preset for name, preset in named.items()}

    def apply_preset(self, name: str) -> None:
        # Only what differs: a preset that changes the data brings other defaults with it.
        wanted = self.presets[name]
        self.change({k: v for k, v in wanted.items() if v != self.settings.get(k)})

    def seek(self, frame: int) -> None:
        self.frame = min(max(frame, 0), self.view.frames - 1)

    def poke(self, x: float, y: float) -> None:
        points, poke = self.settings["points"], self.view.poke
        if len(points) == MAX_POINTS:
            raise ValueError(f"A page holds {MAX_POINTS} added points. Undo or clear some first.")
        choice = self.lesson.declared[poke.label] if poke and poke.label else None
        label = 0
        if isinstance(choice, Choice):
            label = list(choice.options).index(self.settings[choice.name])
        self.change({"points": (*points, (float(f"{x:.4g}"), float(f"{y:.4g}"), label))})

    def pin_to(self, settings: Settings | None) -> None:
        self.pin = None if settings is None else Pin(settings, self.view.run(settings))

    @property
    def study_key(self) -> Settings:
        """The settings that this view's study depends on."""
        ignored = self.view.study.ignores if self.view.study else ()
        return {name: value for name, value in self.settings.items() if name not in ignored}

    @property
    def progress(self) -> Progress | None:
        """How far the study has come with the current settings."""
        key, progress = self._studies.get(self.view.name, (None, None))
        return progress if key == self.study_key else None

    def record(self, progress: Progress) -> None:
        if progress.picture is None and self.progress:
            progress = replace(progress, picture=self.progress.picture)
        self._studies[self.view.name] = self.study_key, progress

    def picture(self) -> Picture:
        study = self.progress.picture if self.progress else None
        return combine(self.view.draw(self.run, self.frame), study)
