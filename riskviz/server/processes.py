"""The server's child processes: forked from a warm one on Linux, and started afresh elsewhere."""

import multiprocessing.forkserver
import os
import signal
import sys
import threading
from importlib import import_module
from typing import Any

PRELOAD = "riskviz.server.preload"


def start_method() -> str:
    """Windows cannot fork, and macOS's own libraries do not survive it."""
    methods = ["fork", "spawn"] if sys.platform == "linux" else ["spawn"]
    method = os.environ.get("RISKVIZ_KERNELS", methods[0])
    if method not in methods:
        raise ValueError(f"RISKVIZ_KERNELS must be {' or '.join(methods)} here, not {method!r}.")
    return method


def context() -> Any:
    return multiprocessing.get_context("forkserver" if start_method() == "fork" else "spawn")


def prepare(folder: str) -> None:
    """Set what every child inherits. `folder` is the server's own, and is removed when it stops."""
    os.environ.update(
        # A class shares a few cores, and a process that has threads cannot be forked.
        OMP_NUM_THREADS="1",
        OPENBLAS_NUM_THREADS="1",
        # Import what the server does, and nothing else from the working folder.
        PYTHONPATH=os.pathsep.join(sys.path),
        PYTHONSAFEPATH="1",
        IPYTHONDIR=folder,
    )
    if start_method() == "fork":
        multiprocessing.set_forkserver_preload([PRELOAD])
        multiprocessing.forkserver.ensure_running()  # which warms up while the server does


def follow_server() -> None:
    """Leave Ctrl-C to the server, and end when it does, however it does."""

    def wait(server: Any) -> None:
        server.join()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=wait, args=[multiprocessing.parent_process()], daemon=True).start()


def start_painter() -> None:
    follow_server()
    import_module(PRELOAD)
