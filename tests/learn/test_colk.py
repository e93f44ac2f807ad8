from dataclasses import replace

import numpy as np
import pytest

from riskviz.learn.colk import Learner, Settings, train
from riskviz.learn.colk_model import Model, error_losses
from riskviz.learn.colk_settings import COLKSettings
from tests import colk_reference as reference

CURVE = COLKSettings(step_size=0.1, ridge=0.01, bandwidth=0.15, compression_budget=0.01)
HINGE = replace(CURVE, loss="hinge", bandwidth=0.8, compression_budget=0.09, risk_weight=0.2)
VARIANTS = {
    "colk": CURVE,
    "polk": replace(CURVE, risk_weight=0),
    "huber": replace(CURVE, loss="huber", huber_width=0.5, risk_weight=1),
    "capped": replace(CURVE, loss="huber", huber_width=0.5, risk_weight=1, risk_cap=0.5),
    "polynomial": replace(CURVE, kernel="polynomial", degree=6, kernel_offset=0.3, step_size=0.02),
    "diminishing": replace(CURVE, step_decay=0.8, tracking_decay=0.55, budget_decay=1.6),
    "cheapest": replace(CURVE, max_points=4, when_full="drop_cheapest"),
    "smallest": replace(CURVE, max_points=9, when_full="drop_smallest"),
    "cvar": replace(CURVE, risk="cvar", tail_fraction=0.3, threshold_step=0.05),
    "capped cvar": replace(CURVE, risk="cvar", tail_fraction=0.1, risk_cap=2),
    "ignoring": replace(CURVE, risk="tilt", tilt=-0.3, tracking_rate=0.1),
    "ramped": replace(CURVE, risk="tilt", tilt=-1, tilt_ramp=100),
    "preparing": replace(CURVE, risk="tilt", tilt=0.5, tracking_rate=0.1),
    "tilted hinge": replace(HINGE, risk="tilt", tilt=-1),
    "constrained cvar": replace(HINGE, risk="cvar", tail_fraction=0.5, cvar_limit=0.5),
    "hinge": HINGE,
    "constrained": replace(HINGE, cvar_limit=0.9, tail_fraction=0.3, threshold_step=0.02),
}


def stream(settings, rows):
    if settings.loss != "hinge":
        return reference.curve(rows)
    rng = np.random.default_rng(100)
    y = rng.integers(3, size=rows)
    return rng.normal(np.c_[y, y % 2], 0.5), y


@pytest.mark.parametrize("name", VARIANTS)
def test_every_step_matches_the_equations_and_a_literal_refit(name):
    settings = VARIANTS[name]
    X, y = stream(settings, 150)
    run = train(settings, X, y, checkpoints=range(1, 151))
    expected = reference.steps(settings, X, y, run.model.weights.shape[1])
    for model, entry, (rows, weights, *scalars) in zip(
        run.snapshots, run.history, expected, strict=True
    ):
        assert model.rows.tolist() == rows
        np.testing.assert_array_equal(model.dictionary, X[rows])
        np.testing.assert_allclose(model.weights, weights, rtol=1e-6, atol=1e-7)
        for state in (model, entry):
            found = entry.weight, state.mean_loss, state.threshold, state.multiplier
            np.testing.assert_allclose(found, scalars, rtol=1e-6, atol=1e-12)
    assert run.sizes.tolist() == [len(model.rows) for model in run.snapshots]
    assert (run.model.multiplier > 0) == name.startswith("constrained")


@pytest.mark.parametrize("name", VARIANTS)
def test_any_chunking_gives_the_same_bits(name):
    settings = replace(VARIANTS[name], average=name == "huber")
    X, y = stream(settings, 600)
    whole = train(settings, X, y).model
    for checkpoints in (range(600), [1, 2, 77, 300]):
        chunked = train(settings, X, y, checkpoints).model
        np.testing.assert_array_equal(chunked.weights, whole.weights)
        assert chunked.mean_loss == whole.mean_loss


@pytest.mark.parametrize("name", ["colk", "polynomial", "diminishing", "hinge", "preparing"])
def test_a_step_reports_its_true_error_and_stays_within_the_budget(name):
    settings = VARIANTS[name]
    X, y = stream(settings, 300)
    learner = Learner(settings, X.shape[1], 3)
    for n in range(300):
        step = learner.step(X[n], y[n])
        before, after = step.before, step.after
        points = np.vstack([before.dictionary, X[[n, n - 1]], after.dictionary])
        age = 1 + n / settings.decay_offset
        shrunk = (
            1 - settings.ridge * settings.step_size / age**settings.step_decay
        ) * before.weights
        gap = np.vstack([shrunk, step.bump, step.previous_bump, -after.weights])
        squared = np.sum(gap * (reference.gram(settings, points, points) @ gap))
        assert squared == pytest.approx(step.error**2, abs=1e-9)
        assert step.error <= settings.compression_budget / age**settings.budget_decay
        assert set(before.rows) - set(after.rows) <= set(step.dropped_rows)
        assert step.loss == pytest.approx(before.losses(X[[n]], y[[n]])[0])


