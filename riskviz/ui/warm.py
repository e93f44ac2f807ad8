"""Fills numba's cache, so that no visitor waits for the compiler."""

import hashlib
import os
import sys
from pathlib import Path

import numba
from llvmlite.binding import get_host_cpu_name

from riskviz import learn, lessons
from riskviz.learn.jit import CACHE


def _receipt() -> Path:
    """A file named after all that numba keys its cache on."""
    sources = sorted(Path(learn.__file__).parent.glob("*.py"))
    processor = os.environ.get("NUMBA_CPU_NAME") or get_host_cpu_name()
    key = sys.version, numba.__version__, processor, [(p, p.stat().st_mtime) for p in sources]
    return CACHE / f"warm-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}"


def is_warm() -> bool:
    return _receipt().exists()


def warm() -> None:
    # A cache that cannot exist: compiling is no reason to download a data set.
    os.environ["RISKVIZ_DATA"] = os.path.join(os.devnull, "none")
    for name in lessons.catalogue():
        lesson, defaults = lessons.load(name)
        for view in lesson.views:
            lesson.picture(defaults | {"view": view.name})
    CACHE.mkdir(parents=True, exist_ok=True)
    _receipt().touch()


if __name__ == "__main__":
    warm()
