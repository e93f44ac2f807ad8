"""Pickles from riskviz 0.1.0 predict as they did, and go on learning."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from tests.estimators.colk_format_1.make import table

FILE = Path(__file__).parent / "colk_format_1" / "models.pickle.gz"
RECORDS = pickle.loads(gzip.decompress(FILE.read_bytes()))


def rows_for(name, X):
    return pd.DataFrame(X, columns=["p", "q"]) if "frame" in name else X


@pytest.mark.parametrize("name", [name for name in RECORDS if "unfitted" not in name])
def test_predicts_as_it_did_even_when_saved_again(name):
    saved, expected = RECORDS[name]
    X = rows_for(name, 1.5 * table(30, seed=1)[0])
    loaded = pickle.loads(saved)
    for model in (loaded, pickle.loads(pickle.dumps(loaded))):
        method = getattr(model, "decision_function", model.predict)
        np.testing.assert_allclose(method(X), expected, rtol=1e-9, atol=1e-12)
        assert clone(model).get_params().keys() == model.resolved_params_.keys()


@pytest.mark.parametrize("name", RECORDS)
def test_goes_on_learning(name):
    model = pickle.loads(RECORDS[name][0])
    X, y, labels = table(3000, seed=2)
    X, classes = rows_for(name, X), {}
    if "classifier" in name:
        y, classes = labels, {"classes": ["a", "b", "c"]}
    else:
        y += 0.5
    steps = getattr(model, "n_steps_", 0)
    model.partial_fit(X[:1], y[:1], **classes)
    assert model.n_steps_ == steps + 1
    assert model.partial_fit(X[1:], y[1:]).score(X, y) > (0.75 if "polynomial" in name else 0.85)


def test_keeps_its_parameters_meaning():
    model = pickle.loads(RECORDS["regressor unfitted"][0])
    assert (model.loss, model.risk, model.risk_weight) == ("huber", "semivariance", 0.5)
