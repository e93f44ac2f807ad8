"""The palette, and plotly traces and axes in the house style, as plain dicts.

Names and axis titles are escaped here. `ghost=True` leaves a mark behind when a run is pinned.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from riskviz.lessons.kit.picture import Trace, plain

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
        **({"exponentformat": "power"} if log else {}),
        **({"dtick": math.ceil((ends[1] - ends[0]) / 6)} if log and high >= 30 * low else {}),
        **more,
    }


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


def band(
    x: ArrayLike,
    low: ArrayLike,
    high: ArrayLike,
    name: str = "",
    colour: str = BLUE,
    *,
    opacity: float = 0.2,
) -> Trace:
    """The area between two curves."""
    x, low, high = np.broadcast_arrays(x, low, high)
    outline = np.r_[x, x[::-1]], np.r_[low, high[::-1]]
    fill = {"fill": "toself", "fillcolor": faded(colour, opacity), "hoverinfo": "skip"}
    return _trace(*outline, name, False, mode="lines", line={"width": 0}, **fill)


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
