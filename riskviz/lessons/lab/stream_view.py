"""Stream: the same settings learning from one pass by `partial_fit`, through a shift in level."""

import copy
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from riskviz.learn.colk_settings import COLK
from riskviz.learn.errors import DivergenceError
from riskviz.lessons.kit import Figure, Number, Picture, Settings, View, marks, words
from riskviz.lessons.lab import downloads, reporting
from riskviz.lessons.lab.comparison import YOURS, Comparison, Fit, baselines
from riskviz.lessons.lab.dataset import Dataset, Rows
from riskviz.lessons.lab.fit_figure import fit_figure
from riskviz.lessons.lab.learners import Recipe

FRAMES = 16
SCORED_ROWS = 300  # Every frame is scored, so it takes no more validation rows than this.
UNFORGETTING = "never forgets"

SHIFT = Number(
    "shift",
    "shift in level",
    2,
    "Halfway through, every target rises by this many standard deviations, for good.",
    0,
    4,
    step=0.5,
)
FORGETTING = Number.of(COLK["forgetting_rate"], 0.001, 0.3, default=0.02, zero=True, valid=(0, 1))
OWN = (SHIFT.name, FORGETTING.name)  # the settings that only this view reads


@dataclass(frozen=True)
class Playback:
    comparison: Comparison  # its baselines are Tune's
    shift: float  # in the target's units
    seen: np.ndarray  # rows learnt by each frame
    scored: list[Rows]  # the validation rows, at each frame's level
    fits: dict[str, list[Fit]]  # one a frame, for each learner


def view(dataset: Dataset, recipe: Recipe) -> View:
    own, recover = (OWN[1:], "") if dataset.classifies else (OWN, ", and recover from a shift")
    shown = (*own, "learner", "risk", *recipe.names[:3])
    return View(
        name="stream",
        label="Stream",
        question=f"Seeing each row once, how soon does it learn{recover}?",
        controls=shown,
        more=["scoring_tail", *(n for n in recipe.names if n not in (*shown, "n_passes"))],
        grid=("progress fit",),
        run=partial(run, dataset, recipe),
        draw=draw,
        equations=recipe.risk.equations,
        slider=(FORGETTING.name, ()),
        frames=FRAMES,
        frame_rate=4,
        tries=(
            "Press play to watch the fit form.",
            "The model is an average of its past. A higher forgetting rate is quicker and noisier.",
            "The step size starts out chosen for several passes. If one falls short, raise it.",
        ),
        presets=recipe.presets,
    )


