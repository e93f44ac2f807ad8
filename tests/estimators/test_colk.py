import pickle
import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn import datasets
from sklearn.base import clone
from sklearn.exceptions import ConvergenceWarning, NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from riskviz import COLKClassifier, COLKRegressor, DivergenceError
from riskviz.learn.colk import COLKSettings, train
from tests import colk_reference as reference

EXPLICIT = {
    "step_size": 0.1,
    "tracking_rate": 0.05,
    "ridge": 0.01,
    "risk_weight": 0.05,
    "compression_budget": 0.01,
    "bandwidth": 0.15,
    "loss": "squared",
}
both = pytest.mark.parametrize("kind", [COLKRegressor, COLKClassifier])


def table(kind, rows):
    rng = np.random.default_rng(100)
    X = rng.normal((5, -300), (1, 40), (rows, 2))
    y = np.sin(X[:, 0]) + X[:, 1] / 80 + rng.normal(0, 0.1, rows)
    return X, y if kind is COLKRegressor else np.array(["b", "c", "a"])[np.digitize(y, [-5, -4])]


def feed(model, X, y, cuts=()):
    classes = {"classes": ["a", "b", "c"]} if isinstance(model, COLKClassifier) else {}
    for rows, targets in zip(np.split(X, cuts), np.split(y, cuts), strict=True):
        model.partial_fit(rows, targets, **classes)
    return model


def assert_same(one, other):
    np.testing.assert_array_equal(one.dictionary_, other.dictionary_)
    np.testing.assert_array_equal(one.dual_coef_, other.dual_coef_)


@both
def test_passes_scikit_learns_checks(kind):
    check_estimator(kind(), on_skip=None)


def test_explicit_partial_fit_is_the_recursion():
    X, y = reference.curve(120)
    model = feed(COLKRegressor(standardize=False, **EXPLICIT), X, y, [1, 50])
    *_, (rows, weights, *_) = reference.steps(COLKSettings(**EXPLICIT), X, y)
    np.testing.assert_array_equal(model.dictionary_, X[rows])
    np.testing.assert_allclose(model.dual_coef_, weights[:, 0], rtol=1e-6)
    assert model.n_steps_ == 120


@both
@pytest.mark.parametrize("rows", [37, 2100])
def test_any_chunking_of_a_stream_gives_the_same_model(kind, rows):
    X, y = table(kind, rows)
    whole = feed(kind(), X, y)
    assert_same(whole, feed(kind(), X, y, range(1, rows)))
    assert_same(whole, feed(kind(), X, y, [3, 30, rows - 2]))
    assert rows < 100 or whole.score(X, y) > 0.9


@pytest.mark.parametrize("step_size", ["auto", 0.05])
def test_a_stream_whose_first_rows_mislead_does_not_diverge(step_size):
    X, y = reference.curve(40)
    y[:8] = 1e-6 * y[:8]
    model = COLKRegressor(step_size=step_size, loss="squared")
    for rows in (12, 40):
        whole = feed(clone(model), X[:rows], y[:rows])
        assert_same(whole, feed(clone(model), X[:rows], y[:rows], range(1, rows)))


@both
@pytest.mark.parametrize(
    "settings", [{}, {"risk": "cvar"}, {"risk": "cvar", "n_passes": 3}], ids=str
)
def test_resolved_settings_give_the_same_model(kind, settings):
    X, y = table(kind, 300)
    model = kind(tail_fraction=0.5, **settings).fit(X, y)
    automatic = {name for name, value in model.resolved_params_.items() if value == "auto"}
    assert not automatic & {"bandwidth", "relevance", "ridge", "risk_weight"}
    assert bool(automatic) == ("n_passes" not in settings)
    assert_same(model, kind(**model.resolved_params_).fit(X, y))
    assert not np.array_equal(
        model.dual_coef_, model.set_params(random_state=1).fit(X, y).dual_coef_
    )


@both
def test_a_solved_fit_ignores_the_order_of_the_rows(kind):
    X, y = table(kind, 300)
    assert_same(kind().fit(X, y), kind().fit(X[::-1], y[::-1]))


@pytest.mark.parametrize("risk", ["semivariance", "cvar", "tilt"])
def test_given_steps_make_fit_the_recursion(risk):
    settings = EXPLICIT | {"risk": risk, "tail_fraction": 0.5, "tilt": -0.2, "threshold_step": 0.01}
    X, y = np.full((40, 1), 0.3), np.full(40, 1.5)  # Shuffling cannot change these.
    model = COLKRegressor(standardize=False, n_passes=1, average=False, **settings).fit(X, y)
    assert model.predict(X) == pytest.approx(train(COLKSettings(**settings), X, y).model.predict(X))


def test_a_larger_budget_keeps_fewer_points():
    X, y = table(COLKRegressor, 500)
    sizes = [len(COLKRegressor(compression_budget=e).fit(X, y).dictionary_) for e in (0.001, 0.1)]
    assert sizes[0] > 1.5 * sizes[1]


