"""The lab's import step, as an analyst meets it."""

import subprocess
import sys

from playwright.sync_api import expect

from tests import driving

ROWS = "".join(
    f"{n % 13};{n * 7 % 5},5;{-999 if n % 20 == 7 else n % 13 * 3 + n % 4}\n" for n in range(120)
)
SALES = f"Exported from <b>Till</b>\n\nsize;%{{y}} rate;price\n{ROWS}"
DROP = """([name, text]) => {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([text], name));
  const event = new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true});
  document.querySelector(".rv-drop").dispatchEvent(event);
}"""


def upload(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a table").click()
    chooser.value.set_files(path)


def test_a_file_is_read_corrected_tuned_and_reproduced_even_after_a_reload(page, server, tmp_path):
    (path := tmp_path / "sales.csv").write_text(SALES)
    driving.open_page(page, f"{server.url}?lesson=lab")
    upload(page, path)
    expect(page.locator(".rv-import-table h3")).to_have_text("sales.csv: 120 rows, 3 columns")
    expect(page.locator("tr.rv-is-skipped").first).to_contain_text("Exported from <b>Till</b>")
    expect(page.locator("tr.rv-is-header")).to_contain_text("size;%{y} rate;price")
    target = page.locator("th.rv-is-target")
    expect(target).to_contain_text("0% missing")

    page.locator(".rv-import-notes li", has_text="999").get_by_role("button").first.click()
    expect(target).to_contain_text("5% missing")
    expect(page.get_by_label("missing-value codes")).to_have_value("-999")
    page.get_by_role("button", name="4", exact=True).click()
    expect(page.locator(".rv-import-table h3")).to_contain_text("119 rows")
    page.get_by_label("header line").fill("")
    page.get_by_label("header line").press("Enter")
    expect(page.locator(".rv-import-table h3")).to_contain_text("120 rows")

    driving.choose(page, "views", 1, "lab/tune")
    before = page.evaluate("drawn.scene.query")
    page.get_by_role("slider", name="a tail fraction").press("ArrowRight")
    page.wait_for_function("was => drawn.scene.query !== was", arg=before)
    page.wait_for_function("location.search === '?' + drawn.scene.query")
    scores = page.locator(".rv-scores strong").all_inner_texts()

    page.reload()
    page.wait_for_selector("[data-live] .rv-drop")
    expect(page.locator(".rv-notice")).to_contain_text("sales.csv cannot travel in a link")
    page.evaluate(DROP, [path.name, SALES])
    expect(page.locator(".rv-scores strong")).to_have_text(scores)

    with page.expect_download() as download:
        page.get_by_role("button", name="lab_validation.py").click()
    script = download.value.path().read_text("utf-8") + "print(format(result.cvar, '.4g'))"
    run = subprocess.run(
        [sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True
    )
    assert run.stdout.split()[-1] == scores[0], run.stderr


def test_on_a_phone_a_refusal_is_in_view_and_its_remedy_is_a_tap(browser, server, tmp_path):
    path = tmp_path / "two readings.tsv"
    path.write_text("x\ty\n" + "".join(f"{n % 7}\t{n},{100 + n}\n" for n in range(1, 40)))
    page = driving.new_page(browser, driving.PHONE, has_touch=True, is_mobile=True)
    driving.open_page(page, f"{server.url}?lesson=lab")
    upload(page, path)
    refusal = page.locator(".rv-refusal")
    expect(refusal).to_be_in_viewport(ratio=1)
    refusal.get_by_role("button").first.tap()
    expect(page.locator(".rv-import-table h3")).to_contain_text("39 rows")
    assert page.evaluate("document.documentElement.scrollWidth") <= driving.PHONE["width"]
    driving.close_page(page)
