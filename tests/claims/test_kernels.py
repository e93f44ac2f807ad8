from collections import deque
from functools import cache

import numpy as np
import pytest

from riskviz.learn.colk_optimum import squared_distances
from riskviz.learn.risk import semivariance
from riskviz.lessons.kernels import budget, constant, diminishing, lesson, step
from riskviz.lessons.kernels.approach import CHECKPOINTS, Problem
from riskviz.lessons.kernels.task import MAX_POINTS, TRUTH, learner

SEEDS = range(100, 108)
LESSON = lesson()
EARLY = CHECKPOINTS.tolist().index(1000)


def settings(**changes):
    return LESSON.defaults | changes


@cache
def schedules(**changes):
    """Median distance and size of the diminishing run, at each checkpoint."""
    runs = [diminishing.run(settings(seed=seed, **changes)).diminishing for seed in SEEDS]
    return np.median([(run.distances, run.sizes) for run in runs], axis=0)


@cache
def neighbourhoods():
    """Mean distance and size, by (seed, step size), over the late checkpoints."""
    rows = []
    for seed in SEEDS[:5]:
        problem = Problem.of(settings(seed=seed))
        learners = [constant.at_step_size(settings(), alpha) for alpha in constant.STEP_SIZES]
        runs = [problem.approach(each, constant.LATE) for each in learners]
        rows.append([(run.distances.mean(), run.sizes.mean()) for run in runs])
    return np.moveaxis(rows, 2, 0)


def test_diminishing_steps_approach_the_optimum(claim):
    distances, _ = schedules()
    claim(
        "slides",
        "With diminishing α, β and ε, f converges to f*.",
        f"Median ‖f − f*‖² over {len(SEEDS)} seeds: {distances[0]:.2g} at step 10, "
        f"{distances[EARLY]:.2g} at 1,000 and {distances[-1]:.2g} at 10,000.",
        "reproduces",
        "kernels",
    )
    assert all(met for *_, met in diminishing.conditions(settings()))
    assert distances[-1] < distances[EARLY] / 3 < distances[0] / 100


def test_diminishing_steps_keep_growing_the_dictionary(claim):
    sizes = schedules()[1][[0, 15, EARLY, -1]]
    claim(
        "slides",
        "With diminishing steps the dictionary has no bound.",
        f"Median size {sizes[1]:g}, {sizes[2]:g} and {sizes[3]:g} at steps 100, 1,000 and 10,000. "
        "On one input it grows slowly.",
        "reproduces",
        "kernels",
    )
    assert (np.diff(sizes) >= 3).all()


def test_constant_steps_settle_in_a_neighbourhood_that_shrinks_with_the_step(claim):
    distances, _ = neighbourhoods()
    powers = [constant.power_law(row) for row in distances]
    claim(
        "slides",
        "With constant steps and ε = O(α²), E‖f − f*‖² settles at O(α).",
        f"From α = 0.0125 to 0.4 it goes as α to a power of {min(powers):.2f} to "
        f"{max(powers):.2f}, over {len(powers)} seeds.",
        "reproduces",
        "kernels",
    )
    assert (np.diff(distances) > 0).all()
    assert min(powers) > 0.8 and max(powers) < 1.4


def test_constant_steps_keep_a_finite_dictionary(claim):
    steps = np.array([1000, 10_000, 100_000])
    problems = (Problem.of(settings(seed=seed)) for seed in SEEDS[:5])
    sizes = np.median([each.approach(learner(settings()), steps).sizes for each in problems], 0)
    claim(
        "slides",
        "With constant steps the dictionary stays finite.",
        "Median size {:g}, {:g} and {:g} at steps 1,000, 10,000 and 100,000.".format(*sizes),
        "reproduces",
        "kernels",
    )
    assert np.ptp(sizes) <= 2


def test_the_slides_own_steps_break_their_condition_and_still_settle(claim):
    slides = constant.VIEW.presets["The slides' steps"]
    distances = [constant.recent(constant.run(settings(seed=s, **slides)).chosen) for s in SEEDS]
    claim(
        "slides",
        "Constant steps need 0 < α < β < 1.",
        "The slides' own α = 0.02 and β = 0.01 break it, yet ‖f − f*‖² settles at "
        f"{max(distances):.2g} or less on {len(SEEDS)} seeds. It is not necessary here.",
        "in part",
        "kernels",
    )
    assert [met for *_, met in constant.conditions(settings(**slides))] == [False, True, True]
    assert max(distances) < 0.02


