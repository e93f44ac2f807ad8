"""The lab never loses work."""

import gc
import json
import subprocess
import sys
import weakref
from pathlib import Path
from urllib.parse import parse_qsl

import numpy as np
import pandas as pd
import pytest

from riskviz import lessons
from riskviz.ui import links
from tests.lessons.lab_pages import (
    SMALL_SWEEP,
    finished,
    importer,
    opened,
    reloaded,
    saved,
    table,
    upload,
)

TUNED = {"tail_fraction": 0.3, "bandwidth": 2.5, "max_points": 40}
CHOSEN = {"target": "z", "features": ("x", "y"), "split": "ordered", "scoring_tail": 0.25}
AMBIGUOUS = ("x\ty\n" + "".join(f"{n % 7}\t{n},{100 + n}\n" for n in range(1, 40))).encode()
POINTS = ("x\ty\n" + "".join(f"{n % 7}\t6.{868 + n}\n" for n in range(1, 40))).encode()
STORED = (Path(__file__).parent / "lab_links_v1.txt").read_text().split()


def at_work(content=None, **more):
    session = upload(opened(), content or saved(table()))
    session.change(CHOSEN | TUNED | {"view": "tune", "across": "ridge"} | more)
    return session


@pytest.mark.parametrize(
    "detour",
    [
        {"learner": "linear", "tail_fraction": 0.5},
        {"risk": "tilt", "bandwidth": 1},
        {"table": "penguins", "max_points": 10},
        {"table": "engel", "learner": "huber", "split": "shuffled"},
        {"target": "y", "features": ["unused"]},
        {"task": "classification"},
        {"training": "steps", "step_size": 0.01},
        {"view": "data"},
        {"view": "stream"},
        {"reading": {"header": 3}},
        {"reading": {"encoding": "no such codec"}},
    ],
    ids=str,
)
def test_looking_elsewhere_and_coming_back_loses_nothing(detour):
    session = at_work()
    session.pin_to(session.settings)
    before, scores = dict(session.settings), session.picture().scores
    session.change(detour)
    first = next(iter(detour))
    session.change({first: before[first]})
    assert (session.settings, session.picture().scores) == (before, scores)
    assert session.pin


def test_tuned_sliders_stay_when_a_feature_is_added_and_untouched_ones_follow_the_data():
    more = {"view": "data", "features": ["x", "unused", "y"]}
    tuned, untouched = at_work(), at_work()
    untouched.apply_preset("Starting settings")
    sliders = {name: tuned.settings[name] for name in tuned.run.recipe.names}
    for session in tuned, untouched:
        session.change(more)
        session.change({"view": "tune"})
    assert sliders.items() <= tuned.settings.items()
    assert {name: untouched.lesson.defaults[name] for name in sliders}.items() <= (
        untouched.settings.items()
    )
    assert untouched.settings["bandwidth"] != at_work().lesson.defaults["bandwidth"]


def test_presets_and_reset_change_only_the_learners_sliders():
    session = at_work(sweep_values=4, shift=1)
    sliders = session.run.recipe.names
    rest = {name: value for name, value in session.settings.items() if name not in sliders}
    for preset in session.presets:
        session.apply_preset(preset)
        assert rest.items() <= session.settings.items()
    session.reset()
    assert session.settings == rest | {name: session.lesson.defaults[name] for name in sliders}


def test_results_outlast_every_change_that_they_do_not_depend_on():
    session = at_work()
    tested = finished(session, "test").scores
    swept = finished(session, "sweep", **SMALL_SWEEP).sentence
    finished(session, "sweep", across="max_points")
    finished(session, "stream", shift=1, forgetting_rate=0.1)
    session.change({"table": "engel"})
    session.change({"table": "file:table.csv", "view": "test"})
    assert session.picture().scores == tested
    session.change({"view": "sweep", "across": "ridge"})
    assert session.picture().sentence == swept


def test_another_file_of_the_same_name_keeps_the_settings_but_not_the_results():
    session = at_work()
    finished(session, "test")
    upload(session, saved(table(200).assign(extra=np.arange(200) % 7)))
    assert (CHOSEN | TUNED).items() <= session.settings.items()
    assert not session.picture().scores


@pytest.mark.parametrize("name", ["table.csv", "table (1).csv"])
@pytest.mark.parametrize("view", ["data", "tune"])
def test_after_a_reload_the_same_file_brings_everything_back(name, view):
    content = saved(table(), sep=";", decimal=",")
    session = at_work(content, reading={"decimal": ",", "missing": [-999]})
    before, scores = dict(session.settings), session.picture().scores
    session.change({"view": view})

    session = reloaded(reloaded(session))
    assert "table.csv cannot travel in a link" in session.picture().notice
    assert session.picture().panels["import"]
    upload(session, content, name).change({"view": "tune"})
    assert session.settings == before | {"table": f"file:{name}"}
    assert session.picture().scores == scores


def test_an_unrelated_upload_after_a_reload_inherits_nothing():
    session = upload(reloaded(at_work(reading={"decimal": "."})), POINTS, "other.tsv")
    assert (session.settings["reading"], session.settings["split"]) == ({}, "shuffled")
    upload(session, saved(table()))
    assert (CHOSEN | TUNED).items() <= session.settings.items()


