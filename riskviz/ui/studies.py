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


class Studies:
    """At most one runs. Its thread touches the session only through `act`, which holds a lock."""

    def __init__(self, act: Callable[[Callable[[Session], None]], None]) -> None:
        self._act = act
        self._running: threading.Event | None = None  # set to cancel
        self._started_for: tuple[Any, ...] = ()

    def start(self, session: Session) -> None:
        if session.view.study and not self._running:
            self._running = threading.Event()
            self._started_for = session, session.view, session.study_key
            arguments = session.view.study, session.run, self._running
            threading.Thread(target=self._work, args=arguments, daemon=True).start()

    def stop(self) -> None:
        if self._running:
            self._running.set()
        self._running = None

    def tend(self, session: Session) -> dict[str, Any] | None:
        """Stop a study that the settings have outrun, start one that is due, and describe it."""
        study, progress = session.view.study, session.progress or Progress(0, 0)
        if self._started_for != (session, session.view, session.study_key):
            self.stop()
        if study is None:
            return None
        if not study.button and not 0 < progress.total == progress.done:
            self.start(session)
        return {
            "label": study.label,
            "button": study.button,
            "running": self._running is not None,
            "done": progress.done,
            "total": progress.total,
        }

    def _work(self, study: Study, run: Any, cancelled: threading.Event) -> None:
        if cancelled.wait(0 if study.button else SETTLE_SECONDS):
            return
        reported, picture = 0.0, None
        try:
            for step in study.run(run):
                if cancelled.is_set():
                    return
                picture = step.picture or picture
                if step.done == step.total or time.monotonic() - reported > REPORT_SECONDS:
                    progress = Progress(step.done, step.total, picture)
                    self._act(partial(self._report, cancelled, progress, None))
                    reported = time.monotonic()
        except Exception as error:
            self._act(partial(self._report, cancelled, Progress(1, 1), error))

    def _report(
        self,
        cancelled: threading.Event,
        progress: Progress,
        error: Exception | None,
        session: Session,
    ) -> None:
        if cancelled.is_set():
            return
        session.record(progress)
        if progress.done == progress.total:
            self.stop()
        if error:
            raise error
