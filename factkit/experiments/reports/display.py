"""How metrics and settings are put into words."""

import json
from collections.abc import Iterable, Mapping
from typing import Any

from factkit.display.wording import counted

_METRIC_NAMES = {"macro_f1": "Macro F1", "fever_score": "FEVER score", "evidence_f1": "Evidence F1"}
_SOURCES = {
    "given": "given with the claims",
    "gold-injected": "gold-injected: the right sentences were added",
}
CAUSES = {
    "page_missed": "A gold page was not retrieved",
    "sentence_missed": "The pages were, but a gold sentence was not",
    "verdict_wrong": "No evidence was missing, but the verdict is wrong",
}


def metric_name(key: str) -> str:
    return _METRIC_NAMES.get(key, key.replace("_", " ").capitalize())


def metric_keys(splits: Iterable[Mapping[str, Any]]) -> list[str]:
    """Every score that these splits hold, a plugin reader's own included."""
    return list(
        dict.fromkeys(key for metrics in splits for key, value in metrics.items() if isinstance(value, float))
    )


def provenance(metrics: Mapping[str, Any]) -> str:
    """As in "retrieved (corpus wiki-pages: 9,687 documents, 16,652 sentences)"."""
    source = metrics.get("evidence", "not recorded")
    text = _SOURCES.get(source, source)
    if corpus := metrics.get("corpus"):
        sizes = f"{counted(corpus['documents'], 'document')}, {counted(corpus['sentences'], 'sentence')}"
        text += f" (corpus {corpus['name']}: {sizes})"
    return text


def settings(config: Mapping[str, Any], prefix: str = "") -> dict[str, str]:
    """Each leaf by its dotted path."""
    leaves: dict[str, str] = {}
    for key, value in config.items():
        if isinstance(value, Mapping) and value:
            leaves |= settings(value, f"{prefix}{key}.")
        else:
            leaves[prefix + key] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return leaves


def outline(config: Mapping[str, Any]) -> dict[str, str]:
    """The few settings that say what a run is. Components that it lacks are left out."""
    leaves = settings(config)
    paths = {
        "Reader": "data.reader.type",
        "Retriever": "data.retriever.type",
        "Augmenter": "data.augmenter.type",
        "Encoder": "model.encoder.type",
        "Backbone": "model.encoder.backbone",
        "Topics": "model.topics.type",
        "Aggregator": "model.aggregator.type",
        "Seed": "seed",
    }
    return {name: leaves[path] for name, path in paths.items() if path in leaves}