def test_the_attributes_describe_the_prediction():
    X, y = table(COLKRegressor, 300)
    model = COLKRegressor().fit(X, y)
    scale, kernel = X.std(axis=0) / model.relevance_, COLKSettings(bandwidth=model.bandwidth_)
    values = reference.gram(kernel, X / scale, model.dictionary_ / scale)
    np.testing.assert_allclose(values @ model.dual_coef_ + model.intercept_, model.predict(X))
    with pytest.raises(NotFittedError):
        _ = COLKRegressor().dictionary_


@both
def test_a_pickle_is_small_plain_and_can_go_on_learning(kind):
    X, y = table(kind, 3500)
    model = feed(kind(), X[:2700], y[:2700])  # It keeps no rows for a review just then.
    saved = pickle.dumps(model)
    assert len(saved) < 12_000
    assert b"riskviz.learn" not in saved
    loaded = pickle.loads(saved)
    assert_same(model, loaded)
    for learner in (model, loaded):
        learner.partial_fit(X[2700:], y[2700:])
    np.testing.assert_allclose(loaded.dual_coef_, model.dual_coef_, rtol=1e-5, atol=1e-7)


def test_works_in_a_search_over_a_pipeline_with_a_frame_and_string_labels():
    iris = datasets.load_iris(as_frame=True)
    names = pd.Series(iris.target_names[iris.target])
    pipeline = make_pipeline(StandardScaler().set_output(transform="pandas"), COLKClassifier())
    search = GridSearchCV(pipeline, {"colkclassifier__bandwidth": [0.01, 2.0]}, cv=3)
    search.fit(iris.data, names)
    assert search.best_params_ == {"colkclassifier__bandwidth": 2.0}
    assert (search.predict(iris.data) == names).mean() > 0.95


@pytest.mark.parametrize(
    ("settings", "named"),
    [
        ({"step_size": 1.5, "loss": "squared", "risk_weight": 0}, r"step_size \(now 1.5\)"),
        ({"step_size": 1e4}, "step_size"),
        (
            {"step_size": 20, "average": False, "loss": "huber"},
            "far from the targets. Lower step_size",
        ),
        ({"step_size": 0.1, "loss": "squared", "risk_weight": 50}, r"risk_weight \(now 50\)"),
        ({"ridge": 100, "step_size": 0.1}, r"ridge \(now 100\)"),
    ],
)
def test_divergence_names_the_setting_and_keeps_the_old_model(settings, named):
    X, y = reference.curve(300)
    model = COLKRegressor().fit(X, y)
    before = model.predict(X)
    with pytest.raises(DivergenceError, match=named):
        model.set_params(**settings).fit(X, y)
    np.testing.assert_array_equal(model.predict(X), before)


@pytest.mark.parametrize("rows", [1, 40])
def test_a_stream_goes_on_after_a_call_that_diverged(rows):
    X, y = reference.curve(200)
    model = COLKRegressor(standardize=False, **EXPLICIT)
    expected = feed(clone(model), X, y)
    model.partial_fit(X[:100], y[:100])
    with pytest.raises(DivergenceError):
        model.partial_fit(X[:rows], np.r_[y[: rows - 1], 1e6])
    assert_same(model.partial_fit(X[100:], y[100:]), expected)


def test_settings_changed_during_a_stream_take_effect_or_are_refused():
    X, y = reference.curve(200)
    model = COLKRegressor(standardize=False, **EXPLICIT).partial_fit(X, y)
    model.set_params(max_points=3).partial_fit(X[:1], y[:1])
    assert len(model.dictionary_) == model.max_points_ == 3
    with pytest.raises(ValueError, match="bandwidth cannot change"):
        model.set_params(bandwidth=1.0).partial_fit(X, y)


@pytest.mark.parametrize("standardize", [True, False])
def test_a_step_set_to_auto_in_mid_stream_takes_effect(standardize):
    X, y = reference.curve(4000)
    model = COLKRegressor(standardize=standardize, **EXPLICIT | {"step_size": 1e-5})
    assert model.partial_fit(X[:2500], y[:2500]).score(X, y) < 0.2
    model.set_params(step_size="auto").partial_fit(X[2500:], y[2500:])
    assert model.step_size_ > 0.01
    assert model.score(X, y) > 0.85


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize("settings", [{}, {"step_size": 0.01}], ids=str)
def test_weights_decide_between_two_targets(method, settings):
    X, y = reference.curve(5000)
    raised = np.arange(5000) % 2
    model = COLKRegressor(risk_weight=0, forgetting_rate=0.0005, **settings)
    getattr(model, method)(X, y + 2 * raised, sample_weight=np.where(raised, 3, 1))
    assert np.mean(model.predict(X) - y) == pytest.approx(1.5, abs=0.1)


def test_a_stream_skips_rows_of_no_weight():
    X, y = reference.curve(300)
    kept = np.arange(300) % 3 > 0
    model = COLKRegressor().partial_fit(X[:1], y[:1], sample_weight=[0])
    model.partial_fit(X, np.where(kept, y, 1e9), sample_weight=kept)
    assert_same(model, COLKRegressor().partial_fit(X[kept], y[kept]))


