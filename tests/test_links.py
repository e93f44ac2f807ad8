from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskviz import lessons
from riskviz.ui import links, scene
from riskviz.ui.session import Session

STORED = Path(__file__).with_name("links_v1.txt").read_text().split()


@pytest.mark.parametrize("name", lessons.catalogue())
def test_a_link_to_any_view_holds_every_setting_and_gives_the_same_picture(name):
    session = Session(*lessons.load(name))
    for view in session.lesson.views:
        session.change({"view": view.name})
        session.apply_preset(list(session.presets)[-1])
        session.seek(view.frames // 2)
        link = links.write(session)
        again, problems = links.read(link)
        assert problems == []
        assert link.startswith("v=2&")
        assert all(f"&{setting}=" in link for setting in session.settings)
        assert scene.compose(again) == scene.compose(session)


def test_points_pin_and_chosen_controls_travel():
    session = Session(*lessons.load("regions", seed=7), only=["step_size"])
    session.pin_to(session.settings)
    session.change({"step_size": 0.123456789})
    session.poke(1.5, -2.25)
    again, problems = links.read(links.write(session))
    assert problems == []
    assert again.settings["points"] == ((1.5, -2.25, 0),)
    assert (again.settings, again.only) == (session.settings, ["step_size"])
    assert again.pin.settings == session.pin.settings
    assert scene.compose(again) == scene.compose(session)


@pytest.mark.parametrize(
    "bad",
    [
        "step_size=nan",
        "step_size=-1",
        "step_size=",
        "ridge=1e999",
        "view=x",
        "points=[[1]]",
        "frame=1e9",
        "colour=red",
        "v=3",
        "only=nothing",
    ],
)
def test_a_bad_value_is_named_and_the_rest_loads(bad):
    session, (problem,) = links.read(f"lesson=regions&{bad}&seed=5")
    assert bad.partition("=")[0] in problem
    assert session.settings == lessons.load("regions", seed=5)[1]


def test_an_unknown_lesson_is_named():
    session, (problem,) = links.read("lesson=nope")
    assert "nope" in problem
    assert session.lesson.name == links.OPENING_LESSON


def test_a_token_is_neither_copied_nor_complained_about():
    session, problems = links.read("?token=secret&lesson=regions")
    assert problems == []
    assert "secret" not in links.write(session)


@settings(derandomize=True, max_examples=40, deadline=None, database=None)
@given(st.sampled_from(["seed", "points", "frame", "only", "pin.seed", "view"]), st.text())
def test_no_text_breaks_a_link(key, text):
    session, _ = links.read(f"lesson=outliers&pin=1&{key}={text}")
    assert session.picture().sentence


@pytest.mark.parametrize("link", STORED, ids=lambda link: "-".join(link.split("&")[1:3]))
def test_links_written_in_format_1_open_whole(link):
    """What the lessons' migrations change, their own tests check. All else must be as stored."""
    session, problems = links.read(link)
    assert problems == []
    stored, written = links.fields_of(link), links.fields_of(links.write(session))
    assert {"pin", "only"} & stored.keys() <= written.keys()
    migrated = session.lesson.migrate({k: v for k, v in stored.items() if "pin" not in k})
    kept = {k: v for k, v in migrated.items() if v == stored.get(k) and k in written}
    assert {k for k, text in kept.items() if written[k] != text} <= {"v", "view"}
    assert migrated["view"] in (session.view.name, *session.view.formerly)
    assert "seed" in kept
    assert bool(session.pinned) == any(key.startswith("pin.") for key in stored)


@pytest.mark.parametrize(
    "link",
    [
        "lesson=regions&step_size=0.1",
        "v=1&lesson=outliers&view=fit&seed=3&only=risk_weight,loss",
        "lesson=outliers&view=fit&loss=squared&points=[[0.5,7,0]]",
        "lesson=kernels&view=step&frame=10",
        "tail_fraction=0.1&threshold_step=0.001",
    ],
)
def test_links_written_by_hand_for_format_1_open_whole(link):
    assert links.read(link)[1] == []


def test_a_lab_link_may_name_a_slider_that_its_view_does_not_have_yet():
    session, problems = links.read("v=2&lesson=lab&view=data&only=view,step_size")
    assert (session.only, problems) == (["view", "step_size"], [])
