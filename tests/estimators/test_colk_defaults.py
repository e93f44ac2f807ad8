"""With no arguments, the COLK estimators are right on ordinary and on awkward data."""

import numpy as np
import pytest
from sklearn import datasets
from sklearn.exceptions import ConvergenceWarning
from sklearn.model_selection import KFold, cross_val_predict, train_test_split
from sklearn.preprocessing import scale
from sklearn.svm import SVC, SVR

from riskviz import COLKClassifier, COLKRegressor, cvar
from riskviz.data.real import engel
from tests.colk_reference import curve, true_curve

GRID = np.linspace(0, 1, 300)[:, None]


def curve_error(model):
    return np.mean((model.predict(GRID) - true_curve(GRID)) ** 2)


def mixture(seed, spread):
    """Training rows, test rows, and the test rows' true class probabilities."""
    rng = np.random.default_rng(seed)
    centres, parts = rng.uniform(-3, 3, (15, 2)), rng.integers(15, size=15_000)
    X, y = rng.normal(centres[parts], spread), parts // 3
    density = np.exp(-((X[5000:, None] - centres) ** 2).sum(axis=2) / (2 * spread**2))
    chances = density.reshape(-1, 5, 3).sum(axis=2) / density.sum(axis=1, keepdims=True)
    return X[:5000], y[:5000], X[5000:], y[5000:], chances


def margins(model, X, y):
    scores, own = model.decision_function(X), np.eye(5, dtype=bool)[y]
    return scores[own] - np.where(own, -np.inf, scores).max(axis=1)


