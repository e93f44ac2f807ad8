"""Numbers that stand for a missing value, such as −999."""

import re

import numpy as np
import pandas as pd

from riskviz.data.reading.cells import any_quantity, spread
from riskviz.data.reading.report import Reading, Remedy
from riskviz.data.wording import counted, listed, quoted

_ROUND = re.compile(r"-?(9[78]|([789])\2+[78]?)(\.9+)?|-\d00+")


def mark_codes(frame: pd.DataFrame, reading: Reading) -> None:
    """Make the given codes missing, and point out other numbers that look like codes."""
    given = [any_quantity(str(code)) for code in reading.given.missing]
    codes, suspects = [found[0] for found in given if found], dict[float, list[str]]()
    numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "if"]
    for name in numeric:
        if codes:
            frame[name] = frame[name].mask(frame[name].isin(codes))
        for code in _suspects(frame[name].to_numpy(float)):
            suspects.setdefault(code, []).append(name)
    for code, names in list(suspects.items())[:5]:
        counts = frame[numeric].eq(code).sum()
        spelt = int(code) if repr(code).endswith(".0") else code
        where = f"{counted(counts.sum(), 'cell')} of {listed(counts.index[counts > 0], 4)}"
        reading.note(
            f"{spelt}, in {where}, may stand for a missing value: it lies far from the other "
            f"values in {quoted(names[0])}.",
            Remedy(f"Treat every {spelt} as missing", missing=[*reading.given.missing, spelt]),
        )


def _suspects(values: np.ndarray) -> list[float]:
    """One or two numbers at either end that look chosen, and stand apart from the rest."""
    if len(values) > 50_000:  # A sample and the extremes will do.
        values = np.r_[spread(values, 50_000), np.fmin.reduce(values), np.fmax.reduce(values)]
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    suspects = []
    for end in (0, 1, -1, -2) if len(distinct) > 3 else ():
        value, rest = distinct[end], distinct[end + 1 :] if end >= 0 else distinct[:end]
        gap, span = np.abs(rest[[0, -1]] - value).min(), rest[-1] - rest[0]
        outer = (distinct[: end + 1] if end >= 0 else distinct[end:]).tolist()
        is_round = all(_ROUND.fullmatch(f"{number:.12g}") for number in outer)
        is_only_negative = value <= -1 and rest[0] >= 0 and (gap > 1 or len(rest) > 20)
        is_far = is_only_negative or gap > span * (0.1 if value < -98 else 1)
        is_remote = is_only_negative or (gap > 10 * span and len(rest) > 10)
        if (is_round and is_far) or (counts[end] > 1 and value and is_remote):
            suspects += outer
    return list(dict.fromkeys(suspects))
