"""The cache of first pictures, with threads for painters."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from riskviz.server import openings


@pytest.fixture
def painted(monkeypatch):
    """The queries painted so far. "slow" takes until the test is over."""
    queries, over = [], threading.Event()

    def paint(query):
        queries.append(query)
        if query == "slow":
            over.wait()
        return query

    monkeypatch.setattr(openings, "paint", paint)
    monkeypatch.setattr(openings, "_painters", lambda: ThreadPoolExecutor(2))
    yield queries
    over.set()


def test_one_link_is_painted_once_until_newer_ones_push_it_out(painted, monkeypatch):
    async def visit(kept):
        assert await asyncio.gather(*map(kept.of, "aaa")) == ["a"] * 3
        for query in "bacab":
            await kept.of(query)

    monkeypatch.setattr(openings, "KEPT", 2)
    asyncio.run(visit(openings.Openings()))
    assert painted == list("abcb")


def test_a_slow_picture_holds_up_nobody_and_its_own_page_goes_without(painted, monkeypatch):
    async def visit(kept):
        slow = asyncio.create_task(kept.of("slow"))
        assert await kept.of("quick") == "quick"
        assert not slow.done()
        assert await slow == "null"

    monkeypatch.setattr(openings, "PATIENCE_SECONDS", 1)
    asyncio.run(visit(openings.Openings()))
