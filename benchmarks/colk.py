"""COLK and POLK beside plain NumPy, and COLKClassifier beside scikit-learn's kernel machines."""

from collections.abc import Iterator

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import SGDClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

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


def against_classifiers(rows):
    mixture = five_classes(layout=400, spread=0.25)
    (X, y), (X_test, y_test) = mixture.sample(rows, 1), mixture.sample(rows // 5, 2)
    svc = make_pipeline(StandardScaler(), SVC())
    nystroem = make_pipeline(
        StandardScaler(), Nystroem(random_state=0), SGDClassifier(random_state=0)
    )
    colk, accuracy = COLKClassifier().fit(X[:50], y[:50]), {}

    def job(model):
        return lambda: accuracy.update({model: model.fit(X, y).score(X_test, y_test)})

    seconds = side_by_side(job(colk), job(svc), job(nystroem), repeats=1, warm=False)
    what = f"COLKClassifier fit on {rows:,} rows, and predict"
    ours = f"{accuracy[colk]:.1%} with {len(colk.dictionary_)} points"
    peers = [
        ("SVC", svc, len(svc[-1].support_)),
        ("Nystroem + SGDClassifier", nystroem, nystroem[1].n_components),
    ]
    for (name, peer, points), theirs in zip(peers, seconds[1:], strict=True):
        note = f"{ours}, against {accuracy[peer]:.1%} with {points:,}"
        yield Row(what, seconds[0], name, theirs, note=note)
    one_pass = COLKClassifier(n_passes=1)
    (taken,) = side_by_side(job(one_pass), repeats=1, warm=False)
    yield Row(
        f"{what}, with n_passes=1", taken, "SVC", seconds[1], note=f"{accuracy[one_pass]:.1%}"
    )
    ours, theirs = side_by_side(*(lambda m=m: m.predict(X_test) for m in (colk, nystroem)))
    yield Row(f"COLKClassifier predict, {len(X_test):,} rows", ours, peers[1][0], theirs)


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
    for rows in (5_000, 50_000, 500_000):
        X, y = stream(rows, 10)
        model = COLKRegressor(risk="cvar")
        (seconds,) = side_by_side(lambda m=model, X=X, y=y: m.fit(X, y), repeats=1, warm=False)
        what = f'COLKRegressor(risk="cvar") fit on {rows:,} rows of 10 features'
        yield Row(what, seconds, note=f"{len(model.dictionary_)} points")


def rows() -> Iterator[Row]:
    for name, risk_weight in (("COLK", 0.1), ("POLK", 0.0)):
        yield against_numpy(name, 1, risk_weight=risk_weight, bandwidth=0.05)
        yield against_numpy(name, 2, risk_weight=risk_weight, bandwidth=0.113)
    yield from against_classifiers(5_000)
    yield from against_classifiers(100_000)
    yield from growth()
    yield from large_tables()
