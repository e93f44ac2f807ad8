"""A view, precomputed along the one thing that can move in it: a slider, or its frames."""

from dataclasses import dataclass

import numpy as np

from riskviz.lessons.kit import Number
from riskviz.ui import links, scene
from riskviz.ui.session import Session

MOST_STOPS = 13
# These need the controls that an export lacks.
LEFT_OUT: scene.Scene = {"triesHtml": [], "challenges": [], "predictions": [], "study": None}


@dataclass(frozen=True)
class Precomputed:
    scenes: list[scene.Scene]  # one for each stop of the slider, or for each frame
    stops: list[float]
    start: int


def has_export(session: Session) -> bool:
    """A view that runs at a click has none."""
    return not (session.view.study and session.view.study.button)


def sliders(session: Session) -> dict[str, Number]:
    declared = (session.lesson.declared[n] for n in (*session.view.controls, *session.view.more))
    return {each.name: each for each in declared if isinstance(each, Number)}


def precompute(session: Session, slider: str | None = None) -> Precomputed:
    """Along `slider` if the view has it. Otherwise along whatever makes the view's point."""
    view, offered = session.view, sliders(session)
    usual, values = view.slider or (next(iter(offered), None), ())
    if slider not in offered and (view.opens_at_start or usual is None):
        return _along_frames(session)
    moving = offered[str(slider if slider in offered else usual)]
    if moving.name != usual or not values:
        stops = moving.stops()
        values = [stops[round(i)] for i in np.linspace(0, len(stops) - 1, MOST_STOPS - 1)]
    start = session.settings[moving.name]
    return _along_slider(session, moving, sorted({start, *values}), start)


def _along_frames(session: Session) -> Precomputed:
    start, scenes = session.frame, []
    for frame in range(session.view.frames):
        session.seek(frame)
        scenes.append(_still(session))
    return Precomputed(scenes, list(range(len(scenes))), start)


def _along_slider(
    session: Session, moving: Number, stops: list[float], start: float
) -> Precomputed:
    live = {"kind": "slider", "more": False, "options": [[x, moving.describe(x)] for x in stops]}
    scenes = []
    for stop in stops:
        session.change({moving.name: stop})
        still = _still(session)
        controls = [c | live if c["name"] == moving.name else c for c in still["controls"]]
        controls.sort(key=lambda control: control["name"] != moving.name)
        scenes.append(still | {"controls": controls, "frames": 1})
    return Precomputed(scenes, stops, stops.index(start))


def _still(session: Session) -> scene.Scene:
    """The scene with its study finished and every control fixed."""
    whole = scene.compose(session.finished())
    fixed = [control | {"kind": "fixed", "options": []} for control in whole["controls"]]
    return whole | LEFT_OUT | {"controls": fixed, "query": links.write(session)}
