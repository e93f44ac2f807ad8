import numpy as np
import pytest

from riskviz.learn import cvar_sgd as module
from riskviz.learn.cvar_optimum import cvar_optimum
from riskviz.learn.cvar_sgd import cvar_sgd, ridge_losses
from riskviz.learn.risk import cvar
from tests.cvar_reference import cvxpy_optimum, recursion

STEPS = {"step_size": 0.002, "threshold_step": 0.001, "ridge": 0.1}


def rows(n, d=7, noise=0.0, seed=100):
    rng = np.random.default_rng(seed)
    X = rng.uniform(0, 2, (n, d))
    return X, X @ np.linspace(-1, 2, d) + noise * rng.standard_t(3, n)


@pytest.mark.parametrize("tail_fraction", [0.05, 0.2, 1])
def test_every_step_is_the_posters_recursion(tail_fraction):
    X, y = rows(1500)
    path = cvar_sgd(X, y, tail_fraction=tail_fraction, checkpoints=range(1, 1501), **STEPS)
    thetas, thresholds = recursion(X, y, tail_fraction, **STEPS)
    np.testing.assert_allclose(path.theta, thetas, atol=1e-12)
    np.testing.assert_allclose(path.threshold, thresholds, atol=1e-12)
    assert path.updates[-1] == np.diff(thetas, axis=0).any(axis=1).sum() + 1


def test_a_tail_of_every_row_is_plain_sgd():
    X, y = rows(200)
    theta = np.zeros(7)
    for x, target in zip(X, y, strict=True):
        theta -= 0.01 * (-2 * (target - theta @ x) * x + 0.2 * theta)
    path = cvar_sgd(X, y, tail_fraction=1, step_size=0.01, threshold_step=0.01, ridge=0.1)
    np.testing.assert_allclose(path.theta[-1], theta)


def test_checkpoints_past_the_last_row_go_round_again():
    X, y = rows(100)
    path = cvar_sgd(X, y, tail_fraction=0.2, checkpoints=[0, 70, 250], **STEPS)
    thetas, _ = recursion(np.tile(X, (3, 1)), np.tile(y, 3), 0.2, **STEPS)
    np.testing.assert_allclose(path.theta, [np.zeros(7), thetas[69], thetas[249]], atol=1e-12)


def test_awkward_arrays_compile_nothing_new():
    X, y = rows(50)
    y.flags.writeable = False
    cvar_sgd(np.asfortranarray(X), y, tail_fraction=1, **STEPS)
    cvar_sgd(X.astype(int), y[::-1], tail_fraction=0.5, checkpoints=(5,), **STEPS)
    assert len(module._descend.signatures) == 1


def test_rows_and_targets_must_match():
    with pytest.raises(ValueError, match="one value a row"):
        cvar_sgd(np.ones((3, 2)), np.ones(4), tail_fraction=1, **STEPS)


@pytest.mark.parametrize(
    ("n", "d", "noise", "tail_fraction", "ridge"),
    [
        (400, 7, 0, 0.2, 0.1),
        (333, 3, 1, 0.05, 0),
        (150, 20, 0.5, 0.5, 0.01),
        (100, 2, 1, 1, 0.1),
        (100, 2, 1, 0.999, 0.1),
        (60, 4, 1, 0.001, 0.1),
        (8, 12, 1, 0.3, 0.5),
    ],
)
def test_the_batch_optimum_is_cvxpys(n, d, noise, tail_fraction, ridge):
    X, y = rows(n, d, noise)
    optimum = cvar_optimum(X, y, tail_fraction, ridge)
    theta, value = cvxpy_optimum(X, y, tail_fraction, ridge)
    assert optimum.value == pytest.approx(value, rel=1e-6)
    assert optimum.value <= cvar(ridge_losses(X, y, theta, ridge), tail_fraction) * (1 + 1e-8)
    np.testing.assert_allclose(optimum.theta, theta, atol=1e-3)


def test_the_batch_optimum_ignores_units():
    X, y = rows(200, 3, noise=1)
    expected = pytest.approx(1e18 * cvar_optimum(X, y, 0.1, 0).value, rel=1e-6)
    assert cvar_optimum(X * [1e9, 1, 1e-6], 1e9 * y, 0.1, 0).value == expected


def test_the_batch_optimum_of_an_exact_fit_is_zero():
    assert cvar_optimum(*rows(50), 0.1, 0).value < 1e-20


def test_the_batch_optimum_refuses_nan():
    with pytest.raises(ValueError, match="finite"):
        cvar_optimum([[1.0], [np.nan]], [1, 2], 0.5, 0)
