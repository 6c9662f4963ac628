"""Letting requests in: their bodies within a limit, and their turn at the model."""

import asyncio
import codecs
import threading
from collections.abc import Callable, Coroutine
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, TypeVar

from fastapi import HTTPException, Request, Response
from fastapi.routing import APIRoute
from pydantic_core import from_json

from factkit.server.api import MAX_BODY_BYTES, MAX_WAITING

T = TypeVar("T")


class JsonRoute(APIRoute):
    """A route whose body is read as `_JsonRequest` reads it."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_json(request: Request) -> Response:
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_json


class _JsonRequest(Request):
    async def body(self) -> bytes:
        if not hasattr(self, "_body"):
            # A page of another site can post other types without the browser asking us first.
            if self.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
                raise HTTPException(415, "send JSON, with the header Content-Type: application/json")
            _check_size(int(self.headers.get("content-length", 0)))
            body = bytearray()
            async for chunk in self.stream():
                body += chunk
                _check_size(len(body))
            self._body = bytes(body)
        return self._body

    async def json(self) -> Any:
        # Unlike the standard library's, this parser refuses half surrogates, NaN and deep nesting.
        try:
            return from_json((await self.body()).removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
        except ValueError as error:
            raise HTTPException(400, f"the body is not valid JSON in UTF-8: {error}") from error


def _check_size(size: int) -> None:
    if size > MAX_BODY_BYTES:
        raise HTTPException(413, f"the body is over the limit of {MAX_BODY_BYTES:,} bytes")


class ModelQueue:
    """Runs jobs in order on one thread, because a verifier is not thread-safe."""

    def __init__(self) -> None:
        self.pending = 0
        self._lock = threading.Lock()
        self._thread = ThreadPoolExecutor(max_workers=1, thread_name_prefix="factkit-model")

    async def run(self, job: Callable[[], T]) -> T:
        with self._lock:
            if self.pending > MAX_WAITING:
                message = f"the server is busy, with {MAX_WAITING} requests waiting; try again shortly"
                raise HTTPException(503, message, {"Retry-After": "5"})
            self.pending += 1
        future = self._thread.submit(job)
        future.add_done_callback(self._leave)
        return await asyncio.wrap_future(future)

    def _leave(self, future: Future[Any]) -> None:
        with self._lock:
            self.pending -= 1
