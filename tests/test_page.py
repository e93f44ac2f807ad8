"""The page's messages and scenes, without a browser."""

import base64
import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest

import riskviz
from riskviz import lessons
from riskviz.course.chapters import chapter
from riskviz.lessons.kit import Figure
from riskviz.lessons.kit.parameters import MAX_POINTS
from riskviz.ui import scene
from riskviz.ui.session import Session
from riskviz.ui.upload import IncomingFile
from riskviz.ui.visit import Visit, opening
from tests.driving import wait_until


class Visitor:
    """Does what the page's script does: asks, and lays each reply over its scene."""

    def __init__(self, query="", session=None):
        self.scene, self.asked = {}, 0
        self.visit = Visit(self._hear, session)
        self.do("hello", query=query)

    def _hear(self, reply):
        reply = json.loads(json.dumps(reply, allow_nan=False))
        if "answers" in reply or "missed" in reply:
            self.reply = reply
        scene = self.scene | reply.get("scene", {})
        panels = scene["panels"].items()
        scene["panels"] = {n: self.scene["panels"][n] if p == "same" else p for n, p in panels}
        self.scene = scene

    def do(self, what, **details):
        self.asked += 1
        self.visit.receive({"do": what, "id": self.asked, **details})
        return self.reply

    def change(self, **settings):
        return self.do("change", settings=settings)

    def download(self, **wanted):
        return base64.b64decode(self.do("download", **wanted)["content"])

    @property
    def session(self):
        return self.visit.place.session

    def control(self, name):
        return next(control for control in self.scene["controls"] if control["name"] == name)


@pytest.fixture
def visitor():
    return Visitor("lesson=regions")


@pytest.mark.parametrize("query", ["lesson=regions&seed=2&pin=1", "lesson=outliers&view=runs"])
def test_the_opening_is_the_scene_that_the_kernel_then_sends(query):
    first = json.loads(json.dumps(opening(query), allow_nan=False))["scene"]
    visitor = Visitor(first["query"])
    assert visitor.reply["scene"] == first
    visitor.do("go", lesson="tails")  # which stops the study


def test_a_change_retrains_and_reset_brings_it_back(visitor):
    before = visitor.scene
    visitor.change(step_size=0.0777)
    slider = visitor.control("step_size")
    assert (slider["label"], slider["text"]) == ("α step size", "0.0777")
    assert [0.0777, "0.0777"] in slider["options"]
    assert visitor.scene["scores"] != before["scores"]
    visitor.do("reset")
    assert visitor.scene == before


@pytest.mark.parametrize("bad", [-4, 0.5, "many", "", None])
def test_a_bad_value_is_named_and_changes_nothing(visitor, bad):
    reply = visitor.change(seed=bad)
    assert "seed must be a whole number" in reply["message"]
    assert reply["scene"] == {}


def test_scrubbing_does_not_retrain_and_sends_only_what_changed(visitor):
    run = visitor.session.run
    assert {"panels", "frame"} <= set(visitor.do("seek", frame=3)["scene"])
    assert "controls" not in visitor.reply["scene"]
    assert visitor.do("seek", frame=3)["scene"] == {}
    assert visitor.session.run is run


def test_a_check_tells_a_lost_question_from_a_lost_answer(visitor):
    visitor.do("poke", x=1, y=1)
    visitor.visit.receive({"do": "check", "id": visitor.asked})
    assert visitor.reply["whole"]
    assert visitor.reply["scene"]["points"] == 1
    assert visitor.do("check") == {"missed": visitor.asked}


def test_a_pin_shows_what_changed_in_settings_and_scores(visitor):
    before = visitor.scene["scores"]
    visitor.do("pin")
    visitor.change(seed=9)
    assert visitor.scene["pinned"] == ["seed 0 → 9"]
    assert [s["was"] for s in visitor.scene["scores"]] == [s["text"] for s in before]
    assert '"pinned"' in json.dumps(visitor.scene["panels"])


