from collections.abc import Sequence

from pydantic import PositiveInt

from factkit import NOT_ENOUGH_INFO, REFUTES, SUPPORTS, Case, Decider, Decision, Hit, Judge, Reading
from factkit_plugins.deciders.options import Probability, require_verdicts
from factkit_plugins.deciders.passage.disputes import Disputes, Witness, relevance


@Decider.register("rules")
class RulesDecider(Decider):
    """The model reads the best sentences one by one, and the most relevant that takes a side decides.

    It suits any NLI checkpoint, with no fitting. Its probabilities are the checkpoint's, and not calibrated.

    Args:
        sentences: How many of the best sentences may decide.
        min_relevance: A sentence below this is never read, since a model takes "unrelated" for "contradicts".
        min_relevance_to_refute: A contradiction by a sentence below this counts as no stance.
        min_confidence_together: If no sentence takes a side, all together must support the claim this surely.
        min_relevance_to_dispute: Both sides of a dispute must be this relevant.
        min_confidence_to_dispute: Both sides of a dispute must be this sure.
        first_share: In a dispute, the more relevant side's share in the probabilities.
    """

    def __init__(
        self,
        sentences: PositiveInt = 3,
        min_relevance: Probability = 0.05,
        min_relevance_to_refute: Probability = 0.3,
        min_confidence_together: Probability = 0.8,
        min_relevance_to_dispute: Probability = 0.5,
        min_confidence_to_dispute: Probability = 0.9,
        first_share: Probability = 0.6,
    ) -> None:
        self.sentences = sentences
        self.min_relevance = min_relevance
        self.min_relevance_to_refute = min_relevance_to_refute
        self.min_confidence_together = min_confidence_together
        self.disputes = Disputes(min_relevance_to_dispute, min_confidence_to_dispute)
        self.first_share = first_share

    def decide(self, cases: Sequence[Case], judge: Judge) -> list[Decision]:
        require_verdicts(self, judge)
        chosen = [(case, self._worth_reading(case.hits)) for case in judge.ranked(cases)]
        readings = iter(judge.read([case.given([hit.evidence]) for case, hits in chosen for hit in hits]))
        return [
            self._decide(case, [self._witness(hit, next(readings)) for hit in hits], judge)
            for case, hits in chosen
        ]

    def _worth_reading(self, hits: Sequence[Hit]) -> list[Hit]:
        best = [hit for hit in hits[: self.sentences] if relevance(hit) >= self.min_relevance]
        return best + self.disputes.rivals(best, hits[self.sentences :])

    def _witness(self, hit: Hit, reading: Reading) -> Witness:
        is_idle = reading.label == REFUTES and relevance(hit) < self.min_relevance_to_refute
        return Witness(hit, reading, NOT_ENOUGH_INFO if is_idle else reading.label)

    def _decide(self, case: Case, witnesses: list[Witness], judge: Judge) -> Decision:
        if cited := self.disputes.find(case.claim, witnesses, judge):
            return Decision(
                _mixture(cited, self.first_share), [item.citation for item in cited], conflict=True
            )
        reading, cited = self._weigh(case, witnesses[: self.sentences], judge)
        citations = [item.citation for item in cited]
        return Decision(reading.probabilities, citations, spans=reading.spans, fields=reading.fields)

    def _weigh(self, case: Case, witnesses: list[Witness], judge: Judge) -> tuple[Reading, list[Witness]]:
        """The most relevant sentence that takes a side decides. Joining it to others would only blur it."""
        if decisive := next((item for item in witnesses if item.stance != NOT_ENOUGH_INFO), None):
            return decisive.reading, [item for item in witnesses if item.stance == decisive.stance]
        if len(witnesses) > 1:  # A claim of several parts needs several sentences.
            [together] = judge.read([case.given(item.hit.evidence for item in witnesses)])
            if together.probabilities[SUPPORTS] >= self.min_confidence_together:
                return together, witnesses
        neutral = (item.reading for item in witnesses if item.reading.label == NOT_ENOUGH_INFO)
        return next(neutral, Reading({SUPPORTS: 0.0, REFUTES: 0.0, NOT_ENOUGH_INFO: 1.0}, [])), witnesses


def _mixture(dispute: Sequence[Witness], first_share: float) -> dict[str, float]:
    """Neither side is trusted, but the more relevant one gives the label."""
    first, second = (witness.reading.probabilities for witness in dispute)
    return {label: first_share * first[label] + (1 - first_share) * second[label] for label in first}