@pytest.mark.parametrize(
    ("change", "inputs", "rank"),
    [
        ({}, lambda X: np.round(4 * X) / 4, 5),
        ({}, lambda X: np.round(4 * X) / 4 + 1e-9 * X, 5),
        ({"kernel": "polynomial", "degree": 2, "step_size": 0.02}, lambda X: X, 3),
        ({"kernel": "polynomial", "kernel_offset": 0, "step_size": 0.02}, np.round, 1),
        ({}, lambda X: X, 30),
    ],
    ids=["repeats", "near repeats", "finite rank", "zero rows", "dense"],
)
def test_with_no_budget_a_singular_gram_matrix_gives_plain_kernel_sgd(change, inputs, rank):
    settings = replace(CURVE, compression_budget=0, **change)
    X, y = stream(settings, 2000)
    X = inputs(X)
    run = train(settings, X, y)
    uncompressed = train(replace(settings, when_full="drop_smallest", max_points=4000), X, y)
    assert run.sizes.max() <= rank
    np.testing.assert_allclose(run.model.predict(X), uncompressed.model.predict(X), atol=2e-3)


@pytest.mark.parametrize("budget", [0.03, 1e-3, 0])
def test_the_inverse_gram_matrix_does_not_drift_over_a_million_steps(budget):
    learner = Learner(replace(CURVE, compression_budget=budget), 1)
    assert len(learner.learn(*reference.curve(1_000_000))) == 1_000_000
    points = learner.model().dictionary
    factor = learner._f.factor[: len(points), : len(points)]
    identity = factor @ reference.gram(CURVE, points, points) @ factor.T
    np.testing.assert_allclose(identity, np.eye(len(points)), atol=1e-8 if budget else 1e-2)


def test_the_average_weighs_recent_steps_most():
    settings = replace(CURVE, compression_budget=1e-7)
    X, y = stream(settings, 200)
    n = np.arange(1, 201)
    curves = [model.predict(X) for model in train(settings, X, y, n).snapshots]
    expected = np.average(curves, axis=0, weights=n * (n + 1) * (n + 2))
    averaged = train(replace(settings, average=True), X, y).model
    np.testing.assert_allclose(averaged.predict(X), expected, atol=1e-3)


def test_the_average_forgets_at_the_given_rate():
    settings = replace(CURVE, compression_budget=1e-7)
    X, y = stream(settings, 400)
    curves = [model.predict(X) for model in train(settings, X, y, range(1, 401)).snapshots]
    expected = np.average(curves, axis=0, weights=0.9 ** np.arange(400)[::-1])
    averaged = train(replace(settings, average=True, forgetting_rate=0.1), X, y).model
    np.testing.assert_allclose(averaged.predict(X), expected, atol=1e-3)


@pytest.mark.parametrize("average", [False, True])
def test_a_learner_goes_on_from_a_given_model_whose_points_repeat(average):
    settings = replace(CURVE, risk="cvar", average=average, compression_budget=0)
    X, y = stream(settings, 60)
    points = np.r_[X[:50], X[:10]]
    weights = np.linalg.lstsq(reference.gram(settings, X, points), y, rcond=1e-3)[0][:, None]
    given = Model(settings, points, weights, np.arange(60), 60, mean_loss=0.1, threshold=0.3)
    learner = Learner.starting_from(given)
    # These points are so close that rounding decides whether 17 or 18 of them span the rest.
    np.testing.assert_allclose(learner.model().predict(X), given.predict(X), atol=2e-3)
    step = learner.step([0.25], 0.0)  # A first target of 0 must not make f look like a blow-up.
    assert step.loss == pytest.approx(given.predict([[0.25]])[0] ** 2, rel=2e-3)
    assert (step.after.steps, step.after.mean_loss, step.after.threshold) == (61, 0.1, 0.3)


@pytest.mark.parametrize("name", ["colk", "huber", "cvar", "ramped", "preparing"])
def test_a_model_weighs_errors_as_its_last_step_did(name):
    settings = replace(VARIANTS[name], tilt_ramp=min(VARIANTS[name].tilt_ramp, 20))
    X, y = stream(settings, 60)
    learner = Learner(settings, 1)
    learner.learn(X[:20], y[:20])
    for x, target in zip(X[20:], y[20:], strict=True):
        step = learner.step(x, target)
        losses = error_losses(settings, step.before.predict([x]) - target)
        assert step.after.weigh(losses) == pytest.approx([step.weight])


