"""Who may come in, and how many."""

import contextlib
import ipaddress
import os
import secrets
import sys
from pathlib import Path
from typing import Any

import psutil

from riskviz.server import processes

MIB_A_VISITOR = {"fork": 60, "spawn": 190}
FILES_A_VISITOR, SPARE_FILES = 30, 100  # a page that is still loading holds the most
WINDOWS_VISITORS = 40  # its event loop watches at most 512 sockets
CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def count_from(variable: str, default: int) -> int:
    text = os.environ.get(variable, str(default))
    if not text.isdecimal() or int(text) < 1:
        raise ValueError(f"{variable} must be a whole number from 1 up, not {text!r}.")
    return int(text)


def capacity() -> int:
    """As many visitors as three quarters of the memory holds, if there are open files for them."""
    fitting = int(0.75 * _memory() / 2**20 / MIB_A_VISITOR[processes.start_method()])
    wanted = count_from("RISKVIZ_MAX_VISITORS", max(1, fitting))
    if sys.platform == "win32":
        return min(wanted, WINDOWS_VISITORS)
    files = _raise_file_limit(SPARE_FILES + wanted * FILES_A_VISITOR)
    return max(1, min(wanted, (files - SPARE_FILES) // FILES_A_VISITOR))


def _memory() -> int:
    sizes = [psutil.virtual_memory().total]
    for path in CONTAINER_LIMITS:
        with contextlib.suppress(OSError, ValueError):  # no container, or no limit
            sizes.append(int(Path(path).read_text()))
    return min(sizes)


def _raise_file_limit(wanted: int) -> int:
    """Gives how many of the wanted files may now be open."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    # macOS calls its hard limit infinite, and refuses more than 10,240.
    allowed = min(wanted, 10_240 if hard == resource.RLIM_INFINITY else hard)
    if soft != resource.RLIM_INFINITY and soft < allowed:
        resource.setrlimit(resource.RLIMIT_NOFILE, (allowed, hard))
    return allowed


def access_token(host: str) -> str | None:
    """`RISKVIZ_TOKEN` if set; else none on loopback, and a fresh one anywhere else."""
    loopback = ipaddress.ip_address(host).is_loopback
    return os.environ.pop("RISKVIZ_TOKEN", None) or (None if loopback else secrets.token_hex(16))


def host_check(token: str | None) -> dict[str, Any]:
    """Jupyter's settings for the Host header.

    With no token, the header is all that stops a site that has pointed its own name at loopback.
    A hub's proxy passes its public name on, after the hub's own login.
    """
    on_hub = "JUPYTERHUB_SERVICE_PREFIX" in os.environ
    names = os.environ.get("RISKVIZ_HOSTS", "*" if on_hub else "").replace(",", " ").split()
    return {
        "allow_remote_access": bool(token) or "*" in names,
        "local_hostnames": ["localhost", *names],
    }
