"""Deciding one claim from what a model makes of its relevant sentences."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Protocol

from factkit.data import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Evidence, Hit, Prediction, cite

Probabilities = dict[str, float]

MIN_RELEVANCE = 0.05
"""A sentence below this is never shown to the model, which would take "unrelated" for "contradicts"."""
MIN_RELEVANCE_TO_REFUTE = 0.3
MIN_RELEVANCE_TO_DISPUTE = 0.5
MIN_CONFIDENCE_TO_DISPUTE = 0.9
MIN_CONFIDENCE_TOGETHER = 0.8
DECIDING_SENTENCES = 3


class Judge(Protocol):
    def read(self, claim: str, evidence_sets: Sequence[Sequence[Evidence]]) -> list[Probabilities]:
        """The model's view of a claim, given each of several sets of sentences."""

    def relevance(self, claim: str, evidence: Sequence[Evidence]) -> list[float]:
        """The ranker's view of each sentence."""


class Verdict(Prediction):
    conflict: bool
    """The sources disagree, and `evidence` holds both sides."""
    abstained: bool
    """The confidence was too low, so the label is NOT ENOUGH INFO whatever the probabilities say."""


def _most_likely(probabilities: Probabilities) -> str:
    return max(probabilities, key=probabilities.__getitem__)


@dataclass(frozen=True)
class Reading:
    """One sentence, and what it alone says of the claim."""

    hit: Hit
    probabilities: Probabilities

    @property
    def stance(self) -> str:
        label = _most_likely(self.probabilities)
        return NOT_ENOUGH_INFO if label == REFUTES and self.hit.score < MIN_RELEVANCE_TO_REFUTE else label

    @property
    def insists(self) -> bool:
        confidence = max(self.probabilities[SUPPORTS], self.probabilities[REFUTES])
        return confidence >= MIN_CONFIDENCE_TO_DISPUTE and self.hit.score >= MIN_RELEVANCE_TO_DISPUTE


def decide(claim_id: str, claim: str, hits: Sequence[Hit], judge: Judge, min_confidence: float) -> Verdict:
    """`hits` are ranked, with scores from 0 to 1."""
    relevant = _worth_reading(hits)
    views = judge.read(claim, [[hit.evidence] for hit in relevant])
    readings = [Reading(hit, view) for hit, view in zip(relevant, views, strict=True)]
    probabilities, cited = _weigh(claim, readings[:DECIDING_SENTENCES], judge)
    if dispute := _dispute(claim, readings, judge):
        probabilities, cited = _mixture(dispute), dispute
    label = _most_likely(probabilities)
    abstained = label != NOT_ENOUGH_INFO and probabilities[label] < min_confidence
    return Verdict(
        id=claim_id,
        claim=claim,
        label=NOT_ENOUGH_INFO if abstained else label,
        probabilities=probabilities,
        evidence=[cite(reading.hit.evidence, reading.hit.score, reading.stance) for reading in cited],
        conflict=bool(dispute),
        abstained=abstained,
    )


def next_to_read(hits: Sequence[Hit], readings: Sequence[Reading], lazily: bool) -> list[Hit]:
    """Lazily: the best few one by one until one takes a side, then only other documents that may disagree."""
    relevant = _worth_reading(hits)
    if not lazily:
        return relevant[len(readings) :]
    if all(reading.stance == NOT_ENOUGH_INFO for reading in readings):
        return relevant[len(readings) :][:1]
    if not any(reading.insists for reading in readings):
        return []
    heard = {reading.hit.evidence.document for reading in readings}
    rivals = (hit for hit in relevant if hit.score >= MIN_RELEVANCE_TO_DISPUTE)
    return [hit for hit in rivals if hit.evidence.document not in heard][:1]


def _worth_reading(hits: Sequence[Hit]) -> list[Hit]:
    """The best few, and later ones from other documents, which may disagree."""
    best = [hit for hit in hits[:DECIDING_SENTENCES] if hit.score >= MIN_RELEVANCE]
    heard = {hit.evidence.document for hit in best}
    later = (hit for hit in hits[DECIDING_SENTENCES:] if hit.score >= MIN_RELEVANCE_TO_DISPUTE)
    return best + [hit for hit in later if hit.evidence.document not in heard]


def _weigh(claim: str, readings: list[Reading], judge: Judge) -> tuple[Probabilities, list[Reading]]:
    """The most relevant sentence that takes a side decides. Joining it to others would only blur it."""
    if decisive := next((reading for reading in readings if reading.stance != NOT_ENOUGH_INFO), None):
        return decisive.probabilities, [reading for reading in readings if reading.stance == decisive.stance]
    if len(readings) > 1:  # A claim of several parts needs several sentences.
        [together] = judge.read(claim, [[reading.hit.evidence for reading in readings]])
        if together[SUPPORTS] >= MIN_CONFIDENCE_TOGETHER:
            return together, readings
    neutral = (
        reading.probabilities
        for reading in readings
        if _most_likely(reading.probabilities) == NOT_ENOUGH_INFO
    )
    return next(neutral, {SUPPORTS: 0.0, REFUTES: 0.0, NOT_ENOUGH_INFO: 1.0}), readings


def _dispute(claim: str, readings: list[Reading], judge: Judge) -> list[Reading]:
    """Two sentences that are sure of opposite verdicts."""
    sure = [reading for reading in readings if reading.insists]
    if len({reading.stance for reading in sure}) < 2:
        return []
    # A shared heading makes neighbours look relevant, so a challenger must be relevant in its own words.
    untitled = judge.relevance(claim, [replace(reading.hit.evidence, title="") for reading in sure[1:]])
    for challenger, relevance in zip(sure[1:], untitled, strict=True):
        first, second = sure[0].hit.evidence, challenger.hit.evidence
        if challenger.stance == sure[0].stance or relevance < MIN_RELEVANCE_TO_DISPUTE:
            continue
        if first.document != second.document or _contradict_each_other(first, second, judge):
            return [sure[0], challenger]
    return []


def _contradict_each_other(first: Evidence, second: Evidence, judge: Judge) -> bool:
    """A document seldom disagrees with itself: more often two sentences are about different things."""
    return all(
        judge.read(one.passage, [[other]])[0][REFUTES] >= MIN_CONFIDENCE_TO_DISPUTE
        for one, other in ((first, second), (second, first))
    )


def _mixture(dispute: list[Reading]) -> Probabilities:
    """Neither side is trusted, but the more relevant one gives the label."""
    first, second = (reading.probabilities for reading in dispute)
    return {label: 0.6 * first[label] + 0.4 * second[label] for label in first}
