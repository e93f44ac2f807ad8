import re
from functools import cache

import numpy as np
import pytest

from riskviz.learn.colk_optimum import squared_distance
from riskviz.learn.risk import semivariance
from riskviz.lessons.kernels import approach, budget, conditions, lesson, step
from riskviz.lessons.kernels.task import DECAYS, MAX_POINTS, TRUTH

SEEDS = range(100, 108)
LESSON = lesson()
STEP_SIZES = 0.0125, 0.025, 0.05, 0.1, 0.2, 0.4
CHECKPOINTS = np.array([10, 100, 1000, 10_000])
EARLY = 2


def settings(**changes):
    return LESSON.defaults | changes


@cache
def schedules(**changes):
    """Median distance and size of the diminishing run, at each checkpoint."""
    decays = {name: settings(**changes)[name] for name in DECAYS}
    chosen = (settings(seed=seed, **changes) for seed in SEEDS)
    runs = [approach.approach("", each, CHECKPOINTS, **decays) for each in chosen]
    return np.median([(run.scores, run.sizes) for run in runs], axis=0)


def neighbourhoods():
    """The late mean distance, by (seed, step size), with ε = α²."""

    def late(seed, alpha):
        chosen = settings(seed=seed, step_size=alpha, compression_budget=alpha**2)
        return approach.approach("", chosen, np.arange(10_000, 20_001, 250)).scores.mean()

    return np.array([[late(seed, alpha) for alpha in STEP_SIZES] for seed in SEEDS[:5]])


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
    # The slides' conditions hold: Σ n⁻ˢ is finite exactly when s > 1.
    p, q, r = (settings()[name] for name in DECAYS)
    assert min(2 * p, 2 * q, 2 * p - q) > 1 >= max(p, q) and r >= 2 * p
    assert distances[-1] < distances[EARLY] / 3 < distances[0] / 100


def test_diminishing_steps_keep_growing_the_dictionary(claim):
    sizes = schedules()[1]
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
    distances = neighbourhoods()
    powers = np.polyfit(np.log(STEP_SIZES), np.log(distances.T), 1)[0]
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
    sizes = np.median(
        [approach.approach("", settings(seed=seed), steps).sizes for seed in SEEDS[:5]], 0
    )
    claim(
        "slides",
        "With constant steps the dictionary stays finite.",
        "Median size {:g}, {:g} and {:g} at steps 1,000, 10,000 and 100,000.".format(*sizes),
        "reproduces",
        "kernels",
    )
    assert np.ptp(sizes) <= 2


def test_the_slides_own_steps_break_their_condition_and_still_settle(claim):
    slides = {"step_size": 0.02, "tracking_rate": 0.01, "compression_budget": 0.002}
    late = np.arange(4000, 10_001, 500)
    runs = (approach.approach("", settings(seed=seed, **slides), late) for seed in SEEDS)
    distances = [run.scores.mean() for run in runs]
    claim(
        "slides",
        "Constant steps need 0 < α < β < 1.",
        "The slides' own α = 0.02 and β = 0.01 break it, yet ‖f − f*‖² settles at "
        f"{max(distances):.2g} or less on {len(SEEDS)} seeds. It is not necessary here.",
        "in part",
        "kernels",
    )
    assert max(distances) < 0.02


def test_compression_stays_within_its_budget(claim):
    """Rebuilds f before compression from the step's reported numbers, and measures the move."""
    shares = []
    for seed in SEEDS:
        walk = step.run(settings(seed=seed))
        for row, each in enumerate(walk.steps):
            before, rows = each.before, np.array([row, max(row - 1, 0)])
            shrunk = (1 - before.settings.ridge * before.settings.step_size) * before.weights
            whole = type(before)(
                before.settings,
                np.r_[before.dictionary, walk.stream.X[rows]],
                np.r_[shrunk, [each.bump, each.previous_bump]],
                np.r_[before.rows, rows],
            )
            moved = np.sqrt(squared_distance(each.after, whole))
            assert moved == pytest.approx(each.error, abs=1e-5)
            shares.append(moved / before.settings.compression_budget)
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


def test_smaller_steps_settle_later_and_closer_on_more_points():
    for seed in SEEDS:
        usual, smaller = (
            approach.run(settings(seed=seed, **preset)).constant
            for preset in ({}, approach.VIEW.presets["Smaller steps"])
        )
        assert smaller.scores[:10].mean() > usual.scores[:10].mean()
        assert approach.settled(smaller) < approach.settled(usual) / 3
        assert smaller.sizes[-15:].mean() > usual.sizes[-15:].mean() + 2


