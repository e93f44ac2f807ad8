"""One visitor's state in one lesson."""

from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from riskviz import lessons
from riskviz.lessons.kit import Choice, Lesson, Picture, Progress, Settings, View
from riskviz.lessons.kit.ghosts import with_ghosts
from riskviz.lessons.kit.parameters import MAX_POINTS

KEPT_STUDIES = 20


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
        self.guesses: dict[str, str] = {}  # a prediction's question to the answer given
        self._pins: dict[str, Pin | None] = {}
        self._studies: dict[str, Progress] = {}

    @classmethod
    def shown(
        cls, name: str, /, frame: int | None = None, pin: Settings | None = None, **settings: Any
    ) -> "Session":
        """The session that `riskviz.show` opens for these arguments."""
        session = cls(*lessons.load(name, **settings))
        if frame is not None:
            session.seek(session.view.frame.check(frame))
        if pin is not None:
            session.pin_to(session.resolved(session.settings | pin, "pin: ")[1])
        return session

    @property
    def view(self) -> View:
        return self.lesson.view(self.settings)

    def shows(self, control: str) -> bool:
        return self.only is None or control in self.only

    def resolved(self, changes: Settings, whose: str = "") -> tuple[Lesson, Settings]:
        lesson, settings, problems = self.lesson.resolve(changes, self.settings)
        if problems:
            raise ValueError(whose + " ".join(problems))
        return lesson, settings

    def change(self, changes: Settings) -> None:
        self.move(*self.resolved(changes))

    def move(self, lesson: Lesson, settings: Settings) -> None:
        view = lesson.view(settings)
        self.run = view.run(settings)
        if (view.name, view.frames) != (self.view.name, self.view.frames):
            self.frame = view.opening_frame
        self.lesson, self.settings = lesson, settings

    def from_defaults(self, changes: Settings, *kept: str) -> Settings:
        """The defaults with `changes`, in this view and on this problem."""
        kept = ("view", *self.lesson.premises, *kept)
        now = {name: value for name, value in self.settings.items() if name in kept}
        return self.lesson.defaults | now | changes

    def reset(self) -> None:
        self.change(self.from_defaults({}))
        self.frame = self.view.opening_frame

    @property
    def presets(self) -> dict[str, Settings]:
        """All the settings that each preset stands for. The seed and added points are kept."""
        named = self.view.presets
        named = named if {} in named.values() else {"Defaults": {}, **named}
        return {name: self.from_defaults(each, "seed", "points") for name, each in named.items()}

    def apply_preset(self, name: str) -> None:
        self.change(self.presets[name])

    def predict(self, index: int, answer: str) -> None:
        prediction = self.view.predictions[index]
        self.change(self.from_defaults(prediction.settings))
        self.frame = self.view.frames - 1
        self.guesses[prediction.question] = answer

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

    @property
    def _pin_key(self) -> str:
        return repr([self.settings.get(name) for name in ("view", *self.lesson.premises)])

    @property
    def pin(self) -> Pin | None:
        """Each view keeps its own, for each problem."""
        return self._pins.get(self._pin_key)

    def pin_to(self, settings: Settings | None) -> None:
        pin = None if settings is None else Pin(settings, self.view.run(settings))
        self._pins[self._pin_key] = pin

    @property
    def pinned(self) -> Settings:
        """The pinned run's settings, where they differ from the current ones."""
        earlier = self.pin.settings if self.pin else {}
        return {k: v for k, v in earlier.items() if v != self.settings.get(k, v)}

    @property
    def study_key(self) -> str:
        """The settings that this view's study depends on."""
        ignored = self.view.study.ignores if self.view.study else ()
        return repr(sorted(item for item in self.settings.items() if item[0] not in ignored))

    @property
    def progress(self) -> Progress | None:
        """How far the study has come with the current settings."""
        return self._studies.get(self.study_key)

    @property
    def study_is_due(self) -> bool:
        """Whether the view has an unfinished study that starts unasked."""
        study, progress = self.view.study, self.progress or Progress(0, 1)
        return study is not None and not study.button and progress.done < progress.total

    def finished(self) -> "Session":
        """This session, once any study that is due has run to its end."""
        if self.view.study and self.study_is_due:
            self.record(deque(self.view.study.run(self.run), maxlen=1)[0])
        return self

    def record(self, progress: Progress) -> None:
        earlier = self._studies.pop(self.study_key, progress)
        picture = progress.picture or earlier.picture
        self._studies[self.study_key] = replace(progress, picture=picture)
        if len(self._studies) > KEPT_STUDIES:
            del self._studies[next(iter(self._studies))]

    def picture(self) -> Picture:
        """What is on the page: the run, its study so far, and the pinned run's ghosts."""
        picture = self.view.draw(self.run, self.frame)
        if self.progress and self.progress.picture:
            picture = picture.plus(self.progress.picture)
        if self.pin:
            picture = with_ghosts(picture, self.view.draw(self.pin.run, self.frame))
        return picture
