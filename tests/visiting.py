"""A visitor without a browser, who speaks the page's own protocol; and the server's processes."""

import contextlib
import json
import re
import uuid

import aiohttp
import psutil

from riskviz.server.page_kernel import WIDGET_ID


def family(server):
    """Every process that the server has started, at any depth."""
    return psutil.Process(server.process.pid).children(recursive=True)


def kernels(server):
    """The kernels' processes, each under the start of its id, which names its sockets."""
    found = {}
    for child in family(server):
        with contextlib.suppress(psutil.Error):
            for socket in child.net_connections("unix"):
                if named := re.search(r"kernel-(\w{8})", socket.laddr):
                    found[named[1]] = child
    return found


def process_of(server, kernel_id):
    return kernels(server).get(kernel_id[:8])


def is_working(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def opening_in(html):
    return json.loads(re.search(r"riskvizOpen\((.*)\)</script>", html)[1])


class Visitor:
    """Does what boot.js, Voila's front end and the page do, in their order. Use `async with`."""

    def __init__(self, url, headers=None):
        self.url, self.headers, self.scene = url, headers, {}

    async def __aenter__(self):
        self.http = aiohttp.ClientSession(
            headers=self.headers,
            cookie_jar=aiohttp.CookieJar(unsafe=True),  # which only admits an IP address
            connector=aiohttp.TCPConnector(limit=6),  # as a browser does
            raise_for_status=True,
        )
        return self

    async def __aexit__(self, *_):
        await self.http.close()

    async def open(self, query):
        """Gives the page's opening, and holds a kernel from then on."""
        async with self.http.get(f"{self.url}?{query}") as reply:
            html = await reply.text()
        self.xsrf = {"X-XSRFToken": re.search(r'data-xsrf="(.*?)"', html)[1]}
        async with self.http.post(f"{self.url}riskviz/kernel", headers=self.xsrf) as reply:
            self.kernel = (await reply.json())["kernel"]
        return opening_in(html)

    async def fetch(self, path):
        async with self.http.get(self.url + path, auto_decompress=False) as reply:
            await reply.read()

    async def connect(self, query):
        await self.fetch(f"riskviz/frame/{self.kernel}")
        await self.fetch(f"api/kernels/{self.kernel}")
        address = f"{self.url}api/kernels/{self.kernel}/channels?session_id={uuid.uuid4()}"
        self.socket = await self.http.ws_connect(address, max_msg_size=0)
        await self.send("kernel_info_request")
        await self.send("comm_open", comm_id="all", target_name="jupyter.widget.control", data={})
        await self.send("comm_msg", comm_id="all", data={"method": "request_states"})
        await self.receive(lambda data: WIDGET_ID in data.get("states", ()))
        return await self.ask(do="hello", query=query)

    async def arrive(self, query):
        await self.open(query)
        return await self.connect(query)

    async def leave(self):
        await self.http.post(f"{self.url}voila/api/shutdown/{self.kernel}", headers=self.xsrf)

    async def ask(self, **message):
        """Gives the whole scene, once the kernel has answered."""
        asked = uuid.uuid4().hex
        data = {"method": "custom", "content": message | {"id": asked}}
        await self.send("comm_msg", comm_id=WIDGET_ID, data=data)
        data = await self.receive(lambda data: data.get("content", {}).get("answers") == asked)
        assert not data["content"].get("message"), data["content"]["message"]
        return self.scene

    async def send(self, msg_type, **content):
        header = {"msg_id": uuid.uuid4().hex, "msg_type": msg_type, "version": "5.3"}
        message = {"header": header, "parent_header": {}, "metadata": {"version": "1.0.0"}}
        await self.socket.send_json(message | {"channel": "shell", "content": content})

    async def receive(self, is_wanted):
        while True:
            data = (await self.socket.receive_json(timeout=300))["content"].get("data", {})
            self.scene |= data.get("content", {}).get("scene", {})
            if is_wanted(data):
                return data
