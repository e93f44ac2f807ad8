import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.linear_model import Ridge, SGDRegressor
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


SHUFFLED = {"check_sample_weight_equivalence_on_dense_data": "Repeated rows shuffle differently."}


@parametrize_with_checks([CVaRSGDRegressor()], expected_failed_checks=lambda _: SHUFFLED)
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
    X, y = linear(1600, d=11)
    X[:300, 0], X[400, 1], X[511, 2] = 0, 50, 1e6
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
    model, sizes = CVaRSGDRegressor(0.1, forgetting_rate=0), set()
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
        ("forgetting_rate", 2),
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


@pytest.mark.parametrize("features", [1, 5, 20, 100])
@pytest.mark.parametrize(("rows", "shift"), [(3000, 2), (30_000, 2), (30_000, 30)])
def test_a_stream_follows_a_shift_in_level_and_costs_little_when_steady(features, rows, shift):
    tails, errors = [], []
    for seed in (100, 101, 102):
        X, y = linear(rows + 5000, features, seed)
        y = X.sum(axis=1) / features**0.5 + y - X @ np.linspace(1, 2, features)
        before, after, test = np.split(np.arange(len(y)), [rows, rows + 2000])
        models = CVaRSGDRegressor(), CVaRSGDRegressor(forgetting_rate=0), SGDRegressor()
        for model in models:
            model.partial_fit(X[before], y[before])
        errors.append([np.mean((y[test] - model.predict(X[test])) ** 2) for model in models])
        for model in models:
            model.partial_fit(X[after], y[after] + shift)
        tails.append([cvar((y[test] + shift - m.predict(X[test])) ** 2, 0.1) for m in models])
    (ours, unforgetting, _), (tail, stale, peer) = np.mean(errors, 0), np.mean(tails, 0)
    assert ours < 1.03 * unforgetting
    assert tail < 1.5 * peer
    assert rows == 3000 or tail < stale / 2


@pytest.mark.parametrize(
    ("name", "value"),
    [("step_size", 1e-4), ("threshold_step", 0.1), ("ridge", 1), ("forgetting_rate", 0.05)],
)
@pytest.mark.parametrize("start", ["fit", "partial_fit"])
def test_settings_take_effect_in_mid_stream_and_auto_comes_back(name, value, start):
    X, y = linear(3000)
    plain, changed = (getattr(CVaRSGDRegressor(), start)(X, y) for _ in range(2))
    changed.set_params(**{name: value}).partial_fit(X, y)
    assert getattr(changed, f"{name}_") == value
    assert (changed.coef_ != plain.partial_fit(X, y).coef_).all()
    changed.set_params(**{name: "auto"}).partial_fit(X, y)
    assert changed.resolved_params_ == plain.resolved_params_


@pytest.mark.parametrize("frame", FRAMES, ids=str)
@pytest.mark.parametrize("wild", [40, 1e6, -1e100])
@pytest.mark.parametrize("rows", [slice(1), slice(700, 701), slice(2000, 2100)], ids=str)
def test_a_feature_is_learnt_again_after_wild_values(rows, wild, frame):
    for seed in range(100, 105):
        X, y = linear(7000, seed=seed)
        X[rows, 0] = wild
        model = CVaRSGDRegressor(**frame).partial_fit(X, y)
        np.testing.assert_allclose(model.coef_, np.linspace(1, 2, 4), atol=0.15)


def test_a_wide_row_that_is_wild_in_every_column_is_got_over():
    X, y = linear(30_000, d=100)
    X[1000] = 1e6
    assert CVaRSGDRegressor().partial_fit(X, y).score(X[-999:], y[-999:]) > 0.98


@pytest.mark.parametrize("change", [lambda x: 1e-4 * x, lambda x: x + 1e6], ids=["unit", "level"])
def test_a_stream_follows_a_column_that_changes_for_good(change):
    for seed in range(100, 105):
        X, y = linear(20_000, seed=seed)
        X[3000:, 0] = change(X[3000:, 0])
        assert CVaRSGDRegressor().partial_fit(X, y).score(X[-999:], y[-999:]) > 0.98


