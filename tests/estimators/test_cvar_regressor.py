import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from riskviz import CVaRSGDRegressor, DivergenceError, cvar, cvar_scorer
from riskviz.data import real
from riskviz.learn.cvar_optimum import cvar_optimum
from tests.cvar_reference import recursion

FRAMES = [
    {"standardize": standardize, "fit_intercept": fit_intercept}
    for standardize in (True, False)
    for fit_intercept in (True, False)
]


def linear(n=600, d=4, seed=100):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d))
    return X, X @ np.linspace(1, 2, d) + 0.3 * rng.normal(size=n)


def shocks(seed, n=3000):
    """One target in twelve is 4 higher, so the mean and the tail want different lines."""
    X, y = linear(n, seed=seed)
    return X, y + 4 * (np.random.default_rng(seed + 1000).random(n) < 1 / 12)


def real_table(name):
    if name == "engel":
        income, food = real.engel()
        return income.reshape(-1, 1), food
    if name == "cell area":  # nearly collinear columns
        X, _ = datasets.load_breast_cancer(return_X_y=True)
        return np.delete(X, 13, axis=1), X[:, 13]
    if name == "digits":  # constant and rarely used columns
        return datasets.load_digits(return_X_y=True)
    X, y = datasets.load_diabetes(return_X_y=True, scaled=False)
    return (PolynomialFeatures(3).fit_transform(X)[:, :100] if name == "wide" else X), y


@parametrize_with_checks([CVaRSGDRegressor()])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.mark.parametrize("name", ["engel", "diabetes", "cell area", "digits", "wide"])
@pytest.mark.parametrize("rows", [100, 200])
def test_no_arguments_come_close_to_scaled_ridge_on_sorted_real_tables(name, rows):
    X, y = real_table(name)
    shortfalls = []
    for seed in (100, 101, 102):
        train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [rows])
        train = train[np.argsort(y[train])]
        ridge, ours = (
            model.fit(X[train], y[train]).score(X[test], y[test])
            for model in (make_pipeline(StandardScaler(), Ridge()), CVaRSGDRegressor())
        )
        shortfalls.append(ridge - ours)
    assert np.mean(shortfalls) < 0.05


@pytest.mark.parametrize("tail_fraction", [1, 0.5, 0.1])
def test_fit_reaches_the_batch_optimum(tail_fraction):
    X, y = real_table("diabetes")
    model = CVaRSGDRegressor(tail_fraction, ridge=0.05).fit(X, y)
    scaled = np.c_[StandardScaler().fit_transform(X), np.ones(len(y))]
    best = cvar_optimum(scaled, y, tail_fraction, [0.05] * 10 + [0])
    penalty = 0.05 * np.sum((model.coef_ * X.std(axis=0)) ** 2)
    assert cvar((y - model.predict(X)) ** 2, tail_fraction) + penalty < 1.01 * best.value
    assert tail_fraction == 1 or model.threshold_ == pytest.approx(best.threshold, rel=0.15)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("seed", [100, 101, 102])
def test_a_lower_tail_fraction_lowers_the_tail_and_raises_the_mean(method, seed):
    X, y = shocks(seed + 10)
    neutral, cautious = (
        (y - getattr(CVaRSGDRegressor(alpha), method)(*shocks(seed, 20_000)).predict(X)) ** 2
        for alpha in (1, 0.1)
    )
    assert cvar(cautious, 0.1) < 0.6 * cvar(neutral, 0.1)
    assert cautious.mean() > neutral.mean()


def test_explicit_settings_give_the_exact_recursion():
    X, y = linear()
    settings = {"tail_fraction": 0.2, "step_size": 0.002, "threshold_step": 0.01, "ridge": 0.1}
    model = CVaRSGDRegressor(**settings, standardize=False, fit_intercept=False).partial_fit(X, y)
    thetas, thresholds = recursion(X, y, **settings)
    np.testing.assert_allclose(model.coef_, thetas[-1], atol=1e-12)
    assert (model.threshold_, model.intercept_) == (pytest.approx(thresholds[-1], abs=1e-12), 0)


