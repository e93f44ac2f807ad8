"""`python -m docs.record_tour` records the README's animation from the real dashboard."""

import io
from pathlib import Path

from PIL import Image

from riskviz import lessons
from tests import driving

WIDTH = 1024


def tour(page):
    """Drives the page, and yields how many milliseconds to hold each picture."""

    def after(action):
        count = page.evaluate("drawn.count")
        action()
        page.wait_for_function("count => drawn.count > count", arg=count)

    def slide(label, key, stops):
        for _ in range(stops):
            after(lambda: page.get_by_role("slider", name=label, exact=True).press(key))
            yield 220
        yield 900

    def lesson(name):
        driving.choose(page, "lessons", list(lessons.catalogue()).index(name), name)
        yield 1200

    page.add_style_tag(content=".rv-definition { display: none }")
    yield 1800
    yield from slide("τ tilt", "ArrowRight", 13)
    yield from lesson("regions")
    last = page.evaluate("drawn.scene.frames") - 1
    for frame in (6, 9, 13, 18, 25, 35, last):
        after(lambda frame=frame: page.get_by_label("Training time").fill(str(frame)))
        yield 200
    yield from slide("ε compression budget", "ArrowLeft", 5)
    yield from lesson("convergence")
    yield from slide("β step size", "ArrowRight", 4)
    page.get_by_role("button", name="Read").click()
    page.wait_for_function("drawn.scene.chapter")
    page.locator(".rv-chapter > section").nth(2).evaluate("section => section.scrollIntoView()")
    page.wait_for_function("drawn.scene.section === 2")
    yield 2500


def main():
    pictures, holds = [], []
    with driving.serving("riskviz") as server, driving.chromium() as browser:
        page = driving.open_page(driving.new_page(browser), f"{server.url}?lesson=outliers")
        for hold in tour(page):
            picture = Image.open(io.BytesIO(page.screenshot())).convert("RGB")
            picture.thumbnail((WIDTH, WIDTH), Image.Resampling.LANCZOS)
            pictures.append(picture.quantize(255, Image.Quantize.MEDIANCUT))
            holds.append(hold)
    path = Path(__file__).with_name("tour.gif")
    pictures[0].save(path, save_all=True, append_images=pictures[1:], duration=holds, loop=0)


if __name__ == "__main__":
    main()
