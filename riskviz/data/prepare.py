"""From a DataFrame to training, validation and test arrays, with a report of every change."""

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from riskviz.data import features as encoding
from riskviz.data.reading.limits import TableError, TableTooLargeError
from riskviz.data.reading.spelling import counted, listed, quoted, unique_names

TASKS = ("regression", "classification")
HELD_OUT = 0.2  # the share of rows for validation, and again for testing
MIN_ROWS = 10
MAX_CLASSES = 50
MAX_ENCODED_CELLS = 50_000_000

_TARGET_NAMES = ("target", "label", "class", "y", "outcome", "response", "species")
_ID_NAME = re.compile(r"(?i:(.*[ _.])?id|index|row|unnamed: 0)|.*[a-z]I[dD]")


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

    >>> frame = pd.DataFrame({"size": range(20), "shop": ["a", "b"] * 10, "price": range(5, 25)})
    >>> table = prepare_table(frame, "price")
    >>> table.task, table.feature_names, table.X_train.shape
    ('regression', ('size', 'shop = b'), (12, 2))
    """
    frame = tidy_names(frame)
    target = _known(frame, target)
    task = suggest_task(frame, target) if task is None else task
    if task not in TASKS:
        raise TableError(f"task must be {' or '.join(map(repr, TASKS))}, not {task!r}.")
    names, report = _choose_features(frame, target, features)

    y, class_names = _read_target(frame[target], task)
    report += encoding.lookalikes(frame[target], class_names)
    usable = np.flatnonzero(y >= 0 if task == "classification" else ~np.isnan(y))
    if dropped := len(frame) - len(usable):
        report.append(f"Dropped {counted(dropped, 'row')} with no usable {quoted(target)}.")
    if len(usable) < MIN_ROWS:
        raise TableError(
            f"{quoted(target)} has a value in {counted(len(usable), 'row')}, and splitting "
            f"into training, validation and test rows needs at least {MIN_ROWS}."
        )
    y = y[usable]
    parts = _split(y, task, shuffle, seed)
    report += _check_target(y, parts[0], target, class_names)

    encoded, reasons, width = [], [], 0
    for name in names:
        try:
            encoded.append(encoding.encode(frame[name].iloc[usable], parts[0]))
        except encoding.UnusableColumnError as reason:
            reasons.append(f"Left out {quoted(name)}: {reason}.")
        else:
            width += len(encoded[-1].names)
            _check_cells(len(usable), width)
    if not encoded:
        raise TableError(" ".join(["No usable feature is left.", *reasons[:5]]))

    X = [np.hstack([column.values[rows] for column in encoded], dtype=float) for rows in parts]
    return PreparedTable(
        X_train=X[0],
        y_train=y[parts[0]],
        X_validation=X[1],
        y_validation=y[parts[1]],
        X_test=X[2],
        y_test=y[parts[2]],
        target=target,
        task=task,
        feature_names=tuple(unique_names(name for column in encoded for name in column.names)),
        class_names=class_names,
        report=(*report, *reasons, *(note for column in encoded for note in column.notes)),
    )


def tidy_names(frame: pd.DataFrame) -> pd.DataFrame:
    """The same data under distinct text column names. The caller's frame is not changed."""
    if not isinstance(frame, pd.DataFrame):
        raise TableError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")
    frame = frame.copy(deep=False)
    frame.columns = unique_names(map(_as_text, frame.columns))
    return frame


def suggest_target(frame: pd.DataFrame) -> str:
    """A column named like a target, else the last one that can be predicted."""
    frame = tidy_names(frame)
    last_first = frame.columns[::-1]
    for name in sorted(last_first, key=lambda name: name.lower() not in _TARGET_NAMES):
        column = frame[name]
        if 2 * column.count() < len(frame) or encoding.is_date(column):
            continue
        numeric = encoding.numbers(column) is not None
        if _is_informative(column) and (numeric or len(encoding.labels(column)[1]) <= MAX_CLASSES):
            return name
    raise TableError("No column can be a target: each is mostly empty, constant or an identifier.")


def suggest_task(frame: pd.DataFrame, target: Hashable) -> str:
    """Classification for labels, two values, or up to 10 whole numbers named like a class."""
    frame = tidy_names(frame)
    name = _known(frame, target)
    values = encoding.numbers(frame[name])
    if values is None:
        many = len(encoding.labels(frame[name])[1]) > encoding.MAX_LEVELS
        return "regression" if many and encoding.stray(frame[name]) else "classification"
    distinct = pd.unique(values[~np.isnan(values)])
    named = name.lower() in ("target", "label", "class", "species")
    coded = named and len(distinct) <= 10 and (distinct == distinct.round()).all()
    return "classification" if len(distinct) == 2 or coded else "regression"


