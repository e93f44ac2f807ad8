"""A pinned run's marks, left behind the live ones."""

from dataclasses import replace

from riskviz.lessons.kit import marks
from riskviz.lessons.kit.picture import Figure, Picture, Trace


def with_ghosts(picture: Picture, pinned: Picture) -> Picture:
    panels = dict(picture.panels)
    for name, earlier in pinned.panels.items():
        if isinstance(now := panels.get(name), Figure) and isinstance(earlier, Figure):
            panels[name] = _over_ghosts(now, earlier)
    was = {score.label: score.text for score in pinned.scores}
    scores = [replace(score, pinned=was.get(score.label)) for score in picture.scores]
    return replace(picture, panels=panels, scores=scores)


def _over_ghosts(now: Figure, earlier: Figure) -> Figure:
    marked = [trace for trace in earlier.traces if trace.get("meta") == "ghost"]
    ghosts = [_ghost(trace) | {"showlegend": trace is marked[0]} for trace in marked]
    pick = now.pick
    shifted = (lambda trace, point: pick(trace - len(ghosts), point)) if pick else None
    return replace(now, traces=[*ghosts, *now.traces], pick=shifted)


def _ghost(trace: Trace) -> Trace:
    """Pale, and broad or hollow, so that colour is not the only sign."""
    faint = trace | {"visible": True, "opacity": 0.35, "hoverinfo": "skip", "hovertemplate": None}
    faint |= {"name": "pinned", "series": f"pinned {marks.series(trace)}", "legendrank": 2000}
    if trace.get("mode") == "markers" and "marker" in trace:
        colour = marks.GREY if "line" in trace["marker"] else trace["marker"].get("color")
        hollow = {"symbol": "circle-open", "color": colour, "line": {"width": 2}}
        return faint | {"marker": hollow | {"size": trace["marker"].get("size")}, "opacity": 0.7}
    if "line" in trace:
        faint["line"] = trace["line"] | {"width": 2 * trace["line"].get("width", 2)}
    return faint
