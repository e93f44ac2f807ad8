"""Results as CSV, and scripts that reproduce them. Users' text enters a script only by `repr`."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from riskviz.lessons.kit.picture import csv_text
from riskviz.lessons.lab.bench import Trial
from riskviz.lessons.lab.problem import SAMPLE_ROWS

_SAMPLE = f'''

def sample(X, y):
    """The rows that the page works on, to stay live."""
    rows = np.sort(np.random.default_rng(0).permutation(len(y))[:{SAMPLE_ROWS}])
    return X[rows], y[rows]

'''


def results_csv(trial: Trial, records: Iterable[Mapping[str, Any]]) -> str:
    """One row a record, each saying which table and target it is about."""
    problem = trial.bench.problem
    about = {"table": problem.source.label, "target": problem.target, "scoring_tail": trial.tail}
    rows = [{**about, **record} for record in records]
    header = list({name: None for row in rows for name in row})
    return csv_text([header, *([row.get(name) for name in header] for row in rows)])


def validation_script(trial: Trial) -> str:
    return _script(
        trial,
        "model.fit(*train)",
        f"result = riskviz.evaluate(model, *validation, tail_fraction={trial.tail!r})",
        "print(result)",
    )


def sweep_script(trial: Trial, grid: Mapping[str, Sequence[float]], seeds: range) -> str:
    return _script(
        trial,
        "grid = {",
        *(f"    {name!r}: {values!r}," for name, values in grid.items()),
        "}",
        "result = riskviz.sweep(",
        f"    model, grid, train, validation, seeds={seeds!r}, scoring_tail={trial.tail!r}",
        ")",
        "print(result.to_string())",
    )


def final_script(trial: Trial) -> str:
    return _script(
        trial,
        "model.fit(data.X_train, data.y_train)",
        f"result = riskviz.evaluate(model, data.X_test, data.y_test, tail_fraction={trial.tail!r})",
        "print(result)",
        "print('95% intervals: mean', result.mean_interval, 'CV@R', result.cvar_interval)",
        "print('rows in the tail:', result.tail_rows)",
        validates=False,
    )


def _script(trial: Trial, *ending: str, validates: bool = True) -> str:
    problem, learner = trial.bench.problem, trial.bench.learner
    samples = validates and problem.is_sampled
    choices: dict[str, Any] = {"target": problem.target}
    if problem.features:
        choices["features"] = list(problem.features)
    choices |= {"task": problem.task, "shuffle": problem.shuffle}
    pair = "sample({})" if samples else "{}"
    rows = [
        f"{part} = {pair.format(f'data.X_{part}, data.y_{part}')}"
        for part in ("train", "validation")
    ]
    lines = [
        *["import numpy as np"] * samples,
        "import riskviz",
        _SAMPLE if samples else "",
        problem.source.code,
        _call("data = riskviz.prepare_table", ["table"], choices),
        *rows * validates,
        "",
        _call(
            f"model = riskviz.{learner.estimator.__name__}", [], learner.arguments(trial.settings)
        ),
        *ending,
    ]
    return "\n".join(lines) + "\n"


def _call(start: str, positional: list[str], named: Mapping[str, Any]) -> str:
    arguments = [*positional, *(f"{name}={value!r}" for name, value in named.items())]
    return "\n".join([f"{start}(", *(f"    {argument}," for argument in arguments), ")"])
