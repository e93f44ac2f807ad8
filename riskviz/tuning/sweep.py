"""Fit every combination of some settings over several seeds, and score each on validation rows."""

import itertools
import math
import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from joblib.parallel import get_active_backend
from numpy.typing import ArrayLike
from sklearn.base import clone

from riskviz.estimators.base import OnlineEstimator, fit_clone
from riskviz.learn.errors import DivergenceError
from riskviz.learn.risk import check_tail_fraction
from riskviz.tuning.evaluation import evaluate

MEASURES = ("mean_loss", "cvar", "score", "dictionary_size")
FITS_A_BATCH = 64  # where a backend cannot hand back its results one by one

Rows = tuple[ArrayLike, ArrayLike]
Record = dict[str, Any]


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

    Parameters
    ----------
    estimator : any scikit-learn regressor, classifier or pipeline. It is left as it is.
    grid : the values to try for each setting.
    train, validation : (X, y) to fit on, and (X, y) to score on.
    seeds : the `random_state`s to fit with, or how many, counting from 0.
    scoring_tail : the tail fraction of the `cvar` column, the same for every fit.
    n_jobs : how many fits run at once; -1 is one a core.
    progress : called with (fits done, fits in all) after each fit.
    cancel : asked after each fit. Once it says True, the rows so far are returned, as they are
        on Ctrl-C.

    Examples
    --------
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
    plan = Plan.checked(estimator, grid, train, validation, seeds, scoring_tail)
    records = []
    try:
        with closing(plan.run(n_jobs)) as fits:
            for record in fits:
                records.append(record)
                if progress:
                    progress(len(records), len(plan))
                if cancel and cancel():
                    break
    except KeyboardInterrupt:
        warnings.warn(f"Interrupted after {len(records)} of {len(plan)} fits.", stacklevel=2)
    return pd.DataFrame(records)


@dataclass(frozen=True)
class Plan:
    """A sweep that is yet to run."""

    estimator: Any
    grid: dict[str, list[Any]]
    train: Rows
    validation: Rows
    seeds: list[int]
    scoring_tail: float

    @classmethod
    def checked(
        cls,
        estimator: Any,
        grid: Mapping[str, Iterable[Any]],
        train: Rows,
        validation: Rows,
        seeds: int | Iterable[int],
        scoring_tail: float,
    ) -> "Plan":
        if not isinstance(grid, Mapping):
            raise ValueError("grid must be a dict, such as {'step_size': [0.01, 0.1]}.")
        known = [name for name in estimator.get_params() if not _is_seed(name)]
        for name in grid:
            if name not in known:
                raise ValueError(f"{name!r} cannot be swept. Choose from {', '.join(known)}.")
        values = {name: _listed(tried, f"grid[{name!r}]") for name, tried in grid.items()}
        chosen = _listed(range(seeds) if isinstance(seeds, Integral) else seeds, "seeds")
        for name, rows in {"train": train, "validation": validation}.items():
            if not isinstance(rows, tuple | list) or len(rows) != 2:
                raise ValueError(f"{name} must be a pair, (X, y).")
        return cls(estimator, values, train, validation, chosen, check_tail_fraction(scoring_tail))

    def __len__(self) -> int:
        return len(self.seeds) * math.prod(map(len, self.grid.values()))

    def run(self, n_jobs: int | None) -> Generator[Record, None, None]:
        """Each fit's record: seed by seed, with the grid's last setting changing fastest."""
        # The compiled loops release the GIL. They take writable arrays, hence copy-on-write.
        parallel, jobs = partial(Parallel, n_jobs, prefer="threads", mmap_mode="c"), self._jobs()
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

    def _jobs(self) -> Iterator[Any]:
        seeded = [name for name in self.estimator.get_params() if _is_seed(name)]
        for seed in self.seeds:
            model = clone(self.estimator).set_params(**dict.fromkeys(seeded, seed))
            start = _Start(model, self)
            for values in itertools.product(*self.grid.values()):
                yield delayed(_record)(start, dict(zip(self.grid, values, strict=True)), seed)


class _Start:
    """What all the fits of one seed share."""

    def __init__(self, model: Any, plan: Plan) -> None:
        self.fit: Callable[[Record], Any] = partial(fit_clone, model, *plan.train)
        if isinstance(model, OnlineEstimator):
            self.fit = model.grid_fitter(plan.grid, *plan.train)
        self.validation, self.scoring_tail = plan.validation, plan.scoring_tail
        self.values = sum(map(np.size, (*plan.train, *plan.validation)))

    def __sizeof__(self) -> int:
        """Dask sends what is large to the cluster once, and what is small with every job."""
        return 8 * self.values


def _record(start: _Start, settings: Record, seed: int) -> Record:
    measures, message = dict.fromkeys(MEASURES, math.nan), ""
    try:
        result = evaluate(start.fit(settings), *start.validation, start.scoring_tail)
        measures |= {m: float(x) for m in MEASURES if (x := getattr(result, m)) is not None}
    except DivergenceError as error:
        message = str(error)
    return {**settings, "seed": seed, **measures, "diverged": bool(message), "message": message}


def _is_seed(name: str) -> bool:
    return name.rpartition("__")[2] == "random_state"


def _listed(values: Any, name: str) -> list[Any]:
    listed = list(values) if isinstance(values, Iterable) and not isinstance(values, str) else []
    if not listed:
        raise ValueError(f"{name} must list at least one value, not {values!r}.")
    return listed
