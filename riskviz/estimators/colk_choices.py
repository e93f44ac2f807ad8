"""The learner's settings from an estimator's. docs/colk-estimators.md explains each rule."""

from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

import numpy as np

from riskviz.learn.colk_settings import COLK, COLKSettings

MILD_RISK, MILD_CAP = 0.03, 0.1  # the default risk's ησ², and the most that it adds to a weight
STEP = {"squared": 0.15, "huber": 0.15, "hinge": 0.5}  # α, for a sample of weight 1
STEPS_CAP = 4.0  # on the weight that a risk adds, since later rows may be wilder than any seen
FORGETTING_RATE = 0.002
TILT_RAMP = 2000  # At f = 0, every row looks like an outlier.


@dataclass(frozen=True)
class Findings:
    """What the rows suggest for the parameters that are "auto"."""

    relevance: tuple[float, ...]
    max_points: int
    bandwidth: float = 1.0
    compression_budget: float = 0.001
    ridge: float = 0.0
    noise: float = 1.0  # σ, the leave-one-out error
    knows_noise: bool = False
    fitted_loss: float = 0.0  # the optimum's mean loss, which a risk raises above σ²
    guard_cost: float = 0.0  # the share that guarding the tail added to the mean loss


class Request(SimpleNamespace):
    """An estimator's parameters, as they stood when it last learnt."""

    @property
    def takes_steps(self) -> bool:
        """Whether `fit` runs the recursion, and does not solve."""
        return self.step_size != "auto" or self.n_passes != "auto"

    @property
    def clips_features(self) -> bool:
        """Beyond the rows, a Gaussian's bumps fade, so f is held at its value on the edge."""
        return self.standardize and self.kernel == "gaussian"

    @property
    def is_mild(self) -> bool:
        """Whether the risk is the regressor's default."""
        return (self.risk, self.risk_weight, self.loss) == ("semivariance", "auto", "squared")

    @property
    def distrusts_targets(self) -> bool:
        """Whether some of a regression's targets may be corrupt."""
        ignores = self.risk == "tilt" and (self.tilt == "auto" or self.tilt < 0)
        return self.loss == "huber" or (ignores and self.loss != "hinge")

    @property
    def needs_search(self) -> bool:
        """Whether any "auto" depends on how well the rows can be fitted."""
        return (
            "auto" in (self.step_size, self.ridge, self.compression_budget)
            or (self.kernel, self.bandwidth) == ("gaussian", "auto")
            or (self.risk, self.tilt) == ("tilt", "auto")
            or (self.loss == "huber" and self.huber_width == "auto")
        )

    def first_findings(self, shape: tuple[int, ...], n_classes: int) -> Findings:
        """What needs no search."""
        rows, features = shape
        relevance = (1.0,) * features if self.relevance == "auto" else self.relevance
        if len(relevance) != features:
            raise ValueError(f"relevance must have {features} numbers, one for each feature.")
        points = max(100, min(2 * int(rows**0.5), 300), 2 * features * max(2 * n_classes, 1))
        return Findings(relevance, min(points, 2000))

    def settings(self, found: Findings, **chosen: Any) -> COLKSettings:
        """What is given, then what is chosen, then what was found."""
        noise = found.noise
        values: Any = vars(found) | {"huber_width": 1.5 * noise, "tilt": -1 / (3 * noise) ** 2}
        if self.loss == "huber":  # It says that the largest losses are not to be prepared for.
            values |= {"risk_weight": 0.0, "risk_cap": 1.0 if self.risk == "semivariance" else None}
        if self.is_mild and (self.step_size == "auto" or self.standardize):
            eta = COLK["risk_weight"].default if self.takes_steps else MILD_RISK / noise**2
            values |= {"risk_weight": eta, "risk_cap": MILD_CAP}
        values |= chosen | {name: value for name, value in vars(self).items() if value != "auto"}
        return COLKSettings(
            **{k: v for k, v in values.items() if k in COLK}, when_full="drop_cheapest"
        )

    def step_settings(self, found: Findings, X: np.ndarray, *, stream: bool) -> COLKSettings:
        """Settings for the recursion on scaled rows like X."""
        automatic, noise = self.step_size == "auto", found.noise
        chosen: dict[str, Any] = {
            "average": automatic or not stream or self.forgetting_rate not in ("auto", 0),
            "forgetting_rate": FORGETTING_RATE if stream and automatic else 0.0,
            "max_points": found.max_points if self.compression_budget == "auto" else 1000,
        }
        if automatic and self.risk != "cvar":
            chosen["risk_cap"] = self.settings(found).risk_cap or STEPS_CAP
        if self.tilt == "auto" and self.takes_steps:
            chosen["tilt_ramp"] = TILT_RAMP
        settings = self.settings(found, **chosen)
        height = 1.0  # the largest κ(x, x)
        if self.kernel == "polynomial":
            longest = (X**2 @ np.square(found.relevance)).max(initial=0)
            height = (longest + self.kernel_offset) ** self.degree or 1.0
        step = _automatic_step(settings, noise) / height if automatic else self.step_size
        # A table's own ridge can be so large that f could never follow a change.
        ridge = 1e-4 * noise**2 if stream and not found.guard_cost else found.ridge
        return self.settings(
            found,
            step_size=step,
            ridge=min(ridge, 0.1 / step),
            compression_budget=step * height**0.5 * (0.4 if self.loss == "hinge" else 0.1 * noise),
            threshold_step=0.3 * self.tail_fraction * noise**2,
            **chosen,
        )


def _automatic_step(s: COLKSettings, noise: float) -> float:
    """α for κ(x, x) = 1. A larger one lets f relax between heavy samples, which undoes the risk."""
    if s.cvar_limit is not None:  # Its price ν settles only under small steps.
        return s.tail_fraction / 8
    slope = s.tilt if s.risk == "tilt" else 2 * s.risk_weight  # of a row's weight against its loss
    heavy = 1 / s.tail_fraction if s.risk == "cvar" else max(1 + slope * 15 * noise**2, 1)  # at 4σ
    if s.risk_cap is not None:  # Far from the optimum, every squared loss may reach the cap.
        least = 0.3 if slope and s.loss == "squared" else 0
        heavy = float(np.clip(heavy, least * (1 + s.risk_cap), 1 + s.risk_cap))
    return STEP[s.loss] / heavy
