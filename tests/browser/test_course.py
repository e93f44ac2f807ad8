"""How the dashboard teaches: equations, definitions, chapters, predictions and challenges."""

import http.server
import os
import threading
from urllib.parse import urlencode

from riskviz import lessons
from riskviz.course.chapters import chapter
from riskviz.ui import links
from riskviz.ui.session import Session
from tests import driving
from tests.browser.steps import plotted, press, scene, slider, type_in, wait_for
from tests.driving import open_page

LIT = "[...new Set([...document.querySelectorAll('.rv-lit')].map((e) => e.dataset.setting))]"


def test_a_letter_and_its_slider_light_together_and_terms_are_defined(page, server):
    open_page(page, f"{server.url}?lesson=regions")
    letter = page.locator(".rv-equations [data-setting=step_size]").first
    tip = page.get_by_role("tooltip")
    slider(page, "step_size").hover()
    assert "rv-lit" in letter.get_attribute("class")
    page.locator(".rv-top h1").hover()
    assert page.evaluate(LIT) == []
    slider(page, "step_size").focus()
    assert page.evaluate(LIT) == ["step_size"]
    slider(page, "bandwidth").press("ArrowRight")
    assert page.evaluate(LIT) == ["bandwidth"]

    letter.hover()
    assert page.locator(".rv-control.rv-lit").get_attribute("data-setting") == "step_size"
    assert "step size" in tip.inner_text()
    term = page.locator(".rv-sentence [data-definition]").first
    term.focus()
    assert tip.inner_text() == term.get_attribute("data-definition")
    term.press("Escape")
    assert not tip.is_visible()


def test_the_figure_follows_the_reading_and_the_readers_own_work_comes_back(page, server):
    open_page(page, f"{server.url}?lesson=convergence&seed=7&pin=1&pin.seed=1")
    own, sections = plotted(page), chapter(lessons.load("convergence")[0])
    number = max(n for n, section in enumerate(sections) if section.figure)
    press(page, "Read")
    wait_for(page, chapter=1, section=0)
    page.locator(".rv-chapter > section").nth(number).evaluate("s => s.scrollIntoView()")
    figure = Session.shown("convergence", **sections[number].figure)
    wait_for(page, **links.fields_of(links.write(figure, number)))
    assert page.locator(".rv-current h3").first.inner_text() == sections[number].title
    assert driving.overflowing(page.locator(".rv-page")) == []
    type_in(page, "seed", "3")
    wait_for(page, seed=3, section=number)
    page.wait_for_url("**seed=3*")
    link = page.url
    press(page, "Read")
    wait_for(page, chapter=None, seed=7)
    assert plotted(page) == own

    open_page(page, link)
    heading = page.locator(".rv-current h3").first
    assert heading.inner_text() == sections[number].title
    assert 0 < heading.bounding_box()["y"] < driving.LAPTOP["height"]
    assert not page.locator(".rv-solution pre").first.is_visible()
    page.get_by_role("link", name="Next lesson").click()
    wait_for(page, lesson="kernels", chapter=1, section=0)
    assert page.locator(".rv-chapter").evaluate("chapter => chapter.scrollTop") == 0


def test_a_prediction_is_judged_by_its_run_and_next_leads_on(page, server):
    view = next(view for view in driving.views_of("tails") if view.predictions)
    prediction = view.predictions[0]
    right, why = prediction.verdict(
        Session.shown("tails", view=view.name, **prediction.settings).run
    )
    wrong = next(key for key in prediction.answers if key != right)
    open_page(page, f"{server.url}?lesson=tails&view={view.name}&seed=5")
    assert why not in page.locator(".rv-guide").inner_text()
    for answer, word in [(wrong, "No."), (right, "Yes.")]:
        page.locator(".rv-answers").get_by_text(prediction.answers[answer], exact=True).click()
        page.locator(".rv-verdict").get_by_text(word, exact=True).wait_for()
        assert page.locator(".rv-verdict").inner_text() == f"{word} {why}"
    assert driving.overflowing(page.locator(".rv-page")) == []

    while (now := scene(page))["lesson"] == "tails":
        page.locator(".rv-next button").click()
        page.wait_for_function("key => drawn.scene.key !== key", arg=now["key"])
    assert now["key"] == "convergence/rate"
    page.get_by_role("link", name="riskviz").click()
    page.wait_for_url(server.url)


def test_a_challenge_shows_its_numbers_and_stays_ticked_in_this_browser(page, server):
    view = next(view for view in driving.views_of("tails") if view.challenges)
    challenge, plain = view.challenges[0], f"{server.url}?lesson=tails&view={view.name}"
    solution = Session.shown("tails", view=view.name, **challenge.solution)
    for link, met, ticked in [
        (plain, False, False),
        (f"{server.url}?{links.write(solution)}", True, True),
        (plain, False, True),
    ]:
        open_page(page, link)
        page.get_by_role("button", name="Challenges").click()
        entry = page.locator(".rv-challenges li").first
        run = solution.run if met else Session.shown("tails", view=view.name).run
        assert all(goal.text in entry.inner_text() for goal in challenge.judge(run))
        assert ("✗" not in entry.inner_text(), "Solved" in entry.inner_text()) == (met, ticked)


def test_a_failed_lidar_download_is_named_once_and_engel_takes_its_place(page, tmp_path):
    asked = []

    class Broken(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_error(503)

    mock = http.server.HTTPServer(("127.0.0.1", 0), Broken)
    threading.Thread(target=mock.serve_forever, daemon=True).start()
    # Downloads are allowed only once they lead to the mock.
    (tmp_path / "sitecustomize.py").write_text(
        "import os\nfrom riskviz.data import real\n"
        f"real.LIDAR_URL = 'http://127.0.0.1:{mock.server_port}/lidar.txt.gz'\n"
        f"os.environ['RISKVIZ_DATA'] = {str(tmp_path)!r}\n"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    env = {"PYTHONPATH": path, "RISKVIZ_DATA": os.path.join(os.devnull, "none")}
    with mock, driving.serving("riskviz", env=env) as server:
        query = urlencode({"v": 2, "lesson": "outliers", "view": "real"})
        open_page(page, f"{server.url}?{query}")
        assert "LIDAR" in page.locator(".rv-notice").inner_text()
        fallback, tries = plotted(page), len(asked)
        assert tries
        page.locator(".rv-control[data-setting=data_set] select").select_option("engel")
        wait_for(page, data_set="engel")
        assert plotted(page) == fallback
        assert page.locator(".rv-notice").inner_text() == ""
        page.locator(".rv-control[data-setting=data_set] select").select_option("lidar")
        wait_for(page, data_set="lidar")
        assert len(asked) == tries
        mock.shutdown()
