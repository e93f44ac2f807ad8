from functools import cache

import numpy as np
import pytest

from riskviz.data import real
from riskviz.learn.risk import semivariance
from riskviz.lessons.outliers import fit, lesson, runs, spread
from riskviz.lessons.outliers import real as real_view
from riskviz.lessons.outliers.fit import COLK, HUBER, SQUARED
from riskviz.lessons.outliers.task import MAX_POINTS, RUNS, SLIDES, TRUTH, learner, wave_task

SEEDS = range(100, 108)
LESSON = lesson()
SHOCKS = fit.VIEW.presets["Real shocks"]


def settings(**changes):
    return LESSON.defaults | {"seed": 100} | changes


def finals(results):
    """Each learner's final score, on each seed."""
    return {name: np.array([each.scores[name][-1] for each in results]) for name in fit.STYLES}


@cache
def fits(**changes):
    return [fit.run(settings(seed=seed, **changes)) for seed in SEEDS]


@cache
def medians(**changes):
    """The median scores over 20 training sets, as the page gives them."""
    picture = LESSON.picture(settings(view="runs", **changes))
    return {score.label.split(", ")[1]: score.value for score in picture.scores}


@cache
def parts(**changes):
    chosen = settings(**changes)
    tasks = [wave_task(chosen, number) for number in range(RUNS)]
    return spread.bias_and_variance(np.array(list(spread.deviations(learner(chosen), tasks))))


def real_finals(data_set, **changes):
    chosen = [settings(seed=seed, **changes) for seed in SEEDS]
    results = [fit.compare(each, real_view.real_task(each, data_set)) for each in chosen]
    return {name: np.median(scores) for name, scores in finals(results).items()}


def test_the_page_opens_on_colk_holding_its_curve_thanks_to_the_loss():
    errors = finals(fits())
    assert (errors[SQUARED] > 6 * errors[COLK]).all()
    assert (errors[HUBER] < errors[COLK]).all()
    for result in fits():
        sentence = fit.draw(result, fit.FRAMES - 1).sentence
        assert "Huber's loss alone lowers" in sentence and "risk term raises" in sentence


def test_the_same_chase_hurts_with_corrupt_labels_and_helps_with_real_shocks():
    corrupt, shocks = (
        finals(fits(loss="squared", outliers=kind)) for kind in ("corrupt", "shocks")
    )
    assert (corrupt[COLK] > 2 * corrupt[SQUARED]).all()
    assert (shocks[COLK] < 0.85 * shocks[SQUARED]).all()


def test_a_bounded_pull_holds_at_any_size():
    errors = finals(fits(outlier_size=1e6))
    assert errors[COLK].max() < 0.2 and errors[HUBER].max() < 0.03
    assert errors[SQUARED].min() > 1e6


def test_a_high_tracking_rate_shakes_g_but_hardly_the_fit():
    def jitter(result):
        return np.std([model.mean_loss for model in result.runs[COLK].snapshots[20:]])

    for usual, fast in zip(fits(), fits(tracking_rate=1), strict=True):
        assert jitter(fast) > 5 * jitter(usual)
        assert fast.scores[COLK][-1] == pytest.approx(usual.scores[COLK][-1], abs=0.01)


def test_an_empty_dictionary_is_put_down_to_the_budget():
    assert "ended with no points" in LESSON.picture(settings(step_size=0.002)).notice


def test_without_outliers_colk_fits_the_curve(claim):
    scores = medians(**SLIDES, outlier_share=0)
    claim(
        "slides",
        "COLK fits a nonlinear curve (α = 0.02, β = 0.01, η = 0.1, c = 0.06).",
        f"Median squared error {scores[runs.COLK]:g} over {RUNS} training sets, on a curve of "
        f"variance {TRUTH.y.var():.2g}. POLK has {scores[runs.POLK]:g}.",
        "reproduces",
        "outliers",
    )
    assert scores[runs.COLK] < 0.01
    assert scores[runs.COLK] == pytest.approx(scores[runs.POLK], rel=0.1)