def suggest_features(frame: pd.DataFrame, target: Hashable) -> list[str]:
    """The other columns, without the empty, the constant and the identifiers."""
    frame = tidy_names(frame)
    target = _known(frame, target)
    return [name for name in frame if name != target and _is_informative(frame[name])]


def _is_informative(column: pd.Series) -> bool:
    try:
        encoding.encode(column, np.arange(len(column)))
    except encoding.UnusableColumnError:
        return False
    return not _is_row_number(column)


def _is_row_number(column: pd.Series) -> bool:
    named = _ID_NAME.fullmatch(str(column.name)) is not None
    return named and pd.api.types.is_integer_dtype(column) and column.is_unique


def _as_text(name: Hashable) -> str:
    return " ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name)


def _known(frame: pd.DataFrame, name: Hashable) -> str:
    if (text := _as_text(name)) not in frame.columns:
        raise TableError(f"There is no column {quoted(text)}. There are {listed(frame.columns)}.")
    return text


def _choose_features(
    frame: pd.DataFrame, target: str, features: Iterable[Hashable] | None
) -> tuple[list[str], list[str]]:
    if features is None:
        others = [name for name in frame if name != target]
        ids = [name for name in others if _is_row_number(frame[name])]
        names = [name for name in others if name not in ids]
        report = [f"Left out {quoted(name)}: it numbers the rows." for name in ids]
    else:
        features = [features] if isinstance(features, str) else features
        names, report = list(dict.fromkeys(_known(frame, name) for name in features)), []
    if target in names:
        raise TableError(f"{quoted(target)} is the target, so it cannot be a feature too.")
    if not names:
        raise TableError(f"Choose at least one feature to predict {quoted(target)} from.")
    return names, report


def _read_target(column: pd.Series, task: str) -> tuple[np.ndarray, tuple[str, ...]]:
    name, values = quoted(column.name), encoding.numbers(column)
    if task == "regression":
        if values is None and isinstance(column.dtype, pd.CategoricalDtype):
            values = encoding.numbers(column.astype(object))
        if values is None:
            cell = encoding.stray(column) or next(iter(column.dropna()), "")
            raise TableError(
                f"Regression needs numbers, but {name} holds {quoted(cell)}. "
                "Correct that, or choose classification or another target."
            )
        return values, ()
    codes, levels = encoding.labels(column if values is None else column.where(~np.isnan(values)))
    if len(levels) > MAX_CLASSES:
        raise TableError(
            f"{name} has {len(levels):,} different values, and classification takes at most "
            f"{MAX_CLASSES}. Choose {'' if values is None else 'regression or '}another target."
        )
    keys = levels if values is None else [values[np.argmax(codes == c)] for c in range(len(levels))]
    order = np.argsort(keys)
    return np.append(np.argsort(order), -1)[codes], tuple(levels[code] for code in order)


def _split(y: np.ndarray, task: str, shuffle: bool, seed: int) -> list[np.ndarray]:
    """Positions of the training, validation and test rows."""
    held_out = round(HELD_OUT * len(y))
    cuts = [len(y) - 2 * held_out, len(y) - held_out]
    if not shuffle:
        return np.split(np.arange(len(y)), cuts)
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(y))
    if task == "regression":
        return np.split(order, cuts)
    # Spread each class evenly, from the front, so that even a rare one is trained on.
    classes = pd.Series(y[order])
    progress = classes.groupby(classes).cumcount().to_numpy() / np.bincount(y)[y[order]]
    parts = np.split(order[np.argsort(progress, kind="stable")], cuts)
    return [rng.permutation(rows) for rows in parts]


def _check_target(
    y: np.ndarray, train: np.ndarray, target: str, class_names: tuple[str, ...]
) -> list[str]:
    if np.ptp(y) == 0:
        raise TableError(f"{quoted(target)} is constant, so there is nothing to predict.")
    if np.ptp(y[train]) == 0:
        raise TableError(
            f"{quoted(target)} is constant in the training rows. "
            "Shuffle the rows, change the seed, or choose another target."
        )
    if not class_names:
        return []
    if len(class_names) > len(y) / 2:
        raise TableError(
            f"{quoted(target)} has {len(class_names)} classes in {len(y)} rows, too few rows a "
            "class to learn from. Choose regression or another target."
        )
    counts = np.bincount(y[train], minlength=len(class_names))
    unseen = [name for name, count in zip(class_names, counts, strict=True) if not count]
    return [f"No training row has class {listed(unseen)}, so it is never predicted."] * bool(unseen)


def _check_cells(rows: int, features: int) -> None:
    if rows * features > MAX_ENCODED_CELLS:
        raise TableTooLargeError(
            f"{rows:,} rows of {features:,} or more encoded features exceed the limit of "
            f"{MAX_ENCODED_CELLS:,} numbers. Choose fewer features, text columns above all."
        )