def run(dataset: Dataset, recipe: Recipe, settings: Settings) -> Playback:
    (X, y), tail = dataset.train, settings["scoring_tail"]
    order = np.arange(len(y))
    if dataset.shuffle:
        order = np.random.default_rng(settings["seed"]).permutation(order)
    shift = 0 if dataset.classifies else settings[SHIFT.name] * float(np.std(y))
    X, y = X[order], y[order] + shift * (np.arange(len(y)) >= len(y) // 2)
    seen = np.geomspace(min(8, len(y) / 2), len(y), FRAMES).round().astype(int)
    if shift:
        seen = np.maximum(np.arange(1, FRAMES + 1) * len(y) // FRAMES, 1)
    X_scored, y_scored = (part[:: _stride(dataset)] for part in dataset.validation)
    scored = [(X_scored, y_scored + shift * (rows > len(y) // 2)) for rows in seen]
    classes = {"classes": np.unique(y)} if dataset.classifies else {}

    def follow(name: str, forgetting_rate: float, first_frame: int) -> list[Fit]:
        model = recipe.model(settings, forgetting_rate=forgetting_rate)
        fits, start = [Fit(name)] * first_frame, 0
        is_drawn = name == YOURS and X.shape[1] == 1  # as a curve, which needs a slow copy
        try:
            for end, rows in zip(seen[first_frame:], scored[first_frame:], strict=True):
                if end > start:
                    model.partial_fit(X[start:end], y[start:end], **classes)
                kept, start = copy.deepcopy(model) if is_drawn else model, end
                fits.append(Fit.scored(name, kept, rows, tail))
        except DivergenceError as error:
            fits += [Fit(name, failure="diverged", too_high=error.settings)] * (FRAMES - len(fits))
        return fits

    fits = {YOURS: follow(YOURS, settings[FORGETTING.name], 0)}
    if shift and settings[FORGETTING.name]:  # Drawn from the last frame before the shift.
        fits[UNFORGETTING] = follow(UNFORGETTING, 0, FRAMES // 2 - 1)
    last = Comparison(dataset, recipe, settings, fits[YOURS][-1], baselines(dataset, recipe, tail))
    return Playback(last, shift, seen, scored, fits)


def _stride(dataset: Dataset) -> int:
    return math.ceil(len(dataset.validation[1]) / SCORED_ROWS)


def draw(playback: Playback, frame: int) -> Picture:
    comparison = replace(playback.comparison, yours=playback.fits[YOURS][frame])
    dataset, yours, seen = comparison.dataset, comparison.yours, playback.seen
    sentence = f"Predicting {dataset.subject}, after {seen[frame]:,} rows."
    rival = playback.fits.get(UNFORGETTING, [Fit(UNFORGETTING)] * FRAMES)[frame]
    if yours.result and rival.result:
        risk = reporting.change(yours.result.cvar, rival.result.cvar)
        mean = reporting.change(yours.result.mean_loss, rival.result.mean_loss)
        sentence += f" Your CV@R is {risk} that of the same learner if it never forgets, and your "
        sentence += f"mean loss is {mean} that learner's."
    headroom = SHIFT.high * float(np.std(dataset.train[1])) if playback.shift else 0
    return Picture(
        {
            "progress": _progress(playback, frame),
            "fit": fit_figure(dataset, playback.scored[frame], yours, headroom=headroom),
        },
        f"{sentence} {dataset.sampling}".strip(),
        reporting.scores(comparison, yours),
        notice=reporting.notice(comparison),
        moment=words.moment(seen[frame], seen[-1], "row"),
        files={"lab_stream.py": partial(_script, playback, frame)},
    )


def _progress(playback: Playback, frame: int) -> Figure:
    dataset, seen = playback.comparison.dataset, playback.seen
    name = reporting.risk_name(dataset)
    y = marks.axis(name, -0.05, 1.05)
    if not dataset.classifies:
        # From well below the best baseline's to where the largest shift would leave a constant.
        risks = [fit.result.cvar for fit in playback.comparison.baselines.values() if fit.result]
        ceiling = (math.sqrt(max(risks)) + SHIFT.high * np.std(dataset.train[1])) ** 2
        floor = max(min(risks) / 3, 1e-5 * ceiling)
        y = marks.axis(name, floor, ceiling, log=True) | marks.FINE_TICKS
    traces = []
    for learner, fits in reversed(playback.fits.items()):
        risks = [fit.result.cvar if fit.result else np.nan for fit in fits[: frame + 1]]
        style = reporting.style(fits[0])
        traces.append(marks.within(marks.line(seen[: frame + 1], risks, learner, **style), y=y))
    x, at = marks.axis("rows seen", seen[0], seen[-1], log=True), []
    if playback.shift:
        x, at = marks.axis("rows seen", 0, seen[-1]), [seen[-1] // 2]
    ends = 10.0 ** np.array(y["range"]) if at else np.empty(0)
    traces += [
        marks.line(at * 2, ends, "", marks.GREY, width=1),
        marks.labels(at, ends[:1], [" the shift"] * len(at), position="top right"),
    ]
    return Figure(f"Validation {name} while learning", traces, x, y)


def _script(playback: Playback, frame: int) -> str:
    comparison, seen = playback.comparison, int(playback.seen[frame])
    dataset, settings, half = comparison.dataset, comparison.settings, int(playback.seen[-1]) // 2
    order = (
        f"np.random.default_rng({settings['seed']}).permutation" if dataset.shuffle else "np.arange"
    )
    classes = ", classes=np.unique(y)" if dataset.classifies else ""
    ending = f"""
        order = {order}(len(train[1]))
        X, y = (part[order] for part in train)
        X_scored, y_scored = (part[::{_stride(dataset)}] for part in validation)
        shift = {playback.shift!r}
        y[{half}:] += shift
        level = {"shift" if seen > half else 0}
        model.partial_fit(X[:{seen}], y[:{seen}]{classes})
        result = riskviz.evaluate(model, X_scored, y_scored + level, scoring_tail)
        print(result)
    """
    return downloads.script(comparison, ending, forgetting_rate=settings[FORGETTING.name])
