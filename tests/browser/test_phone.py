"""The dashboard on a phone, by touch."""

from riskviz import lessons
from tests import driving
from tests.browser.steps import fields, press, scene, slider, wait_for
from tests.driving import choose, open_page


def swipe(phone, x, y, right=0, down=0):
    touch = phone.context.new_cdp_session(phone)
    for step in range(9):
        point = {"x": x + right * step / 8, "y": y + down * step / 8}
        kind = "touchMove" if step else "touchStart"
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [point]})
    phone.wait_for_timeout(300)  # or it is a fling, and the next tap only stops that
    touch.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})


def test_a_tap_adds_one_point_and_only_a_sideways_swipe_moves_a_slider(phone, server):
    open_page(phone, f"{server.url}?lesson=regions")
    opened, box = fields(scene(phone)["query"]), slider(phone, "step_size").bounding_box()
    swipe(phone, box["x"] + 0.9 * box["width"], box["y"] + box["height"] / 2, down=-90)
    phone.wait_for_function("document.querySelector('.rv-controls').scrollTop > 0")
    phone.locator(".rv-clickable").tap(position={"x": 200, "y": 100})
    phone.get_by_text("1 added").wait_for()
    press(phone, "Pin")  # the kernel answers in order, so any stray move is in by now
    wait_for(phone, pin=1)
    now = fields(scene(phone)["query"])
    assert {name for name in opened if opened[name] != now[name]} == {"points"}
    assert scene(phone)["points"] == 1

    slider(phone, "step_size").scroll_into_view_if_needed()
    box = slider(phone, "step_size").bounding_box()
    swipe(phone, box["x"] + 150, box["y"] + box["height"] / 2, right=-60)
    phone.locator(".rv-changes").get_by_text("step size").wait_for()
    slider(phone, "bandwidth").tap(position={"x": 300, "y": 12})
    phone.locator(".rv-changes").get_by_text("bandwidth").wait_for()

    term = phone.locator(".rv-equations [data-definition]").first
    term.evaluate("term => term.scrollIntoView({block: 'center'})")
    term.tap()
    assert phone.get_by_role("tooltip").inner_text() == term.get_attribute("data-definition")


def test_nothing_covers_the_tabs_and_nothing_scrolls_sideways(phone, server):
    open_page(phone, f"{server.url}?lesson=convergence&step_size=0.05&seed=oops")
    assert scene(phone)["notice"]
    assert phone.locator(".rv-toast").is_visible()
    uncovered = """tabs => tabs.every((tab) => {
      const {x, y, width, height} = tab.getBoundingClientRect();
      return document.elementFromPoint(x + width / 2, y + height / 2) === tab;
    })"""
    assert phone.locator(".rv-header nav button").evaluate_all(uncovered)
    for place, name in enumerate(lessons.catalogue()):
        choose(phone, "lessons", place, f"{name}/")
        assert phone.evaluate("document.documentElement.scrollWidth") == driving.PHONE["width"]
    press(phone, "Read")
    wait_for(phone, chapter=1)
    assert phone.evaluate("document.documentElement.scrollWidth") == driving.PHONE["width"]
