"""One visitor's conversation with the page: messages in, scenes out. No widgets.

The page asks one thing at a time, under an `id`. The reply names it in `answers`, and holds
the parts of the scene that have changed. web/line.js is the other end.
"""

import base64
import logging
import threading
from collections.abc import Callable
from typing import Any

from riskviz.lessons.kit import Figure
from riskviz.ui import downloads, links, scene, studies
from riskviz.ui.place import Place
from riskviz.ui.session import Session
from riskviz.ui.upload import IncomingFile

Message = dict[str, Any]
log = logging.getLogger("riskviz")


def opening(query: str) -> Message:
    """The first picture for a link, for a page that has no kernel yet."""
    place, problems = _place_at(query)
    whole = scene.compose(place.session) | place.scene() | _link_and_study(place, None)
    return {"scene": whole, **_left_out(problems)}


class Visit:
    """One lesson; or, without a session, the whole course, opened at the page's link."""

    def __init__(self, send: Callable[[Message], None], session: Session | None = None) -> None:
        self._send = send
        self.place = Place(session) if session else None
        self._whole_course = session is None
        self._lock = threading.Lock()
        self._studies = studies.Studies(self._report)
        self._upload = IncomingFile()
        self._sent: scene.Scene = {}
        self._serial = 0  # counts scenes, so that the page knows when it has missed one
        self._answered = None

    def receive(self, message: Message) -> None:
        with self._lock:
            match message:
                case {"do": "ping"}:
                    self._send({"answers": message["id"], "serial": self._serial})
                case {"do": "check"} if message["id"] != self._answered:
                    self._send({"missed": message["id"]})
                case _:
                    self._answered = message.get("id")
                    reply = _guarded(lambda: self._obey(message))
                    reply |= _guarded(lambda: self._changes(message["do"] == "seek"))
                    self._send({"answers": self._answered, **reply})

    def _report(self, record: Callable[[], None]) -> None:
        """Called from a study's thread."""
        with self._lock:
            self._send(_guarded(record) | _guarded(lambda: self._changes(only_frame=True)))

    def _obey(self, message: Message) -> Message | None:
        if self.place is None:
            self.place, problems = _place_at(message["query"])
            return _left_out(problems)
        place, session = self.place, self.place.session
        match message:
            case {"do": "hello" | "check"}:
                self._sent = {}
            case {"do": "open", "query": str(query)} if self._whole_course:
                return _left_out(place.return_to(query))
            case {"do": "go", "lesson": str(lesson)}:
                place.go(lesson, message.get("view"), message.get("start", False))
            case {"do": "read", "section": section}:
                place.read(section)
            case {"do": "read"}:
                place.open_chapter()
            case {"do": "change", "settings": dict(changes)}:
                session.change(changes)
            case {"do": "preset", "name": name}:
                session.apply_preset(name)
            case {"do": "reset"}:
                session.reset()
            case {"do": "predict", "index": int(index), "answer": str(answer)}:
                session.predict(index, answer)
            case {"do": "seek", "frame": int(frame)}:
                session.seek(frame)
            case {"do": "pin"}:
                session.pin_to(None if session.pin else session.settings)
            case {"do": "poke", "x": x, "y": y}:
                session.poke(x, y)
            case {"do": "undo"}:
                session.change({"points": session.settings["points"][:-1]})
            case {"do": "pick", "panel": name, "trace": trace, "point": point}:
                figure = session.picture().panels.get(name)
                if isinstance(figure, Figure) and figure.pick:
                    session.change(figure.pick(trace, point))
            case {"do": "start"}:
                self._studies.start(session)
            case {"do": "cancel"}:
                self._studies.stop()
            case {"do": "download"}:
                name, content = downloads.file(session, message)
                return {"download": name, "content": base64.b64encode(content).decode()}
            case {"do": "upload", "name": str(name), "start": int(start), "size": int(size)}:
                table = self._upload.add(start, size, base64.b64decode(message["piece"]))
                if table is not None:
                    session.change({"data": (name, table)})
        return None

    def _changes(self, only_frame: bool) -> Message:
        assert self.place
        session, sent = self.place.session, self._sent
        now = sent | scene.of_frame(session) | _link_and_study(self.place, self._studies)
        if not (only_frame and sent):
            now |= scene.of_settings(session) | (self.place.scene() if self._whole_course else {})
        changed = {key: part for key, part in now.items() if key not in sent or part != sent[key]}
        if sent and "panels" in changed:
            changed["panels"] = {
                name: "same" if panel == sent["panels"].get(name) else panel
                for name, panel in now["panels"].items()
            }
        self._sent, self._serial = now, self._serial + 1
        return {"scene": changed, "serial": self._serial, "whole": not sent}


def _link_and_study(place: Place, runner: studies.Studies | None) -> scene.Scene:
    running = runner.follow(place.session) if runner else place.session.study_is_due
    return {
        "query": links.write(place.session, place.section),
        "study": studies.describe(place.session, running),
    }


def _place_at(query: str) -> tuple[Place, list[str]]:
    try:
        return Place.at(query)
    except Exception as error:
        return Place.at("")[0], [_complaint(error)]


def _left_out(problems: list[str]) -> Message:
    text = f"Part of this link was left out. {' '.join(problems[:5])}"
    return {"message": text if problems else ""}


def _guarded(step: Callable[[], Message | None]) -> Message:
    """Voila shows no exception, so the page must."""
    try:
        return step() or {}
    except Exception as error:
        return {"message": _complaint(error)}


def _complaint(error: Exception) -> str:
    if isinstance(error, ValueError):
        return str(error)
    log.error("A page failed.", exc_info=error)
    return f"That did not work ({type(error).__name__}: {error}). Try Reset."
