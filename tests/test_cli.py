import pytest

from riskviz.cli import main


def test_export_writes_every_view_into_one_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    main(["export", "tails", "shock_size=7"])
    page = (tmp_path / "riskviz-tails.html").read_text(encoding="utf-8")
    assert page.count('"question"') == 2
    assert '["s shock size", "7"]' in page


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("export nope", "no lesson 'nope'"),
        ("export tails tail_fraction=2", "tail_fraction must be"),
        ("export tails --slider nope", "--slider must be one of"),
        ("export lab view=sweep", "runs at a click"),
        ("export tails -o missing/x.html", "No such file"),
        ("--port 70000", "--port must be"),
    ],
)
def test_bad_arguments_get_a_message(arguments, cause, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(SystemExit, match="2"):
        main(arguments.split())
    assert cause in capsys.readouterr().err
