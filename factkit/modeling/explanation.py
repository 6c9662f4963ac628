"""What `predict --explain` adds to a prediction: each sentence's weights, and each text's topics."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from factkit.data import Task
from factkit.interfaces.aggregator import RoutedAggregation
from factkit.interfaces.topic_encoder import TopicEncoder
from factkit.modeling.model import Output

_TOPICS_SHOWN = 3
WORDS_SHOWN = 5


def explanations(
    output: Output, task: Task, row: int, mixtures: np.ndarray | None, words: Sequence[Sequence[str]] | None
) -> list[dict[str, Any]]:
    """The keys that a row's claim gains, and then those of each of its nodes."""
    weights = (_node_weights(output, task, row, node) for node in range(int(output.encoding.mask[row].sum())))
    gains: list[dict[str, Any]] = [{}, *({"weights": found} if found else {} for found in weights)]
    if mixtures is not None and words is not None:
        for gain, mixture in zip(gains, mixtures, strict=True):
            gain["topics"] = leading_topics(mixture, words)
    return gains


def _node_weights(output: Output, task: Task, row: int, node: int) -> dict[str, Any]:
    """Those of alpha, beta and the couplings that the model has."""
    attention = {"topical": output.topical_weights, "semantic": output.semantic_weights}
    weights: dict[str, Any] = {
        name: shares[row, node].item() for name, shares in attention.items() if shares is not None
    }
    if isinstance(output.aggregation, RoutedAggregation) and not task.multiple_choice:
        couplings = output.aggregation.couplings[row, node].tolist()
        weights["coupling"] = dict(zip(task.labels, couplings, strict=True))
    return weights


def top_words(topics: TopicEncoder, count: int) -> list[list[str]]:
    """Each topic's heaviest words. The lists are empty if the topic encoder does not name its words."""
    words, matrix = topics.words(), topics.topic_words()
    if words is None:
        return [[] for _ in matrix]
    heaviest = np.argsort(-matrix, axis=1, kind="stable")[:, :count]
    return [[words[i] for i in best if row[i] > 0] for row, best in zip(matrix, heaviest, strict=True)]


def leading_topics(mixture: np.ndarray, words: Sequence[Sequence[str]]) -> list[dict[str, Any]]:
    """The few largest, numbered from 1. A text with no known word has equal shares, and so none leads."""
    return [
        {"topic": topic + 1, "share": float(mixture[topic]), "words": list(words[topic][:WORDS_SHOWN])}
        for topic in np.argsort(-mixture, kind="stable")[:_TOPICS_SHOWN].tolist()
        if mixture[topic] > 1.01 * mixture.mean()
    ]
