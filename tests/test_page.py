"""The page's widgets and messages, without a browser."""

import csv
import io
import json
from dataclasses import replace

import numpy as np
import pytest
from ipywidgets.widgets.widget import _instances as open_widgets

import riskviz
from riskviz.lessons.kit import Figure, marks
from riskviz.lessons.kit.parameters import MAX_POINTS
from riskviz.ui import downloads, links
from riskviz.ui.page import Page
from riskviz.ui.upload import Upload
from tests.driving import wait_until


class Visitor:
    def __init__(self, page, query=""):
        self.page, self.received = page, []
        page.stage.send = lambda message, buffers=(): self.received.append((message, buffers))
        self.do("hello", query=query)

    def do(self, what, buffers=(), **details):
        self.page.stage._handle_custom_msg({"do": what, **details}, buffers)

    def last(self, kind):
        return next(message[kind] for message, _ in reversed(self.received) if kind in message)

    def downloaded(self):
        return next(
            b[0] for message, b in reversed(self.received) if "download" in message
        ).decode()


@pytest.fixture
def visitor():
    return Visitor(riskviz.show("regions"))


def test_a_slider_retrains_and_reset_brings_it_back(visitor):
    slider, before = visitor.page.controls.by_name["step_size"], visitor.last("scene")
    assert slider.description == "α step size"
    start, slider.index = slider.value, slider.index + 2
    assert visitor.page.settings["step_size"] == slider.value != start
    assert visitor.last("scene")["scores"] != before["scores"]
    visitor.page.controls.children[-1].children[-1].click()
    assert slider.value == start
    assert visitor.last("scene")["scores"] == before["scores"]


def test_a_value_between_stops_is_kept_exactly():
    page = riskviz.show("regions", step_size=0.0777)
    assert page.controls.by_name["step_size"].value == page.settings["step_size"] == 0.0777


def test_scrubbing_does_not_retrain_and_unchanged_panels_are_not_resent(visitor):
    run = visitor.page.session.run
    visitor.do("seek", frame=3)
    assert visitor.last("scene")["panels"]
    visitor.do("seek", frame=3)
    assert visitor.last("scene")["panels"] == []
    assert visitor.page.session.run is run


def test_a_pin_shows_what_changed_in_settings_and_scores(visitor):
    before = visitor.last("scene")["scores"]
    visitor.do("pin")
    visitor.page.controls.by_name["seed"].value = 9
    scene = visitor.last("scene")
    assert scene["pinned"] == ["seed 0 → 9"]
    assert [was for _, _, was in scene["scores"]] == [text for _, text, _ in before]
    assert any('"pinned"' in text for _, text, _ in scene["panels"])


def test_a_click_on_a_plot_loads_the_same_settings_with_a_pin_as_without():
    picked = []
    for pinned in (False, True):
        visitor = Visitor(riskviz.show("convergence", view="frontier"))
        if pinned:
            visitor.do("pin")
        panel, text, _ = next(p for p in visitor.last("scene")["panels"] if '"pick": true' in p[1])
        names = [trace["name"] for trace in json.loads(text)["spec"]["data"]]
        trace = next(i for i, name in enumerate(names) if "click" in name)
        visitor.do("pick", panel=panel, trace=trace, point=0)
        picked.append(visitor.page.settings)
    assert picked[0] == picked[1] != riskviz.show("convergence", view="frontier").settings


def test_a_bad_seed_is_named_and_changes_nothing(visitor):
    seed = visitor.page.controls.by_name["seed"]
    seed.value = -4
    assert "seed must be a whole number" in visitor.last("message")
    assert seed.value == visitor.page.settings["seed"] == 0


def test_an_unexpected_error_reaches_the_page_and_the_next_move_recovers():
    session = riskviz.show("regions").session
    real = session.view.run
    fragile = replace(session.view, run=lambda s: 1 / 0 if s["seed"] == 1 else real(s))
    session.lesson = replace(session.lesson, views=[fragile])
    visitor = Visitor(Page(session))
    visitor.page.controls.by_name["seed"].value = 1
    assert "ZeroDivisionError" in visitor.last("message")
    visitor.page.controls.by_name["seed"].value = 2
    assert "seed=2" in visitor.last("scene")["query"]


