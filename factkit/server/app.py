"""A verifier over HTTP, with a page for people."""

from collections.abc import Awaitable, Callable, Sequence
from typing import Any

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import HTMLResponse, JSONResponse

import factkit
from factkit.answers import statements
from factkit.answers.results import AnswerResult
from factkit.data import Prediction, Verdict
from factkit.display.verdict_page import content_policy, render_cards, render_page
from factkit.errors import FactkitError
from factkit.files import located
from factkit.files.native import parse_example
from factkit.inference.verifier import Verifier
from factkit.server import api
from factkit.server.intake import JsonRoute, ModelQueue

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
_NO_DOCUMENTS = "this server has no documents; start it with --docs or --index, or use /answers or /predict"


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
        responses=_REFUSALS | {409: {"model": api.Problem, "description": "The server has no documents"}},
    )
    async def verify(body: api.VerifyRequest) -> Any:
        """Check claims against the server's documents."""
        return await queue.run(lambda: _verify(verifier, body))

    @router.post(
        "/predict",
        response_model=list[api.Prediction],
        response_model_exclude_unset=True,
        responses=_REFUSALS,
    )
    async def predict(body: api.PredictRequest) -> Any:
        """Judge claims by the evidence that comes with them."""
        return await queue.run(lambda: _predict(verifier, body))

    @router.post(
        "/answers", response_model=api.AnswerResult, response_model_exclude_unset=True, responses=_REFUSALS
    )
    async def answers(body: api.AnswerRequest) -> Any:
        """Check an answer against the context that comes with it."""
        return await queue.run(lambda: _check_answer(verifier, body))

    @router.get("/health", response_model=api.Health)
    async def health() -> Any:
        """Answers at once, even while the model is busy."""
        corpus = verifier.index.summary if verifier.index else None
        return {"status": "ok", "model": verifier.model_name, "corpus": corpus, "pending": queue.pending}

    @router.get("/", include_in_schema=False)
    async def page() -> HTMLResponse:
        return HTMLResponse(render_page(verifier.index, verifier.model_name))

    @router.post("/cards", include_in_schema=False)
    async def cards(body: api.VerifyRequest) -> HTMLResponse:
        return HTMLResponse(await queue.run(lambda: render_cards(_verify(verifier, body), verifier.index)))

    return router


def _verify(verifier: Verifier, body: api.VerifyRequest) -> list[Verdict]:
    if verifier.index is None:
        raise HTTPException(409, _NO_DOCUMENTS)
    if body.split and (count := _count_sentences(body)) > api.MAX_CLAIMS:
        raise FactkitError(f"the text splits into {count} claims, over the limit of {api.MAX_CLAIMS}")
    return verifier.verify(body.inputs, split=body.split, min_confidence=body.min_confidence)


def _count_sentences(body: api.VerifyRequest) -> int:
    return sum(len(statements(item if isinstance(item, str) else item["claim"])) for item in body.inputs)


def _check_answer(verifier: Verifier, body: api.AnswerRequest) -> AnswerResult:
    if (count := len(statements(body.answer))) > api.MAX_ANSWER_SENTENCES:
        raise FactkitError(f"the answer has {count} sentences, over the limit of {api.MAX_ANSWER_SENTENCES}")
    result = verifier.verify_answer(body.answer, body.context, body.question)
    return {**result, "id": body.id or result["id"]}


def _predict(verifier: Verifier, body: api.PredictRequest) -> list[Prediction]:
    examples = []
    for position, record in enumerate(body.records, 1):
        with located(f"example {position}"):
            examples.append(parse_example(record, position, verifier.run.model.task))
    # One at a time: in a batch, one long sentence would pad all the others and could exhaust memory.
    return [prediction for example in examples for prediction in verifier.run.predict([example])]