def test_class_weights_find_a_rare_class():
    rng = np.random.default_rng(100)
    rare = rng.random(3000) < 0.05
    X = rng.normal(size=(3000, 2)) + rare[:, None]
    weights = {False: 1, True: 19}
    models = [
        COLKClassifier().fit(X, rare),
        COLKClassifier(class_weight="balanced").fit(X, rare),
        COLKClassifier(class_weight=weights).fit(X, rare),
        COLKClassifier(class_weight=weights).partial_fit(X, rare, classes=[False, True]),
    ]
    plain, *weighted = (model.predict(X)[rare].mean() for model in models)
    assert plain < 0.2 < 0.6 < min(weighted)
    with pytest.raises(ValueError, match="Give class_weight a dict"):
        models[1].partial_fit(X, rare)


@pytest.mark.parametrize("settings", [{}, {"step_size": 0.005}], ids=str)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_warns_of_a_cvar_limit_that_is_not_met_and_only_then(method, settings):
    rng = np.random.default_rng(100)
    y = rng.integers(2, size=1100)
    X = rng.normal(y)[:, None]
    classes = {"classes": [0, 1]} if method == "partial_fit" else {}
    with pytest.warns(ConvergenceWarning, match="cvar_limit=0.5 is not met"):
        model = getattr(COLKClassifier(cvar_limit=0.5, **settings), method)(X, y, **classes)
    assert not model.limit_met_
    assert model.training_cvar_ > 0.95
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        getattr(COLKClassifier(cvar_limit=1.8, **settings), method)(X, y, **classes)


def test_warns_when_a_classifiers_tail_is_all_mistakes():
    X, y = table(COLKClassifier, 600)
    with pytest.warns(ConvergenceWarning, match="mostly mistakes"):
        COLKClassifier(risk="cvar", tail_fraction=0.02).fit(X, y)
    with warnings.catch_warnings(action="error"):
        assert COLKClassifier(risk="cvar", tail_fraction=0.5).fit(X, y).score(X, y) > 0.9


def test_warns_when_a_given_budget_cannot_be_kept():
    X = np.arange(1010.0)[:, None]
    with pytest.warns(ConvergenceWarning, match="1000 points"):
        COLKRegressor(standardize=False, **EXPLICIT | {"ridge": 0}).partial_fit(X, np.ones(1010))


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (COLKRegressor(step_size=-1), "step_size"),
        (COLKRegressor(loss="hinge"), "loss"),
        (COLKRegressor(bandwidth=np.nan), "bandwidth"),
        (COLKRegressor(kernel="polynomial", degree=2000), "degree"),
        (COLKRegressor(risk="variance"), "risk must be one of"),
        (COLKRegressor(relevance=[1, 2]), "relevance must have 1"),
        (COLKRegressor(relevance=[0]), "relevance"),
        (COLKRegressor(forgetting_rate=2), "forgetting_rate"),
        (COLKClassifier(tail_fraction=0), "tail_fraction"),
        (COLKClassifier(class_weight={0: -1}), "class_weight"),
        (COLKClassifier(class_weight={0: 0, 1: 0}), "class_weight"),
    ],
)
def test_bad_settings_are_named(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[0], [1]], [0, 1])


def test_a_stream_of_labels_needs_its_classes():
    with pytest.raises(ValueError, match="list every class"):
        COLKClassifier().partial_fit([[0]], ["a"])
    model = COLKClassifier().partial_fit([[0]], ["a"], classes=["a", "b"])
    for label in ("z", 3):
        with pytest.raises(ValueError, match=f"y holds {label!r}"):
            model.partial_fit([[0]], [label])
    assert model.n_steps_ == 1
    with pytest.raises(ValueError, match="y holds 'a'"):
        COLKClassifier().partial_fit([[0]], pd.Series(["a"]), classes=[0, 1])


@pytest.mark.filterwarnings("error")
def test_a_stream_may_have_many_classes():
    assert len(COLKClassifier().partial_fit([[0]], [0], classes=range(30)).classes_) == 30


@pytest.mark.parametrize(
    "settings",
    [
        {"risk": "cvar", "tail_fraction": 0.01, "step_size": 0.001},
        {"risk": "cvar", "tail_fraction": 0.01, "step_size": 0.01, "loss": "huber"},
        {"risk": "tilt", "tilt": 1, "step_size": 0.01},
        {"risk_weight": 1, "risk_cap": 30, "step_size": 0.005},
    ],
)
def test_a_fit_that_prepares_for_rare_shocks_is_not_taken_for_diverged(settings):
    for seed in range(10):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(2000, 3)), 100 * (rng.random(2000) < 0.008) + rng.normal(size=2000)
        errors = COLKRegressor(n_passes=3, **settings).fit(X, y).predict(X) - y
        assert np.abs(errors).max() < y.max()


def test_corrupt_targets_do_not_hide_a_step_that_is_far_too_large():
    X, y = reference.curve(300)
    y[::20] = 1e6
    with pytest.raises(DivergenceError, match="far from the targets"):
        COLKRegressor(step_size=20, average=False, loss="huber").fit(X, y)