def test_the_risk_term_chases_corrupt_labels(claim):
    squared, huber = finals(fits(**SLIDES)), finals(fits(**SLIDES | {"loss": "huber"}))
    claim(
        "slides",
        "COLK is robust to outliers in training.",
        f"With 15% of labels off by 5 and the squared loss, its median error is "
        f"{np.median(squared[COLK]):.2g} against POLK's {np.median(squared[SQUARED]):.2g}. With "
        f"Huber's loss it is {np.median(huber[COLK]):.2g} against {np.median(huber[HUBER]):.2g}: "
        "the loss protects, not the risk term. The slides give neither their loss nor their data.",
        "does not reproduce",
        "outliers",
    )
    assert (squared[COLK] > 3 * squared[SQUARED]).all()
    assert (huber[HUBER] < huber[COLK]).all() and (huber[COLK] < squared[SQUARED] / 5).all()


def test_accuracy_against_other_methods(claim):
    clean, dirty = medians(**SLIDES, outlier_share=0), medians(**SLIDES)

    def listed(scores):
        return "; ".join(f"{name} {value:g}" for name, value in scores.items())

    claim(
        "slides",
        "COLK is more accurate than other online kernel methods.",
        f"Median error over {RUNS} training sets. Clean: {listed(clean)}. With corrupt labels: "
        f"{listed(dirty)}. It beats only kernel SGD, on clean data, and so does POLK.",
        "in part",
        "outliers",
    )
    assert clean[runs.PRUNED] > 20 * max(clean[runs.COLK], clean[runs.POLK])
    assert dirty[runs.TUNED] <= dirty[runs.POLK] < dirty[runs.COLK]
    assert dirty[runs.PRUNED] < dirty[runs.COLK]


def test_a_large_step_costs_accuracy():
    scores = medians(step_size=0.3, risk_weight=0)
    assert scores[runs.COLK] == scores[runs.POLK] > 3 * scores[runs.TUNED]
    assert medians(risk_weight=0)[runs.PRUNED] > 20 * medians(risk_weight=0)[runs.COLK]


def test_the_risk_term_hedges_against_real_shocks(claim):
    scores, results = medians(**SHOCKS), fits(**SHOCKS)
    losses = np.array(
        [[each.task.losses(each.runs[name].model) for each in results] for name in (SQUARED, COLK)]
    )
    means, spreads = losses.mean(axis=2), np.apply_along_axis(semivariance, 2, losses)
    claim(
        "slides",
        "Risk measures inoculate against rare events.",
        f"When 10% of labels really are 3 higher, in test data too, the worst-10% loss is "
        f"{scores[runs.COLK]:g} at η = 0.2, against {scores[runs.TUNED]:g} for POLK at its best "
        f"step. The mean loss rises from {means[0].mean():.2f} to {means[1].mean():.2f}.",
        "reproduces",
        "outliers",
    )
    assert scores[runs.COLK] < 0.8 * min(scores[runs.POLK], scores[runs.TUNED])
    assert (means[1] > means[0]).all() and (spreads[1] < 0.7 * spreads[0]).all()
    assert "risk term lowers" in fit.draw(results[0], fit.FRAMES - 1).sentence


def test_the_mean_loss_overfits_heavy_tails(claim):
    clean, dirty = (parts(loss="squared", risk_weight=0, outlier_share=s)[1] for s in (0, 0.1))
    claim(
        "slides",
        "On heavy-tailed data, minimising the average loss overfits.",
        f"Outliers raise the variance of POLK's fit across {RUNS} training sets from {clean:.2g} "
        f"to {dirty:.2g}.",
        "reproduces",
        "outliers",
    )
    assert dirty > 10 * clean


