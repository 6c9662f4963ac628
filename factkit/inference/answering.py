"""Checking an answer in one line, from programs and test suites."""

from functools import lru_cache
from typing import Any

from factkit.answers.results import AnswerResult
from factkit.data import SUPPORTS
from factkit.inference.verifier import Verifier


def verify_answer(answer: str, context: Any, question: str | None = None, **options: Any) -> AnswerResult:
    """As `Verifier.verify_answer`. `options` are those of `Verifier`. Without, the models stay loaded."""
    return (Verifier(**options) if options else _default_verifier()).verify_answer(answer, context, question)


def assert_supported(
    answer: str, context: Any, question: str | None = None, *, verifier: Verifier | None = None
) -> AnswerResult:
    """For a test suite: fail with each unsupported or disputed sentence, and its evidence."""
    __tracebackhide__ = True  # pytest then points at the caller's line.
    result = (verifier or _default_verifier()).verify_answer(answer, context, question)
    failing = [
        sentence
        for sentence in result["sentences"]
        if not sentence["skipped"] and (sentence["conflict"] or sentence["label"] != SUPPORTS)
    ]
    if not failing:
        return result
    lines = [f"the context does not support the answer (support {result['support']:.2f})"]
    for sentence in failing:
        lines.append(f"{'DISPUTED' if sentence['conflict'] else sentence['label']}: {sentence['text']}")
        lines += [f"    context {item['id']}: {item['text']}" for item in sentence["evidence"]]
        lines += [] if sentence["evidence"] else ["    nothing in the context bears on it"]
    raise AssertionError("\n".join(lines))


@lru_cache(maxsize=1)
def _default_verifier() -> Verifier:
    return Verifier()
