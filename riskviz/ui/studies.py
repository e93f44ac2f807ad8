"""Runs a view's study on a thread, so that it never holds up a slider."""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from riskviz.lessons.kit import Progress, Study
from riskviz.ui.session import Session

SETTLE_SECONDS = 0.3  # a slider that is still moving should not start one
REPORT_SECONDS = 0.2


def describe(session: Session, running: bool) -> dict[str, Any] | None:
    if (study := session.view.study) is None:
        return None
    progress = session.progress or Progress(0, 0)
    counts = {"running": running, "done": progress.done, "total": progress.total}
    return {"label": study.label, "button": study.button, **counts}


class Studies:
    """At most one runs. Its thread touches the session only through `report`, under a lock."""

    def __init__(self, report: Callable[[Callable[[], None]], None]) -> None:
        self._report = report
        self._running: threading.Event | None = None  # set to cancel
        self._started_for: tuple[Any, ...] = ()

    def start(self, session: Session) -> None:
        if session.view.study and not self._running:
            self._running = threading.Event()
            self._started_for = session, session.study_key
            arguments = session, session.view.study, session.run, self._running
            threading.Thread(target=self._work, args=arguments, daemon=True).start()

    def stop(self) -> None:
        if self._running:
            self._running.set()
        self._running = None

    def follow(self, session: Session) -> bool:
        """Stop a study that the settings have outrun, and start one that is due. Is one running?"""
        if self._started_for != (session, session.study_key):
            self.stop()
        if session.study_is_due:
            self.start(session)
        return self._running is not None

    def _work(self, session: Session, study: Study, run: Any, cancelled: threading.Event) -> None:
        def record(progress: Progress, error: Exception | None = None) -> None:
            if cancelled.is_set():
                return
            session.record(progress)
            if progress.done == progress.total:
                self.stop()
            if error:
                raise error

        if cancelled.wait(0 if study.button else SETTLE_SECONDS):
            return
        reported, picture = 0.0, None
        try:
            for step in study.run(run):
                if cancelled.is_set():
                    return
                picture = step.picture or picture
                if step.done == step.total or time.monotonic() - reported > REPORT_SECONDS:
                    self._report(partial(record, Progress(step.done, step.total, picture)))
                    reported = time.monotonic()
        except Exception as error:
            self._report(partial(record, Progress(1, 1), error))
