"""Each risk's step against its objective, and what it does to outliers and shocks."""

from dataclasses import replace
from functools import cache
from itertools import product

import cvxpy as cp
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import logsumexp

from riskviz.data.curves import RIPPLE, WAVE, outlier_rows
from riskviz.learn.colk import COLKSettings, Learner, Model, train
from riskviz.learn.risk import cvar, semivariance, value_at_risk
from tests.colk_reference import gram

SEEDS = range(100, 120)
SMOOTH = COLKSettings(ridge=0.05, bandwidth=0.4, compression_budget=0)
RISKS = {
    "mean": replace(SMOOTH, risk_weight=0),
    "semivariance": replace(SMOOTH, risk_weight=0.5),
    "cvar": replace(SMOOTH, risk="cvar", tail_fraction=0.25),
    "preparing": replace(SMOOTH, risk="tilt", tilt=1),
    "ignoring": replace(SMOOTH, risk="tilt", tilt=-1),
}


def risk(s, losses):
    if s.risk == "cvar":
        return cvar(losses, s.tail_fraction)
    if s.risk == "tilt":
        return logsumexp(s.tilt * losses, b=1 / len(losses)) / s.tilt
    return losses.mean() + s.risk_weight * semivariance(losses)


@pytest.mark.parametrize("step_size", [0.02, 0.1, 0.4, 0.7])
@pytest.mark.parametrize("changes", [{"risk_weight": 0}, {"risk_weight": 0.1, "risk_cap": 0.3}])
def test_g_is_within_5_percent_of_the_mean_loss_on_unseen_rows(step_size, changes):
    settings = COLKSettings(step_size=step_size, compression_budget=0.01, **changes)
    for seed in SEEDS[:3]:
        stream, unseen = WAVE.draw(20_000, seed), WAVE.draw(4000, [seed, 1])
        run = train(settings, stream.X, stream.y, range(2000, 20_001, 50))
        assert run.status == "ok"
        truth = np.mean([model.losses(unseen.X, unseen.y).mean() for model in run.snapshots])
        assert run.history.mean_loss[2000:].mean() == pytest.approx(truth, rel=0.05)


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("name", RISKS)
def test_the_mean_update_is_the_objectives_gradient(name, weighted):
    """Every pair (z′, z) comes by equally often, with steps too small to move f or a tracker."""
    s = replace(RISKS[name], step_size=1e-9, tracking_rate=1e-12, threshold_step=1e-12)
    data = RIPPLE.draw(6, 100)
    counts = np.array([1, 2, 1, 2, 0, 2] if weighted else [1, 1, 1, 1, 1, 1])
    s = replace(s, tail_fraction=2 / counts.sum(), bandwidth=0.1)
    K, weights = gram(s, data.X, data.X), np.random.default_rng(100).normal(0, 0.3, 6)

    def objective(fitted):
        return risk(s, np.repeat((fitted - data.y) ** 2, counts))

    fitted = K @ weights
    slopes = [objective(fitted + h) - objective(fitted - h) for h in 1e-6 * np.eye(6)]
    gradient = K @ np.divide(slopes, 2e-6) * counts.mean() + s.ridge * fitted

    losses = np.repeat((fitted - data.y) ** 2, counts)
    g = objective(fitted) if s.risk == "tilt" else losses.mean()
    t = value_at_risk(losses, s.tail_fraction) + 1e-4
    learner = Learner.starting_from(Model(s, data.X, weights[:, None], np.arange(6), 6, g, t))
    rows = np.tile(np.ravel(list(product(range(6), repeat=2))), 200)
    learner.learn(data.X[rows], data.y[rows], counts[rows])
    mean_update = (learner.model().predict(data.X) - fitted) / len(rows)
    np.testing.assert_allclose(-mean_update / s.step_size, gradient, rtol=0.002, atol=0.002)


