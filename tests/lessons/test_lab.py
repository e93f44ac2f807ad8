import csv
import gc
import io
import re
import weakref
from collections import deque

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

import riskviz
from riskviz import lessons
from riskviz.lessons.kit import Figure
from riskviz.lessons.lab import learners, problem, sweep_figures
from riskviz.ui import links
from riskviz.ui.session import Session

LAB, _ = lessons.load("lab")
AWKWARD = ["<b>x</b>", 'a"b', "'''\nraise SystemExit #\\", "=1+1"]
SMALL_SWEEP = {"sweep_values": 3, "sweep_seeds": 2}


def table(rows=150, names=("x", "z", "unused", "y")):
    rng = np.random.default_rng(100)
    x, z, unused = rng.normal(size=(3, rows))
    y = np.sin(x) + z + 0.2 * rng.standard_t(4, rows)
    return pd.DataFrame(dict(zip(names, (x, z, unused, y), strict=True)))


def opened(data=None, **settings):
    lesson = LAB if data is None else LAB.with_table(data, None)
    session = Session(lesson, lesson.defaults)
    session.change(settings)
    return session


def upload(session, content, name="table.csv"):
    session.adopt(session.lesson.with_table(content, name), {})


def finished(session, view, **settings):
    session.change({"view": view, **settings})
    if session.view.study:
        session.record(deque(session.view.study.run(session.run), maxlen=1)[0])
    return session.picture()


def downloaded(picture, **known):
    """The rows of the results file, and the `result` that the script leaves."""
    results, script = (make() for make in picture.files.values())
    exec(script, known)
    return list(csv.DictReader(io.StringIO(results))), known["result"]


def assert_scripts_reproduce_the_page(session, **known):
    for view in ("tune", "test"):
        picture = finished(session, view)
        rows, result = downloaded(picture, **known)
        numbers = [result.cvar, result.mean_loss, result.score]
        assert [score.value for score in picture.scores[:3]] == numbers
        assert [float(rows[0][name]) for name in ("cvar", "mean_loss", "score")] == numbers
    assert (float(rows[0]["cvar_low"]), float(rows[0]["cvar_high"])) == result.cvar_interval

    picture = finished(session, "sweep", **SMALL_SWEEP)
    rows, result = downloaded(picture, **known)
    np.testing.assert_array_equal([float(row["cvar"] or "nan") for row in rows], result["cvar"])
    cells = result.groupby(list(result.columns[:2]))["cvar"].mean(skipna=False).unstack(0)
    np.testing.assert_allclose(picture.panels["heatmap"].traces[0]["z"], cells, rtol=1e-12)


@pytest.mark.parametrize(
    "settings",
    [
        {"table": "engel", "learner": "huber", "seed": 101, "scoring_tail": 0.25},
        {"table": "penguins", "features": ["bill_length_mm", "sex"], "risk_weight": 0.3},
        {"table": "diabetes", "learner": "linear", "split": "ordered", "tail_fraction": 0.5},
    ],
)
def test_scripts_reproduce_the_page_exactly(settings):
    assert_scripts_reproduce_the_page(opened(**settings))


