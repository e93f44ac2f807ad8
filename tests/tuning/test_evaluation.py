import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor

import riskviz

ZERO = DummyRegressor(strategy="constant", constant=0).fit([[0]], [0])


def scored(errors, tail_fraction):
    return riskviz.evaluate(ZERO, np.zeros((len(errors), 1)), errors, tail_fraction)


@pytest.mark.parametrize(("rows", "least"), [(50, 0.85), (1000, 0.92)])
def test_intervals_cover_the_true_values(rows, least):
    edge = stats.norm.ppf(0.95)
    true_cvar = 1 + 2 * edge * stats.norm.pdf(edge) / 0.1  # of a squared standard normal
    results = [
        scored(errors, 0.1) for errors in np.random.default_rng(100).normal(size=(400, rows))
    ]

    for name, truth in {"cvar_interval": true_cvar, "mean_interval": 1}.items():
        low, high = np.transpose([getattr(result, name) for result in results])
        assert least <= np.mean((low <= truth) & (truth <= high)) <= 0.98


def test_a_tail_too_short_or_too_even_has_no_interval():
    assert scored(np.arange(15.0), 0.1).cvar_interval is None
    assert scored(np.zeros(100), 0.1).cvar_interval is None
    assert scored(np.arange(20.0), 0.1).cvar_interval is not None


def test_the_tail_counts_its_boundary_row_fractionally_and_is_at_least_one_row():
    assert [scored(np.arange(47.0), a).tail_rows for a in (0.1, 0.01)] == [4.7, 1]


def test_rescoring_at_another_tail_matches_scoring_afresh():
    errors = np.arange(30.0)
    assert scored(errors, 0.1).at(0.5) == scored(errors, 0.5)


def test_an_unknown_example_table_is_named():
    with pytest.raises(ValueError, match=r"no table 'iris'.*penguins"):
        riskviz.example_table("iris")
