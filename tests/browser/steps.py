"""What the dashboard's tests do as a visitor."""

from urllib.parse import parse_qsl, urlsplit

from axe_playwright_python.sync_playwright import Axe


def plotted(page):
    return page.evaluate("plotted()")


def scene(page):
    return page.evaluate("({...drawn.scene, panels: null})")


def fields(link):
    return dict(parse_qsl(urlsplit(link).query or link))


def wait_for(page, **wanted):
    """Wait until the drawn scene's link has these fields, and not those given as None."""
    page.wait_for_function(
        """wanted => drawn.scene && Object.entries(wanted).every(
          ([name, text]) => new URLSearchParams(drawn.scene.query).get(name) === text)""",
        arg={name: None if value is None else str(value) for name, value in wanted.items()},
    )


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def slider(page, setting):
    return page.locator(f".rv-control[data-setting={setting}] input[type=range]")


def value_box(page, setting):
    return page.locator(f".rv-control[data-setting={setting}] input").first


def type_in(page, setting, text):
    value_box(page, setting).fill(text)
    value_box(page, setting).press("Enter")


def download(page, name):
    with page.expect_download() as started:
        press(page, name)
    return started.value.path().read_bytes()


def serious_findings(page):
    found = Axe().run(page).response["violations"]
    return [
        (v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")
    ]
