"""Intervals and paired tests that count both kinds of luck: the seeds and the evaluated examples.

Each resample draws seeds and examples with replacement, as in the multi-bootstrap of Sellam et al. (2022).
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from factkit.data import NOT_ENOUGH_INFO, Example
from factkit.metrics import SCORED_SENTENCES, covers_gold, hop_slice

RESAMPLES = 2000
Outcome = dict[str, Any]
_MACRO = ("macro_precision", "macro_recall", "macro_f1", "harmonic_f1")


def draw_counts(size: int, stream: int) -> np.ndarray:
    """How often each of `size` things is drawn, [1 + RESAMPLES, size]. Row 0 is the real sample."""
    drawn = np.random.default_rng(stream).multinomial(size, np.full(size, 1 / size), RESAMPLES)
    return np.concatenate([np.ones((1, size)), drawn], dtype=np.float32)


def resampled(metric: str, outcomes: Sequence[Outcome], counts: np.ndarray) -> np.ndarray | None:
    """One run's metric under each row of `counts`, or None if the metric is not known here."""
    if metric in _MACRO:
        return _macro(outcomes, counts)[_MACRO.index(metric)]
    *place, name = metric.split(".")
    examples = [Example("", "", label=item["truth"], gold=item["gold"]) for item in outcomes]
    is_right = np.array([item["label"] == item["truth"] for item in outcomes])
    is_verifiable = np.array([example.label != NOT_ENOUGH_INFO for example in examples])
    is_found = np.array(
        [
            covers_gold(example, (cited["id"] for cited in item["evidence"][:SCORED_SENTENCES]))
            for example, item in zip(examples, outcomes, strict=True)
        ]
    )
    is_counted = is_verifiable if name == "evidence_recall" else np.ones_like(is_right)
    if place:
        is_counted = is_verifiable & np.array(
            [place == ["slices", hop_slice(example)] for example in examples]
        )
    scores = {
        "accuracy": is_right,
        "fever_score": is_right & (is_found | ~is_verifiable),
        "evidence_recall": is_found,
    }
    return _ratio(counts @ (scores[name] & is_counted), counts @ is_counted) if name in scores else None


def _macro(outcomes: Sequence[Outcome], counts: np.ndarray) -> tuple[np.ndarray, ...]:
    labels = sorted({item[key] for item in outcomes for key in ("truth", "label")})
    truth, guess = (
        np.array([item[key] for item in outcomes])[:, None] == labels for key in ("truth", "label")
    )
    hits, actual, guessed = counts @ (truth & guess), counts @ truth, counts @ guess
    present = (actual + guessed > 0).sum(1)
    precision, recall, f1 = (
        _ratio(hits, total).sum(1) / present for total in (guessed, actual, (actual + guessed) / 2)
    )
    return precision, recall, f1, _ratio(2 * precision * recall, precision + recall)


def _ratio(part: np.ndarray, whole: np.ndarray) -> np.ndarray:
    return part.astype(float) / np.where(whole > 0, whole, 1)


def over_seeds(by_seed: Sequence[np.ndarray]) -> np.ndarray:
    """The mean of each resample's seeds. Variants with as many seeds get the same draws: they are paired."""
    return (np.stack(by_seed, 1) * draw_counts(len(by_seed), stream=1)).mean(1)


def interval(values: np.ndarray) -> list[float]:
    return np.quantile(values[1:], [0.025, 0.975]).tolist()


def p_value(differences: np.ndarray) -> float:
    """Two-sided: how often the resampled difference reaches or passes zero."""
    rounded = differences[1:].round(9)
    return min(1.0, 2 * (1 + int(min((rounded <= 0).sum(), (rounded >= 0).sum()))) / (1 + len(rounded)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's (1979) adjustment. Among nine comparisons, one would often pass 0.05 by luck alone."""
    order = np.argsort(p_values)
    adjusted = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1)[order.argsort()].tolist()
