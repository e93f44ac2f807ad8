"""What a visitor can ask for. Only `Admission` costs a kernel, and only a running page asks it."""

import gzip
from typing import Any
from urllib.parse import urlencode

from jupyter_server.base.handlers import APIHandler, JupyterHandler
from jupyter_server.services.kernels.websocket import KernelWebsocketHandler
from tornado.web import authenticated

from riskviz.server.page_kernel import WIDGET_ID
from riskviz.ui import links


class Handler(JupyterHandler):
    @property
    def server(self) -> Any:
        return self.settings["voila"]


class FirstPicture(Handler):
    @authenticated
    async def get(self) -> None:
        self.set_header("Cache-Control", "no-store")
        fields = links.fields_of(self.request.query)
        if not fields:
            self.write(self.server.start_page)
        elif self.server.is_full():
            self.set_status(503)
            self.write(self.render_template("full.html", capacity=self.server.capacity))
        else:
            self.write(self.render_template("page.html", files=self.server.files_url))
            self.flush()  # so that the browser loads plotly while the picture is painted
            opening = await self.server.openings.of(urlencode(fields))
            self.write(f"<script>riskvizOpen({opening})</script>")


class Admission(Handler, APIHandler):
    @authenticated
    async def post(self) -> None:
        if self.server.is_full():
            self.set_status(503)
        else:
            self.write({"kernel": await self.server.kernel_manager.admit()})


class Frame(Handler):
    """Voila's front end, which joins the page around it to a kernel."""

    @authenticated
    def get(self, kernel_id: str) -> None:
        config = self.server.page_config | {"kernelId": kernel_id}
        self.write(self.render_template("frame.html", config=config, widget_id=WIDGET_ID))


class File(Handler):
    async def prepare(self) -> None:  # type: ignore[override]
        """These are public, and a page asks for ninety, so none is worth a login's time."""
        if not self.check_host():
            self.set_status(403)
            self.finish()

    def get(self, version: str, name: str) -> None:
        bundle = self.server.bundle
        if version != bundle.version or name not in bundle.zipped:
            self.set_status(404)
            return
        kind = "css" if name.endswith(".css") else "javascript"
        self.set_header("Content-Type", f"text/{kind}; charset=utf-8")
        self.set_header("Cache-Control", "private, max-age=31536000, immutable")
        if "gzip" in self.request.headers.get("Accept-Encoding", ""):
            self.set_header("Content-Encoding", "gzip")
            self.write(bundle.zipped[name])
        else:
            self.write(gzip.decompress(bundle.zipped[name]))

    def compute_etag(self) -> None:
        """The address does an ETag's job, without hashing the file for each visitor."""


class Channels(KernelWebsocketHandler):
    """Replaces Voila's, which hangs the server on a binary message in the older protocol."""

    async def open(self, *args: Any, **kwargs: Any) -> None:
        self.set_nodelay(True)  # or a small reply can wait 40 ms for an acknowledgement
        await super().open(*args, **kwargs)
