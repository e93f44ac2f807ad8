"""What the outliers lesson says, measured through its own views on seeds it was not tuned on."""

from functools import cache

import numpy as np
import pytest

from riskviz import lessons
from riskviz.data import real
from riskviz.lessons.outliers import fit, runs, spread, weights
from riskviz.lessons.outliers.fit import COLK, HUBER, POLK
from riskviz.lessons.outliers.parameters import MAX_POINTS, SHOCKS, SLIDES
from riskviz.lessons.outliers.task import RUNS, TRUTH
from riskviz.ui import links
from riskviz.ui.session import Session

SEEDS = range(100, 108)
LESSON = lessons.load("outliers")[0]


def settings(**changes):
    return LESSON.resolve({"seed": 100} | changes, LESSON.defaults)[1]


@cache
def page(**changes):
    return Session(LESSON, settings(**changes)).finished().picture()


@cache
def fits(**changes):
    chosen = [settings(seed=seed, **changes) for seed in SEEDS]
    results = [LESSON.view(each).run(each) for each in chosen]
    return [result[0] if "view" in changes else result for result in results]


def finals(**changes):
    """Each learner's final score, on each seed."""
    results = fits(**changes)
    return {name: np.array([r.records[name].scores[-1] for r in results]) for name in fit.STYLES}


def real_medians(data_set, **changes):
    scores = finals(view="real", data_set=data_set, **changes)
    return {name: np.median(each) for name, each in scores.items()}


def medians(**changes):
    """Each rival's median score over 20 training sets at its best step, as the page gives it."""
    rows = page(view="runs", **changes).panels["rivals"].rows
    return {name: float(median) for name, _, median, _ in rows}


def parts(**changes):
    return spread.bias_and_variance(spread.deviations(settings(**changes)))


def test_the_page_opens_on_colk_holding_the_curve_that_polk_loses():
    errors, clean = finals(), finals(outlier_share=0)
    assert (errors[POLK] > 100 * errors[COLK]).all() and (errors[HUBER] > 3 * errors[COLK]).all()
    assert np.median(errors[COLK]) < 2 * np.median(clean[POLK])
    assert "tilt lowers it" in page().sentence


def test_far_outliers_weigh_nothing_and_too_large_a_tilt_leaves_nearly_every_sample_so():
    def given(result, errors):
        return weights.weigh(result.records[COLK].model, errors)

    for usual, extreme in zip(fits(), fits(tilt=1), strict=True):
        assert given(usual, np.array([5.0])) < 0.01
        seen = extreme.task.seen
        errors = seen.y - extreme.records[COLK].model.predict(seen.X)
        assert np.mean(given(extreme, errors) <= 0.2) > 0.7


def test_dragging_the_tilt_through_zero_turns_ignoring_into_preparing():
    tilts = -0.4, -0.1, 0, 0.1, 0.25
    corrupt = np.array([finals(tilt=tilt)[COLK] for tilt in tilts])
    shocks = np.array([finals(tilt=tilt, outliers="shocks")[COLK] for tilt in tilts])
    assert (np.diff(corrupt, axis=0) > 0).all()
    assert (np.diff(np.median(shocks, axis=1)) < 0).all()
    assert (shocks[-1] < shocks[2]).all() and np.median(shocks[-1] / shocks[2]) < 0.75
    assert np.array_equal(corrupt[2], finals()[POLK])


def test_preparing_costs_mean_loss():
    for result in fits(**SHOCKS):
        assert result.mean_loss(COLK).value > result.mean_loss(POLK).value


def test_the_size_of_ignored_outliers_does_not_matter():
    errors = finals(outlier_size=1e6)
    assert errors[COLK] == pytest.approx(finals()[COLK], rel=0.1) and errors[POLK].min() > 1e6


def test_too_negative_a_tilt_leaves_the_peak_unlearnt():
    peak = TRUTH[[TRUTH.y.argmax()]]
    for result in fits(tilt=-1):
        assert result.records[COLK].model.predict(peak.X) < peak.y - 0.5


def test_a_short_memory_lets_the_outliers_in():
    usual, short, none = (np.median(finals(tracking_rate=rate)[COLK]) for rate in (0.01, 0.8, 1))
    assert 3 * usual < short < none / 10


