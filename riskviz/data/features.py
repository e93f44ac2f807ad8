"""Turn a DataFrame's columns into numbers, learning only from the training rows."""

import unicodedata
from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd

from riskviz.data.reading import columns
from riskviz.data.reading.cells import LARGEST, kind, spread
from riskviz.data.reading.report import Reading, TableError
from riskviz.data.wording import counted, listed, quoted, unique_names

MAX_LEVELS = 20
MAX_ENCODED_CELLS = 50_000_000
BARS = 12
SHORTEST_COUNT = 10  # Fewer whole numbers may be distinct by chance.
_KINDS = {  # by what pandas infers
    **dict.fromkeys(["integer", "floating", "mixed-integer-float", "decimal"], "number"),
    **dict.fromkeys(["datetime64", "datetime", "date", "period"], "date"),
    **dict.fromkeys(["timedelta64", "timedelta"], "duration"),
    "boolean": "boolean",
}


class Column:
    """One column of any type. Text is typed as a file's is, and `notes` say what that did."""

    def __init__(self, cells: pd.Series) -> None:
        self.name, self.notes = str(cells.name), list[str]()
        if pd.api.types.infer_dtype(cells) in ("string", "mixed", "mixed-integer"):
            cells, self.notes = _typed(cells)
        self.cells, self.missing = cells, float(cells.isna().mean())
        self.kind = _KINDS.get(pd.api.types.infer_dtype(cells), "text")
        self.kind = self.kind if self.missing < 1 else "empty"

    @cached_property
    def numbers(self) -> np.ndarray:
        """Floats, NaN where missing or infinite. Dates and durations are in days."""
        cells = self.cells
        if self.kind == "date":
            cells = cells.dt.to_timestamp() if isinstance(cells.dtype, pd.PeriodDtype) else cells
            moments = pd.to_datetime(cells, utc=True, errors="coerce").dt.tz_localize(None)
            cells = moments - np.datetime64(0, "s")
        if self.kind in ("date", "duration"):
            cells = pd.to_timedelta(cells) / np.timedelta64(1, "D")
        if cells.dtype == object:
            cells = cells.where(cells.notna(), np.nan)
        values = cells.to_numpy(dtype=float, na_value=np.nan)
        return np.where(np.abs(values) <= LARGEST, values, np.nan)

    @cached_property
    def labels(self) -> tuple[np.ndarray, list[str]]:
        """Codes, −1 where missing, and the names that they index, in order."""
        if self.kind == "text":
            is_mixed = self.cells.dtype == object  # Lists and dicts cannot be hashed.
            cells = self.cells.map(str, na_action="ignore") if is_mixed else self.cells
            codes, levels = pd.factorize(cells)
            names = np.array(
                [str(level).strip() or None for level in levels.tolist()], dtype=object
            )
            merged, distinct = pd.factorize(names, sort=True)
            return np.append(merged, -1)[codes], list(distinct)
        codes, levels = pd.factorize(self.cells.where(~np.isnan(self.numbers)), sort=True)
        return codes, [str(level).removesuffix(".0") for level in levels.tolist()]

    @cached_property
    def is_distinct_and_whole(self) -> bool:
        if self.kind != "number" or len(values := self.numbers) < SHORTEST_COUNT:
            return False
        return not (values[:100] % 1).any() and len(pd.unique(values)) == len(values)

    @property
    def counts(self) -> list[int]:
        """The bars of a small histogram: bins, or the commonest levels."""
        if self.kind in ("text", "boolean"):
            return sorted(np.bincount(self.labels[0] + 1)[1:].tolist(), reverse=True)[:BARS]
        values = self.numbers[~np.isnan(self.numbers)]
        bars = min(BARS, len(pd.unique(values)))
        return np.histogram(values - values.min(), bars)[0].tolist() if bars else []

    def flaw(self, rows: np.ndarray) -> str | None:
        """Why nothing can be learnt from these rows of it."""
        if self.kind == "text":
            counts = np.bincount(self.labels[0][rows] + 1, minlength=1)
            present, seen = counts[1:].sum(), np.count_nonzero(counts)
        else:
            values = self.numbers[rows]
            values = values[~np.isnan(values)]
            present, seen = len(values), 1 + (values != values[:1]).any()
        if not present:
            return "it has no values in the training rows"
        if seen == 1:
            return "it is constant in the training rows"
        if self.kind == "text" and (counts.max() == 1 or seen > max(MAX_LEVELS, present / 2)):
            return f"with {seen:,} values in {len(rows):,} training rows, it is like an identifier"
        return None

    def lookalikes(self, levels: Iterable[str]) -> list[str]:
        """Point out labels that may be one label typed twice. Only their owner can tell."""
        groups: dict[str, list[str]] = {}
        for level in levels:
            key = unicodedata.normalize("NFKC", level).casefold().rstrip(".")
            groups.setdefault(key, []).append(level)
        return [
            f"In {quoted(self.name)}, {listed(group)} look alike but count as different values."
            for group in groups.values()
            if len(group) > 1
        ]


