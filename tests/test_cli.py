import re

import nbformat
import pytest

from riskviz import lessons
from riskviz.cli import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.mark.parametrize(
    "arguments",
    [
        "tails shock_size=7 seed=2 -o x.html",
        "tails -o x.html shock_size=7 seed=2",
        "-o x.html tails shock_size=7 --slider tail_fraction seed=2",
    ],
)
def test_export_takes_settings_before_and_after_its_options(arguments, folder):
    main(["export", *arguments.split()])
    queries = re.findall(r'"(v=2&lesson=tails&[^"]*)"', (folder / "x.html").read_text("utf-8"))
    assert {re.search(r"view=(\w+)", query)[1] for query in queries} == {"tail", "threshold"}
    assert all("shock_size=7" in query and "seed=2" in query for query in queries)


def test_the_released_handout_example_moves_the_semivariances_weight(folder):
    command = "export outliers view=fit loss=squared --slider risk_weight -o o.html"
    main(command.split())
    queries = re.findall(r'"(v=2&lesson=outliers&[^"]*)"', (folder / "o.html").read_text("utf-8"))
    assert all("risk=semivariance" in query for query in queries)
    assert len({re.search(r"risk_weight=([^&]*)", query)[1] for query in queries}) > 10


def test_an_export_never_holds_the_live_addresss_token(folder):
    main(["export", "tails", "--live", "http://127.0.0.1:8866/?token=hushhush"])
    page = (folder / "riskviz-tails.html").read_text("utf-8")
    assert '"http://127.0.0.1:8866/"' in page
    assert "hushhush" not in page


def test_copied_notebooks_run_no_solution_and_still_show_each(folder):
    main(["notebooks", "mine"])
    copies = sorted((folder / "mine").iterdir())
    assert [path.stem[3:] for path in copies] == list(lessons.catalogue())
    for path in copies:
        notebook = nbformat.read(path, 4)
        nbformat.validate(notebook)
        code = [cell.source for cell in notebook.cells if cell.cell_type == "code"]
        folded = [cell for cell in notebook.cells if cell.source.startswith("<details>")]
        assert not any(source.startswith("# Solution") for source in code)
        assert len(folded) == code.count("# Your answer\n") >= 3


def test_copying_again_keeps_a_students_work(folder, capsys):
    main(["notebooks"])
    worked_on = folder / "riskviz-notebooks/01-tails.ipynb"
    worked_on.write_text("mine")
    main(["notebooks"])
    assert worked_on.read_text() == "mine"
    assert "Kept" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("export nope", "no lesson 'nope'"),
        ("export tails tail_fraction=2", "tail_fraction must be"),
        ("export tails --slider nope", "--slider must be one of"),
        ("export tails --sliders nope", "unrecognized"),
        ("export tails --live javascript:1", "--live must start with"),
        ("export kernels view=step frame=9999", "frame must be"),
        ("export course seed=1", "for one lesson"),
        ("export lab view=sweep", "runs at a click"),
        ("export tails -o missing/x.html", "No such file"),
        ("compile now", "unrecognized"),
        ("--port 70000", "--port must be"),
    ],
)
def test_bad_arguments_get_a_message(arguments, cause, capsys):
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert cause in capsys.readouterr().err