def test_a_small_step_with_the_same_budget_stalls():
    for seed in SEEDS[:4]:
        alone = approach.run(settings(seed=seed, step_size=0.015)).constant
        assert approach.settled(alone) > 0.3


def test_error_against_size():
    def at(compression_budget=0.04, **changes):
        return budget.trade_off(settings(seed=100, **changes), compression_budget)

    size, error = at()
    more, hardly_less = at(compression_budget=0.0001)
    assert more > 2 * size and hardly_less > 0.8 * error
    assert at(**budget.VIEW.presets["Too few points"])[1] > 2 * error
    assert at(bandwidth=0.075)[0] > 1.5 * size
    cubic = np.polyfit(TRUTH.x, TRUTH.y, 3, full=True)[1].item() / len(TRUTH)
    points, misfit = at(kernel="polynomial")
    assert points == 4 and misfit >= cubic > 4 * error


def test_at_full_tracking_rate_g_is_the_previous_samples_loss():
    for each in step.run(settings(seed=100, tracking_rate=1)).steps:
        assert each.after.mean_loss == each.previous_loss


@pytest.mark.parametrize(
    "preset",
    [{}, *step.VIEW.presets.values(), {"compression_budget": 0.2}, {"kernel": "polynomial"}],
)
def test_each_step_follows_from_the_one_before(preset):
    for seed in SEEDS[:4]:
        walk, points, before = step.run(settings(seed=seed, **preset)), 0, None
        for frame in range(len(walk.steps)):
            picture = step.draw(walk, frame)
            table = dict(picture.panels["equations"].rows)
            said = picture.sentence.replace("drops none", "drops 0")
            had, dropped, has = map(int, re.findall(r"(?:held|drops|leaves) (\d+)", said))
            assert (had, had + 1 + ("returns" in said) - dropped) == (points, has)
            assert has == picture.scores[-1].value
            if before:
                loss = before["loss ℓ"].split(" = ")[1]
                assert f"× {loss} =" in table["mean loss g"]
            points, before = has, table


def test_the_prediction_comes_out_the_same_on_every_seed():
    (prediction,) = approach.VIEW.predictions
    runs = (approach.run(settings(seed=seed, **prediction.settings)) for seed in SEEDS)
    assert {prediction.verdict(run)[0] for run in runs} == {"further"}


def test_a_stored_link_with_no_frame_opens_on_the_last_step():
    assert LESSON.migrate({"v": "1", "view": "step"})["frame"] == str(step.STEPS - 1)
    assert LESSON.migrate({"v": "1", "view": "step", "frame": "3"})["frame"] == "3"
    assert "frame" not in LESSON.migrate({"v": "1", "view": "budget"})


def test_an_added_point_pulls_the_fit():
    for seed in SEEDS:
        plain, poked = (budget.run(settings(seed=seed, points=p)) for p in ((), ((0.3, -1.5, 0),)))
        assert plain.record.model.predict([[0.3]]) - poked.record.model.predict([[0.3]]) > 0.4


@pytest.mark.parametrize("view", ["budget", "approach"])
def test_a_stopped_run_says_why(view):
    full = settings(view=view, compression_budget=0.0001, bandwidth=0.02)
    wild = settings(view=view, step_size=1.5, risk_weight=5)
    for chosen, words in ((full, f"limit of {MAX_POINTS}"), (wild, "diverged")):
        page = LESSON.view(chosen)
        assert words in page.draw(page.run(chosen), page.opening_frame).notice


@pytest.mark.parametrize(
    ("changes", "broken"),
    [
        ({}, []),
        ({"tracking_decay": 0.7}, [0]),
        ({"budget_decay": 1.5}, [1]),
        ({"ridge": 0}, [2, 6]),
        ({"step_decay": 2, "budget_decay": 4}, [3]),
        ({"tracking_rate": 0.1}, [4]),
        ({"compression_budget": 0.25}, [5]),
    ],
)
def test_each_of_the_slides_conditions_fails_when_it_should(changes, broken):
    chosen = settings(**changes)
    checked = conditions.for_shrinking_steps(chosen) | conditions.for_constant_steps(chosen)
    assert [place for place, holds in enumerate(checked.values()) if not holds] == broken
