"""Calls every compiled function, so that no visitor waits for the compiler."""

import contextlib
import hashlib
import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numba
import numpy as np
from llvmlite.binding import get_host_cpu_name

import riskviz
from riskviz import learn, lessons
from riskviz.data.real import forbid_downloads, lidar_is_cached
from riskviz.learn.jit import CACHE
from riskviz.ui import links, visit


def _receipt() -> Path:
    """A file named after all that numba keys its cache on."""
    sources = sorted(Path(learn.__file__).parent.rglob("*.py"))
    processor = os.environ.get("NUMBA_CPU_NAME") or get_host_cpu_name()
    key = sys.version, numba.__version__, processor, [(p, p.stat().st_mtime) for p in sources]
    return CACHE / f"warm-{hashlib.sha256(repr(key).encode()).hexdigest()[:12]}"


def compile_once() -> None:
    if not _receipt().exists():
        print("Compiling the learners. This happens once, and takes up to a minute.", flush=True)
        # In a process of its own, so that the server does not keep the compiler's memory.
        command = [sys.executable, "-m", __name__]
        if subprocess.run(command, cwd=Path(__file__).parents[2]).returncode:
            raise OSError("The learners could not be compiled, for the reason above.")


def warm() -> None:
    with _offline():
        for name in lessons.catalogue():
            for view in lessons.load(name)[0].views:
                try:
                    visit.opening(f"v={links.VERSION}&lesson={name}&view={view.name}")
                except Exception:  # one broken view must not close the others
                    logging.getLogger("riskviz").exception("%s's %s failed.", name, view.name)
    _use_estimators()


def _use_estimators() -> None:
    X = np.random.default_rng(0).normal(size=(40, 2))
    for model, y in [
        (riskviz.CVaRSGDRegressor, X[:, 0]),
        (riskviz.COLKRegressor, X[:, 0]),
        (riskviz.COLKClassifier, X[:, 0] > 0),
    ]:
        model().fit(X, y).partial_fit(X, y).predict(X)


@contextlib.contextmanager
def _offline() -> Iterator[None]:
    """Warming is no reason to fetch a data set. A visitor who opens it later is."""
    environment = dict(os.environ)
    if not lidar_is_cached():
        forbid_downloads()
    yield
    os.environ.clear()
    os.environ.update(environment)


if __name__ == "__main__":
    warm()
    _receipt().touch()
