"""Share links: a session as a query string, and back. See docs/links.md for the format."""

import reprlib
from urllib.parse import parse_qsl, urlencode

from riskviz import lessons
from riskviz.lessons.kit import Lesson, Number, Settings
from riskviz.ui.session import Session

VERSION = "1"
OPENING_LESSON = "convergence"
# Jupyter's and Voila's own. They are never settings, and never copied into a link.
NOT_OURS = ("token", "theme", "template", "redirects", "_xsrf")


def write(session: Session) -> str:
    fields = {"v": VERSION, "lesson": session.lesson.name}
    fields |= _encoded(session.lesson, session.settings)
    if session.frame != session.view.opening_frame:
        fields["frame"] = str(session.frame)
    if session.pin:
        pinned = _encoded(session.lesson, session.pin.settings)
        differing = {f"pin.{name}": text for name, text in pinned.items() if text != fields[name]}
        fields |= {"pin": "1", **differing}
    if session.only is not None:
        fields["only"] = ",".join(session.only)
    return urlencode(fields, safe=",")


def read(query: str) -> tuple[Session, list[str]]:
    """The session that a link stands for, and a sentence on each part that could not be used."""
    pairs = parse_qsl(query.removeprefix("?"), keep_blank_values=True)
    fields = {key: text for key, text in pairs if key not in NOT_OURS}
    problems = []
    if (version := fields.pop("v", VERSION)) != VERSION:
        problems.append(f"This riskviz reads link format v={VERSION}, not {reprlib.repr(version)}.")
    name = fields.pop("lesson", OPENING_LESSON)
    try:
        lesson, _ = lessons.load(name)
    except ValueError as problem:
        return Session(*lessons.load(OPENING_LESSON)), [str(problem)]

    frame, only, pin = (fields.pop(key, None) for key in ("frame", "only", "pin"))
    pinned = {key[4:]: fields.pop(key) for key in list(fields) if key.startswith("pin.")}
    lesson, settings, unusable = lesson.resolve(fields, encoded=True)
    problems += unusable
    shown = None if only is None else [name for name in only.split(",") if name]
    problems += [
        f"only lists {reprlib.repr(name)}, which is not a control."
        for name in shown or ()
        if name not in lesson.declared
    ]
    session = Session(lesson, settings, shown and [n for n in shown if n in lesson.declared])

    if frame is not None:
        frames = Number("frame", "frame", 0, "", 0, session.view.frames - 1, step=1, whole=True)
        try:
            session.seek(frames.check(frame, encoded=True))
        except ValueError as problem:
            problems.append(str(problem))
    if pin is not None:
        pinned = {k: v for k, v in pinned.items() if k not in ("view", *lesson.shaping)}
        _, earlier, unusable = lesson.resolve(_encoded(lesson, settings) | pinned, encoded=True)
        problems += [f"pin.{problem}" for problem in unusable]
        session.pin_to(earlier)
    return session, problems


def _encoded(lesson: Lesson, settings: Settings) -> dict[str, str]:
    return {name: lesson.declared[name].encode(value) for name, value in settings.items()}
