"""Serves the dashboard with Voila: one kernel a visitor, and nothing else to reach."""

import errno
import logging
import multiprocessing
import re
import shutil
import signal
import socket
import webbrowser
from typing import Any

from jupyter_server.base.handlers import Template404
from tornado.ioloop import IOLoop
from tornado.netutil import bind_sockets
from traitlets.config import Config
from voila.app import Voila
from voila.utils import get_page_config

from riskviz import course
from riskviz.course.start import start_page
from riskviz.server import bundle, handlers, processes, room, warm
from riskviz.server.kernels import Kernels
from riskviz.server.openings import PAINTERS, Openings

USUAL_PORTS = range(8866, 8916)
# A kernel with no page connected is stopped after this long. An open page keeps its own.
ABANDONED_SECONDS = 120


class Server(Voila):
    capacity = 1
    announce_in_browser = False

    def init_settings(self) -> dict[str, Any]:
        settings = super().init_settings()
        settings["jinja2_env"].loader.searchpath[:0] = [str(bundle.WEB), *course.__path__]
        processes.prepare(self.connection_dir)
        self.bundle = bundle.Bundle(self.static_paths, self.labextensions_path)
        self.files_url = f"{self.base_url}riskviz/files/{self.bundle.version}"
        self.page_config = get_page_config(
            self.base_url, settings, self.log, self.voila_configuration
        ) | {
            "fullStaticUrl": f"{self.files_url}/voila",
            "fullLabextensionsUrl": f"{self.files_url}/extensions",
        }
        self.openings = Openings()
        # Once for each painter, so that all have started before anyone comes.
        plotly_urls = [f"{self.files_url}/plotly.js"] * PAINTERS
        *_, self.start_page = self.openings.painters.map(start_page, plotly_urls)
        ours = {"xsrf_cookie_kwargs": {"path": self.base_url}, "compress_response": True}
        return settings | ours | room.host_check(self.token)

    def init_handlers(self) -> list[Any]:
        # Of Voila's routes, only those that the page uses: none reads the server's own files.
        routes = super().init_handlers()
        used = ("/api/kernels/", "/api/shutdown/", "/login")
        base = re.escape(self.base_url.rstrip("/"))
        return [
            (f"{base}/?", handlers.FirstPicture),
            (rf"{base}/riskviz/files/(\w+)/(.+)", handlers.File),
            (f"{base}/riskviz/kernel", handlers.Admission),
            (rf"{base}/riskviz/frame/([\w-]+)", handlers.Frame),
            (rf"{base}/api/kernels/(?P<kernel_id>[\w-]+)/channels", handlers.Channels),
            *(
                (base + path.removeprefix(self.base_url.rstrip("/")), *rest)
                for path, *rest in routes
                if any(part in path for part in used)
            ),
            (".*", Template404),
        ]

    def is_full(self) -> bool:
        return len(self.kernel_manager.visitors) >= self.capacity

    def listen(self) -> None:
        IOLoop.current().add_callback(self._announce)
        IOLoop.current().add_callback(self.kernel_manager.cull_kernels)
        super().listen()

    def _announce(self) -> None:
        token = f"?token={self.token}" if self.token else ""
        address = f"http://{_public_name(self.ip)}:{self.port}{self.base_url}{token}"
        print(f"riskviz is at {address}")
        print(f"It has room for {self.capacity} at once. Press Ctrl-C to stop.", flush=True)
        if self.announce_in_browser:
            IOLoop.current().run_in_executor(None, webbrowser.open, address)

    def stop(self) -> None:
        for child in multiprocessing.active_children():
            child.kill()
        shutil.rmtree(self.connection_dir, ignore_errors=True)


def _public_name(host: str) -> str:
    if host in ("0.0.0.0", "::"):
        return socket.gethostname()
    return f"[{host}]" if ":" in host else host


def _free_port(host: str, asked: int | None) -> int:
    for port in [asked] if asked else USUAL_PORTS:
        try:
            for probe in bind_sockets(port, host):
                probe.close()
            return port
        except OSError as error:
            cause = error.strerror
            if error.errno not in (errno.EADDRINUSE, errno.EACCES):
                break
    raise OSError(f"Cannot listen on port {port} of {host}: {cause}. See --port and --host.")


def serve(host: str, port: int | None, base_url: str, browser: bool) -> None:
    logging.getLogger("tornado").setLevel(logging.ERROR)
    logging.getLogger("tornado.access").setLevel(logging.CRITICAL)  # it would show tokens
    config = Config()
    config.VoilaConfiguration = Config(
        extension_allowlist=bundle.EXTENSIONS, multi_kernel_manager_class=Kernels
    )
    config.MappingKernelManager = Config(
        cull_idle_timeout=room.count_from("RISKVIZ_ABANDONED_SECONDS", ABANDONED_SECONDS),
        cull_interval=2,
        cull_busy=True,
        buffer_offline_messages=False,
        kernel_info_timeout=300,  # a whole class may arrive at once
    )
    config.ZMQChannelsWebsocketConnection.limit_rate = False
    server = Server(
        config=config,
        config_file_paths=[],  # a voila.py in the working folder is not ours to run
        ip=host,
        port=_free_port(host, port),
        port_retries=0,
        base_url=base_url,
        token=room.access_token(host),
        open_browser=False,
        log_level=logging.ERROR,
    )
    server.capacity, server.announce_in_browser = room.capacity(), browser
    warm.compile_once()
    server.initialize([])
    # Voila's own handler fails until it listens, and warming up takes some seconds before that.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        server.start()
    finally:
        server.stop()
