"""Noticing that the sources disagree."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from factkit import REFUTES, SUPPORTS, Evidence, Hit, Judge, Query, Reading
from factkit.data import Citation, cite


@dataclass(frozen=True)
class Witness:
    """One sentence, and what it alone says of the claim."""

    hit: Hit
    reading: Reading
    stance: str

    @property
    def citation(self) -> Citation:
        return cite(self.hit.evidence, self.hit.relevance, self.stance)


def relevance(hit: Hit) -> float:
    return hit.relevance or 0.0


@dataclass(frozen=True)
class Disputes:
    min_relevance: float
    min_confidence: float

    def rivals(self, heard: Sequence[Hit], others: Sequence[Hit]) -> list[Hit]:
        """The relevant sentences of documents that have not been heard, which may disagree."""
        documents = {hit.evidence.document for hit in heard}
        relevant = (hit for hit in others if relevance(hit) >= self.min_relevance)
        return [hit for hit in relevant if hit.evidence.document not in documents]

    def insists(self, witness: Witness) -> bool:
        confidence = max(witness.reading.probabilities[label] for label in (SUPPORTS, REFUTES))
        is_relevant = witness.hit.relevance is None or witness.hit.relevance >= self.min_relevance
        return confidence >= self.min_confidence and is_relevant

    def find(self, claim: str, witnesses: Sequence[Witness], judge: Judge) -> list[Witness]:
        """Two sentences that are sure of opposite verdicts, the more relevant first; or none."""
        sure = list(filter(self.insists, witnesses))
        for challenger in sure[1:]:
            first, second = sure[0].hit.evidence, challenger.hit.evidence
            if (
                challenger.stance != sure[0].stance
                and self._is_relevant_alone(claim, challenger.hit, judge)
                and self._contradict_each_other(first, second, judge)
            ):
                return [sure[0], challenger]
        return []

    def _is_relevant_alone(self, claim: str, hit: Hit, judge: Judge) -> bool:
        """A shared heading makes neighbours look relevant, so a challenger must be so in its own words."""
        untitled = Query(claim, (replace(hit.evidence, title=""),))
        return hit.relevance is None or judge.relevance([untitled])[0][0] >= self.min_relevance

    def _contradict_each_other(self, first: Evidence, second: Evidence, judge: Judge) -> bool:
        """Otherwise they are about different things, which is likelier within one document."""
        readings = judge.read([Query(first.passage, (second,)), Query(second.passage, (first,))])
        are_sure = [reading.probabilities[REFUTES] >= self.min_confidence for reading in readings]
        return all(are_sure) if first.document == second.document else any(are_sure)
