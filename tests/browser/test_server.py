"""What the server lets a visitor do, and what it cleans up."""

import signal
import subprocess

import psutil
import pytest

from tests.driving import move_every_slider, open_page, serving, wait_until
from tests.visiting import family, is_working, kernels, process_of

# Sends one request over a second connection to the page's own kernel, then one that is allowed.
ASK_KERNEL = """async ([base, msg_type, content]) => {
  const kernel = document.querySelector("iframe").src.split("/").at(-1);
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


def kernel_of(page):
    return page.frames[1].url.rpartition("/")[2]


@pytest.fixture(scope="module")
def guarded(browser, tmp_path_factory):
    """A server with a token and a URL prefix, started in a folder that holds a private file."""
    folder = tmp_path_factory.mktemp("home")
    (folder / "private.png").write_text("private")
    for name in ("voila.py", "numpy.py"):
        (folder / name).write_text(f"open({str(folder / 'ran')!r}, 'w')")
    env = {"RISKVIZ_TOKEN": "opensesame"}
    options = {"env": env, "cwd": folder, "stdout": subprocess.PIPE, "text": True}
    with serving("riskviz", "--base-url", "user/ada/riskviz", **options) as server:
        yield server, f"{server.url}user/ada/riskviz/", folder


def test_a_visitor_needs_the_token_and_then_can_neither_run_code_nor_read_files(page, guarded):
    _, url, folder = guarded
    page.goto(f"{url}?lesson=regions")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    page.get_by_text("That is not the token").wait_for()
    page.get_by_label("Token").fill("opensesame")
    page.keyboard.press("Enter")
    page.wait_for_selector("[data-live]")
    assert "lesson=regions" in page.url

    code = f"open({str(folder / 'ran')!r}, 'w')"
    for request in ("execute_request", "complete_request", "inspect_request"):
        content = {"code": code, "silent": False, "cursor_pos": 1}
        replies = page.evaluate(ASK_KERNEL, ["/user/ada/riskviz/", request, content])
        assert set(replies) == {"kernel_info_reply"}
    assert not (folder / "ran").exists()

    for path in [
        "private.png",
        "voila/files/private.png",
        "voila/api/contents",
        "api/contents",
        "api/kernels",
        "api/terminals",
        f"riskviz/files/0/{'..%2F' * 12}{str(folder)[1:]}/private.png",
    ]:
        assert page.request.get(url + path).status in (403, 404), path


def test_a_page_works_where_only_the_older_websocket_protocol_gets_through(page, guarded):
    page.add_init_script(
        "window.WebSocket = class extends WebSocket { constructor(url) { super(url); } };"
    )
    open_page(page, f"{guarded[1]}?token=opensesame&lesson=tails")
    assert move_every_slider(page, page.locator(".rv-page"))


def test_the_picture_needs_nothing_of_voila_and_files_come_compressed_and_once(page, guarded):
    url, sizes = f"{guarded[1]}?token=opensesame&lesson=regions", []
    tools = page.context.new_cdp_session(page)
    tools.send("Network.enable")
    tools.on("Network.loadingFinished", lambda event: sizes.append(event["encodedDataLength"]))
    open_page(page, url)
    assert 1e6 < sum(sizes) < 3.2e6
    sizes.clear()
    open_page(page, url)
    assert sum(sizes) < 0.2e6

    tools.send("Network.setBlockedURLs", {"urls": ["*/riskviz/frame/*"]})
    page.goto(url)
    page.wait_for_selector(".js-plotly-plot .scatterlayer .point")
    assert page.locator("[data-live]").count() == 0


def test_a_kernel_that_dies_before_the_page_is_live_is_replaced(page, guarded):
    server, url, _ = guarded

    def kill_first(route):
        doomed = route.request.url.rpartition("/")[2]
        wait_until(lambda: process_of(server, doomed)).kill()
        route.continue_()

    page.route("**/riskviz/frame/*", kill_first, times=1)
    open_page(page, f"{url}?token=opensesame&lesson=tails")
    assert move_every_slider(page, page.locator(".rv-page"))


def test_it_keeps_to_loopback_and_neither_closing_nor_ctrl_c_leaves_a_kernel(page, guarded):
    """This one stops the server, so it comes last."""
    server, url, _ = guarded
    assert url in next(line for line in server.process.stdout if " is at " in line)
    open_page(page, f"{url}?token=opensesame&lesson=tails")
    first = process_of(server, kernel_of(page))
    open_page(page, f"{url}?lesson=tails")
    assert psutil.wait_procs([first], timeout=30)[1] == []
    everyone = [psutil.Process(server.process.pid), *kernels(server).values()]
    sockets = [s for process in everyone for s in process.net_connections()]
    assert {s.laddr.ip for s in sockets if s.status == "LISTEN"} == {"127.0.0.1"}
    children = family(server)
    server.process.send_signal(signal.SIGINT)
    assert server.process.wait(60) == 0
    wait_until(lambda: not any(map(is_working, children)))
