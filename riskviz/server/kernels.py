"""One kernel a visitor, with a few in waiting."""

import asyncio
import os
from datetime import UTC, datetime
from typing import Any

import zmq
from jupyter_client.kernelspec import KernelSpec
from jupyter_client.provisioning import LocalProvisioner
from jupyter_server.services.kernels.kernelmanager import (
    AsyncMappingKernelManager,
    ServerKernelManager,
)

from riskviz.server import page_kernel, processes

WAITING = 2
SPEC = KernelSpec(argv=[], language="python", display_name="riskviz")


class Provisioner(LocalProvisioner):
    """Starts a kernel with `multiprocessing`, which is what lets it be forked."""

    parent: Any
    process: Any = None

    async def launch_kernel(self, cmd: list[str], **kwargs: Any) -> Any:
        process = processes.context().Process(
            target=page_kernel.run, args=[self.parent.connection_file], daemon=True
        )
        await asyncio.to_thread(process.start)
        self.process, self.pid = process, process.pid
        return self.connection_info

    async def poll(self) -> int | None:
        return self.process.exitcode if self.process else 0

    async def wait(self) -> int | None:
        while (code := await self.poll()) is None:
            await asyncio.sleep(0.05)
        self.process = None
        return code

    async def send_signal(self, signum: int) -> None:
        """A kernel holds nothing to save, and is signalled only in order to stop it."""
        if self.process:
            self.process.kill()


class KernelManager(ServerKernelManager):
    kernel_spec = SPEC  # whatever is registered on this machine

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(autorestart=False, last_activity=datetime.now(UTC), **kwargs)
        self.provisioner = Provisioner(kernel_spec=SPEC, parent=self)
        # A TCP port that is chosen now can be taken by another kernel before this one binds it.
        path = self.connection_file.rsplit("-", 3)[0]  # a socket's path must be short
        if os.name == "posix" and len(os.fsencode(f"{path}-1")) < zmq.IPC_PATH_MAX_LEN:
            self.transport, self.ip = "ipc", path


class Kernels(AsyncMappingKernelManager):
    get_kernel: Any  # its kernels are asynchronous, which the base class's annotations do not say

    def __init__(self, **kwargs: Any) -> None:
        super().__init__(kernel_manager_class=f"{__name__}.KernelManager", **kwargs)
        self.context.set(zmq.MAX_SOCKETS, self.context.get(zmq.SOCKET_LIMIT))  # 1,023 by default
        self.waiting: list[str] = []
        self.visitors: set[str] = set()

    async def admit(self) -> str:
        """The id of a kernel that nobody has used."""
        kernel_id = self.waiting.pop(0) if self.waiting else self.new_kernel_id()
        self.visitors.add(kernel_id)
        try:
            if kernel_id not in self:
                await self.start_kernel(kernel_id=kernel_id)
        except Exception:
            self.visitors.discard(kernel_id)
            raise
        if not await self.get_kernel(kernel_id).is_alive():
            await self.shutdown_kernel(kernel_id)
            return await self.admit()
        self._restart_clock(kernel_id)
        return kernel_id

    def notify_disconnect(self, kernel_id: str) -> None:
        super().notify_disconnect(kernel_id)
        if kernel_id in self:
            self._restart_clock(kernel_id)

    def _restart_clock(self, kernel_id: str) -> None:
        """A page has the whole timeout in which to connect, or to connect again."""
        self.get_kernel(kernel_id).last_activity = datetime.now(UTC)

    async def shutdown_kernel(self, kernel_id: str, *_: Any, **__: Any) -> None:  # type: ignore[override]
        self.visitors.discard(kernel_id)  # at once, so that a reload finds its own place free
        self.waiting = [other for other in self.waiting if other != kernel_id]
        await super().shutdown_kernel(kernel_id, now=True)

    async def cull_kernel_if_idle(self, kernel_id: str) -> None:
        if kernel_id not in self or kernel_id not in (*self.visitors, *self.waiting):
            return  # it is being stopped
        if not await self.get_kernel(kernel_id).is_alive():
            await self.shutdown_kernel(kernel_id)
        elif kernel_id in self.visitors:
            await super().cull_kernel_if_idle(kernel_id)

    async def cull_kernels(self) -> None:
        await super().cull_kernels()
        if len(self.waiting) < WAITING:
            kernel_id = await self.start_kernel()
            self.waiting.append(kernel_id)
