import math
import zlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from factkit.data import SUPPORTS, VERDICTS, Hit, Query, cite
from factkit.interfaces.decider import Case, Decider, Decision, Judge, Reading
from factkit.testing import samples
from factkit.testing.common import Spec, calling, circumstance, create, require, saved_and_moved

_RANKED = [
    Case(
        example.claim, tuple(Hit(item, 0.9 / n, 0.9 / n) for n, item in enumerate(example.evidence or (), 1))
    )
    for example in samples.CLAIMS
]
_UNRANKED = [replace(case, hits=tuple(Hit(hit.evidence, 0.0) for hit in case.hits)) for case in _RANKED]
_CASES = [*_RANKED, *_UNRANKED, *(replace(case, context=samples.CORPUS) for case in _UNRANKED)]
_LABELS = [str(example.label) for example in samples.CLAIMS] * 3


class _SampleJudge(Judge):
    """Its views are arbitrary, but the same for the same text."""

    joins_evidence = True

    def read(self, queries: Sequence[Query]) -> list[Reading]:
        readings = []
        for query in queries:
            rng = _rng(query.claim, *(item.text for item in query.evidence))
            chances = dict(zip(VERDICTS, rng.dirichlet([0.4] * len(VERDICTS)).tolist(), strict=True))
            readings.append(Reading(chances, list(map(cite, query.evidence)), states=rng.normal(size=8)))
        return readings

    def relevance(self, queries: Sequence[Query]) -> list[list[float]]:
        return [[_rng(query.claim, item.text).random() for item in query.evidence] for query in queries]


def check_decider(decider: Decider | Spec) -> None:
    """Check the decisions, their citations, batch independence and determinism; and fit, save and load."""
    built: Decider = create(Decider, decider)
    decisions = _check_decisions(built)
    with calling("conclude"):
        support, concluded = built.conclude(decisions)
    require(0 <= support <= 1, f"an answer's support must be from 0 to 1, found {support!r}")
    require(len(concluded) == len(decisions), "conclude must give one decision for each sentence")
    if not built.learns:
        return
    with calling("fit"):
        built.fit(_CASES, _LABELS, _SampleJudge())
    with circumstance("after fit"):
        fitted = _check_decisions(built)
    fresh: Decider = create(Decider, decider)
    with saved_and_moved(built.save) as folder, calling("load"):
        fresh.load(folder)
    require(all(map(_same, fitted, _decide(fresh, _CASES))), "after save and load it decides otherwise")


def _check_decisions(decider: Decider) -> list[Decision]:
    decisions = _decide(decider, _CASES)
    require(all(map(_same, decisions, _decide(decider, _CASES))), "two calls on the same cases disagree")
    require(
        all(map(_same, decisions, (_decide(decider, [case])[0] for case in _CASES))),
        "a case's decision depends on the other cases in its batch",
    )
    return decisions


def _decide(decider: Decider, cases: list[Case]) -> list[Decision]:
    with calling("decide"):
        decisions = decider.decide(cases, _SampleJudge())
    require(
        isinstance(decisions, list) and len(decisions) == len(cases), "decide must give one decision a case"
    )
    for case, decision in zip(cases, decisions, strict=True):
        with circumstance(f"for {case.claim!r}"):
            _check_decision(case, decision)
    return decisions


def _check_decision(case: Case, decision: Decision) -> None:
    require(isinstance(decision, Decision), f"expected a Decision, found {decision!r:.60}")
    chances = decision.probabilities
    require(
        set(chances) == set(VERDICTS)
        and min(chances.values()) >= 0
        and math.isclose(sum(chances.values()), 1, abs_tol=1e-4),
        f"there must be a probability for each label, and they must sum to 1; found {chances}",
    )
    require(decision.label in chances, f"{decision.label!r} is not one of the task's labels")
    known = {(hit.evidence.id, hit.evidence.text) for hit in case.hits}
    for item in decision.evidence:
        require((item["id"], item["text"]) in known, f"it cites {item['text']!r:.60}, which it was not given")
        require(item["stance"] in (None, *VERDICTS), f"a stance is a label or None, found {item['stance']!r}")
        require(0 <= (item["relevance"] or 0) <= 1, f"relevance is from 0 to 1, found {item['relevance']!r}")
    require(
        decision.label != SUPPORTS or decision.evidence or not case.hits,
        "it says SUPPORTS and cites nothing, so nobody can check it",
    )


def _same(first: Decision, second: Decision) -> bool:
    near = (
        math.isclose(value, second.probabilities[key], abs_tol=1e-5)
        for key, value in first.probabilities.items()
    )
    return (first.label, first.evidence) == (second.label, second.evidence) and all(near)


def _rng(*texts: str) -> np.random.Generator:
    return np.random.default_rng(zlib.crc32("\n".join(texts).encode()))
