"""The server's child processes: forked from a warm one on Linux, and started afresh elsewhere."""

import logging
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


def forbid_debugger() -> None:
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # ipykernel loads it, at 30 MiB


def start_painter() -> None:
    follow_server()
    import_module(PRELOAD)


def run_kernel(connection_file: str, widget_id: str) -> None:
    """A kernel that holds the dashboard from its start, so that no cell need be sent to it."""
    follow_server()
    forbid_debugger()
    import ipywidgets
    from ipykernel.kernelapp import IPKernelApp

    from riskviz.ui import assets
    from riskviz.ui.app import Page

    # What a kernel prints or logs goes to the server's console, and not to the visitor.
    app: Any = IPKernelApp.instance(connection_file=connection_file, outstream_class=None)
    app.log_connection_info = lambda: None
    app.initialize(["--HistoryManager.enabled=False", "--IPKernelApp.log_level=CRITICAL"])
    logging.getLogger("Comm").setLevel(logging.ERROR)
    ipywidgets.register_comm_target()
    # The browser has the page already, and needs only the script that joins it to this kernel.
    Page(model_id=widget_id, _esm=assets.joined("widget.js"), _css="")
    app.start()
