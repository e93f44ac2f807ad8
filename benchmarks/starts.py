"""What runs once: importing, starting the command, `figures`, `export` and each notebook."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import nbclient
import nbformat

import riskviz
from benchmarks.measure import Row, side_by_side
from riskviz import lessons
from tests.driving import serving


def python(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def start(**env):
    began = time.perf_counter()
    with serving("riskviz", env=env):
        return time.perf_counter() - began


def rows():
    ours, bare = side_by_side(python("-c", "import riskviz"), python("-c", "pass"))
    yield Row("`import riskviz`, with Python's own start", ours, note=f"{bare * 1000:.0f} ms bare")
    with tempfile.TemporaryDirectory() as folder:
        yield Row("`riskviz`, first start", start(NUMBA_CACHE_DIR=folder), note="compiles")
        yield Row("`riskviz`, later start", start(NUMBA_CACHE_DIR=folder))
        spawned = start(NUMBA_CACHE_DIR=folder, RISKVIZ_KERNELS="spawn")
        yield Row("`riskviz`, later start, where kernels cannot be forked", spawned)
        python("-m", "riskviz", "compile")()
        for name in lessons.catalogue():
            (taken,) = side_by_side(lambda name=name: riskviz.figures(name, seed=321))
            yield Row(f"`figures({name!r})`", taken)
            export = python("-m", "riskviz", "export", name, "-o", f"{folder}/handout.html")
            (taken,) = side_by_side(export, repeats=1, warm=False)
            size = Path(folder, "handout.html").stat().st_size
            yield Row(f"`riskviz export {name}`", taken, note=f"{size / 1e6:.0f} MB")
    for path in sorted(Path(__file__).parents[1].glob("notebooks/0*.ipynb")):
        client = nbclient.NotebookClient(nbformat.read(path, 4))
        (taken,) = side_by_side(client.execute, repeats=1, warm=False)
        yield Row(f"Run `{path.name}` whole", taken)
