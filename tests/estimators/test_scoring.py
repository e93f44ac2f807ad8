import numpy as np
import pytest
from sklearn.datasets import load_iris
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import hinge_loss

from riskviz.estimators.scoring import cvar_scorer, sample_losses


@pytest.mark.filterwarnings("ignore:A column-vector")
@pytest.mark.parametrize("shape", [(5,), (5, 1)])
def test_a_regressor_scores_minus_the_cvar_of_its_squared_errors(shape):
    X, y = np.zeros((5, 1)), np.sqrt(np.arange(5))
    zero = DummyRegressor(strategy="constant", constant=0).fit(X, y)
    assert cvar_scorer(0.25)(zero, X, y.reshape(shape)) == pytest.approx(-3.8)


@pytest.mark.parametrize("first_row", [0, 50], ids=["three classes", "two classes"])
def test_a_classifiers_losses_average_to_scikit_learns_hinge(first_row):
    iris = load_iris()
    X, y = iris.data[first_row:], iris.target_names[iris.target][first_row:]
    model = LogisticRegression(max_iter=500).fit(X, y)
    expected = hinge_loss(y, model.decision_function(X))
    assert sample_losses(model, X, y).mean() == pytest.approx(expected)


def test_probabilities_stand_in_for_scores_and_an_unseen_class_is_a_mistake():
    prior = DummyClassifier().fit(np.zeros((4, 1)), list("aaab"))
    assert sample_losses(prior, np.zeros((3, 1)), list("abc")).tolist() == [0.5, 1.5, 1.5]


def test_a_bad_tail_fraction_is_refused_before_any_search():
    with pytest.raises(ValueError, match="tail_fraction"):
        cvar_scorer(95)
