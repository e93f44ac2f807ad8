"""First pictures, painted in other processes so that no visitor waits for another's."""

import asyncio
import json
import logging
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from riskviz.server import processes
from riskviz.ui import visit

PAINTERS = 2
KEPT = 128
PATIENCE_SECONDS = 10  # after which the page goes without, and its kernel draws the picture

log = logging.getLogger("riskviz")


def paint(query: str) -> str:
    """A link's opening as JSON that cannot end the script that holds it."""
    return json.dumps(visit.opening(query), separators=(",", ":")).replace("<", "\\u003c")


def _painters() -> ProcessPoolExecutor:
    return ProcessPoolExecutor(PAINTERS, processes.context(), processes.start_painter)


class Openings:
    def __init__(self) -> None:
        self.painters = _painters()
        self._kept: dict[str, asyncio.Task[str]] = {}  # the most recently used is last

    async def of(self, query: str) -> str:
        """A class that follows one link shares one painting."""
        painting = self._kept.pop(query, None) or asyncio.create_task(self._paint(query))
        self._kept[query] = painting
        if len(self._kept) > KEPT:
            del self._kept[next(iter(self._kept))]
        return await painting

    async def _paint(self, query: str) -> str:
        painters = self.painters
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                # `submit` waits for a process to start, if one must.
                job = await asyncio.to_thread(painters.submit, paint, query)
                return await asyncio.wrap_future(job)
        except BrokenProcessPool:
            if self.painters is painters:
                self.painters = _painters()
        except TimeoutError:
            pass
        except Exception:
            log.exception("A first picture failed.")
        self._kept.pop(query, None)
        return "null"