@pytest.mark.parametrize(
    "change", [{"step_size": 1.2, "risk_weight": 0}, {"risk_weight": 1e300}, {"ridge": 25}]
)
def test_a_diverging_run_stops_on_its_last_sound_model(change):
    X, y = stream(CURVE, 2000)
    run = train(replace(CURVE, **change), X, y, checkpoints=[0, 2000])
    assert run.status == "diverged"
    assert run.model.steps == run.snapshots[1].steps == len(run.sizes) < 2000
    assert np.abs(run.model.predict(X)).max() < 1e4
    assert not run.snapshots[0].predict(X).any()


def test_a_full_dictionary_stops_the_run_or_forces_points_out():
    X, y = stream(CURVE, 300)
    stopped = train(replace(CURVE, max_points=5), X, y)
    assert (stopped.status, stopped.sizes.max()) == ("full", 5)
    assert stopped.model.steps == np.argmax(train(CURVE, X, y).sizes > 5) + 1
    forced = train(replace(CURVE, max_points=5, when_full="drop_cheapest"), X, y)
    assert (forced.status, forced.sizes.max(), forced.model.steps) == ("ok", 5, 300)


@pytest.mark.parametrize("name", ["huber", "polynomial", "constrained", "ignoring", "smallest"])
@pytest.mark.parametrize("rows", [0, 300])
def test_a_restored_learner_goes_on_as_the_original_would(name, rows):
    X, y = stream(VARIANTS[name], 500)
    learner = Learner(VARIANTS[name], X.shape[1], 3)
    learner.learn(X[:rows], y[:rows])
    restored = Learner.restored(learner.saved())
    restored.learn(X[rows:], y[rows:])
    expected = train(VARIANTS[name], X, y).model
    np.testing.assert_allclose(restored.model().scores(X), expected.scores(X), atol=1e-7)


def test_state_saved_by_the_first_release_still_loads():
    saved = {
        "settings": {"bandwidth": 1.0, "loss": "huber", "average": True},
        "state": {"steps": 9, "status": 0, "forced": 0, "mean_loss": 0.5, "threshold": 0.0}
        | {"multiplier": 0.0, "reach": 2.0, "previous_target": 1.0, "misses": [0.0] * 101},
        "outputs": 1,
        "previous": np.array([0.5]),
        "points": np.array([[0.0, 100.0]]),
        "weights": np.array([[9.0, 9.0], [2.0, 3.0]]),
        "rows": np.array([0, 4]),
    }
    learner = Learner.restored(saved)
    assert learner.model().predict([[0], [100]]).tolist() == [2, 3]
    step = learner.step([0], 0)  # from f, not its average, and with g as it was
    assert (step.loss, step.after.mean_loss, step.after.steps) == (17, 0.5, 10)


def test_the_gaussian_kernel_is_exact_to_rounding_at_any_distance():
    X = np.r_[np.linspace(0, 14, 1001), 1e3, 1e200][:, None]
    bump = Model(COLKSettings(bandwidth=1), np.zeros((1, 1)), np.ones((1, 1)), np.zeros(1))
    expected = np.r_[np.exp(-(X[:-2, 0] ** 2) / 2), 0, 0]
    np.testing.assert_allclose(bump.predict(X), expected, rtol=1e-15)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (
            lambda: COLKSettings(tracking_rate=2),
            "tracking_rate must be a number above 0 and at most 1",
        ),
        (lambda: COLKSettings(ridge=np.nan), "ridge must be a finite number"),
        (lambda: COLKSettings(threshold_step=0), "threshold_step must be a finite number above 0"),
        (lambda: COLKSettings(cvar_limit=0), "cvar_limit must be a finite number above 0, or None"),
        (lambda: COLKSettings(degree=True), "degree must be a whole number"),
        (lambda: COLKSettings(tilt=10**400), "tilt must be a finite number"),
        (lambda: Learner(CURVE, 1).learn([[1]], [1], [-1]), "sample_weight must be"),
        (lambda: COLKSettings(kernel="rbf"), "kernel must be one of"),
        (lambda: train(CURVE, [[np.nan]], [1]), "NaN"),
        (lambda: train(CURVE, [[1], [2]], [1]), "y must have the shape"),
        (lambda: train(CURVE, [[1]], [1, 2]), "y must have the shape"),
        (lambda: train(HINGE, [[1]], [3], n_classes=3), "labels from 0 to 2"),
        (lambda: train(CURVE, [[1]], [1]).model.predict([[1, 2]]), "X must have the shape"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_the_settings_keep_the_short_name_that_the_manual_gives():
    assert Settings(bandwidth=0.2) == COLKSettings(bandwidth=0.2)
