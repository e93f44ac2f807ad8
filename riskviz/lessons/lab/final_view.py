"""Test: when asked, fit on every training row and score the test rows, with intervals."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from riskviz.lessons.kit import Figure, Picture, Progress, Study, Table, View, marks, words
from riskviz.lessons.lab import downloads, reporting, stream_view, sweep_view
from riskviz.lessons.lab.comparison import YOURS, Comparison, Fit, baseline_models, compare
from riskviz.lessons.lab.dataset import Dataset
from riskviz.lessons.lab.learners import Recipe

BUTTON = "Score the test rows"
INTERVALS = {"cvar": "cvar_interval", "mean_loss": "mean_interval"}
SCRIPT = """
    model.fit(data.X_train, data.y_train)
    result = riskviz.evaluate(model, data.X_test, data.y_test, scoring_tail)
    print(result)
    print("95% intervals: mean", result.mean_interval, "CV@R", result.cvar_interval)
    print("rows in the tail:", result.tail_rows)
"""


def view(dataset: Dataset, recipe: Recipe) -> View:
    ignored = (*sweep_view.OWN, *stream_view.OWN)
    return View(
        name="test",
        label="4 Test",
        question="How well does the model you chose do on rows that played no part?",
        controls=("scoring_tail",),
        more=recipe.names,
        grid=("cvar", "models"),
        run=partial(compare, dataset, recipe),
        draw=draw,
        equations=recipe.risk.equations[:1],
        study=Study(run=study, label="final fits", ignores=ignored, button=BUTTON),
        tries=(
            "Ask once, at the end. Settings changed to please these rows will score too well.",
            "The rows are shared, so two models can really differ where their intervals overlap.",
            "Download the script: it gives these same numbers, and the fitted model.",
        ),
    )


def draw(comparison: Comparison, frame: int) -> Picture:
    dataset, recipe = comparison.dataset, comparison.recipe
    values = [slider.describe(comparison.settings[slider.name]) for slider in recipe.sliders]
    header = [slider.label for slider in recipe.sliders]
    rows = len(dataset.table.y_train)
    title = f"To test: {recipe.label}"
    return Picture(
        {"cvar": _intervals(comparison, []), "models": Table(title, [values], header)},
        f"The final fit of {dataset.subject} uses all {rows:,} training rows.",
        notice=reporting.notice(comparison),
        files={"lab_test.py": partial(downloads.script, comparison, SCRIPT)},
    )


def study(tuned: Comparison) -> Iterator[Progress]:
    dataset, table = tuned.dataset, tuned.dataset.table
    models = {YOURS: tuned.recipe.model(tuned.settings)}
    models |= baseline_models(dataset, tuned.recipe, len(table.y_train))
    rows = (table.X_train, table.y_train), (table.X_test, table.y_test)
    fits: dict[str, Fit] = {}
    for name, model in models.items():
        yield Progress(len(fits), len(models))
        fits[name] = Fit.trained(name, model, *rows, tuned.tail)
    tested = replace(tuned, yours=fits.pop(YOURS), baselines=fits)
    yield Progress(len(models), len(models), _picture(tested))


def _picture(tested: Comparison) -> Picture:
    records, best = reporting.records(tested, "test"), tested.best_baseline
    for fit, record in zip(tested.fits, records, strict=True):
        for measure, interval in INTERVALS.items():
            ends = getattr(fit.result, interval, None) or (None, None)
            record[f"{measure}_low"], record[f"{measure}_high"] = ends
        record["tail_rows"] = fit.result and fit.result.tail_rows
    title = f"On {len(tested.dataset.table.y_test):,} test rows"
    if (result := tested.yours.result) and best.result:
        group = "rarest class" if tested.dataset.classifies else "tail"
        title += f", {words.number(result.tail_rows, 'd')} of them in the {group}"
        low, high = result.minus(best.result).cvar_interval or (None, None)
        records[0] |= {"best_baseline": best.name, "difference_low": low, "difference_high": high}
    return Picture(
        {"cvar": _intervals(tested, tested.fits), "models": reporting.table(tested, title)},
        reporting.verdict(tested),
        reporting.scores(tested, tested.yours, "test "),
        notice=reporting.notice(tested),
        files={"lab_test.csv": partial(downloads.results_csv, tested, records)},
    )


def _intervals(comparison: Comparison, fits: Sequence[Fit]) -> Figure:
    name = reporting.risk_name(comparison.dataset)
    results = {fit.name: (fit.result, reporting.style(fit)["colour"]) for fit in fits if fit.result}
    traces = [] if results else [marks.labels([0.5], [0], [f"Press “{BUTTON}”"])]
    for row, (model, (result, colour)) in enumerate(results.items()):
        ends = result.cvar_interval or ()
        bar = marks.line(ends, [row] * len(ends), "", colour, width=3, series="95% interval")
        dot = marks.dots([result.cvar], [row], "", colour, size=11, series="score")
        traces += [each | {"real": {"y": [model] * len(each["x"])}} for each in (bar, dot)]
    low, high = reporting.padded(np.concatenate([trace["x"] for trace in traces]))
    x = marks.axis(name, low, high, showticklabels=bool(results))
    y = reporting.named_axis("", list(results) or [""], downwards=True)
    return Figure(f"Test {name}, with 95% intervals", traces, x, y, columns=(name, "model"))
