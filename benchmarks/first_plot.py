"""Times a page's first plot in a new Chromium, as a visitor meets it.

Playwright keeps the debugger's network and console hooks on, and with them V8 parses large
scripts a second time. So this speaks just enough of the DevTools protocol itself.
"""

import json
import subprocess
import tempfile
import time
from pathlib import Path

import websocket

from tests import driving

WATCH = """new MutationObserver((_, observer) => {
  if (!document.querySelector(".js-plotly-plot .cartesianlayer *")) return;
  observer.disconnect();
  requestAnimationFrame(() => setTimeout(() => (window.firstPlot = performance.now() / 1000)));
}).observe(document, {childList: true, subtree: true});"""


def first_plot(url, pause):
    """Seconds from asking for `url`, which happens `pause` seconds after the browser starts."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        flags = [*driving.FLAGS, "--headless", "--no-sandbox", "--window-size=1366,768"]
        flags += ["--disable-background-networking", "--disable-component-update"]
        flags += [f"--user-data-dir={profile}", "--remote-debugging-port=0", "about:blank"]
        browser = subprocess.Popen([driving.CHROMIUM, *flags], stderr=subprocess.DEVNULL)
        try:
            time.sleep(pause)
            port, path = Path(profile, "DevToolsActivePort").read_text().split()
            tools = websocket.create_connection(
                f"ws://127.0.0.1:{port}{path}", suppress_origin=True
            )
            return _visit(tools, url)
        finally:
            browser.terminate()
            browser.wait()


def _visit(tools, url):
    session = {}

    def call(method, **params):
        tools.send(json.dumps({"id": 1, "method": method, "params": params, **session}))
        while "id" not in (reply := json.loads(tools.recv())):
            pass
        return reply.get("result", {})

    def seconds():
        time.sleep(0.25)
        return (
            call("Runtime.evaluate", expression="window.firstPlot").get("result", {}).get("value")
        )

    page = next(t for t in call("Target.getTargets")["targetInfos"] if t["type"] == "page")
    session = call("Target.attachToTarget", targetId=page["targetId"], flatten=True)
    call("Page.enable")
    call("Page.addScriptToEvaluateOnNewDocument", source=WATCH)
    call("Page.navigate", url=url)
    taken = driving.wait_until(seconds, 25)
    call("Page.navigate", url="about:blank")  # which frees the kernel
    return taken
