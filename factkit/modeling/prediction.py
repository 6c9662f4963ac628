"""From a model's tensors to predictions."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar, cast

import torch

from factkit.data import Citation, Example, Prediction, Query, cite
from factkit.interfaces.decider import Reading
from factkit.modeling.masking import masked_mean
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
    """One batch. Of each example it reads the id, claim and evidence. `explain` adds topical weights."""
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
                evidence=_citations(model, output, row, example.query, explain),
            )
        )
    return predictions


def _citations(model: Model, output: Output, row: int, query: Query, explain: bool) -> list[Citation]:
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
        if explain and output.topical_weights is not None:
            # Only for the predictions that a run stores, so it is no key of the public Citation.
            cast(dict, citation)["topical_weight"] = output.topical_weights[row, node].item()
    if model.knows_relevance:
        citations.sort(key=lambda citation: -(citation["relevance"] or 0.0))
    return citations


def predict_batch(model: Model, examples: Sequence[Example]) -> list[Prediction]:
    return predict_prepared(model, examples, model.prepare([example.query for example in examples]))


def read_batch(model: Model, queries: Sequence[Query], explain: bool = False) -> list[Reading]:
    outputs: list[Output] = []
    with model.register_forward_hook(lambda _, __, output: outputs.append(output)):
        predictions = predict_batch(
            model, [Example("", q.claim, q.evidence, choices=q.choices) for q in queries]
        )
    encoding = outputs[0].encoding
    states = masked_mean(encoding.nodes if encoding.states is None else encoding.states, encoding.mask)
    return [
        Reading(p["probabilities"], p["evidence"], states=row)
        for p, row in zip(predictions, states.reshape(len(queries), -1).float().cpu().numpy(), strict=True)
    ]
