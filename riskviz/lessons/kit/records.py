"""A run of COLK as a view shows it: its scores at each checkpoint, or why it has none."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from riskviz.data.curves import Samples
from riskviz.learn import colk
from riskviz.learn.colk_settings import COLK, COLKSettings
from riskviz.lessons.kit import marks
from riskviz.lessons.kit.parameters import Settings
from riskviz.lessons.kit.picture import Score, Trace


def learner_settings(settings: Settings, **fixed: Any) -> COLKSettings:
    """Those of a lesson's settings that COLK knows by name, overlaid with `fixed`."""
    return COLKSettings(**{name: settings[name] for name in COLK if name in settings} | fixed)


def stop_notice(run: colk.Run, name: str = "COLK") -> str:
    """Why a run stopped early or ended empty, and which slider to move; else nothing."""
    settings, step = run.model.settings, run.model.steps
    name = name[:1].upper() + name[1:]
    if run.status == "full":
        wider = " or c bandwidth" if settings.kernel == "gaussian" else ""
        return (
            f"{name} stopped at step {step:,}, at the limit of {settings.max_points} dictionary "
            f"points that keeps this page live. Raise ε compression budget{wider}."
        )
    if run.status == "diverged":
        culprits = " or ".join(COLK[each].label for each in settings.overshooting)
        return f"{name} diverged at step {step + 1:,}, as its steps overshot. Lower {culprits}."
    if not len(run.model.rows):
        return (
            f"{name} ended with no points: ε is too large for its bumps. "
            "Lower ε compression budget or raise α step size."
        )
    return ""


@dataclass(frozen=True)
class Record:
    """One learner's run as a view shows it. A score is NaN wherever there is no result."""

    name: str
    run: colk.Run
    checkpoints: np.ndarray
    scores: np.ndarray  # at each checkpoint
    failure: str  # "diverged", "full", "learnt nothing", or none

    @property
    def model(self) -> colk.Model:
        return self.run.model

    def at(self, frame: int) -> colk.Model:
        return self.run.snapshots[frame]

    @property
    def sizes(self) -> np.ndarray:
        """Of the dictionary, at each checkpoint that the run reached."""
        sizes = [len(model.dictionary) for model in self.run.snapshots]
        return np.where(self.checkpoints <= self.model.steps, sizes, np.nan)

    @property
    def notice(self) -> str:
        if (stopped := stop_notice(self.run, self.name)) or not self.failure:
            return stopped
        return f"{self.name} learnt nothing: a flat line fits as well. Raise α, or lower ε or λ."

    def line(self, frame: int, colour: str, **style: Any) -> Trace:
        """The scores up to this frame."""
        upto = slice(frame + 1)
        return marks.line(self.checkpoints[upto], self.scores[upto], self.name, colour, **style)

    def curve(self, frame: int, x: np.ndarray, colour: str, **style: Any) -> Trace:
        """f along one input. A run that has stopped has none."""
        stopped = self.checkpoints[frame] > self.model.steps
        y = np.where(stopped, np.nan, self.at(frame).predict(x[:, None]))
        return marks.line(x, y, self.name, colour, **style)

    def dictionary(self, frame: int) -> Trace:
        """Its points, each on that curve."""
        centres = self.at(frame).dictionary[:, 0]
        return marks.dictionary_dots(centres, self.curve(frame, centres, marks.INK)["y"])

    def card(self, label: str, frame: int = -1, format: str = ".3g") -> Score:
        return Score(label, self.scores[frame], format)


def record(
    name: str,
    learner: COLKSettings,
    X: np.ndarray,
    y: np.ndarray,
    checkpoints: Sequence[int] | np.ndarray = (),
    *,
    score: Callable[[colk.Model], float],
    clean: Samples | None = None,
    n_classes: int | None = None,
) -> Record:
    """Train, and score each checkpoint: by default, only the end.

    A run has learnt nothing if it ends with no points, or falls flat on the `clean` curve.
    """
    steps = np.array(checkpoints if len(checkpoints) else [len(y)])
    run = colk.train(learner, X, y, steps, n_classes)
    failure = "" if run.status == "ok" else run.status
    reached = run.model.steps
    if not failure and (not len(run.model.dictionary) or (clean and _is_flat(run.model, clean))):
        failure, reached = "learnt nothing", -1
    pairs = zip(steps, run.snapshots, strict=True)
    scores = [score(model) if step <= reached else np.nan for step, model in pairs]
    return Record(name, run, steps, np.array(scores), failure)


def _is_flat(model: colk.Model, clean: Samples) -> bool:
    """No better than a flat line, and by falling short: one that is thrown off overshoots."""
    f, y = model.predict(clean.X), clean.y
    return bool(np.mean((f - y) ** 2) > 0.9 * y.var() and f @ f < y @ y / 2)


def first_notice(records: Iterable[Record]) -> str:
    return next((each.notice for each in records if each.failure), "")
