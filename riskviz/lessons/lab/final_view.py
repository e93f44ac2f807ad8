"""Test: when asked, fit on every training row and score the test rows, with intervals."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from riskviz.lessons.kit import Figure, Picture, Progress, Study, Table, View, marks
from riskviz.lessons.lab import downloads, readings
from riskviz.lessons.lab.bench import NEUTRAL, YOURS, Bench, Entry, Trial
from riskviz.lessons.lab.learners import PEERS

BUTTON = "Score the test rows"
SHORT_TAIL = 30  # rows, below which the interval misses noticeably more than 5% of the time
INTERVALS = {"cvar": "cvar_interval", "mean_loss": "mean_interval"}


def view(bench: Bench) -> View:
    return View(
        name="test",
        label="4 Test",
        question="How well does the model you chose do on rows that played no part?",
        controls=("scoring_tail",),
        more=bench.learner.names,
        grid=("cvar mean_loss", "cvar mean_loss", "models models"),
        run=bench.trial,
        draw=draw,
        study=Study(run=study, label="final fits", button=BUTTON),
        tries=(
            "Ask once, at the end. Settings changed to please these rows will score too well.",
            "Wide intervals mean few rows in the tail. A larger scoring tail rests on more.",
            "Download the script: it gives these same numbers, and the fitted model.",
        ),
    )


def draw(trial: Trial, frame: int) -> Picture:
    table, learner = trial.bench.problem.table, trial.bench.learner
    rows = [
        [slider.label, slider.describe(trial.settings[slider.name])] for slider in learner.sliders
    ]
    header, values = zip(*rows, strict=True)
    settings = Table(f"The settings to test: {learner.estimator.__name__}", [values], header)
    validation = readings.number(readings.measures(trial.yours)["cvar"])
    return Picture(
        {**_figures(trial, []), "models": settings},
        f"The final fit uses all {len(table.y_train):,} training rows."
        + f" On validation rows your CV@R was {validation}." * bool(trial.yours.result),
        notice=trial.notice,
    )


def study(trial: Trial) -> Iterator[Progress]:
    bench, table = trial.bench, trial.bench.problem.table
    models = {
        YOURS: bench.learner.model(trial.settings),
        NEUTRAL: bench.neutral_model(trial.settings["seed"]),
    }
    # A support vector machine would take hours on a large table.
    if bench.learner.peer == "Ridge" or not bench.problem.is_sampled:
        models[bench.learner.peer] = PEERS[bench.learner.peer]()
    rows = (table.X_train, table.y_train), (table.X_test, table.y_test)
    entries: list[Entry] = []
    for name, model in models.items():
        yield Progress(len(entries), len(models))
        entries.append(Entry.fitted(name, model, *rows, trial.tail))
    yield Progress(len(entries), len(models), _picture(trial, entries))


def _intervals(entry: Entry) -> dict[str, tuple[float, float] | None]:
    known = readings.has_losses(entry)
    return {m: getattr(entry.result, name) if known else None for m, name in INTERVALS.items()}


def _span(interval: tuple[float, float]) -> str:
    return " to ".join(map(readings.number, interval))


def _picture(trial: Trial, entries: Sequence[Entry]) -> Picture:
    yours = entries[0]
    records = readings.records(trial, entries, "test")
    rows = []
    for entry, record in zip(entries, records, strict=True):
        cells = [score.text for score in readings.scores(trial, entry)]
        for place, (measure, interval) in enumerate(_intervals(entry).items()):
            cells[place] += f" ({_span(interval)})" if interval else ""
            record[f"{measure}_low"], record[f"{measure}_high"] = interval or (None, None)
        record["tail_rows"] = entry.result and entry.result.tail_rows
        rows.append([entry.name, *cells])
    scores = readings.scores(trial, yours, "test ")
    header = ["model", *(score.label for score in scores)]
    return Picture(
        {
            **_figures(trial, entries),
            "models": Table("Test scores, with 95% intervals", rows, header),
        },
        _sentence(yours),
        scores,
        notice=Trial(trial.bench, trial.settings, yours, trial.neutral, trial.peer).notice,
        files={
            "lab_test.csv": partial(downloads.results_csv, trial, records),
            "lab_test.py": partial(downloads.final_script, trial),
        },
    )


def _sentence(yours: Entry) -> str:
    if (result := yours.result) is None:
        return "The final fit diverged."
    tail = f"{result.tail_rows:,.10g} of the {len(result.losses):,} test rows"
    text = f"On test rows it is {readings.number(result.cvar)}"
    if (interval := result.cvar_interval) is None:
        return f"{text}. The tail is {tail}: too short or too even to give an interval."
    caution = ", so few that the interval may be too narrow" * (result.tail_rows < SHORT_TAIL)
    return f"{text}, with a 95% interval of {_span(interval)}. The tail is {tail}{caution}."


def _figures(trial: Trial, entries: Sequence[Entry]) -> dict[str, Figure]:
    titles = f"CV@R of the worst {readings.percent(trial.tail)}", "Mean loss"
    entries = [entry for entry in entries if readings.has_losses(entry)]
    y = marks.axis("", max(len(entries), 1) - 0.6, -0.7, visible=False)
    figures = {}
    for measure, title in zip(INTERVALS, titles, strict=True):
        traces = [marks.labels([0.5], [0], [f"Press “{BUTTON}”"])] * (not entries)
        for row, entry in enumerate(entries):
            value, colour = getattr(entry.result, measure), readings.style(entry)["colour"]
            ends = _intervals(entry)[measure] or (value, value)
            traces += [
                marks.line(ends, [row, row], "", colour, width=3),
                marks.dots([value], [row], "", colour, size=11),
                marks.labels([value], [row - 0.1], [entry.name]),
            ]
        ends = readings.padded(np.concatenate([trace["x"] for trace in traces]), 0.15)
        x = marks.axis(readings.loss_name(trial), *ends, showticklabels=bool(entries))
        figures[measure] = Figure(f"{title}, on test rows", traces, x, y)
    return figures