@pytest.mark.parametrize("rest", [600, 1500, 4000])
def test_a_column_that_rests_between_jumps_keeps_its_slope(rest):
    """Each block is predicted before it is learnt. The noise's variance is 1."""
    for seed in range(100, 105):
        rng, rows, errors = np.random.default_rng(seed), 15 * rest, []
        X = rng.normal(size=(rows, 3))
        X[:, 0] = rng.normal(size=15).repeat(rest) + 0.001 * X[:, 0]
        y = X @ [3, 2, 1] + rng.normal(size=rows)
        model = CVaRSGDRegressor().partial_fit(X[: 5 * rest], y[: 5 * rest])
        for block in np.arange(5 * rest, rows).reshape(-1, 100):
            errors.append((model.predict(X[block]) - y[block]) ** 2)
            model.partial_fit(X[block], y[block])
        assert np.mean(errors) < 1.15


@pytest.mark.parametrize("seed", range(100, 105))
def test_far_values_that_the_targets_bear_out_keep_their_slope(seed):
    X, y = linear(20_000, seed=seed)
    heavy = np.random.default_rng(seed + 10).lognormal(0, 2, len(y))
    model = CVaRSGDRegressor().partial_fit(np.c_[X, heavy], y + heavy)
    assert model.coef_[-1] == pytest.approx(1, abs=0.01)


def two_lines(rows, seed):
    """A fifth of the rows lie on another line, and weigh twelve times as much."""
    X, y = linear(rows, seed=seed)
    heavy = np.arange(rows) % 5 == 0
    return X, y + heavy * (1 + X[:, 0]), np.where(heavy, 12, np.arange(rows) % 2)


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("tail_fraction", [1, 0.2])
def test_weighted_rows_reach_the_optimum_of_repeated_rows(method, tail_fraction):
    X, y, weights = two_lines(600 if method == "fit" else 20_000, 100)
    model = getattr(CVaRSGDRegressor(tail_fraction, ridge=0), method)(X, y, weights * 1e-9)
    design = np.c_[X, np.ones(len(y))].repeat(weights, axis=0)
    best = cvar_optimum(design, y.repeat(weights), tail_fraction, 0).value
    assert cvar((y - model.predict(X)) ** 2, tail_fraction, weights) < 1.03 * best


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_equal_weights_change_nothing_and_rows_of_no_weight_leave_no_trace(method):
    X, y = linear()
    expected = getattr(CVaRSGDRegressor(), method)(X[1::2], y[1::2]).predict(X)
    spoilt_X, spoilt_y = X.copy(), y.copy()
    spoilt_X[::2], spoilt_y[::2] = 1e9, -1e9
    model = getattr(CVaRSGDRegressor(), method)(spoilt_X, spoilt_y, np.arange(600) % 2 * 7)
    np.testing.assert_allclose(model.predict(X), expected)


def test_wild_weights_neither_diverge_nor_depend_on_the_chunking():
    X, y = linear(3000)
    weights = np.random.default_rng(100).lognormal(0, 2, 3000) * (np.arange(3000) > 9)
    whole, pieces = CVaRSGDRegressor().partial_fit(X, y, weights), CVaRSGDRegressor()
    for chunk in np.split(np.arange(3000), 600):
        pieces.partial_fit(X[chunk], y[chunk], weights[chunk])
    np.testing.assert_allclose(pieces.coef_, whole.coef_)
    assert min(whole.score(X, y), CVaRSGDRegressor().fit(X, y, weights).score(X, y)) > 0.98


# Saved by riskviz 0.1.0 after the first 1,000 of the rows below, or fewer. Each comes with that
# version's predictions for the first eight, then and after learning the other 3,000.
FORMAT_1 = pickle.loads((Path(__file__).parent / "pickles/cvar_sgd_format1.pickle").read_bytes())


@pytest.mark.parametrize("name", FORMAT_1)
def test_format_1_pickles_predict_as_they_did_and_go_on_learning(name):
    rng, saved = np.random.default_rng(100), FORMAT_1[name]
    standard = rng.normal(size=(4000, 3))
    X = standard * [1, 10, 0.1] + [0, 50, 1]
    y = X @ [1, 0.2, 10] + 5 + 0.3 * rng.normal(size=4000)
    rows = {"X": X, "Z": standard, "F": pd.DataFrame(X, columns=list("abc"))}[saved["rows"]]
    model = pickle.loads(saved["pickle"])
    assert model.get_params()["forgetting_rate"] == "auto"
    if saved["predictions"]:
        np.testing.assert_allclose(model.predict(rows[:8]), saved["predictions"], rtol=1e-12)
    model = pickle.loads(pickle.dumps(model)).set_params(forgetting_rate=0)
    after = model.partial_fit(rows[1000:], y[1000:]).predict(rows[:8])
    np.testing.assert_allclose(after, saved["after"], rtol=1e-9 if saved["predictions"] else 0.01)