def test_an_upload_with_awkward_names_stays_text_and_is_reproduced(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    name, content = "=it's\n.csv", table(names=AWKWARD).to_csv(index=False).encode()
    (tmp_path / name).write_bytes(content)
    session = opened(learner="linear")
    upload(session, content, name)
    session.change({"features": session.settings["features"][1:]})
    assert_scripts_reproduce_the_page(session)

    session.change({"features": ["<b>x</b>"]})
    picture = finished(session, "tune")
    assert picture.panels["fit"].x["title"]["text"] == "&lt;b&gt;x&lt;/b&gt;"
    rows, _ = downloaded(picture)
    assert (rows[0]["table"], rows[0]["target"]) == (f"'{name}", "'=1+1")
    assert finished(session, "data").panels["preview"].header[:2] == AWKWARD[:2]


def test_class_names_stay_text_in_the_plot():
    frame = table().assign(y=lambda f: np.where(f["y"] > 0, "<i>up</i>", "down"))
    ticks = finished(opened(frame), "tune").panels["fit"].x["ticktext"]
    assert ticks == ["&lt;i&gt;up&lt;/i&gt;", "down"]


def test_sliders_use_a_stated_sample_and_the_final_fit_every_row():
    frame = table(6000)
    session = opened(frame, learner="linear")
    for view in ("data", "tune", "stream"):
        assert "3,000 of 3,600 training rows" in finished(session, view).sentence
    assert "all 3,600 training rows" in finished(session, "test").sentence
    assert_scripts_reproduce_the_page(session, table=frame)


def test_a_target_that_is_constant_in_the_sample_is_explained():
    frame = pd.DataFrame({"x": np.arange(60_000.0) % 97, "y": np.arange(60_000) < 3})
    with pytest.raises(ValueError, match="constant in the sample of 3,000 rows"):
        opened(frame)


def test_test_rows_change_nothing_until_they_are_asked_for():
    frame, spoiled = table(), table()
    spoiled.iloc[120:] *= 1000
    sessions = [opened(data, split="ordered") for data in (frame, spoiled)]
    assert sessions[0].settings == sessions[1].settings
    for view in sessions[0].lesson.views:
        pictures = [s.lesson.picture(s.settings | {"view": view.name}) for s in sessions]
        assert len({(p.sentence, *p.scores) for p in pictures}) == 1
    asked = [finished(session, "test") for session in sessions]
    assert asked[1].scores[0].value > 100 * asked[0].scores[0].value
    assert re.search(r"95% interval of .* The tail is 3 of the 30 test rows", asked[0].sentence)


def test_the_seed_keeps_the_split_and_the_scoring_tail_keeps_the_model():
    session = opened(table(), view="tune", learner="linear")
    before = session.run
    session.change({"scoring_tail": 0.5})
    np.testing.assert_array_equal(session.run.yours.model.coef_, before.yours.model.coef_)
    assert session.run.neutral.result.cvar < before.neutral.result.cvar
    session.change({"seed": 100, "tail_fraction": 1})
    assert session.run.bench.problem is before.bench.problem
    assert session.run.yours.result == session.run.neutral.result


def test_a_slider_move_refits_no_baseline():
    session = opened(view="tune")
    before = session.run
    session.change({"risk_weight": 0.3})
    assert session.run.neutral.model is before.neutral.model
    assert session.run.peer.model is before.peer.model


@pytest.mark.parametrize("name", ["deliveries", "diabetes", "penguins"])
def test_starting_settings_are_close_to_scikit_learns_and_stable_at_any_risk_weight(name):
    session = opened(table=name, view="tune", seed=100)
    assert session.run.yours.result.score > session.run.peer.result.score - 0.05
    for seed in (100, 101, 102):
        session.change({"seed": seed, "risk_weight": session.lesson.declared["risk_weight"].high})
        assert session.picture().notice == ""


@pytest.mark.parametrize("learner", ["colk", "linear"])
def test_on_the_deliveries_risk_shortens_the_tail_and_raises_the_mean(learner):
    session = opened(view="tune", learner=learner)
    for seed in (100, 101, 102):
        session.change(session.view.presets["Tail first"] | {"seed": seed})
        yours, neutral = session.run.yours.result, session.run.neutral.result
        assert yours.cvar < 0.9 * neutral.cvar
        assert yours.mean_loss > 1.1 * neutral.mean_loss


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


def test_one_setting_can_be_swept_alone_and_two_never_coincide():
    session = opened(table="engel", across="compression_budget")
    assert session.settings["up"] == "risk_weight"
    picture = finished(session, "sweep", up="nothing", **SMALL_SWEEP)
    assert picture.panels["heatmap"].traces[0]["z"].shape == (1, 3)
    sizes = picture.panels["size"].traces[0]["x"]
    assert sizes[0] > sizes[-1]


def test_the_frontier_keeps_only_unbeaten_points():
    x, y = np.array([[3, 1, 2, 1, 4, 3], [1, 5, 5, 4, 1, 2.0]])
    assert sweep_figures.frontier(x, y).tolist() == [3, 0]


@pytest.mark.parametrize("view", ["tune", "sweep", "test", "stream"])
def test_a_diverged_run_names_the_slider_in_every_view(view):
    session = opened(table="engel")
    step = session.lesson.declared["step_size"].high
    picture = finished(session, view, step_size=step, **SMALL_SWEEP)
    assert "Lower α step size" in picture.notice
    assert set(picture.panels) == set(" ".join(session.view.grid).split())
    for panel in picture.panels.values():
        assert not isinstance(panel, Figure) or go.Figure(panel.spec())


def test_a_streams_last_frame_is_one_call_of_partial_fit():
    session = opened(table(), split="ordered", view="stream")
    trial = session.run.trials[-1]
    model = trial.bench.learner.model(session.settings).partial_fit(*trial.bench.problem.train)
    assert riskviz.evaluate(model, *trial.bench.problem.validation) == trial.yours.result


def test_the_report_names_what_was_left_out():
    frame = table().assign(flat=1, id=range(150))[["id", "flat", "x", "z", "y"]]
    frame.loc[:4, "y"] = frame.loc[10:12, "x"] = np.nan
    session = opened(frame)
    report = str(session.picture().panels["report"].rows)
    assert all(text in report for text in ("“id”", "“flat”", "5 rows", "3 missing"))
    session.change({"features": ["x"]})
    assert "“z”" in str(session.picture().panels["report"].rows)


def test_a_new_target_brings_a_task_and_features_that_work():
    session = opened(table="penguins", features=["body_mass_g"])
    session.change({"target": "body_mass_g"})
    assert session.settings["task"] == "regression"
    assert "species" in session.settings["features"]
    assert "linear" in learners.options(session.run)


@pytest.mark.parametrize("content", [b"", b"a,b\n1,2\n3,5\n", b"\x80\x04\x95\x00\x01\x02"])
def test_a_failed_upload_leaves_data_and_settings_alone(content):
    session = opened(risk_weight=0.3)
    before = session.lesson, dict(session.settings)
    with pytest.raises(ValueError, match=r"table\.csv|at least 10"):
        upload(session, content)
    assert (session.lesson, session.settings) == before


def test_an_ambiguous_upload_is_settled_by_the_decimal_mark():
    content = "x\ty\n" + "".join(f"{row}\t{row},{100 + row}\n" for row in range(1, 40))
    session = opened(learner="linear")
    with pytest.raises(ValueError, match="choose the decimal mark"):
        upload(session, content.encode())
    session.change({"decimal": ","})
    upload(session, content.encode())
    assert session.picture().panels["preview"].rows[0] == ["1", "1.101"]
    assert "decimal=','" in finished(session, "tune").files["lab_validation.py"]()


def test_a_link_carries_every_choice_but_not_an_own_table():
    session = opened(table="penguins", target="body_mass_g", learner="linear", across="ridge")
    again, problems = links.read(links.write(session))
    assert (again.settings, problems) == (session.settings, [])

    _, problems = links.read(links.write(opened(table())))
    assert "a table cannot travel in a link" in problems[0]


def test_an_own_table_is_offered_only_to_its_page_and_goes_with_it():
    session = opened(table(), learner="linear")
    finished(session, "sweep", **SMALL_SWEEP)
    frame = weakref.ref(session.run.bench.problem.source.frame)
    session.change({"table": "engel"})
    assert problem.OWN in session.lesson.declared["table"].options
    assert problem.OWN not in lessons.load("lab")[0].declared["table"].options
    del session
    gc.collect()
    assert frame() is None
