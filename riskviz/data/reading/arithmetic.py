"""Numbers that are not data, known by their arithmetic: totals, and codes for a missing value."""

import re

import numpy as np
import pandas as pd

from riskviz.data.reading.cells import quantity
from riskviz.data.reading.report import Reading, Remedy
from riskviz.data.wording import counted, listed, spanned

SUMMARY_ROWS = 5  # a total may be followed by a mean, a minimum and so on
MAX_ROWS_WITH_SUBTOTALS = 10_000


def drop_totals(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    numbers = frame.select_dtypes("number", exclude="timedelta").iloc[:, :50]
    if reading.given.totals is False or numbers.empty or len(frame) < 3:
        return frame
    values, rows = numbers.to_numpy(float), len(frame)
    values = np.where(np.abs(values) < 1e150, values, np.nan)
    totals, doubtful = _subtotals(values) if rows <= MAX_ROWS_WITH_SUBTOTALS else [], []
    ends = [(row, slice(row), range(row, rows)) for row in range(max(2, rows - SUMMARY_ROWS), rows)]
    for row, others, summary in [] if totals else [*ends, (0, slice(1, None), range(1))]:
        if not all(_stands_out(frame, n, others) for n in summary):
            continue
        chance = _chance(values[row], values[others])
        if chance < 0.01 or chance < 0.2 and len(summary) == 1 and reading.given.totals:
            totals = list(summary)
            break
        if chance < 0.2 and row == rows - 1:
            doubtful = [row]
    if totals:
        text = f"Skipped {spanned(frame.index[totals])}, where the other rows are summed up."
        reading.note(text, Remedy("Keep as data", totals=False))
    elif doubtful:
        text = f"Kept {spanned(frame.index[doubtful])}, which may sum up the other rows."
        reading.note(text, Remedy("Skip it", totals=True))
    return frame.drop(index=frame.index[totals]) if totals else frame


def _stands_out(frame: pd.DataFrame, row: int, others: slice) -> bool:
    """A total has a label of its own or a gap. F21 below F20 is one more case, as is a date."""
    near = frame.iloc[others].iloc[-200:].iloc[:, :50].to_numpy(object)
    for cell, column in zip(frame.iloc[row, :50], near.T, strict=True):
        if isinstance(cell, pd.Timestamp):
            return False
        if isinstance(cell, str):
            if re.sub(r"\d+", "0", cell) not in re.sub(
                r"\d+", "0", "\n".join(map(str, column))
            ).split("\n"):
                return True
        elif pd.isna(cell) and not pd.isna(column).any():
            return True
    return False


def _chance(stated: np.ndarray, others: np.ndarray) -> float:
    """Roughly how likely a row of data is to agree so well with the others' sums or means."""
    chances = []
    for value, column in zip(stated, others.T, strict=True):
        column = column[~np.isnan(column)]
        if np.isnan(value) or np.count_nonzero(column) < 2:
            continue
        rounding = 0.5 * 10.0 ** -len(f"{value:.6f}".rstrip("0").partition(".")[2])
        total, low, high = column.sum(), column.min(), column.max()
        slack = max(rounding / 100, min(rounding * len(column) ** 0.5 * 2, abs(value) / 200))
        if abs(value - total) <= slack and not low <= value <= high:
            chances.append(0.4 ** min(np.count_nonzero(column), 50))
        elif low < high and min(abs(value - total), abs(value - column.mean())) <= rounding:
            chances.append(min(0.9, 4 * rounding / column.std() + np.mean(column == value)))
        elif low < high:
            chances.append(30.0)  # A total may hold a ratio, but each such column counts against.
    agreeing = sum(chance < 1 for chance in chances)
    return float(np.prod(chances)) if agreeing else 1.0


def _subtotals(values: np.ndarray) -> list[int]:
    """Rows that each sum the rows since the last such row, right down the table."""
    votes: list[list[int]] = []
    for column in np.nan_to_num(values.T[-5:]).tolist():
        found, total, count = [], 0.0, 0
        for row, value in enumerate(column):
            if count > 1 and value and abs(value - total) < 1e-6 * abs(value):
                found, total, count = [*found, row], 0.0, 0
            else:
                total, count = total + value, count + 1
        sums = [column[row] for row in found]
        has_grand_total = count == 1 and np.isclose(total, sum(sums))
        if (
            len(set(sums)) > max(1, len(sums) / 2)
            and len(column) > 7
            and (has_grand_total or not count)
        ):
            votes.append([*found, len(column) - 1] if count else found)
    return max(votes, key=votes.count, default=[])


def mark_codes(frame: pd.DataFrame, reading: Reading) -> pd.DataFrame:
    """Make the given codes missing, and point out other numbers that look like codes."""
    given = [quantity(str(c), ".") or quantity(str(c), ",") for c in reading.given.missing]
    codes = [found[0] for found in given if found and not found[1]]
    numbers = frame.select_dtypes("number", exclude="timedelta")
    if codes and (marked := numbers.isin(codes)).any(axis=None):
        numbers = numbers.loc[:].mask(marked)
        frame[list(numbers)] = numbers
    suspects: dict[float, list[str]] = {}
    for name, column in numbers.items():
        for code in suspect_codes(column.to_numpy(float)):
            suspects.setdefault(code, []).append(name)
    for code, names in list(suspects.items())[:5]:
        counts, spelt = (numbers == code).sum(), int(code) if code.is_integer() else code
        others = [name for name in counts.index[counts > 0] if name not in names]
        reading.note(
            f"{spelt} lies far from the other values in {listed(names, 4)} "
            f"({counted(counts[names].sum(), 'cell')}), so it may be a code for a missing value."
            + (f" It also occurs in {listed(others, 4)}." if others else ""),
            Remedy(f"Treat every {spelt} as missing", missing=[*reading.given.missing, spelt]),
        )
    return frame


def suspect_codes(values: np.ndarray) -> list[float]:
    """Up to three numbers at either end that look chosen, and stand well apart from the rest."""
    distinct, counts = np.unique(values[np.isfinite(values)], return_counts=True)

    def looks_chosen(position: int) -> bool:
        value = distinct[position]
        nines = re.fullmatch(r"-?9{2,}[789]?(\.9+)?(e\+\d+)?", f"{value:.12g}")
        repeated = counts[position] > 1 and (value.is_integer() or counts[position] > 2)
        return bool(value and (nines or repeated or re.fullmatch(r"-\d00+", f"{value:g}")))

    suspects = []
    for ends in ([0, 1, 2], [-1, -2, -3]):
        for size in range(1, min(4, len(distinct) - 2)):
            if not looks_chosen(ends[size - 1]):
                break
            value, rest = distinct[ends[size - 1]], np.delete(distinct, ends[:size])
            gap, span = np.abs(rest[[0, -1]] - value).min(), rest[-1] - rest[0]
            only_negative = value <= -1 and rest[0] >= 0 and (gap > 1 or len(rest) > 20)
            if (
                only_negative
                or gap > span * (1 if len(rest) > 10 else 3)
                or value <= -99
                and gap > span / 10
                and "99" in f"{value}"
            ):
                suspects += distinct[ends[:size]].tolist()
                break
    return suspects
