"""A parameter is declared once. Its control, validation, link text and docs come from that."""

import json
import math
import reprlib
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any

from riskviz.lessons.kit.words import number
from riskviz.settings import Setting

Settings = dict[str, Any]

ROUND_MANTISSAS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
MAX_POINTS = 50


@dataclass(frozen=True)
class Parameter(ABC):
    name: str
    label: str  # the letter, then the role: "α tail fraction"
    default: Any
    help: str

    @property
    @abstractmethod
    def domain(self) -> str:
        """The valid values, in words."""

    @abstractmethod
    def _clean(self, value: Any) -> Any:
        """The value in its usual type. Raises `ValueError` or `TypeError` outside the domain."""

    def _decode(self, text: str) -> Any:
        return json.loads(text)

    def encode(self, value: Any) -> str:
        """The value as link text."""
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)

    def describe(self, value: Any) -> str:
        """The value for a reader."""
        return str(len(value))

    def check(self, value: Any, *, encoded: bool = False) -> Any:
        """The valid value, or a `ValueError` that names the parameter."""
        try:
            return self._clean(self._decode(value) if encoded else value)
        except (ValueError, TypeError, OverflowError, RecursionError):
            shown = reprlib.repr(value)
            raise ValueError(f"{self.name} must be {self.domain}, not {shown}.") from None


@dataclass(frozen=True)
class Number(Parameter):
    """A slider from `low` to `high`: linear by `step`, or on a log scale without one."""

    low: float
    high: float
    _: KW_ONLY
    step: float | None = None
    zero: bool = False  # a log slider with a first stop at 0
    whole: bool = False
    valid: tuple[float, float] | None = None  # the domain, where it is wider than the slider

    @classmethod
    def of(cls, setting: Setting, low: float, high: float, **more: Any) -> "Number":
        """A slider for a learner's setting. `more` may give it another default, too."""
        known = {name: getattr(setting, name) for name in ("name", "label", "default", "help")}
        slider = cls(low=low, high=high, **known | more)
        for end in slider.bounds:
            setting.check(end)
        return slider

    @property
    def bounds(self) -> tuple[float, float]:
        return self.valid or (0 if self.zero else self.low, self.high)

    @property
    def domain(self) -> str:
        low, high = map(self.describe, self.bounds)
        return f"a {'whole ' if self.whole else ''}number from {low} to {high}"

    def stops(self, *also: float) -> list[float]:
        """The round values that the slider stops at, with the default and any in `also`."""
        if self.step:
            count = round((self.high - self.low) / self.step)
            ladder = [self.low + i * self.step for i in range(count)]
        else:
            powers = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)))
            ladder = [mantissa * 10.0**power for power in powers for mantissa in ROUND_MANTISSAS]
        rounded = (round(x) if self.whole else float(f"{x:.10g}") for x in ladder)
        inside = [x for x in rounded if self.low < x < self.high]
        ends = 0 if self.zero else self.low, self.low, self.high
        return sorted({self._clean(x) for x in (*inside, *ends, self.default, *also)})

    def _clean(self, value: Any) -> float:
        low, high = self.bounds
        if isinstance(value, bool) or not isinstance(value, Real):
            raise TypeError
        real = float(value)
        if not low <= real <= high or (self.whole and real % 1):
            raise ValueError
        return int(real) if self.whole else real

    def _decode(self, text: str) -> float:
        return float(text)

    def encode(self, value: float) -> str:
        return repr(float(value)).removesuffix(".0")

    def describe(self, value: float) -> str:
        return number(value, ".4g")


@dataclass(frozen=True)
class Choice(Parameter):
    """One of `options`, which maps each value to its label."""

    options: Mapping[str, str]

    @property
    def domain(self) -> str:
        return f"one of {_listed(self.options)}"

    def _clean(self, value: Any) -> str:
        if value not in self.options:
            raise ValueError
        return str(value)

    def _decode(self, text: str) -> str:
        return text

    def encode(self, value: str) -> str:
        return value

    def describe(self, value: str) -> str:
        return self.options[value]


@dataclass(frozen=True)
class Subset(Parameter):
    """A tuple of one or more of `options`."""

    options: tuple[str, ...]

    @property
    def domain(self) -> str:
        return f"a list of one or more of {_listed(self.options)}"

    def _clean(self, value: Any) -> tuple[str, ...]:
        chosen = set(value)
        if isinstance(value, str) or not chosen or not chosen <= set(self.options):
            raise ValueError
        return tuple(option for option in self.options if option in chosen)


@dataclass(frozen=True)
class Points(Parameter):
    """Points that a visitor added to a plot: a tuple of (x, y, label)."""

    @property
    def domain(self) -> str:
        return f"a list of at most {MAX_POINTS} points [x, y, label], x and y within ±1e6"

    def _clean(self, value: Any) -> tuple[tuple[float, float, int], ...]:
        points = tuple((float(x), float(y), int(label)) for x, y, label in value)
        inside = all(abs(x) <= 1e6 and abs(y) <= 1e6 and 0 <= c < 100 for x, y, c in points)
        if len(points) > MAX_POINTS or not inside:
            raise ValueError
        return points


def _listed(options: Any, most: int = 12) -> str:
    names = list(options)
    return ", ".join(names[:most]) + (", …" if len(names) > most else "")


SEED = Number("seed", "seed", 0, "Draws other random samples.", 0, 999_999, step=1, whole=True)
POINTS = Points("points", "added points", (), "Points added by clicking on the plot.")
