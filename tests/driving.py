"""Starts the real servers on loopback and drives them in Chromium. The benchmarks use it too."""

import contextlib
import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from dataclasses import dataclass

from riskviz import lessons
from riskviz.lessons.kit import Number

CHROMIUM = os.environ.get("RISKVIZ_CHROMIUM") or shutil.which("chromium")
# Loopback only. Without a GPU, Chromium would emulate one, which is slower than painting directly.
FLAGS = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-gpu"]
LAPTOP, PHONE = {"width": 1366, "height": 768}, {"width": 390, "height": 844}

# Counts repaints, and gives tests the numbers that plotly was last handed.
WATCH = """
window.drawn = {count: 0};
document.addEventListener("riskviz-drawn", ({detail, target}) => {
  drawn = {count: drawn.count + 1, scene: detail};
  target.scene = detail;
});
window.plotted = (root = document) => JSON.stringify(
  [...root.querySelectorAll(".js-plotly-plot")].map((p) => p.data.map((t) => [t.x, t.y, t.z])),
  (_, value) => (ArrayBuffer.isView(value) ? [...value] : value),
) + [...root.querySelectorAll("table")].map((table) => table.textContent);
"""
ANSWERED = "([root, query]) => root.scene.query !== query && !root.scene.study?.running"
OVERFLOWING = """(root) => [root, ...root.querySelectorAll(
  ".rv-sentence, .rv-guide-body, .rv-controls, .rv-tools, .rv-question, .rv-sheet"
)].filter((box) => box.scrollHeight > box.clientHeight + 2 || box.scrollWidth > box.clientWidth + 2)
  .map((box) => box.className)"""


@dataclass
class Served:
    process: subprocess.Popen
    port: int

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}/"


def wait_until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still false after {seconds} s")
        time.sleep(0.05)
    return result


@contextlib.contextmanager
def serving(*command, env=None, **options):
    """Run `python -m command --port N` until the block ends."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    process = subprocess.Popen(
        [sys.executable, "-P", "-m", *command, "--no-browser", "--port", str(port)],
        env=os.environ | (env or {}),
        # A shell's background job ignores Ctrl-C, and so would its children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **{"stdout": subprocess.DEVNULL, **options},
    )

    def listening():
        assert process.poll() is None, "the server stopped"
        with socket.socket() as client:
            return client.connect_ex(("127.0.0.1", port)) == 0

    try:
        wait_until(listening, 300)
        yield Served(process, port)
    finally:
        process.terminate()
        process.wait(60)


@contextlib.contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


def new_page(browser, viewport=LAPTOP, **options):
    page = browser.new_context(viewport=viewport, **options).new_page()
    page.set_default_timeout(60_000)
    page.add_init_script(WATCH)
    return page


def open_page(page, url):
    """Open a link, and wait until the page is drawn and live."""
    page.goto(url, wait_until="commit")
    page.wait_for_selector("[data-live] .rv-cell > *")
    page.wait_for_function("drawn.scene")
    return page


def settle(page):
    """Wait for the view's study, if one is running."""
    page.wait_for_function("drawn.scene && !drawn.scene.study?.running")


def close_page(page):
    page.goto("about:blank")
    page.context.close()


def choose(page, navigation, index, key):
    """Click a lesson's or a view's tab, and wait until it is drawn."""
    page.locator(f".rv-{navigation} button").nth(index).click()
    page.wait_for_function("key => drawn.scene.key.startsWith(key)", arg=key)


def move_every_slider(page, root, skip=()):
    """Move each slider in `root` and see other data plotted, then move it back. Gives labels."""
    element, moved = root.element_handle(), set()
    root.locator(".rv-more").evaluate("more => more.open = true")
    for slider in root.locator(".rv-controls input[type=range]").all():
        label = slider.get_attribute("aria-label")
        if label in skip:
            continue
        before = page.evaluate("plotted", element)
        at_top = slider.input_value() == slider.get_attribute("max")
        for key in ("ArrowLeft", "ArrowRight") if at_top else ("ArrowRight", "ArrowLeft"):
            query = element.evaluate("root => root.scene.query")
            slider.press(key)
            page.wait_for_function(ANSWERED, arg=[element, query])
            if page.evaluate("plotted", element) != before:
                moved.add(label)
    root.locator(".rv-more").evaluate("more => more.open = false")
    return moved


def overflowing(root):
    """The boxes in which something has to be scrolled to, under each of the guide's tabs."""
    found = set(root.evaluate(OVERFLOWING))
    for tab in root.locator(".rv-guide-tabs button").all():
        tab.click()
        found |= {f"{box} ({tab.inner_text()})" for box in set(root.evaluate(OVERFLOWING)) - found}
    return sorted(found)


def views_of(name):
    """A lesson's views, each as it is once it has been opened."""
    opened = (lessons.load(name, view=view.name) for view in lessons.load(name)[0].views)
    return [lesson.view(settings) for lesson, settings in opened]


def sliders_of(name):
    """The labels of the sliders whose moves should show at once."""
    labels = set()
    for view in views_of(name):
        declared = lessons.load(name, view=view.name)[0].declared
        shown = {*view.controls, *view.more} - {"sweep_seeds"}  # it waits for the next sweep
        labels |= {declared[each].label for each in shown if isinstance(declared[each], Number)}
    return labels
