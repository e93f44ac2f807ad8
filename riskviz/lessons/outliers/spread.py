"""Bias and variance of the fitted curve, measured across training sets."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from riskviz.data.curves import WAVE
from riskviz.learn.colk_settings import COLK
from riskviz.lessons.kit import Choice, Figure, Picture, Score, Settings, marks, words
from riskviz.lessons.kit.studies import Progress, Study, gather
from riskviz.lessons.outliers import fit
from riskviz.lessons.outliers.parameters import RISK_OF, learner
from riskviz.lessons.outliers.task import RUNS, STEPS, TRUTH, CurveTask, wave_task

LADDERS = {
    "tilt": (-1.2, -1, -0.8, -0.6, -0.4, -0.2, -0.1, 0, 0.05),
    "risk_weight": (0.002, 0.01, 0.03, 0.1, 0.3, 1, 5),
    "ridge": (0.0005, 0.002, 0.005, 0.02, 0.05, 0.2, 0.5),
    "compression_budget": (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.3),
}
VARY = Choice(
    "vary",
    "vary",
    "tilt",
    "The setting that runs along “Bias and variance”. The others stay as they are.",
    {name: COLK[name].label for name in LADDERS},
)
NOISE = Choice(
    "noise",
    "noise",
    "heavy",
    "Student's t with 2 degrees of freedom, or the other views' outliers, by share and size.",
    {"heavy": "heavy tails", "outliers": "outliers"},
)
SQUARED_ERROR = marks.axis("squared error", 1e-3, 100, log=True)


def noisy_task(settings: Settings, number: int) -> CurveTask:
    task = wave_task(settings | {"outliers": "corrupt"}, number)
    if settings["noise"] == "outliers":
        return task
    stream = WAVE.draw(STEPS, [settings["seed"], 0, number], freedom=2)
    return replace(task, stream=stream, axes=(task.axes[0], marks.axis("y", -5, 7)))


def deviations(settings: Settings) -> np.ndarray:
    """Each training set's fit minus the true curve; NaN for a run with no result."""
    runs = (noisy_task(settings, number).train("", learner(settings)) for number in range(RUNS))
    return np.array([r.model.predict(TRUTH.X) - (np.nan if r.failure else TRUTH.y) for r in runs])


def bias_and_variance(errors: np.ndarray) -> tuple[float, float]:
    """Squared bias and variance of (runs, x) errors. They add up to the mean squared error."""
    return float(np.mean(errors.mean(axis=0) ** 2)), float(errors.var(axis=0).mean())


def study(first: fit.ThreeFits) -> Iterator[Progress]:
    """The page's own settings first, and then those along the ladder."""
    varied = first.settings["vary"]
    settings = first.settings | {"risk": RISK_OF.get(varied, first.settings["risk"])}
    jobs = [first.settings, *(settings | {varied: value} for value in LADDERS[varied])]
    return gather(jobs, deviations, partial(_summary, first.settings), every=2)


def _summary(settings: Settings, errors: list[np.ndarray]) -> Picture:
    varied = settings["vary"]
    parts = np.array([bias_and_variance(each) for each in errors])
    values, totals, told = np.array(LADDERS[varied][: len(parts) - 1]), parts[1:].sum(axis=1), ""
    if np.isfinite(totals).any():
        least, at = words.number(np.nanmin(totals)), words.number(values[np.nanargmin(totals)])
        told = f"Their sum is least, {least}, at {COLK[varied].letter} = {at}."
    missing = np.isnan(errors[0][:, 0]).sum()
    notice = f"{missing} of the {RUNS} runs stopped or learnt nothing." if missing else ""
    if not told:
        remedy = "Lower ε or λ." if settings["loss"] == "huber" else "Try Huber's loss."
        notice = f"At every {COLK[varied].letter} tried, some run had no result. {remedy}"
    return Picture(
        {"spread": _spread_figure(errors[0]), "parts": _parts_figure(settings, values, parts)},
        told,
        [Score("squared bias", parts[0, 0]), Score("variance of the fit", parts[0, 1])],
        notice=notice,
    )


def _spread_figure(errors: np.ndarray) -> Figure:
    x, thinned = TRUTH.x[::3], errors[:, ::3]
    breaks = np.c_[thinned, np.full(RUNS, np.nan)].ravel()
    faint = marks.faded(marks.BLUE, 0.35)
    traces = [
        marks.line([0, 1], [0, 0], "", marks.INK, dash="dot", width=1.5),
        marks.line(np.tile(np.r_[x, np.nan], RUNS), breaks, "each fit", faint, width=1),
        marks.line(x, thinned.mean(axis=0), "their mean: the bias", marks.VERMILION, ghost=True),
    ]
    y = marks.axis("fit − true curve", -2, 2)
    return Figure(f"Errors of {RUNS} fits", traces, marks.axis("x", 0, 1), y)


def _parts_figure(settings: Settings, values: np.ndarray, parts: np.ndarray) -> Figure:
    varied = settings["vary"]
    low, *_, high = LADDERS[varied]
    log = low > 0
    ends = (low / 1.3, high * 1.3) if log else (low - 0.05, high + 0.05)
    x, y = marks.axis(VARY.options[varied], *ends, log=log), SQUARED_ERROR
    # The page's own fits belong on this plot only if they have the risk that it sweeps.
    own = parts[0] if RISK_OF.get(varied, settings["risk"]) == settings["risk"] else np.empty(0)
    ring: dict = {"symbol": "circle-open", "size": 11}
    now = marks.dots([settings[varied]] * len(own), own, "now", marks.INK, **ring)
    bias, variance = parts[1:].T
    traces = [
        marks.line(values, bias, "bias²", marks.VERMILION, ghost=True),
        marks.line(values, variance, "variance", marks.BLUE, dash="dash", ghost=True),
        marks.no_result(values[np.isnan(bias)], y),
        now,
    ]
    traces = [marks.within(each, x=x, y=y) for each in traces]
    return Figure("Bias and variance", [*traces, marks.off_scale(traces[-1])], x, y)


VIEW = replace(
    fit.BASE,
    name="spread",
    label="Bias and variance",
    question="Which setting trades bias for variance?",
    controls=("tilt", "vary", "noise", *fit.RULES),
    more=(*fit.BASE.more, "tracking_rate", "outlier_share", "outlier_size"),
    grid=("outliers spread parts",),
    run=lambda settings: fit.compare(settings | {"points": ()}, noisy_task(settings, 0)),
    draw=partial(fit.first_set, "Bias is the error all fits share; variance is how they differ."),
    frames=1,
    slider=("tilt", (-1, -0.8, -0.4, -0.1, 0, 0.05)),
    tries=(
        "Raise τ to 0. Each fit follows its own wild samples, so the fits scatter: variance.",
        "Lower τ to −1. The fits take the curve's peak for outliers, and all fall short: bias.",
        "Load “Ridge”. A large λ trims POLK's variance too, at a far higher price in bias.",
    ),
    presets={
        "Ridge": {"vary": "ridge", "ridge": 0.05, "tilt": 0},
        "Semivariance": {"vary": "risk_weight", "risk": "semivariance", "loss": "huber"},
    },
    study=Study(run=study, label=f"{RUNS} training sets a value", ignores=("points", "outliers")),
)
