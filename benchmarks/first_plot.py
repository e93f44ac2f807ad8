"""`python -m benchmarks.first_plot [PART ...]` times a link's first picture in a new Chromium.

Each load has an empty cache and a link that the server has not seen. Playwright keeps the
debugger's hooks on, and with them V8 parses large scripts a second time. So this speaks just
enough of the DevTools protocol itself.
"""

import argparse
import contextlib
import itertools
import json
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import nbformat
import numpy as np
import websocket

from benchmarks.classroom import chosen, cpu_seconds, link
from riskviz import lessons
from tests import driving

LOADS = 3
SEEDS = itertools.count(321)
SLOW_LINE = {
    "offline": False,
    "latency": 40,
    "downloadThroughput": 10e6 / 8,
    "uploadThroughput": 10e6 / 8,
}
# Notes when each selector's first match has been painted.
WATCH = """window.seen = {};
for (const selector of %s) new MutationObserver((_, observer) => {
  if (!document.querySelector(selector)) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => (seen[selector] = performance.now() / 1000)));
}).observe(document, {childList: true, subtree: true, attributeFilter: ["data-live"]});"""
PLOT, LIVE = ".js-plotly-plot .cartesianlayer *", "[data-live]"

# The peer trains nothing and starts no kernel: all that is done before anyone is waiting.
PEER = """
import ipywidgets as widgets, plotly.graph_objects as go, riskviz
figures = riskviz.figures({name!r}, **{settings!r}).values()
sliders = [widgets.FloatSlider() for _ in range(4)]
widgets.HBox([widgets.VBox(sliders), *map(go.FigureWidget, figures)])
"""


@contextlib.contextmanager
def peer(name):
    with tempfile.TemporaryDirectory() as folder:
        settings = {"view": "tune"} if name == "lab" else {}
        cell = nbformat.v4.new_code_cell(PEER.format(name=name, settings=settings))
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), Path(folder, "peer.ipynb"))
        options = ["--Voila.ip=127.0.0.1", "--preheat_kernel=True", f"{folder}/peer.ipynb"]
        options += [f"--pool_size={LOADS}", "--VoilaKernelManager.fill_delay=600"]
        with driving.serving("voila", *options, stderr=subprocess.DEVNULL) as server:
            yield server


def is_idle(server):
    before = cpu_seconds(server)
    time.sleep(1)
    return cpu_seconds(server) - before < 0.05


def load(server, query, selectors, line=None):
    """The seconds until each selector matches, and then the bytes received if `line` is given."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*driving.FLAGS, "--headless", "--no-sandbox", "--window-size=1366,768"]
        flags += ["--disable-background-networking", "--disable-component-update"]
        flags += [f"--user-data-dir={profile}", "--remote-debugging-port=0", "about:blank"]
        browser = subprocess.Popen([driving.CHROMIUM, *flags], stderr=subprocess.DEVNULL)
        try:
            note = Path(profile, "DevToolsActivePort")
            port, path = driving.wait_until(lambda: note.exists() and note.read_text().split())
            time.sleep(1)  # for the browser to finish starting
            driving.wait_until(lambda: is_idle(server), 300)
            address = f"ws://127.0.0.1:{port}{path}"
            tools = websocket.create_connection(address, suppress_origin=True)
            return _visit(tools, f"{server.url}?{query}", selectors, line)
        finally:
            browser.terminate()
            browser.wait()


def _visit(tools, url, selectors, line):
    session, sizes = {}, []

    def call(method, **params):
        tools.send(json.dumps({"id": 1, "method": method, "params": params, **session}))
        while "id" not in (reply := json.loads(tools.recv())):
            if reply["method"] == "Network.loadingFinished":
                sizes.append(reply["params"]["encodedDataLength"])
            elif reply["method"] == "Network.webSocketFrameReceived":
                frame = reply["params"]["response"]
                sizes.append(len(frame["payloadData"]) * (1 if frame["opcode"] == 1 else 3 / 4))
        return reply.get("result", {})

    def seconds():
        time.sleep(0.25)
        found = call("Runtime.evaluate", expression="window.seen", returnByValue=True)
        seen = found.get("result", {}).get("value", {})
        return len(seen) == len(selectors) and [seen[selector] for selector in selectors]

    page = next(t for t in call("Target.getTargets")["targetInfos"] if t["type"] == "page")
    session = call("Target.attachToTarget", targetId=page["targetId"], flatten=True)
    call("Page.enable")
    call("Page.addScriptToEvaluateOnNewDocument", source=WATCH % json.dumps(selectors))
    if line:
        call("Network.enable")
        call("Network.emulateNetworkConditions", **line)
    call("Page.navigate", url=url)
    taken = driving.wait_until(seconds)
    call("Page.navigate", url="about:blank")  # which frees the kernel
    return [*taken, sum(sizes)]


def ours(server, name, line=None):
    loads = [load(server, link(name, next(SEEDS)), [PLOT, LIVE], line) for _ in range(LOADS)]
    return np.median(loads, axis=0)


def main():
    parts = [*lessons.catalogue(), "slow"]
    options = chosen(argparse.ArgumentParser(description=__doc__), parts)
    print(f"| With kernels started by {options.kernels} | Picture | Live | `FigureWidget` page |")
    print("|---|--:|--:|--:|")
    with driving.serving("riskviz", env={"RISKVIZ_KERNELS": options.kernels}) as server:
        for part in options.parts or parts:
            if part == "slow":
                picture, live, size = ours(server, "convergence", SLOW_LINE)
                what, beside = f"`convergence` at 10 Mbit/s and 40 ms, {size / 1e6:.2f} MB", ""
            else:
                picture, live, _ = ours(server, part)
                with peer(part) as other:
                    theirs = median(load(other, "", [PLOT])[0] for _ in range(LOADS))
                what, beside = f"`{part}`", f"{theirs:.2f} s, {theirs / picture:.1f}× the picture's"
            print(f"| {what} | {picture:.2f} s | {live:.2f} s | {beside} |", flush=True)


if __name__ == "__main__":
    main()
