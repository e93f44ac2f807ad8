"""The dashboard in Chromium, beside the usual ways of putting plotly figures under a slider."""

import contextlib
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median

import nbformat
from playwright.sync_api import TimeoutError as BrowserTimeout

from benchmarks.first_plot import first_plot
from benchmarks.measure import Row
from riskviz import lessons
from riskviz.lessons.kit import Number
from tests import driving

MOVES, LOADS = 20, 3
POOL_REFILL_SECONDS = 6

# From a key press on a slider until the frame after every figure has been redrawn.
REPAINTS = """async ([moves, figures]) => {
  const frame = () => new Promise((next) => requestAnimationFrame(next));
  const painted = () => new Promise((next) => setTimeout(next));
  const plots = () => [...document.querySelectorAll(".js-plotly-plot")];
  const handle = document.querySelector(".noUi-handle"), seconds = [];
  for (let move = 0; move < moves; move++) {
    const old = new Set(plots()), start = performance.now();
    const key = move % 10 < 5 ? "ArrowRight" : "ArrowLeft";
    handle.dispatchEvent(new KeyboardEvent("keydown", {key}));
    if (figures) {
      const fresh = (plot) => !old.has(plot) && plot.querySelector(".cartesianlayer *");
      while (plots().filter(fresh).length < figures) await frame();
    } else {
      await new Promise((next) => addEventListener("riskviz-drawn", next, {once: true}));
    }
    await painted();
    seconds.push((performance.now() - start) / 1000);
    await new Promise((next) => setTimeout(next, 60));
  }
  return seconds;
}"""
PLAY = """async () => {
  const times = [], play = document.querySelector(".rv-play");
  await new Promise((done) => {
    addEventListener("riskviz-drawn", function count({detail}) {
      times.push(performance.now());
      if (detail.frame + 1 < detail.frames) return;
      removeEventListener("riskviz-drawn", count);
      done();
    });
    play.click();
  });
  return (times.at(-1) - times[0]) / (times.length - 1) / 1000;
}"""

# The peers train nothing: their figures are made before anyone is waiting.
PEER = """
import ipywidgets as widgets, plotly.graph_objects as go, plotly.io, riskviz
plotly.io.renderers.default = "plotly_mimetype"
figures = [list(riskviz.figures({name!r}, view={view!r}, seed=s).values()) for s in (0, 1)]
"""
INTERACT = """
@widgets.interact(stop=(0, 20))
def redraw(stop=10):
    for figure in figures[stop % 2]:
        figure.show()
"""
FIGURE_WIDGETS = """
sliders = [widgets.FloatSlider() for _ in range(4)]
widgets.HBox([widgets.VBox(sliders), *map(go.FigureWidget, figures[0])])
"""


@contextlib.contextmanager
def peer(name, view, code):
    with tempfile.TemporaryDirectory() as folder:
        cell = nbformat.v4.new_code_cell(PEER.format(name=name, view=view) + code)
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), Path(folder, "peer.ipynb"))
        options = ["--Voila.ip=127.0.0.1", "--preheat_kernel=True", f"{folder}/peer.ipynb"]
        options += ["--pool_size=2", "--VoilaKernelManager.fill_delay=3"]  # as riskviz has them
        with driving.serving("voila", *options, stderr=subprocess.DEVNULL) as server:
            yield server


def opened(browser, url):
    """A page that has drawn, once the kernels that replace its own have finished starting."""
    page = driving.new_page(browser)
    for tries_left in range(4, -1, -1):
        page.goto(url, wait_until="commit")
        try:
            page.wait_for_selector(".js-plotly-plot", timeout=20_000)
            break
        except BrowserTimeout:
            # Only a peer gets another try: Output widgets sometimes hang Voila.
            if "lesson=" in url or not tries_left:
                raise
    time.sleep(POOL_REFILL_SECONDS)
    return page


def opening(url):
    return median(first_plot(url, POOL_REFILL_SECONDS) for _ in range(LOADS))


def has_slider(lesson, view):
    return any(isinstance(lesson.declared[name], Number) for name in view.controls)


def lesson_rows(browser, server, name):
    lesson, _ = lessons.load(name)
    views = [view for view in lesson.views if has_slider(lesson, view)]
    main = next(view for view in views if not view.study)
    url = f"{server.url}?lesson={name}&view={main.name}&seed=321"
    ours = opening(url)
    with peer(name, main.name, FIGURE_WIDGETS) as other:
        theirs = opening(other.url)
    yield Row(f"Open `{name}` to its first plot", ours, "FigureWidget", theirs, 2, 3)

    page = opened(browser, url)
    figures = page.locator(".js-plotly-plot").count()
    repaints, frames = {}, {}
    for view in views:
        driving.choose(page, "views", list(lesson.views).index(view), f"{name}/{view.name}")
        driving.settle(page)
        if view.frames > 1 and view.frame_rate >= 30:
            frames[view.name] = page.evaluate(PLAY)
        repaints[view.name] = median(page.evaluate(REPAINTS, [MOVES, 0]))
    driving.close_page(page)
    with peer(name, main.name, INTERACT) as other:
        page = opened(browser, other.url)
        theirs = median(page.evaluate(REPAINTS, [MOVES, figures]))
        driving.close_page(page)
    ours = repaints.pop(main.name)
    yield Row(f"Slider to repaint, `{name}`", ours, "interact", theirs, 2, 0.1)
    if main.name in frames:
        yield Row(f"Play, a frame, `{name}`", frames.pop(main.name), within=1 / 30)
    for what, seconds, limit in [
        ("Slider to repaint", repaints, 0.1),
        ("Play, a frame", frames, 1 / 30),
    ]:
        if seconds:
            slowest = max(seconds, key=seconds.get)
            yield Row(
                f"{what}, `{name}`",
                seconds[slowest],
                within=limit,
                note=f"slowest other view: {slowest}",
            )


def switching(browser, server):
    page = opened(browser, f"{server.url}?lesson=convergence")
    for visit in ("first", "later"):
        seconds = {}
        for place, name in enumerate(lessons.catalogue()):
            start = time.perf_counter()
            driving.choose(page, "lessons", place, f"{name}/")
            seconds[name] = time.perf_counter() - start
        lab = seconds.pop("lab")
        yield Row(f"Switch lesson, {visit} visit", max(seconds.values()), note="slowest but `lab`")
        yield Row(f"Switch to `lab`, {visit} visit", lab)
    driving.close_page(page)


def rows():
    with driving.chromium() as browser, driving.serving("riskviz") as server:
        for name in lessons.catalogue():
            yield from lesson_rows(browser, server, name)
        yield from switching(browser, server)
