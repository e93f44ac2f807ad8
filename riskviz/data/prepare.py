"""From a DataFrame to training, validation and test arrays, with a report of every change."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from riskviz.data.counters import numbers_rows, without_row_numbers
from riskviz.data.features import Column, encode
from riskviz.data.reading.report import TableError
from riskviz.data.wording import counted, listed, quoted, unique_names

TASKS = ("regression", "classification")
HELD_OUT = 0.2  # the share of rows for validation, and again for testing
MIN_ROWS = 10
MAX_CLASSES = 50

_TARGET_NAMES = ("target", "label", "class", "y", "outcome", "response", "species")


@dataclass(frozen=True)
class PreparedTable:
    """Unscaled float features. For classification, `y` indexes `class_names`."""

    X_train: np.ndarray = field(repr=False)
    y_train: np.ndarray = field(repr=False)
    X_validation: np.ndarray = field(repr=False)
    y_validation: np.ndarray = field(repr=False)
    X_test: np.ndarray = field(repr=False)
    y_test: np.ndarray = field(repr=False)
    target: str
    task: str
    feature_names: tuple[str, ...]
    class_names: tuple[str, ...]
    report: tuple[str, ...]


def prepare_table(
    frame: pd.DataFrame,
    target: Hashable,
    features: Iterable[Hashable] | None = None,
    *,
    task: str | None = None,
    shuffle: bool = True,
    seed: int = 0,
) -> PreparedTable:
    """Split the rows 60/20/20 and encode the features, learning only from the training rows.

    `features` defaults to every other column but row numbers, and `task` to what the target
    suggests. With `shuffle=False` the earliest rows train and the latest test.

    >>> frame = pd.DataFrame({"age": range(30, 50), "shop": ["a", "b"] * 10, "y": range(5, 25)})
    >>> table = prepare_table(frame, "y")
    >>> table.task, table.feature_names, table.X_train.shape
    ('regression', ('age', 'shop = b'), (12, 2))
    """
    frame = tidy_names(frame)
    target = _known(frame, target)
    task = suggest_task(frame, target) if task is None else task
    if task not in TASKS:
        raise TableError(f"task must be {' or '.join(map(repr, TASKS))}, not {task!r}.")
    report = list[str]()
    y, classes = _read_target(frame[target], task, report)
    parts = _split(y, task, shuffle, seed)
    _check_target(y, parts, target, classes, report)
    chosen = _choose_features(frame, target, features, parts[0], report)
    X, names = encode(chosen, parts[0], report)
    arrays = [array for rows in parts for array in (X.take(rows, axis=0), y[rows])]
    fields: list[Any] = [*arrays, target, task, tuple(names), classes, tuple(report)]
    return PreparedTable(*fields)


def tidy_names(frame: pd.DataFrame) -> pd.DataFrame:
    """The same data under distinct text column names. The caller's frame is not changed."""
    if not isinstance(frame, pd.DataFrame):
        raise TableError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")
    frame = frame.copy(deep=False)
    frame.columns = unique_names(map(_as_text, frame.columns))
    return frame


def suggest_target(frame: pd.DataFrame) -> str | None:
    """A column named like a target, else the last one that can be predicted, if there is one."""
    frame = tidy_names(frame)
    named = [name for name in frame if name.lower() in _TARGET_NAMES]
    for name in reversed([*frame, *named]):
        column = Column(frame[name])
        if column.missing > 0.5 or column.kind == "date" or numbers_rows(column):
            continue
        if column.flaw(np.arange(len(frame))):
            continue
        # "ok" or blank is a feature with two levels, but a target with one.
        if column.kind != "text" or 1 < len(column.labels[1]) <= MAX_CLASSES:
            return name
    return None


def suggest_task(frame: pd.DataFrame, target: Hashable) -> str:
    """Classification for labels, two values, or up to 10 whole numbers named like a class."""
    frame = tidy_names(frame)
    column = Column(frame[_known(frame, target)])
    if column.kind == "text":
        return "classification"
    distinct = pd.unique(column.numbers[~np.isnan(column.numbers)])
    named = column.name.lower() in ("target", "label", "class", "species")
    coded = named and len(distinct) <= 10 and (distinct == distinct.round()).all()
    return "classification" if len(distinct) == 2 or coded else "regression"


def suggest_features(frame: pd.DataFrame, target: Hashable) -> list[str]:
    """The other columns, without the empty, the constant and the identifiers."""
    frame = tidy_names(frame)
    others = [Column(frame[name]) for name in frame.columns.drop(_known(frame, target))]
    usable = [column for column in others if not column.flaw(np.arange(len(frame)))]
    return [column.name for column in without_row_numbers(usable, [])]


