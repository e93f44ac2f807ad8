"""Tune: move the sliders, and judge the model on validation rows beside its baselines."""

from functools import partial

import numpy as np

from riskviz.lessons.kit import Figure, Picture, View, marks
from riskviz.lessons.lab import downloads, exercises, reporting
from riskviz.lessons.lab.comparison import BOOSTING, NEUTRAL, Comparison, Fit, compare
from riskviz.lessons.lab.dataset import Dataset
from riskviz.lessons.lab.fit_figure import NOTHING, fit_figure
from riskviz.lessons.lab.learners import Recipe

SCRIPT = """
    result = riskviz.evaluate(model.fit(*train), *validation, scoring_tail)
    print(result)
"""


def view(dataset: Dataset, recipe: Recipe) -> View:
    is_opening = exercises.apply_to(dataset, recipe)
    return View(
        name="tune",
        label="2 Tune",
        question="How much of the mean will you give for a shorter tail?",
        controls=(*recipe.controls, "scoring_tail"),
        more=[name for name in recipe.names if name not in recipe.controls],
        grid=("fit models",)
        if dataset.classifies
        else (*["fit losses"] * 3, *["models models"] * 2),
        run=partial(compare, dataset, recipe),
        draw=draw,
        equations=recipe.risk.equations[: None if "step_size" in recipe.names else 1],
        slider=(recipe.names[0], ()),
        tries=(
            f"Move “{recipe.sliders[0].label}”, and compare the tail with the mean.",
            "Compare the two kinds of training. Steps can stop well short of the optimum.",
            "Tuning flatters these scores. Test gives the honest ones.",
        ),
        presets=recipe.presets,
        challenges=[exercises.CHALLENGE] if is_opening else (),
        predictions=[exercises.PREDICTION] if is_opening else (),
    )


def draw(comparison: Comparison, frame: int) -> Picture:
    dataset, yours = comparison.dataset, comparison.yours
    others = [fit for fit in comparison.fits if fit.name in (BOOSTING, NEUTRAL)]
    panels = {"fit": fit_figure(dataset, dataset.validation, yours, others)}
    if not dataset.classifies:
        panels["losses"] = _losses(comparison, [*others, yours])
    records = reporting.records(comparison, "validation")
    return Picture(
        {**panels, "models": reporting.table(comparison, "")},
        f"Predicting {dataset.subject}. {reporting.verdict(comparison)} {dataset.sampling}".strip(),
        reporting.scores(comparison, yours),
        notice=reporting.notice(comparison),
        files={
            "lab_validation.csv": partial(downloads.results_csv, comparison, records),
            "lab_validation.py": partial(downloads.script, comparison, SCRIPT),
        },
    )


def _exceedance(fit: Fit) -> tuple[np.ndarray, np.ndarray]:
    """Losses, and the share of rows with at least that loss. Every row of the far tail is kept."""
    if fit.result is None:
        return NOTHING, NOTHING
    worst_first = np.sort(fit.result.losses)[::-1]
    ranks = np.unique(np.geomspace(1, len(worst_first), 80).round().astype(int))
    return worst_first[ranks - 1], ranks / len(worst_first)


def _losses(comparison: Comparison, fits: list[Fit]) -> Figure:
    floor = 0.8 / len(comparison.dataset.validation[1])
    traces = [marks.line(*_exceedance(fit), fit.name, **reporting.style(fit)) for fit in fits]
    # The baselines depend on no slider and no seed, so they hold the axis still.
    widest = 1.15 * max(trace["x"].max(initial=0) for trace in traces[:-1]) or 1
    traces += [
        marks.line([0, widest], [comparison.tail] * 2, "", marks.GREY, width=1),
        marks.labels([widest], [comparison.tail], ["the tail "], position="bottom left"),
    ]
    ticks = [share for share in (1, 0.1, 0.01, 0.001) if share > floor]
    shares = {"tickvals": ticks, "tickformat": "~%"}
    return Figure(
        "Validation losses",
        traces,
        marks.axis("squared error", -0.02 * widest, widest),
        marks.axis("rows with a larger loss", floor, 1.3, log=True, **shares),
    )
