"""Numbers that are not data, known by their arithmetic: totals, and codes for a missing value."""

import re

import numpy as np
import pandas as pd

from riskviz.data.reading.cells import quantity, spread
from riskviz.data.reading.report import Reading, Remedy
from riskviz.data.wording import counted, listed, quoted

SUMMARY_ROWS = 5  # a total may be followed by a mean, a minimum and so on
MAX_ROWS_WITH_SUBTOTALS = 10_000
_ROUND = re.compile(r"-?(9[78]|([789])\2+[78]?)(\.9+)?|-\d00+")


def find_totals(frame: pd.DataFrame, reading: Reading) -> list[int]:
    """The lines that sum up the others."""
    rows, frame = len(frame), frame.iloc[:, :50]
    values = [c.to_numpy(float) for _, c in frame.items() if c.dtype.kind in "if"]
    if reading.given.totals is False or rows < 3:
        return []
    for column in values[-5:] if 7 < rows <= MAX_ROWS_WITH_SUBTOTALS else []:
        sums = list(frame.index[_subtotals(np.nan_to_num(column).tolist())])
        if sums and _stand_out(frame.loc[sums], frame.drop(sums)):
            return sums
    if len(values) > 1 and all(_agreement(column[-1], column[:-1]) == 2 for column in values):
        return [frame.index[-1]]
    ends = [(range(row, rows), slice(row)) for row in range(max(2, rows - SUMMARY_ROWS), rows)]
    for summary, others in [*ends, (range(1), slice(1, None))]:
        if _stand_out(frame.iloc[summary], frame.iloc[others]):
            scores = [
                _agreement(c[summary[0]], c[others]) for c in values if np.isfinite(c[summary[0]])
            ]
            # Some of a total's numbers may be ratios, if the rest are beyond chance.
            is_sure = sum(scores) > 1 and (all(scores) or 2 * scores.count(2) >= len(scores))
            is_doubtful = summary[0] == rows - 1 and (2 in scores or 2 * sum(scores) > len(scores))
            if is_sure or (is_doubtful and reading.given.totals):
                return list(frame.index[summary])
            if is_doubtful:
                text = f"Kept line {frame.index[-1]}, which may be a total of the other rows."
                reading.note(text, Remedy("Skip it", totals=True))
    return []


def _stand_out(rows: pd.DataFrame, others: pd.DataFrame) -> bool:
    """A total has no date, and a gap or a label of its own. F21 below F20 is one more case."""

    def form(cell: object) -> str | bool:
        return re.sub(r"\d+", "0", cell) if isinstance(cell, str) else pd.isna(cell)

    usual = [set(map(form, column)) for column in others.iloc[-100:].to_numpy(object).T]
    return all(
        any(form(cell) not in forms for cell, forms in zip(row, usual, strict=True))
        and not isinstance(row[0], pd.Timestamp)
        for row in rows.to_numpy(object)
    )


def _agreement(value: float, column: np.ndarray) -> int:
    """2 if a value is the column's sum or mean beyond chance, 1 if it may be by chance, else 0."""
    column = column[np.abs(column) < 1e150]
    if (terms := np.count_nonzero(column)) < 2:
        return 0
    rounding = 0.5 * 10.0 ** -len(f"{value:.6f}".rstrip("0").partition(".")[2])
    if not column.min() <= value <= column.max():  # The terms may have been rounded too.
        miss = abs(value - column.sum())
        if miss <= min(2 * rounding * terms**0.5, abs(value) / 200):
            return 2 if terms > 3 else 1
        return int(terms > 9 and miss <= abs(value) / 20)  # Some may have been withheld.
    if min(abs(value - column.sum()), abs(value - column.mean())) > rounding or value in column:
        return 0
    return 2 if 5_000 * rounding < column.std() else int(value % 1 != 0)


def _subtotals(column: list[float]) -> list[int]:
    """Rows that each sum the rows since the last such row, if they go right down the column."""
    sums, total, count = dict[int, float](), 0.0, 0
    for row, value in enumerate(column):
        if count > 1 and abs(value - total) < 1e-6 * abs(value):
            sums[row], total, count = value, 0.0, 0
        else:
            total, count = total + value, count + 1
    if count == 1 and np.isclose(total, sum(sums.values())):
        sums[len(column) - 1], count = total, 0  # the grand total
    is_varied = len(set(sums.values())) > max(1, len(sums) / 2)  # unlike 1, 2, 3, 1, 2, 3
    reaches_end = not count or len(sums) > 2 < len(column) / count
    # Numbers of both signs meet their running sum by chance.
    return list(sums) if is_varied and reaches_end and min(column) >= 0 else []


def mark_codes(frame: pd.DataFrame, reading: Reading) -> None:
    """Make the given codes missing, and point out other numbers that look like codes."""
    given = [quantity(str(code), ".") or quantity(str(code), ",") for code in reading.given.missing]
    codes, suspects = [found[0] for found in given if found], dict[float, list[str]]()
    numeric = [name for name, dtype in frame.dtypes.items() if dtype.kind in "if"]
    for name in numeric:
        if codes:
            frame[name] = frame[name].mask(frame[name].isin(codes))
        for code in _suspects(frame[name].to_numpy(float)):
            suspects.setdefault(code, []).append(name)
    for code, names in list(suspects.items())[:5]:
        counts, spelt = (
            frame[numeric].eq(code).sum(),
            int(code) if repr(code).endswith(".0") else code,
        )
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
