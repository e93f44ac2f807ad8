"""The two ways onto a screen: one lesson, or the whole course."""

import os
from typing import Any

from riskviz import lessons
from riskviz.ui import links
from riskviz.ui.page import Page
from riskviz.ui.session import Session


def show(lesson: str, /, **settings: Any) -> Page:
    """A live lesson as a widget, opened with these settings. `lab` takes `data=frame` too."""
    return Page(Session(*lessons.load(lesson, **settings)))


def dashboard() -> Page:
    """The whole course as one widget, for Voila. It opens the lesson that the address names."""
    if os.environ.get("VOILA_PREHEAT") == "True":
        # Nobody is waiting for this kernel yet, so load the compiled loops now.
        for name in {links.OPENING_LESSON, "regions"} & set(lessons.catalogue()):
            Session(*lessons.load(name)).picture()
    return Page()
