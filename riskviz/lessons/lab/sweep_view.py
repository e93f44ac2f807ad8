"""Sweep: try a grid of one or two settings over several seeds."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

import numpy as np

from riskviz.lessons.kit import Choice, Number, Picture, Progress, Study, View, words
from riskviz.lessons.lab import downloads, reporting, stream_view
from riskviz.lessons.lab.choices import LEARNER, Choices
from riskviz.lessons.lab.comparison import Comparison, compare
from riskviz.lessons.lab.dataset import Dataset
from riskviz.lessons.lab.learners import Recipe
from riskviz.lessons.lab.sweep_figures import Cells, figures

FITS_A_REPAINT = 15
NOTHING = "nothing"

VALUES = Number(
    "sweep_values",
    "values per setting",
    7,
    "How many values to try, spread along the setting's slider.",
    3,
    20,
    step=1,
    whole=True,
)
SEEDS = Number(
    "sweep_seeds",
    "seeds per cell",
    3,
    "How many shuffles of the training rows each cell is averaged over.",
    1,
    10,
    step=1,
    whole=True,
)
OWN = ("across", "up", VALUES.name, SEEDS.name)  # the settings that only this view reads


def choose(recipe: Recipe, choices: Choices) -> list[Number]:
    """The one or two sliders to sweep."""
    labels = {slider.name: slider.label for slider in recipe.sliders}
    across = Choice("across", "sweep across", recipe.names[0], "The setting to vary.", labels)
    first = choices.ask(across, LEARNER)
    second = next(name for name in labels if name != first)
    up = Choice("up", "and up", second, "A second setting to vary.", labels | {NOTHING: NOTHING})
    chosen = dict.fromkeys([first, choices.ask(up, LEARNER)])
    choices.ask(VALUES)
    choices.ask(SEEDS)
    return [slider for name in chosen for slider in recipe.sliders if slider.name == name]


def view(dataset: Dataset, recipe: Recipe, swept: list[Number]) -> View:
    names = [slider.name for slider in swept]
    ignored = (*names, *stream_view.OWN)
    return View(
        name="sweep",
        label="3 Sweep",
        question="Which settings are best, and what does each cost?",
        controls=("learner", "risk", "training", *OWN, *names),
        more=["scoring_tail", *(name for name in recipe.names if name not in names)],
        grid=("heatmap frontier",),
        run=partial(compare, dataset, recipe),
        draw=partial(draw, swept),
        equations=recipe.risk.equations[:1],
        study=Study(
            run=partial(study, swept), label="sweep", ignores=ignored, button="Run the sweep"
        ),
        tries=(
            "Click a cell or a point to load its settings, then look at them in Tune.",
            "No point on the frontier is beaten on both the mean and the tail.",
            "Sweep the step size to find where training diverges.",
        ),
    )


def _plan(swept: list[Number], comparison: Comparison) -> tuple[dict[str, list[float]], range]:
    """The values to try for each setting, and the seeds."""
    settings, grid = comparison.settings, {}
    for slider in swept:
        stops = slider.stops()
        places = np.linspace(0, len(stops) - 1, settings[VALUES.name]).round().astype(int)
        grid[slider.name] = [stops[place] for place in np.unique(places)]
    return grid, range(settings["seed"], settings["seed"] + settings[SEEDS.name])


def draw(swept: list[Number], comparison: Comparison, frame: int) -> Picture:
    grid, seeds = _plan(swept, comparison)
    ending = f"""
        grid = {grid!r}
        options = dict(seeds={seeds!r}, scoring_tail=scoring_tail)
        result = riskviz.sweep(model, grid, train, validation, **options)
        print(result.to_string())
    """
    return Picture(
        figures(Cells(swept, grid, []), comparison),
        f"Predicting {comparison.dataset.subject}. After a sweep, click a cell for its scores.",
        reporting.scores(comparison, comparison.yours),
        notice=reporting.notice(comparison),
        files={"lab_sweep.py": partial(downloads.script, comparison, ending)},
    )


def study(swept: list[Number], comparison: Comparison) -> Iterator[Progress]:
    from riskviz.tuning.sweep import start_sweep  # loads scikit-learn

    dataset, (grid, seeds) = comparison.dataset, _plan(swept, comparison)
    model = comparison.recipe.model(comparison.settings)
    rows = dataset.train, dataset.validation
    records = []
    # One fit at a time leaves the other cores to the sliders, and to other visitors.
    total, fits = start_sweep(model, grid, *rows, seeds, comparison.tail, n_jobs=1)
    with closing(fits):
        for done, record in enumerate(fits, start=1):
            records.append(record)
            is_due = done % FITS_A_REPAINT == 0 or done == total
            shown = _picture(Cells(swept, grid, records), comparison, total) if is_due else None
            yield Progress(done, total, shown)


def _picture(cells: Cells, comparison: Comparison, total: int) -> Picture:
    done, dataset = len(cells.records), comparison.dataset
    sentence = f"After {done:,} of {total:,} fits, the" if done < total else "In the sweep, the"
    if (best := cells.best) is None:
        sentence = "No cell so far has a result. Lower the step size, or sweep it."
    else:
        sentence += (
            f" lowest {reporting.risk_name(dataset)} (★) is "
            f"{words.number(cells.means['cvar'][best], '.4g')}, at {cells.describe(best)}."
        )
        if count := int(cells.failed.sum()):
            sentence += f" Cells that diverged or learnt nothing (×): {count}."
    held = comparison.recipe.arguments(comparison.settings)
    del held["random_state"]
    rows = [held | record for record in cells.records]
    return Picture(
        figures(cells, comparison),
        f"{sentence} {dataset.sampling}".strip(),
        files={"lab_sweep.csv": partial(downloads.results_csv, comparison, rows)},
    )
