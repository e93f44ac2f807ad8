"""With automatic steps, `fit` reaches the least objective that cvxpy finds on its dictionary."""

import cvxpy as cp
import numpy as np
import pytest
from scipy.spatial.distance import cdist

from riskviz import COLKClassifier, COLKRegressor, cvar
from riskviz.estimators import colk_table

ROWS = 150
RNG = np.random.default_rng(100)
X = RNG.normal(size=(ROWS, 2))
SIGNAL = np.sin(2 * X[:, 0]) + X[:, 1] / 2
Y = SIGNAL + RNG.exponential(0.5, ROWS)
LABELS = np.digitize(SIGNAL + RNG.normal(0, 0.3, ROWS), [-0.5, 0.5])
WEIGHTS = RNG.uniform(0.2, 2, ROWS)
SHARES = WEIGHTS / WEIGHTS.sum()


def deviation(values):
    return np.sqrt(SHARES @ (values - SHARES @ values) ** 2)


def span(model):
    """Features of the rows in which ‖f‖ = ‖θ‖, and the matrix that takes weights to θ."""
    unit = deviation(X) * model.bandwidth_ / np.array(model.relevance_)
    points = model.dictionary_ / unit
    root = np.linalg.cholesky(np.exp(-cdist(points, points, "sqeuclidean") / 2)).T
    return np.exp(-cdist(X / unit, points, "sqeuclidean") / 2) @ np.linalg.inv(root), root


def tail_bound(model, losses, t):
    return t + SHARES @ cp.pos(losses - t) / model.tail_fraction


def gap(model, losses, theta, fitted):
    """How far the model's objective is above the least one, as a share of it."""
    t, g = cp.Variable(), cp.Variable()
    constraints = [g >= SHARES @ losses]
    if model.risk == "cvar":
        risk = tail_bound(model, losses, t)
    elif model.risk == "tilt":
        risk = cp.log_sum_exp(model.tilt * losses + np.log(SHARES)) / model.tilt
    else:
        eta, cap = map(model.resolved_params_.get, ("risk_weight", "risk_cap"))
        excess = cp.pos(losses - g)
        risk = g + eta * SHARES @ (cp.huber(excess, cap / (2 * eta)) if cap and eta else excess**2)
    objective = cp.Minimize(risk + model.ridge_ / 2 * cp.sum_squares(theta))
    limit = getattr(model, "cvar_limit", None)
    limits = [tail_bound(model, losses, t) <= limit] if limit else []
    least = cp.Problem(objective, constraints + limits).solve(cp.CLARABEL)
    pinned = [variable == value for variable, value in fitted]
    return cp.Problem(objective, constraints + limits + pinned).solve(cp.CLARABEL) / least - 1


@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"risk_weight": 0.5},
        {"risk": "cvar"},
        {"risk": "cvar", "tail_fraction": 0.02},
        {"risk": "cvar", "tail_fraction": 1},
        {"risk": "tilt", "tilt": 1},
    ],
    ids=str,
)
def test_the_regressor(settings):
    model = COLKRegressor(max_points=25, **settings).fit(X, Y, WEIGHTS)
    (features, root), unit = span(model), deviation(Y)
    theta, intercept = cp.Variable(len(root)), cp.Variable()
    losses = cp.square(features @ theta + intercept - Y / unit)
    fitted = [(theta, root @ model.dual_coef_ / unit), (intercept, model.intercept_ / unit)]
    assert -1e-5 < gap(model, losses, theta, fitted) < 0.003


@pytest.mark.parametrize("risk", ["semivariance", "cvar"])
def test_the_regressor_with_hubers_loss_and_no_scaling(risk):
    model = COLKRegressor(loss="huber", risk=risk, standardize=False, max_points=25)
    model.fit(X, 50 * Y, WEIGHTS)
    model.relevance_ = deviation(X)  # which undoes the scaling in `span`
    features, root = span(model)
    theta = cp.Variable(len(root))
    losses = cp.huber(features @ theta - Y, model.huber_width_ / 50)
    assert -1e-5 < gap(model, losses, theta, [(theta, root @ model.dual_coef_ / 50)]) < 0.003


@pytest.mark.parametrize(
    ("settings", "allowed"),
    [
        ({}, 0.01),
        ({"risk": "cvar", "tail_fraction": 0.6}, 0.01),
        ({"risk": "tilt", "tilt": 0.5}, 0.01),
        ({"cvar_limit": 1.3}, 0.05),
    ],
    ids=str,
)
def test_the_classifier(settings, allowed):
    model = COLKClassifier(max_points=25, **settings).fit(X, LABELS, WEIGHTS)
    (features, root), own = span(model), np.eye(3)[LABELS]
    theta = cp.Variable((len(root), 3))
    scores = features @ theta
    losses = cp.max(scores + 1 - own, axis=1) - cp.sum(cp.multiply(scores, own), axis=1)
    assert -1e-5 < gap(model, losses, theta, [(theta, root @ model.dual_coef_)]) < allowed


@pytest.mark.parametrize("risk", ["semivariance", "cvar"])
def test_a_thinned_table_gives_nearly_the_objective_of_the_whole(risk, monkeypatch):
    rng = np.random.default_rng(100)
    X = rng.normal(size=(40_000, 2))
    y = np.sin(2 * X[:, 0]) + rng.lognormal(X[:, 1] / 3, 1)
    thinned = COLKRegressor(risk=risk).fit(X, y)
    monkeypatch.setattr(colk_table, "WHOLE_ROWS", len(y))
    whole = COLKRegressor(**thinned.resolved_params_).fit(X, y)
    a = 0.1 if risk == "cvar" else 1
    ours, least = (cvar((model.predict(X) - y) ** 2, a) for model in (thinned, whole))
    assert ours == pytest.approx(least, rel=0.005)
    assert ours != least


def test_a_thinned_table_keeps_its_one_extreme():
    rng = np.random.default_rng(100)
    X, y = rng.normal(size=(60_000, 2)), rng.exponential(size=60_000)
    for row in (7, 30_000, 59_000):
        y_with_claim = y + 60_000 * (np.arange(60_000) == row)
        assert 0.95 < COLKRegressor().fit(X, y_with_claim).predict(X).mean() / 2 < 1.2
