"""Fills numba's cache, so that no visitor waits for the compiler."""

import hashlib
import os
import sys
from pathlib import Path

import numba
from llvmlite.binding import get_host_cpu_name

from riskviz import learn, lessons
from riskviz.data.real import forbid_downloads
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
    forbid_downloads()  # compiling is no reason to fetch a data set
    for name in lessons.catalogue():
        lesson, defaults = lessons.load(name)
        for view in lesson.views:
            lesson.picture(defaults | {"view": view.name})
    CACHE.mkdir(parents=True, exist_ok=True)
    _receipt().touch()


if __name__ == "__main__":
    warm()
