"""Writes handouts and the course's site. Both are the live page, fed with precomputed scenes."""

import json
import re
import shutil
from pathlib import Path
from typing import Any
from urllib.parse import urlencode

from riskviz import lessons
from riskviz.course.chapters import chapter
from riskviz.course.start import start_page
from riskviz.course.templates import render
from riskviz.export.figures import Precomputed, has_export, precompute, sliders
from riskviz.ui import assets, links
from riskviz.ui.place import figure_at, lesson_tabs
from riskviz.ui.session import Session

HERE = Path(__file__).parent


def handout(name: str, given: dict[str, str], slider: str | None, live: str | None) -> str:
    """One file for these settings, given as in a link. With a `view` among them, that one alone."""
    asked = _opened(name, given)
    lesson, first = asked.lesson, asked.view.name
    # A frame belongs to one view.
    settings = {key: text for key, text in given.items() if key != "frame"}
    others = [] if "view" in given else [view.name for view in lesson.views if view.name != first]
    sessions = [asked, *(_opened(name, settings | {"view": view}) for view in others)]
    if not (sessions := list(filter(has_export, sessions))):
        raise ValueError(f"The view {first!r} runs at a click, so it has no handout.")
    known = dict.fromkeys(name for session in sessions for name in sliders(session))
    if slider and slider not in known:
        raise ValueError(f"--slider must be one of {', '.join(known)}, not {slider!r}.")
    figures = [precompute(session, slider) for session in sessions]
    plotly = assets.PLOTLY.read_text(encoding="utf-8")
    return _page(figures, {"views": _tabs(sessions), "live": live}, plotly=plotly)


def write_course(folder: Path, live: str | None) -> None:
    """The start page, and a page for each lesson with its chapter."""
    folder.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(assets.PLOTLY, folder / assets.PLOTLY.name)
    pages = {"index": start_page(assets.PLOTLY.name, "{}.html".format)}
    pages |= {name: _chapter_page(name, live) for name in lessons.catalogue()}
    for name, page in pages.items():
        (folder / f"{name}.html").write_text(page, encoding="utf-8")


def _chapter_page(name: str, live: str | None) -> str:
    lesson, _ = lessons.load(name)
    views = list(filter(has_export, (Session.shown(name, view=v.name) for v in lesson.views)))
    tabs = [tab | {"href": f"{tab['name']}.html"} for tab in lesson_tabs()]
    # A section often shows a view just as it opens, and the two then share a figure.
    sessions, shown = {links.write(session): session for session in views}, []
    for number in range(len(chapter(lesson))):
        session = Session.shown(name, **figure_at(lesson, number))
        session = session if has_export(session) else views[0]
        sessions.setdefault(link := links.write(session), session)
        shown.append(list(sessions).index(link))
    other_chapter = re.compile(r'href="\?lesson=(\w+)&amp;')
    text = [other_chapter.sub(r'href="\1.html?', section.html) for section in chapter(lesson)]
    content = {"views": _tabs(views), "live": live, "lessons": tabs, "chapter": text}
    figures = [precompute(session) for session in sessions.values()]
    return _page(figures, content | {"sections": shown}, plotly_url=assets.PLOTLY.name)


def _opened(name: str, given: dict[str, str]) -> Session:
    session, problems = links.read(urlencode(given | {"lesson": name}))
    if problems:
        raise ValueError(" ".join(problems))
    return session


def _tabs(sessions: list[Session]) -> list[dict[str, str]]:
    return [{"name": session.view.name, "label": session.view.label} for session in sessions]


def _page(figures: list[Precomputed], content: dict[str, Any], **plotly: str) -> str:
    parts: dict[str, int] = {}
    _share(content | {"figures": [vars(figure) for figure in figures]}, parts)
    return render(
        HERE / "page.html.j2",
        title=figures[0].scenes[0]["title"],
        style=assets.style(),
        parts=f"[{','.join(parts)}]".replace("<", "\\u003c"),
        script=assets.script() + (HERE / "replay.js").read_text(encoding="utf-8"),
        **plotly,
    )


def _share(value: Any, parts: dict[str, int]) -> Any:
    """Most of a scene is the same at every stop, so each large part is stored once, by number."""
    if isinstance(value, dict):
        value = {key: _share(each, parts) for key, each in value.items()}
    elif isinstance(value, list | tuple):
        value = [_share(each, parts) for each in value]
    text = json.dumps(value, separators=(",", ":"), ensure_ascii=False)
    return {"$part": parts.setdefault(text, len(parts))} if len(text) > 60 else value