@pytest.mark.parametrize("changes", [{}, SHOCKS, SLIDES, {"loss": "huber"}])
def test_the_weights_drawn_are_the_pulls_that_the_learner_applies(changes):
    result = fits(**changes)[0]
    run, stream = result.records[COLK].run, result.task.stream
    # With one step between them, the trackers have hardly moved.
    for model, step in zip(run.snapshots[30:-1], fit.CHECKPOINTS[30:], strict=False):
        error = stream.y[step] - model.predict(stream.X[[step]])
        bounded = min(1, 0.5 / abs(error[0])) if "loss" in changes else 1
        applied = run.history["weight"][step] * bounded
        assert weights.weigh(model, error) == pytest.approx(applied, rel=0.3, abs=0.01)


def test_without_outliers_colk_fits_the_curve(claim):
    errors = finals(**SLIDES, outlier_share=0)
    claim(
        "slides",
        "COLK fits a nonlinear curve (α = 0.02, β = 0.01, η = 0.1, c = 0.06).",
        f"Median squared error {np.median(errors[COLK]):.2g}, on a curve of variance "
        f"{TRUTH.y.var():.2g}. POLK has {np.median(errors[POLK]):.2g}.",
        "reproduces",
        "outliers",
    )
    assert errors[COLK].max() < 0.01
    assert np.median(errors[COLK]) == pytest.approx(np.median(errors[POLK]), rel=0.1)


def test_the_semivariance_chases_corrupt_labels_and_the_tilt_resists_them(claim):
    scores = medians()
    claim(
        "slides",
        "COLK is robust to outliers in training.",
        f"With 25% of labels off by 5, and each learner at its best step, the slides' semivariance "
        f"has a median error of {scores['slides']:g}, and POLK {scores['POLK']:g}. With a negative "
        f"tilt in its place (our addition), COLK has {scores['COLK']:g}; Huber's loss has "
        f"{scores['Huber']:g}. The slides give neither their loss nor their data.",
        "does not reproduce",
        "outliers",
    )
    assert scores["slides"] > 2 * scores["POLK"] > 20 * scores["Huber"] > 100 * scores["COLK"]
    assert (finals(**SLIDES)[COLK] > 2 * finals(**SLIDES)[POLK]).all()
    assert "beats POLK on all 20" in page(view="runs").sentence


def test_accuracy_against_other_methods(claim):
    clean = medians(outlier_share=0)
    claim(
        "slides",
        "COLK is more accurate than other online kernel methods.",
        f"On clean data, each at its best step, the median error over {RUNS} training sets is "
        f"{clean['slides']:g}. Kernel SGD that keeps {MAX_POINTS} points and never refits has "
        f"{clean['SGD']:g}, but POLK has {clean['POLK']:g}: the gain is the compression's.",
        "in part",
        "outliers",
    )
    assert 2 * clean["slides"] < clean["SGD"] < 0.02 * TRUTH.y.var()
    assert [clean["slides"], clean["COLK"]] == pytest.approx([clean["POLK"]] * 2, rel=0.2)


def test_with_no_risk_colk_ties_with_polk():
    for changes in {"tilt": 0}, {"risk_weight": 0}:
        assert "ties with POLK on all 20" in page(view="runs", **changes).sentence


def test_both_risks_hedge_against_real_shocks(claim):
    scores = medians(**SHOCKS)
    claim(
        "slides",
        "Risk measures inoculate against rare events.",
        f"When 25% of labels really are 5 higher, in test data too, the worst-10% loss at each "
        f"learner's best step is {scores['POLK']:g} for POLK, {scores['slides']:g} with the "
        f"semivariance and {scores['COLK']:g} with a positive tilt. The mean loss rises.",
        "reproduces",
        "outliers",
    )
    assert max(scores["COLK"], scores["slides"]) < 0.75 * scores["POLK"]
    assert scores["Huber"] > 1.3 * scores["POLK"]
    for result in fits(**SLIDES, outliers="shocks"):
        assert result.mean_loss(COLK).value > result.mean_loss(POLK).value


def test_kernel_sgd_hedges_by_accident_as_it_keeps_the_shocks_bumps():
    result = fits(**SHOCKS)[0]
    model = result.task.train("", runs.rivals(result.settings)["SGD"]).model
    stream = result.task.stream
    struck = stream.y - np.interp(stream.x, TRUTH.x, TRUTH.y) > 2.5
    assert struck[model.rows].mean() > 1.5 * struck.mean()
    assert medians(**SHOCKS)["SGD"] < medians(**SHOCKS)["POLK"]


def test_the_mean_loss_overfits_heavy_tails(claim):
    light, heavy = parts(tilt=0, noise="outliers", outlier_share=0)[1], parts(tilt=0)[1]
    claim(
        "slides",
        "On heavy-tailed data, minimising the average loss overfits.",
        f"Student's t noise in place of Gaussian raises the variance of POLK's fit across {RUNS} "
        f"training sets from {light:.2g} to {heavy:.2g}.",
        "reproduces",
        "outliers",
    )
    assert heavy > 5 * light


def test_the_tilt_trades_bias_for_variance_and_the_semivariance_does_not(claim):
    for seed in SEEDS[:3]:
        sceptical, usual, neutral = (parts(tilt=tilt, seed=seed) for tilt in (-1, -0.4, 0))
        assert usual[1] < neutral[1] / 3 and sceptical[0] > 20 * usual[0]
    plain, slides = (parts(risk_weight=weight, loss="huber") for weight in (0, 1))
    claim(
        "slides",
        "The risk term controls the trade-off between bias and variance.",
        f"On heavy-tailed noise, even with Huber's loss, η = 1 raises the fit's variance from "
        f"{plain[1]:.2g} to {slides[1]:.2g}. A negative tilt (our addition) does trade: τ = −0.4 "
        f"cuts POLK's variance from {neutral[1]:.2g} to {usual[1]:.2g}, and τ = −1 raises the "
        f"squared bias from {usual[0]:.2g} to {sceptical[0]:.2g}.",
        "in part",
        "outliers",
    )
    assert slides[1] > 1.3 * plain[1]


def test_a_ridge_trims_the_variance_at_a_far_higher_price_in_bias():
    (bias, variance), strong = parts(tilt=0), parts(tilt=0, ridge=0.2)
    assert strong[1] < 0.8 * variance and strong[0] - bias > 10 * (variance - strong[1])


def test_fits_that_learnt_nothing_are_no_point_of_the_curve():
    picture = page(view="spread", vary="compression_budget", compression_budget=0.3)
    _, variance, missing, *_ = picture.panels["parts"].traces
    assert np.isnan(variance["y"][-1]) and missing["real"]["x"][-1] == 0.3
    assert "ε = 0.3" not in picture.sentence and {s.text for s in picture.scores} == {"–"}


def test_lidar(claim):
    if not real.lidar_is_cached():
        pytest.skip("Tests download nothing. Run riskviz.data.real.fetch_lidar() first.")
    clean, dirty = real_medians("lidar", **SLIDES, outlier_share=0), real_medians("lidar")
    claim(
        "slides",
        "COLK interpolates the LIDAR data.",
        f"Held-out error {clean[COLK]:.2g} of the labels' variance, and POLK {clean[POLK]:.2g}. "
        f"With 25% of labels corrupt, POLK has {dirty[POLK]:.2g}, and COLK with a negative tilt "
        f"{dirty[COLK]:.2g}.",
        "reproduces",
        "outliers",
    )
    assert clean[COLK] < 0.15 and clean[COLK] == pytest.approx(clean[POLK], rel=0.15)
    assert dirty[COLK] < 1.5 * clean[COLK] and dirty[COLK] < dirty[HUBER] < dirty[POLK]


def test_on_engel_s_data_noise_sets_the_floor_and_hides_near_outliers():
    rows = fits(view="real", data_set="engel", outlier_share=0)[0].task.stream
    noise = np.polyfit(rows.x, rows.y, 5, full=True)[1].item() / len(rows)
    clean, dirty = real_medians("engel", outlier_share=0), real_medians("engel")
    assert clean[COLK] < 2 * noise and dirty[COLK] < 1.5 * clean[COLK] < dirty[POLK] / 4
    near = real_medians("engel", outlier_size=1)
    assert near[COLK] > max(1.15 * dirty[COLK], 0.8 * near[POLK])


