"""The two ways onto a screen, each one widget: a lesson in a notebook, or the whole course."""

from typing import Any

import anywidget
import traitlets

from riskviz.lessons.kit import Settings
from riskviz.ui import assets
from riskviz.ui.session import Session
from riskviz.ui.visit import Message, Visit


class Page(anywidget.AnyWidget):
    """One lesson; or, without a session, the whole course, opened at the browser's address."""

    _esm = assets.script() + assets.joined("widget.js")
    _css = assets.style()
    whole_course = traitlets.Bool().tag(sync=True)

    def __init__(self, session: Session | None = None, **widget_options: Any) -> None:
        super().__init__(whole_course=session is None, **widget_options)
        self.visit = Visit(self.send, session)
        self.on_msg(self._receive)

    def _receive(self, _: Any, message: Message, buffers: list[Any]) -> None:
        if message.get("do") == "plotly":
            self.send({"plotly": True}, [assets.PLOTLY.read_bytes()])
        else:
            self.visit.receive(message)

    @property
    def settings(self) -> Settings:
        """The current settings, as `riskviz.show` and `riskviz.figures` take them."""
        assert self.visit.place
        return dict(self.visit.place.session.settings)


def show(lesson: str, /, **settings: Any) -> Page:
    """A live lesson as a widget, opened with these settings. `lab` takes `data=frame` too.

    `frame=` is the position in training. `pin=` holds the settings in which a pinned run differs.
    """
    return Page(Session.shown(lesson, **settings))


def dashboard() -> Page:
    """The whole course as one widget, for Voila. It opens the lesson that the address names."""
    return Page()
