import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskviz.learn.risk import cvar, semivariance, value_at_risk


@pytest.mark.parametrize(
    ("tail_fraction", "expected_var", "expected_cvar"),
    [(1, 0, 2), (0.4, 2, 3.5), (0.25, 3, 3.8), (0.2, 3, 4), (0.1, 4, 4), (1e-300, 4, 4)],
)
def test_worked_example(tail_fraction, expected_var, expected_cvar):
    losses = [3, 0, 4, 1, 2]
    assert value_at_risk(losses, tail_fraction) == expected_var
    assert cvar(losses, tail_fraction) == pytest.approx(expected_cvar)


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.floats(-100, 100), min_size=1, max_size=30), st.floats(0.001, 1))
def test_cvar_is_the_minimum_over_thresholds_and_var_attains_it(losses, tail_fraction):
    def objective(t):
        return t + np.maximum(np.array(losses) - t, 0).mean() / tail_fraction

    lowest = pytest.approx(min(map(objective, losses)), abs=1e-9)
    assert cvar(losses, tail_fraction) == lowest
    assert objective(value_at_risk(losses, tail_fraction)) == lowest


def test_a_whole_percentage_is_that_many_samples_despite_rounding():
    assert [value_at_risk(range(100), k / 100) for k in range(1, 100)] == list(range(98, -1, -1))


@pytest.mark.parametrize("weights", [None, 0.1])
@pytest.mark.parametrize("nines", range(1, 7))
def test_one_minus_a_confidence_level_means_the_same_tail(nines, weights):
    losses, level = np.arange(10**nines), float("0." + "9" * nines)
    for tail_fraction in (1 - level, 10.0**-nines):
        assert value_at_risk(losses, tail_fraction, weights) == losses[-2]


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.tuples(st.floats(-99, 99), st.integers(0, 3))), st.integers(1, 20))
def test_a_weight_counts_as_that_many_losses(pairs, twentieths):
    losses, weights = zip((0.5, 1), *pairs, strict=True)
    for measure in (cvar, value_at_risk):
        expected = pytest.approx(measure(np.repeat(losses, weights), twentieths / 20), abs=1e-9)
        assert measure(losses, twentieths / 20, np.multiply(weights, 0.3)) == expected


@pytest.mark.parametrize("weights", [[1], [1, -1], [0, 0], [1, np.nan], [[1, 1]]], ids=str)
def test_bad_weights_are_named(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        cvar([1, 2], 0.5, weights)


def test_the_callers_losses_keep_their_order():
    losses = np.array([3.0, 1.0, 2.0])
    cvar(losses, 0.5)
    assert losses.tolist() == [3, 1, 2]


def test_the_two_semivariances_add_up_to_the_variance():
    losses = np.random.default_rng(100).exponential(size=500)
    assert semivariance(losses) + semivariance(-losses) == pytest.approx(losses.var())
    assert semivariance(losses) > 2 * semivariance(-losses)


@pytest.mark.parametrize("tail_fraction", [0, -0.1, 5, np.nan, "0.1", None, True])
def test_a_bad_tail_fraction_is_named(tail_fraction):
    with pytest.raises(ValueError, match="tail_fraction must be"):
        cvar([1, 2], tail_fraction)


@pytest.mark.parametrize(
    ("losses", "cause"),
    [
        ([], "empty"),
        ([1, np.nan], "position 1"),
        ([np.inf, 1], "position 0"),
        ([[1, 2], [3, 4]], "one-dimensional"),
        (["high"], "real numbers"),
        (np.array(["2020-01-01"], "M8[D]"), "dates"),
        (pd.Series(pd.to_timedelta([1, 2], "s")), "durations"),
        (pd.Series(pd.date_range("2020", periods=2, tz="UTC")), "real numbers"),
        (np.array([1j]), "complex"),
        (np.ma.array([1, 9], mask=[False, True]), "masked"),
    ],
)
def test_bad_losses_are_explained(losses, cause):
    with pytest.raises(ValueError, match=cause):
        cvar(losses, 0.5)
