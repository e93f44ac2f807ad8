"""`python -m benchmarks.classroom [PART ...]` puts a class on one server, on loopback.

The class speaks the page's own protocol without browsers, since real students bring their own
processors. Each has a link of their own and an empty cache, and fetches every file that Chromium
does. The parts that need a browser use one. Every loop has a fixed length.
"""

import argparse
import asyncio
import contextlib
import random
import time

import numpy as np
import psutil

from riskviz import lessons
from riskviz.data.real import forbid_downloads, lidar_is_cached
from riskviz.server.kernels import WAITING
from riskviz.server.processes import start_method
from riskviz.ui.links import VERSION
from tests import driving, visiting

MOVES_EACH, SECONDS_BETWEEN_MOVES = 8, (2, 4)
LEAK_MOVES, LOADS = 1000, 30
MIB = 2**20

DRAG = """async (moves) => {
  const slider = document.querySelector(".rv-controls input[type=range]");
  for (let move = 0; move < moves; move++) {
    slider.value = Number(slider.value) + (move % 10 < 5 ? 1 : -1);
    slider.dispatchEvent(new Event("input", {bubbles: true}));
    await new Promise((next) => addEventListener("riskviz-drawn", next, {once: true}));
  }
}"""


def report(what, figure):
    print(f"| {what} | {figure} |", flush=True)


def link(name, seed):
    view = "&view=tune" if name == "lab" else ""
    return f"v={VERSION}&lesson={name}{view}&seed={seed}"


def files_of_a_page(server):
    with driving.chromium() as browser:
        page, asked = driving.new_page(browser), []
        page.on("request", lambda request: asked.append(request.url.removeprefix(server.url)))
        driving.open_page(page, f"{server.url}?lesson=tails")
        driving.close_page(page)
    return [path for path in asked if path.startswith("riskviz/files/")]


def cpu_seconds(server):
    seconds = 0
    for process in [psutil.Process(server.process.pid), *visiting.family(server)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            seconds += sum(process.cpu_times()[:4])  # with that of children that have ended
    return seconds


async def move(visitor, chance):
    """Move one slider a few stops, and give the seconds until the new scene has come."""
    sliders = [control for control in visitor.scene["controls"] if control["kind"] == "slider"]
    slider = chance.choice(sliders)
    stops = [value for value, _ in slider["options"]]
    at = min(range(len(stops)), key=lambda stop: abs(stops[stop] - slider["value"]))
    near = stops[max(0, at - 4) : at] + stops[at + 1 : at + 5]
    start = time.perf_counter()
    await visitor.ask(do="change", settings={slider["name"]: chance.choice(near)})
    return time.perf_counter() - start


async def a_class(server, size, files, moves=0):
    names, start = list(lessons.catalogue()), time.perf_counter()

    async def arrive(visitor, seed):
        query = link(names[seed % len(names)], seed)
        opening = await visitor.open(query)
        await asyncio.gather(*map(visitor.fetch, files))
        await visitor.connect(query)
        return time.perf_counter() - start, opening is not None

    async def play(visitor, seed):
        chance, seconds = random.Random(seed), []
        for _ in range(moves):
            await asyncio.sleep(chance.uniform(*SECONDS_BETWEEN_MOVES))
            seconds.append(await move(visitor, chance))
            assert f"&seed={seed}&" in f"{visitor.scene['query']}&", "saw another visitor's state"
        return seconds

    async with contextlib.AsyncExitStack() as stack:
        visitors = [
            await stack.enter_async_context(visiting.Visitor(server.url)) for _ in range(size)
        ]
        seeds, spent = range(10 * size, 11 * size), cpu_seconds(server)
        live, pictured = zip(*await asyncio.gather(*map(arrive, visitors, seeds)), strict=True)
        report(f"{size} arrive at once: the last is live after", f"{max(live):.1f} s")
        report("Pages that came with their picture", f"{sum(pictured)} of {size}")
        report("Processor time for one arrival", f"{(cpu_seconds(server) - spent) / size:.2f} s")
        if moves:
            seconds = np.concatenate(await asyncio.gather(*map(play, visitors, seeds)))
            figures = " / ".join(f"{s * 1000:.0f}" for s in np.percentile(seconds, [50, 95, 100]))
            report(f"{len(seconds)} reruns: median / 95% / slowest", f"{figures} ms")
        for visitor in visitors:
            await visitor.leave()


async def memory(server):
    """What a kernel shares with no other, once it has shown every view and finished its studies."""
    for name in lessons.catalogue():
        async with visiting.Visitor(server.url) as visitor:
            await visitor.arrive(link(name, 321))
            process, sizes = visiting.process_of(server, visitor.kernel), []
            for view in lessons.load(name)[0].views:
                await visitor.ask(do="go", lesson=name, view=view.name)
                while (visitor.scene["study"] or {}).get("running"):
                    await visitor.receive(lambda data: "content" in data)
                sizes.append(process.memory_full_info().uss)
            report(f"Memory that a visitor adds in `{name}`", f"{max(sizes) / MIB:.0f} MiB")
            await visitor.leave()
    everyone = [psutil.Process(server.process.pid), *visiting.family(server)]
    total = sum(process.memory_full_info().pss for process in everyone)
    report("Memory of the server with nobody in", f"{total / MIB:.0f} MiB")


def leaks(browser, server):
    page = driving.open_page(driving.new_page(browser), f"{server.url}?lesson=regions")
    kernel = visiting.process_of(server, page.frames[1].url.rpartition("/")[2])
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable")
    readings = []
    for moves in (200, LEAK_MOVES):
        page.evaluate(DRAG, moves)
        tools.send("HeapProfiler.collectGarbage")
        metrics = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
        readings.append(
            {
                "kernel MiB": kernel.memory_full_info().uss / MIB,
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
    time.sleep(6)
    left = len(visiting.kernels(server))
    report(f"{LOADS} loads in a row: kernels left, the {WAITING} in waiting included", left)


def chosen(parser, parts):
    """The command line of a benchmark that has these parts."""
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    parser.add_argument("--kernels", choices=["fork", "spawn"], default=start_method())
    options = parser.parse_args()
    if unknown := set(options.parts) - set(parts):
        parser.error(f"there is no part {', '.join(unknown)}")
    if not lidar_is_cached():
        forbid_downloads()
    return options


def main():
    parts = ["thirty", "hundred", "memory", "leaks", "loads"]  # the first three by default
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1, help="0.1 tries a tenth of each class")
    options = chosen(parser, parts)
    print(f"| With kernels started by {options.kernels} | Measured |\n|---|--:|")
    env = {"RISKVIZ_KERNELS": options.kernels, "RISKVIZ_MAX_VISITORS": "100"}
    with driving.serving("riskviz", env=env) as server:
        files = files_of_a_page(server)
        for part in options.parts or parts[:3]:
            driving.wait_until(lambda: len(visiting.kernels(server)) == WAITING)
            if part == "thirty":
                asyncio.run(a_class(server, round(30 * options.scale), files))
            elif part == "hundred":
                asyncio.run(a_class(server, round(100 * options.scale), files, MOVES_EACH))
            elif part == "memory":
                asyncio.run(memory(server))
            else:
                with driving.chromium() as browser:
                    (leaks if part == "leaks" else loads)(browser, server)


if __name__ == "__main__":
    main()
