from dataclasses import replace

import numpy as np
import pytest

from riskviz.learn.colk import Learner, Settings, train
from tests import colk_reference as reference

CURVE = Settings(step_size=0.1, ridge=0.01, bandwidth=0.15, compression_budget=0.01)
HINGE = replace(CURVE, loss="hinge", bandwidth=0.8, compression_budget=0.09, risk_weight=0.2)
VARIANTS = {
    "colk": CURVE,
    "polk": replace(CURVE, risk_weight=0),
    "huber": replace(CURVE, loss="huber", huber_width=0.5, risk_weight=1),
    "capped": replace(CURVE, loss="huber", huber_width=0.5, risk_weight=1, risk_cap=0.5),
    "polynomial": replace(CURVE, kernel="polynomial", degree=6, kernel_offset=0.3, step_size=0.02),
    "diminishing": replace(CURVE, step_decay=0.8, tracking_decay=0.55, budget_decay=1.6),
    "cheapest": replace(CURVE, max_points=4, when_full="drop_cheapest"),
    "smallest": replace(CURVE, max_points=9, when_full="drop_smallest"),
    "hinge": HINGE,
    "constrained": replace(HINGE, cvar_limit=0.9, tail_fraction=0.3, threshold_step=0.02),
}


def stream(settings, rows, seed=100):
    rng = np.random.default_rng(seed)
    if settings.loss == "hinge":
        y = rng.integers(3, size=rows)
        return rng.normal(np.c_[y, y % 2], 0.5), y
    X = rng.random((rows, 1))
    return X, 2 * X[:, 0] + 3 * np.sin(6 * X[:, 0]) + rng.normal(0, 0.3, rows)


@pytest.mark.parametrize("name", VARIANTS)
def test_every_step_matches_the_equations_and_a_literal_refit(name):
    settings = VARIANTS[name]
    X, y = stream(settings, 150)
    run = train(settings, X, y, checkpoints=range(1, 151))
    expected = reference.steps(settings, X, y, run.model.weights.shape[1])
    for model, (rows, weights, *scalars) in zip(run.snapshots, expected, strict=True):
        assert model.rows.tolist() == rows
        np.testing.assert_array_equal(model.dictionary, X[rows])
        np.testing.assert_allclose(model.weights, weights, rtol=1e-6, atol=1e-7)
        np.testing.assert_allclose([model.mean_loss, model.threshold, model.multiplier], scalars)
    assert run.sizes.tolist() == [len(model.rows) for model in run.snapshots]
    assert (run.model.multiplier > 0) == (name == "constrained")


@pytest.mark.parametrize("name", VARIANTS)
def test_any_chunking_gives_the_same_bits(name):
    settings = replace(VARIANTS[name], average=name == "huber")
    X, y = stream(settings, 600)
    whole = train(settings, X, y).model
    for checkpoints in (range(600), [1, 2, 77, 300]):
        chunked = train(settings, X, y, checkpoints).model
        np.testing.assert_array_equal(chunked.weights, whole.weights)
        assert chunked.mean_loss == whole.mean_loss


@pytest.mark.parametrize("name", ["colk", "polynomial", "diminishing", "hinge"])
def test_a_step_reports_its_true_error_and_stays_within_the_budget(name):
    settings = VARIANTS[name]
    X, y = stream(settings, 300)
    learner = Learner(settings, X.shape[1], 3)
    for n in range(300):
        step = learner.step(X[n], y[n])
        before, after = step.before, step.after
        points = np.vstack([before.dictionary, X[[n, n - 1]], after.dictionary])
        shrunk = (1 - settings.ridge * step.step_size) * before.weights
        gap = np.vstack([shrunk, step.bump, step.previous_bump, -after.weights])
        squared = np.sum(gap * (reference.gram(settings, points, points) @ gap))
        assert squared == pytest.approx(step.error**2, abs=1e-9)
        assert step.error <= step.compression_budget
        assert step.dropped_costs.sum() == pytest.approx(step.error**2)
        assert set(before.rows) - set(after.rows) <= set(step.dropped_rows)
        assert step.loss == pytest.approx(before.losses(X[[n]], y[[n]])[0])
