"""The palette, and plotly traces and axes in the house style, as plain dicts.

Names and axis titles are escaped here. `ghost=True` leaves a mark behind when a run is pinned.

A figure's CSV lists each mark that has a `name`, which the legend shows too, or a `series`, which
it does not. Where x, y or z are only places to draw at, `real={"y": ...}` gives what they mean.
"""

import html
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.kit.words import plain

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY = (
    "#0072b2",
    "#d55e00",
    "#009e73",
    "#e69f00",
    "#cc79a7",
    "#56b4e9",
)
INK = "#1c2230"  # turns light on a dark page
GREY = "#848b99"
RISK_AWARE, RISK_NEUTRAL = BLUE, VERMILION
CLASS_COLOURS = (BLUE, ORANGE, GREEN, PURPLE, VERMILION, SKY)
CLASS_SYMBOLS = ("circle", "square", "diamond", "triangle-up", "x", "triangle-down")
FINE_TICKS = {"dtick": "D2", "tickformat": ",~r"}  # By itself, plotly would label 20 as "2".


def faded(colour: str, opacity: float) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def axis(title: str, low: float, high: float, *, log: bool = False, **more: Any) -> dict[str, Any]:
    """An axis that stays still from `low` to `high`."""
    ends = [math.log10(low), math.log10(high)] if log else [float(low), float(high)]
    return {
        "title": {"text": plain(title)},
        "type": "log" if log else "linear",
        "range": ends,
        "gridcolor": faded(GREY, 0.18),
        "zeroline": False,
        **(_log_ticks(ends[1] - ends[0]) if log else {}),
        **more,
    }


def size_axis(limit: int) -> dict[str, Any]:
    """For a dictionary. On a log scale, ten points show as clearly as the `limit`."""
    return axis("points", 1, 1.2 * limit, log=True, tickvals=[1, 3, 10, 30, 100])


def _log_ticks(decades: float) -> dict[str, Any]:
    powers = {"dtick": math.ceil(decades / 6), "exponentformat": "power"}
    return FINE_TICKS if decades < 1.5 else powers


def series(trace: Trace) -> str:
    """The mark's name in a CSV, or nothing if it only decorates."""
    return trace.get("series") or html.unescape(trace.get("name", ""))


def within(trace: Trace, **axes: dict[str, Any]) -> Trace:
    """The mark with each point that lies beyond the axis `x` or `y` drawn at its edge."""
    moved = {key: np.clip(trace[key], *_edges(axis)) for key, axis in axes.items()}
    return trace | moved | {"real": {key: trace[key] for key in axes} | trace.get("real", {})}


def off_scale(trace: Trace) -> Trace:
    """A word beside each point that `within` moved, so that it is not read at its place."""
    moved = np.any([trace[key] != trace["real"].get(key, trace[key]) for key in "xy"], axis=0)
    x, y = trace["x"][moved], trace["y"][moved]
    return labels(x, y, ["off the scale\N{EM SPACE}"] * len(x), position="bottom left")


def _edges(axis: dict[str, Any]) -> np.ndarray:
    """The outermost values at which a marker shows whole."""
    ends = np.interp([0.02, 0.98], [0, 1], axis["range"])
    return 10**ends if axis["type"] == "log" else ends


def _trace(x: ArrayLike, y: ArrayLike, name: str, ghost: bool, **style: Any) -> Trace:
    return {
        "type": "scatter",
        "x": np.asarray(x, dtype=float),
        "y": np.asarray(y, dtype=float),
        "name": plain(name),
        "showlegend": bool(name),
        **({"meta": "ghost"} if ghost else {}),
        **style,
    }


def line(
    x: ArrayLike,
    y: ArrayLike,
    name: str = "",
    colour: str = INK,
    *,
    dash: str = "solid",
    width: float = 2.5,
    shape: str = "linear",
    ghost: bool = False,
    **more: Any,
) -> Trace:
    """A line, broken wherever `x` or `y` is NaN. `shape="hv"` draws steps."""
    style = {"color": colour, "dash": dash, "width": width, "shape": shape}
    return _trace(x, y, name, ghost, mode="lines", line=style, **more)


def dots(
    x: ArrayLike,
    y: ArrayLike,
    name: str = "",
    colour: str = GREY,
    *,
    symbol: str = "circle",
    size: float = 6,
    opacity: float = 1,
    ghost: bool = False,
    **more: Any,
) -> Trace:
    marker = {"color": colour, "symbol": symbol, "size": size, "opacity": opacity}
    return _trace(x, y, name, ghost, mode="markers", marker=marker, **more)


def dictionary_dots(x: ArrayLike, y: ArrayLike, name: str = "dictionary", **more: Any) -> Trace:
    """Bold black dots, ringed in white so that they show on any ground."""
    trace = dots(x, y, name, "#000000", size=10, **more)
    trace["marker"]["line"] = {"color": "#ffffff", "width": 1.5}
    return trace


def added_points(points: ArrayLike, *, by_class: bool = False) -> Trace:
    """The (x, y, label) that a visitor added: stars, or large marks of their classes."""
    x, y, labels = np.reshape(points, (-1, 3)).T
    trace = dots(x, y, "added" if len(x) else "", PURPLE, symbol="star", size=15)
    trace["marker"]["line"] = {"color": INK, "width": 1.5}
    if by_class:
        trace["marker"]["color"] = np.take(CLASS_COLOURS, labels.astype(int)).tolist()
        trace["marker"]["symbol"] = np.take(CLASS_SYMBOLS, labels.astype(int)).tolist()
    return trace


def no_result(x: ArrayLike, y_axis: dict[str, Any], /, **real: Any) -> Trace:
    """Runs that stopped or learnt nothing: grey crosses along the top, unlike any score."""
    top = np.full(np.shape(x), _edges(y_axis)[1])
    name = "no result" if len(top) else ""
    return dots(x, top, name, GREY, symbol="x", size=8, real={"y": top * np.nan, **real})


def band(
    x: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    name: str = "",
    colour: str = BLUE,
    *,
    opacity: float = 0.2,
    **more: Any,
) -> Trace:
    """The area between two curves. Its CSV runs along the lower, and back along the upper."""
    x, low, high = np.broadcast_arrays(x, low, high)
    outline = np.r_[x, x[::-1]], np.r_[low, high[::-1]]
    fill = {"fill": "toself", "fillcolor": faded(colour, opacity), "hoverinfo": "skip"}
    return _trace(
        outline[0], outline[1], name, False, mode="lines", line={"width": 0}, **fill, **more
    )


def labels(
    x: ArrayLike,
    y: ArrayLike,
    texts: Sequence[str],
    colour: str = INK,
    position: str = "top center",
) -> Trace:
    """Words on the plot. They draw faster than plotly's annotations."""
    words = {"text": [plain(text) for text in texts], "textposition": position}
    return _trace(x, y, "", False, mode="text", textfont={"color": colour}, **words)


def shading(
    x: ArrayLike,
    y: ArrayLike,
    z: ArrayLike,
    scale: Sequence[tuple[float, str]],
    low: float,
    high: float,
    *,
    smooth: bool = True,
    **more: Any,
) -> Trace:
    """`z[row, column]` on an evenly spaced grid, coloured by `scale` from `low` to `high`."""
    return {
        "type": "heatmap",
        "x": np.asarray(x, dtype=float),
        "y": np.asarray(y, dtype=float),
        "z": np.asarray(z, dtype=float),
        "colorscale": [list(stop) for stop in scale],
        "zmin": low,
        "zmax": high,
        "zsmooth": "fast" if smooth else False,
        "showscale": False,
        **more,
    }
