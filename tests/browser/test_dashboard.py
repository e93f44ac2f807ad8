"""The dashboard under Voila, driven as a visitor would."""

from urllib.parse import parse_qs, urlsplit

from axe_playwright_python.sync_playwright import Axe

from riskviz import lessons
from riskviz.ui.handout import handout
from tests import driving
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


def plotted(page):
    return page.evaluate("plotted()")


def click(page, name):
    count = page.evaluate("drawn.count")
    page.get_by_role("button", name=name, exact=True).click()
    page.wait_for_function("count => drawn.count > count", arg=count)


def download(page, name):
    with page.expect_download() as started:
        page.get_by_role("button", name=name, exact=True).click()
    return started.value.path().read_bytes()


def serious_findings(page):
    found = Axe().run(page).response["violations"]
    return [
        (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
    ]


def test_every_view_fits_a_laptop_and_every_slider_changes_what_is_plotted(page, server):
    open_page(page, server.url)
    for place, name in enumerate(lessons.catalogue()):
        lesson, _ = lessons.load(name)
        choose(page, "lessons", place, f"{name}/")
        moved = set()
        for index, view in enumerate(lesson.views):
            choose(page, "views", index, f"{name}/{view.name}")
            settle(page)
            assert page.evaluate(driving.OVERFLOWING) == [], (name, view.name)
            moved |= move_every_slider(page, page.locator(".rv-page"), skip=moved)
            assert not page.locator(".rv-toast").is_visible()
            if view.frames > 1:
                page.get_by_label("Training time").fill(str(view.frames // 2))
                page.wait_for_function("n => drawn.scene.frame === n", arg=view.frames // 2)
            quick, full = page.evaluate(MARKS_NOW_AND_AFTER_A_FULL_REDRAW)
            assert quick == full, (name, view.name)
        assert moved == driving.sliders_of(lesson)


def test_a_drag_repaints_before_the_button_is_released(page, server):
    open_page(page, f"{server.url}?lesson=regions")
    before = plotted(page)
    page.get_by_role("slider", name="α step size").hover()
    page.mouse.down()
    box = page.get_by_role("slider", name="α step size").bounding_box()
    page.mouse.move(box["x"] + 50, box["y"], steps=4)
    page.wait_for_function("before => plotted() !== before", arg=before)
    page.mouse.up()


def test_poke_pin_and_scrub_travel_in_the_address_and_the_copied_link(page, server):
    page.context.grant_permissions(["clipboard-read"])
    open_page(page, f"{server.url}?lesson=regions&token=secret&seed=2&ridge=oops")
    assert "ridge must be" in page.locator(".rv-toast").inner_text()
    page.get_by_role("button", name="Dismiss").click()
    click(page, "Pin")
    page.locator(".rv-clickable").click(position={"x": 200, "y": 100})
    page.locator(".rv-clickable").press("Enter")
    page.wait_for_function("drawn.scene.points === 2")
    click(page, "Step back")
    page.wait_for_url("**frame=*")
    before = plotted(page)

    page.get_by_text("Share", exact=True).click()
    page.get_by_role("button", name="Copy link").click()
    assert page.evaluate("navigator.clipboard.readText()") == page.url
    assert "secret" not in page.url
    assert parse_qs(urlsplit(page.url).query)["seed"] == ["2"]
    for box in page.get_by_role("checkbox").all():
        box.set_checked(box.get_attribute("value") == "bandwidth")
    open_page(page, page.get_by_label("Link to this page").input_value())
    assert plotted(page) == before
    assert page.locator(".rv-controls .widget-label").all_inner_texts() == ["c bandwidth"]


def test_play_downloads_and_a_lost_kernel(page, server):
    open_page(page, f"{server.url}?lesson=outliers&seed=6")
    final = plotted(page)
    click(page, "Play")
    page.wait_for_function("final => plotted() !== final", arg=final)
    page.get_by_role("button", name="Play").wait_for()
    page.wait_for_function("final => plotted() === final", arg=final)

    page.locator(".rv-cell summary").first.click()
    assert download(page, "SVG").startswith(b"<svg")
    assert download(page, "PNG").startswith(b"\x89PNG")
    assert download(page, "CSV").startswith(b"series,")
    assert b"seed=6" in download(page, "Python")

    kernel = page.evaluate("JSON.parse(window['jupyter-config-data'].textContent).kernelId")
    (process,) = server.kernels(kernel)
    process.kill()
    with page.expect_navigation():
        page.get_by_role("button", name="Restart with these settings").click()
    page.wait_for_function("final => plotted() === final", arg=final)


def test_both_themes_pass_axe_and_a_phone_needs_no_sideways_scroll(page, server):
    open_page(page, f"{server.url}?lesson=regions&pin=1")
    assert serious_findings(page) == []
    page.get_by_role("button", name="Switch between light and dark").click()
    page.get_by_text("Share", exact=True).click()
    assert serious_findings(page) == []
    choose(page, "lessons", list(lessons.catalogue()).index("lab"), "lab/")
    assert serious_findings(page) == []
    page.set_viewport_size(driving.PHONE)
    for place, name in enumerate(lessons.catalogue()):
        choose(page, "lessons", place, f"{name}/")
        assert page.evaluate("rendered_cells.scrollWidth") == driving.PHONE["width"], name


def test_uploads_keep_text_as_text_and_a_failed_one_changes_nothing(page, server, tmp_path):
    rows = "".join(f"{i};{i % 7},5;{2 * i + i % 7}\n" for i in range(200))
    (tmp_path / "mine.csv").write_text(f'<b>x</b>;=1+1;"a""b"\n{rows}')
    (tmp_path / "empty.csv").touch()
    open_page(page, f"{server.url}?lesson=lab")
    upload = page.locator("input[type=file]")
    upload.set_input_files(tmp_path / "mine.csv")
    page.locator(".rv-cell").get_by_text("<b>x</b>").first.wait_for()
    assert page.locator(".rv-page b", has_text="x").count() == 0

    before = plotted(page)
    with (tmp_path / "huge.csv").open("wb") as huge:
        huge.truncate(page.evaluate("drawn.scene.upload") + 1)
    for name, cause in [("huge.csv", "the limit is"), ("empty.csv", "is empty")]:
        upload.set_input_files(tmp_path / name)
        page.locator(".rv-toast").get_by_text(cause).wait_for()
        assert plotted(page) == before


def test_a_sweep_runs_at_a_click_and_a_click_on_a_cell_loads_its_settings(page, server):
    open_page(page, f"{server.url}?lesson=lab&view=sweep&learner=linear")
    click(page, "Run the sweep")
    page.wait_for_function("drawn.scene.study.total && !drawn.scene.study.running")
    query = page.evaluate("drawn.scene.query")
    page.locator(".rv-clickable").first.click(position={"x": 90, "y": 30})
    page.wait_for_function("query => drawn.scene.query !== query", arg=query)
    assert page.evaluate("drawn.scene.study.done === drawn.scene.study.total")
    assert b"riskviz.sweep(" in download(page, "↓ lab_sweep.py")


def test_a_handout_works_with_no_server_or_network(page, tmp_path):
    name, path = "regions", tmp_path / "handout.html"
    path.write_text(handout(name, {"view": "regions", "seed": "3"}, "bandwidth"), "utf-8")
    page.context.set_offline(True)
    page.goto(path.as_uri())
    page.wait_for_selector(".js-plotly-plot")
    sentence = lessons.load(name)[0].picture(lessons.load(name, seed=3)[1]).sentence
    assert page.locator(".rv-sentence").inner_text() == sentence
    before = plotted(page)
    page.get_by_role("slider", name="c bandwidth").press("ArrowRight")
    assert plotted(page) != before
    assert serious_findings(page) == []