@pytest.mark.parametrize("second", ["comma.tsv", "point.tsv"])
def test_import_options_belong_to_their_file_alone(second):
    session = upload(opened(), AMBIGUOUS, "comma.tsv")
    session.change({"reading": {"decimal": ","}})
    assert importer(session)["cells"][0] == ["1", "1.101"]
    assert importer(upload(session, POINTS, second))["cells"][0] == ["1", "6.869"]
    if second != "comma.tsv":
        session.change({"table": "file:comma.tsv"})
        assert importer(session)["cells"][0] == ["1", "1.101"]


@pytest.mark.parametrize(
    "content", [b"", b"a,b\n1,2\n3,5\n", b"a\n1\n2\n", b"\x80\x04\x95\x00\x01"]
)
def test_a_file_that_cannot_be_used_says_why_and_leaves_the_work_alone(content):
    session = at_work()
    before = dict(session.settings)
    assert finished(upload(session, content, "bad.csv"), "tune").notice
    session.change({"table": before["table"]})
    assert session.settings == before


def test_only_the_latest_files_are_held_but_every_files_settings_are():
    session = at_work()
    for number in range(3):
        upload(session, saved(table(20 + number)), f"{number}.csv")
    session.change({"table": "file:table.csv"})
    assert "Upload it" in session.picture().notice
    assert (CHOSEN | TUNED).items() <= upload(session, saved(table())).settings.items()


def test_a_missing_value_code_is_pointed_out_and_one_click_marks_it():
    frame = table(300).round(2)
    frame.loc[::25, "y"] = -999
    session = upload(opened(), saved(frame))
    (remedy,) = (r for note in importer(session)["notes"] for r in note["remedies"])
    assert finished(session, "tune").scores[2].value < 0.1
    assert finished(session, "tune", reading=remedy["options"]).scores[2].value > 0.8
    assert importer(session)["columns"][-1]["missing"] == 0.04


def test_a_file_loads_even_when_no_target_can_be_guessed():
    frame = pd.DataFrame({"x": np.arange(60) % 9, "y": np.arange(60) % 9 * 2.5})
    frame = frame.where(np.arange(60)[:, None] % np.array([3, 3]) == 0).assign(status="ok")
    session = upload(opened(view="tune"), saved(frame))
    assert "Choose a target" in session.picture().notice
    assert len(importer(session)["columns"]) == 3
    assert finished(session, "tune", target="y").scores[0].value is not None


def test_the_data_view_fits_nothing_and_first_draws_without_scikit_learn():
    code = f"""
import sys
from riskviz import lessons
lab, settings = lessons.load("lab", ("t.csv", {saved(table(30))!r}), step_size=0.1)
view = lab.view(settings)
assert view.draw(view.run(settings), 0).panels["import"].content["cells"]
assert not any(name.startswith(("sklearn", "riskviz.estimators")) for name in sys.modules)
list(view.study.run(view.run(settings)))
assert "riskviz.estimators" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", code], check=True)


def test_a_link_carries_every_choice():
    session = opened(table="penguins", target="body_mass_g", learner="linear", across="ridge")
    session.change({"view": "sweep", "ridge": 0.02})
    assert reloaded(session).settings == session.settings


@pytest.mark.parametrize("link", STORED, ids=range(len(STORED)))
def test_released_links_open_whole_and_mean_what_they_meant(link):
    fields = dict(parse_qsl(link))
    session, problems = links.read(link)
    assert not problems
    if fields["table"] == "yours":
        rows = np.arange(60.0)
        frame = pd.DataFrame({"x": rows % 7, "z": rows % 5, "y": rows % 7 * 2 + rows % 3})
        upload(session, saved(frame, sep=";", decimal=","))
        assert session.settings["reading"] == {"decimal": fields.pop("decimal")}
        del fields["table"]
    for name in fields.keys() & session.settings.keys():
        assert session.lesson.declared[name].encode(session.settings[name]) == fields[name]
    assert session.settings["risk"] == ("cvar" if fields["learner"] == "linear" else "semivariance")
    assert session.settings["shift"] == session.settings["forgetting_rate"] == 0
    assert not session.picture().notice
    json.dumps(session.settings)


def test_naming_a_risks_setting_chooses_that_risk():
    assert lessons.load("lab")[1]["risk"] == "cvar"
    assert lessons.load("lab", risk_weight=0.3)[1]["risk"] == "semivariance"
    with pytest.raises(ValueError, match="'tilt' is not one of the settings"):
        lessons.load("lab", risk="cvar", tilt=0.3)
    with pytest.raises(ValueError, match="step_size must be a number"):
        lessons.load("lab", step_size=-1)


def test_an_own_table_is_offered_only_to_its_page_and_goes_with_it():
    session = opened(table(), learner="linear")
    finished(session, "sweep", **SMALL_SWEEP)
    frame = weakref.ref(session.run.dataset.source.frame)
    session.change({"table": "engel"})
    assert "yours" in session.lesson.declared["table"].options
    assert "yours" not in lessons.load("lab")[0].declared["table"].options
    del session
    gc.collect()
    assert frame() is None
