from dataclasses import replace

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import minimize

from riskviz.data.curves import RIPPLE
from riskviz.learn.colk import COLKSettings, Model
from riskviz.learn.colk_optimum import batch_optimum, squared_distance

DATA = RIPPLE.draw(60, seed=100)
SETTINGS = COLKSettings(ridge=0.03, bandwidth=0.2, kernel_offset=0.5)


def gram(settings, x):
    if settings.kernel == "polynomial":
        return (np.outer(x, x) + settings.kernel_offset) ** settings.degree
    return np.exp(-(np.subtract.outer(x, x) ** 2) / (2 * settings.bandwidth**2))


def gram_root(settings):
    values, vectors = np.linalg.eigh(gram(settings, DATA.x))
    return vectors * np.sqrt(np.maximum(values, 0))


@pytest.mark.parametrize("kernel", ["gaussian", "polynomial"])
@pytest.mark.parametrize("risk_weight", [0, 0.1, 2])
def test_matches_cvxpy(kernel, risk_weight):
    settings = replace(SETTINGS, kernel=kernel, risk_weight=risk_weight)
    root, theta, g = gram_root(settings), cp.Variable(len(DATA)), cp.Variable()
    losses = cp.square(root @ theta - DATA.y)
    risk = cp.sum(cp.square(cp.pos(losses - g))) / len(DATA)
    objective = g + risk_weight * risk + settings.ridge / 2 * cp.sum_squares(theta)
    cp.Problem(cp.Minimize(objective), [g >= cp.sum(losses) / len(DATA)]).solve(cp.CLARABEL)

    assert g.value == pytest.approx(losses.value.mean(), abs=1e-6)  # The convex bound is tight.
    optimum = batch_optimum(settings, DATA.X, DATA.y)
    np.testing.assert_allclose(optimum.predict(DATA.X), root @ theta.value, atol=2e-4)


def test_is_a_local_minimum_where_the_objective_is_not_convex():
    settings, y = replace(SETTINGS, risk_weight=20), 3 * DATA.y
    root = gram_root(settings)

    def objective(theta):
        losses = (root @ theta - y) ** 2
        risk = np.mean(np.maximum(losses - losses.mean(), 0) ** 2)
        return losses.mean() + 20 * risk + settings.ridge / 2 * theta @ theta

    fitted = batch_optimum(settings, DATA.X, y).predict(DATA.X)
    losses = (fitted - y) ** 2
    assert 40 * np.maximum(losses - losses.mean(), 0).mean() > 1
    theta = np.linalg.lstsq(root, fitted, rcond=1e-6)[0]
    assert minimize(objective, theta).fun > objective(theta) - 1e-7


def test_distances_are_in_the_kernels_norm():
    weights = np.random.default_rng(100).normal(size=(7, 1))
    f = Model(SETTINGS, DATA.X[:4], weights[:4], np.arange(4))
    target = Model(SETTINGS, DATA.X[4:7], -weights[4:], np.arange(3))
    expected = (weights.T @ gram(SETTINGS, DATA.x[:7]) @ weights).item()
    assert [squared_distance(each, target) for each in (f, target)] == pytest.approx([expected, 0])


def test_needs_a_ridge():
    with pytest.raises(ValueError, match="ridge above 0"):
        batch_optimum(replace(SETTINGS, ridge=0), DATA.X, DATA.y)
