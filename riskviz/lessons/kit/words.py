"""How every page writes numbers and compares them. NaN, infinity and None mean "no result"."""

import html
import math
import re

import numpy as np
from numpy.typing import ArrayLike

NO_RESULT = "–"
TIE = 0.03  # Scores that differ by less than this share are called equal.
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def plain(text: object) -> str:
    """Text that plotly shows as it is, and does not read as markup or as a template."""
    return html.escape(str(text), quote=False).replace("%{", "%&#123;")


def number(value: float | None, spec: str = ".3g") -> str:
    """A number for a reader. `.3g` asks for three digits; any other spec is Python's.

    >>> [number(x) for x in (0.012345, -1234.5678, 3.14e9, math.nan)]
    ['0.0123', '−1,235', '3.14×10⁹', '–']
    >>> number(-0.00001, ".1%")
    '0.0%'
    """
    if value is None or not math.isfinite(value):
        return NO_RESULT
    if spec[-1] == "g" and 10 <= abs(value) < 1e7 and "e" in format(value, spec):
        spec = "d"
    text = format(float(value), re.sub(r"^\+?", r"\g<0>z,", re.sub("d", ".0f", spec).lstrip(",")))
    digits, _, power = text.partition("e")
    return digits.replace("-", "−") + (power and "×10" + str(int(power)).translate(_RAISED))


def percent(share: float) -> str:
    """A share with no more digits than it needs: 5%, 0.25%."""
    return f"{number(100 * share)}%"


def moment(step: int, total: int, unit: str = "step") -> str:
    return f"{unit} {step:,} of {total:,}"


def call(start: str, *positional: str, **named: object) -> str:
    """Python for a script. Users' text enters it only by `repr`."""
    arguments = [*positional, *(f"{name}={value!r}" for name, value in named.items())]
    return "\n".join([f"{start}(", *(f"    {argument}," for argument in arguments), ")"])


def tied(first: ArrayLike, second: ArrayLike) -> np.ndarray:
    return np.abs(np.subtract(first, second)) <= TIE * np.maximum(np.abs(first), np.abs(second))


def verb(before: float, after: float, up: str, down: str, level: str) -> str:
    """The word for a change."""
    if tied(before, after):
        return level
    return up if after > before else down


def tally(ours: ArrayLike, theirs: ArrayLike, rival: str) -> str:
    """How paired scores compare, the lower being the better.

    >>> tally([1, 1, 5, math.nan], [2, 1.01, 9, 1], "POLK")
    'beats POLK on 2 of 4, ties on 1 and cannot be compared on 1'
    >>> tally([1, 2], [1, 2], "POLK")
    'ties with POLK on all 2'
    """
    lead, level = np.subtract(theirs, ours), tied(ours, theirs)
    outcomes = {
        ("beats", "wins"): (lead > 0) & ~level,
        ("ties with", "ties"): level,
        ("loses to", "loses"): (lead < 0) & ~level,
        ("cannot be compared with", "cannot be compared"): np.isnan(lead),
    }
    ((verb, _), count), *others = ((k, v.sum()) for k, v in outcomes.items() if v.any())
    if not others:
        return f"{verb} {rival} on all {count}"
    *first, last = (
        f"{verb} {rival} on {count} of {len(lead)}",
        *(f"{short} on {count}" for (_, short), count in others),
    )
    return f"{', '.join(first)} and {last}"
