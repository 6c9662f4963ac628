"""What a caller gets for an answer."""

from collections.abc import Sequence
from typing import Literal, TypedDict

from factkit.answers.records import ParsedAnswer
from factkit.data import SUPPORTS, Citation, Example, Verdict


class SentenceResult(TypedDict):
    start: int
    end: int
    text: str
    claim: str
    """What was checked: the sentence, made to stand alone."""
    label: str
    support: float | None
    skipped: str | None
    conflict: bool
    evidence: list[Citation]


class AnswerResult(TypedDict):
    id: str
    label: Literal["supported", "unsupported"]
    support: float
    sentences: list[SentenceResult]


def result_of(answer: ParsedAnswer, verdicts: Sequence[Verdict]) -> AnswerResult:
    """An answer is supported if every sentence is that asserts something."""
    sentences = [_sentence(answer, *pair) for pair in zip(answer.examples, verdicts, strict=True)]
    is_supported = all(sentence["skipped"] or sentence["label"] == SUPPORTS for sentence in sentences)
    return AnswerResult(
        id=answer.id,
        label="supported" if is_supported else "unsupported",
        support=verdicts[0]["answer_support"],
        sentences=sentences,
    )


def _sentence(answer: ParsedAnswer, example: Example, verdict: Verdict) -> SentenceResult:
    statement = example.statement
    assert statement is not None
    return SentenceResult(
        start=statement.start,
        end=statement.end,
        text=statement.text,
        claim=statement.claim,
        label=verdict["label"],
        support=None if statement.skipped else verdict["probabilities"][SUPPORTS],
        skipped=statement.skipped,
        conflict=verdict["conflict"],
        evidence=[_in_source(answer, citation) for citation in verdict["evidence"]],
    )


def _in_source(answer: ParsedAnswer, citation: Citation) -> Citation:
    """With the caller's id for the context item, and its very characters."""
    source = answer.sources[int(citation["id"].partition(":")[0])]
    return {**citation, "id": source.id, "text": source.text[citation["start"] : citation["end"]]}
