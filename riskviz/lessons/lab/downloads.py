"""Results as CSV, and scripts that reproduce them. Users' text enters a script only by `repr`."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from riskviz.lessons.kit.spreadsheet import csv_text
from riskviz.lessons.lab.comparison import Comparison
from riskviz.lessons.lab.dataset import SAMPLE_ROWS

_SAMPLE = f'''
def sample(X, y):
    """The rows that the page works on, to stay live."""
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:{SAMPLE_ROWS}])
    return X[rows], y[rows]

'''


def results_csv(comparison: Comparison, records: Iterable[Mapping[str, Any]]) -> str:
    """One row a record, each saying which table and target it is about."""
    dataset = comparison.dataset
    about = {"table": dataset.source.label, "target": dataset.target}
    rows = [{**about, "scoring_tail": comparison.tail, **record} for record in records]
    header = list({name: None for row in rows for name in row})
    return csv_text([header, *([row.get(name) for name in header] for row in rows)])


def script(comparison: Comparison, ending: str, **arguments: Any) -> str:
    """Makes `data`, the page's `train` and `validation` rows and `model`, for `ending` to use."""
    dataset, recipe = comparison.dataset, comparison.recipe
    pair = "sample({})" if dataset.is_sampled else "{}"
    arguments = recipe.arguments(comparison.settings) | arguments
    lines = [
        "import numpy as np\n\nimport riskviz\n",
        (_SAMPLE if dataset.is_sampled else "") + dataset.source.code,
        _call("data = riskviz.prepare_table", ["table"], dataset.arguments),
        f"train = {pair.format('data.X_train, data.y_train')}",
        f"validation = {pair.format('data.X_validation, data.y_validation')}",
        f"scoring_tail = {comparison.tail!r}\n",
        _call(f"model = riskviz.{recipe.estimator}", [], arguments),
        inspect.cleandoc(ending),
    ]
    return "\n".join(lines) + "\n"


def _call(start: str, positional: list[str], named: Mapping[str, Any]) -> str:
    arguments = [*positional, *(f"{name}={value!r}" for name, value in named.items())]
    return "\n".join([f"{start}(", *(f"    {argument}," for argument in arguments), ")"])