@pytest.mark.parametrize("frame", FRAMES, ids=str)
@pytest.mark.parametrize("chunk", [1, 7, 250])
def test_any_chunking_gives_the_same_model(frame, chunk):
    X, y = linear(d=11)
    X[:300, 0], X[400, 1] = 0, 50
    whole, pieces = CVaRSGDRegressor(**frame).partial_fit(X, y), CVaRSGDRegressor(**frame)
    for start in range(0, len(y), chunk):
        pieces.partial_fit(X[start : start + chunk], y[start : start + chunk])
    np.testing.assert_allclose(pieces.predict(X), whole.predict(X), atol=1e-12)
    assert pieces.threshold_ == pytest.approx(whole.threshold_)


@pytest.mark.parametrize(
    ("method", "standardize"), [("fit", True), ("fit", False), ("partial_fit", True)]
)
def test_the_resolved_settings_reproduce_the_model(method, standardize):
    X, y = linear()
    auto = getattr(CVaRSGDRegressor(0.2, standardize=standardize), method)(X, y)
    given = CVaRSGDRegressor(**auto.resolved_params_)
    assert (given.step_size, given.threshold_step) == (auto.step_size_, auto.threshold_step_)
    np.testing.assert_array_equal(getattr(given, method)(X, y).predict(X), auto.predict(X))


def test_the_seed_sets_the_shuffle():
    first, again, other = (CVaRSGDRegressor(random_state=s).fit(*linear()).coef_ for s in (0, 0, 1))
    assert (first == again).all() and (first != other).all()


AWKWARD = {
    "offset by 1e9": lambda X, y: (X + 1e9, y + 1e9),
    "scaled by 1e9": lambda X, y: (X * [1e9, 1, 1e-9, 1], y * 1e9),
    "constant columns": lambda X, y: (np.c_[X, np.full((len(y), 2), [0, 1e9 + 0.1])], y),
    "rounding only": lambda X, y: (np.c_[X, X[:, 0] + 0.3 - X[:, 0]], y),
    "repeated columns": lambda X, y: (np.c_[X, X, X + 1e-9 * X[::-1]], y),
    "repeated rows": lambda X, y: (np.tile(X[:10], (300, 1)) + 1e-12 * X, np.tile(y[:10], 300)),
    "a rare column": lambda X, y: (np.c_[X, np.arange(len(y)) % 1000 == 900], y),
}


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("name", AWKWARD)
def test_awkward_tables_stay_right(name, method):
    X, y = AWKWARD[name](*linear(3000))
    assert getattr(CVaRSGDRegressor(), method)(X, y).score(X, y) > 0.98


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("frame", FRAMES, ids=str)
def test_automatic_steps_work_in_every_frame(frame, method):
    X, y = linear(3000)
    X[0] *= 1e-6
    assert getattr(CVaRSGDRegressor(**frame), method)(X, y).score(X, y) > 0.98
    nothing = getattr(CVaRSGDRegressor(**frame), method)(np.zeros((40, 2)), np.zeros(40))
    assert nothing.predict([[1, 2]]) == 0


def test_a_million_rows_stream_through_a_state_of_fixed_size():
    model, sizes = CVaRSGDRegressor(0.1), set()
    for seed in range(100, 110):
        sizes.add(len(pickle.dumps(model.partial_fit(*linear(100_000, seed=seed)))))
    np.testing.assert_allclose(model.coef_, np.linspace(1, 2, 4), atol=0.003)
    assert len(sizes) == 1


@pytest.mark.parametrize("standardize", [True, False])
def test_partial_fit_carries_on_from_fit(standardize):
    X, y = linear()
    model = CVaRSGDRegressor(standardize=standardize).fit(X + 1, y)
    before = model.predict(X)
    assert np.abs(model.partial_fit(X[:40] + 1, y[:40]).predict(X) - before).mean() < 0.1
    assert model.partial_fit(np.tile(X + 1, (20, 1)), np.tile(-y, 20)).score(X + 1, -y) > 0.95


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("standardize", [True, False])
def test_every_step_size_gives_a_sound_model_or_names_itself(method, standardize):
    X, y = linear(2000)
    diverged = []
    for step_size in [*np.geomspace(0.005, 1, 25), 1e300]:
        model = CVaRSGDRegressor(step_size=step_size, standardize=standardize)
        try:
            assert getattr(model, method)(X, y).score(X, y) > 0
        except DivergenceError as error:
            assert f"step_size={step_size:g}" in str(error)
            diverged.append(step_size)
    assert 0.05 < min(diverged) < 0.5


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("settings", "name"),
    [
        ({"threshold_step": 1e308, "tail_fraction": 0.1}, "threshold_step"),
        ({"ridge": 1e4, "step_size": 0.01}, "ridge"),
    ],
)
def test_other_causes_of_divergence_are_named(settings, name, method):
    with pytest.raises(DivergenceError, match=f"{name}="):
        getattr(CVaRSGDRegressor(standardize=False, **settings), method)(*linear())


