import re
from pathlib import Path

import pytest

import riskviz
from docs import write_settings
from riskviz.ui.session import Session

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def text(page):
    return page.read_text(encoding="utf-8")


def test_the_settings_page_is_current():
    assert text(write_settings.PAGE) == write_settings.page(), "run docs/write_settings.py"


def test_the_api_page_names_everything_public():
    assert [name for name in riskviz.__all__ if f"`{name}" not in text(ROOT / "docs/api.md")] == []
    assert all(callable(getattr(riskviz, name)) for name in riskviz.__all__)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_between_pages_lead_somewhere(page):
    for name, anchor in re.findall(r"\]\((?!http)([\w./-]*)(?:#([\w-]+))?\)", text(page)):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"^#+ (.*)", text(target).lower(), flags=re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h).replace(" ", "-") for h in headings]


def test_the_contributors_toy_lesson_runs():
    (code,) = re.findall(r"```python\n(.*?)```", text(ROOT / "docs/contributing.md"), re.DOTALL)
    exec(code, names := {})
    lesson = names["lesson"]()
    session = Session(lesson, lesson.defaults)
    session.apply_preset("Loaded coin")
    assert session.picture().scores[0].value == pytest.approx(0.9, abs=0.05)
