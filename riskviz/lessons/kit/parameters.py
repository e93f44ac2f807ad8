"""A parameter is declared once. Its control, validation, link text and docs come from that."""

import json
import math
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import KW_ONLY, dataclass
from typing import Any

from riskviz.lessons.kit.words import number
from riskviz.settings import Domain, Setting, numbers, one_of

Settings = dict[str, Any]

ROUND_MANTISSAS = (1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8)
MAX_POINTS = 50


@dataclass(frozen=True)
class Parameter:
    """Any text. A subclass has another domain, and another way to be written in a link."""

    name: str
    label: str  # the letter, then the role: "α tail fraction"
    default: Any
    help: str

    @property
    def domain(self) -> Domain:
        return Domain("text", lambda value: isinstance(value, str))

    def check(self, value: Any, *, encoded: bool = False) -> Any:
        """The valid value in its usual type, or a `ValueError` that names the parameter."""
        with suppress(ValueError, RecursionError):  # Text that does not parse is refused as text.
            value = self.decode(value) if encoded else value
        return self.tidy(self.domain.check(self.name, value))

    def tidy(self, value: Any) -> Any:
        return str(value)

    def decode(self, text: str) -> Any:
        return text

    def encode(self, value: Any) -> str:
        return value

    def describe(self, value: Any) -> str:
        """The value for a reader."""
        return value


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
    def domain(self) -> Domain:
        (low, high), kind = self.bounds, "whole number" if self.whole else "number"
        words = f"a {kind} from {self.describe(low)} to {self.describe(high)}"
        return numbers(words, lambda value: low <= value <= high and not (self.whole and value % 1))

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
        return sorted({self.tidy(x) for x in (*inside, *ends, self.default, *also)})

    def tidy(self, value: float) -> float:
        return int(value) if self.whole else float(value)

    def decode(self, text: str) -> float:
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
    def domain(self) -> Domain:
        return one_of(*self.options)

    def describe(self, value: str) -> str:
        return self.options[value]


class Several(Parameter):
    """A list or a dict, which a link holds as JSON."""

    def decode(self, text: str) -> Any:
        return json.loads(text)

    def encode(self, value: Collection[Any]) -> str:
        return json.dumps(value, separators=(",", ":"), ensure_ascii=False)

    def describe(self, value: Collection[Any]) -> str:
        return str(len(value))


@dataclass(frozen=True)
class Subset(Several):
    """A tuple of one or more of `options`."""

    options: tuple[str, ...]

    @property
    def domain(self) -> Domain:
        return one_of(*self.options).listed("one or more names, each", 1, math.inf)

    def tidy(self, value: Collection[str]) -> tuple[str, ...]:
        return tuple(filter(set(value).__contains__, self.options))


class Points(Several):
    """Points that a visitor added to a plot: a tuple of (x, y, label)."""

    @property
    def domain(self) -> Domain:
        coordinates = numbers("", lambda value: abs(value) <= 1e6).listed("", 3, 3)
        point = Domain("within ±1e6", lambda v: coordinates.holds(v) and 0 <= v[2] < 100)
        return point.listed(f"at most {MAX_POINTS} points [x, y, label],", 0, MAX_POINTS)

    def tidy(self, value: Any) -> tuple[tuple[float, float, int], ...]:
        return tuple((float(x), float(y), int(label)) for x, y, label in value)


SEED = Number("seed", "seed", 0, "Draws other random samples.", 0, 999_999, step=1, whole=True)
POINTS = Points("points", "added points", (), "Points added by clicking on the plot.")
