"""`python -m benchmarks.classroom` puts a class on one server, on loopback, and reports.

The class speaks the page's own protocol without browsers, since real students bring their own
processors. The leak and reload checks use Chromium. Every loop has a fixed length.
"""

import asyncio
import json
import random
import re
import time
import uuid

import numpy as np
from jupyter_server.services.kernels.connection.base import deserialize_binary_message
from tornado.httpclient import AsyncHTTPClient
from tornado.websocket import websocket_connect

from riskviz import lessons
from riskviz.data.real import forbid_downloads
from tests import driving

VISITORS, MOVES_EACH, SECONDS_BETWEEN_MOVES = 30, 20, (2, 4)
LEAK_MOVES, LOADS = 2000, 50
MIB = 2**20

DRAG = """async (moves) => {
  for (let move = 0; move < moves; move++) {
    const key = move % 10 < 5 ? "ArrowRight" : "ArrowLeft";
    document.querySelector(".noUi-handle").dispatchEvent(new KeyboardEvent("keydown", {key}));
    await new Promise((next) => addEventListener("riskviz-drawn", next, {once: true}));
  }
}"""


class Visitor:
    def __init__(self, seed, lesson):
        self.seed, self.lesson, self.sliders, self.seconds = seed, lesson, {}, []

    def send(self, msg_type, **content):
        header = {"msg_id": uuid.uuid4().hex, "msg_type": msg_type, "version": "5.3"}
        message = {"header": header, "parent_header": {}, "metadata": {"version": "1.0.0"}}
        self.socket.write_message(json.dumps(message | {"channel": "shell", "content": content}))

    async def receive(self, wanted):
        while True:
            raw = await asyncio.wait_for(self.socket.read_message(), 300)
            message = json.loads(raw) if isinstance(raw, str) else deserialize_binary_message(raw)
            data = message["content"].get("data", {})
            if data.get("state", {}).get("_model_name") == "SelectionSliderModel":
                self.sliders[message["content"]["comm_id"]] = data["state"]
            assert not data.get("content", {}).get("message"), data
            if found := data.get(wanted) or data.get("content", {}).get(wanted):
                return found

    async def arrive(self, server):
        start = time.perf_counter()
        page = await AsyncHTTPClient().fetch(server.url, request_timeout=300)
        self.kernel = re.search(r'"kernelId": "([^"]+)"', page.body.decode())[1]
        address = f"ws://127.0.0.1:{server.port}/api/kernels/{self.kernel}/channels"
        self.socket = await websocket_connect(address, connect_timeout=300)
        self.send("comm_open", comm_id="all", target_name="jupyter.widget.control", data={})
        self.send("comm_msg", comm_id="all", data={"method": "request_states"})
        states = await self.receive("states")
        stage = next(k for k, s in states.items() if "Stage" in s["state"].get("_anywidget_id", ""))
        hello = {"do": "hello", "query": f"{self.lesson}&seed={self.seed}"}
        self.send("comm_msg", comm_id=stage, data={"method": "custom", "content": hello})
        self.query = (await self.receive("scene"))["query"]
        return time.perf_counter() - start

    async def play(self):
        chance = random.Random(self.seed)
        for _ in range(MOVES_EACH):
            await asyncio.sleep(chance.uniform(*SECONDS_BETWEEN_MOVES))
            slider, state = chance.choice(list(self.sliders.items()))
            near = range(
                max(0, state["index"] - 4), min(len(state["_options_labels"]), state["index"] + 5)
            )
            state["index"] = chance.choice([index for index in near if index != state["index"]])
            start = time.perf_counter()
            update = {"method": "update", "state": {"index": state["index"]}, "buffer_paths": []}
            self.send("comm_msg", comm_id=slider, data=update)
            while (query := (await self.receive("scene"))["query"]) == self.query:
                pass  # a study's progress
            self.seconds.append(time.perf_counter() - start)
            self.query = query
            assert f"&seed={self.seed}&" in f"{query}&", "saw another visitor's state"


async def the_class(server):
    AsyncHTTPClient.configure(None, max_clients=VISITORS)
    pages = [f"lesson={name}" + "&view=tune" * (name == "lab") for name in lessons.catalogue()]
    visitors = [Visitor(1000 + i, pages[i % len(pages)]) for i in range(VISITORS)]
    arrivals = await asyncio.gather(*(visitor.arrive(server) for visitor in visitors))
    report(
        f"{VISITORS} arrive in the same instant: the last one's first plot",
        f"{max(arrivals):.0f} s",
    )
    await asyncio.gather(*(visitor.play() for visitor in visitors))
    seconds = np.concatenate([visitor.seconds for visitor in visitors])
    percentiles = " / ".join(f"{s * 1000:.0f}" for s in np.percentile(seconds, [50, 95, 100]))
    report(f"{len(seconds)} reruns, all answered: median / 95% / slowest", f"{percentiles} ms")
    for label, in_lab in [("outside the lab", False), ("in the lab", True)]:
        chosen = [v for v in visitors if ("=lab" in v.lesson) == in_lab]
        memory = [server.kernels(v.kernel)[0].memory_full_info() for v in chosen]
        resident, private = (max(getattr(m, kind) for m in memory) / MIB for kind in ("rss", "uss"))
        report(f"Largest kernel {label}: resident / its own", f"{resident:.0f} / {private:.0f} MiB")
    for visitor in visitors:
        visitor.socket.close()
    return [visitor.kernel for visitor in visitors]


def leaks(browser, server):
    page = driving.open_page(driving.new_page(browser), f"{server.url}?lesson=regions")
    (kernel,) = server.kernels(re.search(r'"kernelId": "([^"]+)"', page.content())[1])
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    readings = []
    for moves in (200, LEAK_MOVES):
        page.evaluate(DRAG, moves)
        tools.send("HeapProfiler.collectGarbage")
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        readings.append(
            {
                "kernel MiB": kernel.memory_info().rss / MIB,
                "browser heap MiB": metrics["JSHeapUsedSize"] / MIB,
                "page nodes": metrics["Nodes"],
                "listeners": metrics["JSEventListeners"],
            }
        )
    for name, before in readings[0].items():
        report(f"{LEAK_MOVES:,} moves: {name}", f"{before:.0f} → {readings[1][name]:.0f}")
    driving.close_page(page)


def loads(browser, server):
    page, names = driving.new_page(browser), list(lessons.catalogue())
    for load in range(LOADS):
        driving.open_page(page, f"{server.url}?lesson={names[load % len(names)]}")
    driving.close_page(page)
    time.sleep(10)
    report(
        f"{LOADS} loads in a row, all drawn: kernels left, the 2 in waiting included",
        len(server.kernels()),
    )


def report(what, figure):
    print(f"| {what} | {figure} |", flush=True)


def main():
    forbid_downloads()
    print("| What | Measured |\n|---|--:|")
    with driving.serving("riskviz") as server:
        kernels, left = asyncio.run(the_class(server)), time.perf_counter()
        driving.wait_until(lambda: not any(map(server.kernels, kernels)), 300)
        report(
            "Pages that vanish without closing: kernels freed after",
            f"{time.perf_counter() - left:.0f} s",
        )
        with driving.chromium() as browser:
            leaks(browser, server)
            loads(browser, server)


if __name__ == "__main__":
    main()
