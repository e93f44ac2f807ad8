"""The live page in Chromium: every slider and Play in every view, and a change of lesson."""

import contextlib
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import nbformat
from playwright.sync_api import TimeoutError as BrowserTimeout

from benchmarks.measure import Row
from riskviz import lessons
from tests import driving

MOVES = 4  # of each slider, all one way, so that no run is one that a lesson remembers
SLIDERS = ".rv-controls > .rv-group input[type=range]"
PEER_LESSON = "convergence"

# From a slider's move until the frame after every figure has been redrawn.
REPAINTS = """async (slider, [moves, peerFigures]) => {
  const frame = () => new Promise((next) => requestAnimationFrame(next));
  const pause = (ms) => new Promise((next) => setTimeout(next, ms));
  const plots = () => [...document.querySelectorAll(".js-plotly-plot")];
  const seconds = [], way = 2 * slider.value > slider.max ? -1 : 1;
  for (let move = 0; move < moves; move++) {
    const old = new Set(plots()), start = performance.now();
    if (peerFigures) {
      const key = way > 0 ? "ArrowRight" : "ArrowLeft";
      slider.dispatchEvent(new KeyboardEvent("keydown", {key}));
      const fresh = (plot) => !old.has(plot) && plot.querySelector(".cartesianlayer *");
      while (plots().filter(fresh).length < peerFigures) await frame();
    } else {
      const before = drawn.scene.query;
      slider.stepUp(way);
      slider.dispatchEvent(new Event("input", {bubbles: true}));
      while (drawn.scene.query === before) {
        if (performance.now() - start > 10000) throw new Error(`${slider.ariaLabel} did not move`);
        await frame();
      }
    }
    await pause(0);
    seconds.push((performance.now() - start) / 1000);
    await pause(60 + 17 * Math.random());  // a hand is not in step with the screen
  }
  return seconds;
}"""
PLAY = """async () => {
  const times = [];
  await new Promise((done) => {
    addEventListener("riskviz-drawn", function count({detail}) {
      times.push(performance.now());
      if (detail.frame + 1 < detail.frames) return;
      removeEventListener("riskviz-drawn", count);
      done();
    });
    document.querySelector(".rv-play").click();
  });
  return (times.at(-1) - times[0]) / (times.length - 1) / 1000;
}"""
# The peer trains nothing: its figures are made before anyone is waiting.
INTERACT = f"""
import ipywidgets, plotly.io, riskviz
plotly.io.renderers.default = "plotly_mimetype"
figures = [list(riskviz.figures({PEER_LESSON!r}, seed=seed).values()) for seed in (0, 1)]

@ipywidgets.interact(stop=(0, 20))
def redraw(stop=10):
    for figure in figures[stop % 2]:
        figure.show()
"""


def interact_seconds(browser, figures):
    with tempfile.TemporaryDirectory() as folder:
        notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(INTERACT)])
        nbformat.write(notebook, Path(folder, "peer.ipynb"))
        options = ["--Voila.ip=127.0.0.1", "--preheat_kernel=True", f"{folder}/peer.ipynb"]
        with driving.serving("voila", *options, stderr=subprocess.DEVNULL) as server:
            page = driving.new_page(browser)
            for _ in range(8):  # Output widgets sometimes hang Voila
                page.goto(server.url, wait_until="commit")
                with contextlib.suppress(BrowserTimeout):
                    page.wait_for_selector(".js-plotly-plot", timeout=20_000)
                    page.wait_for_selector(".noUi-handle", timeout=20_000)
                    break
            seconds = median(page.locator(".noUi-handle").evaluate(REPAINTS, [MOVES, figures]))
            driving.close_page(page)
    return seconds


def switching(page):
    for visit in ("first", "later"):
        seconds = {}
        for place, name in enumerate(lessons.catalogue()):
            start = time.perf_counter()
            driving.choose(page, "lessons", place, f"{name}/")
            seconds[name] = time.perf_counter() - start
        yield slowest(f"Switch lesson, {visit} visit", seconds)


def lesson_rows(page, place, name):
    driving.choose(page, "lessons", place, f"{name}/")
    repaints, frames = {}, {}
    for index, view in enumerate(driving.views_of(name)):
        driving.choose(page, "views", index, f"{name}/{view.name}")
        driving.settle(page)
        if view.frames > 1 and view.frame_rate >= 30:
            frames[view.name] = page.evaluate(PLAY)
        for slider in page.locator(SLIDERS).all():
            label = f"{view.name}, {slider.get_attribute('aria-label')}"
            repaints[label] = median(slider.evaluate(REPAINTS, [MOVES, 0]))
            page.evaluate("riskvizPage.ask({do: 'reset'})")
    yield Row(f"Slider to repaint, `{name}`, the median slider", median(repaints.values()))
    yield slowest(f"Slider to repaint, `{name}`", repaints)
    if frames:
        yield slowest(f"Play, a frame, `{name}`", frames)


def slowest(what, seconds):
    name = max(seconds, key=seconds.get)
    return Row(what, seconds[name], note=f"slowest: {name}")


def rows():
    with driving.chromium() as browser:
        with driving.serving("riskviz") as server:
            page = driving.new_page(browser)
            driving.open_page(page, f"{server.url}?lesson={PEER_LESSON}")
            figures = page.locator(".js-plotly-plot").count()
            ours = median(page.locator(SLIDERS).first.evaluate(REPAINTS, [MOVES, 0]))
            yield from switching(page)
            for place, name in enumerate(lessons.catalogue()):
                yield from lesson_rows(page, place, name)
            driving.close_page(page)
        theirs = interact_seconds(browser, figures)
    yield Row(f"Slider to repaint, `{PEER_LESSON}`, first view", ours, "interact", theirs)
