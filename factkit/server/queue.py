"""Each request's turn at the model, which it loses if its client leaves."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import HTTPException, Request
from torch.nn.modules.module import register_module_forward_pre_hook

from factkit.server.api import MAX_WAITING

T = TypeVar("T")
_CLIENT_LEFT = 499  # nginx's status for it, which only a log will see.


class _Abandoned(BaseException):
    """No Exception, so that nothing on its way up takes it for a fault to work around."""


class ModelQueue:
    """Runs jobs in order on one thread, because a verifier is not thread-safe."""

    def __init__(self) -> None:
        self.pending = 0
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="factkit-model")
        self._running = threading.local()

    async def run(self, request: Request, job: Callable[[], T]) -> T:
        with self._lock:
            if self.pending > MAX_WAITING:
                message = f"the server is busy, with {MAX_WAITING} requests waiting; try again shortly"
                raise HTTPException(503, message, {"Retry-After": "5"})
            self.pending += 1
        future = self._thread.submit(self._do, job)
        future.add_done_callback(self._leave)
        result, leaving = asyncio.wrap_future(future), asyncio.ensure_future(_disconnect(request))
        either: list[asyncio.Future[Any]] = [result, leaving]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
            if result.done():
                return result.result()
            raise HTTPException(_CLIENT_LEFT, "the client left")
        finally:
            leaving.cancel()
            result.cancel()
            if not (future.cancel() or future.done()):
                self._interrupt(job, future)

    def _do(self, job: Callable[[], T]) -> T:
        self._running.job = job
        return job()

    def _interrupt(self, job: Callable[[], Any], future: Future[Any]) -> None:
        """A thread cannot be killed, but a job can be stopped at the next layer of any model that it runs."""

        def stop(module: object, inputs: object) -> None:
            if getattr(self._running, "job", None) is job:
                raise _Abandoned

        hook = register_module_forward_pre_hook(stop)
        future.add_done_callback(lambda _: hook.remove())

    def _leave(self, future: Future[Any]) -> None:
        with self._lock:
            self.pending -= 1


async def _disconnect(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass
