"""What the lab's views show, and that its scripts give the same numbers."""

import csv
import html
import io
import re

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
from sklearn.exceptions import ConvergenceWarning

from riskviz.lessons.kit import Figure
from riskviz.lessons.kit.spreadsheet import figure_csv
from riskviz.lessons.lab import sweep_figures
from riskviz.ui.session import Session
from tests.lessons.lab_pages import SMALL_SWEEP, finished, importer, opened, saved, table, upload

AWKWARD = ["<b>x</b>", 'a"b', "'''\nraise SystemExit #\\", "=1+1"]
SEEDS = (100, 101, 102)
FITTING_VIEWS = ("tune", "sweep", "test", "stream")


def downloaded(picture, ending):
    return next(make() for name, make in picture.files.items() if name.endswith(ending))


def rows_of(picture):
    return list(csv.DictReader(io.StringIO(downloaded(picture, ".csv"))))


def script_result(picture, **known):
    exec(downloaded(picture, ".py"), known)
    return known["result"]


def assert_scripts_reproduce_the_page(session, **known):
    for view in ("tune", "test"):
        picture = finished(session, view)
        yours, result = rows_of(picture)[0], script_result(picture, **known)
        numbers = [result.cvar, result.mean_loss, result.score]
        assert [score.value for score in picture.scores[:3]] == numbers
        assert [float(yours[name]) for name in ("cvar", "mean_loss", "score")] == numbers
    assert (float(yours["cvar_low"]), float(yours["cvar_high"])) == result.cvar_interval

    finished(session, "stream")
    for frame in 5, 15:
        session.seek(frame)
        picture = session.picture()
        assert picture.scores[0].value == script_result(picture, **known).cvar

    picture = finished(session, "sweep", **SMALL_SWEEP)
    result = script_result(picture, **known)
    risks = [float(row["cvar"] or "nan") for row in rows_of(picture)]
    np.testing.assert_array_equal(risks, result["cvar"])
    result.loc[result["dictionary_size"] == 0, "cvar"] = np.nan
    cells = result.groupby(list(result.columns[:2]))["cvar"].mean(skipna=False).unstack(0)
    np.testing.assert_allclose(picture.panels["heatmap"].traces[0]["z"], cells, rtol=1e-12)


@pytest.mark.filterwarnings("ignore:cvar_limit")  # The sweep tries limits that cannot be met.
@pytest.mark.parametrize(
    "settings",
    [
        {"table": "engel", "learner": "huber", "tilt": -0.2, "seed": 101, "scoring_tail": 0.25},
        {"table": "penguins", "features": ["bill_length_mm", "sex"], "cvar_limit": 2},
        {"table": "diabetes", "training": "exact", "bandwidth": 4},
        {"table": "diabetes", "learner": "linear", "split": "ordered", "tail_fraction": 0.5},
    ],
)
def test_scripts_reproduce_the_page_exactly(settings):
    assert_scripts_reproduce_the_page(opened(**settings))


def test_an_upload_with_awkward_names_and_options_stays_text_and_is_reproduced(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    frame = table(names=AWKWARD)
    frame.iloc[:3, -1] = -7
    name, content = "=it's\n.csv", saved(frame, sep=";", decimal=",")
    (tmp_path / name).write_bytes(content)
    session = upload(opened(), content, name)
    session.change({"reading": {"missing": ["-7", "'''"]}, "learner": "linear"})
    session.change({"features": session.settings["features"][1:]})
    assert_scripts_reproduce_the_page(session)

    picture = finished(session, "tune", features=["<b>x</b>"])
    assert picture.panels["fit"].x["title"]["text"] == "&lt;b&gt;x&lt;/b&gt;"
    assert (rows_of(picture)[0]["table"], rows_of(picture)[0]["target"]) == (f"'{name}", "'=1+1")
    assert [column["name"] for column in importer(session)["columns"]][:2] == AWKWARD[:2]
    assert importer(session)["cells"][0][-1] is None


def test_class_names_are_shown_whole_and_stay_text():
    up, down = "<i>up</i> by a long way, %{y}", "down a little, or not at all"
    frame = table().assign(y=lambda f: np.where(f["y"] > 0, up, down))
    for figure in finished(opened(frame), "tune").panels.values():
        if isinstance(figure, Figure):
            shown = " ".join(figure.y["ticktext"]).replace("<br>", " ")
            assert up in html.unescape(shown) and down in shown
            assert "<i>" not in shown and "%{" not in shown  # plotly would act on both
            assert down in figure_csv(figure)


@pytest.mark.parametrize("view", ["data", *FITTING_VIEWS])
def test_every_view_names_its_table_and_target(view):
    session = opened(table="engel", view=view, **SMALL_SWEEP)
    for picture in session.picture(), finished(session, view):
        assert "“foodexp”" in picture.sentence and "Engel's food spending" in picture.sentence


def test_sliders_use_a_stated_sample_and_the_final_fit_every_row():
    frame = table(6000)
    session = opened(frame, learner="linear")
    for view in ("data", "tune", "stream"):
        assert "3,000 of 3,600 training rows" in finished(session, view).sentence
    assert "all 3,600 training rows" in finished(session, "test").sentence
    assert_scripts_reproduce_the_page(session, table=frame)


def test_a_very_wide_table_does_without_the_slow_baselines():
    frame = pd.DataFrame(np.random.default_rng(100).normal(size=(40, 502)))
    assert list(opened(frame, view="tune").run.baselines) == ["risk-neutral", "a constant"]


@pytest.mark.parametrize("risk", ["cvar", "tilt", "semivariance"])
def test_steps_start_stable_on_a_table_with_no_noise(risk):
    session = opened(table().assign(y=lambda f: 2 * f["x"]), risk=risk, training="steps")
    picture = finished(session, "tune")
    assert not picture.notice and picture.scores[2].value > 0.8


def test_one_huge_target_leaves_every_slider_usable():
    frame = table().assign(y=lambda f: np.r_[1e9, f["x"][1:]])
    session = opened(frame, split="ordered", view="tune", training="steps")
    assert all(slider.default in slider.stops() for slider in session.run.recipe.sliders)


def test_a_target_that_is_constant_in_the_sample_is_explained():
    frame = pd.DataFrame({"x": np.arange(60_000.0) % 97, "y": np.arange(60_000) < 3})
    for view in ("data", "tune"):
        assert "constant in the sample of 3,000 rows" in finished(opened(frame), view).notice


@pytest.mark.parametrize("risk", ["cvar", "tilt", "semivariance"])
@pytest.mark.parametrize("training", ["steps", "exact"])
def test_no_starting_value_depends_on_the_rows_that_are_reported(risk, training):
    frame, spoiled = table(), table()
    spoiled.iloc[90:] *= -1000
    first, second = (
        opened(f, split="ordered", view="tune", risk=risk, training=training)
        for f in (frame, spoiled)
    )
    assert first.run.yours.model.get_params() == second.run.yours.model.get_params()
    assert first.picture().scores != second.picture().scores


def test_test_rows_change_nothing_until_they_are_asked_for():
    frame, spoiled = table(), table()
    spoiled.iloc[120:] *= 1000
    sessions = [opened(data, split="ordered", view="tune") for data in (frame, spoiled)]
    for view in FITTING_VIEWS:
        pictures = [Session(s.lesson, s.settings | {"view": view}).picture() for s in sessions]
        assert len({(p.sentence, *p.scores) for p in pictures}) == 1
    asked = [finished(session, "test") for session in sessions]
    assert asked[1].scores[0].value > 100 * asked[0].scores[0].value
    assert asked[0].panels["models"].title == "On 30 test rows, 3 of them in the tail"


def test_a_classifiers_test_counts_the_rows_of_its_rarest_class():
    frame = table().assign(y=np.resize(["a", "a", "a", "a", "b"], 150))
    title = finished(opened(frame, split="ordered"), "test").panels["models"].title
    assert title == "On 30 test rows, 6 of them in the rarest class"


def test_the_seed_keeps_the_split_and_the_scoring_tail_keeps_the_model():
    session = opened(table(), view="tune", learner="linear")
    before = session.run
    session.change({"scoring_tail": 0.5})
    np.testing.assert_array_equal(session.run.yours.model.coef_, before.yours.model.coef_)
    assert all(
        a.result.cvar < b.result.cvar for a, b in zip(session.run.fits, before.fits, strict=True)
    )
    session.change({"seed": 100})
    assert session.run.dataset is before.dataset


def test_a_slider_move_refits_no_baseline():
    session = opened(view="tune")
    before = session.run.baselines
    session.change({"tail_fraction": 0.3, "seed": 1})
    assert list(before) == ["risk-neutral", "gradient boosting", "SVR", "a constant"]
    assert all(fit.model is before[name].model for name, fit in session.run.baselines.items())


@pytest.mark.parametrize("name", ["deliveries", "diabetes", "penguins"])
@pytest.mark.parametrize("risk", ["cvar", "tilt", "semivariance"])
def test_starting_settings_are_useful_and_stable_along_the_risks_slider(name, risk):
    session = opened(table=name, view="tune", risk=risk, seed=100)
    assert session.run.yours.result.cvar < 0.8 * session.run.baselines["a constant"].result.cvar
    slider = session.run.recipe.sliders[0]
    for seed, end in zip(
        SEEDS,
        (max(slider.low, 0.05) if risk == "cvar" else slider.low, slider.high, slider.high),
        strict=True,
    ):
        session.change({"seed": seed, slider.name: end})
        assert session.picture().notice == ""


@pytest.mark.parametrize("learner", ["colk", "linear"])
def test_on_the_deliveries_the_cvar_risk_really_shortens_the_tail_and_raises_the_mean(learner):
    session = opened(learner=learner, tail_fraction=0.1)
    for seed in SEEDS:
        picture = finished(session, "tune", seed=seed)
        assert re.search(r"\d+% below that of the best baseline.* is real", picture.sentence)
        yours, neutral = session.run.yours.result, session.run.baselines["risk-neutral"].result
        assert yours.mean_loss > 1.1 * neutral.mean_loss


def test_a_training_tail_far_below_the_scoring_tail_scores_worse():
    session = opened(view="tune")
    for seed in SEEDS:
        matched, narrow = (
            finished(session, "tune", seed=seed, tail_fraction=a) for a in (0.1, 0.02)
        )
        assert narrow.scores[0].value > 1.1 * matched.scores[0].value


def test_training_on_the_worse_half_hardly_shortens_the_tail_and_no_flat_model_wins():
    session = opened(view="tune")
    (prediction,), (challenge,) = session.view.predictions, session.view.challenges
    for seed in SEEDS:
        session.change(prediction.settings | {"seed": seed})
        assert prediction.verdict(session.run)[0] == "hardly"
    for cheat in {"compression_budget": 100}, {"ridge": 10}, {"scoring_tail": 0.01}:
        session.change(session.from_defaults(cheat))
        assert not challenge.solved(session.run)


def test_a_difference_on_pure_noise_is_not_called_a_real_gain():
    for seed in SEEDS:
        frame = pd.DataFrame(np.random.default_rng(seed).normal(size=(1500, 3)), columns=[*"xzy"])
        sentence = finished(opened(frame), "tune").sentence
        assert "could be luck" in sentence or "above" in sentence


def test_a_classifier_gains_nothing_by_shrinking_its_scores():
    rng = np.random.default_rng(100)
    x = rng.normal(size=900)
    session = opened(pd.DataFrame({"x": x, "y": x + rng.normal(size=900) > 0.8}), view="tune")
    useful = session.run.yours.result.cvar
    assert useful < 0.85 and session.run.baselines["a constant"].result.cvar == 1
    for shrunk in {"ridge": session.lesson.declared["ridge"].high}, {"bandwidth": 1000}:
        session.change(shrunk)
        result = session.run.yours.result
        assert result is None or result.cvar > useful - 0.1


def test_a_click_loads_a_cell_and_leaves_the_sweep_standing():
    session = opened(table="engel", learner="linear")
    picture = finished(session, "sweep", sweep_values=4, sweep_seeds=1)
    heatmap, frontier = picture.panels["heatmap"], picture.panels["frontier"]
    for figure in picture.panels.values():
        go.Figure(figure.spec())

    session.change(heatmap.pick(0, [1, 2]))
    assert session.run.yours.result.cvar == heatmap.traces[0]["z"][1, 2]
    session.change(frontier.pick(1, 0))
    assert session.run.yours.result.mean_loss == frontier.traces[1]["x"][0]
    assert frontier.pick(2, 0) == {}

    crosses = heatmap.traces[1]
    assert len(crosses["x"]) == np.isnan(heatmap.traces[0]["z"]).sum() > 0
    session.change(heatmap.pick(1, 0))
    assert "Lower β step size" in session.picture().notice
    assert session.progress.done == 16

    session.change({"ridge": 0.1})
    assert session.progress is None


def test_one_setting_can_be_swept_alone():
    session = opened(table="engel", across="compression_budget")
    assert session.settings["up"] == "tail_fraction"
    picture = finished(session, "sweep", up="nothing", **SMALL_SWEEP)
    assert picture.panels["heatmap"].traces[0]["z"].shape == (1, 3)
    sizes = [float(row["dictionary_size"]) for row in rows_of(picture)[:3]]
    assert sizes[0] > sizes[-1]
    assert "points" in picture.panels["frontier"].traces[0]["hovertext"][0]


def test_the_frontier_keeps_only_unbeaten_points():
    x, y = np.array([[3, 1, 2, 1, 4, 3], [1, 5, 5, 4, 1, 2.0]])
    assert sweep_figures.frontier(x, y).tolist() == [3, 0]


@pytest.mark.parametrize("view", FITTING_VIEWS)
@pytest.mark.parametrize(
    ("setting", "advice"), [("step_size", "Lower α step size"), ("compression_budget", "Lower ε")]
)
def test_a_run_with_no_result_shows_no_score_and_names_the_slider(view, setting, advice):
    session = opened(table="engel", up="nothing", **{setting: 100})
    picture = finished(session, view, **SMALL_SWEEP)
    assert advice in picture.notice and "★" not in picture.sentence
    assert all(score.value is None for score in picture.scores)
    assert set(picture.panels) == set(" ".join(session.view.grid).split())
    for panel in picture.panels.values():
        assert not isinstance(panel, Figure) or go.Figure(panel.spec())


def test_a_stream_recovers_from_a_shift_and_sooner_than_if_it_never_forgot():
    for seed in SEEDS:
        picture = finished(opened(seed=seed), "stream")
        unforgetting, yours = (t["real"]["y"] for t in picture.panels["progress"].traces[:2])
        assert yours[8] > 1.25 * yours[7] > yours[-1]
        assert (yours[8:11] < 0.9 * unforgetting[8:11]).all()


def test_an_own_regression_opens_on_the_optimum_and_a_given_step_means_steps():
    session = opened(table(), view="tune")
    assert session.run.yours.model.n_passes_ == 0
    session.change({"view": "stream"})
    session.reset()
    session.change({"view": "tune"})
    assert session.settings["training"] == "exact"
    session.change({"step_size": 0.01})
    assert session.run.yours.model.n_passes_ > 0


def test_a_classifiers_limit_says_when_it_is_not_met():
    frame = table(600).assign(y=lambda f: f["y"] + f["unused"] > 0).drop(columns="unused")
    session = opened(frame, view="tune", cvar_limit=3)
    assert not session.picture().notice
    with pytest.warns(ConvergenceWarning):
        session.change({"cvar_limit": 0.5})
    assert "Raise b CV@R limit" in session.picture().notice


def test_the_notes_name_what_was_left_out():
    frame = table().assign(flat=1, id=range(150))[["id", "flat", "x", "z", "y"]]
    frame.loc[:4, "y"] = frame.loc[10:12, "x"] = np.nan
    session = opened(frame)
    notes = str(importer(session)["notes"])
    assert all(text in notes for text in ("“id”", "“flat”", "5 rows", "3 missing"))
    session.change({"features": ["x"]})
    assert "“z”" in str(importer(session)["notes"])


def test_a_new_target_brings_a_task_and_features_that_work():
    session = opened(table="penguins", features=["body_mass_g"])
    session.change({"target": "body_mass_g"})
    assert session.settings["task"] == "regression"
    assert "species" in session.settings["features"]
    assert "linear" in session.lesson.declared["learner"].options


def test_a_model_that_is_nearly_a_constant_is_called_one():
    assert "nearly the same for every row" in opened(view="tune", ridge=100).picture().notice


@pytest.mark.parametrize("seed", range(100, 105))
def test_a_classifier_opens_on_a_useful_model_where_classes_overlap_widely(seed):
    rng = np.random.default_rng(seed)
    shop = rng.integers(3, size=500)
    label = np.where(rng.random(500) < 0.5, shop, rng.integers(3, size=500))
    frame = pd.DataFrame({"shop": np.take([*"abc"], shop), "label": np.take([*"xyz"], label)})
    comparison = opened(frame, view="tune").run
    assert comparison.yours.result.score > 0.55  # The best rule gets 2/3, and a guess 1/3.
