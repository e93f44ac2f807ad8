"""The server without a browser: who comes in, what they hold, and what happens when parts die."""

import asyncio
import os
import resource
import socket
import subprocess
import sys
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import aiohttp
import psutil
import pytest

from riskviz.cli import main
from riskviz.server import room
from riskviz.server.kernels import WAITING
from riskviz.ui import visit
from tests.driving import serving, wait_until
from tests.visiting import Visitor, family, is_working, kernels, opening_in, process_of

PLACES, ABANDONED_SECONDS = 20, 4
LINK = "v=2&lesson=convergence&seed=7"
FOREIGN = {"Host": "lecture.example", "Origin": "http://lecture.example"}


def get(url, **headers):
    try:
        with urlopen(Request(url, headers=headers)) as reply:
            return reply.status, reply.headers, reply.read()
    except HTTPError as refusal:
        return refusal.status, refusal.headers, refusal.read()


def emptied(server):
    wait_until(lambda: len(kernels(server)) == WAITING)
    return server


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    """Under a Mac's limit of 256 open files, with a home that not even root can write to."""
    home = tmp_path_factory.mktemp("server") / "file"
    home.touch()
    env = {
        "HOME": str(home / "home"),
        "RISKVIZ_MAX_VISITORS": str(PLACES),
        "RISKVIZ_ABANDONED_SECONDS": str(ABANDONED_SECONDS),
    }
    limits = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (256, limits[1]))
    with serving("riskviz", env=env) as server:
        resource.setrlimit(resource.RLIMIT_NOFILE, limits)
        yield server


@pytest.fixture
def server(running):
    return emptied(running)


async def two_visitors_keep_apart(server):
    async with Visitor(server.url) as ada, Visitor(server.url) as bob:
        await asyncio.gather(ada.arrive(LINK), bob.arrive(LINK))
        opened = dict(bob.scene)
        assert "seed=8" in (await ada.ask(do="change", settings={"seed": 8}))["query"]
        assert ada.scene["panels"] != opened["panels"]
        assert await bob.ask(do="hello") == opened
        await ada.leave()
        await bob.leave()
    async with Visitor(server.url) as late:
        assert await late.arrive(LINK) == opened
        await late.leave()


def test_forked_kernels_share_nothing_that_a_visitor_changes(server):
    asyncio.run(two_visitors_keep_apart(server))
    assert server.process.pid not in {kernel.ppid() for kernel in kernels(server).values()}


def test_spawned_kernels_do_the_same_over_tcp_and_none_outlives_a_killed_server(tmp_path):
    """Windows's route. Here it is a path too long for a socket that makes kernels use TCP."""
    (folder := tmp_path / ("long" * 25)).mkdir()
    with serving("riskviz", env={"RISKVIZ_KERNELS": "spawn", "TMPDIR": str(folder)}) as server:
        asyncio.run(two_visitors_keep_apart(server))
        own = psutil.Process(server.process.pid).children
        sockets = wait_until(lambda: [s for child in own() for s in child.net_connections()])
        assert {s.laddr.ip for s in sockets} == {"127.0.0.1"}
        children = family(server)
        server.process.kill()
        wait_until(lambda: not any(map(is_working, children)))


def test_a_plain_get_holds_the_links_own_picture_and_no_kernel(server):
    before = set(family(server))
    openings = [opening_in(get(f"{server.url}?{LINK}{n}")[2].decode()) for n in range(20)]
    assert set(family(server)) == before
    assert openings[3]["scene"]["panels"] == visit.opening(f"{LINK}3")["scene"]["panels"]
    assert openings[3]["scene"]["panels"] != openings[4]["scene"]["panels"]


def test_the_bare_address_is_the_start_page_and_a_link_may_name_no_lesson(server):
    assert b'href="?lesson=regions"' in get(f"{server.url}?theme=dark")[2]
    opening = opening_in(get(f"{server.url}?seed=3")[2].decode())
    assert "lesson=convergence" in opening["scene"]["query"]


def test_text_in_a_link_stays_text(server):
    html = get(f"{server.url}?lesson=%3C/script%3E%3Cb%3E")[2].decode()
    assert "</script><b>" not in html
    assert "</script><b>" in opening_in(html)["message"]


def test_a_foreign_host_gets_no_page_no_kernel_and_no_websocket(server):
    assert get(server.url, Host=f"localhost:{server.port}")[0] == 200

    async def visit_by_a_foreign_name():
        async with Visitor(server.url) as ada:
            await ada.open(LINK)
            channels = f"{server.url}api/kernels/{ada.kernel}/channels"
            for request in [
                ada.http.get(f"{server.url}?{LINK}", headers=FOREIGN),
                ada.http.get(f"{server.url}riskviz/files/0/plotly.js", headers=FOREIGN),
                ada.http.post(f"{server.url}riskviz/kernel", headers=FOREIGN | ada.xsrf),
                ada.http.post(f"{server.url}riskviz/kernel"),  # as another site's form would
                ada.http.ws_connect(channels, headers=FOREIGN),
            ]:
                with pytest.raises(aiohttp.ClientResponseError, match=r"^403"):
                    await request
            await ada.leave()

    asyncio.run(visit_by_a_foreign_name())