def test_offline_the_page_says_how_to_supply_lidar_and_shows_engel(monkeypatch):
    def unavailable():
        raise real.DataUnavailableError("Save it as lidar.txt.gz.")

    monkeypatch.setattr(real, "lidar", unavailable)
    offline, engel = (page(view="real", data_set=name, seed=999) for name in ("lidar", "engel"))
    assert "fetch_lidar() says how to supply it" in offline.notice and not engel.notice
    assert offline.scores == engel.scores and real.CREDITS["engel"] in offline.sentence


def test_an_added_outlier_pulls_polk_most_and_colk_least():
    plain, poked = fits(outlier_share=0), fits(outlier_share=0, points=((0.75, 6, 0),))
    for before, after in zip(plain, poked, strict=True):
        pull = {
            name: abs(after.records[name].model.predict([[0.75]]) - each.model.predict([[0.75]]))
            for name, each in before.records.items()
        }
        assert pull[POLK] > 0.6 and pull[POLK] > 4 * pull[HUBER] > 8 * pull[COLK]


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"risk_weight": 1}, "Lower α step size or η risk weight"),
        ({"compression_budget": 1e-5, "bandwidth": 0.01}, f"limit of {MAX_POINTS} dictionary"),
        ({"compression_budget": 1}, "ended with no points"),
        ({"step_size": 0.002}, "learnt nothing"),
        ({"tilt": -10}, "learnt nothing"),
    ],
)
def test_a_run_with_no_result_says_why_and_takes_no_credit(changes, words):
    picture = page(**changes)
    assert words in picture.notice and "no score" in picture.sentence
    assert picture.scores[0].text == "–"


def test_no_degenerate_run_meets_a_challenge():
    spoilers = {"compression_budget": 0.3}, {"step_size": 0.002}, {"outlier_share": 0}, {"tilt": 0}
    for challenge in fit.VIEW.challenges:
        for spoiler in spoilers:
            assert not challenge.solved(fit.run(settings(**challenge.solution | spoiler)))


def test_a_challenge_shows_no_ticks_on_other_data():
    for challenge in fit.VIEW.challenges:
        assert [goal.met for goal in challenge.judge(fits()[0])] == [False]


@pytest.mark.parametrize(
    ("query", "risk", "loss"),
    [
        ("lesson=outliers", "tilt", "squared"),
        ("v=1&lesson=outliers&view=fit&seed=3&only=risk_weight,loss", "semivariance", "huber"),
        ("v=1&lesson=outliers&loss=squared", "semivariance", "squared"),
        ("lesson=outliers&risk_weight=0.5", "semivariance", "huber"),
    ],
)
def test_a_written_format_1_link_means_the_semivariance(query, risk, loss):
    session, problems = links.read(query)
    assert (session.settings["risk"], session.settings["loss"], problems) == (risk, loss, [])


def test_a_risk_s_slider_chooses_that_risk_and_nothing_else():
    moved = settings(risk_weight=0.02)
    assert moved == settings() | {"risk": "semivariance", "risk_weight": 0.02}
    assert LESSON.resolve({"tilt": 0.1}, moved)[1]["risk"] == "tilt"
    assert not Session.shown("outliers", risk_weight=0.5).picture().notice


def test_a_sweep_with_no_result_says_so_and_shows_no_other_risks_fits():
    picture = page(view="spread", vary="risk_weight")
    assert "At every η" in picture.notice
    assert not any(len(t["x"]) for t in picture.panels["parts"].traces if t["name"] == "now")


def test_a_point_beyond_the_axes_is_marked():
    inside, beyond = (page(view="spread", tilt=t).panels["parts"].traces[-1] for t in (-0.4, 1))
    assert (inside["text"], len(beyond["text"])) == ([], 2)


def test_a_step_that_overshoots_is_called_unfair():
    assert "overshoots" in page(step_size=0.8).notice and not page(step_size=0.4).notice
    notice = Session(LESSON, settings(view="spread", step_size=1, loss="huber")).picture().notice
    assert notice.startswith("On the first set, POLK's step overshoots")
