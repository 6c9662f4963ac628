"""From a model's tensors to predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import torch

from factkit.data import NOT_ENOUGH_INFO, Citation, Evidence, Example, Prediction, Query, cite
from factkit.model import Model, Output, Prepared

BATCH_SIZE = 32


def predict_prepared(
    model: Model, examples: Sequence[Example], prepared: Sequence[Prepared]
) -> list[Prediction]:
    """One batch. Of each example it reads the id, claim and evidence."""
    with torch.no_grad():
        output = model.eval()(prepared)
        probabilities = model.probabilities(output).tolist()
    predictions = []
    for position, (example, distribution) in enumerate(zip(examples, probabilities, strict=True)):
        best = distribution.index(max(distribution))
        row = position * len(model.task.labels) + best if model.task.multiple_choice else position
        predictions.append(
            Prediction(
                id=example.id,
                claim=example.claim,
                label=model.task.labels[best],
                probabilities=dict(zip(model.task.labels, distribution, strict=True)),
                evidence=_citations(model, output, row, example.query),
            )
        )
    return predictions


def _citations(model: Model, output: Output, row: int, query: Query) -> list[Citation]:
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
    if model.knows_relevance:
        citations.sort(key=lambda citation: -(citation["relevance"] or 0.0))
    return citations


def predict_batch(model: Model, examples: Sequence[Example]) -> list[Prediction]:
    return predict_prepared(model, examples, model.prepare([example.query for example in examples]))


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
