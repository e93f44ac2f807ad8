"""The live page: a header, ipywidgets controls, and a stage that draws the session."""

import logging
import os
import threading
from collections.abc import Callable
from typing import Any

import anywidget
import ipywidgets as widgets

from riskviz import lessons
from riskviz.lessons.kit import Figure, Picture, Settings
from riskviz.ui import assets, downloads, links, scene
from riskviz.ui.controls import Controls
from riskviz.ui.session import Session
from riskviz.ui.studies import Studies
from riskviz.ui.upload import Upload

log = logging.getLogger("riskviz")


class Header(anywidget.AnyWidget):
    _esm = assets.joined("dom.js", "header.js")
    _css = assets.joined("page.css", "controls.css")


class Stage(anywidget.AnyWidget):
    _esm = assets.joined("dom.js", "retrace.js", "plots.js", "board.js", "tools.js", "stage.js")


class Page(widgets.Box):
    """One lesson; or, without a session, the whole course, opened at the browser's address."""

    def __init__(self, session: Session | None = None) -> None:
        self.header, self.controls, self.stage = Header(), Controls(self.act), Stage()
        super().__init__([self.header, self.controls, self.stage])
        self.add_class("rv-page")
        self._whole_course = session is None
        self._session = session
        self._sessions: dict[str, Session] = {}
        self._lock = threading.RLock()
        self._studies = Studies(self.act)
        self._upload = Upload()
        self._picture = Picture({}, "")
        self._sent: dict[str, scene.Packed] = {}
        self._sent_header: dict[str, Any] = {}
        self._greeting = ""
        self._watched = False  # until a browser is, there is nothing to draw for
        for part in (self.header, self.stage):
            part.on_msg(self._receive)
        if session:
            self.controls.follow(session)
        else:
            self.add_class("rv-course")

    @property
    def session(self) -> Session:
        assert self._session is not None
        return self._session

    @property
    def settings(self) -> Settings:
        """The current settings, as `riskviz.show` and `riskviz.figures` take them."""
        return dict(self.session.settings)

    def act(self, action: Callable[[Session], object]) -> None:
        """Apply an action and redraw. Voila shows no exception, so the page must."""
        with self._lock:
            for step in (lambda: action(self.session), self._draw):
                try:
                    step()
                except Exception as error:
                    self._complain(error)

    def _complain(self, error: Exception) -> None:
        text = str(error)
        if not isinstance(error, ValueError):
            log.error("A page failed.", exc_info=error)
            text = f"That did not work ({type(error).__name__}: {error}). Try Reset."
        self.stage.send({"message": text})

    def _receive(self, part: Any, message: dict[str, Any], buffers: list[Any]) -> None:
        match message:
            case {"do": "ping"}:
                part.send({"pong": True})
            case {"do": "plotly"}:
                part.send({"plotly": True}, [assets.PLOTLY.read_bytes()])
            case {"do": "hello", "query": str(query)}:
                self._greet(part, query)
            case _ if self._session:
                self.act(lambda session: self._obey(session, message, buffers))

    def _greet(self, part: Any, query: str) -> None:
        if self._session is None:
            try:
                self._session, problems = links.read(query)
            except Exception as error:
                self._session, problems = links.read("")[0], [str(error)]
            if problems:
                self._greeting = f"Part of this link was left out. {' '.join(problems[:5])}"
        if part is self.header:
            self._sent_header = {}
        else:
            self._sent, self._watched = {}, True
            part.send({"message": self._greeting})
        self.act(lambda _: None)

    def _obey(self, session: Session, message: dict[str, Any], buffers: list[Any]) -> None:
        match message:
            case {"do": "lesson", "name": str(name)} if self._whole_course:
                self._sessions[session.lesson.name] = session
                self._session = self._sessions.get(name) or Session(*lessons.load(name))
            case {"do": "view", "name": name}:
                session.change({"view": name})
            case {"do": "seek", "frame": int(frame)}:
                session.seek(frame)
            case {"do": "pin"}:
                session.pin_to(None if session.pin else session.settings)
            case {"do": "poke", "x": x, "y": y}:
                session.poke(x, y)
            case {"do": "undo"}:
                session.change({"points": session.settings["points"][:-1]})
            case {"do": "clear"}:
                session.change({"points": ()})
            case {"do": "pick", "panel": name, "trace": trace, "point": point}:
                figure = self._picture.panels[name]
                if isinstance(figure, Figure) and figure.pick:
                    session.change(figure.pick(trace, point))
            case {"do": "start"}:
                self._studies.start(session)
            case {"do": "cancel"}:
                self._studies.stop()
            case {"do": "csv", "panel": name}:
                figure = self._picture.panels[name]
                if isinstance(figure, Figure):
                    self._offer(f"{session.lesson.name}-{name}.csv", downloads.figure_csv(figure))
            case {"do": "python"}:
                self._offer(f"riskviz_{session.lesson.name}.py", downloads.script(session))
            case {"do": "file", "name": name}:
                self._offer(name, self._picture.files[name]())
            case {"do": "upload", "name": str(name), "start": int(start), "size": int(size)}:
                table = self._upload.add(start, size, buffers[0] if buffers else b"")
                if table is not None and session.lesson.with_table:
                    session.adopt(session.lesson.with_table(table, name), {})
                    self.stage.send({"message": ""})  # in place of "Reading…"

    def _offer(self, name: str, text: str) -> None:
        self.stage.send({"download": name}, [text.encode()])

    def _draw(self) -> None:
        session, view = self.session, self.session.view
        self.controls.follow(session)
        if (header := self._header()) != self._sent_header:
            self._sent_header = header
            self.header.send({"header": header})
        if not self._watched:
            return
        self._picture, words = scene.compose(session)
        packed = {name: scene.pack(panel) for name, panel in self._picture.panels.items()}
        changed = {name: panel for name, panel in packed.items() if panel != self._sent.get(name)}
        self._sent = packed
        panels, buffers = scene.unzip(changed)
        words |= {
            "panels": panels,
            "frame": session.frame,
            "frames": view.frames,
            "rate": view.frame_rate,
            "pinned": scene.changes_since_pin(session),
            "challenges": [[c.text, bool(c.solved(session.run))] for c in view.challenges],
            "poke": view.poke and [view.poke.figure, view.poke.hint],
            "points": len(session.settings.get("points", ())),
            "study": self._studies.tend(session),
            "files": list(self._picture.files),
            "upload": session.lesson.with_table and self._upload.limit,
            "query": links.write(session),
            "course": self._whole_course,
            "controls": [[name, c.description] for name, c in self.controls.by_name.items()],
            "binder": _binder_address(),
        }
        self.stage.send({"scene": words}, buffers)

    def _header(self) -> dict[str, Any]:
        session = self.session
        switchable = session.only is None or "view" in session.only
        return {
            "lessons": list(lessons.catalogue()) if self._whole_course else [],
            "lesson": session.lesson.name,
            "title": session.lesson.title,
            "views": [[v.name, v.label] for v in session.lesson.views] if switchable else [],
            "view": session.view.name,
            "question": session.view.question,
        }


def _binder_address() -> str:
    """Where this Binder was launched from. Its own address is private and soon gone."""
    host, request = os.environ.get("BINDER_LAUNCH_HOST"), os.environ.get("BINDER_REQUEST")
    return f"{host.rstrip('/')}/{request}" if host and request else ""