def test_a_full_room_says_so_and_those_inside_carry_on(server):
    async def fill():
        *inside, late = [await Visitor(server.url).__aenter__() for _ in range(PLACES + 1)]
        await asyncio.gather(*(visitor.arrive(LINK) for visitor in inside))
        assert psutil.Process(server.process.pid).num_fds() > 256
        status, _, page = get(f"{server.url}?{LINK}")
        assert (status, b"The room is full" in page) == (503, True)
        with pytest.raises(aiohttp.ClientResponseError, match=r"^503"):
            await inside[0].http.post(f"{server.url}riskviz/kernel", headers=inside[0].xsrf)
        assert "seed=9" in (await inside[-1].ask(do="change", settings={"seed": 9}))["query"]
        await inside[0].leave()
        await late.arrive(LINK)
        await asyncio.gather(*(visitor.leave() for visitor in [*inside[1:], late]))
        await asyncio.gather(*(visitor.__aexit__() for visitor in [*inside, late]))

    asyncio.run(fill())
    wait_until(lambda: psutil.Process(server.process.pid).num_fds() < 80)


def test_a_page_has_the_timeout_to_come_back_however_long_it_was_idle(server):
    async def drop_out():
        async with Visitor(server.url) as ada:
            await ada.arrive(LINK)
            await ada.ask(do="change", settings={"seed": 8})
            await asyncio.sleep(ABANDONED_SECONDS + 2)
            await ada.socket.close()
            await asyncio.sleep(2.2)  # the server looks every two seconds
            assert "seed=8" in (await ada.connect(LINK))["query"]
            return ada.kernel

    vanished = asyncio.run(drop_out())
    wait_until(lambda: not process_of(server, vanished))


def test_waiting_kernels_and_painters_that_have_died_are_replaced(server):
    waiting = list(kernels(server).values())
    for process in waiting[0].parent().children():
        process.kill()
    psutil.wait_procs(waiting)

    async def arrive():
        async with Visitor(server.url) as ada:
            assert (await ada.arrive(f"{LINK}001"))["panels"]
            await ada.leave()

    asyncio.run(arrive())
    wait_until(lambda: opening_in(get(f"{server.url}?{LINK}002")[2].decode()))
    assert not set(kernels(emptied(server)).values()) & set(waiting)


def test_binders_proxy_serves_it_under_a_public_name(tmp_path):
    config = Path(__file__).parents[2] / "binder" / "jupyter_server_config.json"
    options = [f"--config={config}", "--ip=127.0.0.1", "--allow-root", f"--notebook-dir={tmp_path}"]
    options += ["--ServerApp.base_url=/user/ada/", "--ServerApp.allow_remote_access=True"]
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    env = {"JUPYTER_TOKEN": "hub", "JUPYTER_RUNTIME_DIR": str(tmp_path), "PATH": path}

    async def arrive(url):
        async with Visitor(url, FOREIGN | {"Authorization": "token hub"}) as ada:
            assert await ada.open(LINK)
            assert "seed=7" in (await ada.connect(LINK))["query"]

    with serving("jupyter_server", *options, env=env, stderr=subprocess.DEVNULL) as jupyter:
        asyncio.run(arrive(f"{jupyter.url}user/ada/riskviz/"))


def test_only_loopback_goes_without_a_token(monkeypatch):
    monkeypatch.delenv("RISKVIZ_TOKEN", raising=False)
    assert room.access_token("127.0.0.1") is None
    assert room.access_token("::1") is None
    assert len({room.access_token("0.0.0.0"), room.access_token("0.0.0.0")} - {None, ""}) == 2


def test_other_host_names_are_admitted_by_a_token_a_hub_or_a_list(monkeypatch):
    monkeypatch.delenv("JUPYTERHUB_SERVICE_PREFIX", raising=False)
    assert not room.host_check(None)["allow_remote_access"]
    assert room.host_check("token")["allow_remote_access"]
    monkeypatch.setenv("JUPYTERHUB_SERVICE_PREFIX", "/user/ada/")
    assert room.host_check(None)["allow_remote_access"]
    monkeypatch.setenv("RISKVIZ_HOSTS", "a.example, b.example")
    assert room.host_check(None) == {
        "allow_remote_access": False,
        "local_hostnames": ["localhost", "a.example", "b.example"],
    }


def test_the_cap_follows_a_containers_memory_and_the_open_files(monkeypatch, tmp_path):
    (tmp_path / "limit").write_text(f"{2**30}\n")
    monkeypatch.setattr(room, "CONTAINER_LIMITS", [tmp_path / "limit"])
    monkeypatch.setattr(resource, "getrlimit", lambda _: (1024, 1024))
    monkeypatch.setenv("RISKVIZ_KERNELS", "spawn")
    assert room.capacity() == 768 // room.MIB_A_VISITOR["spawn"]
    monkeypatch.setenv("RISKVIZ_MAX_VISITORS", "500")
    assert room.capacity() == (1024 - room.SPARE_FILES) // room.FILES_A_VISITOR


def test_windows_spawns_and_needs_no_resource_module(monkeypatch):
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setitem(sys.modules, "resource", None)
    monkeypatch.setenv("RISKVIZ_MAX_VISITORS", "500")
    assert room.capacity() == room.WINDOWS_VISITORS
    monkeypatch.setenv("RISKVIZ_KERNELS", "fork")
    with pytest.raises(ValueError, match="must be spawn here"):
        room.capacity()


def test_a_windows_console_can_be_told_a_name_that_it_cannot_spell(tmp_path):
    command = [sys.executable, "-m", "riskviz", "notebooks", str(tmp_path / "Łódź")]
    env = os.environ | {"PYTHONIOENCODING": "cp1252"}
    printed = subprocess.run(command, env=env, capture_output=True, check=True).stdout
    assert r"\u0141ód\u017a" in printed.decode("cp1252")


def test_a_port_in_use_is_named_in_one_line(capsys):
    with socket.create_server(("127.0.0.1", 0)) as taken, pytest.raises(SystemExit, match="2"):
        port = taken.getsockname()[1]
        main(["--port", str(port)])
    (line,) = capsys.readouterr().err.splitlines()
    assert f"port {port}" in line and "in use" in line
