"""A table prepared for one target, and the rows that the sliders work on."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

import numpy as np

from riskviz.data import prepare
from riskviz.data.wording import quoted
from riskviz.lessons.lab.sources import Source

SAMPLE_ROWS = 3000  # the most training rows, and validation rows, that a slider move works on

Rows = tuple[np.ndarray, np.ndarray]
Result = TypeVar("Result")


class Dataset:
    """Raises `ValueError` if nothing can be learnt. `features=None` takes every usable column.

    The split never depends on the page's seed, so a test row is never a validation row later.
    """

    def __init__(
        self,
        source: Source,
        target: str,
        task: str,
        features: tuple[str, ...] | None,
        shuffle: bool,
    ) -> None:
        self.source, self.target, self.shuffle = source, target, shuffle
        self.arguments: dict[str, Any] = {"target": target, "task": task, "shuffle": shuffle}
        if features:
            self.arguments["features"] = list(features)
        self.table = table = prepare.prepare_table(source.frame, **self.arguments)
        self.classifies = task == "classification"
        self.train = sample(table.X_train, table.y_train)
        self.validation = sample(table.X_validation, table.y_validation)
        self.is_sampled = len(table.y_train) > SAMPLE_ROWS
        self._kept: dict[Hashable, Any] = {}
        if np.ptp(self.train[1]) == 0:
            raise ValueError(
                f"{quoted(target)} varies so rarely that it is constant in the sample of "
                f"{SAMPLE_ROWS:,} rows that the sliders use. Keep fewer rows of its usual value."
            )

    def once(self, key: Hashable, compute: Callable[[], Result]) -> Result:
        """A slow result that no slider changes, such as a baseline."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    @property
    def subject(self) -> str:
        return f"{quoted(self.target)} in {self.source.label}"

    @property
    def sampling(self) -> str:
        """What to say wherever numbers rest on a sample."""
        if not self.is_sampled:
            return ""
        return (
            f"Sliders use a sample: {SAMPLE_ROWS:,} of {len(self.table.y_train):,} training rows "
            f"and {len(self.validation[1]):,} validation rows."
        )


def sample(X: np.ndarray, y: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The rows that the page works on, to stay live. They keep their order."""
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:SAMPLE_ROWS])
    return X[rows], y[rows]
