"""The dashboard when its kernel is late, busy, out of reach or gone."""

import contextlib

import psutil
import pytest

from tests.browser.relay import Relay
from tests.browser.steps import fields, plotted, press, scene, type_in, wait_for
from tests.driving import open_page


@pytest.fixture
def relay(server):
    with contextlib.closing(Relay(server.port)) as relay:
        yield relay


def silence(page, state):
    return page.locator(f".rv-silence[data-state={state}]")


def test_moves_made_before_the_kernel_answers_are_kept_and_nothing_jumps(page, server):
    held = []
    page.route("**/riskviz/kernel", lambda route: held.append(route))
    page.goto(f"{server.url}?lesson=regions&seed=3", wait_until="commit")
    wait_for(page, seed=3)
    plot = page.locator(".js-plotly-plot").first.element_handle()
    box = plot.bounding_box()
    type_in(page, "bandwidth", "0.5")
    press(page, "Pin")
    silence(page, "starting").wait_for()
    held[0].continue_()
    wait_for(page, seed=3, bandwidth=0.5, pin=1)
    assert plot.bounding_box() == box


def test_play_resumes_and_a_move_is_kept_when_the_network_comes_back(page, relay):
    open_page(page, f"{relay.url}?lesson=regions&frame=0")
    press(page, "Play")
    page.wait_for_function("drawn.scene.frame > 2")
    relay.cut()
    silence(page, "offline").wait_for()
    assert scene(page)["frame"] < scene(page)["frames"] - 1
    type_in(page, "bandwidth", "0.5")
    relay.mend()
    wait_for(page, bandwidth=0.5, frame=None)
    assert not page.locator(".rv-silence").is_visible()


def test_restart_waits_for_the_server_and_keeps_each_move_made_offline(page, relay):
    open_page(page, f"{relay.url}?lesson=regions")
    relay.cut()
    press(page, "Pin")
    page.locator(".js-plotly-plot .nsewdrag").first.click(force=True)
    type_in(page, "bandwidth", "0.5")
    press(page, "Restart with these settings")
    page.get_by_text("Waiting for the server").wait_for()
    page.wait_for_timeout(1200)
    assert fields(page.url)["bandwidth"] == "0.5"
    with page.expect_navigation(wait_until="commit"):
        relay.mend()
    wait_for(page, bandwidth=0.5, pin=1, **{"pin.bandwidth": 0.85, "pin.points": "[]"})
    assert scene(page)["points"] == 1
    page.wait_for_url("**pin.bandwidth**")
    open_page(page, page.url)
    assert scene(page)["points"] == 1


def test_a_busy_kernel_is_working_and_a_dead_one_is_lost(page, server):
    open_page(page, f"{server.url}?lesson=regions")
    with contextlib.ExitStack() as paused:
        # A paused kernel is as silent as one that is deep in compiled code.
        for process in psutil.Process(server.process.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                process.suspend()
                paused.callback(process.resume)
        type_in(page, "bandwidth", "0.5")
        silence(page, "alive").get_by_text("Working").wait_for()
    wait_for(page, bandwidth=0.5)
    before = plotted(page)

    page.evaluate("dispatchEvent(new Event('pagehide'))")  # which has the server stop the kernel
    silence(page, "gone").wait_for()
    with page.expect_navigation(wait_until="commit"):
        press(page, "Restart with these settings")
    page.wait_for_function("before => plotted() === before", arg=before)
