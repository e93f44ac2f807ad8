"""What the convergence lesson and the poster say, on seeds that the lesson was not tuned on."""

import math
from functools import cache

import numpy as np
import pytest

from riskviz import cvar, lessons
from riskviz.data.ridge import ridge_population, ridge_stream, true_theta
from riskviz.learn.cvar_objective import objective, tail_view
from riskviz.learn.cvar_sgd import ridge_losses
from riskviz.lessons.convergence import contours, frontier, problem, rate, rival
from riskviz.ui.session import Session

SEEDS = range(100, 105)
PLAIN_STEPS = (0.0005, 0.001, 0.0015, 0.002, 0.003, 0.005, 0.01, 0.02)
LATE = problem.CHECKPOINTS >= 2000
every_seed = pytest.mark.parametrize("seed", SEEDS)


@cache
def run(**given):
    return Session.shown("convergence", **given).run


def descent(**given):
    return rate.descent(run(**given))


def page(**given):
    return Session.shown("convergence", **given).finished().picture()


@pytest.fixture
def poster(claim):
    def record(says, measured, verdict="reproduces"):
        claim("poster", says, measured, verdict, "convergence")

    return record


def test_the_gap_falls_along_a_straight_line_on_a_log_axis(poster):
    fits = []
    for seed in SEEDS:
        gap, fall = run(seed=seed).mean, descent(seed=seed)
        end = np.argmax(gap <= 3 * fall.floor)
        stretch = slice(end // 10, end + 1)
        logs, steps = np.log(gap[stretch]), problem.CHECKPOINTS[stretch]
        straight, power_law = (np.corrcoef(x, logs)[0, 1] ** 2 for x in (steps, np.log(steps)))
        assert straight > max(0.98, power_law) and np.ptp(logs) > np.log(100)
        fits.append((fall.rate, straight))
    share, straight = np.mean(fits, axis=0)
    poster(
        "CV@R-SGD converges linearly on risk-aware ridge regression",
        f"the gap falls {share:.2%} a step, on a line of R² {straight:.3f} on a log axis",
    )


def test_it_is_far_ahead_of_the_square_root_rate(poster):
    leads = [gap[0] / np.sqrt(1000) / gap[25] for gap in (run(seed=s).mean for s in SEEDS)]
    assert problem.CHECKPOINTS[25] == 1000 and min(leads) > 50
    poster(
        "Rates better than the standard 1/√T are possible",
        f"at step 1,000 the gap is {np.mean(leads):.0f} times below the first gap over √T",
    )


def test_larger_steps_fall_faster_to_a_higher_floor(poster):
    floors = []
    for seed in SEEDS:
        usual, large = descent(seed=seed), descent(seed=seed, step_size=0.004)
        assert large.rate > usual.rate and large.floor > 2 * usual.floor
        floors.append((usual.floor, large.floor))
    low, high = np.mean(floors, axis=0)
    poster(
        "Constant steps converge to a noise floor that grows with the steps",
        f"the floor is {low:.2g} at β = 0.0015 and {high:.2g} at β = 0.004",
    )


def test_its_test_losses_have_a_lower_tail_and_a_higher_mean_than_plain_sgds(poster):
    scores = []
    for seed in SEEDS:
        rows, test = (ridge_stream(problem.STEPS, (seed, which)) for which in (0, problem.RUNS))
        neutral = run(seed=seed, tail_fraction=1).settings
        paths = (problem.train(neutral | {"step_size": s}, *rows, [4000]) for s in PLAIN_STEPS)
        tried = [ridge_losses(*test, path.theta[-1], 0.1) for path in paths]
        best = np.argmin(np.mean(tried, axis=1))
        ours, plain = ridge_losses(*test, run(seed=seed).path.theta[-1], 0.1), tried[best]
        assert 0 < best < len(PLAIN_STEPS) - 1
        assert cvar(ours, 0.2) < 0.9 * cvar(plain, 0.2) and ours.mean() > plain.mean()
        scores.append((cvar(ours, 0.2), cvar(plain, 0.2), ours.mean(), plain.mean()))
    poster(
        "Minimising G minimises the CV@R of the loss",
        "test CV@R {:.2f} against plain SGD's {:.2f}; mean loss {:.2f} against {:.2f}".format(
            *np.mean(scores, axis=0)
        ),
    )


def test_the_loss_is_strongly_convex_but_g_is_flat_along_a_line(poster):
    bends = []
    for seed in SEEDS:
        X, y = ridge_stream(500, seed)
        theta = np.tile(true_theta(), (3, 1))
        theta[:, 0] += [-0.1, 0, 0.1]
        G = objective(X, y, theta, np.full(3, 5.0), 0.2, 0.1)
        mean = [ridge_losses(X, y, each, 0.1).mean() for each in theta]
        bends.append([np.diff(values, 2)[0] / 0.1**2 for values in (G, mean)])
    of_g, of_loss = np.array(bends).T
    assert (of_g == 0).all() and (of_loss > 0.2).all()
    poster(
        "A strongly convex loss does not make G strongly convex",
        f"with t above every loss, G's curvature in θ is {of_g.max():g} where the mean loss's is "
        f"{of_loss.mean():.1f}",
    )


def test_the_gradient_is_the_slope_of_g(poster):
    errors = []
    for seed in SEEDS:
        X, y = ridge_stream(2000, seed)
        point = np.r_[true_theta() + np.random.default_rng(seed).normal(0, 0.1, 7), 1.0]

        def G(z, X=X, y=y):
            return z[7] + np.maximum(ridge_losses(X, y, z[:7], 0.1) - z[7], 0).mean() / 0.2

        at = X, y, point[None, :7], point[7:], 0.2, 0.1
        assert objective(*at)[0] == pytest.approx(G(point), rel=1e-5)
        slopes = [(G(point + h) - G(point - h)) / 2e-7 for h in 1e-7 * np.eye(8)]
        errors.append(np.abs(tail_view(*at).gradient[0] - slopes).max())
    assert max(errors) < 1e-6
    poster("∇G has the stated form", "it matches finite differences of G to within 1e-6")


def test_the_pl_inequality_holds_along_every_path(poster):
    lowest = [run(seed=seed, view="theorem").allowed_mu for seed in SEEDS]
    assert min(lowest) >= 0.2
    poster(
        "Proposition 1: strong convexity gives the set-restricted PL inequality",
        f"it holds at every checkpoint; μ = 2λ = 0.2, and the paths allow {min(lowest):.2f}",
    )


@every_seed
def test_the_theorys_quantities_match_their_definitions(seed):
    X, y = ridge_stream(500, seed)
    theta = 0.8 * true_theta()
    losses = ridge_losses(X, y, theta, 0.1)
    gradients, A = -2 * (y - X @ theta)[:, None] * X + 0.2 * theta, losses > 1.5
    best = np.linalg.solve(X[A].T @ X[A] + 0.1 * A.sum() * np.eye(7), X[A].T @ y[A])
    found = tail_view(X, y, theta[None], np.array([1.5]), 0.2, 0.1)
    assert found.chance[0] == A.mean() > 0.1
    assert found.slope[0] == pytest.approx(np.sum(gradients[A].mean(axis=0) ** 2) / 2)
    assert found.room[0] == pytest.approx((losses - ridge_losses(X, y, best, 0.1))[A].mean())
    assert found.gradient_square[0] == pytest.approx(np.sum(gradients**2, axis=1).mean())


def test_theorem_one_holds_loosely(poster):
    found = []
    for seed in SEEDS:
        bound = run(seed=seed, view="theorem")
        speed = descent(seed=seed).rate / bound.contraction
        assert bound.floor > bound.gaps.mean.max() and speed > 10
        found.append((speed, bound.floor, bound.gaps.mean[LATE].mean()))
    assert "1 failed" in page(seed=SEEDS[0], view="theorem").sentence
    poster(
        "Theorem 1 bounds the expected gap by a linear rate plus a noise floor",
        "true but loose: the gap falls {:.0f} times faster than its rate, and its floor is about "
        "{:,.0f} (estimated) against a measured {:.2g}".format(*np.mean(found, axis=0)),
        "in part",
    )


def test_the_condition_on_gamma_fails_half_the_time_once_t_has_arrived(poster):
    def late_share(**given):
        bounds = [run(seed=seed, view="theorem", **given) for seed in SEEDS]
        return np.mean([bound.t_rises[LATE] for bound in bounds])

    usual, slow = late_share(), late_share(threshold_step=0.00002)
    assert 0.35 < usual < 0.65 and slow == 1
    assert run(seed=100, threshold_step=0.00002).path.threshold[-1] < 0.5
    poster(
        "A small enough γ meets Theorem 1's condition on the threshold",
        f"γ = 0.00002 meets it throughout, but only because t is still far from t*; once t hovers "
        f"there, it holds at {usual:.0%} of checkpoints",
        "in part",
    )


@every_seed
def test_the_threshold_finds_the_var_and_a_share_alpha_of_samples_update(seed):
    path = run(seed=seed, view="step").path
    assert path.threshold[2000:].mean() == pytest.approx(run(seed=seed).best.threshold, 0.02)
    assert (path.updates[-1] - path.updates[2000]) / 2000 == pytest.approx(0.2, abs=0.01)


@every_seed
def test_the_step_view_shows_each_samples_own_loss(seed):
    done = run(seed=seed, view="step")
    theta, (X, y) = done.path.theta[:-1], ridge_stream(problem.STEPS, (seed, 0))
    expected = (y - np.sum(theta * X, axis=1)) ** 2 + 0.1 * np.sum(theta**2, axis=1)
    np.testing.assert_allclose(done.losses, expected, atol=1e-9)


@every_seed
def test_at_alpha_one_it_is_plain_sgd(seed):
    theta = np.zeros(7)
    for x, y in zip(*ridge_stream(problem.STEPS, (seed, 0)), strict=True):
        theta -= 0.0015 * (2 * (theta @ x - y) * x + 0.2 * theta)
    np.testing.assert_allclose(run(seed=seed, tail_fraction=1).path.theta[-1], theta)


@every_seed
def test_the_page_does_not_mistake_a_slow_fall_for_a_floor(seed):
    for crawl in {"step_size": 0.0003}, {"step_size": 0.0001}, {"threshold_step": 0.00002}:
        assert np.isnan(descent(seed=seed, **crawl).floor)
    assert "has not levelled off" in page(seed=seed, step_size=0.0003).sentence


@every_seed
def test_too_large_a_step_diverges_and_the_page_says_what_to_move(seed):
    assert "Lower β step size" in page(seed=seed, step_size=0.04).notice
    assert not page(seed=seed).notice


@every_seed
def test_a_corrupt_label_throws_it_off_and_it_recovers(seed):
    gap, floor = run(seed=seed, points=((1990, 1, 0),)).mean, descent(seed=seed).floor
    assert gap[50] > 50 * floor and gap[-10:].mean() < 2 * floor


@every_seed
def test_without_a_ridge_it_converges_and_the_theorem_is_silent(seed):
    assert run(seed=seed, ridge=0).mean[-10:].mean() < 0.01
    assert "no bound" in page(seed=seed, ridge=0, view="theorem").sentence
    assert run(seed=seed, ridge=0.01, view="theorem").allowed_mu > 0.3


@every_seed
def test_equal_steps_lower_the_bounds_floor(seed):
    usual, equal = (run(seed=seed, view="theorem", threshold_step=g) for g in (0.0005, 0.0015))
    assert equal.floor < usual.floor / 2


def minima(ridge):
    """Of the mean loss, then of the CV@R, with two weights."""
    return [problem.optimum(alpha, ridge, contours.POINTS, 2).theta for alpha in (1, 0.2)]


@every_seed
def test_each_path_ends_at_its_own_minimum_and_the_ridge_parts_them(seed):
    none, usual, strong = (math.dist(*minima(ridge)) for ridge in (0, 0.1, 0.3))
    assert none < 1e-9 < usual < strong
    trade, (mean, tail) = run(seed=seed, view="contours"), minima(0.1)
    assert math.dist(trade.plain.theta[-1], mean) < usual / 4
    assert math.dist(trade.ours.theta[-1], tail) < usual / 4
    assert math.dist(tail, contours.TRUE) < math.dist(mean, contours.TRUE)


def test_each_contour_is_a_level_of_the_cvar():
    X, y = ridge_population(contours.POINTS, 2)
    rings = contours.rings(0.2, 0.1).T
    points = rings[~np.isnan(rings[:, 0])][::10]
    lowest, *risks = (cvar(ridge_losses(X, y, at, 0.1), 0.2) for at in (minima(0.1)[1], *points))
    misses = np.abs((np.array(risks) - lowest)[:, None] / contours.LEVELS - 1)
    assert misses.min(axis=1).max() < 0.1  # of a level's height; the next is 2.5 times as high
    assert len(set(misses.argmin(axis=1))) == len(contours.LEVELS)


@pytest.mark.parametrize("scored", [0.02, 0.1, 0.4])
def test_a_smaller_alpha_costs_mean_loss_and_the_cvar_is_lowest_at_the_scored_one(scored):
    means, tails = run(view="frontier", scored_fraction=scored).frontier
    assert (np.diff(means) > 0).all()
    assert frontier.FRACTIONS[tails.argmin()] == scored
    assert -tails[1] > 5 * means[1]


@every_seed
def test_the_evaluation_points_stand_in_for_the_true_distribution(seed):
    best = problem.optimum(0.2, 0.1)
    fresh = ridge_losses(*ridge_stream(100_000, seed), best.theta, 0.1)
    assert cvar(fresh, 0.2) == pytest.approx(best.value, abs=0.001)


@pytest.mark.parametrize(("view", "answer"), [("rate", "higher"), ("frontier", "0.4")])
@every_seed
def test_the_predictions_come_out_as_their_reasons_say(view, answer, seed):
    lesson, settings = lessons.load("convergence", view=view)
    (prediction,) = lesson.view(settings).predictions
    assert prediction.verdict(run(view=view, seed=seed, **prediction.settings))[0] == answer


def test_no_stopped_or_easier_learner_solves_the_challenge():
    (challenge,) = rate.VIEW.challenges
    steps = [{"step_size": b, "threshold_step": g} for b in (1e-8, 1e-4, 1) for g in (1e-8, 1e-4)]
    for cheat in *steps, {"tail_fraction": 0.8}, {"ridge": 0}, {"threshold_step": 2e-5}:
        assert not challenge.solved(run(**challenge.solution | cheat)), cheat


def test_a_diverged_run_has_no_scores():
    for view in "rate", "theorem":
        scores = page(view=view, step_size=0.04).scores
        assert {score.text for score in scores if "plain SGD" not in score.label} == {"–"}


@pytest.mark.parametrize("seed", range(100, 105))
def test_plain_sgd_at_its_best_has_more_small_losses_and_more_large_ones(seed):
    gaps = run(seed=seed)
    figure, (ours, plain) = rival.compare(gaps.settings, gaps.path.theta[-1], gaps.plain.theta[-1])
    more_above = figure.traces[1]["y"] - figure.traces[0]["y"]
    assert (
        more_above[rival.EDGES < 0.75].min() < -0.3 and more_above[rival.EDGES > 0.85].max() > 0.03
    )
    assert ours.value < 0.9 * plain.value
