"""A lesson as one HTML file that needs no server: each view, with one slider precomputed."""

import base64
import html
import json
from collections import deque
from typing import Any

import numpy as np

from riskviz import lessons
from riskviz.lessons.kit import Number
from riskviz.ui import assets, scene
from riskviz.ui.session import Session

MOST_STOPS = 13


def handout(name: str, given: dict[str, str], slider: str | None = None) -> str:
    """The page for these settings, given as link text. With a `view` among them, that one alone."""
    lesson, settings, problems = lessons.load(name)[0].resolve(given, encoded=True)
    if problems:
        raise ValueError(" ".join(problems))
    views = [lesson.view(settings)] if "view" in given else lesson.views
    views = [view for view in views if not (view.study and view.study.button)]
    if not views:
        raise ValueError(f"The view {settings['view']!r} runs at a click, so it has no handout.")
    sliders = {
        view.name: [
            n for n in (*view.controls, *view.more) if isinstance(lesson.declared[n], Number)
        ]
        for view in views
    }
    known = dict.fromkeys(name for names in sliders.values() for name in names)
    if slider and slider not in known:
        raise ValueError(f"--slider must be one of {', '.join(known)}, not {slider!r}.")

    buffers: dict[bytes, int] = {}  # most arrays are the same at every stop
    pages = []
    for view in views:
        names = sliders[view.name]
        moving = slider if slider in names else next(iter(names), None)
        pages.append(_page(Session(lesson, settings | {"view": view.name}), moving, buffers))
    content = {"pages": pages, "buffers": [base64.b64encode(raw).decode() for raw in buffers]}
    return assets.joined("handout.html").format(
        title=html.escape(lesson.title),
        style=assets.joined("page.css"),
        plotly=assets.PLOTLY.read_text(encoding="utf-8"),
        content=json.dumps(content).replace("<", "\\u003c"),
        script=assets.joined("dom.js", "retrace.js", "plots.js", "board.js", "handout.js"),
    )


def _page(session: Session, moving: str | None, buffers: dict[bytes, int]) -> dict[str, Any]:
    view, declared, settings = session.view, session.lesson.declared, session.settings
    parameter = declared[moving] if moving else None
    changes: list[dict[str, float]] = [{}]
    if isinstance(parameter, Number):
        stops = parameter.stops()
        spread = np.linspace(0, len(stops) - 1, MOST_STOPS - 1).round().astype(int)
        values = sorted({settings[parameter.name], *(stops[i] for i in spread)})
        changes = [{parameter.name: value} for value in values]
    fixed = [n for n in (*view.controls, *view.more, "seed") if n != moving and n in declared]
    return {
        "label": view.label,
        "question": view.question,
        "slider": parameter and [parameter.label, parameter.help],
        "start": changes.index({moving: settings[moving]} if moving else {}),
        "fixed": [[declared[n].label, declared[n].describe(settings[n])] for n in fixed],
        "stops": [_stop(session, change, buffers) for change in changes],
    }


def _stop(session: Session, change: dict[str, float], buffers: dict[bytes, int]) -> dict[str, Any]:
    session.change(change)
    if session.view.study and session.progress is None:
        session.record(deque(session.view.study.run(session.run), maxlen=1)[0])
    picture, words = scene.compose(session)
    panels, arrays = scene.unzip({name: scene.pack(p) for name, p in picture.panels.items()})
    return {
        "value": "".join(session.lesson.declared[n].describe(v) for n, v in change.items()),
        # What there is to try needs the other sliders.
        "scene": words | {"panels": panels, "tries": []},
        "buffers": [buffers.setdefault(raw, len(buffers)) for raw in arrays],
    }
