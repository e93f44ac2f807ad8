import numpy as np
import pytest
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier

from riskviz import COLKClassifier
from riskviz.estimators.scoring import cvar_scorer, sample_losses


@pytest.mark.filterwarnings("ignore:A column-vector")
@pytest.mark.parametrize("shape", [(5,), (5, 1)])
def test_a_regressor_scores_minus_the_cvar_of_its_squared_errors(shape):
    X, y = np.zeros((5, 1)), np.sqrt(np.arange(5))
    zero = DummyRegressor(strategy="constant", constant=0).fit(X, y)
    assert cvar_scorer(0.25)(zero, X, y.reshape(shape)) == pytest.approx(-3.8)


def overlapping(shares, seed, rows=3000):
    """Classes one and a half standard deviations apart."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), rows, p=shares)
    return rng.normal(size=(rows, 2)) + 1.5 * y[:, None] * [1, 0], np.array(list("abcd"))[y]


@pytest.mark.parametrize("tail_fraction", [0.1, 0.5, 1])
@pytest.mark.parametrize("shares", [(0.5, 0.5), (0.93, 0.07), (0.6, 0.005, 0.395), (0.25,) * 4])
def test_no_blind_guess_outranks_a_useful_classifier(shares, tail_fraction):
    scorer = cvar_scorer(tail_fraction)
    for seed in range(100, 104):
        train, test = overlapping(shares, seed), overlapping(shares, seed + 50)
        useful = scorer(LogisticRegression().fit(*train), *test)
        assert scorer(DummyClassifier().fit(*train), *test) == -1
        for strategy in ("uniform", "stratified"):
            guess = DummyClassifier(strategy=strategy, random_state=seed).fit(*train)
            assert -1 <= scorer(guess, *test) < min(useful, -0.85)


def test_shrinking_a_classifiers_scores_changes_nothing():
    rows = overlapping((0.5, 0.3, 0.2), 100)
    model = LogisticRegression().fit(*rows)
    before = cvar_scorer()(model, *rows)
    model.coef_, model.intercept_ = model.coef_ / 1024, model.intercept_ / 1024
    assert cvar_scorer()(model, *rows) == before


def test_a_search_over_ridge_keeps_a_classifier_that_names_both_classes():
    X, y = overlapping((0.7, 0.3), 100, rows=600)
    search = GridSearchCV(COLKClassifier(), {"ridge": [3, 1e-3]}, scoring=cvar_scorer(), cv=3)
    assert np.mean(search.fit(X, y).predict(X)[y == "b"] == "b") > 0.4


def test_the_class_risk_of_a_worked_example():
    actual, predicted = list("aaaabbbb"), list("aaabbbaa")
    X = np.arange(8)[:, None]
    model = KNeighborsClassifier(1).fit(X, predicted)
    a, b = (1 / 4) / (1 - 5 / 8), (2 / 4) / (1 - 3 / 8)
    assert cvar_scorer(0.5)(model, X, actual) == pytest.approx(-((a + b) / 2 + max(a, b)) / 2)
    assert sample_losses(model, X, list("aaaabbbc")).tolist() == [0, 0, 0, 1, 0, 0, 1, 1]


@pytest.mark.parametrize("model", [LogisticRegression(), LinearRegression()], ids=repr)
def test_a_weight_counts_as_that_many_rows(model):
    X, labels = overlapping((0.5, 0.3, 0.2), 100, rows=200)
    y, weights = np.unique(labels, return_inverse=True)[1], np.arange(200) % 4
    repeated = X.repeat(weights, axis=0), y.repeat(weights)
    scorer = cvar_scorer(0.4)
    assert scorer(model.fit(X, y), X, y, weights) == pytest.approx(scorer(model, *repeated))


def test_a_bad_tail_fraction_is_refused_before_any_search():
    with pytest.raises(ValueError, match="tail_fraction"):
        cvar_scorer(95)
