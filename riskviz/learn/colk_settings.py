"""Everything that steers COLK, checked once and packed for the compiled loop."""

import math
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral, Real

import numpy as np

from riskviz.learn.kernels import KERNEL

CHOICES = {
    "kernel": ("gaussian", "polynomial"),
    "loss": ("squared", "huber", "hinge"),
    "when_full": ("stop", "drop_cheapest", "drop_smallest"),
}
_POSITIVE = ("step_size", "bandwidth", "huber_width", "decay_offset")
_FRACTIONS = ("tracking_rate", "tail_fraction")
_NOT_NEGATIVE = (
    *("ridge", "risk_weight", "compression_budget", "kernel_offset"),
    *("threshold_step", "multiplier_step", "step_decay", "tracking_decay", "budget_decay"),
)
_OPTIONAL = ("risk_cap", "cvar_limit")  # None is packed as infinity.
_NUMBERS = _POSITIVE + _FRACTIONS + _NOT_NEGATIVE + _OPTIONAL
PACKED = np.dtype(
    [(name, "f8") for name in _NUMBERS]
    + [(name, "i8") for name in ("max_points", "stops", "refits")]
)


@dataclass(frozen=True)
class Settings:
    """The defaults are the slides' regression run, with no ridge. See docs/colk.md."""

    step_size: float = 0.02  # α
    tracking_rate: float = 0.01  # β
    ridge: float = 0.0  # λ
    risk_weight: float = 0.1  # η; 0 is POLK
    compression_budget: float = 0.002  # ε

    kernel: str = "gaussian"
    bandwidth: float = 0.06  # c in exp(−‖x − x′‖²/2c²)
    degree: int = 3  # p in (xᵀx′ + b)ᵖ
    kernel_offset: float = 1.0  # b there

    loss: str = "squared"
    huber_width: float = 1.0  # δ, the residual at which the Huber loss turns linear
    risk_cap: float | None = None  # the most that u may be

    cvar_limit: float | None = None  # b in CV@R(ℓ) ≤ b; None is unconstrained
    tail_fraction: float = 0.05  # a
    threshold_step: float = 0.002  # γ
    multiplier_step: float = 0.002  # s

    # Step n = 0, 1, ... multiplies α, β and ε each by (1 + n/decay_offset)^−decay.
    step_decay: float = 0.0
    tracking_decay: float = 0.0
    budget_decay: float = 0.0
    decay_offset: float = 100.0

    max_points: int = 300
    # "stop" ends the run. "drop_cheapest" goes on, and overspends ε. "drop_smallest" is the
    # baseline that never refits: it ignores ε and drops the smallest weight at the limit.
    when_full: str = "stop"
    average: bool = False  # report a running average of f that favours recent steps

    def __post_init__(self) -> None:
        for name, choices in CHOICES.items():
            self._require(name, getattr(self, name) in choices, f"one of {choices}")
        for name in ("degree", "max_points"):
            value = getattr(self, name)
            self._require(
                name, isinstance(value, Integral) and int(value) >= 1, "a whole number from 1"
            )
        for name in _NUMBERS:
            value = getattr(self, name)
            if value is None and name in _OPTIONAL:
                continue
            self._require(name, isinstance(value, Real) and math.isfinite(value), "a finite number")
            if name in _FRACTIONS:
                self._require(name, 0 < value <= 1, "above 0 and at most 1")
            elif name in _POSITIVE:
                self._require(name, value > 0, "above 0")
            else:
                self._require(name, value >= 0, "at least 0")

    def _require(self, name: str, holds: bool, what: str) -> None:
        if not holds:
            raise ValueError(f"{name} must be {what}, not {getattr(self, name)!r}.")

    @property
    def width(self) -> float:
        """Where the regression loss turns linear: never, for the squared loss."""
        return float(self.huber_width) if self.loss == "huber" else math.inf

    @cached_property
    def packed(self) -> np.ndarray:
        values = {name: getattr(self, name) for name in _NUMBERS} | {"huber_width": self.width}
        numbers = (math.inf if value is None else value for value in values.values())
        policy = self.when_full == "stop", self.when_full != "drop_smallest"
        return np.array([(*numbers, self.max_points, *policy)], PACKED)

    @cached_property
    def packed_kernel(self) -> np.ndarray:
        degree = self.degree if self.kernel == "polynomial" else 0
        return np.array([(degree, self.bandwidth, self.kernel_offset)], KERNEL)
