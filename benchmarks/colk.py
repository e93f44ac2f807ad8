"""COLK and POLK beside plain NumPy, and the estimators beside scikit-learn's."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDClassifier, SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, SVR
from threadpoolctl import threadpool_limits

from benchmarks.measure import Row, side_by_side
from riskviz import COLKClassifier, COLKRegressor
from riskviz.data.mixtures import five_classes

STEPS = {"step_size": 0.02, "tracking_rate": 0.01, "ridge": 1e-4, "compression_budget": 0.002}


def numpy_colk(X, y, step_size, tracking_rate, ridge, compression_budget, risk_weight, bandwidth):
    """The same recursion and rank-one compression, on the inverse Gram matrix Q."""
    D, w, Q, g, other = X[:0], np.zeros(0), np.zeros((0, 0)), 0.0, 0.0

    def column(x):
        return np.exp(((D - x) ** 2).sum(axis=1) / (-2 * bandwidth**2))

    for n in range(len(X)):
        k = column(X[n])
        residual, u, bumps = w @ k - y[n], 0.0, []
        if risk_weight and n:
            g += tracking_rate * (other**2 - g)
            u = 2 * risk_weight * max(residual**2 - g, 0)
        if u:
            bumps.append((X[n - 1], column(X[n - 1]), 2 * step_size * u * other))
        other = residual
        bumps.append((X[n], k, -2 * step_size * (1 + u) * residual))
        w = (1 - ridge * step_size) * w
        for x, k, bump in bumps:
            k = k if len(k) == len(w) else column(x)
            q = Q @ k
            distance = 1 - k @ q
            if distance < 1e-10:
                w = w + bump * q
                continue
            q = np.append(q, -1)
            grown = np.outer(q, q / distance)
            grown[:-1, :-1] += Q
            D, w, Q = np.vstack([D, x]), np.append(w, bump), grown
        spent = 0.0
        while len(w):
            costs = w**2 / Q.diagonal()
            j = costs.argmin()
            spent += costs[j]
            if spent > compression_budget**2:
                break
            kept = slice(-1) if j == len(w) - 1 else np.arange(len(w)) != j
            q = Q[j, kept] / Q[j, j]
            D, w, Q = D[kept], w[kept] - w[j] * q, Q[kept][:, kept] - np.outer(Q[j, kept], q)
    return D, w


def stream(rows, features):
    rng = np.random.default_rng(rows + features)
    X = rng.random((rows, features))
    return X, 3 * np.sin(6 * X[:, 0]) + 2 * X[:, -1] + rng.normal(0, 0.3, rows)


def learn(X, y, **settings):
    return COLKRegressor(standardize=False, **STEPS | settings).partial_fit(X, y)


def against_numpy(name, features, **settings):
    X, y = stream(10_000, features)
    kept = []
    ours, theirs = side_by_side(
        lambda: learn(X, y, **settings),
        lambda: kept.append(len(numpy_colk(X, y, **STEPS, **settings)[1])),
        repeats=3,
    )
    points = len(learn(X, y, **settings).dictionary_)
    what = f"{name} partial_fit, 10,000 rows, {points} points"
    return Row(what, ours, "plain NumPy", theirs, note=f"NumPy keeps {kept[0]} points")


def against_peers(ours, peers, train, test):
    """Each is timed for `fit` and `predict` together, and then for `predict` alone."""
    models, rows = {"COLK": ours, **peers}, len(train[1])
    if rows > 20_000:  # Their time grows with the square of the rows.
        models = {name: model for name, model in models.items() if name not in ("SVC", "SVR")}
    ours.fit(train[0][:50], train[1][:50])
    scores = {}

    def job(name):
        return lambda: scores.update({name: models[name].fit(*train).score(*test)})

    with threadpool_limits(1):
        both = side_by_side(*map(job, models), repeats=3 if rows < 10_000 else 1, warm=False)
        alone = side_by_side(*(partial(m.predict, test[0]) for m in models.values()), repeats=3)
    what = f"{type(ours).__name__} fit on {rows:,} rows, and predict {len(test[1]):,}"
    for name, seconds, predicting in list(zip(models, both, alone, strict=True))[1:]:
        note = (
            f"score {scores['COLK']:.3f} with {len(ours.dictionary_)} points, against "
            f"{scores[name]:.3f}; predict alone {predicting / alone[0]:.1f}× as fast"
        )
        yield Row(what, both[0], name, seconds, note=note)


def against_estimators(rows):
    def scaled(*steps):
        return make_pipeline(StandardScaler(), *steps)

    mixture, tested = five_classes(layout=400, spread=0.25), min(rows, 20_000)
    peers = {
        "SVC": scaled(SVC()),
        "Nystroem + SGD": scaled(Nystroem(random_state=0), SGDClassifier(random_state=0)),
        "boosting": HistGradientBoostingClassifier(random_state=0),
    }
    tables = mixture.sample(rows, 1), mixture.sample(tested, 2)
    yield from against_peers(COLKClassifier(), peers, *tables)
    peers = {
        "SVR": scaled(SVR()),
        "Nystroem + SGD": scaled(Nystroem(random_state=0), SGDRegressor(random_state=0)),
        "boosting": HistGradientBoostingRegressor(random_state=0),
    }
    X, y = stream(rows + tested, 10)
    yield from against_peers(COLKRegressor(), peers, (X[:rows], y[:rows]), (X[rows:], y[rows:]))


def growth():
    def job(rows=10_000, features=10, max_points=50):
        X, y = stream(rows, features)
        width = 0.15 * features**0.5  # narrow enough to fill the dictionary
        return lambda: learn(X, y, bandwidth=width, max_points=max_points)

    larger = {
        "rows": (job(rows=100_000), 10),
        "features": (job(features=100), 10),
        "dictionary points": (job(max_points=500), 100),
    }
    usual, *seconds = side_by_side(job(), *(call for call, _ in larger.values()), repeats=3)
    for (name, (_, needed)), taken in zip(larger.items(), seconds, strict=True):
        note = f"{taken / usual:.1f}× the time, for up to {needed}× the arithmetic"
        yield Row(f"COLK partial_fit, 10× the {name}", taken, note=note)


def large_tables():
    for rows in (10_000, 100_000, 1_000_000):
        X, y = stream(rows, 10)
        model = COLKRegressor(risk="cvar")
        (seconds,) = side_by_side(lambda m=model, X=X, y=y: m.fit(X, y), repeats=1, warm=False)
        what = f'COLKRegressor(risk="cvar") fit on {rows:,} rows of 10 features'
        yield Row(what, seconds, note=f"{len(model.dictionary_)} points")


def rows() -> Iterator[Row]:
    for name, risk_weight in (("COLK", 0.1), ("POLK", 0.0)):
        yield against_numpy(name, 1, risk_weight=risk_weight, bandwidth=0.05)
        yield against_numpy(name, 2, risk_weight=risk_weight, bandwidth=0.113)
    for count in (200, 5_000, 100_000):
        yield from against_estimators(count)
    yield from growth()
    yield from large_tables()