def test_one_explosive_update_is_refused_at_once_and_the_stream_goes_on():
    X, y = linear()
    model = CVaRSGDRegressor().partial_fit(X, y)
    with pytest.raises(DivergenceError, match="step_size"):
        model.set_params(step_size=1e6).partial_fit(X[:1], y[:1] + 5)
    assert model.set_params(step_size="auto").partial_fit(X, y).score(X, y) > 0.98


def test_a_fit_that_runs_out_of_steps_says_so(monkeypatch):
    monkeypatch.setattr("riskviz.estimators.cvar_sgd.MAX_STEPS", 10_000)
    X, y = linear()
    with pytest.warns(ConvergenceWarning, match="standardize=True"):
        CVaRSGDRegressor(standardize=False).fit(X + 1e4, y)


@pytest.mark.parametrize("standardize", [True, False])
@pytest.mark.parametrize("row", [0, 500])
@pytest.mark.parametrize(("bad", "cause"), [(np.nan, "NaN"), (np.inf, "inf"), (1e200, "too large")])
def test_a_refused_chunk_leaves_the_model_as_it_was(bad, cause, row, standardize):
    X, y = linear()
    used = CVaRSGDRegressor(standardize=standardize).partial_fit(X, y)
    before, fresh = pickle.dumps(used), CVaRSGDRegressor(standardize=standardize)
    spoilt_X, spoilt_y = X.copy(), y.copy()
    spoilt_X[row, 1] = spoilt_y[row] = bad
    for learn in (used.partial_fit, used.fit, fresh.partial_fit):
        for rows in ((spoilt_X, y), (X, spoilt_y)):
            with pytest.raises(ValueError, match=cause):
                learn(*rows)
    assert pickle.dumps(used) == before
    with pytest.raises(NotFittedError):
        fresh.predict(X)


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("tail_fraction", 0),
        ("tail_fraction", True),
        ("step_size", np.nan),
        ("threshold_step", "fast"),
        ("ridge", -1),
        ("n_passes", 1.5),
        ("standardize", "no"),
        ("random_state", -1),
        ("fit_intercept", False),  # valid, but not in mid-stream
    ],
)
def test_a_bad_setting_is_named_even_in_mid_stream(name, value):
    model = CVaRSGDRegressor().partial_fit(*linear())
    with pytest.raises(ValueError, match=name):
        model.set_params(**{name: value}).partial_fit(*linear())


def test_frames_and_lists_give_the_arrays_model_and_columns_are_checked():
    X, y = linear()
    frame = pd.DataFrame(X, columns=list("abcd"))
    expected = CVaRSGDRegressor().partial_fit(X, y).predict(X)
    listed = CVaRSGDRegressor().partial_fit(X.tolist(), y.tolist())
    model = CVaRSGDRegressor().partial_fit(frame[:9], pd.Series(y[:9]))
    np.testing.assert_allclose(listed.predict(X), expected)
    np.testing.assert_allclose(model.partial_fit(frame[9:], y[9:]).predict(frame), expected)
    with pytest.raises(ValueError, match="same order"):
        model.partial_fit(frame[list("dcba")], y)


def test_a_pickle_resumes_its_stream_unless_its_format_differs(monkeypatch):
    X, y = linear()
    saved = pickle.dumps(CVaRSGDRegressor().partial_fit(X[:99], y[:99]))
    resumed = pickle.loads(saved).partial_fit(X[99:], y[99:])
    np.testing.assert_allclose(resumed.coef_, CVaRSGDRegressor().partial_fit(X, y).coef_)
    monkeypatch.setattr(CVaRSGDRegressor, "_pickle_format", 99)
    with pytest.raises(ValueError, match="saved in format 2"):
        pickle.loads(saved)


def test_a_grid_search_on_the_cvar_scorer_picks_the_cautious_model():
    pipeline = make_pipeline(StandardScaler(), CVaRSGDRegressor())
    grid = {"cvarsgdregressor__tail_fraction": [1, 0.1]}
    search = GridSearchCV(pipeline, grid, scoring=cvar_scorer(0.1), cv=3).fit(*shocks(100))
    assert pickle.loads(pickle.dumps(search)).best_estimator_[-1].tail_fraction == 0.1
