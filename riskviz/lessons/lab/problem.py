"""A table, what to predict from it, and the rows that the sliders work on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from riskviz.data import prepare
from riskviz.data.reading.spelling import listed, quoted
from riskviz.data.tables import AmbiguousTableError, read_upload
from riskviz.tuning.examples import EXAMPLES

OWN = "yours"
SAMPLE_ROWS = 3000  # the most training rows, and validation rows, that a slider move works on

Rows = tuple[NDArray, NDArray]


@dataclass(frozen=True, eq=False)
class Source:
    name: str  # a built-in table's, or OWN
    label: str
    frame: pd.DataFrame
    target: str  # the one to open on
    code: str  # the script's line that makes `table`
    credit: str = ""

    @classmethod
    def example(cls, name: str) -> "Source":
        label, target, credit, load = EXAMPLES[name]
        return cls(name, label, load(), target, f"table = riskviz.example_table({name!r})", credit)

    @classmethod
    def own(cls, content: Any, file_name: str | None, decimal: str | None) -> "Source":
        """A DataFrame, or an uploaded file's bytes."""
        if file_name is None:
            frame, label = prepare.tidy_names(content), "Your DataFrame"
            code = "# Run this where your DataFrame is called `table`, as with %run -i in Jupyter."
        else:
            try:
                frame, label = read_upload(content, file_name, decimal=decimal), file_name
            except AmbiguousTableError as error:
                advice = "Here, choose the decimal mark in Data's More settings, and upload again."
                raise ValueError(f"{error} {advice}") from None
            option = f", decimal={decimal!r}" if decimal else ""
            code = f"table = riskviz.read_table({file_name!r}{option})"
        return cls(OWN, label, frame, prepare.suggest_target(frame), code)


class Problem:
    """Raises `ValueError` if nothing can be learnt. `features=None` takes every usable column.

    The split never depends on the page's seed, so a test row is never a validation row later.
    """

    def __init__(
        self,
        source: Source,
        target: str,
        task: str | None = None,
        features: tuple[str, ...] | None = None,
        shuffle: bool = True,
    ) -> None:
        self.source, self.target, self.features, self.shuffle = source, target, features, shuffle
        self.table = table = prepare.prepare_table(
            source.frame, target, features, task=task, shuffle=shuffle
        )
        self.task, self.classifies = table.task, table.task == "classification"
        self.train = sample(table.X_train, table.y_train)
        self.validation = sample(table.X_validation, table.y_validation)
        self.is_sampled = len(table.y_train) > SAMPLE_ROWS
        if np.ptp(self.train[1]) == 0:
            raise ValueError(
                f"{quoted(target)} varies so rarely that it is constant in the sample of "
                f"{SAMPLE_ROWS:,} rows that the sliders use. Keep fewer rows of its usual value."
            )

    @property
    def candidates(self) -> tuple[str, ...]:
        return tuple(name for name in self.source.frame.columns if name != self.target)

    @cached_property
    def ticked(self) -> tuple[str, ...]:
        return self.features or tuple(prepare.suggest_features(self.source.frame, self.target))

    @property
    def report(self) -> list[str]:
        """Everything that was skipped, assumed, filled in or left out on the way."""
        unticked = [name for name in self.candidates if name not in (self.features or [name])]
        return [
            *self.source.frame.attrs.get("notes", ()),
            *self.table.report,
            *[f"Not chosen as features: {listed(unticked)}."] * bool(unticked),
        ]

    @property
    def sampling(self) -> str:
        """What to say wherever numbers rest on a sample."""
        if not self.is_sampled:
            return ""
        return (
            f"Sliders use a sample: {SAMPLE_ROWS:,} of {len(self.table.y_train):,} training rows "
            f"and {len(self.validation[1]):,} validation rows."
        )


def sample(X: NDArray, y: NDArray) -> Rows:
    """Up to SAMPLE_ROWS rows, in their order. The downloaded script draws the same ones."""
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:SAMPLE_ROWS])
    return X[rows], y[rows]