def test_a_click_on_a_plot_loads_the_same_settings_with_a_pin_as_without():
    picked = []
    for pin in ("", "&pin=1"):
        visitor = Visitor(f"lesson=convergence&view=frontier{pin}")
        name, panel = next(item for item in visitor.scene["panels"].items() if item[1].get("pick"))
        trace = next(i for i, t in enumerate(panel["spec"]["data"]) if "click" in t["name"])
        visitor.do("pick", panel=name, trace=trace, point=0)
        picked.append(visitor.session.settings)
    assert picked[0] == picked[1] != lessons.load("convergence", view="frontier")[1]


def test_an_unexpected_error_reaches_the_page_and_the_next_move_recovers():
    session = Session.shown("regions")
    real = session.view.run
    fragile = replace(session.view, run=lambda s: 1 / 0 if s["seed"] == 1 else real(s))
    session.lesson = replace(session.lesson, views=[fragile])
    visitor = Visitor(session=session)
    assert "ZeroDivisionError" in visitor.change(seed=1)["message"]
    assert "seed=2" in visitor.change(seed=2)["scene"]["query"]


def test_points_are_limited_and_count_only_where_they_are_used(visitor):
    visitor.change(points=[[1, 1, 0]] * MAX_POINTS)
    assert str(MAX_POINTS) in visitor.do("poke", x=1.0, y=1.0)["message"]
    visitor.do("undo")
    assert visitor.scene["points"] == MAX_POINTS - 1
    without = next(view for view in visitor.session.lesson.views if not view.poke)
    visitor.do("go", lesson="regions", view=without.name)
    assert visitor.scene["points"] == 0
    visitor.do("go", lesson="tails")


def test_a_study_follows_the_main_plot_and_never_shows_outdated_numbers():
    visitor = Visitor("lesson=outliers&view=runs")
    first = visitor.scene
    assert first["study"]["running"]
    wait_until(lambda: not visitor.scene["study"]["running"])
    done = visitor.scene
    assert set(done["panels"]) > set(first["panels"])
    assert set(visitor.change(seed=1)["scene"]["panels"]) == set(first["panels"])
    visitor.change(seed=0)
    assert visitor.scene == done


def test_next_leads_through_every_view_of_every_lesson():
    visitor, visited = Visitor("lesson=tails"), ["tails/tail"]
    while following := visitor.scene["next"]:
        assert "message" not in visitor.do("go", **following)
        visited.append(visitor.scene["key"])
    course = [lessons.load(name)[0] for name in lessons.catalogue()]
    assert visited == [f"{lesson.name}/{view.name}" for lesson in course for view in lesson.views]


def test_next_starts_a_lesson_at_its_first_view_even_after_a_visit():
    visitor = Visitor("lesson=convergence&view=frontier")
    visitor.do("go", lesson="tails", view=lessons.load("tails")[0].views[-1].name)
    visitor.do("go", **visitor.scene["next"])
    assert visitor.scene["key"] == "convergence/rate"


def test_the_labs_chapter_leads_through_the_readers_own_table_and_settings():
    visitor = Visitor("v=2&lesson=lab&chapter=1&section=1")
    visitor.change(table="engel")
    visitor.do("go", lesson="lab", view="tune")
    visitor.change(tail_fraction=0.25)
    for section, view in (3, "sweep"), (4, "test"), (None, "test"):
        visitor.do("read", section=section)
        settings = visitor.session.settings
        assert [settings[n] for n in ("view", "table", "tail_fraction")] == [view, "engel", 0.25]


@pytest.mark.parametrize("name", [name for name in lessons.catalogue() if name != "lab"])
def test_the_figure_follows_the_chapter_and_leaves_the_readers_own_work(name):
    visitor = Visitor(f"lesson={name}&seed=8&pin=1")
    own = visitor.scene
    for number, section in enumerate(chapter(visitor.session.lesson)):
        assert "message" not in visitor.do("read", section=number)
        if section.figure is not None:
            assert visitor.session.settings == Session.shown(name, **section.figure).settings
    assert "chapter" not in visitor.change(seed=5)["scene"]
    assert opening(visitor.scene["query"])["scene"]["query"] == visitor.scene["query"]
    visitor.do("read", section=None)
    assert visitor.scene == own


