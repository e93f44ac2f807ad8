"""With no arguments, the COLK estimators follow a stream that changes."""

import numpy as np
import pytest
from sklearn.linear_model import SGDRegressor

from riskviz import COLKClassifier, COLKRegressor, cvar


def linear(seed, rows, signal=1.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 5))
    return X, signal * X @ np.linspace(-1, 1, 5) + rng.normal(0, 0.5, rows)


def losses_ahead(model, X, y, start, chunk=100):
    """Each row's squared error from `start` on, before the model has learnt from it."""
    model.partial_fit(X[:start], y[:start])
    losses = []
    for rows in np.arange(start, len(X)).reshape(-1, chunk):
        losses.append((model.predict(X[rows]) - y[rows]) ** 2)
        model.partial_fit(X[rows], y[rows])
    return np.concatenate(losses)


@pytest.mark.parametrize("risk", ["semivariance", "cvar"])
@pytest.mark.parametrize(("shift", "signal"), [(1, 1), (3, 1), (-10, 1), (3, 0)])
def test_follows_a_shift_in_level_as_sgd_does(risk, shift, signal):
    X, y = linear(100, 8300, signal)
    y[6300:] += shift
    models = COLKRegressor(risk=risk), SGDRegressor(shuffle=False)
    ours, theirs = (cvar(losses_ahead(model, X, y, 6300)[-500:], 0.1) for model in models)
    assert ours < 1.5 * theirs


@pytest.mark.parametrize("risk", ["semivariance", "cvar"])
def test_forgetting_costs_little_on_a_steady_stream(risk):
    X, y = linear(101, 20_000)
    models = (COLKRegressor(risk=risk, forgetting_rate=rate) for rate in ("auto", 0, 0.2))
    default, never, fast = (losses_ahead(model, X, y, 5000, 500).mean() for model in models)
    assert default < 1.03 * never < fast


def test_goes_on_from_a_fit():
    X, y = linear(102, 5000)
    model = COLKRegressor().fit(X[:3000], y[:3000])
    before = model.predict(X)
    assert model.partial_fit(X[:1], y[:1]).predict(X) == pytest.approx(before, abs=0.01)
    assert model.partial_fit(X[3000:], y[3000:] + 2).score(X, y + 2) > 0.88


@pytest.mark.parametrize(
    ("x_scale", "y_scale"), [(1, 1e4), (1, 1e-4), (1, 0), (1e3, 1), (1e-3, 1), (0, 0)]
)
def test_first_rows_on_another_scale_are_left_behind(x_scale, y_scale):
    X, y = linear(103, 7000)
    X[:2500] *= x_scale
    y[:2500] *= y_scale
    model = COLKRegressor().partial_fit(X[:6000], y[:6000])
    assert model.score(X[6000:], y[6000:]) > 0.88
    chunked = COLKRegressor()
    for rows in np.array_split(np.arange(6000), 37):
        chunked.partial_fit(X[rows], y[rows])
    np.testing.assert_array_equal(chunked.predict(X), model.predict(X))


@pytest.mark.parametrize("seed", range(105, 108))
def test_a_category_that_the_warm_up_lacked_is_learnt(seed):
    X, y = linear(seed, 7000)
    is_new = (np.arange(7000) > 2100) & (np.random.default_rng(seed).random(7000) < 0.03)
    assert losses_ahead(COLKRegressor(), np.c_[X, is_new], y + 10 * is_new, 5000).mean() < 0.3


@pytest.mark.parametrize("seed", range(105, 108))
def test_one_wild_target_in_the_warm_up_is_left_behind(seed):
    X, y = linear(seed, 8000)
    y[1000] = 9999
    assert losses_ahead(COLKRegressor(), X, y, 6000).mean() < 0.3


@pytest.mark.parametrize(("first", "seen"), [(2100, 3000), (1100, 2000)])
def test_a_classifier_that_began_on_one_class_soon_learns_the_others(first, seen):
    X, y = linear(108, 4000)
    labels = (y > 0) & (np.arange(4000) > first)
    model = COLKClassifier().partial_fit(X[:seen], labels[:seen], classes=[False, True])
    assert model.score(X[seen:], labels[seen:]) > 0.86


def test_a_classifier_follows_classes_that_move():
    X, y = linear(104, 8000)
    labels = (y > 0) ^ (np.arange(8000) >= 5000)
    model = COLKClassifier().partial_fit(X[:7000], labels[:7000], classes=[False, True])
    assert model.score(X[7000:], labels[7000:]) > 0.86
