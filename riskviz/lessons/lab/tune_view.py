"""Tune: move the sliders, and judge the model on validation rows beside two baselines."""

from functools import partial

import numpy as np

from riskviz.lessons.kit import Challenge, Figure, Picture, Table, View, marks
from riskviz.lessons.lab import downloads, readings
from riskviz.lessons.lab.bench import Bench, Entry, Trial
from riskviz.lessons.lab.fit_figure import NOTHING, fit_figure

CHALLENGES = (
    Challenge(
        "Get CV@R 25% below risk-neutral.",
        lambda trial: _beats_neutral(trial, by=0.25),
        {"risk_weight": 1, "risk_cap": 30, "step_size": 0.015},
    ),
    Challenge(
        "Get it 10% below, on at most 20 points.",
        lambda trial: _beats_neutral(trial, by=0.1) and trial.yours.result.dictionary_size <= 20,
        {"risk_weight": 0.6, "max_points": 20, "bandwidth": 1.5},
    ),
)


def view(bench: Bench, with_challenges: bool) -> View:
    learner = bench.learner
    return View(
        name="tune",
        label="2 Tune",
        question="How much of the mean will you give for a shorter tail?",
        controls=("learner", *learner.names[: learner.on_show], "scoring_tail"),
        more=learner.names[learner.on_show :],
        grid=(*["fit losses"] * 5, *["models models"] * 2),
        run=bench.trial,
        draw=draw,
        tries=(
            f"Move {learner.sliders[0].label}, and watch the CV@R and the mean part ways.",
            "Pin a run, then change one setting. Change the seed to see how much is luck.",
            "The scoring tail only measures: training never sees it.",
        ),
        presets=learner.presets,
        challenges=CHALLENGES if with_challenges else (),
    )


def _beats_neutral(trial: Trial, by: float) -> bool:
    yours, neutral = trial.yours.result, trial.neutral.result
    return bool(yours and neutral and yours.cvar <= (1 - by) * neutral.cvar)


def draw(trial: Trial, frame: int) -> Picture:
    problem = trial.bench.problem
    sentence = "These settings gave no model."
    if result := trial.yours.result:
        sentence = (
            f"{readings.against_neutral(trial.yours, trial.neutral)} The tail is "
            f"{result.tail_rows:g} of {len(result.losses):,} rows"
            f"{', so small differences may be luck' if result.tail_rows < 30 else ''}."
        )
    records = readings.records(trial, trial.entries, "validation")
    return Picture(
        {
            "fit": fit_figure(problem, trial.yours, (trial.peer, trial.neutral)),
            "losses": _losses(trial),
            "models": _models(trial),
        },
        f"{sentence} {problem.sampling}".strip(),
        readings.scores(trial, trial.yours),
        notice=trial.notice,
        files={
            "lab_validation.csv": partial(downloads.results_csv, trial, records),
            "lab_validation.py": partial(downloads.validation_script, trial),
        },
    )


def _exceedance(entry: Entry) -> tuple[np.ndarray, np.ndarray]:
    """Losses, and the share of rows with at least that loss. Every row of the far tail is kept."""
    if entry.result is None or not readings.has_losses(entry):
        return NOTHING, NOTHING
    worst_first = np.sort(entry.result.losses)[::-1]
    ranks = np.unique(np.geomspace(1, len(worst_first), 150).round().astype(int))
    return worst_first[ranks - 1], ranks / len(worst_first)


def _losses(trial: Trial) -> Figure:
    rows = len(trial.bench.problem.validation[1])
    floor = 0.8 / rows
    traces = [
        marks.line(
            *_exceedance(entry),
            entry.name,
            **readings.style(entry),
            ghost=entry is trial.yours,
            visible=entry is not trial.peer or readings.has_losses(entry),
        )
        for entry in reversed(trial.entries)
    ]
    result = trial.yours.result
    marked = {"mean": result.mean_loss, "CV@R": result.cvar} if result else {}
    at, heights = list(marked.values()), [1.3, 0.6][: len(marked)]
    rules = np.repeat(at, 3), [y for top in heights for y in (floor, 1.3 * top, np.nan)]
    traces += [
        marks.line(*rules, "", marks.RISK_AWARE, width=1),
        marks.labels(at, heights, [f" {name}" for name in marked], position="middle right"),
    ]
    # The peer's losses depend on no slider and no seed, so they hold the axis still.
    assert trial.peer.result is not None
    widest = 3.0 if trial.bench.problem.classifies else 1.15 * trial.peer.result.losses.max() or 1
    ticks = [share for share in (1, 0.1, 0.01, 0.001) if share > floor]
    shares = {"tickvals": ticks, "ticktext": [readings.percent(share) for share in ticks]}
    return Figure(
        "Validation losses",
        traces,
        marks.axis(readings.loss_name(trial), -0.02 * widest, widest),
        marks.axis("rows with a larger loss", floor, 2, log=True, **shares),
    )


def _models(trial: Trial) -> Table:
    names = "your settings", "starting settings, risk-neutral", f"scikit-learn's {trial.peer.name}"
    rows = [
        [name, *(score.text for score in readings.scores(trial, entry))]
        for name, entry in zip(names, trial.entries, strict=True)
    ]
    header = ["model", *(score.label for score in readings.scores(trial, trial.yours))]
    return Table("", rows, header)
