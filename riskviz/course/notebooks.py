"""The chapters' notebooks: where they are, and copies of them for students."""

import json
from pathlib import Path
from typing import Any

Cell = dict[str, Any]

# A wheel carries them beside this file, and a checkout at its top.
_PACKAGED = Path(__file__).with_name("notebook_files")
FOLDER = _PACKAGED if _PACKAGED.is_dir() else Path(__file__).parents[2] / "notebooks"


def paths() -> dict[str, Path]:
    """Each lesson's notebook, which is named NN-lesson.ipynb."""
    return {path.stem[3:]: path for path in sorted(FOLDER.glob("[0-9][0-9]-*.ipynb"))}


def read(path: Path) -> dict[str, Any]:
    return json.loads(path.read_text(encoding="utf-8"))


def source(cell: Cell) -> str:
    return "".join(cell["source"])


def tagged(cell: Cell, tag: str) -> bool:
    return tag in cell["metadata"].get("tags", ())


def solution(cell: Cell) -> str:
    return source(cell).removeprefix("# Solution\n")


def copy_notebooks(folder: Path) -> dict[Path, bool]:
    """Write each notebook that is not there yet, and say of each whether it was written."""
    folder.mkdir(parents=True, exist_ok=True)
    written = {}
    for path in paths().values():
        copy = folder / path.name
        written[copy] = not copy.exists()  # one that is there may hold a student's work
        if written[copy]:
            notebook = read(path)
            notebook["cells"] = [new for cell in notebook["cells"] for new in _for_student(cell)]
            copy.write_text(json.dumps(notebook, indent=1, ensure_ascii=False), encoding="utf-8")
    return written


def _for_student(cell: Cell) -> list[Cell]:
    """A solution becomes an empty cell to work in, and folded text that Run All cannot run."""
    if not tagged(cell, "solution"):
        return [cell]
    folded = (
        f"<details><summary>Solution</summary>\n\n```python\n{solution(cell)}\n```\n\n</details>"
    )
    text = {"cell_type": "markdown", "id": f"{cell['id']}-folded", "metadata": {}, "source": folded}
    return [cell | {"metadata": {}, "source": "# Your answer\n"}, text]
