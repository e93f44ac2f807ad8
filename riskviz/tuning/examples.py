"""Tables to tune on."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pandas as pd

from riskviz.data import real


class Example(NamedTuple):
    label: str
    target: str
    credit: str
    load: Callable[[], pd.DataFrame]


def example_table(name: str) -> pd.DataFrame:
    """A built-in table. Only "lidar" needs the network, on its first use.

    >>> example_table("engel").shape
    (235, 2)
    """
    if name not in EXAMPLES:
        raise ValueError(f"There is no table {name!r}. Choose from {', '.join(EXAMPLES)}.")
    return EXAMPLES[name].load()


def _deliveries(rows: int = 3000) -> pd.DataFrame:
    """Most trips are on time. A few meet a real hold-up, more often in rain and in rush hour."""
    random = np.random.default_rng(0)
    distance, hour = random.uniform(1, 15, rows), random.uniform(6, 21, rows)
    rain = random.random(rows) < 0.3
    rush = np.exp(-((hour - 17) ** 2) / 8)
    held_up = random.random(rows) < 0.03 + 0.06 * rain + 0.06 * rush
    delay = held_up * random.normal(25, 3, rows)
    minutes = 12 + distance * (1.5 + 1.2 * rush) + 4 * rain + delay + random.normal(0, 2, rows)
    columns = {"distance_km": distance, "hour": hour, "weather": np.where(rain, "rain", "dry")}
    return pd.DataFrame({**columns, "minutes": minutes}).round(1)


def _diabetes() -> pd.DataFrame:
    from sklearn.datasets import load_diabetes

    frame = load_diabetes(as_frame=True, scaled=False).frame
    return frame.rename(columns={"target": "progression"})


EXAMPLES = {
    "deliveries": Example(
        "Simulated deliveries",
        "minutes",
        "A few of these trips are badly held up.",
        _deliveries,
    ),
    "engel": Example(
        "Engel's food spending",
        "foodexp",
        real.CREDITS["engel"],
        lambda: pd.read_csv(real.BUNDLED["engel"]),
    ),
    "penguins": Example(
        "Palmer penguins",
        "species",
        real.CREDITS["penguins"],
        lambda: pd.read_csv(real.BUNDLED["penguins"]),
    ),
    "diabetes": Example(
        "Diabetes",
        "progression",
        "Efron, Hastie, Johnstone and Tibshirani (2004), as shipped with scikit-learn.",
        _diabetes,
    ),
    "lidar": Example(
        "LIDAR",
        "logratio",
        real.CREDITS["lidar"],
        lambda: pd.DataFrame(dict(zip(("range", "logratio"), real.lidar(), strict=True))),
    ),
}
