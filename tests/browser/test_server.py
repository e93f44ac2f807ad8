"""What the server lets a visitor do, and what it cleans up."""

import json
import re
import signal
import subprocess
import time

import psutil
import pytest

from riskviz.server.room import access_token
from tests.driving import move_every_slider, open_page, serving, wait_until

# Sends one request over a second connection to the page's own kernel, then one that is allowed.
ASK_KERNEL = """async ([base, msg_type, content]) => {
  const kernel = JSON.parse(window["jupyter-config-data"].textContent).kernelId;
  const socket = new WebSocket(`ws://${location.host}${base}api/kernels/${kernel}/channels`);
  await new Promise((opened) => (socket.onopen = opened));
  const send = (msg_type, content) => socket.send(JSON.stringify({channel: "shell", content,
    header: {msg_id: msg_type, msg_type, session: "test", version: "5.3"},
    parent_header: {}, metadata: {}}));
  const replies = [];
  await new Promise((done) => {
    socket.onmessage = ({data}) => {
      const reply = typeof data === "string" && JSON.parse(data);
      if (reply.channel === "shell") replies.push(reply.header.msg_type);
      if (replies.includes("kernel_info_reply")) done();
    };
    send(msg_type, content);
    send("kernel_info_request", {});
  });
  socket.close();
  return replies;
}"""


def kernel_of(html):
    return json.loads(re.search(r'"kernelId": ("[^"]+")', html)[1])


def is_running(server, kernel):
    return bool(server.kernels(kernel))


@pytest.fixture(scope="module")
def guarded(browser, tmp_path_factory):
    """A server with a token and a URL prefix, started in a folder that holds a private file."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "private.png").write_text("private")
    (folder / "voila.py").write_text("open('ran', 'w')")
    env = {"RISKVIZ_TOKEN": "opensesame", "RISKVIZ_ABANDONED_SECONDS": "12"}
    with serving("riskviz", "--base-url", "user/ada/riskviz", env=env, cwd=folder) as server:
        yield server, f"{server.url}user/ada/riskviz/", folder


def test_only_loopback_goes_without_a_token(monkeypatch):
    monkeypatch.delenv("RISKVIZ_TOKEN", raising=False)
    assert access_token("127.0.0.1") is None
    assert access_token("::1") is None
    assert len({access_token("0.0.0.0"), access_token("0.0.0.0")} - {None, ""}) == 2


def test_a_visitor_needs_the_token_and_then_can_neither_run_code_nor_read_files(page, guarded):
    _, url, folder = guarded
    page.goto(f"{url}?lesson=regions")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    page.get_by_text("That is not the token").wait_for()
    page.get_by_label("Token").fill("opensesame")
    page.keyboard.press("Enter")
    page.wait_for_url("**/user/ada/riskviz/?v=1&lesson=regions*")

    code = f"open({str(folder / 'ran')!r}, 'w')"
    for request in ("execute_request", "complete_request", "inspect_request"):
        content = {"code": code, "silent": False, "cursor_pos": 1}
        replies = page.evaluate(ASK_KERNEL, ["/user/ada/riskviz/", request, content])
        assert set(replies) == {"kernel_info_reply"}
    assert not (folder / "ran").exists()

    for path in [
        "private.png",
        "dashboard.ipynb",
        "voila/files/private.png",
        "voila/api/contents",
        "api/contents",
        "api/kernels",
        "api/terminals",
        f"voila/static/{'..%2F' * 12}{str(folder)[1:]}/private.png",
        f"voila/labextensions/{'..%2F' * 12}{str(folder)[1:]}/private.png",
    ]:
        assert page.request.get(url + path).status in (403, 404), path


def test_a_page_works_where_only_the_older_websocket_protocol_gets_through(page, guarded):
    page.add_init_script(
        "window.WebSocket = class extends WebSocket { constructor(url) { super(url); } };"
    )
    open_page(page, f"{guarded[1]}?token=opensesame")
    assert move_every_slider(page, page.locator(".rv-page"))


def test_an_open_page_keeps_its_kernel_and_a_vanished_one_frees_it(page, guarded):
    server, url, _ = guarded
    open_page(page, f"{url}?token=opensesame")
    own = kernel_of(page.content())
    page.evaluate("for (let id = setInterval(() => {}); id; id--) clearInterval(id)")  # silence
    time.sleep(3)
    vanished = kernel_of(page.request.get(url).text())
    assert is_running(server, vanished)
    wait_until(lambda: not is_running(server, vanished))
    assert is_running(server, own)


def test_it_keeps_to_loopback_and_neither_closing_nor_ctrl_c_leaves_a_kernel(page, tmp_path):
    with serving("riskviz", cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        assert server.url in server.process.stdout.readline()
        open_page(page, server.url)
        first = kernel_of(page.content())
        open_page(page, server.url)
        wait_until(lambda: not is_running(server, first))
        family = [psutil.Process(server.process.pid), *server.kernels()]
        sockets = [s for process in family for s in process.net_connections()]
        assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
        family += server.kernels()
        server.process.send_signal(signal.SIGINT)
        assert server.process.wait(60) == 0
        assert psutil.wait_procs(family[1:], timeout=10)[1] == []
