"""Figures for predictions that stand in the order of their examples."""

import math
from collections.abc import Iterable, Mapping, Sequence
from statistics import fmean
from typing import Any

from factkit.data import NOT_ENOUGH_INFO, Example, Prediction, nfc

SCORED_SENTENCES = 5
"""FEVER counts only the first five sentences of a prediction."""


def label_metrics(examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, Any]:
    from sklearn.metrics import precision_recall_fscore_support

    truth = [example.label for example in examples]
    guesses = [prediction["label"] for prediction in predictions]
    correct = [label == guess for label, guess in zip(truth, guesses, strict=True)]
    precision, recall, f1, _ = precision_recall_fscore_support(
        truth, guesses, average="macro", zero_division=0
    )
    metrics = {
        "count": len(examples),
        "accuracy": fmean(correct),
        "accuracy_interval": wilson_interval(sum(correct), len(correct)),
        "macro_f1": float(f1),
        "macro_f1_interval": _macro_f1_interval(truth, guesses),
        "macro_precision": float(precision),
        "macro_recall": float(recall),
    }
    if all(prediction["probabilities"] for prediction in predictions):
        confidences = [prediction["probabilities"][prediction["label"]] for prediction in predictions]
        metrics["calibration_error"] = calibration_error(confidences, correct)
    return metrics


def evidence_metrics(examples: Sequence[Example], predictions: Sequence[Prediction]) -> dict[str, Any]:
    """The FEVER shared task's figures, the causes of lost FEVER score, and TARSA's Table 6 slices."""
    precisions, recalls = [], []
    errors = {"page_missed": 0, "sentence_missed": 0, "verdict_wrong": 0}
    slices: dict[str, list[tuple[bool, bool]]] = {}
    for example, prediction in zip(examples, predictions, strict=True):
        cited = [nfc(item["id"]) for item in prediction["evidence"][:SCORED_SENTENCES]]
        right = prediction["label"] == example.label
        found = True
        if example.label != NOT_ENOUGH_INFO:
            gold = example.gold_ids
            found = covers_gold(example, cited)
            precisions.append(fmean(sentence in gold for sentence in cited) if cited else 1.0)
            recalls.append(found or not example.gold)
            slices.setdefault(hop_slice(example), []).append((right, right and found))
        if not found:
            on_page = any(_pages(group) <= _pages(cited) for group in example.gold)
            errors["sentence_missed" if on_page else "page_missed"] += 1
        elif not right:
            errors["verdict_wrong"] += 1
    precision = fmean(precisions) if precisions else 1.0
    recall = fmean(recalls) if recalls else 0.0
    return {
        "fever_score": (len(examples) - sum(errors.values())) / len(examples),
        "evidence_precision": precision,
        "evidence_recall": recall,
        "evidence_f1": harmonic_mean(precision, recall),
        "errors": errors,
        "slices": {
            name: {
                "count": len(outcomes),
                "accuracy": fmean(right for right, _ in outcomes),
                "fever_score": fmean(scored for _, scored in outcomes),
            }
            for name, outcomes in sorted(slices.items())
        },
    }


def hop_slice(example: Example) -> str:
    return "multi_hop" if len(example.gold_ids) > 1 else "single_hop"


def by_dotted_name(metrics: Mapping[str, Any], prefix: str = "") -> dict[str, float]:
    """The scores among `metrics`, with nested ones named as in `slices.multi_hop.accuracy`."""
    scores: dict[str, float] = {}
    for name, value in metrics.items():
        if isinstance(value, Mapping):
            scores |= by_dotted_name(value, f"{prefix}{name}.")
        elif isinstance(value, float):
            scores[prefix + name] = value
    return scores


def covers_gold(example: Example, sentence_ids: Iterable[str]) -> bool:
    """Whether one whole gold group is among these sentences."""
    found = set(map(nfc, sentence_ids))
    return any(found.issuperset(map(nfc, group)) for group in example.gold)


def harmonic_mean(first: float, second: float) -> float:
    return 2 * first * second / (first + second) if first + second else 0.0


def wilson_interval(successes: int, count: int) -> list[float]:
    """The 95% interval of a proportion."""
    z = 1.959964
    centre = (successes + z**2 / 2) / (count + z**2)
    radius = z * math.sqrt(successes * (count - successes) / count + z**2 / 4) / (count + z**2)
    return [max(centre - radius, 0.0), min(centre + radius, 1.0)]


def calibration_error(confidences: Sequence[float], correct: Sequence[bool], bins: int = 10) -> float:
    """Expected calibration error: the gap between confidence and accuracy, over bins of equal width."""
    gaps = [0.0] * bins
    for confidence, right in zip(confidences, correct, strict=True):
        gaps[min(int(confidence * bins), bins - 1)] += confidence - right
    return sum(map(abs, gaps)) / len(confidences)


def _macro_f1_interval(
    truth: Sequence[str | None], guesses: Sequence[str], resamples: int = 2000
) -> list[float]:
    """A 95% bootstrap interval. Resampling examples is a multinomial draw over the confusion matrix."""
    import numpy as np

    labels = sorted({*map(str, truth), *guesses})
    confusion = np.zeros((len(labels), len(labels)))
    for label, guess in zip(truth, guesses, strict=True):
        confusion[labels.index(str(label)), labels.index(guess)] += 1
    draws = np.random.default_rng(0).multinomial(len(truth), confusion.ravel() / len(truth), resamples)
    draws = draws.reshape(resamples, *confusion.shape)
    support = draws.sum(1) + draws.sum(2)
    f1 = 2 * draws.diagonal(axis1=1, axis2=2) / np.maximum(support, 1)
    return np.quantile(f1.sum(1) / (support > 0).sum(1), [0.025, 0.975]).tolist()


def _pages(sentence_ids: Iterable[str]) -> set[str]:
    return {nfc(sentence).rpartition(":")[0] for sentence in sentence_ids}
