"""What the model's thread does for each request of the API."""

from fastapi import HTTPException

from factkit.answers import statements
from factkit.answers.results import AnswerResult
from factkit.data import Prediction, Verdict
from factkit.errors import FactkitError
from factkit.files import located
from factkit.files.native import parse_example
from factkit.inference.verifier import Verifier
from factkit.server import api

_NO_DOCUMENTS = "this server has no documents; start it with --docs or --index, or use /answers or /predict"


def refresh(verifier: Verifier) -> None:
    """No verdict may come from files that have since changed or gone."""
    try:
        verifier.refresh()
    except FactkitError as error:
        raise HTTPException(409, f"the documents have changed, and cannot be read now: {error}") from error


def require_short(text: str, name: str) -> None:
    if (count := len(statements(text))) > api.MAX_ANSWER_SENTENCES:
        raise FactkitError(f"the {name} has {count} sentences, over the limit of {api.MAX_ANSWER_SENTENCES}")


def verify(verifier: Verifier, body: api.VerifyRequest) -> list[Verdict]:
    if verifier.index is None:
        raise HTTPException(409, _NO_DOCUMENTS)
    if body.split and (count := _count_sentences(body)) > api.MAX_CLAIMS:
        raise FactkitError(f"the text splits into {count} claims, over the limit of {api.MAX_CLAIMS}")
    refresh(verifier)
    return verifier.verify(body.inputs, split=body.split, min_confidence=body.min_confidence)


def _count_sentences(body: api.VerifyRequest) -> int:
    return sum(len(statements(item if isinstance(item, str) else item["claim"])) for item in body.inputs)


def check_answer(verifier: Verifier, body: api.AnswerRequest) -> AnswerResult:
    require_short(body.answer, "answer")
    result = verifier.verify_answer(body.answer, body.context, body.question)
    return {**result, "id": body.id or result["id"]}


def predict(verifier: Verifier, body: api.PredictRequest) -> list[Prediction]:
    examples = []
    for position, record in enumerate(body.records, 1):
        with located(f"example {position}"):
            examples.append(parse_example(record, position, verifier.run.model.task))
    # One at a time: in a batch, one long sentence would pad all the others and could exhaust memory.
    return [prediction for example in examples for prediction in verifier.run.predict([example])]
