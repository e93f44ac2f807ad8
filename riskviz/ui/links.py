"""Share links: a session as a query string, and back. See docs/links.md for the format."""

import reprlib
from urllib.parse import parse_qsl, urlencode

from riskviz import lessons
from riskviz.lessons.kit import Lesson, Settings
from riskviz.ui.session import Session

VERSION = "2"
OPENING_LESSON = "convergence"  # of a link that gives settings and names no lesson
# Jupyter's and Voila's own. They are never settings, and never copied into a link.
NOT_OURS = ("token", "theme", "template", "redirects", "_xsrf")
PAGE_KEYS = ("v", "lesson", "chapter", "section")


def write(session: Session, section: int | None = None) -> str:
    fields = {"v": VERSION, "lesson": session.lesson.name}
    fields |= _encoded(session.lesson, session.settings)
    if session.frame != session.view.opening_frame:
        fields["frame"] = str(session.frame)
    if session.pin:
        pinned = _encoded(session.lesson, session.pinned)
        fields |= {"pin": "1", **{f"pin.{name}": text for name, text in pinned.items()}}
    if session.only is not None:
        fields["only"] = ",".join(session.only)
    if section is not None:
        fields |= {"chapter": "1", "section": str(section)}
    return urlencode(fields, safe=",")


def fields_of(query: str) -> dict[str, str]:
    pairs = parse_qsl(query.removeprefix("?"), keep_blank_values=True)
    return {key: text for key, text in pairs if key not in NOT_OURS}


def read(query: str, session: Session | None = None) -> tuple[Session, list[str]]:
    """The session that a link stands for, and a sentence on each part that could not be used.

    A given `session` is moved there, so that it keeps its table, other pins and studies.
    """
    given = fields_of(query)
    try:
        lesson = session.lesson if session else lessons.load(given.get("lesson", OPENING_LESSON))[0]
    except ValueError as problem:
        return Session(*lessons.load(OPENING_LESSON)), [str(problem)]
    fields = {key: text for key, text in given.items() if key not in (*PAGE_KEYS, "pin")}
    pin_fields = {key[4:]: fields.pop(key) for key in given if key.startswith("pin.")}
    problems = []
    if (version := given.get("v", "1")) == "1":
        # A lesson can tell a link that riskviz wrote, with its `v`, from one written by hand.
        fields |= {"v": version} if "v" in given else {}
        fields, earlier = lesson.migrate(dict(fields)), lesson.migrate(fields | pin_fields)
        pin_fields = {name: text for name, text in earlier.items() if text != fields.get(name)}
        fields.pop("v", None)
    elif version != VERSION:
        problems.append(f"This riskviz reads links up to v={VERSION}, not {reprlib.repr(version)}.")

    frame, only = fields.pop("frame", None), fields.pop("only", None)
    lesson, settings, unusable = lesson.resolve(fields, encoded=True)
    problems += unusable
    if session:
        session.move(lesson, settings)
    session = session or Session(lesson, settings)

    named = [name for name in (only or "").split(",") if name]
    # Which controls the lab has depends on its table and view, so any name may come to apply.
    strangers = [name for name in named if name not in lesson.declared and not lesson.premises]
    session.only = None if only is None else [name for name in named if name not in strangers]
    problems += [f"only lists {reprlib.repr(name)}, which is not a control." for name in strangers]

    session.seek(session.view.opening_frame)
    try:
        if frame is not None:
            session.seek(session.view.frame.check(frame, encoded=True))
    except ValueError as problem:
        problems.append(str(problem))

    pin_fields = {k: v for k, v in pin_fields.items() if k not in ("view", *lesson.premises)}
    pinned = None
    if "pin" in given:
        whole = _encoded(lesson, settings) | pin_fields
        _, pinned, unusable = lesson.resolve(whole, settings, encoded=True)
        problems += [f"pin.{problem}" for problem in unusable]
    session.pin_to(pinned)
    return session, problems


def _encoded(lesson: Lesson, settings: Settings) -> dict[str, str]:
    return {name: lesson.declared[name].encode(value) for name, value in settings.items()}