def claims(seed, tail, rows=3000):
    """Costs that are mostly 0, and otherwise lognormal: a training half and a test half."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(2 * rows, 5))
    y = (rng.random(2 * rows) < 0.4) * rng.lognormal(0.4 * X[:, 0], tail)
    return X[:rows], y[:rows], X[rows:], y[rows:]


def tail(predictions, y):
    return cvar((predictions - y) ** 2, 0.1)


@pytest.mark.parametrize("heaviness", [0.5, 1.5, 2.5, 4])
def test_claims_add_up_and_their_tail_is_no_worse_than_a_constants(heaviness):
    for seed in range(100, 103):
        X, y, X_test, y_test = claims(seed, heaviness)
        model = COLKRegressor().fit(X, y)
        assert 0.95 < model.predict(X).sum() / y.sum() < 1.2
        assert tail(model.predict(X_test), y_test) < 1.05 * tail(y.mean(), y_test)


def test_where_the_best_mean_has_a_longer_tail_than_a_constant_the_default_does_not():
    rng = np.random.default_rng(100)
    X = rng.normal(size=(6000, 3))
    y = (X[:, 0] + rng.normal(size=6000) > 0) * rng.normal(40, 8, 6000)
    with pytest.warns(ConvergenceWarning, match="pass risk_weight=0"):
        default = COLKRegressor().fit(X[:3000], y[:3000])
    mean = COLKRegressor(risk_weight=0).fit(X[:3000], y[:3000])
    guarded, plain = (tail(m.predict(X[3000:]), y[3000:]) for m in (default, mean))
    assert guarded < 1.05 * tail(y.mean(), y[3000:]) < plain
    assert mean.score(X[3000:], y[3000:]) > 0.25


@pytest.mark.filterwarnings("ignore:The fit was drawn")
def test_a_stream_of_two_groups_keeps_its_guard():
    rng = np.random.default_rng(101)
    X = rng.normal(size=(9000, 3))
    y = (X[:, 0] + rng.normal(size=9000) > 0) * rng.normal(40, 8, 9000)
    default, mean = (
        tail(COLKRegressor(**settings).partial_fit(X[:6000], y[:6000]).predict(X[6000:]), y[6000:])
        for settings in ({}, {"risk_weight": 0})
    )
    assert default < 1.05 * tail(y.mean(), y[6000:]) < mean


@pytest.mark.filterwarnings("ignore:The fit was drawn")
def test_two_extremes_in_a_small_table_do_not_lengthen_the_tail_of_the_rest():
    for seed in range(100, 106):
        rng = np.random.default_rng(seed)
        X, y = rng.normal(size=(3200, 2)), rng.exponential(size=3200)
        y[np.argsort(X[:200, 0])[[-3, -6]]] = 25
        predictions = COLKRegressor().fit(X[:200], y[:200]).predict(X[200:])
        assert tail(predictions, y[200:]) < 1.05 * tail(y[:200].mean(), y[200:])


@pytest.mark.parametrize("cap", ["auto", 10])
def test_an_automatic_step_is_stable_where_the_first_losses_dwarf_the_noise(cap):
    n = np.arange(36.0)
    X, y = (n % 7)[:, None], 2 * (n % 7) + n % 3
    assert COLKRegressor(risk_weight=1, risk_cap=cap, n_passes=50).fit(X, y).score(X, y) > 0.9


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
@pytest.mark.parametrize(
    ("settings", "share", "sides", "sizes"),
    [
        ({"loss": "huber"}, 0.05, [-1, 1], (1, 1e4, 1e200)),
        ({"risk": "tilt"}, 0.05, [1], (3, -1e200)),
        ({"risk": "tilt"}, 0.35, [1], (5, -5, 1e4)),
    ],
    ids=str,
)
def test_corrupt_targets_at_most_double_the_error(settings, share, sides, sizes, method):
    errors = []
    for seed in range(100, 103):
        X, y = curve(2400, seed)
        rng = np.random.default_rng(seed + 1000)
        off = (rng.random(2400) < share) * rng.choice(sides, 2400)
        models = [getattr(COLKRegressor(**settings), method)(X, y + s * off) for s in (0, *sizes)]
        errors.append([curve_error(model) for model in models])
    clean, *corrupt = np.mean(errors, axis=0)
    assert clean < 0.003
    assert max(corrupt) < 2 * clean


@pytest.mark.parametrize(("rows", "features", "noise"), [(30, 20, 0.1), (40, 5, 0.02)])
@pytest.mark.parametrize("size", [25, 1e4])
def test_a_small_table_does_not_bend_to_reach_two_corrupt_targets(rows, features, noise, size):
    for seed in range(100, 112):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(rows + 500, features))
        truth = X[:, 0] + np.sin(X[:, 1])
        y = rng.normal(truth[:rows], noise)
        y[:2] += size, -size
        model = COLKRegressor(loss="huber").fit(X[:rows], y)
        assert model.score(X[rows:], truth[rows:]) > 0.5


def test_corrupt_targets_do_not_crowd_a_thinned_table():
    errors = []
    for seed in range(100, 104):
        X, y = curve(30_000, seed)
        off = np.random.default_rng(seed + 1000).choice(
            [-1e4, 0, 1e4], 30_000, p=[0.025, 0.95, 0.025]
        )
        errors.append([curve_error(COLKRegressor(loss="huber").fit(X, t)) for t in (y, y + off)])
    clean, corrupt = np.mean(errors, axis=0)
    assert corrupt < 2 * clean


def test_skewed_noise_leaves_the_mean_unbiased():
    X, _ = curve(3000)
    y = true_curve(X) + np.random.default_rng(100).exponential(0.3, 3000)
    assert COLKRegressor(risk_weight=0).fit(X, y).predict(X).mean() == pytest.approx(y.mean())


def test_a_rare_group_is_not_mistaken_for_outliers():
    X, y = curve(2000)
    rare = np.arange(2000) % 25 == 0
    X, y = np.c_[X, rare], y + 12 * rare
    assert np.abs(COLKRegressor(loss="huber").fit(X, y).predict(X) - y)[rare].mean() < 0.5


@pytest.mark.parametrize("loss", ["squared", "huber"])
@pytest.mark.parametrize("shape", [lambda x: x**3, lambda x: np.maximum(x - 1, 0)])
def test_a_heavy_tailed_or_mostly_zero_signal_is_learnt(shape, loss):
    X = np.random.default_rng(100).normal(size=(2500, 3))
    y = scale(shape(X[:, 0]))
    models = COLKRegressor(loss=loss), SVR()
    ours, theirs = (m.fit(X[:500], y[:500]).score(X[500:], y[500:]) for m in models)
    assert ours > theirs - 0.05


def test_irrelevant_features_are_found():
    X, y = datasets.make_friedman1(1000, noise=1, random_state=100)
    relevance = COLKRegressor().fit(X, y).relevance_
    assert min(relevance[:3]) > 3 * max(relevance[5:])


def test_a_table_of_few_distinct_rows_is_learnt():
    rng = np.random.default_rng(100)
    X = rng.integers(2, size=(2000, 2))
    y = X[:, 0] ^ X[:, 1]
    assert COLKRegressor().fit(X, y).score(X, y) > 0.99
    assert COLKClassifier().fit(X, y ^ (rng.random(2000) < 0.2)).score(X, y) == 1


@pytest.mark.parametrize(
    "settings", [{"risk_weight": 5}, {"risk": "cvar"}, {"risk": "tilt", "tilt": 2}], ids=str
)
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_each_risk_shortens_the_tail_of_real_shocks(settings, method):
    X, y = curve(8000)
    y += 2 * (np.arange(8000) % 10 == 0)
    models = COLKRegressor(risk_weight=0), COLKRegressor(**settings)
    fits = (getattr(model, method)(X[:5000], y[:5000]) for model in models)
    neutral, averse = (tail(model.predict(X[5000:]), y[5000:]) for model in fits)
    assert averse < 0.8 * neutral


@pytest.mark.parametrize(("seed", "spread"), list(enumerate([0.1, 0.2, 0.3, 0.45, 0.6, 0.9], 200)))
def test_the_classifier_nears_the_bayes_accuracy_on_a_small_dictionary(seed, spread):
    X, y, X_test, y_test, chances = mixture(seed, spread)
    model = COLKClassifier().fit(X, y)
    assert model.score(X_test, y_test) > np.mean(chances.argmax(axis=1) == y_test) - 0.015
    assert len(model.dictionary_) <= 150


@pytest.mark.parametrize("seed", [210, 211, 212])
def test_a_cvar_limit_halves_confident_mistakes_and_stays_sure_where_classes_are_clear(seed):
    X, y, X_test, y_test, chances = mixture(seed, 0.3)
    free = margins(COLKClassifier().fit(X, y), X_test, y_test)
    model = COLKClassifier(tail_fraction=0.05, cvar_limit=1.2).fit(X, y)
    limited = margins(model, X_test, y_test)
    assert np.mean(limited < -1) < np.mean(free < -1) / 2
    assert np.mean(limited > 0) > np.mean(free > 0) - 0.025
    assert np.median(limited[chances.max(axis=1) > 0.99]) > 1
    assert model.multiplier_ > 0


TABLES = {
    "diabetes": lambda: datasets.load_diabetes(return_X_y=True),
    "friedman": lambda: datasets.make_friedman1(600, noise=1, random_state=100),
    "short and wide": lambda: datasets.make_regression(150, 100, noise=5, random_state=100),
    "wine": lambda: datasets.load_wine(return_X_y=True),
    "cancer": lambda: datasets.load_breast_cancer(return_X_y=True),
    "digits": lambda: datasets.load_digits(return_X_y=True),
}


@pytest.mark.parametrize("name", TABLES)
def test_close_to_a_scaled_support_vector_machine_even_on_sorted_rows(name):
    X, y = TABLES[name]()
    regression = y.dtype.kind == "f"
    train, test = train_test_split(np.arange(len(y)), test_size=0.33, random_state=100)
    train = train[np.argsort(y[train])]
    model = (COLKRegressor if regression else COLKClassifier)().fit(X[train], y[train])
    ours = model.score(X[test], y[test])
    X, y = scale(X), scale(y) if regression else y
    theirs = (SVR if regression else SVC)().fit(X[train], y[train]).score(X[test], y[test])
    assert ours > theirs - (0.05 if regression else 0.025)


def test_close_to_a_support_vector_machine_on_skewed_incomes():
    X, y = (scale(column) for column in engel())
    gaps = []
    for seed in range(100, 103):
        folds = KFold(4, shuffle=True, random_state=seed)
        ours, theirs = (
            np.mean((cross_val_predict(model, X[:, None], y, cv=folds) - y) ** 2)
            for model in (COLKRegressor(), SVR())
        )
        gaps.append(ours - theirs)
    assert max(gaps) < 0.05


def test_close_to_a_support_vector_machine_that_needs_nearly_every_row():
    X, y = datasets.make_classification(
        2200, 40, n_informative=25, n_classes=10, n_clusters_per_class=1, random_state=100
    )
    X = scale(X)
    ours, theirs = (
        m.fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) for m in (COLKClassifier(), SVC())
    )
    assert ours > theirs - 0.025


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_beyond_the_rows_a_prediction_stays_at_their_edge(method):
    X, _ = curve(3000)
    model = getattr(COLKRegressor(), method)(X, 10 * X[:, 0])
    far = model.predict([[-50], [50]])
    assert far.tolist() == model.predict([X.min(axis=0), X.max(axis=0)]).tolist()
    assert far == pytest.approx([0, 10], abs=1)
    for _ in range(50):
        model.partial_fit([[1.5], [1.0]], [15, 10])
    assert model.predict([[50]]) == model.predict([[1.5]]) != model.predict([[1.2]])


@pytest.mark.parametrize("jitter", [0, 1e-9, 1e-5])
def test_repeated_rows_do_not_narrow_the_bandwidth(jitter):
    X, y = curve(80)
    X, y = np.tile(X, (20, 1)), np.tile(y, 20)
    X += np.random.default_rng(100).normal(0, jitter, X.shape)
    assert curve_error(COLKRegressor().fit(X, y)) < 0.03


@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_constant_columns_and_huge_values_change_little(method):
    def awkward(X):
        return np.c_[1e9 + X, np.zeros(len(X)), np.full(len(X), 1e9 + 0.1)]

    X, y = curve(1000)
    model = getattr(COLKRegressor(), method)(awkward(X), 1e9 * (1 + y))
    assert np.mean((model.predict(awkward(GRID)) / 1e9 - 1 - true_curve(GRID)) ** 2) < 0.01


def test_constant_data_gives_the_constant():
    X, y = curve(50)
    assert COLKRegressor().fit(X, np.full(50, 7.0)).predict(X) == pytest.approx(7)
    assert COLKRegressor().fit(0 * X, y).predict([[0]]) == pytest.approx(y.mean(), abs=0.3)


@pytest.mark.parametrize(
    "settings",
    [
        {"standardize": False},
        {"loss": "huber"},
        {"n_passes": 20},
        {"kernel": "polynomial", "degree": 3},
    ],
    ids=str,
)
def test_automatic_settings_suit_the_other_choices(settings):
    X, _ = curve(1000)
    y = 50 * (X[:, 0] - 0.3) ** 2
    assert COLKRegressor(**settings).fit(X, y).score(X, y) > 0.99


def test_a_million_rows_leave_the_model_small_and_right():
    model = COLKRegressor(forgetting_rate=0)
    for seed in range(100, 110):
        model.partial_fit(*curve(100_000, seed))
    assert len(model.dictionary_) < 40
    assert curve_error(model) < 1e-4


@pytest.mark.parametrize("seed", range(100, 105))
def test_one_wild_value_does_not_erase_its_feature(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(1500, 4))
    y = 3 * X[:, 0] + X[:, 1] + 0.3 * rng.normal(size=1500)
    X[0, 0] = 99_999
    assert COLKRegressor().fit(X[:1000], y[:1000]).score(X[1000:], y[1000:]) > 0.95
    labels = y > 0
    assert COLKClassifier().fit(X[:1000], labels[:1000]).score(X[1000:], labels[1000:]) > 0.92


def test_a_table_of_thirty_rows_is_learnt_from():
    """The best possible R² is 0.5."""
    scores = []
    for seed in range(100, 120):
        rng = np.random.default_rng(seed)
        X = rng.normal(size=(530, 3))
        y = X[:, 0] + rng.normal(size=530)
        scores.append(COLKRegressor(risk_weight=0).fit(X[:30], y[:30]).score(X[30:], y[30:]))
    assert np.median(scores) > 0.3