def test_a_verdict_comes_only_after_a_guess_and_only_with_its_run():
    lesson, _ = lessons.load("tails")
    view = next(view for view in lesson.views if view.predictions)
    prediction, visitor = view.predictions[0], Visitor(f"lesson=tails&view={view.name}&seed=4")
    assert visitor.scene["predictions"][0]["right"] is None
    visitor.do("predict", index=0, answer=next(iter(prediction.answers)))
    settings = lessons.load("tails", view=view.name, **prediction.settings)[1]
    assert visitor.session.settings == settings
    assert visitor.scene["predictions"][0]["right"] == prediction.verdict(view.run(settings))[0]
    visitor.change(seed=4)
    assert visitor.scene["predictions"][0]["right"] is None


def test_the_downloaded_python_draws_the_same_frame_and_pin(monkeypatch):
    visitor = Visitor("lesson=kernels&view=step&frame=10&seed=4&pin=1&pin.step_size=0.1")
    script, shown = visitor.download().decode(), []
    monkeypatch.setattr("plotly.graph_objects.Figure.show", lambda figure: shown.append(figure))
    exec(script, {})
    panels = [p for p in visitor.session.picture().panels.values() if isinstance(p, Figure)]
    for figure, panel in zip(shown, panels, strict=True):
        for theirs, ours in zip(figure.data, panel.traces, strict=True):
            np.testing.assert_array_equal(theirs.y, ours["y"])

    exec(script.partition("for figure")[0].replace("riskviz.figures", "riskviz.show"), names := {})
    assert scene.compose(names["figures"].visit.place.session) == scene.compose(visitor.session)


def test_show_names_a_bad_frame_or_pin():
    with pytest.raises(ValueError, match="frame must be"):
        riskviz.show("regions", frame=10_000)
    with pytest.raises(ValueError, match="ridge must be"):
        riskviz.show("regions", pin={"ridge": -1})
    assert riskviz.show("regions", seed=3).settings["seed"] == 3


def test_a_figures_csv_is_marked_for_excel_and_lists_the_pin():
    visitor = Visitor("lesson=convergence&pin=1&pin.seed=1")
    content = visitor.download(panel=next(iter(visitor.scene["panels"])))
    assert content.startswith(b"\xef\xbb\xbfseries,")
    series = {row[0] for row in csv.reader(io.StringIO(content.decode("utf-8-sig")))}
    assert any(name.startswith("pinned ") for name in series)


def test_an_upload_is_whole_or_refused():
    upload = IncomingFile()
    assert upload.add(0, 4, b"ab") is None
    assert upload.add(2, 4, b"cd") == b"abcd"
    with pytest.raises(ValueError, match="did not arrive"):
        upload.add(2, 4, b"cd")
    with pytest.raises(ValueError, match="limit"):
        upload.add(0, 10**12, b"")


def test_back_keeps_an_uploaded_table_and_what_was_tuned_on_it():
    table = ("x,y\n" + "".join(f"{i},{i * i % 17}.5\n" for i in range(80))).encode()
    visitor, piece = Visitor("lesson=lab"), base64.b64encode(table).decode()
    assert "message" not in visitor.do(
        "upload", name="a.csv", start=0, size=len(table), piece=piece
    )
    visitor.do("go", lesson="lab", view="tune")
    visitor.change(ridge=0.01)
    tuned = visitor.scene
    for elsewhere in ({"lesson": "tails"}, {"lesson": "lab", "view": "data"}):
        visitor.do("go", **elsewhere)
        assert visitor.do("open", query=tuned["query"])["message"] == ""
        assert visitor.scene == tuned


def test_a_page_with_no_opening_still_names_a_bad_value():
    assert "ridge must be" in Visitor("lesson=regions&ridge=oops").reply["message"]
