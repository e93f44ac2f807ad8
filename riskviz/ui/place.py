"""Where a visitor is in the course: a lesson, and a section of its chapter if that is open."""

import os
from typing import Any

from riskviz import lessons
from riskviz.course.chapters import Section, chapter
from riskviz.lessons.kit import Lesson, Settings
from riskviz.ui import links
from riskviz.ui.session import Session


class Place:
    """Each of a chapter's figures has its own session, so reading leaves the visitor's alone.

    But where the visitor poses the problem, as in the lab, the chapter leads through their own.
    """

    def __init__(self, session: Session) -> None:
        self.session = session
        self.section: int | None = None
        self._sessions: dict[tuple[str, int | None], Session] = {}
        self._sessions[session.lesson.name, None] = session

    @classmethod
    def at(cls, query: str) -> tuple["Place", list[str]]:
        """The place that a link stands for, and a sentence on each part that was left out."""
        session, problems = links.read(query)
        place, fields = cls(session), links.fields_of(query)
        if fields.get("chapter") == "1":
            place.section = place._section_in(fields)
            if fields.keys() - set(links.PAGE_KEYS):
                place._sessions[place._slot()] = session
            place.read(place.section)
        return place, problems

    def return_to(self, query: str) -> list[str]:
        """Open a link again, as Back does. Tables, other pins and studies are kept."""
        fields = links.fields_of(query)
        self.go(fields["lesson"])
        self.read(self._section_in(fields) if "chapter" in fields else None)
        return links.read(query, self.session)[1]

    def go(self, lesson: str, view: str | None = None, start: bool = False) -> None:
        """While reading, this turns to the chapter's start, or to the section about the view."""
        if (lesson, None) not in self._sessions:
            self._sessions[lesson, None] = Session.shown(lesson)
        self.session = self._sessions[lesson, None]
        if self.section is not None:
            self.read(self._section_about(view) if view else 0)
        elif start:
            view = self.session.lesson.views[0].name
        if view and view != self.session.view.name:
            self.session.change({"view": view})

    def read(self, section: int | None) -> None:
        """Show a section's figure; or with `None`, the visitor's own work again."""
        self.section = section if section in range(len(self._chapter)) else None
        figure = figure_at(self.session.lesson, self.section)
        if (slot := self._slot()) not in self._sessions:
            self._sessions[slot] = Session.shown(self.session.lesson.name, **figure)
        self.session = self._sessions[slot]
        if self.session.lesson.premises and figure:
            self.session.change(figure)

    def open_chapter(self) -> None:
        self.read(self._section_in({}))

    @property
    def _chapter(self) -> tuple[Section, ...]:
        return chapter(self.session.lesson)

    def _slot(self) -> tuple[str, int | None]:
        lesson = self.session.lesson
        latest = max(_figures(lesson, self.section), default=None)
        return lesson.name, None if lesson.premises else latest

    def _section_in(self, fields: dict[str, str]) -> int:
        numbers = {str(number): number for number in range(len(self._chapter))}
        view = self.session.view.name
        about = 0 if view == self.session.lesson.views[0].name else self._section_about(view)
        return numbers.get(fields.get("section", ""), about or 0)

    def _section_about(self, view: str) -> int | None:
        first = self.session.lesson.views[0].name
        views = [s.figure is not None and s.figure.get("view", first) for s in self._chapter]
        return views.index(view) if view in views else None

    def scene(self) -> dict[str, Any]:
        """What the dashboard adds to a lesson's scene."""
        return {
            "lessons": lesson_tabs(),
            "chapter": None if self.section is None else [each.html for each in self._chapter],
            "section": self.section,
            "next": self._next(),
            "binder": _binder_address(),
        }

    def _next(self) -> dict[str, Any] | None:
        """The next view; or after the last, or after a chapter, the next lesson."""
        lesson, names = self.session.lesson, list(lessons.catalogue())
        here = [view.name for view in lesson.views].index(self.session.view.name)
        later = lesson.views[here + 1 :]
        if later and self.section is None and self.session.shows("view"):
            return {"label": later[0].label, "lesson": lesson.name, "view": later[0].name}
        following = names[names.index(lesson.name) + 1 :]
        if not following:
            return None
        return {"label": following[0].capitalize(), "lesson": following[0], "start": True}


def lesson_tabs() -> list[dict[str, str]]:
    catalogue = enumerate(lessons.catalogue(), start=1)
    return [{"name": name, "label": f"{n} {name.capitalize()}"} for n, name in catalogue]


def figure_at(lesson: Lesson, section: int | None) -> Settings:
    """The settings that a section shows: its own figure's, or the last before it."""
    return next(reversed(_figures(lesson, section).values()), {})


def _figures(lesson: Lesson, section: int | None) -> dict[int, Settings]:
    """Those of the sections up to this one."""
    so_far = () if section is None else chapter(lesson)[: section + 1]
    return {n: each.figure for n, each in enumerate(so_far) if each.figure is not None}


def _binder_address() -> str:
    """Where this Binder was launched from. Its own address is private and soon gone."""
    host, request = os.environ.get("BINDER_LAUNCH_HOST"), os.environ.get("BINDER_REQUEST")
    return f"{host.rstrip('/')}/{request}" if host and request else ""
