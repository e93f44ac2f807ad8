import numpy as np
import pytest
from scipy import stats
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression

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


def regression(seed, rows):
    X = np.random.default_rng(seed).normal(size=(rows, 2))
    return X[:, :1], 5 + X.sum(axis=1)


def classification(seed, rows):
    X, y = regression(seed, rows)
    return X, np.digitize(y, [5, 6.2])


TASKS = [(LinearRegression, regression), (LogisticRegression, classification)]


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("kind", "draw"), TASKS)
def test_paired_intervals_cover_the_true_difference(kind, draw, weighted):
    model, baseline = kind().fit(*draw(1, 500)), kind().fit(*draw(2, 25))

    def result(seed, rows):
        X, y = draw(seed, rows)
        weights = np.exp(X[:, 0] / 2) if weighted else None
        return riskviz.evaluate(model, X, y, 0.2, sample_weight=weights, baseline=baseline)

    truth, samples = result(3, 300_000), [result(seed, 600) for seed in range(100, 250)]
    differences = [sample.difference for sample in samples]
    for true, found in ((truth, samples), (truth.difference, differences)):
        for value, name in ((true.cvar, "cvar_interval"), (true.mean_loss, "mean_interval")):
            low, high = np.transpose([getattr(each, name) for each in found])
            assert 0.88 <= np.mean((low <= value) & (value <= high)) < 1


@pytest.mark.parametrize(("kind", "draw"), TASKS)
def test_weights_count_as_repeated_rows(kind, draw):
    (X, y), weights = draw(100, 200), np.arange(200) % 3
    model = kind().fit(*draw(101, 50))
    weighted = riskviz.evaluate(model, X, y, sample_weight=weights)
    repeated = riskviz.evaluate(model, X.repeat(weights, axis=0), y.repeat(weights))
    for name in ("mean_loss", "cvar", "score", "total_ratio", "class_errors"):
        assert getattr(weighted, name) == pytest.approx(getattr(repeated, name))
    assert weighted.score == pytest.approx(model.score(X, y, sample_weight=weights))


def test_the_total_ratio_is_predicted_over_actual():
    two = DummyRegressor().fit([[0]], [2])
    assert riskviz.evaluate(two, [[0], [0]], [1, 7]).total_ratio == 0.5
    assert riskviz.evaluate(two, [[0], [0]], [1, -1]).total_ratio is None


def test_a_difference_needs_the_same_rows_and_a_tie_has_no_interval():
    result = scored(np.arange(50.0), 0.1)
    assert result.minus(result.at(0.5)) == (0, 0, None, None)
    with pytest.raises(ValueError, match="same rows"):
        result.minus(scored(np.ones(50), 0.1))


def test_an_unknown_example_table_is_named():
    with pytest.raises(ValueError, match=r"no table 'iris'.*penguins"):
        riskviz.example_table("iris")
