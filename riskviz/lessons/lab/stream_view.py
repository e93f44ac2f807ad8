"""Stream: the same settings learning from one pass, a few rows at a time, by `partial_fit`."""

import copy
from dataclasses import dataclass
from functools import partial

import numpy as np

from riskviz.learn.errors import DivergenceError
from riskviz.lessons.kit import Figure, Picture, Settings, View, marks
from riskviz.lessons.lab import readings
from riskviz.lessons.lab.bench import YOURS, Bench, Entry, Trial
from riskviz.lessons.lab.fit_figure import fit_figure
from riskviz.tuning.evaluation import evaluate

FRAMES = 16


@dataclass(frozen=True)
class Stream:
    seen: np.ndarray  # (frames,) rows learnt so far
    trials: list[Trial]  # one a frame


def view(bench: Bench) -> View:
    learner = bench.learner
    return View(
        name="stream",
        label="Stream",
        question="How many rows does it take to learn this, seeing each only once?",
        controls=("learner", *learner.names[: learner.on_show], "scoring_tail"),
        more=[name for name in learner.names[learner.on_show :] if name != "n_passes"],
        grid=("fit progress",),
        run=partial(run, bench),
        draw=draw,
        frames=FRAMES,
        frame_rate=5,
        tries=(
            "Press play to watch the fit form.",
            "The step size starts out chosen for several passes. If one falls short, raise it.",
        ),
        presets=learner.presets,
    )


def run(bench: Bench, settings: Settings) -> Stream:
    problem, model = bench.problem, bench.learner.model(settings)
    X, y = problem.train
    order = np.random.default_rng(settings["seed"]).permutation(len(y))
    if not problem.shuffle:
        order.sort()
    seen = np.geomspace(min(8, len(y) / 2), len(y), FRAMES).round().astype(int)
    classes = {"classes": np.unique(y)} if problem.classifies else {}
    entries: list[Entry] = []
    try:
        for rows in np.split(order, seen[:-1]):
            if len(rows):
                model.partial_fit(X[rows], y[rows], **classes)
            result = evaluate(model, *problem.validation, settings["scoring_tail"])
            entries.append(Entry(YOURS, copy.deepcopy(model), result))
    except DivergenceError as error:
        entries += [Entry(YOURS, None, None, str(error))] * (FRAMES - len(entries))
    baselines = bench.baselines(settings)
    return Stream(seen, [Trial(bench, settings, entry, *baselines) for entry in entries])


def draw(stream: Stream, frame: int) -> Picture:
    trial, seen = stream.trials[frame], stream.seen
    problem = trial.bench.problem
    comparison = readings.against_neutral(trial.yours, trial.neutral)
    sentence = f"{seen[frame]:,} rows, each seen once by partial_fit. " + comparison.replace(
        "the risk-neutral model", "Tune's risk-neutral model"
    )
    return Picture(
        {"fit": fit_figure(problem, trial.yours), "progress": _progress(stream, frame)},
        f"{sentence if comparison else 'These settings gave no model.'} {problem.sampling}".strip(),
        readings.scores(trial, trial.yours),
        notice=trial.notice,
        moment=f"row {seen[frame]:,} of {seen[-1]:,}",
    )


def _progress(stream: Stream, frame: int) -> Figure:
    first, seen = stream.trials[0], stream.seen
    traces = []
    for measure, name, dash in (("cvar", "CV@R", "solid"), ("mean_loss", "mean", "dot")):
        values = [getattr(t.yours.result, measure, np.nan) for t in stream.trials[: frame + 1]]
        level = [getattr(first.neutral.result, measure, np.nan)] * 2
        traces += [
            marks.line(seen[: frame + 1], values, name, marks.RISK_AWARE, dash=dash, ghost=True),
            marks.line(seen[[0, -1]], level, "", marks.RISK_NEUTRAL, dash="dash", width=1.5),
        ]
    traces[-1] |= {"name": "risk-neutral, in Tune", "showlegend": True}
    problem = first.bench.problem
    assert first.peer.result is not None
    floor, ceiling = 0.02, 5.0
    if not problem.classifies:
        spread = float(np.var(problem.validation[1])) or 1.0
        floor, ceiling = max(first.peer.result.mean_loss, 1e-6 * spread) / 3, 20 * spread
    return Figure(
        "Validation loss while learning",
        traces,
        marks.axis(
            "rows seen", seen[0], seen[-1], log=True, tickvals=[10, 30, 100, 300, 1000, 3000]
        ),
        marks.axis(readings.loss_name(first), floor, max(ceiling, 30 * floor), log=True),
    )
