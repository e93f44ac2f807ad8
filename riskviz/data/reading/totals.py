"""Rows that sum up the others, known by their arithmetic and so in any language."""

import re
from collections.abc import Iterator
from itertools import product

import numpy as np
import pandas as pd

from riskviz.data.reading.cells import LARGEST
from riskviz.data.reading.report import Reading, Remedy

SUMMARY_ROWS = 6  # a total may stand among a count, a mean, a minimum and so on
MAX_ROWS_WITH_SUBTOTALS = 10_000
# How well a number agrees with the sum or the mean of a column.
NOT, ROUGHLY, PERHAPS_BY_CHANCE, SURELY = 0, 0.75, 1, 2


def find_totals(frame: pd.DataFrame, reading: Reading) -> list[int]:
    """Their lines. A last row that is in doubt gets a note instead."""
    rows, frame = len(frame), frame.iloc[:, :50]
    columns = [_amounts(column) for _, column in frame.items() if column.dtype.kind in "ifm"]
    if reading.given.totals is False or rows < 3 or not columns:
        return []
    for column in columns[-5:] if 7 < rows <= MAX_ROWS_WITH_SUBTOTALS else []:
        sums = sorted(frame.index[_subtotals(np.nan_to_num(column))])
        if sums and _stand_out(frame.loc[sums], frame.drop(sums)):
            return sums
    if len(columns) > 1 and all(_agreement(c[-1], c[:-1]) == SURELY for c in columns):
        return [frame.index[-1]]
    certain, is_doubtful = dict[tuple[int, int], float](), False
    for total, start, end in _candidates(frame, columns[-1]):
        filled = (c for c in columns if np.isfinite(c[total]))
        scores = [_agreement(c[total], np.r_[c[:start], c[end:]]) for c in filled] or [NOT]
        # Some of a total's numbers may be ratios, if the rest are beyond chance.
        agrees = min(scores) >= PERHAPS_BY_CHANCE or 2 * scores.count(SURELY) >= len(scores)
        # Where the total is not the first of the rows to go, more is asked of it.
        if agrees and sum(scores) >= SURELY + (total > start):
            certain.setdefault((start, end), sum(scores))
        elif start == rows - 1:
            is_doubtful = SURELY in scores or 2 * sum(scores) > len(scores)
    if certain:
        return list(frame.index[slice(*max(certain, key=certain.__getitem__))])
    if is_doubtful and not reading.given.totals:
        text = f"Kept line {frame.index[-1]}, which may be a total of the other rows."
        reading.note(text, Remedy("Skip it", totals=True))
    return [frame.index[-1]] if is_doubtful and reading.given.totals else []


def _amounts(column: pd.Series) -> np.ndarray:
    values = (column.dt.total_seconds() if column.dtype.kind == "m" else column).to_numpy(float)
    return np.where(abs(values) < LARGEST, values, np.nan)


def _candidates(frame: pd.DataFrame, column: np.ndarray) -> Iterator[tuple[int, int, int]]:
    """A row that may be a total, and the start and end of the summary rows round it."""
    rows = len(column)
    first = max(3, rows - SUMMARY_ROWS)  # Of fewer rows, 1, 2, 3 would end in a total.
    starts = [n for n in range(first, rows) if _stand_out(frame.iloc[n:], frame.iloc[:n])]
    for total in range(first, rows):
        yield from ((total, start, rows) for start in reversed(starts) if start <= total)
    for n in sorted({0, int(np.nan_to_num(abs(column)).argmax())} - {rows - 1}):
        if _stand_out(frame.iloc[[n]], max(frame.iloc[:n], frame.iloc[n + 1 :], key=len)):
            yield n, n, n + 1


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


def _agreement(value: float, column: np.ndarray) -> float:
    column = column[np.isfinite(column)]
    if (terms := np.count_nonzero(column)) < 2:
        return NOT
    rounding = 0.5 * 10.0 ** -len(f"{value:.6f}".rstrip("0").partition(".")[2])
    miss = abs(value - column.sum())
    if not column.min() <= value <= column.max():  # The terms may have been rounded too.
        if miss <= min(2 * rounding * terms**0.5, abs(value) / 200):
            return SURELY if terms > 3 and abs(value) >= 100 * rounding else PERHAPS_BY_CHANCE
        if terms <= 9 or miss > abs(value) / 3:  # Some may have been withheld, or counted twice.
            return NOT
        return PERHAPS_BY_CHANCE if miss <= abs(value) / 20 else ROUGHLY
    if min(miss, abs(value - column.mean())) > rounding or value in column:
        return NOT
    if column.std() > 5_000 * rounding:
        return SURELY
    return PERHAPS_BY_CHANCE if value % 1 else NOT


def _subtotals(column: np.ndarray) -> list[int]:
    """Rows that each sum the group above them, or each the group below; and any grand total."""
    if column.min() < 0:  # Numbers of both signs meet their running sum by chance.
        return []
    grand = [row for row in (len(column) - 1, 0) if np.isclose(3 * column[row], column.sum())][:1]
    rows = np.delete(np.arange(len(column)), grand)
    for order, fewest in product((rows, rows[::-1]), (2, 1)):
        if sums := _group_sums(column[order].tolist(), fewest):
            return [*order[sums], *grand]
    return []


def _group_sums(column: list[float], fewest: int) -> list[int]:
    """Rows that each sum the `fewest` or more since the last, if they go right down the column."""
    sums, total, count = dict[int, float](), 0.0, 0
    for row, value in enumerate(column):
        if count >= fewest and abs(value - total) < 1e-6 * value:
            sums[row], total, count = value, 0.0, 0
        else:
            total, count = total + value, count + 1
    is_varied = len(set(sums.values())) > max(1, len(sums) / 2)  # unlike 1, 2, 3, 1, 2, 3
    are_groups = len(column) - count > 2.5 * len(sums)  # and not just values that come in twos
    reaches_end = not count or len(sums) > 2 < len(column) / count
    return list(sums) if is_varied and are_groups and reaches_end else []
