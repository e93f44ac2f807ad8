import os
import warnings

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.dummy import DummyRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import riskviz

rng = np.random.default_rng(100)
X = rng.normal(size=(300, 2))
y = np.sin(2 * X[:, 0]) + X[:, 1] + 0.3 * rng.normal(size=300)
TRAIN, VALIDATION = (X[:200], y[:200]), (X[200:], y[200:])
LABELS = np.where(y > 0, "up", "down")
KERNEL = riskviz.COLKRegressor(loss="squared", n_passes=2)
LINEAR = riskviz.CVaRSGDRegressor(n_passes=5)
GRID = {"step_size": [0.02, 0.1, 50], "risk_weight": [0, 0.1]}


@pytest.mark.parametrize(
    ("estimator", "grid", "targets"),
    [
        (KERNEL, {"risk_weight": [0, 0.1], "bandwidth": [0.5, "auto"]}, y),
        (KERNEL, {"loss": ["huber", "squared"], "standardize": [False, True]}, y),
        (LINEAR, {"tail_fraction": [0.2, 1], "ridge": [0.5, 0]}, y),
        (riskviz.COLKClassifier(n_passes=2), {"compression_budget": [0.03, 0.3]}, LABELS),
        (make_pipeline(StandardScaler(), KERNEL), {"colkregressor__ridge": [0, 0.1]}, y),
    ],
)
def test_each_row_is_the_model_fitted_by_hand(estimator, grid, targets):
    train, held_out = (pd.DataFrame(X[:200]), targets[:200]), (pd.DataFrame(X[200:]), targets[200:])
    results = riskviz.sweep(estimator, grid, train, held_out, seeds=[7, 8], scoring_tail=0.25)

    assert len(results) == 2 * np.prod([len(values) for values in grid.values()])
    assert results["cvar"].is_unique
    for row in results.to_dict("records"):
        model = clone(estimator).set_params(**{name: row[name] for name in grid})
        last = model[-1] if hasattr(model, "steps") else model
        last.random_state = row["seed"]
        model.fit(*train)
        assert row["cvar"] == -riskviz.cvar_scorer(0.25)(model, *held_out)
        assert row["score"] == pytest.approx(model.score(*held_out))
        if hasattr(last, "dictionary_"):
            assert row["dictionary_size"] == len(last.dictionary_)
    assert not hasattr(estimator, "n_features_in_")


def test_diverged_fits_are_marked_and_the_rest_go_on():
    results = riskviz.sweep(KERNEL, GRID, TRAIN, VALIDATION, seeds=2)

    assert results["diverged"].equals(results["step_size"] == 50)
    assert results["cvar"].isna().equals(results["diverged"])
    assert results["message"].str.contains("step_size").equals(results["diverged"])


def test_a_model_whose_losses_overflow_counts_as_diverged():
    grid = {"constant": [0.0, 1e200]}
    with np.errstate(over="ignore"):
        results = riskviz.sweep(
            DummyRegressor(strategy="constant"), grid, TRAIN, VALIDATION, seeds=1, n_jobs=1
        )
    assert results["diverged"].tolist() == [False, True]


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_cancelling_returns_the_rows_so_far_and_skips_the_rest(n_jobs, monkeypatch):
    whole = riskviz.sweep(KERNEL, GRID, TRAIN, VALIDATION, seeds=1)
    reports, fits, predict = [], [], type(KERNEL).predict
    monkeypatch.setattr(type(KERNEL), "predict", lambda *given: fits.append(1) or predict(*given))
    with warnings.catch_warnings(action="error"):
        part = riskviz.sweep(
            KERNEL,
            GRID,
            TRAIN,
            VALIDATION,
            seeds=1000,
            n_jobs=n_jobs,
            progress=lambda *report: reports.append(report),
            cancel=lambda: len(reports) == 3,
        )

    assert reports == [(1, 6000), (2, 6000), (3, 6000)]
    pd.testing.assert_frame_equal(part, whole[:3])
    assert len(fits) < 3000


def test_an_interrupt_keeps_the_rows_so_far():
    def interrupt(done, total):
        if done == 4:
            raise KeyboardInterrupt

    with pytest.warns(UserWarning, match="4 of 30"):
        assert len(riskviz.sweep(KERNEL, GRID, TRAIN, VALIDATION, progress=interrupt)) == 4


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"grid": {"stepsize": [1]}}, "'stepsize' cannot be swept.*step_size"),
        ({"grid": {"random_state": [1]}}, "cannot be swept"),
        ({"grid": {"step_size": 0.1}}, "at least one value"),
        ({"grid": {"loss": "huber"}}, "at least one value"),
        ({"grid": {"step_size": [0.1, -1]}}, "step_size must be"),
        ({"grid": [GRID]}, "must be a dict"),
        ({"seeds": 0}, "seeds must"),
        ({"scoring_tail": 10}, "at most 1"),
        ({"train": X}, "train must be a pair"),
        ({"validation": (X, y * np.nan)}, "NaN"),
    ],
)
def test_bad_input_is_named_before_any_result(changes, message):
    given = {"grid": GRID, "train": TRAIN, "validation": VALIDATION} | changes
    with pytest.raises(ValueError, match=message):
        riskviz.sweep(KERNEL, **given, progress=lambda *_: pytest.fail("a fit finished"))


@pytest.mark.parametrize("backend", ["sequential", "threading", "multiprocessing", "loky"])
def test_every_joblib_backend_gives_the_same_rows(backend):
    calls = [(KERNEL, GRID), (LINEAR, {"tail_fraction": np.linspace(0.1, 1, 40)})]
    for estimator, grid in calls:
        alone = riskviz.sweep(estimator, grid, TRAIN, VALIDATION, seeds=2, n_jobs=1)
        with joblib.parallel_config(backend=backend):
            results = riskviz.sweep(estimator, grid, TRAIN, VALIDATION, seeds=2, n_jobs=2)
        pd.testing.assert_frame_equal(results, alone, check_exact=True)


def test_the_same_call_runs_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    alone = riskviz.sweep(KERNEL, GRID, TRAIN, VALIDATION, seeds=2, n_jobs=1)
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with (
        distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        results = riskviz.sweep(KERNEL, GRID, TRAIN, VALIDATION, seeds=2)
        (worker,) = client.run(
            lambda dask_worker: (os.getpid(), dask_worker.state.executed_count)
        ).values()

    pd.testing.assert_frame_equal(results, alone, check_exact=True)
    assert worker[0] != os.getpid()
    assert worker[1] > 0
