"""Everything that steers COLK. A field here is checked, and reaches the loop under its name."""

import math
from dataclasses import dataclass, field, fields
from enum import IntEnum
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np

from riskviz.settings import (
    COUNT,
    FINITE,
    FLAG,
    FRACTION,
    NON_NEGATIVE,
    POSITIVE,
    SHARE,
    Domain,
    Setting,
    by_name,
    one_of,
)

Packed: TypeAlias = Any  # `COLKSettings.packed[0]`: a record that compiled code reads by attribute


# Users name a variant in lower case. Compiled code has no text, so it gets the member.
class Risk(IntEnum):
    SEMIVARIANCE, CVAR, TILT = range(3)


class Kernel(IntEnum):
    GAUSSIAN, POLYNOMIAL = range(2)


class Loss(IntEnum):
    SQUARED, HUBER, HINGE = range(3)


class WhenFull(IntEnum):
    STOP, DROP_CHEAPEST, DROP_SMALLEST = range(3)


def _setting(letter: str, default: Any, domain: Domain, help: str) -> Any:
    return field(default=default, metadata={"declared": (letter, default, domain, help)})


def _variant(default: IntEnum, help: str) -> Any:
    codes = {member.name.lower(): member.value for member in type(default)}
    declared = "", default.name.lower(), one_of(*codes), help
    return field(default=default.name.lower(), metadata={"declared": declared, "codes": codes})


@dataclass(frozen=True)
class COLKSettings:
    """The defaults are the slides' regression run, with no ridge. See docs/colk.md."""

    step_size: float = _setting(
        "α", 0.02, POSITIVE, "How far each sample moves f. Large steps learn fast and stay noisy."
    )
    tracking_rate: float = _setting(
        "β", 0.01, FRACTION, "How fast g follows the losses. It remembers about 1/β samples."
    )
    ridge: float = _setting(
        "λ", 0.0, NON_NEGATIVE, "The penalty λ/2 ‖f‖². Every step shrinks f by 1 − λα."
    )
    risk_weight: float = _setting(
        "η", 0.1, NON_NEGATIVE, "How much losses above their mean count. At 0, COLK is POLK."
    )
    compression_budget: float = _setting(
        "ε", 0.002, NON_NEGATIVE, "How far dropping points may move f a step. Larger keeps fewer."
    )

    kernel: str = _variant(Kernel.GAUSSIAN, "The shape of a bump.")
    bandwidth: float = _setting(
        "c", 0.06, POSITIVE, "The width of a bump. Narrow ones follow detail and need more points."
    )
    degree: int = _setting("", 3, COUNT, "The power of the polynomial kernel.")
    kernel_offset: float = _setting("", 1.0, NON_NEGATIVE, "Added to xᵀx′ before that power.")

    loss: str = _variant(Loss.SQUARED, "What an error costs.")
    huber_width: float = _setting("δ", 1.0, POSITIVE, "The error at which Huber's loss is linear.")
    risk_cap: float | None = _setting(
        "",
        None,
        NON_NEGATIVE.or_(None),
        "The most that the risk may add to a sample's weight of 1.",
    )

    cvar_limit: float | None = _setting(
        "b", None, POSITIVE.or_(None), "The most that the mean of the worst losses may be."
    )
    tail_fraction: float = _setting(
        "a", 0.05, FRACTION, "The share of worst losses whose mean is the CV@R."
    )
    threshold_step: float = _setting(
        "γ", 0.002, POSITIVE, "How fast the threshold t moves towards the VaR."
    )
    multiplier_step: float = _setting(
        "s", 0.002, POSITIVE, "How fast the price ν rises while the CV@R is over its limit."
    )

    step_decay: float = _setting("p", 0.0, NON_NEGATIVE, "The power of 1/n by which α falls.")
    tracking_decay: float = _setting("q", 0.0, NON_NEGATIVE, "The power of 1/n by which β falls.")
    budget_decay: float = _setting("r", 0.0, NON_NEGATIVE, "The power of 1/n by which ε falls.")
    decay_offset: float = _setting(
        "", 100.0, POSITIVE, "Step n divides each by (1 + n/offset) to its power."
    )

    max_points: int = _setting("", 300, COUNT, "The most points that the dictionary may hold.")
    when_full: str = _variant(WhenFull.STOP, "What happens at that limit.")
    average: bool = _setting("", False, FLAG, "Whether the model is a running average of f.")
    forgetting_rate: float = _setting(
        "", 0.0, SHARE, "The least share of that average that each sample renews."
    )

    risk: str = _variant(Risk.SEMIVARIANCE, "The rule that weighs each sample by its loss.")
    tilt: float = _setting(
        "τ", 0.1, FINITE, "Below 0 ignores large losses, and above 0 prepares for them. 0 is POLK."
    )
    tilt_ramp: float = _setting(
        "", 0.0, NON_NEGATIVE, "The steps over which τ grows from 0, so f first nears the bulk."
    )

    def __post_init__(self) -> None:
        for name, setting in COLK.items():
            setting.check(getattr(self, name))

    @cached_property
    def packed(self) -> np.ndarray:
        """One record of numbers. A variant is its code, and None, for no limit, is infinity."""
        values = (getattr(self, name) for name in COLK)
        coded = (codes.get(v, v) for v, codes in zip(values, _CODES, strict=True))
        return np.array([tuple(coded)], _PACKED)

    @property
    def overshooting(self) -> tuple[str, ...]:
        """The settings to lower if a run diverges."""
        if self.ridge * self.step_size > 1:
            return "ridge", "step_size"
        if self.risk == "semivariance" and self.risk_weight > 0 and self.risk_cap != 0:
            return "step_size", "risk_weight"
        return ("step_size",)


COLK = by_name(*(Setting(each.name, *each.metadata["declared"]) for each in fields(COLKSettings)))
_CODES = [each.metadata.get("codes", {None: math.inf}) for each in fields(COLKSettings)]
_PACKED = np.dtype(
    [(f.name, "i8" if "codes" in f.metadata else "f8") for f in fields(COLKSettings)]
)
