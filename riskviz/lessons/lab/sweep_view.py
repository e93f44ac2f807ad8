"""Sweep: try a grid of one or two settings over several seeds."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

import numpy as np

from riskviz.lessons.kit import Number, Picture, Progress, Study, View
from riskviz.lessons.lab import downloads, readings
from riskviz.lessons.lab.bench import Bench, Trial
from riskviz.lessons.lab.sweep_figures import Cells, figures
from riskviz.tuning.sweep import Plan, Record

FITS_A_REPAINT = 15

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


def view(bench: Bench, swept: tuple[Number, ...]) -> View:
    names = [slider.name for slider in swept]
    return View(
        name="sweep",
        label="3 Sweep",
        question="Which settings are best, and what does each cost?",
        controls=("learner", "across", "up", VALUES.name, SEEDS.name, *names),
        more=["scoring_tail", *(name for name in bench.learner.names if name not in names)],
        grid=("heatmap heatmap heatmap frontier frontier size size",),
        run=bench.trial,
        draw=partial(draw, swept),
        study=Study(
            run=partial(study, swept), label="sweep", ignores=names, button="Run the sweep"
        ),
        tries=(
            "Click a cell or a point to load its settings, then look at them in Tune.",
            "No point on the frontier is beaten on both the mean and the CV@R.",
            "Sweep the step size to find where training diverges.",
        ),
    )


def _grid(swept: tuple[Number, ...], trial: Trial) -> dict[str, list[float]]:
    grid = {}
    for slider in swept:
        stops = slider.stops()
        places = np.linspace(0, len(stops) - 1, trial.settings[VALUES.name]).round().astype(int)
        grid[slider.name] = [stops[place] for place in np.unique(places)]
    return grid


def draw(swept: tuple[Number, ...], trial: Trial, frame: int) -> Picture:
    return Picture(
        figures(Cells(swept, _grid(swept, trial), []), trial),
        "The scores are for the sliders' settings.",
        readings.scores(trial, trial.yours),
        notice=trial.notice,
    )


def study(swept: tuple[Number, ...], trial: Trial) -> Iterator[Progress]:
    problem, settings, grid = trial.bench.problem, trial.settings, _grid(swept, trial)
    seeds = range(settings["seed"], settings["seed"] + settings[SEEDS.name])
    model = trial.bench.learner.model(settings)
    plan = Plan.checked(model, grid, problem.train, problem.validation, seeds, trial.tail)
    records: list[Record] = []
    # One fit at a time leaves the other cores to the sliders, and to other visitors.
    with closing(plan.run(n_jobs=1)) as fits:
        for done, record in enumerate(fits, start=1):
            records.append(record)
            is_due = done % FITS_A_REPAINT == 0 or done == len(plan)
            picture = _picture(Cells(swept, grid, records), trial, seeds) if is_due else None
            yield Progress(done, len(plan), picture)


def _picture(cells: Cells, trial: Trial, seeds: range) -> Picture:
    done, total = len(cells.records), len(cells.values) * len(seeds)
    sentence = f"After {done:,} of {total:,} fits, the" if done < total else "In the sweep, the"
    if (best := cells.best) is None:
        sentence = "Every cell so far diverged. Lower the step size, or sweep it."
    else:
        sentence += (
            f" lowest CV@R (★) is {readings.number(cells.means['cvar'][best])}, at "
            f"{Cells.describe(cells.swept, cells.settings(best))}."
        )
        if count := int(cells.diverged.sum()):
            sentence += f" Cells that diverged (×): {count}."
    held = trial.bench.learner.arguments(trial.settings)
    del held["random_state"]
    rows = [held | record for record in cells.records]
    return Picture(
        figures(cells, trial),
        f"{sentence} {trial.bench.problem.sampling}".strip(),
        files={
            "lab_sweep.csv": partial(downloads.results_csv, trial, rows),
            "lab_sweep.py": partial(downloads.sweep_script, trial, cells.grid, seeds),
        },
    )
