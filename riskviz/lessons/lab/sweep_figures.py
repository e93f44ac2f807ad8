"""A sweep's cells as a heatmap and as a frontier. A click loads a cell."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from riskviz.lessons.kit import Figure, Number, Settings, marks, words
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.lab import reporting
from riskviz.lessons.lab.comparison import NEUTRAL, Comparison

VIRIDIS = [(0, "#fde725"), (0.25, "#5ec962"), (0.5, "#21918c"), (0.75, "#3b528b"), (1, "#440154")]
WORST_SHOWN = 2  # times the best: poorer cells would squeeze the good ones into a corner


class Cells:
    """The records so far, averaged over seeds. A cell that failed on any seed has no scores."""

    def __init__(
        self, swept: Sequence[Number], grid: dict[str, list[float]], records: list[dict[str, Any]]
    ) -> None:
        self.swept, self.grid, self.records = swept, grid, records
        self.values = list(itertools.product(*grid.values()))
        cell = np.arange(len(records)) % len(self.values)
        total = partial(np.bincount, cell, minlength=len(self.values))
        self.failed = total([r["diverged"] or r["dictionary_size"] == 0 for r in records]) > 0
        counts = np.where(self.failed | (total() == 0), np.nan, total())
        self.means = {
            name: total([record[name] for record in records]) / counts
            for name in reporting.MEASURES
        }
        self.scored = np.flatnonzero(np.isfinite(self.means["cvar"]))
        self.best = int(np.nanargmin(self.means["cvar"])) if len(self.scored) else None

    def settings(self, cell: int) -> Settings:
        return dict(zip(self.grid, self.values[cell], strict=True))

    def describe(self, cell: int) -> str:
        settings = self.settings(cell)
        return " and ".join(f"{s.label} {s.describe(settings[s.name])}" for s in self.swept)

    def hover(self, cell: int) -> str:
        risk, mean = (words.number(self.means[name][cell], ".4g") for name in ("cvar", "mean_loss"))
        size = self.means["dictionary_size"][cell]
        points = f", {size:.0f} points" if size > 0 else ""
        return f"{self.describe(cell)}<br>tail {risk}, mean {mean}{points}"


def figures(cells: Cells, comparison: Comparison) -> dict[str, Figure]:
    risk = reporting.risk_name(comparison.dataset)
    return {"heatmap": _heatmap(cells, risk), "frontier": _trade_off(cells, comparison, risk)}


def frontier(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The points that no other beats on both x and y, from left to right."""
    order = np.lexsort((y, x))
    lowest_before = np.minimum.accumulate(np.r_[np.inf, y[order]])[:-1]
    return order[y[order] < lowest_before]


def _pick(cells: Cells, traces: Sequence[Any], trace: int, point: Any) -> Settings:
    """`traces` holds, for each trace, the cell behind each of its points."""
    behind = np.asarray(traces[trace])
    return cells.settings(behind[tuple(np.ravel(point))]) if behind.size else {}


def _heatmap(cells: Cells, name: str) -> Figure:
    x_values, y_values = [*cells.grid.values(), [math.nan]][:2]
    across, up = len(x_values), len(y_values)
    places, risk = np.arange(len(cells.values)).reshape(across, up).T, cells.means["cvar"]
    low, high = 0.0, 1.0
    if cells.best is not None:
        low = float(risk[cells.best])
        high = min(float(np.quantile(risk[cells.scored], 0.9)), WORST_SHOWN * low or np.inf)
    heat = marks.shading(
        range(across),
        range(up),
        risk[places],
        VIRIDIS,
        low,
        max(high, 1.001 * low) or 1,
        smooth=False,
        showscale=cells.best is not None,
        colorbar={"thickness": 10, "outlinewidth": 0, "xpad": 4},
        hovertext=[[cells.hover(cell) for cell in row] for row in places],
        hoverinfo="text",
        xgap=1,
        ygap=1,
        series="cells",
        real={"x": x_values, "y": y_values},
    )
    failed, best = np.flatnonzero(cells.failed), [] if cells.best is None else [cells.best]
    middle = "middle center"
    traces = [
        heat,
        marks.labels(*np.divmod(failed, up), "×" * len(failed), marks.INK, middle),
        marks.labels(*np.divmod(best, up), "★" * len(best), "#000000", middle),
    ]
    if not cells.records:
        centre = [(across - 1) / 2], [(up - 1) / 2]
        traces[2] = marks.labels(*centre, ["Press “Run the sweep”"], marks.INK, middle)
    axes = [_cell_axis(slider, cells.grid[slider.name]) for slider in cells.swept]
    x, y = [*axes, marks.axis("", -0.5, 0.5, visible=False)][:2]
    columns = *[*cells.grid, "nothing"][:2], name
    pick = partial(_pick, cells, [places, failed, best])
    return Figure(f"Validation {name}, mean over seeds", traces, x, y, columns=columns, pick=pick)


def _cell_axis(slider: Number, values: list[float]) -> dict[str, Any]:
    every = math.ceil(len(values) / 7)
    texts = ["" if place % every else slider.describe(v) for place, v in enumerate(values)]
    return reporting.named_axis(slider.label, texts)


def _trade_off(cells: Cells, comparison: Comparison, name: str) -> Figure:
    mean, risk, shown = cells.means["mean_loss"], cells.means["cvar"], cells.scored
    if cells.best is not None:
        shown = shown[risk[shown] <= max(WORST_SHOWN * risk[cells.best], np.median(risk[shown]))]
    edge = shown[frontier(mean[shown], risk[shown])]

    def dots(which: np.ndarray, **style: Any) -> Trace:
        hover = {"hovertext": [cells.hover(cell) for cell in which], "hoverinfo": "text"}
        return marks.dots(mean[which], risk[which], **style) | hover

    line = {"mode": "lines+markers", "line": {"color": marks.RISK_AWARE, "width": 1.5}}
    neutral = comparison.baselines[NEUTRAL].result
    at_x, at_y = ([neutral.mean_loss], [neutral.cvar]) if neutral else ([], [])
    traces = [
        dots(shown, opacity=0.7, series="cells"),
        dots(edge, name="frontier", colour=marks.RISK_AWARE, size=8) | line,
        marks.dots(at_x, at_y, NEUTRAL, marks.RISK_NEUTRAL, symbol="diamond", size=10),
    ]
    loss = reporting.loss_name(comparison.dataset)
    x = marks.axis(loss, *reporting.padded([*mean[shown], *at_x] or [0], 0.1))
    y = marks.axis(name, *reporting.padded([*risk[shown], *at_y] or [0], 0.1))
    pick = partial(_pick, cells, [shown, edge, []])
    return Figure("The mean against the tail", traces, x, y, pick=pick)
