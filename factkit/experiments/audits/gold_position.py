"""Whether gold evidence was put first or last, as far as that can be told from honest ranking."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from factkit.experiments.audits.evidence import EvidenceList
from factkit.experiments.audits.judging import SIGNIFICANCE, Section, at_least, is_clear

_ALWAYS = 0.98


def check_gold_position(splits: Mapping[str, list[EvidenceList]], retrieved: set[str]) -> Section:
    """`retrieved` names the splits whose whole order is the work of a retriever, which never sees gold."""
    section = Section()
    for name, lists in splits.items():
        mixed = [evidence for evidence in lists if evidence.is_gold.any() and not evidence.is_gold.all()]
        if not mixed:
            continue
        figures = section.figures[name] = _figures(mixed) | _ranking_of_the_rest(lists)
        figures["verdict"] = "ranked" if name in retrieved else _verdict(figures)
        if (end := figures["verdict"].removeprefix("put ")) in ("first", "last"):
            section.findings.append(
                f"In {name}, a gold sentence stands {end} for {figures[end]:.0%} of claims (chance "
                f"{figures['chance']:.0%}). {_why_not_ranking(figures)}: shuffle the evidence."
            )
    return section


def _figures(lists: Sequence[EvidenceList]) -> dict[str, Any]:
    count = len(lists)
    first, last = (np.array([evidence.is_gold[end] for evidence in lists]) for end in (0, -1))
    chance = float(np.mean([evidence.is_gold.mean() for evidence in lists]))
    # A tie counts against word overlap, which then does not explain the order.
    matched = np.array([e.match[e.is_gold].max() > e.match[~e.is_gold].max() for e in lists])
    wins, losses = int((first & ~matched).sum()), int((~first & matched).sum())
    return {
        "count": count,
        "first": float(first.mean()),
        "last": float(last.mean()),
        "chance": chance,
        "first_p_value": at_least(int(first.sum()), count, chance),
        "last_p_value": at_least(int(last.sum()), count, chance),
        "first_by_word_overlap": float(matched.mean()),
        "beats_word_overlap": at_least(wins, wins + losses, 0.5) < SIGNIFICANCE,
    }


def _ranking_of_the_rest(lists: Sequence[EvidenceList]) -> dict[str, Any]:
    """A ranker also sorts the sentences that are not gold, so they match the claim less and less."""
    trends = []
    for evidence in lists:
        match = evidence.match[~evidence.is_gold]
        trends.append(np.triu(np.sign(match[:, None] - match)).sum())
    falling, rising = (int(np.sum(np.sign(trends) == sign)) for sign in (1, -1))
    return {"rest_is_ranked": at_least(falling, falling + rising, 0.5) < SIGNIFICANCE}


def _verdict(figures: Mapping[str, Any]) -> str:
    if is_clear(figures["first_p_value"], figures["first"] - figures["chance"]):
        is_too_good = figures["first"] >= _ALWAYS and figures["beats_word_overlap"]
        return "ranked" if figures["rest_is_ranked"] and not is_too_good else "put first"
    if is_clear(figures["last_p_value"], figures["last"] - figures["chance"]):
        return "put last"
    return "no pattern"


def _why_not_ranking(figures: Mapping[str, Any]) -> str:
    if figures["verdict"] == "put last":
        return "Ranking would put it first, so it looks appended"
    if figures["rest_is_ranked"]:
        return (
            f"Ranking by word overlap reaches {figures['first_by_word_overlap']:.0%} "
            "and hardly any ranker is always right, so it looks planted"
        )
    return "The other sentences show no sign of ranking, so it looks planted"
