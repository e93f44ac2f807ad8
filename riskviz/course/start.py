"""The start page: what CV@R is, and each lesson as a picture with its question."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from plotly.utils import PlotlyJSONEncoder

from riskviz import lessons
from riskviz.course.templates import render
from riskviz.lessons.kit import Figure

# The results that come first to the eye, by lesson.
HEADLINES = {
    "convergence": "At a linear rate: the distance to the best model (blue) loses the same share "
    "at every step, down to a floor.",
    "regions": "It keeps a small dictionary of samples (the black dots), and they alone draw the "
    "decision regions.",
    "outliers": "One slider runs from ignoring outliers, as the blue curve does, to preparing for "
    "them.",
}


def start_page(plotly_url: str, address: Callable[[str], str] = "?lesson={}".format) -> str:
    """A whole HTML page, the same for every visitor. `address` gives a lesson's link."""
    cards = [
        _card(name) | {"number": number, "address": address(name), "headline": HEADLINES.get(name)}
        for number, name in enumerate(lessons.catalogue(), start=1)
    ]
    return render(Path(__file__).with_name("start.html.j2"), cards=cards, plotly_url=plotly_url)


def _card(name: str) -> dict[str, Any]:
    """The lesson's first plot, and the question of the view that it is in."""
    for view in lessons.load(name)[0].views:
        lesson, settings = lessons.load(name, view=view.name)
        view = lesson.view(settings)
        for panel in view.draw(view.run(settings), view.frames - 1).panels.values():
            if isinstance(panel, Figure):
                figure = json.dumps(panel.spec(), cls=PlotlyJSONEncoder)
                words = {"title": lesson.title, "question": view.question, "caption": panel.title}
                return words | {"figure": figure}
    raise ValueError(f"The lesson {name!r} has no plot for the start page.")