def test_compression_stays_within_its_budget(claim):
    """Rebuilds f before compression from the step's reported numbers, and measures the move."""
    shares = []
    for seed in SEEDS:
        walk = step.run(settings(seed=seed))
        for row, each in enumerate(walk.steps):
            before, rows = each.before, np.array([row, max(row - 1, 0)])
            shrunk = (1 - before.settings.ridge * each.step_size) * before.weights
            whole = type(before)(
                before.settings,
                np.r_[before.dictionary, walk.stream.X[rows]],
                np.r_[shrunk, [each.bump, each.previous_bump]],
                np.r_[before.rows, rows],
            )
            moved = np.sqrt(squared_distances([each.after], whole)[0])
            assert moved == pytest.approx(each.error, abs=1e-5)
            shares.append(moved / each.compression_budget)
    claim(
        "slides",
        "Compression gives a smaller model within a fixed error ε.",
        f"Over {len(shares)} steps, f moved by at most {max(shares):.1%} of ε.",
        "reproduces",
        "kernels",
    )
    assert 0.5 < max(shares) <= 1


def test_the_objective_is_not_a_coherent_risk(claim):
    def risk(losses):
        return np.mean(losses) + 0.1 * semivariance(losses)

    losses = np.array([0.0, 100.0])
    flat, doubled = risk([100.0, 100.0]), risk(2 * losses) / risk(losses)
    claim(
        "slides",
        "Mean loss plus η × semivariance is a coherent risk.",
        f"It is neither monotone nor homogeneous. At η = 0.1, losses of 0 and 100 score "
        f"{risk(losses):g}, above the {flat:g} of 100 and 100; doubling them multiplies the "
        f"score by {doubled:.2f}. With its square root and η ≤ 1, it would be coherent.",
        "does not reproduce",
        "kernels",
    )
    assert risk(losses) > flat and doubled > 2.5


def test_a_fixed_budget_or_a_fast_decay_stalls():
    best = schedules()[0][-1]
    distances, sizes = schedules(budget_decay=0)
    assert distances[-1] > 4 * best and sizes[-1] <= sizes[EARLY]
    assert schedules(step_decay=2)[0][-1] > 4 * best


def test_four_points_reach_the_polynomial_optimum():
    distances, sizes = schedules(kernel="polynomial")
    assert distances[-1] < distances[0] / 300 and sizes.max() == 4


def test_a_small_step_with_the_same_budget_stalls():
    for seed in SEEDS[:4]:
        alone = constant.run(settings(seed=seed, step_size=0.02)).chosen
        assert constant.recent(alone) > 0.05


@pytest.mark.parametrize(
    ("changes", "broken"),
    [
        ({"tracking_decay": 0.5}, [0]),
        ({"tracking_decay": 0.6}, [0]),  # 2p − q is 1, whatever floating point makes of it.
        ({"budget_decay": 1.55}, [1]),
        ({"ridge": 0}, [2]),
        ({"step_decay": 1.05, "budget_decay": 4}, [3]),
    ],
)
def test_each_condition_can_fail_alone(changes, broken):
    met = [met for *_, met in diminishing.conditions(settings(**changes))]
    assert np.flatnonzero(np.logical_not(met)).tolist() == broken


def test_error_against_size():
    streams = [budget.run(settings(seed=seed)).stream for seed in SEEDS]

    def at(**changes):
        return budget.trade_off(learner(settings(**changes)), streams)

    size, error = at()
    more, hardly_less = at(compression_budget=0.0001)
    assert more > 2 * size and hardly_less > 0.8 * error
    assert at(compression_budget=0.2)[1] > 2 * error
    cubic = np.polyfit(TRUTH.x, TRUTH.y, 3, full=True)[1].item() / len(TRUTH)
    points, misfit = at(kernel="polynomial")
    assert points == 4 and misfit >= cubic > 4 * error


def test_at_full_tracking_rate_g_is_the_previous_samples_loss():
    for each in step.run(settings(seed=100, tracking_rate=1)).steps:
        assert each.after.mean_loss == each.previous_loss


def test_an_added_point_pulls_the_fit():
    for seed in SEEDS:
        plain, poked = (budget.run(settings(seed=seed, points=p)) for p in ((), ((0.3, -1.5, 0),)))
        assert plain.run.model.predict([[0.3]]) - poked.run.model.predict([[0.3]]) > 0.4


@pytest.mark.parametrize("view", ["budget", "diminishing", "constant"])
def test_a_stopped_run_says_why(view):
    full = settings(view=view, compression_budget=0.0001, bandwidth=0.02)
    wild = settings(view=view, step_size=1.5, risk_weight=5)
    for chosen, words in ((full, f"limit of {MAX_POINTS}"), (wild, "diverged")):
        page = LESSON.view(chosen)
        assert words in page.draw(page.run(chosen), page.opening_frame).notice
    if page.study:
        assert "nan" not in deque(page.study.run(page.run(wild)), 1)[0].picture.sentence
