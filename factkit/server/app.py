"""A verifier over HTTP, with a page for people."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, JSONResponse

import factkit
from factkit.display.verdict_page import content_policy, render_cards, render_page
from factkit.errors import FactkitError
from factkit.inference.verifier import Verifier
from factkit.server import api, jobs
from factkit.server.intake import JsonRoute
from factkit.server.queue import ModelQueue
from factkit.server.review import add_review_routes

LOOPBACK_HOSTS = ("localhost", "127.0.0.1", "[::1]")
_ERRORS_SHOWN = 5
_DESCRIPTION = f"""Check claims against evidence.

A request holds at most {api.MAX_BODY_BYTES:,} bytes and {api.MAX_CLAIMS} claims, counted after splitting.
A text holds at most {api.MAX_CHARACTERS:,} characters, and a record {api.MAX_EVIDENCE} evidence sentences.
An answer holds at most {api.MAX_ANSWER_CHARACTERS:,} characters and {api.MAX_ANSWER_SENTENCES} sentences.
The model takes one request at a time, and {api.MAX_WAITING} more may wait."""
_REFUSALS: dict[int | str, dict[str, Any]] = {
    status: {"model": api.Problem, "description": description}
    for status, description in {
        400: "The body is not JSON",
        413: "The body is too large",
        415: "The Content-Type is not application/json",
        422: "A field is missing, unknown, wrong or over its limit",
        503: "Too many requests are waiting",
    }.items()
}


def create_app(verifier: Verifier, hosts: Sequence[str] | None = LOOPBACK_HOSTS) -> FastAPI:
    """An ASGI app that answers to the names in `hosts`, or to any name given None.

    The check keeps out a web page that has pointed its own domain at this machine.
    """
    # FastAPI's pages for the API load their scripts from a CDN.
    app = FastAPI(
        title="factkit", version=factkit.__version__, description=_DESCRIPTION, docs_url=None, redoc_url=None
    )
    app.include_router(_routes(verifier))
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=hosts, www_redirect=False)
    headers = {
        "Content-Security-Policy": content_policy(served=True),
        "X-Content-Type-Options": "nosniff",
        "Cache-Control": "no-store",
    }

    @app.middleware("http")
    async def add_headers(request: Request, call_next: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await call_next(request)
        response.headers.update(headers)
        return response

    @app.exception_handler(FactkitError)
    async def refuse_mistake(request: Request, error: FactkitError) -> Response:
        return JSONResponse({"detail": str(error)}, 422)

    @app.exception_handler(RequestValidationError)
    async def refuse_fields(request: Request, error: RequestValidationError) -> Response:
        return JSONResponse({"detail": "; ".join(map(api.explain, error.errors()[:_ERRORS_SHOWN]))}, 422)

    return app


def _routes(verifier: Verifier) -> APIRouter:
    # Every handler is async and leaves the model to the queue, so the event loop stays free.
    router = APIRouter(route_class=JsonRoute)
    queue = ModelQueue()

    @router.post(
        "/verify",
        response_model=list[api.Verdict],
        response_model_exclude_unset=True,
        responses=_REFUSALS
        | {409: {"model": api.Problem, "description": "The server has no documents that it can read"}},
    )
    async def verify(body: api.VerifyRequest, request: Request) -> Any:
        """Check claims against the server's documents."""
        return await queue.run(request, lambda: jobs.verify(verifier, body))

    @router.post(
        "/predict",
        response_model=list[api.Prediction],
        response_model_exclude_unset=True,
        responses=_REFUSALS,
    )
    async def predict(body: api.PredictRequest, request: Request) -> Any:
        """Judge claims by the evidence that comes with them."""
        return await queue.run(request, lambda: jobs.predict(verifier, body))

    @router.post(
        "/answers", response_model=api.AnswerResult, response_model_exclude_unset=True, responses=_REFUSALS
    )
    async def answers(body: api.AnswerRequest, request: Request) -> Any:
        """Check an answer against the context that comes with it."""
        return await queue.run(request, lambda: jobs.check_answer(verifier, body))

    @router.get("/health", response_model=api.Health)
    async def health() -> Any:
        """Answers at once, even while the model is busy."""
        corpus = verifier.index.summary if verifier.index else None
        return {"status": "ok", "model": verifier.model_name, "corpus": corpus, "pending": queue.pending}

    @router.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(render_page(verifier.index, verifier.model_name))

    @router.post("/cards", include_in_schema=False)
    async def cards(body: api.VerifyRequest, request: Request) -> HTMLResponse:
        return HTMLResponse(
            await queue.run(request, lambda: render_cards(jobs.verify(verifier, body), verifier.index))
        )

    add_review_routes(router, verifier, queue)
    return router
