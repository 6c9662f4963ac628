"""How well each of a model's weights tells gold sentences from the others."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import fmean
from typing import Any

import numpy as np

from factkit.data import Evidence, nfc
from factkit.experiments.reports.runs import Outcome
from factkit.interfaces.topic_encoder import TopicEncoder

COSINE = "Cosine of the topic mixtures, untrained"


@dataclass(frozen=True)
class Ranking:
    claims: int
    """Those that had both gold and other sentences among the ones weighed."""
    auc: dict[str, float]
    """For each weight, the mean over those claims."""


def gold_ranking(outcomes: Sequence[Outcome], topics: TopicEncoder | None = None) -> Ranking | None:
    cases = [case for outcome in outcomes if (case := _weighed(outcome))]
    if not cases:
        return None
    found: dict[str, list[float]] = {}
    for _, items, is_gold in cases:
        weights = list(map(_weights, items))
        for name in weights[0]:
            found.setdefault(name, []).append(auc([item[name] for item in weights], is_gold))
    if topics is not None:
        texts = [
            [claim, *(Evidence(i["text"], i["title"]).passage for i in items)] for claim, items, _ in cases
        ]
        found[COSINE] = [auc(row, case[2]) for row, case in zip(cosines(topics, texts), cases, strict=True)]
    return Ranking(len(cases), {name: fmean(values) for name, values in found.items()})


def auc(scores: Sequence[float], is_gold: Sequence[bool]) -> float:
    """The chance that a gold sentence scores above another. A tie counts half."""
    values, gold = np.array(scores), np.array(is_gold)
    return float((1 + np.sign(values[gold, None] - values[~gold]).mean()) / 2)


def cosines(topics: TopicEncoder, groups: Sequence[Sequence[str]]) -> list[list[float]]:
    """For each group of texts, how near the first one's topic mixture is to each other's."""
    texts = list(dict.fromkeys(text for group in groups for text in group))
    mixtures = topics.transform(texts)
    unit = dict(zip(texts, mixtures / np.linalg.norm(mixtures, axis=1, keepdims=True), strict=True))
    return [[float(unit[first] @ unit[text]) for text in others] for first, *others in groups]


def _weighed(outcome: Outcome) -> tuple[str, list[dict[str, Any]], list[bool]] | None:
    gold = {nfc(sentence) for group in outcome["gold"] for sentence in group}
    items = [item for item in outcome["evidence"] if _weights(item)]
    is_gold = [nfc(item["id"]) in gold for item in items]
    return (outcome["claim"], items, is_gold) if any(is_gold) and not all(is_gold) else None


def _weights(item: dict[str, Any]) -> dict[str, float]:
    weights = item.get("weights", {})
    alpha, beta = weights.get("topical", item.get("topical_weight")), weights.get("semantic")
    named = {
        "α, topical": alpha,
        "β, semantic": beta,
        "α × β": None if alpha is None or beta is None else alpha * beta,
        "Relevance": item.get("relevance"),
    }
    return {name: value for name, value in named.items() if value is not None}
