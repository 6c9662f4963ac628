"""From a model's tensors to predictions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

import torch

from factkit.data import NOT_ENOUGH_INFO, Citation, Evidence, Example, Prediction, Query, cite
from factkit.modeling.explanation import WORDS_SHOWN, explanations, top_words
from factkit.modeling.model import Model, Output, Prepared

T = TypeVar("T")
# Enough pairs for an encoder to find batches of like length, and few enough to hold at once.
_PAIRS_A_WINDOW = 320
_PAIRS_IF_RETRIEVED = 5


def windows(items: Iterable[T], example_of: Callable[[T], Example]) -> Iterator[list[T]]:
    """Runs of items to predict together."""
    window, pairs = [], 0
    for item in items:
        example = example_of(item)
        window.append(item)
        sentences = _PAIRS_IF_RETRIEVED if example.evidence is None else len(example.evidence) or 1
        pairs += sentences * (len(example.choices) or 1)
        if pairs >= _PAIRS_A_WINDOW:
            yield window
            window, pairs = [], 0
    if window:
        yield window


def predict_prepared(
    model: Model, examples: Sequence[Example], prepared: Sequence[Prepared], explain: bool = False
) -> list[Prediction]:
    """One batch. Of each example it reads the id, claim and evidence. `explain` adds `weights`."""
    return _predict(model, examples, prepared, explain, topic_words=None)


def predict_batch(model: Model, examples: Sequence[Example], explain: bool = False) -> list[Prediction]:
    """`explain` adds `weights` to each sentence read, and `topics` to it and the claim, if there are any."""
    prepared = model.prepare([example.query for example in examples])
    words = top_words(model.topics, WORDS_SHOWN) if explain and model.topics is not None else None
    return _predict(model, examples, prepared, explain, words)


def _predict(
    model: Model,
    examples: Sequence[Example],
    prepared: Sequence[Prepared],
    explain: bool,
    topic_words: list[list[str]] | None,
) -> list[Prediction]:
    with torch.no_grad():
        output = model.eval()(prepared)
        probabilities = model.probabilities(output).tolist()
    predictions = []
    for position, (example, distribution) in enumerate(zip(examples, probabilities, strict=True)):
        best = distribution.index(max(distribution))
        row = position * len(model.task.labels) + best if model.task.multiple_choice else position
        mixtures = prepared[position][best if model.task.multiple_choice else 0].topics
        of_claim, *of_nodes = (
            explanations(output, model.task, row, mixtures, topic_words) if explain else [{}]
        )
        prediction = Prediction(
            id=example.id,
            claim=example.claim,
            label=model.task.labels[best],
            probabilities=dict(zip(model.task.labels, distribution, strict=True)),
            evidence=_citations(model, output, row, example.query, of_nodes),
        )
        predictions.append(cast(Prediction, {**prediction, **of_claim}))
    return predictions


def _citations(
    model: Model, output: Output, row: int, query: Query, explained: list[dict[str, Any]]
) -> list[Citation]:
    citations = [cite(item) for item in query.evidence]
    if model.config.join_evidence:
        return citations
    aggregation = output.aggregation
    relevance = output.evidence_logits.sigmoid() if model.knows_relevance else aggregation.weights
    for node, citation in enumerate(citations[: model.config.max_evidence]):
        if relevance is not None:
            citation["relevance"] = relevance[row, node].item()
        if aggregation.stances is not None and not model.task.multiple_choice:
            citation["stance"] = model.task.labels[int(aggregation.stances[row, node].argmax())]
        if explained:
            cast(dict, citation).update(explained[node])
    if model.knows_relevance:
        citations.sort(key=lambda citation: -(citation["relevance"] or 0.0))
    return citations


def add_stances(model: Model, examples: Sequence[Example], predictions: Sequence[Prediction]) -> None:
    """For a model that reads its evidence joined, ask what each sentence says alone."""
    alone = [replace(example, evidence=(item,)) for example in examples for item in _if_several(example)]
    verdicts = iter(predict_batch(model, alone) if alone else ())
    for prediction in predictions:
        for citation in prediction["evidence"]:
            verdict = next(verdicts) if len(prediction["evidence"]) > 1 else prediction
            citation["stance"] = verdict["label"]
            if NOT_ENOUGH_INFO in verdict["probabilities"]:
                citation["relevance"] = 1 - verdict["probabilities"][NOT_ENOUGH_INFO]


def _if_several(example: Example) -> Iterator[Evidence]:
    if len(example.query.evidence) > 1:
        yield from example.query.evidence
