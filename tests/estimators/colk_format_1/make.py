"""Writes the pickles in this folder. Run it with riskviz 0.1.0, which saves format 1."""

import gzip
import pickle
from pathlib import Path

import numpy as np
import pandas as pd

from riskviz import COLKClassifier, COLKRegressor

STEPS = {"step_size": 0.1, "ridge": 0.001, "compression_budget": 0.01, "bandwidth": 0.7}


def table(rows, seed):
    """X, a target, and three named classes."""
    rng = np.random.default_rng(seed)
    X = rng.normal((1, -3), (1, 2), (rows, 2))
    y = np.sin(X[:, 0]) + X[:, 1] / 4 + rng.normal(0, 0.1, rows)
    return X, y, np.array(["b", "c", "a"])[np.digitize(y, [-0.8, 0.2])]


def models():
    X, y, labels = table(2500, seed=0)
    frame, classes = pd.DataFrame(X, columns=["p", "q"]), ["a", "b", "c"]
    corrupt = y + 0.35 * (np.arange(len(y)) % 20 == 0)
    plain = {"loss": "squared", "standardize": False, **STEPS}
    return {
        "regressor unfitted": COLKRegressor(risk_weight=0.5),
        "regressor fit": COLKRegressor().fit(X[:400], y[:400]),
        "regressor corrected": COLKRegressor().fit(X, corrupt),
        "regressor squared": COLKRegressor(loss="squared", risk_weight=0.5).fit(X[:400], y[:400]),
        "regressor polynomial": COLKRegressor(kernel="polynomial").fit(X[:400], y[:400]),
        "regressor frame": COLKRegressor().fit(frame[:400], y[:400]),
        "regressor warming": COLKRegressor().partial_fit(X[:300], y[:300]),
        "regressor warm": COLKRegressor().partial_fit(X, corrupt),
        "regressor recursion": COLKRegressor(**plain).partial_fit(X[:300], y[:300]),
        "classifier unfitted": COLKClassifier(cvar_limit=1.5),
        "classifier fit": COLKClassifier().fit(X[:400], labels[:400]),
        "classifier limit": COLKClassifier(cvar_limit=1.2).fit(X[:400], labels[:400]),
        "classifier polynomial": COLKClassifier(kernel="polynomial").fit(X[:400], labels[:400]),
        "classifier frame": COLKClassifier().fit(frame[:400], labels[:400]),
        "classifier warming": COLKClassifier().partial_fit(X[:300], labels[:300], classes),
        "classifier warm": COLKClassifier().partial_fit(X, labels, classes),
    }


def record(name, model):
    """The pickle, and what the model gave on new rows, some of them beyond its own."""
    X = 1.5 * table(30, seed=1)[0]
    X = pd.DataFrame(X, columns=["p", "q"]) if "frame" in name else X
    method = getattr(model, "decision_function", model.predict)
    return pickle.dumps(model), None if "unfitted" in name else method(X).tolist()


if __name__ == "__main__":
    records = {name: record(name, model) for name, model in models().items()}
    Path(__file__).with_name("models.pickle.gz").write_bytes(gzip.compress(pickle.dumps(records)))
