"""Fast prediction: a small ranker chooses the few sentences that the model reads."""

from collections.abc import Sequence
from dataclasses import replace

from factkit.data import Example, Prediction, cite
from factkit.interfaces.retriever import Retriever
from factkit.modeling.model import Model
from factkit.modeling.prediction import predict_batch

SENTENCES_READ = 2


def predict_shortlisted(model: Model, examples: Sequence[Example], ranker: Retriever) -> list[Prediction]:
    """The skipped sentences are still cited, last, with no relevance or stance."""
    if (model.config.max_evidence or SENTENCES_READ + 1) <= SENTENCES_READ:
        return predict_batch(model, examples)
    evidence = [example.query.evidence for example in examples]
    crowded = [position for position, items in enumerate(evidence) if len(items) > SENTENCES_READ]
    for position, scores in zip(crowded, ranker.relevance([examples[i].query for i in crowded]), strict=True):
        ranked = sorted(zip(scores, evidence[position], strict=True), key=lambda pair: -pair[0])
        evidence[position] = tuple(item for _, item in ranked)
    short = [
        replace(example, evidence=items[:SENTENCES_READ])
        for example, items in zip(examples, evidence, strict=True)
    ]
    predictions = predict_batch(model, short)
    for prediction, items in zip(predictions, evidence, strict=True):
        prediction["evidence"] += map(cite, items[SENTENCES_READ:])
    return predictions
