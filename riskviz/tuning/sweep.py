"""Fit every combination of some settings over several seeds, and score each on validation rows."""

import itertools
import math
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from numpy.typing import ArrayLike
from sklearn.base import clone

from riskviz.estimators.base import OnlineEstimator
from riskviz.learn.errors import DivergenceError
from riskviz.settings import FRACTION
from riskviz.tuning.evaluation import evaluate

MEASURES = ("mean_loss", "cvar", "score", "dictionary_size")
FITS_A_BATCH = 64  # where a backend cannot hand back its results one by one

Rows = tuple[ArrayLike, ArrayLike]
Fields = dict[str, Any]


def sweep(
    estimator: Any,
    grid: Mapping[str, Iterable[Any]],
    train: Rows,
    validation: Rows,
    *,
    seeds: int | Iterable[int] = 5,
    scoring_tail: float = 0.1,
    n_jobs: int | None = -1,
    progress: Callable[[int, int], object] | None = None,
    cancel: Callable[[], bool] | None = None,
) -> pd.DataFrame:
    """One row a fit: its settings and seed, its validation scores, and whether it diverged.

    Fits run on threads, or wherever `joblib.parallel_config` says, such as a Dask cluster. The
    results are the same either way, and the same as fitting each model by hand.

    `train` and `validation` are pairs (X, y). docs/evaluation.md describes the other arguments.

    >>> import riskviz
    >>> X = np.random.default_rng(0).normal(size=(200, 2))
    >>> rows = X, X @ [1, 2]
    >>> results = sweep(riskviz.CVaRSGDRegressor(), {"step_size": [0.001, 9]}, rows, rows, seeds=2)
    >>> results[["step_size", "seed", "diverged"]]
       step_size  seed  diverged
    0      0.001     0     False
    1      9.000     0      True
    2      0.001     1     False
    3      9.000     1      True
    """
    total, fits = start_sweep(estimator, grid, train, validation, seeds, scoring_tail, n_jobs)
    records = []
    try:
        with closing(fits):
            for record in fits:
                records.append(record)
                if progress:
                    progress(len(records), total)
                if cancel and cancel():
                    break
    except KeyboardInterrupt:
        warnings.warn(f"Interrupted after {len(records)} of {total} fits.", stacklevel=2)
    return pd.DataFrame(records)


def start_sweep(
    estimator: Any,
    grid: Mapping[str, Iterable[Any]],
    train: Rows,
    validation: Rows,
    seeds: int | Iterable[int],
    scoring_tail: float,
    n_jobs: int | None,
) -> tuple[int, Generator[Fields, None, None]]:
    """The number of fits, and their records: seed by seed, the last setting changing fastest."""
    if not isinstance(grid, Mapping):
        raise ValueError("grid must be a dict, such as {'step_size': [0.01, 0.1]}.")
    seeded = [name for name in estimator.get_params() if name.split("__")[-1] == "random_state"]
    known = [name for name in estimator.get_params() if name not in seeded]
    for name in grid:
        if name not in known:
            raise ValueError(f"{name!r} cannot be swept. Choose from {', '.join(known)}.")
    values = {name: _listed(tried, f"grid[{name!r}]") for name, tried in grid.items()}
    seeds = _listed(range(seeds) if isinstance(seeds, Integral) else seeds, "seeds")
    for name, rows in {"train": train, "validation": validation}.items():
        if not isinstance(rows, tuple | list) or len(rows) != 2:
            raise ValueError(f"{name} must be a pair, (X, y).")
    FRACTION.check("scoring_tail", scoring_tail)

    cells = [dict(zip(values, cell, strict=True)) for cell in itertools.product(*values.values())]
    models = (clone(estimator).set_params(**dict.fromkeys(seeded, seed)) for seed in seeds)
    scorers = (_CellScorer(model, values, train, validation, scoring_tail) for model in models)
    runs = zip(scorers, seeds, strict=True)
    jobs = (delayed(_CellScorer.record)(s, cell, seed) for s, seed in runs for cell in cells)
    return len(seeds) * len(cells), _run(jobs, n_jobs)


def _run(jobs: Iterator[Any], n_jobs: int | None) -> Generator[Fields, None, None]:
    # The compiled loops release the GIL. They take writable arrays, hence copy-on-write.
    parallel = partial(Parallel, n_jobs, prefer="threads", mmap_mode="c")
    if not get_active_backend(prefer="threads")[0].supports_return_generator:
        with parallel() as workers:
            while batch := list(itertools.islice(jobs, FITS_A_BATCH)):
                yield from workers(batch)
        return
    records = parallel(return_as="generator")(jobs)
    try:
        for record in records:  # noqa: UP028, as `yield from` would close it with a warning
            yield record
    finally:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", ".*adjusting the input task iterator")
            records.close()


class _CellScorer:
    """What all the fits of one seed share."""

    def __init__(self, model: Any, grid: dict, train: Rows, validation: Rows, tail: float) -> None:
        shortcut = model.grid_fitter(grid, *train) if isinstance(model, OnlineEstimator) else None
        self.fit = shortcut or partial(_fit_clone, model, *train)
        self.validation, self.scoring_tail = validation, tail
        self.values = sum(map(np.size, (*train, *validation)))

    def __sizeof__(self) -> int:
        """Dask sends what is large to the cluster once, and what is small with every job."""
        return 8 * self.values

    def record(self, cell: Fields, seed: int) -> Fields:
        measures, message = dict.fromkeys(MEASURES, math.nan), ""
        try:
            result = evaluate(self.fit(cell), *self.validation, self.scoring_tail)
            measures |= {m: float(x) for m in MEASURES if (x := getattr(result, m)) is not None}
        except DivergenceError as error:
            message = str(error)
        return {**cell, "seed": seed, **measures, "diverged": bool(message), "message": message}


def _fit_clone(model: Any, X: ArrayLike, y: ArrayLike, cell: Fields) -> Any:
    return clone(model).set_params(**clone(cell, safe=False)).fit(X, y)


def _listed(values: Any, name: str) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not listed:
        raise ValueError(f"{name} must list at least one value, not {values!r}.")
    return listed
