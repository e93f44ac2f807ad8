"""Serves the dashboard with Voila: one kernel a visitor, and nothing else to reach."""

import ipaddress
import logging
import os
import re
import secrets
import socket
import sys
import tempfile
import webbrowser
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import nbformat
import tornado.ioloop
import tornado.web
from jupyter_client.kernelspec import KernelSpec, KernelSpecManager
from jupyter_server.base.handlers import Template404
from jupyter_server.services.kernels.kernelmanager import AsyncMappingKernelManager
from jupyter_server.services.kernels.websocket import KernelWebsocketHandler
from traitlets.config import Config
from voila.app import Voila
from voila.tornado.handler import TornadoVoilaHandler

from riskviz.ui import assets

TEMPLATES = str(assets.WEB / "template")
# ipykernel loads a debugger if it can, at 30 MiB a visitor.
LAUNCH = """import sys
sys.modules["debugpy"] = None
from ipykernel.kernelapp import launch_new_instance
launch_new_instance()"""
# The path serves a checkout that is run without being installed.
DASHBOARD = f"""import sys
sys.path.append({str(Path(__file__).parents[2])!r})
import riskviz
riskviz.dashboard()"""
# A kernel with no page connected is stopped after this long. An open page keeps its own.
ABANDONED_SECONDS = 120
EXTENSIONS = [
    "anywidget",
    "@jupyter-widgets/jupyterlab-manager",
    "@voila-dashboards/widgets-manager8",
]


class ThisPython(KernelSpecManager):
    """Starts kernels in the environment that riskviz is in, whatever else is registered."""

    def find_kernel_specs(self) -> dict[str, str]:
        return {"python3": ""}

    def get_kernel_spec(self, kernel_name: str) -> KernelSpec:
        launch = [sys.executable, "-c", LAUNCH, "-f", "{connection_file}"]
        quiet = ["--HistoryManager.enabled=False", "--IPKernelApp.log_level=CRITICAL"]
        # A class shares a few cores, so one kernel must not spin threads on all of them.
        threads = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        return KernelSpec(
            argv=launch + quiet, env=threads, language="python", display_name="riskviz"
        )


class Kernels(AsyncMappingKernelManager):
    async def cull_kernel_if_idle(self, kernel_id: str) -> None:
        # Voila asks only once a kernel has left its pool. Time spent waiting there must not
        # count, or the kernel would be stopped before its new page could connect.
        kernel: Any = self.get_kernel(kernel_id)
        if not hasattr(kernel, "left_pool"):
            kernel.left_pool = kernel.last_activity = datetime.now(UTC)
        await super().cull_kernel_if_idle(kernel_id)


class Dashboard(TornadoVoilaHandler):
    async def get(self, path: str | None = None) -> None:
        # Reading this sets the cookie without which a closing page may not stop its kernel.
        _ = self.xsrf_token
        await super().get()


class Channels(KernelWebsocketHandler):
    """Replaces Voila's, which hangs the server on a binary message in the older protocol."""

    async def open(self, *args: Any, **kwargs: Any) -> None:
        self.set_nodelay(True)  # or a small reply can wait 40 ms for an acknowledgement
        await super().open(*args, **kwargs)


class Server(Voila):
    announce_in_browser = False

    def setup_template_dirs(self) -> None:
        super().setup_template_dirs()
        self.template_paths.insert(0, TEMPLATES)

    def init_settings(self) -> dict[str, Any]:
        settings = super().init_settings()
        settings["jinja2_env"].loader.searchpath.insert(0, TEMPLATES)
        return settings | {"xsrf_cookie_kwargs": {"path": self.base_url}}

    def init_handlers(self) -> list[Any]:
        *routes, (_, _, page_options) = super().init_handlers()
        # Of Voila's routes, only those that the page uses: none reads the server's own files.
        used = ("/api/kernels/", "/static/", "/labextensions/", "/api/shutdown/", "/login")
        base = re.escape(self.base_url.rstrip("/"))
        channels = next(path for path, *_ in routes if path.endswith("/channels"))
        plotly = {"path": assets.PLOTLY.parent}
        return [
            (f"{base}/?", Dashboard, page_options),
            (rf"{base}/riskviz-static/(plotly\.min\.js)", tornado.web.StaticFileHandler, plotly),
            (channels, Channels),
            *(
                (path if path.startswith(self.base_url) else base + path, *rest)
                for path, *rest in routes
                if any(part in path for part in used)
            ),
            (".*", Template404),
        ]

    def listen(self) -> None:
        tornado.ioloop.IOLoop.current().add_callback(self._announce)
        super().listen()

    def _announce(self) -> None:
        host = socket_name(self.ip)
        token = f"?token={self.token}" if self.token else ""
        address = f"http://{host}:{self.port}{self.base_url}{token}"
        print(f"riskviz is at {address}\nPress Ctrl-C to stop.", flush=True)
        if self.announce_in_browser:
            tornado.ioloop.IOLoop.current().run_in_executor(None, webbrowser.open, address)


def socket_name(host: str) -> str:
    """The name under which others reach `host`."""
    if host in ("0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def access_token(host: str) -> str | None:
    """`RISKVIZ_TOKEN` if set; else none on loopback, and a fresh one anywhere else."""
    loopback = ipaddress.ip_address(host).is_loopback
    return os.environ.pop("RISKVIZ_TOKEN", None) or (None if loopback else secrets.token_hex(16))


def serve(host: str, port: int | None, base_url: str, browser: bool) -> None:
    logging.getLogger("tornado").setLevel(logging.ERROR)  # its access log would show tokens
    config = Config()
    config.VoilaConfiguration = Config(
        allow_template_override="NO",
        allow_theme_override="NO",
        extension_allowlist=EXTENSIONS,
        kernel_spec_manager_class=ThisPython,
        multi_kernel_manager_class=Kernels,
        preheat_kernel=True,
        default_pool_size=2,
    )
    config.VoilaExecutor.startup_timeout = 300  # a whole class may arrive at once
    config.VoilaKernelManager.fill_delay = 3  # leave the cores to the page that is loading
    config.MappingKernelManager = Config(
        cull_idle_timeout=int(os.environ.get("RISKVIZ_ABANDONED_SECONDS", ABANDONED_SECONDS)),
        cull_interval=2,
        cull_busy=True,
        buffer_offline_messages=False,
    )
    config.ZMQChannelsWebsocketConnection.limit_rate = False
    with tempfile.TemporaryDirectory(prefix="riskviz-") as folder:
        notebook = Path(folder, "dashboard.ipynb")
        cell = nbformat.v4.new_code_cell(DASHBOARD)
        nbformat.write(nbformat.v4.new_notebook(cells=[cell]), notebook)
        server = Server(
            config=config,
            config_file_paths=[],  # a voila.py in the working folder is not ours to run
            notebook_path=str(notebook),
            ip=host,
            port=port or 8866,
            port_retries=0 if port else 50,
            base_url=base_url,
            token=access_token(host),
            open_browser=False,
            log_level=logging.ERROR,
        )
        server.announce_in_browser = browser
        server.initialize([])
        server.start()
