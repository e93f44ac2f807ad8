"""Numbers that are not data, known by their arithmetic: totals, and codes for a missing value."""

import re

import numpy as np
import pandas as pd

from riskviz.data.reading.cells import quantity
from riskviz.data.reading.report import Reading, Remedy
from riskviz.data.reading.rows import spread
from riskviz.data.wording import counted, listed

SUMMARY_ROWS = 5  # a total may be followed by a mean, a minimum and so on
MAX_ROWS_WITH_SUBTOTALS = 10_000


def find_totals(frame: pd.DataFrame, reading: Reading) -> list[int]:
    """The lines that sum up the others."""
    rows, frame = len(frame), frame.iloc[:, :50]
    values = [c.to_numpy(float) for _, c in frame.items() if c.dtype.kind in "if"]
    if reading.given.totals is False or rows < 3:
        return []
    for column in values[-5:] if 7 < rows <= MAX_ROWS_WITH_SUBTOTALS else []:
        if subtotals := _subtotals(np.nan_to_num(column).tolist()):
            return list(frame.index[subtotals])
    if len(values) > 1 and all(_chance(column[-1], column[:-1]) < 0.01 for column in values):
        return [frame.index[-1]]
    ends = [(range(row, rows), slice(row)) for row in range(max(2, rows - SUMMARY_ROWS), rows)]
    for summary, others in [*ends, (range(1), slice(1, None))]:
        near = frame.iloc[others].iloc[-200:].to_numpy(object)
        if all(_stands_out(row, near) for row in frame.iloc[summary].to_numpy(object)):
            chance = np.prod([_chance(column[summary[0]], column[others]) for column in values])
            if chance < (0.2 if reading.given.totals else 0.01):
                return list(frame.index[summary])
            if chance < 0.2 and summary[0] == rows - 1:
                text = f"Kept line {frame.index[-1]}, which may be a total of the other rows."
                reading.note(text, Remedy("Skip it", totals=True))
    return []


def _stands_out(row: np.ndarray, others: np.ndarray) -> bool:
    """A total has a label of its own or a gap. F21 below F20 is one more case, as is a date."""
    for cell, column in zip(row, others.T, strict=True):
        if isinstance(cell, pd.Timestamp):
            return False
        if isinstance(cell, str):
            label, *labels = re.sub(r"\d+", "0", "\0".join(map(str, [cell, *column]))).split("\0")
            if label not in labels:
                return True
        elif pd.isna(cell) and not pd.isna(column).any():
            return True
    return False


def _chance(value: float, column: np.ndarray) -> float:
    """Roughly how likely a case is to be so near the column's sum or mean. Above 1 if it is not."""
    column = column[np.abs(column) < 1e150]
    if not np.isfinite(value) or (terms := np.count_nonzero(column)) < 2:
        return 1
    rounding = 0.5 * 10.0 ** -len(f"{value:.6f}".rstrip("0").partition(".")[2])
    total, low, high = column.sum(), column.min(), column.max()
    if (
        abs(value - total) <= min(2 * rounding * terms**0.5, abs(value) / 200)
        and not low <= value <= high
    ):
        return 0.4 ** min(terms, 50)
    if low < high and min(abs(value - total), abs(value - column.mean())) <= rounding:
        return min(1, 4 * rounding / column.std() + np.mean(column == value))
    return 30 if low < high else 1  # A total may hold a ratio, but each one counts against it.


def _subtotals(column: list[float]) -> list[int]:
    """Rows that each sum the rows since the last such row, if they go right down the column."""
    sums, total, count = dict[int, float](), 0.0, 0
    for row, value in enumerate(column):
        if count > 1 and abs(value - total) < 1e-6 * abs(value):
            sums[row], total, count = value, 0.0, 0
        else:
            total, count = total + value, count + 1
    has_grand_total = count == 1 and np.isclose(total, sum(sums.values()))
    is_regular = not count or has_grand_total or (len(sums) > 2 and count < len(column) / 3)
    is_varied = len(set(sums.values())) > max(1, len(sums) / 2)  # unlike 1, 2, 3, 1, 2, 3
    found = [*sums, len(column) - 1] if has_grand_total else list(sums)
    return found if is_regular and is_varied else []


def mark_codes(frame: pd.DataFrame, reading: Reading) -> None:
    """Make the given codes missing, and point out other numbers that look like codes."""
    given = [quantity(str(code), ".") or quantity(str(code), ",") for code in reading.given.missing]
    codes, suspects = [found[0] for found in given if found and not found[1]], dict[float, list]()
    for name in [name for name, dtype in frame.dtypes.items() if dtype.kind in "if"]:
        if codes:
            frame[name] = frame[name].mask(frame[name].isin(codes))
        for code in suspect_codes(frame[name].to_numpy(float)):
            suspects.setdefault(
                int(code) if abs(code) < 1e15 and code % 1 == 0 else code, []
            ).append(name)
    for code, names in list(suspects.items())[:5]:
        counts = frame.select_dtypes("number", exclude="timedelta").eq(code).sum()
        others = counts.drop(names).loc[lambda count: count > 0].index
        reading.note(
            f"{code} lies far from the other values in {listed(names, 4)} "
            f"({counted(counts[names].sum(), 'cell')}), so it may stand for a missing value."
            + (f" It also occurs in {listed(others, 4)}." if len(others) else ""),
            Remedy(f"Treat every {code} as missing", missing=[*reading.given.missing, code]),
        )


def suspect_codes(values: np.ndarray) -> list[float]:
    """Up to three numbers at either end that stand apart from the rest, as no measurement would."""
    if len(values) > 50_000:  # A sample and the extremes will do.
        values = np.r_[spread(values, 50_000), np.fmin.reduce(values), np.fmax.reduce(values)]
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    suspects = []
    for ordered, repeats in (distinct, counts), (distinct[::-1], counts[::-1]):
        for size in range(1, min(4, len(distinct) - 1)):
            value, rest = ordered[size - 1], ordered[size:]
            gap, span = abs(rest[0] - value), abs(rest[-1] - rest[0])
            is_typed_in = re.fullmatch(r"-?(\d)\1+[789]?(\.9+)?|-\d00+", f"{value:.12g}")
            recurs = repeats[size - 1] > 1 and value != 0
            lone_negative = value <= -1 and rest[0] >= 0 and (gap > 1 or len(rest) > 20)
            if (
                (is_typed_in and gap > span / (10 if value < -98 and recurs else 1))
                or ((is_typed_in or recurs) and lone_negative)
                or (recurs and gap > 5 * span and len(rest) > 10)
            ):
                suspects += ordered[:size].tolist()
                break
    return suspects
