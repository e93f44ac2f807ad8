"""The dashboard's controls, plots and tools, driven as a visitor would."""

import csv
import io

from playwright.sync_api import expect

from riskviz import lessons
from tests import driving
from tests.browser.steps import (
    download,
    fields,
    plotted,
    press,
    scene,
    serious_findings,
    slider,
    type_in,
    value_box,
    wait_for,
)
from tests.driving import choose, move_every_slider, open_page, settle

MARKS_NOW_AND_AFTER_A_FULL_REDRAW = """async () => {
  const plots = [...document.querySelectorAll(".js-plotly-plot")];
  const marks = () => plots.flatMap((plot) => [...plot.querySelectorAll(".mlayer :not(g)")].map(
    (mark) => [...["d", "transform", "x", "y", "href"].map((name) => mark.getAttribute(name)),
      ...["fill", "stroke", "opacity"].map((name) => mark.style[name]), mark.textContent].join()));
  const now = marks();
  for (const plot of plots) await Plotly.redraw(plot);
  return [now, marks()];
}"""


def test_every_view_fits_a_laptop_and_every_slider_changes_what_is_plotted(page, server):
    open_page(page, f"{server.url}?lesson=tails")
    root = page.locator(".rv-page")
    for place, name in enumerate(lessons.catalogue()):
        choose(page, "lessons", place, f"{name}/")
        moved = set()
        for index, view in enumerate(driving.views_of(name)):
            choose(page, "views", index, f"{name}/{view.name}")
            settle(page)
            assert driving.overflowing(root) == [], (name, view.name)
            moved |= move_every_slider(page, root, skip=moved)
            assert not page.locator(".rv-toast").is_visible()
            if view.frames > 1:
                page.get_by_label("Training time").fill(str(view.frames // 2))
                page.wait_for_function("n => drawn.scene.frame === n", arg=view.frames // 2)
            quick, full = page.evaluate(MARKS_NOW_AND_AFTER_A_FULL_REDRAW)
            assert quick == full, (name, view.name)
        assert moved == driving.sliders_of(name)


def test_a_drag_repaints_at_once_and_a_typed_value_retrains_or_is_refused(page, server):
    open_page(page, f"{server.url}?lesson=regions")
    opened, shown = plotted(page), value_box(page, "risk_weight").input_value()
    slider(page, "step_size").hover()
    page.mouse.down()
    box = slider(page, "step_size").bounding_box()
    page.mouse.move(box["x"] + 50, box["y"], steps=4)
    page.wait_for_function("before => plotted() !== before", arg=opened)
    page.mouse.up()

    for text in ("1", "0.123"):  # a stop, and a value between two
        before = plotted(page)
        type_in(page, "risk_weight", text)
        wait_for(page, risk_weight=text)
        assert plotted(page) != before
        assert slider(page, "risk_weight").get_attribute("aria-valuetext") == text
    for text in ("-1", "many", ""):
        type_in(page, "risk_weight", text)
        page.locator(".rv-toast").get_by_text("risk_weight must be").wait_for()
        expect(value_box(page, "risk_weight")).to_have_value("0.123")
    press(page, "Reset")
    page.wait_for_function("opened => plotted() === opened", arg=opened)
    assert value_box(page, "risk_weight").input_value() == shown


def test_points_pin_and_frame_travel_in_the_address_and_the_copied_link(page, server):
    page.context.grant_permissions(["clipboard-read"])
    open_page(page, f"{server.url}?lesson=regions&token=secret&seed=2&ridge=oops")
    assert "ridge must be" in page.locator(".rv-toast").inner_text()
    press(page, "Pin")
    page.locator(".rv-clickable").click(position={"x": 200, "y": 100})
    page.locator(".rv-clickable").press("Enter")
    page.get_by_text("2 added").wait_for()
    press(page, "Step back")
    page.wait_for_url("**frame=*")
    before = plotted(page)

    page.get_by_text("Share", exact=True).click()
    press(page, "Copy link")
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    assert "secret" not in page.url
    assert fields(page.url)["seed"] == "2"
    for box in page.locator(".rv-share").get_by_role("checkbox").all()[1:]:
        box.set_checked(box.get_attribute("value") == "bandwidth")
    open_page(page, page.get_by_label("Link to this page").input_value())
    assert plotted(page) == before
    assert [control["name"] for control in scene(page)["controls"]] == ["bandwidth"]
    assert page.locator(".rv-views button").count() == len(driving.views_of("regions"))


def test_back_gives_the_last_lesson_as_it_was_and_a_view_keeps_its_pin(page, server):
    open_page(page, f"{server.url}?lesson=regions&theme=dark")
    press(page, "Pin")
    type_in(page, "bandwidth", "0.5")
    page.locator(".rv-clickable").press("Enter")
    press(page, "Step back")
    page.wait_for_url("**frame=*")
    left = scene(page)["query"], plotted(page)

    choose(page, "lessons", 0, "tails/")
    page.go_back()
    wait_for(page, lesson="regions")
    assert (scene(page)["query"], plotted(page)) == left
    page.go_forward()
    wait_for(page, lesson="tails")
    page.go_back()
    wait_for(page, lesson="regions")

    views = driving.views_of("regions")
    index = next(i for i, view in enumerate(views) if not view.poke)
    choose(page, "views", index, f"regions/{views[index].name}")
    assert not page.get_by_text("1 added").is_visible()
    choose(page, "views", 0, "regions/regions")
    assert "→ 0.5" in page.locator(".rv-changes").inner_text()

    page.wait_for_url("**view=regions*")
    page.reload()
    wait_for(page, bandwidth=0.5)
    assert page.evaluate("document.documentElement.dataset.rvTheme") == "dark"


def test_back_and_forward_are_right_however_soon_they_are_pressed(page, server):
    open_page(page, f"{server.url}?lesson=regions")
    page.evaluate("() => { window.setTimeout = () => 0 }")  # nothing that was put off gets done
    choose(page, "lessons", 0, "tails/")
    assert fields(page.evaluate("location.href"))["lesson"] == "tails"
    for press_it, lesson in [(page.go_back, "regions"), (page.go_forward, "tails")] * 2:
        press_it()
        wait_for(page, lesson=lesson)


def test_a_link_that_hides_controls_resets_to_itself_even_after_a_reload(page, server):
    open_page(page, f"{server.url}?lesson=regions&ridge=0.01&seed=3&frame=9&only=ridge")
    opened = scene(page)["query"]
    type_in(page, "ridge", "0.02")
    press(page, "Step forward")
    page.wait_for_url("**frame=10*")
    page.reload()
    wait_for(page, ridge=0.02, frame=10)
    press(page, "Reset")
    wait_for(page, ridge=0.01, frame=9)
    assert scene(page)["query"] == opened


def test_play_and_downloads(page, server):
    open_page(page, f"{server.url}?lesson=kernels&view=step&frame=10&pin=1&pin.seed=6")
    script = download(page, "Python").decode()
    assert "frame=10," in script
    assert "pin={'seed': 6}," in script
    for name, start in [("SVG", b"<svg"), ("PNG", b"\x89PNG"), ("CSV", b"\xef\xbb\xbfseries,")]:
        page.locator(".rv-cell summary").first.click()
        content = download(page, name)
        assert content.startswith(start)
        assert page.locator(".rv-menu[open]").count() == 0
    _, *rows = csv.reader(io.StringIO(content.decode("utf-8-sig")))
    traces = page.evaluate("document.querySelector('.js-plotly-plot').data.map((t) => [...t.y])")
    assert [float(row[2]) for row in rows if row[0] == rows[-1][0]] in traces

    page.locator(".rv-cell summary").first.click()
    page.locator(".rv-question h2").click(position={"x": 2, "y": 2})
    assert page.locator(".rv-menu[open]").count() == 0

    press(page, "Play")
    page.wait_for_function("drawn.scene.frame === 13")
    press(page, "Pause")
    assert 13 <= scene(page)["frame"] < scene(page)["frames"] - 1


def test_a_sweep_runs_at_a_click_and_a_click_on_a_cell_loads_its_settings(page, server):
    open_page(page, f"{server.url}?lesson=lab&view=sweep&learner=linear")
    page.locator(".rv-study button").click()
    page.wait_for_function("drawn.scene.study.total && !drawn.scene.study.running")
    query = scene(page)["query"]
    page.locator(".rv-clickable").first.click(position={"x": 90, "y": 30})
    page.wait_for_function("query => drawn.scene.query !== query", arg=query)
    assert page.evaluate("drawn.scene.study.done === drawn.scene.study.total")


def test_both_themes_pass_axe(page, server):
    open_page(page, f"{server.url}?lesson=regions&pin=1")
    page.locator(".rv-answers button").first.click()
    page.locator(".rv-verdict b").wait_for()
    assert serious_findings(page) == []
    press(page, "Switch between light and dark")
    page.get_by_role("button", name="Challenges").click()
    page.get_by_text("Share", exact=True).click()
    assert serious_findings(page) == []
    press(page, "Read")
    wait_for(page, chapter=1)
    assert serious_findings(page) == []
