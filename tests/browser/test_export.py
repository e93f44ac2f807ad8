"""Exports are opened as files, with no server."""

from urllib.parse import parse_qs, urlsplit

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

from riskviz import lessons
from riskviz.cli import main
from riskviz.course.chapters import chapter
from riskviz.export import figures
from tests import driving

BINDER = "https://binder.example/v2/gh/OWNER/REPOSITORY/HEAD"


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder, along = tmp_path_factory.mktemp("site"), figures._along_slider

    def along_two_stops(session, moving, stops, start):
        return along(session, moving, sorted({start, stops[stops.index(start) - 1]}), start)

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(figures, "_along_slider", along_two_stops)  # All of them take a minute.
        main(["export", "course", "-o", str(folder), "--live", BINDER])
    return folder.as_uri()


def handout(page, folder, *arguments):
    main(["export", *arguments, "-o", str(folder / "handout.html")])
    return driving.open_page(page, (folder / "handout.html").as_uri())


def changes_the_plots(page, action):
    before = page.evaluate("plotted()")
    action()
    page.wait_for_function("before => plotted() !== before", arg=before)


def test_the_start_page_draws_every_lesson_and_starts_the_first_chapter(page, site):
    page.goto(f"{site}/index.html")
    expect(page.locator(".picture:has(.trace)")).to_have_count(len(lessons.catalogue()))
    assert page.evaluate("document.documentElement.scrollHeight <= innerHeight")
    assert Axe().run(page).violations_count == 0
    page.get_by_role("link", name="Start the course").click()
    page.wait_for_function("drawn.scene?.lesson === 'tails' && drawn.scene.section === 0")


def test_next_leads_through_every_figure_and_each_can_move(page, site):
    driving.open_page(page, f"{site}/tails.html")
    seen = []
    while True:
        seen.append(key := page.evaluate("drawn.scene.key"))
        if (slider := page.locator(".rv-controls input[type=range]")).count():
            arrow = "ArrowRight" if slider.input_value() == "0" else "ArrowLeft"
            changes_the_plots(page, lambda arrow=arrow, slider=slider: slider.press(arrow))
        elif key != "lab/data":
            changes_the_plots(page, page.get_by_label("Step forward").click)
        if not page.locator(".rv-next > *").count():
            break
        page.locator(".rv-next > *").click()
        page.wait_for_function("key => drawn.scene && drawn.scene.key !== key", arg=key)
    assert seen == [
        f"{name}/{view.name}"
        for name in lessons.catalogue()
        for view in driving.views_of(name)
        if not (view.study and view.study.button)
    ]


def test_the_figure_follows_the_chapter_and_links_to_binder(page, site):
    driving.open_page(page, f"{site}/convergence.html?chapter=1")
    sections = chapter(lessons.load("convergence")[0])
    for number, section in enumerate(sections):
        if section.figure:
            text = page.locator(".rv-chapter > section").nth(number)
            text.evaluate("section => section.scrollIntoView()")
            page.wait_for_function("n => drawn.scene.section === n", arg=number)
            link = page.get_by_role("link", name="Open it live").get_attribute("href")
            (inner,) = parse_qs(urlsplit(link).query)["urlpath"]
            assert link.startswith(BINDER) and inner.startswith("riskviz/?v=2&lesson=convergence")
            assert page.evaluate("drawn.scene.view") == section.figure["view"]
            assert parse_qs(urlsplit(inner).query)["view"] == [section.figure["view"]]


def test_find_the_var_reaches_the_minimum(page, tmp_path):
    handout(page, tmp_path, "tails", "view=threshold")
    lesson, settings = lessons.load("tails", view="threshold")
    view = lesson.view(settings)
    stops = [x for x, _ in page.evaluate("drawn.scene.controls[0].options")]
    assert any(view.challenges[0].solved(view.run(settings | {"threshold": x})) for x in stops)


@pytest.mark.parametrize("lesson", ["convergence", "kernels"])
def test_a_one_step_view_opens_at_its_frame_and_steps(page, tmp_path, lesson):
    handout(page, tmp_path, lesson, "view=step", "frame=10")
    assert page.evaluate("drawn.scene.frame") == 10
    changes_the_plots(page, page.get_by_label("Step forward").click)
    assert page.evaluate("drawn.scene.frame") == 11
