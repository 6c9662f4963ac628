"""The errors that a run was surest of, and a few of its right verdicts, laid out as TARSA's Table 7."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from factkit.data import nfc
from factkit.experiments.reports.analysis import confidence, has_gold, is_right
from factkit.experiments.reports.runs import Outcome

SHOWN = 10
_SHOWN_SENTENCES = 8


@dataclass(frozen=True)
class Case:
    outcome: Outcome
    sentences: list[dict[str, Any]]
    """Citations, each with `is_gold`, `weights` (maybe empty) and a `topical_weight` (maybe None)."""
    omitted: int
    missing_gold: list[str]
    """What the nearest gold group lacks, if no group is whole."""


def most_confident(outcomes: Sequence[Outcome]) -> list[Case]:
    wrong = [outcome for outcome in outcomes if not is_right(outcome)]
    return [_case(outcome) for outcome in sorted(wrong, key=confidence, reverse=True)[:SHOWN]]


def weighed(outcomes: Sequence[Outcome]) -> list[Case]:
    """For each label, the first right verdict that weighed several sentences: typical, not the best."""
    first: dict[str, Outcome] = {}
    for outcome in filter(is_right, outcomes):
        if sum("weights" in item for item in outcome["evidence"]) > 1:
            first.setdefault(outcome["label"], outcome)
    return [_case(outcome) for outcome in first.values()][:SHOWN]


def _sentence(item: dict[str, Any], gold: set[str]) -> dict[str, Any]:
    weights = item.get("weights", {})
    topical = weights.get("topical", item.get("topical_weight"))  # Earlier runs stored only the latter.
    return {**item, "weights": weights, "topical_weight": topical, "is_gold": nfc(item["id"]) in gold}


def _case(outcome: Outcome) -> Case:
    gold = {nfc(sentence) for group in outcome["gold"] for sentence in group}
    sentences = [_sentence(item, gold) for item in outcome["evidence"]]
    sentences.sort(key=lambda item: -(item["topical_weight"] or 0))
    shown = [item for rank, item in enumerate(sentences) if rank < _SHOWN_SENTENCES or item["is_gold"]]
    missing: list[str] = []
    if outcome["gold"] and not has_gold(outcome):
        found = {nfc(item["id"]) for item in sentences}
        missing = min(
            ([name for name in group if nfc(name) not in found] for group in outcome["gold"]), key=len
        )
    return Case(outcome, shown, len(sentences) - len(shown), missing)