@pytest.mark.parametrize("name", RISKS)
def test_falling_steps_reach_the_batch_optimum_of_each_risk(name):
    s, data = RISKS[name], RIPPLE.draw(40, 100)
    data = data.shifted(outlier_rows(40, 0.15, 100), 1.2)
    values, vectors = np.linalg.eigh(gram(s, data.X, data.X))
    root = (vectors * np.sqrt(np.abs(values)))[:, -12:]  # f = root θ has ‖f‖ = ‖θ‖.

    def optimum(s):
        if s.risk == "cvar":  # Its kinks would stop BFGS short.
            theta = cp.Variable(12)
            worst = cp.sum_largest(cp.square(root @ theta - data.y), 10) / 10
            cp.Problem(cp.Minimize(worst + s.ridge / 2 * cp.sum_squares(theta))).solve(cp.CLARABEL)
            return root @ theta.value

        def objective(theta):
            return risk(s, (root @ theta - data.y) ** 2) + s.ridge / 2 * theta @ theta

        return root @ minimize(objective, np.zeros(12), method="BFGS").x

    rows = np.random.default_rng(100).integers(40, size=300_000)
    falling = {"step_decay": 0.6, "tracking_decay": 0.3, "threshold_step": 0.0005, "average": True}
    learnt = train(replace(s, **falling), data.X[rows], data.y[rows]).model.predict(data.X)
    gaps = {other: np.abs(learnt - optimum(RISKS[other])).max() for other in RISKS}
    assert gaps.pop(name) < min(0.02, min(gaps.values()) / 3)


POLK = COLKSettings(step_size=0.04, risk_weight=0)
IGNORING = replace(POLK, risk="tilt", tilt=-1, tilt_ramp=2000)
TRUTH = WAVE.truth()


@cache
def errors(settings, share=0.0, offset=0.0):
    """Against the true curve, on each seed. The first row is always among the corrupt ones."""
    found = []
    for seed in SEEDS:
        corrupt = outlier_rows(2400, share, [seed, 1])
        corrupt[0] = True
        stream = WAVE.draw(2400, seed).shifted(corrupt, offset)
        run = train(settings, stream.X, stream.y)
        assert run.status == "ok"
        found.append(np.mean((run.model.predict(TRUTH.X) - TRUTH.y) ** 2))
    return np.array(found)


@pytest.mark.parametrize(
    ("share", "offset"),
    [
        *product([0.35], [5, -5, 20, -1e4]),
        *product([0.1], [0.3, 0.6, 1, -1, 1.5, 2, -3, 10, 1e4, -1e150, 1e300]),
    ],
)
def test_a_negative_tilt_stays_within_twice_the_clean_error(share, offset):
    assert np.median(errors(IGNORING, share, offset)) < 2 * np.median(errors(POLK))


@pytest.mark.parametrize("offset", [5, -5, 1e4])
def test_with_35_percent_corrupt_a_negative_tilt_is_ten_times_better_than_hubers_loss(offset):
    rivals = [
        replace(POLK, loss="huber", huber_width=width, step_size=step_size)
        for width, step_size in product([0.3, 1], [0.02, 0.04, 0.08])
    ]
    best = min(np.median(errors(rival, 0.35, offset)) for rival in rivals)
    assert np.median(errors(IGNORING, 0.35, offset)) < best / 10


def test_with_no_ramp_a_negative_tilt_can_follow_the_corrupt_labels_that_start_nearer():
    sudden = replace(IGNORING, tilt=-0.3, tilt_ramp=0)
    assert np.median(errors(sudden, 0.35, 5)) < 2 * np.median(errors(POLK))
    assert np.median(errors(sudden, 0.35, -5)) > 1


def test_a_tilt_of_zero_is_polk():
    assert (errors(replace(IGNORING, tilt=0)) == errors(POLK)).all()


@pytest.mark.parametrize("tilt", [0.3, 3, 1000])
def test_a_positive_tilt_never_diverges(tilt):
    assert np.isfinite(errors(replace(POLK, risk="tilt", tilt=tilt), 0.1, 1e4)).all()


def test_on_real_shocks_cvar_cuts_the_worst_tenth_of_polks_losses_by_40_percent():
    def tail(settings, seed):
        seen, unseen = (
            WAVE.draw(rows, [seed, rows]).shifted(outlier_rows(rows, 0.1, [seed, rows, 1]), 3)
            for rows in (2400, 4000)
        )
        return cvar(train(settings, seen.X, seen.y).model.losses(unseen.X, unseen.y), 0.1)

    prepared = COLKSettings(risk="cvar", tail_fraction=0.1, step_size=0.005)
    rivals = [replace(POLK, step_size=step_size) for step_size in (0.01, 0.03, 0.1, 0.3)]
    ours, *theirs = ([tail(each, seed) for seed in SEEDS] for each in (prepared, *rivals))
    assert (np.divide(ours, min(theirs, key=np.median)) < 0.6).all()
