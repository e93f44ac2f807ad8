"""A session as the plain data that the browser draws."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from riskviz.lessons.kit import Figure, Picture, Table
from riskviz.lessons.kit.picture import Trace
from riskviz.ui.session import Session

Packed = tuple[str, list[bytes]]


def pack(panel: Figure | Table) -> Packed:
    """A panel as JSON text, with its numeric arrays taken out as float64 buffers."""
    buffers: list[bytes] = []

    def take_out(value: Any) -> Any:
        array = np.asarray(value)
        if array.ndim == 0 or array.dtype.kind not in "fiu":
            return array.tolist()
        buffers.append(array.astype("<f8").tobytes())
        return {"buffer": len(buffers) - 1, "shape": array.shape}

    if isinstance(panel, Figure):
        content = {"title": panel.title, "spec": panel.spec(), "pick": panel.pick is not None}
    else:
        content = asdict(panel)
    return json.dumps(content, default=take_out), buffers


def unzip(packed: dict[str, Packed]) -> tuple[list[tuple[str, str, int]], list[bytes]]:
    """Each panel's name, text and number of buffers; and all the buffers in one list."""
    panels = [(name, text, len(buffers)) for name, (text, buffers) in packed.items()]
    return panels, [buffer for _, buffers in packed.values() for buffer in buffers]


def ghost(trace: Trace, first: bool) -> Trace:
    """A pinned run's mark: pale, and broad or hollow, so that colour is not the only sign."""
    faint = trace | {"visible": True, "opacity": 0.35, "hoverinfo": "skip", "hovertemplate": None}
    faint |= {"name": "pinned", "showlegend": first, "legendrank": 2000}
    if trace.get("mode") == "markers" and "marker" in trace:
        colour = trace["marker"].get("color") if "line" not in trace["marker"] else "#848b99"
        hollow = {"symbol": "circle-open", "color": colour, "line": {"width": 2}}
        return faint | {"marker": hollow | {"size": trace["marker"].get("size")}, "opacity": 0.7}
    if "line" in trace:
        faint["line"] = trace["line"] | {"width": 2 * trace["line"].get("width", 2)}
    return faint


def with_ghosts(picture: Picture, pinned: Picture) -> Picture:
    panels = dict(picture.panels)
    for name, earlier in pinned.panels.items():
        if isinstance(now := panels.get(name), Figure) and isinstance(earlier, Figure):
            panels[name] = _over_ghosts(now, earlier)
    return replace(picture, panels=panels)


def _over_ghosts(now: Figure, earlier: Figure) -> Figure:
    marked = [trace for trace in earlier.traces if trace.get("meta") == "ghost"]
    ghosts = [ghost(trace, index == 0) for index, trace in enumerate(marked)]
    pick = now.pick
    shifted = (lambda trace, point: pick(trace - len(ghosts), point)) if pick else None
    return replace(now, traces=[*ghosts, *now.traces], pick=shifted)


def compose(session: Session) -> tuple[Picture, dict[str, Any]]:
    """The picture on the page, ghosts included, and the words around it."""
    view, picture, was = session.view, session.picture(), {}
    if session.pin:
        pinned = view.draw(session.pin.run, session.frame)
        picture = with_ghosts(picture, pinned)
        was = {score.label: score.text for score in pinned.scores}
    words = {
        "key": f"{session.lesson.name}/{view.name}",
        "grid": view.grid,
        "present": list(picture.panels),
        "sentence": picture.sentence,
        "notice": picture.notice,
        "scores": [[score.label, score.text, was.get(score.label)] for score in picture.scores],
        "tries": view.tries,
        "moment": picture.moment,
    }
    return picture, words


def changes_since_pin(session: Session) -> Sequence[str] | None:
    if session.pin is None:
        return None
    return [
        f"{parameter.label} {parameter.describe(before)} → {parameter.describe(now)}"
        for name, parameter in session.lesson.declared.items()
        if (before := session.pin.settings[name]) != (now := session.settings[name])
    ]
