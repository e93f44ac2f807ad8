"""Runs a view's study on a thread, so that it never holds up a slider."""

import threading
import time
from collections.abc import Callable, Iterator

from riskviz.lessons.kit import Progress

SETTLE_SECONDS = 0.3  # a slider that is still moving should not start one
REPORT_SECONDS = 0.2


class StudyThread(threading.Thread):
    """Calls `report` with the latest progress now and then, and always at the end."""

    def __init__(
        self,
        steps: Callable[[], Iterator[Progress]],
        report: Callable[["StudyThread", Progress | Exception], None],
    ) -> None:
        super().__init__(daemon=True)
        self._steps, self._report = steps, report
        self.cancelled = threading.Event()

    def run(self) -> None:
        if self.cancelled.wait(SETTLE_SECONDS):
            return
        reported, picture = 0.0, None
        try:
            for step in self._steps():
                if self.cancelled.is_set():
                    return
                picture = step.picture or picture
                if step.done == step.total or time.monotonic() - reported > REPORT_SECONDS:
                    self._report(self, Progress(step.done, step.total, picture))
                    reported = time.monotonic()
        except Exception as error:
            self._report(self, error)
