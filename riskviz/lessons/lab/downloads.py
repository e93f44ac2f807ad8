"""Results as CSV, and scripts that reproduce them."""

import inspect
from collections.abc import Iterable, Mapping
from typing import Any

from riskviz.lessons.kit.spreadsheet import csv_text
from riskviz.lessons.kit.words import call
from riskviz.lessons.lab.comparison import Comparison
from riskviz.lessons.lab.dataset import SAMPLE_ROWS, sample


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
    arguments = recipe.arguments(comparison.settings) | arguments
    sampling, pair = "", "{}"
    if dataset.is_sampled:
        sampling, pair = f"{SAMPLE_ROWS = }\n\n\n{inspect.getsource(sample)}\n\n", "sample({})"
    lines = [
        "import numpy as np\n\nimport riskviz\n",
        sampling + dataset.source.code,
        call("data = riskviz.prepare_table", "table", **dataset.arguments),
        f"train = {pair.format('data.X_train, data.y_train')}",
        f"validation = {pair.format('data.X_validation, data.y_validation')}",
        f"scoring_tail = {comparison.tail!r}\n",
        call(f"model = riskviz.{recipe.estimator}", **arguments),
        inspect.cleandoc(ending),
    ]
    return "\n".join(lines) + "\n"
