"""The errors that a run was surest of, laid out as TARSA's Table 7."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from factkit.data import nfc
from factkit.experiments.reports.analysis import confidence, has_gold, is_right
from factkit.experiments.reports.runs import Outcome

SHOWN = 10
_SHOWN_SENTENCES = 8


@dataclass(frozen=True)
class Mistake:
    outcome: Outcome
    sentences: list[dict[str, Any]]
    """Citations, each with `is_gold` and a `topical_weight` that may be None."""
    omitted: int
    missing_gold: list[str]
    """What the nearest gold group lacks, if no group is whole."""


def most_confident(outcomes: Sequence[Outcome]) -> list[Mistake]:
    wrong = [outcome for outcome in outcomes if not is_right(outcome)]
    return [_mistake(outcome) for outcome in sorted(wrong, key=confidence, reverse=True)[:SHOWN]]


def _mistake(outcome: Outcome) -> Mistake:
    gold = {nfc(sentence) for group in outcome["gold"] for sentence in group}
    sentences: list[dict[str, Any]] = [
        {"topical_weight": None, **item, "is_gold": nfc(item["id"]) in gold} for item in outcome["evidence"]
    ]
    sentences.sort(key=lambda item: -(item["topical_weight"] or 0))
    shown = [item for rank, item in enumerate(sentences) if rank < _SHOWN_SENTENCES or item["is_gold"]]
    missing: list[str] = []
    if outcome["gold"] and not has_gold(outcome):
        found = {nfc(item["id"]) for item in sentences}
        missing = min(
            ([name for name in group if nfc(name) not in found] for group in outcome["gold"]), key=len
        )
    return Mistake(outcome, shown, len(sentences) - len(shown), missing)
