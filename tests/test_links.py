from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from riskviz import lessons
from riskviz.ui import links, scene
from riskviz.ui.session import Session


def drawn(session):
    picture, words = scene.compose(session)
    return words, {name: scene.pack(panel) for name, panel in picture.panels.items()}


@pytest.mark.parametrize("name", lessons.catalogue())
def test_a_link_to_any_view_holds_every_setting_and_gives_the_same_picture(name):
    session = Session(*lessons.load(name))
    for view in session.lesson.views:
        session.change(
            {"view": view.name, **list(session.presets.values())[-1]} | {"view": view.name}
        )
        session.seek(view.frames // 2)
        link = links.write(session)
        again, problems = links.read(link)
        assert problems == []
        assert all(f"&{setting}=" in link for setting in session.settings)
        assert drawn(again) == drawn(session)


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
    assert drawn(again) == drawn(session)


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
        "v=2",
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


@pytest.mark.parametrize("link", Path(__file__).with_name("links_v1.txt").read_text().split())
def test_links_written_in_format_1_open_whole(link):
    session, problems = links.read(link)
    assert problems == []
    assert set(link.split("&")[1:]) <= set(links.write(session).split("&"))