def _typed(text: pd.Series) -> tuple[pd.Series, list[str]]:
    if all(kind(str(cell)) == "word" for cell in spread(text.to_numpy(), 20)):
        return text, []
    reading, cells = Reading(), text.astype(object).map(str, na_action="ignore").astype(object)
    try:
        values = columns.typed(cells, reading, {".": "."})
    except TableError as error:
        return text, [error.note.text]
    return (text, []) if values.dtype.kind == "O" else (values, [n.text for n in reading.notes])


def encode(
    features: list[Column], train: np.ndarray, report: list[str]
) -> tuple[np.ndarray, list[str]]:
    """Every row's features, and their names. `train` holds the positions of the training rows."""
    from sklearn.preprocessing import OneHotEncoder  # slow to import, and only fitting needs it

    levels = {c: _levels(c, train, report) for c in features if c.kind == "text"}
    widths = [len(levels[c]) if c in levels else 1 for c in features]
    if (rows := len(features[0].cells)) * sum(widths) > MAX_ENCODED_CELLS:
        raise TableError(
            f"{rows:,} rows of {sum(widths):,} encoded features exceed the limit of "
            f"{MAX_ENCODED_CELLS:,} numbers. Choose fewer features, text columns above all."
        )
    X = np.empty((rows, sum(widths)), order="F")
    is_level = np.repeat([c in levels for c in features], widths)
    if levels:
        codes = np.column_stack([column.labels[0] for column in levels])
        kept = list(map(list, levels.values()))
        encoder = OneHotEncoder(categories=kept, handle_unknown="ignore", sparse_output=False)
        X[:, is_level] = encoder.fit(codes[:1]).transform(codes)
    numeric = (column for column in features if column not in levels)
    for position, column in zip(np.flatnonzero(~is_level), numeric, strict=True):
        X[:, position] = _filled(column, train, report)
    names = (name for c in features for name in (levels[c].values() if c in levels else [c.name]))
    return np.ascontiguousarray(X), unique_names(names)


def _filled(column: Column, train: np.ndarray, report: list[str]) -> np.ndarray:
    from sklearn.impute import SimpleImputer

    name, values = quoted(column.name), column.numbers[:, None]
    if column.kind == "date":
        report.append(f"{name} holds dates, used as days since 1970.")
    if absent := np.isnan(values).sum():
        imputer = SimpleImputer(strategy="median").fit(values[train])
        what = "missing" if column.cells.isna().sum() == absent else "missing or infinite"
        cells, median = counted(absent, f"{what} value"), imputer.statistics_[0]
        report.append(f"{name}: {cells} filled with the training median, {median:.6g}.")
        values = imputer.transform(values)
    return values[:, 0]


def _levels(column: Column, train: np.ndarray, report: list[str]) -> dict[int, str]:
    """The codes that get a feature, and those features' names."""
    codes, names = column.labels[0], [*column.labels[1], "(missing)"]
    seen, counts = np.unique(codes[train], return_counts=True)
    commonest = np.sort(seen[np.argsort(-counts, kind="stable")[:MAX_LEVELS]])
    kept = commonest[1:] if len(seen) == 2 else commonest  # Of two levels, one column says all.
    note = f"{quoted(column.name)} is text, encoded as {counted(len(kept), 'column')} of 0 and 1."
    if -1 in commonest:
        note += f" Missing is a level of its own, in {counted((codes < 0).sum(), 'row')}."
    if others := int(np.isin(codes, commonest, invert=True).sum()):
        note += f" Rare, missing or unseen values are all 0, in {counted(others, 'row')}."
    report += [note, *column.lookalikes(names[code] for code in commonest)]
    return {code: f"{column.name} = {names[code]}" for code in kept}
