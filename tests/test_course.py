import re
from xml.etree import ElementTree

import pytest

from riskviz import lessons
from riskviz.course import notebooks, typeset
from riskviz.course.chapters import chapter
from riskviz.ui.session import Session
from tests import driving

LESSONS = list(lessons.catalogue())


def undefined_letters(element):
    if "data-definition" in element.attrib:
        return set()
    if element.tag.endswith("}mi") and re.fullmatch(r"[^\W\d]", element.text or ""):
        return {element.text}
    return set().union(*map(undefined_letters, element))


@pytest.mark.parametrize("name", LESSONS)
def test_every_letter_in_an_equation_is_defined(name):
    for view in driving.views_of(name):
        for preset in ({}, *view.presets.values()):
            lines = typeset.equations(*lessons.load(name, **preset | {"view": view.name}))
            found = (undefined_letters(ElementTree.fromstring(line)) for line in lines)
            assert set().union(*found) == set(), view.name


def test_a_letter_is_tied_to_the_setting_that_it_is_in_that_lesson():
    def setting_of_alpha(name):
        line = typeset.mathml(r"2\alpha", typeset.symbols(lessons.load(name)[0]), set())
        return re.search(r'data-setting="(\w+)"', line)[1]

    assert setting_of_alpha("convergence") == "tail_fraction"
    assert setting_of_alpha("kernels") == "step_size"


def test_a_term_is_defined_once_and_text_stays_text():
    html = typeset.with_terms("CV@R-SGD, <b>CV@R</b> and CV@R again")
    assert re.findall(r'tabindex="0">(.*?)</span>', html) == ["CV@R-SGD", "CV@R"]
    assert "<b>" not in html


@pytest.mark.parametrize("name", LESSONS)
def test_a_chapter_is_whole_and_its_figures_open(name):
    lesson = lessons.load(name)[0]
    sections = chapter(lesson)
    html = "".join(section.html for section in sections)
    prose = re.sub(r"<pre.*?</pre>|<code.*?</code>", "", html, flags=re.DOTALL)
    assert not re.search(r"[$\\]", prose), "LaTeX was left as it is"
    cells = notebooks.read(notebooks.paths()[name])["cells"]
    assert html.count("<details") == sum(notebooks.tagged(cell, "solution") for cell in cells) > 0
    figures = [section.figure for section in sections if section.figure is not None]
    shown = {Session.shown(name, **figure).view.name for figure in figures}
    assert shown == {view.name for view in lesson.views}


def test_the_kernels_chapter_lists_the_loop_that_runs():
    html = "".join(section.html for section in chapter(lessons.load("kernels")[0]))
    assert "def descend(" in re.sub("<.*?>", "", html)