def _as_text(name: Hashable) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def _known(frame: pd.DataFrame, name: Hashable) -> str:
    if (text := _as_text(name)) not in frame.columns:
        raise TableError(f"There is no column {quoted(text)}. There are {listed(frame.columns)}.")
    return text


def _choose_features(
    frame: pd.DataFrame,
    target: str,
    features: Iterable[Hashable] | None,
    train: np.ndarray,
    report: list[str],
) -> list[Column]:
    if features is None:
        names = list(frame.columns.drop(target))
    else:
        features = [features] if isinstance(features, str) else features
        names = list(dict.fromkeys(_known(frame, name) for name in features))
    if target in names:
        raise TableError(f"{quoted(target)} is the target, so it cannot be a feature too.")
    if not names:
        raise TableError(f"Choose at least one feature to predict {quoted(target)} from.")
    chosen, reasons = [], []
    for column in (Column(frame[name]) for name in names):
        report += column.notes
        if flaw := column.flaw(train):
            reasons.append(f"Left out {quoted(column.name)}: {flaw}.")
        else:
            chosen.append(column)
    if features is None:
        chosen = without_row_numbers(chosen, reasons)
    if not chosen:
        raise TableError(" ".join(["No usable feature is left.", *reasons[:5]]))
    report += reasons
    return chosen


def _read_target(
    cells: pd.Series, task: str, report: list[str]
) -> tuple[np.ndarray, tuple[str, ...]]:
    """Values or class numbers, and the classes' names. A row with neither has NaN or −1."""
    is_coded = task == "regression" and cells.dtype == "category"
    column, name = Column(cells.astype(object) if is_coded else cells), quoted(cells.name)
    if task == "regression" and column.kind == "text":
        raise TableError(
            f"Regression needs numbers, but {name} holds {listed(column.labels[1], 3)}. "
            "Correct that, or choose classification or another target."
        )
    y, classes = (column.numbers, []) if task == "regression" else column.labels
    if len(classes) > MAX_CLASSES:
        raise TableError(
            f"{name} has {len(classes):,} different values, and classification takes at most "
            f"{MAX_CLASSES}. Choose regression or another target."
        )
    usable = len(_usable(y, task))
    if usable < MIN_ROWS:
        raise TableError(
            f"{name} has a value in {counted(usable, 'row')}, and splitting "
            f"into training, validation and test rows needs at least {MIN_ROWS}."
        )
    report += column.notes + column.lookalikes(classes)
    if usable < len(y):
        report.append(f"Dropped {counted(len(y) - usable, 'row')} with no usable {name}.")
    return y, tuple(classes)


def _usable(y: np.ndarray, task: str) -> np.ndarray:
    return np.flatnonzero(y >= 0 if task == "classification" else ~np.isnan(y))


def _split(y: np.ndarray, task: str, shuffle: bool, seed: int) -> list[np.ndarray]:
    """Positions of the training, validation and test rows."""
    rows = _usable(y, task)
    held_out = round(HELD_OUT * len(rows))
    cuts = [len(rows) - 2 * held_out, len(rows) - held_out]
    if not shuffle:
        return np.split(rows, cuts)
    rng = np.random.default_rng(seed)
    rows = rows[rng.permutation(len(rows))]
    if task == "regression":
        return np.split(rows, cuts)
    # Spread each class evenly, from the front, so that even a rare one is trained on.
    classes = pd.Series(y[rows])
    progress = classes.groupby(classes).cumcount().to_numpy() / np.bincount(classes)[classes]
    parts = np.split(rows[np.argsort(progress, kind="stable")], cuts)
    return [rng.permutation(part) for part in parts]


def _check_target(
    y: np.ndarray, parts: list[np.ndarray], target: str, classes: tuple[str, ...], report: list[str]
) -> None:
    train, y = y[parts[0]], y[np.concatenate(parts)]
    if np.ptp(y) == 0:
        raise TableError(f"{quoted(target)} is constant, so there is nothing to predict.")
    if np.ptp(train) == 0:
        raise TableError(
            f"{quoted(target)} is constant in the training rows. "
            "Shuffle the rows, change the seed, or choose another target."
        )
    if len(classes) > len(y) / 2:
        raise TableError(
            f"{quoted(target)} has {len(classes)} classes in {len(y)} rows, too few rows a "
            "class to learn from. Choose regression or another target."
        )
    if unseen := [name for code, name in enumerate(classes) if code not in train]:
        report.append(f"No training row has class {listed(unseen)}, so it is never predicted.")