def test_points_are_added_undone_cleared_and_limited(visitor):
    for _ in range(MAX_POINTS + 1):
        visitor.do("poke", x=1.0, y=1.0)
    assert str(MAX_POINTS) in visitor.last("message")
    visitor.do("undo")
    assert visitor.last("scene")["points"] == MAX_POINTS - 1
    visitor.do("clear")
    assert visitor.page.settings["points"] == ()


def test_a_study_follows_the_main_plot_and_never_shows_outdated_numbers():
    visitor = Visitor(riskviz.show("outliers", view="runs"))
    first = visitor.last("scene")
    assert first["study"]["running"]
    wait_until(lambda: not visitor.last("scene")["study"]["running"])
    assert set(visitor.last("scene")["present"]) > set(first["present"])
    visitor.page.controls.by_name["seed"].value = 1
    assert visitor.last("scene")["present"] == first["present"]
    wait_until(lambda: not visitor.last("scene")["study"]["running"])


def test_lessons_open_on_demand_keep_their_settings_and_leak_no_widgets():
    visitor = Visitor(riskviz.dashboard(), "?lesson=regions&seed=3")

    def tour():
        for name in ("outliers", "tails", "regions"):
            visitor.do("lesson", name=name)
            assert f"lesson={name}&" in visitor.last("scene")["query"]
        return len(open_widgets)

    assert tour() == tour()
    assert visitor.page.settings["seed"] == 3


def test_a_page_of_chosen_controls_resets_to_its_link():
    visitor = Visitor(riskviz.dashboard(), "lesson=regions&seed=3&only=ridge")
    controls, opened = visitor.page.controls, visitor.page.settings
    assert list(controls.by_name) == ["ridge"]
    controls.by_name["ridge"].index += 1
    controls.children[-1].children[-1].click()
    assert visitor.page.settings == opened


def test_the_downloaded_python_draws_the_same_figures(monkeypatch):
    visitor = Visitor(Page(links.read("lesson=regions&seed=4&points=[[1,2,3]]")[0]))
    visitor.do("python")
    shown = []
    monkeypatch.setattr("plotly.graph_objects.Figure.show", lambda figure: shown.append(figure))
    exec(visitor.downloaded(), {})
    for figure, panel in zip(shown, visitor.page.session.picture().panels.values(), strict=True):
        for theirs, ours in zip(figure.data, panel.traces, strict=True):
            np.testing.assert_array_equal(theirs.y, ours["y"])


def test_the_python_for_an_uploaded_table_reads_that_table(tmp_path, monkeypatch):
    table = ("x,y\n" + "".join(f"{i},{i * i % 17}\n" for i in range(60))).encode()
    (tmp_path / "it's mine.csv").write_bytes(table)
    visitor = Visitor(riskviz.show("lab", view="stream"))
    visitor.do("upload", [table], name="it's mine.csv", start=0, size=len(table))
    visitor.do("python")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("plotly.graph_objects.Figure.show", lambda figure: None)
    exec(visitor.downloaded(), names := {})
    for name, figure in names["figures"].items():
        drawn = visitor.page.session.picture().panels[name].traces[-1]["y"]
        np.testing.assert_array_equal(figure.data[-1].y, drawn)
    assert names["figures"]


def test_a_figures_csv_has_its_numbers_and_keeps_text_as_text():
    traces = [
        marks.line([1, 2], [-0.1, np.nan], "=1+1"),
        marks.shading([0, 1], [5], [[7, 8]], [(0, "#000"), (1, "#fff")], 0, 9),
    ]
    figure = Figure("", traces, marks.axis("<b>x</b>", 0, 1), marks.axis('a"b', 0, 1))
    assert list(csv.reader(io.StringIO(downloads.figure_csv(figure)))) == [
        ["series", "<b>x</b>", 'a"b', "value"],
        ["'=1+1", "1.0", "-0.1", ""],
        ["'=1+1", "2.0", "", ""],
        ["series 2", "0.0", "5.0", "7.0"],
        ["series 2", "1.0", "5.0", "8.0"],
    ]


def test_an_upload_is_whole_or_refused():
    upload = Upload()
    assert upload.add(0, 4, b"ab") is None
    assert upload.add(2, 4, b"cd") == b"abcd"
    with pytest.raises(ValueError, match="did not arrive"):
        upload.add(2, 4, b"cd")
    with pytest.raises(ValueError, match="limit"):
        upload.add(0, upload.limit + 1, b"")
