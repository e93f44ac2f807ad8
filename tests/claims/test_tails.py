"""What the tails lesson says, on seeds that it was not tuned on."""

import numpy as np
import pytest

from riskviz import cvar, lessons
from riskviz.learn.risk import semivariance
from riskviz.lessons.tails import measures, samples, threshold

SEEDS = range(100, 105)
every_seed = pytest.mark.parametrize("seed", SEEDS)


def run(**given):
    return samples.run(lessons.load("tails", **given)[1])


def test_cvar_sees_a_tail_that_the_mean_does_not(claim):
    runs = [run(seed=seed) for seed in SEEDS]
    for pair in runs:
        assert pair.shocks.losses.mean() == pytest.approx(pair.rival.losses.mean())
        assert pair.shocks.cvar > pair.rival.cvar + 3
    shocks, steady = np.mean([(pair.shocks.cvar, pair.rival.cvar) for pair in runs], axis=0)
    measured = f"at equal means, CV@R at α = 0.05 is {shocks:.1f} with shocks, {steady:.1f} without"
    claim(
        "poster", "CV@R assesses tail losses, not only mean losses", measured, "reproduces", "tails"
    )


def test_alpha_moves_cvar_from_the_mean_to_the_maximum(claim):
    fractions, ends = np.geomspace(1, 1 / samples.SAMPLES, 12), []
    for seed in SEEDS:
        curve = [run(seed=seed, tail_fraction=alpha).shocks.cvar for alpha in fractions]
        losses = run(seed=seed).shocks.losses
        assert (curve[0], curve[-1]) == pytest.approx((losses.mean(), losses.max()))
        assert (np.diff(curve) > 0).all()
        ends.append((curve[0], curve[-1]))
    low, high = np.mean(ends, axis=0)
    claim(
        "poster",
        "α trades risk neutrality against minimax robustness",
        f"CV@R rises from the mean, {low:.1f}, at α = 1 to the maximum, {high:.1f}, at 1/n",
        "reproduces",
        "tails",
    )


def test_the_curve_is_lowest_at_the_var_where_it_equals_the_cvar(claim):
    errors = []
    for seed in SEEDS:
        for alpha in (0.0123, 0.05, 0.5):
            pair = run(seed=seed, tail_fraction=alpha)
            Z, at = pair.shocks.losses, np.r_[pair.shocks.var, threshold.THRESHOLDS]
            curve = threshold.objective(pair, at)
            errors += [abs(value - cvar(Z, alpha)) for value in (curve[0], curve.min())]
    assert max(errors) < 1e-9
    claim(
        "poster",
        "CV@R is the minimum over t of t + E(Z − t)₊/α",
        "the minimum lies at the VaR and is the mean of the worst α, to within 1e-9",
        "reproduces",
        "tails",
    )


@every_seed
@pytest.mark.parametrize("rival", ["wide", "mirror"])
def test_the_variance_ties_where_the_semivariance_does_not(rival, seed):
    pair = run(seed=seed, rival=rival)
    assert pair.shocks.losses.var() == pytest.approx(pair.rival.losses.var())
    assert semivariance(pair.shocks.losses) > 1.3 * semivariance(pair.rival.losses)


@every_seed
def test_larger_shocks_beyond_the_var_raise_the_cvar_and_lower_the_var(seed):
    small, large = (run(seed=seed, tail_fraction=0.2, shock_size=s).shocks for s in (4, 8))
    assert large.cvar > small.cvar + 1 and large.var < small.var


@every_seed
def test_the_bottom_is_nearly_flat_when_alpha_is_the_shock_chance(seed):
    assert np.ptp(threshold.objective(run(seed=seed, tail_fraction=0.1), np.r_[12:13:0.1])) < 0.05


@every_seed
@pytest.mark.parametrize(("t", "advice"), [(10, "Raise t"), (18, "Lower t")])
def test_the_sentence_points_downhill(t, advice, seed):
    assert advice in threshold.draw(run(seed=seed, threshold=t), 0).sentence


@every_seed
def test_added_losses_move_the_cvar_far_more_than_the_mean(seed):
    before, after = run(seed=seed).shocks, run(seed=seed, points=[(21, 1, 0)]).shocks
    assert after.cvar - before.cvar > 5 * (after.losses.mean() - before.losses.mean()) > 0


@every_seed
def test_the_prediction_comes_out_as_its_reason_says(seed):
    (prediction,) = measures.VIEW.predictions
    assert prediction.verdict(run(seed=seed, **prediction.settings))[0] == "falls"


@every_seed
@pytest.mark.parametrize("alpha", [0.01, 0.05, 0.5])
def test_an_exported_slider_visits_the_minimum(alpha, seed):
    pair, (_, stops) = run(seed=seed, tail_fraction=alpha), threshold.VIEW.slider
    assert threshold.objective(pair, stops).min() < pair.shocks.cvar + 0.02
