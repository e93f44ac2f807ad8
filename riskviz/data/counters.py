"""Columns that only number the rows. In a sorted table they would give the target away."""

import re

import numpy as np

from riskviz.data.features import Column
from riskviz.data.wording import quoted

_ID_NAME = re.compile(r"(?i:(.*[ _.])?id|index|row|unnamed: 0)|.*[a-z]I[dD]")


def without_row_numbers(columns: list[Column], report: list[str]) -> list[Column]:
    """Row numbers stay only if they are all that there is, as time may be."""
    if len(columns) == 1:
        return columns
    kept = []
    for column in columns:
        if numbers_rows(column):
            report.append(f"Left out {quoted(column.name)}: it numbers the rows.")
            continue
        if step := _step(column):
            report.append(
                f"{quoted(column.name)} counts by {step:g}, and is kept as a year or a dose "
                "would be. If it only numbers the rows, leave it out."
            )
        kept.append(column)
    return kept


def numbers_rows(column: Column) -> bool:
    """Whether it is named like an identifier, or counts from where no year or age starts."""
    if _ID_NAME.fullmatch(column.name):
        return column.is_distinct_and_whole
    if _step(column) != 1:
        return False
    first = column.numbers.min()
    return bool(0 <= first <= 3 or first in (101, 1_000, 1_001) or first > 3_000)


def _step(column: Column) -> float:
    """By how much the column counts, or 0 if it does not. Rows may have been dropped or sorted."""
    if not column.is_distinct_and_whole:
        return 0
    steps = np.diff(values := np.sort(column.numbers))
    in_order = (column.numbers == values).all() or (column.numbers == values[::-1]).all()
    return steps.min() if np.mean(steps > steps.min()) <= 0.5 * in_order else 0
