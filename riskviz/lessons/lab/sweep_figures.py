"""A sweep's cells as a heatmap, a frontier, and error against size. A click loads a cell."""

import itertools
import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from riskviz.lessons.kit import Figure, Number, Settings, marks
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.lab import readings
from riskviz.lessons.lab.bench import Trial
from riskviz.tuning.sweep import MEASURES, Record

VIRIDIS = [(0, "#fde725"), (0.25, "#5ec962"), (0.5, "#21918c"), (0.75, "#3b528b"), (1, "#440154")]
WORST_SHOWN = 2  # times the best: poorer cells would squeeze the good ones into a corner


class Cells:
    """The records so far, averaged over seeds. A cell that diverged on any seed has no scores."""

    def __init__(
        self, swept: Sequence[Number], grid: dict[str, list[float]], records: list[Record]
    ) -> None:
        self.swept, self.grid, self.records = swept, grid, records
        self.values = list(itertools.product(*grid.values()))
        cell = np.arange(len(records)) % len(self.values)

        def mean(name: str) -> np.ndarray:
            totals = np.bincount(cell, [record[name] for record in records], len(self.values))
            counts = np.bincount(cell, minlength=len(self.values))
            return totals / np.where(counts, counts, np.nan)

        self.means = {name: mean(name) for name in MEASURES}
        self.diverged = mean("diverged") > 0
        self.scored = np.flatnonzero(np.isfinite(self.means["cvar"]))
        self.best = int(np.nanargmin(self.means["cvar"])) if len(self.scored) else None

    def settings(self, cell: int) -> Settings:
        return dict(zip(self.grid, self.values[cell], strict=True))

    @staticmethod
    def describe(swept: Sequence[Number], settings: Settings) -> str:
        return " and ".join(f"{s.label} {s.describe(settings[s.name])}" for s in swept)

    def hover(self, cell: int) -> str:
        risk, mean = (readings.number(self.means[name][cell]) for name in ("cvar", "mean_loss"))
        outcome = f"CV@R {risk}, mean {mean}" if np.isfinite(self.means["cvar"][cell]) else ""
        outcome = "diverged" if self.diverged[cell] else outcome
        return f"{self.describe(self.swept, self.settings(cell))}<br>{outcome}"


def figures(cells: Cells, trial: Trial) -> dict[str, Figure]:
    return {
        "heatmap": _heatmap(cells),
        "frontier": _frontier(cells, trial),
        "size": _size(cells, trial),
    }


def frontier(x: np.ndarray, y: np.ndarray) -> np.ndarray:
    """The points that no other beats on both x and y, from left to right."""
    order = np.lexsort((y, x))
    lowest_before = np.minimum.accumulate(np.r_[np.inf, y[order]])[:-1]
    return order[y[order] < lowest_before]


def _pick(cells: Cells, traces: Sequence[Any], trace: int, point: Any) -> Settings:
    """`traces` holds, for each trace, the cell behind each of its points."""
    behind = np.asarray(traces[trace])
    return cells.settings(behind[tuple(np.ravel(point))]) if behind.size else {}


def _heatmap(cells: Cells) -> Figure:
    across, up = [*map(len, cells.grid.values()), 1][:2]
    places = np.arange(len(cells.values)).reshape(across, up).T
    risk = cells.means["cvar"]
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
    )
    failed, best = np.flatnonzero(cells.diverged), [] if cells.best is None else [cells.best]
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
    pick = partial(_pick, cells, [places, failed, best])
    return Figure("Validation CV@R, mean over seeds", traces, x, y, pick=pick)


def _cell_axis(slider: Number, values: list[float], most: int = 7) -> dict[str, Any]:
    places = list(range(0, len(values), math.ceil(len(values) / most)))
    texts = [slider.describe(values[place]) for place in places]
    ends = -0.5, len(values) - 0.5
    return marks.axis(
        slider.label, *ends, showgrid=False, automargin=True, tickvals=places, ticktext=texts
    )


def _frontier(cells: Cells, trial: Trial) -> Figure:
    mean, risk = cells.means["mean_loss"], cells.means["cvar"]
    neutral = readings.measures(trial.neutral)
    baseline = neutral["mean_loss"], neutral["cvar"]
    titles = "Mean against CV@R", f"mean {readings.loss_name(trial)}", "CV@R"
    return _trade_off(cells, mean, risk, baseline, titles)


def _size(cells: Cells, trial: Trial) -> Figure:
    neutral = readings.measures(trial.neutral)
    error, name, its_error = cells.means["mean_loss"], "mean squared error", neutral["mean_loss"]
    if trial.bench.problem.classifies:
        error, name = 1 - cells.means["score"], "share misclassified"
        its_error = None if neutral["score"] is None else 1 - neutral["score"]
    if "max_points" in trial.bench.learner.names:
        titles = "Error against size", "dictionary points", name
        baseline = neutral["dictionary_size"], its_error
        return _trade_off(cells, cells.means["dictionary_size"], error, baseline, titles)
    # A linear model has no dictionary, so show what the first swept setting costs.
    slider, count = cells.swept[0], len(cells.values)
    values = cells.grid[slider.name]
    column = np.arange(count) // (count // len(values))
    shown, ends = _shown(cells, [error], [its_error])
    dots = _dots(cells, column, error, shown, name="cells")
    level = [-1, len(values)], [its_error] * 2
    rule = marks.line(*level, "risk-neutral", marks.RISK_NEUTRAL, dash="dash", hoverinfo="skip")
    x, y = _cell_axis(slider, values, most=4), marks.axis(name, *ends[0])
    return Figure("Error by setting", [dots, rule], x, y, pick=partial(_pick, cells, [shown, []]))


def _shown(
    cells: Cells, measures: Sequence[np.ndarray], baselines: Sequence[float | None]
) -> tuple[np.ndarray, list[tuple[float, float]]]:
    """The cells worth plotting, and the ends of an axis for each measure."""
    shown = cells.scored
    if cells.best is not None:
        risk = cells.means["cvar"]
        limit = max(WORST_SHOWN * risk[cells.best], np.median(risk[shown]))
        shown = shown[risk[shown] <= limit]
    ends = [
        readings.padded([*values[shown], *[baseline] * (baseline is not None)] or [0, 1], 0.1)
        for values, baseline in zip(measures, baselines, strict=True)
    ]
    return shown, ends


def _dots(cells: Cells, x: np.ndarray, y: np.ndarray, which: np.ndarray, **style: Any) -> Trace:
    hover = {"hovertext": [cells.hover(cell) for cell in which], "hoverinfo": "text"}
    return marks.dots(x[which], y[which], **style) | hover


def _trade_off(
    cells: Cells,
    x: np.ndarray,
    y: np.ndarray,
    baseline: tuple[Any, Any],
    titles: tuple[str, str, str],
) -> Figure:
    shown, (x_ends, y_ends) = _shown(cells, [x, y], baseline)
    edge = shown[frontier(x[shown], y[shown])]
    line = {"mode": "lines+markers", "line": {"color": marks.RISK_AWARE, "width": 1.5}}
    at = [[] if value is None else [value] for value in baseline]
    traces = [
        _dots(cells, x, y, shown, opacity=0.7),
        _dots(cells, x, y, edge, name="frontier", colour=marks.RISK_AWARE, size=8) | line,
        marks.dots(at[0], at[1], "risk-neutral", marks.RISK_NEUTRAL, symbol="diamond", size=10),
    ]
    axes = marks.axis(titles[1], *x_ends), marks.axis(titles[2], *y_ends)
    return Figure(titles[0], traces, *axes, pick=partial(_pick, cells, [shown, edge, []]))
