"""Turn one column of a DataFrame into numbers, learning only from the training rows."""

import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pandas.api import types

from riskviz.data.reading.spelling import CODE, counted, listed, quoted

MAX_LEVELS = 20
LARGEST = 1e150  # Beyond this a square overflows, so a value is as unusable as infinity.
_NUMERIC = {"integer", "floating", "mixed-integer-float", "decimal", "boolean", "empty"}


class UnusableColumnError(Exception):
    """The message completes "The column is left out: ..."."""


@dataclass(frozen=True)
class Encoded:
    names: list[str]
    values: np.ndarray  # one row a row of the table, one column a name
    notes: list[str]


def is_date(column: pd.Series) -> bool:
    return types.infer_dtype(column, skipna=True) in ("datetime64", "datetime", "date", "period")


def numbers(column: pd.Series) -> np.ndarray | None:
    """Floats, NaN where missing or infinite, or None for labels. Dates and spans are in days."""
    kind = types.infer_dtype(column, skipna=True)
    if is_date(column):
        if kind == "period":
            column = pd.Series(pd.PeriodIndex(column).to_timestamp())
        moments = pd.to_datetime(column, utc=True, errors="coerce").dt.tz_localize(None)
        column = (moments - np.datetime64(0, "s")) / np.timedelta64(1, "D")
    elif kind in ("timedelta64", "timedelta"):
        column = pd.to_timedelta(column) / np.timedelta64(1, "D")
    elif kind in ("string", "mixed", "mixed-integer"):
        probe = _probe(column)
        if _parse(probe).isna().any() or any(map(CODE.fullmatch, probe)):
            return None
        parsed = _parse(column.astype(str))
        if parsed.count() < column.count():
            return None
        column = parsed
    elif kind not in _NUMERIC:
        return None
    if column.dtype == object:
        column = column.where(column.notna(), np.nan)
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.abs(values) <= LARGEST, values, np.nan)


def labels(column: pd.Series) -> tuple[np.ndarray, list[str]]:
    """Codes, −1 where missing, and the names that they index."""
    try:
        codes, levels = pd.factorize(column)
    except TypeError:  # Lists and dicts cannot be hashed.
        codes, levels = pd.factorize(column.map(str, na_action="ignore"))
    names = [
        str(level).removesuffix(".0") if isinstance(level, float) else str(level).strip() or None
        for level in levels.tolist()
    ]
    merged, distinct = pd.factorize(np.array(names, dtype=object))
    return np.append(merged, -1)[codes], list(distinct)


def stray(column: pd.Series) -> str | None:
    """A cell that keeps a column of mostly numbers from being numeric."""
    if _parse(_probe(column)).notna().mean() > 0.5:
        cells = column.dropna().astype(str)
        return next(iter(cells[_parse(cells).isna()]), None)
    return None


def _probe(column: pd.Series) -> pd.Series:
    return column.dropna().iloc[:200].astype(str)


def _parse(cells: pd.Series) -> pd.Series:
    return pd.to_numeric(cells, errors="coerce")


def encode(column: pd.Series, train: np.ndarray) -> Encoded:
    """`train` holds the positions of the training rows."""
    values = numbers(column)
    return _encode_labels(column, train) if values is None else _impute(column, values, train)


def _impute(column: pd.Series, values: np.ndarray, train: np.ndarray) -> Encoded:
    absent = np.isnan(values)
    seen = values[train][~absent[train]]
    if not len(seen):
        raise UnusableColumnError("it has no values in the training rows")
    if seen.min() == seen.max():
        raise UnusableColumnError("it is constant in the training rows")
    name, notes = quoted(column.name), []
    if is_date(column):
        notes.append(f"{name} holds dates, used as days since 1970.")
    if absent.any():
        values[absent] = median = np.median(seen)
        what = (
            "missing value" if column.isna().sum() == absent.sum() else "missing or infinite value"
        )
        notes.append(
            f"{name}: {counted(absent.sum(), what)} filled with the training median, {median:.6g}."
        )
    return Encoded([str(column.name)], values[:, None], notes)


def _encode_labels(column: pd.Series, train: np.ndarray) -> Encoded:
    codes, levels = labels(column)
    absent = codes < 0
    codes[absent] = len(levels)
    levels.append("(missing)")
    counts = np.bincount(codes[train], minlength=len(levels))
    seen, present = np.count_nonzero(counts), counts[:-1].sum()
    if not present:
        raise UnusableColumnError("it has no values in the training rows")
    if seen == 1:
        raise UnusableColumnError("it is constant in the training rows")
    if seen > MAX_LEVELS and (cell := stray(column)) is not None:
        raise UnusableColumnError(f"it is mostly numbers, but holds {quoted(cell)}")
    if counts.max() == 1 or (seen > MAX_LEVELS and 2 * seen > present):
        raise UnusableColumnError(
            f"with {seen:,} different values in {len(train):,} training rows, "
            "it looks like an identifier"
        )

    commonest = np.argsort(-counts, kind="stable")[: min(seen, MAX_LEVELS)]
    # Of two levels, one column says all.
    kept = sorted(commonest, key=levels.__getitem__)[1 if seen == 2 else 0 :]
    note = f"{quoted(column.name)} is text, encoded as {counted(len(kept), 'column')} of 0 and 1."
    if absent.any() and len(levels) - 1 in commonest:
        note += f" Missing is a level of its own, in {counted(absent.sum(), 'row')}."
    if others := int(np.count_nonzero(~np.isin(codes, commonest))):
        note += f" Rare, missing or unseen values are all 0, in {counted(others, 'row')}."
    names = [f"{column.name} = {levels[level]}" for level in kept]
    notes = [note, *lookalikes(column, [levels[level] for level in commonest])]
    return Encoded(names, codes[:, None] == np.array(kept), notes)


def lookalikes(column: pd.Series, levels: Iterable[str]) -> list[str]:
    """Point out labels that may be one label typed twice. Only their owner can tell."""
    groups: dict[str, list[str]] = {}
    for level in levels:
        key = unicodedata.normalize("NFKC", level).casefold().rstrip(".")
        groups.setdefault(key, []).append(level)
    return [
        f"In {quoted(column.name)}, {listed(group)} look alike but count as different values."
        for group in groups.values()
        if len(group) > 1
    ]
