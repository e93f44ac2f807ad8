"""A setting is declared once. The learner, its estimator, sliders, links and docs all read that.

>>> step = CVAR_SGD["step_size"]
>>> step.label, step.domain.or_("auto").check(step.name, "auto")
('β step size', 'auto')
>>> step.check(0)
Traceback (most recent call last):
ValueError: step_size must be a finite number above 0, not 0.
"""

import math
import reprlib
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np


@dataclass(frozen=True)
class Domain:
    """The values that a setting may take, and the words for them."""

    words: str
    holds: Callable[[Any], bool]

    def or_(self, word: str | None) -> "Domain":
        """The same domain, with a word such as "auto", or None."""
        other = one_of(word)
        return Domain(f"{self.words}, or {word!r}", lambda v: other.holds(v) or self.holds(v))

    def listed(self, words: str, fewest: int, most: float) -> "Domain":
        """Lists of such values."""

        def holds(values: Any) -> bool:
            is_list = isinstance(values, Collection) and not isinstance(values, str)
            return is_list and fewest <= len(values) <= most and all(map(self.holds, values))

        return Domain(f"a list of {words} {self.words}", holds)

    def check(self, name: str, value: Any) -> Any:
        """The value, or a ValueError that names the setting."""
        if not self.holds(value):
            raise ValueError(f"{name} must be {self.words}, not {reprlib.repr(value)}.")
        return value


def numbers(words: str, holds: Callable[[Any], bool], kind: type = Real) -> Domain:
    """The finite numbers of this kind for which `holds`. True and False are not numbers."""

    def is_number(value: Any) -> bool:
        if isinstance(value, int):  # It may be too large to be a float.
            return not isinstance(value, bool) and abs(value) <= sys.float_info.max
        return math.isfinite(value)

    return Domain(words, lambda v: isinstance(v, kind) and is_number(v) and holds(v))


def one_of(*choices: str | None) -> Domain:
    words = f"one of {', '.join(map(repr, choices[:12]))}{', …' if choices[12:] else ''}"
    known = set(choices)
    return Domain(words, lambda v: isinstance(v, str | None) and v in known)


FINITE = numbers("a finite number", lambda v: True)
POSITIVE = numbers("a finite number above 0", lambda v: v > 0)
NON_NEGATIVE = numbers("a finite number, 0 or more", lambda v: v >= 0)
FRACTION = numbers("a number above 0 and at most 1", lambda v: 0 < v <= 1)
SHARE = numbers("a number from 0 to 1", lambda v: 0 <= v <= 1)
COUNT = numbers("a whole number, 1 or more", lambda v: v >= 1, Integral)
FLAG = Domain("True or False", lambda v: isinstance(v, bool | np.bool_))


@dataclass(frozen=True)
class Setting:
    name: str  # the role, as an identifier
    letter: str  # its letter in the equations, if it has one
    default: Any
    domain: Domain
    help: str

    @property
    def label(self) -> str:
        """The sources reuse letters, so a label shows both: "α tail fraction"."""
        return f"{self.letter} {self.name}".replace("_", " ").replace("cvar", "CV@R").strip()

    def check(self, value: Any) -> Any:
        return self.domain.check(self.name, value)


def by_name(*settings: Setting) -> dict[str, Setting]:
    return {setting.name: setting for setting in settings}


# COLK's are the fields of `learn.colk_settings.COLKSettings`.
CVAR_SGD = by_name(
    Setting(
        "tail_fraction",
        "α",
        0.2,
        FRACTION,
        "The share of worst losses whose mean is minimised. At 1, that is the plain mean.",
    ),
    Setting(
        "step_size",
        "β",
        0.0015,
        POSITIVE,
        "How far θ moves on a tail sample, before the factor 1/α. Larger is faster and noisier.",
    ),
    Setting(
        "threshold_step",
        "γ",
        0.0005,
        POSITIVE,
        "How fast the threshold t moves towards the VaR. Larger is faster and noisier.",
    ),
    Setting(
        "ridge",
        "λ",
        0.1,
        NON_NEGATIVE,
        "The penalty λ‖θ‖² inside the loss. It makes the loss strongly convex, with μ = 2λ.",
    ),
)
