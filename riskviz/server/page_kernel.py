"""What runs in a visitor's own process: a kernel that holds the page's widget, and nothing else."""

import logging
import sys
from typing import Any

import comm
import ipywidgets
from ipykernel.kernelapp import IPKernelApp
from ipykernel.kernelbase import Kernel

from riskviz.server import processes
from riskviz.ui import assets
from riskviz.ui.app import Page

WIDGET_ID = "riskviz"


class PageKernel(Kernel):
    """It has no IPython shell, so it cannot run code, and takes half the memory."""

    implementation = banner = "riskviz"
    implementation_version = "1"

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(**kwargs)
        for kind in ("comm_open", "comm_msg", "comm_close"):
            self.shell_handlers[kind] = getattr(comm.get_comm_manager(), kind)


def run(connection_file: str) -> None:
    processes.follow_server()
    sys.modules["debugpy"] = None  # type: ignore[assignment]  # ipykernel would load it, at 30 MiB
    # With no `outstream_class`, what is logged goes to the server's console, not to the visitor.
    app: Any = IPKernelApp.instance(
        connection_file=connection_file, kernel_class=PageKernel, outstream_class=None
    )
    app.log_connection_info = lambda: None
    app.initialize(["--IPKernelApp.log_level=ERROR"])
    logging.getLogger("Comm").setLevel(logging.ERROR)
    ipywidgets.register_comm_target()
    # The browser has the page already, and needs only the script that joins it to this kernel.
    Page(model_id=WIDGET_ID, _esm=assets.joined("widget.js"), _css="")
    app.start()
