"""What the learnt decider asks the model about each claim."""

from collections.abc import Sequence
from dataclasses import dataclass

from factkit import NOT_ENOUGH_INFO, Case, Evidence, Judge, Query, Reading
from factkit_plugins.deciders.disputes import Witness, relevance
from factkit_plugins.deciders.passages import passage_for, with_stops


@dataclass(frozen=True)
class Hearing:
    case: Case
    passage: tuple[Evidence, ...]
    together: Reading
    """Of the passage."""
    witnesses: list[Witness]
    """The best sentences alone, up to the first that takes a side. An answer's sentence has none."""


def hear(
    cases: Sequence[Case],
    judge: Judge,
    passage_words: int,
    answer_words: int,
    sentences: int,
    min_relevance: float,
    min_relevance_elsewhere: float,
) -> list[Hearing]:
    """Each case must have a hit."""
    ranked = iter(judge.ranked([case for case in cases if case.context is None]))
    cases = [next(ranked) if case.context is None else case for case in cases]
    passages = [
        passage_for(
            case, judge, passage_words if case.context is None else answer_words, min_relevance_elsewhere
        )
        for case in cases
    ]
    readings = judge.read(
        [Query(case.claim, with_stops(passage)) for case, passage in zip(cases, passages, strict=True)]
    )
    hearings = [Hearing(*parts, []) for parts in zip(cases, passages, readings, strict=True)]
    undecided = [hearing for hearing in hearings if hearing.case.context is None]
    for rank in range(sentences):
        undecided = [
            hearing
            for hearing in undecided
            if rank < len(hearing.case.hits)
            and (not rank or relevance(hearing.case.hits[rank]) >= min_relevance)
            and all(witness.stance == NOT_ENOUGH_INFO for witness in hearing.witnesses)
        ]
        alone = judge.read([Query(item.case.claim, (item.case.hits[rank].evidence,)) for item in undecided])
        for hearing, reading in zip(undecided, alone, strict=True):
            hearing.witnesses.append(Witness(hearing.case.hits[rank], reading, reading.label))
    return hearings