def test_the_risk_weight_does_not_lower_the_fits_variance(claim):
    neutral, aware = parts(**SLIDES | {"risk_weight": 0}), parts(**SLIDES)
    claim(
        "slides",
        "The risk term controls the trade-off between bias and variance.",
        f"With outliers, η = 0.1 takes the fit's squared bias from {neutral[0]:.2g} to "
        f"{aware[0]:.2g}, and its variance across {RUNS} training sets from {neutral[1]:.2g} to "
        f"{aware[1]:.2g}. What it narrows is the spread of the losses, not of the fit.",
        "does not reproduce",
        "outliers",
    )
    assert np.greater(aware, neutral).all()
    assert np.greater(parts(risk_weight=1), parts(risk_weight=0)).all()


def test_ridge_trades_variance_for_bias_and_compression_is_cheap_at_first():
    bias, variance = parts()
    assert parts(ridge=0.5)[0] > 20 * bias and parts(ridge=0.5)[1] < 0.7 * variance
    assert sum(parts(compression_budget=0.001)) == pytest.approx(bias + variance, rel=0.2)
    assert parts(compression_budget=0.1)[0] > 10 * bias


def test_real_data(claim):
    """LIDAR if the file is in the cache, since tests download nothing; else Engel's data."""
    data_set = "lidar" if real.lidar_is_cached() else "engel"
    clean = real_finals(data_set, **SLIDES, outlier_share=0)
    squared, huber = real_finals(data_set, **SLIDES), real_finals(data_set)
    which = "LIDAR" if data_set == "lidar" else "Engel's data, as the LIDAR file was not at hand"
    claim(
        "slides",
        "COLK interpolates the LIDAR data.",
        f"On {which}: held-out error {clean[COLK]:.2g} of the labels' variance, and POLK "
        f"{clean[SQUARED]:.2g}. With corrupt labels, {squared[COLK]:.2g} and "
        f"{squared[SQUARED]:.2g}; with Huber's loss, {huber[COLK]:.2g} and {huber[HUBER]:.2g}.",
        "reproduces" if data_set == "lidar" else "in part",
        "outliers",
    )
    assert clean[COLK] < 0.25 and clean[COLK] == pytest.approx(clean[SQUARED], rel=0.15)
    assert huber[COLK] < huber[SQUARED] and squared[COLK] > squared[SQUARED]


def test_on_real_data_noise_sets_the_floor_and_narrow_bumps_fit_corrupt_rows():
    rows = real_view.real_task(settings(), "engel").clean
    noise = np.polyfit(rows.x, rows.y, 5, full=True)[1].item() / len(rows)
    assert real_finals("engel", outlier_share=0)[COLK] < 2 * noise
    assert real_finals("engel", bandwidth=0.01)[COLK] > 2 * real_finals("engel")[COLK]


def test_offline_the_page_says_how_to_supply_lidar_and_shows_engel(monkeypatch):
    def unavailable():
        raise real.DataUnavailableError("Save it as lidar.txt.gz.")

    monkeypatch.setattr(real, "lidar", unavailable)
    offline = LESSON.picture(settings(view="real"))
    engel = LESSON.picture(settings(view="real", data_set="engel"))
    assert "Save it as lidar.txt.gz." in offline.notice and not engel.notice
    assert engel.sentence == f"{offline.sentence} Data: {real.CREDITS['engel']}"


def test_an_added_outlier_pulls_the_squared_loss_most():
    plain, poked = fits(outlier_share=0), fits(outlier_share=0, points=((0.75, 6, 0),))
    for before, after in zip(plain, poked, strict=True):
        pull = {
            name: after.runs[name].model.predict([[0.75]]) - run.model.predict([[0.75]])
            for name, run in before.runs.items()
        }
        assert pull[SQUARED] > 0.6 and pull[SQUARED] > 2 * pull[COLK] > 2 * pull[HUBER] > 0


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"loss": "squared", "risk_weight": 1}, "Lower α step size or η risk weight"),
        ({"compression_budget": 1e-5, "bandwidth": 0.01}, f"limit of {MAX_POINTS} dictionary"),
    ],
)
def test_a_stopped_run_says_why_and_takes_no_credit(changes, words):
    picture = LESSON.picture(settings(**changes))
    assert words in picture.notice and "stopped" in picture.sentence
    assert picture.scores[0].value is None
