"""The live lessons under JupyterLab, in a laptop's window."""

import nbformat

from riskviz import lessons
from tests.driving import move_every_slider, overflowing, serving, views_of


def test_every_view_fits_the_window_with_its_tables_whole_and_sliders_retrain(page, tmp_path):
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
    crowded = {}
    with serving("jupyterlab", *options, env=private) as server:
        page.goto(f"{server.url}lab/tree/all.ipynb?token=test")
        page.wait_for_function(
            "window.jupyterapp?.shell.currentWidget?.sessionContext?.kernelDisplayStatus === 'idle'"
        )
        assert page.locator(".jp-FileBrowser").is_visible()
        window = page.locator(".jp-Notebook").bounding_box()
        for place, name in enumerate(lessons.catalogue()):
            cell = page.locator(".jp-CodeCell", has_text=shows[place])
            cell.locator(".cm-content").click()
            page.keyboard.press("Shift+Enter")
            root = cell.locator(".rv-page")
            for view in reversed(views_of(name)):  # so that each click changes the view
                root.locator(".rv-views").get_by_role("button", name=view.label).click()
                page.wait_for_function(
                    "([root, key]) => root.scene?.key === key && !root.scene.study?.running",
                    arg=[root.element_handle(), f"{name}/{view.name}"],
                )
                assert root.bounding_box()["height"] <= window["height"]
                if boxes := overflowing(root):
                    crowded[f"{name}/{view.name}"] = boxes
            if place == 0:
                assert move_every_slider(page, root)
        page.goto("about:blank")
    assert crowded == {}
