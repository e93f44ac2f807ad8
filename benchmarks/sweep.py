"""A 20 × 20 sweep over seeds, beside GridSearchCV doing the same fits on the same cores."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.model_selection import GridSearchCV

import riskviz
from benchmarks.measure import Row, side_by_side

LINEAR = {"tail_fraction": np.geomspace(0.05, 1, 20), "step_size": np.geomspace(1e-5, 1e-3, 20)}
KERNEL = {
    "risk_weight": np.geomspace(0.01, 1, 20),
    "compression_budget": np.geomspace(0.01, 0.1, 20),
}


def compare(name, estimator, grid, rows, features, seeds=5) -> Row:
    rng = np.random.default_rng(rows)
    X = rng.normal(size=(rows, features))
    y = np.sin(2 * X[:, 0]) + X[:, -1] + 0.3 * rng.standard_t(5, size=rows)
    cut = rows * 3 // 4
    parts = (X[:cut], y[:cut]), (X[cut:], y[cut:])
    search = GridSearchCV(
        estimator,
        {**grid, "random_state": range(seeds)},
        scoring=riskviz.cvar_scorer(0.1),
        cv=[(np.arange(cut), np.arange(cut, rows))],
        refit=False,
        n_jobs=-1,
    )
    # Start scikit-learn's worker processes and load the compiled loops before the clock does.
    GridSearchCV(estimator, {"random_state": range(16)}, cv=2, n_jobs=-1).fit(X, y)
    estimator.fit(X, y)
    results = []
    sweep = partial(riskviz.sweep, estimator, grid, *parts, seeds=seeds)
    ours, theirs = side_by_side(
        lambda: results.append(sweep()), partial(search.fit, X, y), repeats=1, warm=False
    )
    best = f"best CV@R {results[0]['cvar'].min():.4f} and {-search.best_score_:.4f}"
    what = f"Sweep 20 × 20 × {seeds}, {name}, {rows:,} × {features}"
    return Row(what, ours, "GridSearchCV", theirs, note=best)


def rows() -> Iterator[Row]:
    linear = riskviz.CVaRSGDRegressor(n_passes=2)
    yield compare("CV@R-SGD", linear, LINEAR, 400, 5)
    yield compare("CV@R-SGD", linear, LINEAR, 10_000, 8, seeds=2)
    # COLK's cells share nothing, so a sweep gains only what scikit-learn spends round each fit.
    kernel = riskviz.COLKRegressor(step_size=0.1, ridge=1e-3, bandwidth=1, risk_cap=3, n_passes=1)
    yield compare("COLK, every setting given", kernel, KERNEL, 5_000, 2, seeds=1)
