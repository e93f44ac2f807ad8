"""The lessons' notebooks' live figures, under JupyterLab."""

import nbformat

from riskviz import lessons
from tests.driving import OVERFLOWING, move_every_slider, serving, sliders_of


def test_every_slider_changes_what_is_plotted(page, tmp_path):
    shows = [f"riskviz.show({name!r})" for name in lessons.catalogue()]
    notebook = nbformat.v4.new_notebook(
        cells=[nbformat.v4.new_code_cell(f"import riskviz\n{show}") for show in shows],
        metadata={"kernelspec": {"name": "python3", "display_name": "Python 3"}},
    )
    nbformat.write(notebook, tmp_path / "all.ipynb")
    options = [
        "--allow-root",
        "--ip=127.0.0.1",
        "--IdentityProvider.token=test",
        f"--ServerApp.root_dir={tmp_path}",
        "--LabApp.expose_app_in_browser=True",
        "--LabApp.extension_manager=readonly",
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    private = {"JUPYTER_CONFIG_DIR": str(tmp_path), "JUPYTER_RUNTIME_DIR": str(tmp_path)}
    with serving("jupyterlab", *options, env=private) as server:
        page.set_viewport_size({"width": 1366, "height": 1000})
        page.goto(f"{server.url}doc/tree/all.ipynb?token=test")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
        )
        for place, name in enumerate(lessons.catalogue()):
            lesson, _ = lessons.load(name)
            cell = page.locator(".jp-CodeCell", has_text=shows[place])
            cell.locator(".cm-content").click()
            page.keyboard.press("Shift+Enter")
            root, moved = cell.locator(".rv-page"), set()
            for view in lesson.views:
                root.get_by_role("button", name=view.label, exact=True).first.click()
                page.wait_for_function(
                    "([stage, key]) => stage.scene?.key === key && !stage.scene.study?.running",
                    arg=[root.locator(".rv-stage").element_handle(), f"{name}/{view.name}"],
                )
                assert page.evaluate(OVERFLOWING) == [], (name, view.name)
                moved |= move_every_slider(page, root, skip=moved)
            assert moved == sliders_of(lesson)
        page.goto("about:blank")
