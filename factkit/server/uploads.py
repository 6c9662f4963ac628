"""A file from the page as the requests that check it. All of it is read first, so a mistake costs no wait."""

import io
from collections.abc import Iterator
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from factkit.answers import parse_answer
from factkit.errors import FactkitError
from factkit.files import located, parse_records
from factkit.files.claims import claims_from_lines
from factkit.files.native import fold_keys
from factkit.inference.claims import as_example
from factkit.server import api, jobs

Request = TypeVar("Request", bound=BaseModel)


def read_upload(name: str, text: str, has_documents: bool) -> dict[str, list[dict[str, Any]]]:
    """Either `claims` or `answers`. The file is read as by `--claims` or `--answers`, and never saved."""
    if "\0" in text:
        raise FactkitError(f"{name}: not a file of text; save it as CSV, JSON Lines or plain text")
    lines = io.StringIO(text, newline="").readlines()
    if _holds_answers(lines, name):
        kind, records = "answers", list(_answers(lines, name))
    else:
        kind, records = "claims", list(_claims(lines, name, has_documents))
    if len(records) > api.MAX_UPLOADED:
        raise FactkitError(
            f"{name}: {len(records):,} {kind}, over the limit of {api.MAX_UPLOADED:,}; use factkit verify"
        )
    return {kind: records}


def _holds_answers(lines: list[str], name: str) -> bool:
    try:
        _, first = next(parse_records(lines, name), ("", {}))
    except FactkitError:  # It is no JSON, or reading it as claims will name the fault.
        return False
    keys = fold_keys(first, ("answer", "claim"))
    return "answer" in keys and "claim" not in keys


def _answers(lines: list[str], name: str) -> Iterator[dict[str, Any]]:
    for position, (place, record) in enumerate(parse_records(lines, name), 1):
        with located(place):
            record = fold_keys(record, ("answer", "context", "question"))
            fields = {"id": parse_answer(record, position).id, "text": record["answer"]}
            fields |= {"context": record["context"], "question": record.get("question") or None}
            request = _validated(api.ReviewText, fields)
            jobs.require_short(request.text, "answer")
        yield request.model_dump()


def _claims(lines: list[str], name: str, has_documents: bool) -> Iterator[dict[str, Any]]:
    for position, claim in enumerate(claims_from_lines(lines, name), 1):
        with located(name):
            example = as_example(claim, position, reads_evidence=not has_documents)
        fields: dict[str, Any] = {"id": example.id, "claim": example.claim}
        with located(f"{name}, id {example.id}"):
            if not has_documents:
                if example.evidence is None:
                    raise FactkitError("it brings no evidence, and this server has no documents")
                fields["evidence"] = [{"title": unit.title, "text": unit.text} for unit in example.evidence]
            yield _validated(api.UploadedClaim, fields).model_dump(exclude_none=True)


def _validated(model: type[Request], fields: dict[str, Any]) -> Request:
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        first = error.errors()[0]
        raise FactkitError(api.explain({**first, "loc": ("body", *first["loc"])})) from None
