import re
from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Annotated

from pydantic import Field

from factkit import REFUTES, SUPPORTS, Augmenter, Example

_OPPOSITE = {SUPPORTS: REFUTES, REFUTES: SUPPORTS, "0": "1", "1": "0"}
_AUXILIARY = re.compile(
    r"(?<= )(?:(?P<irregular>can['’]t|cannot|won['’]t)"
    r"|(?P<verb>is|are|was|were|should|can|could|will|would|does|do|did|has|have)"
    r"(?P<negation> not|n['’]t)?)\b"
)
# After these an auxiliary belongs to another clause, or "not" would fall inside a quantifier.
_UNSAFE = re.compile(r"\b(that|who|which|if|when|to|and|but|some|many|all|no|never|nobody|nothing)\b", re.I)


def negate(claim: str) -> str:
    """Add or remove "not" after the main auxiliary, or else deny the whole sentence."""
    match = _AUXILIARY.search(claim)
    if match and not _UNSAFE.search(claim[: match.start()]):
        before, after = claim[: match.start()], claim[match.end() :]
        if match["irregular"]:
            return before + ("will" if match["irregular"].startswith("w") else "can") + after
        if match["negation"]:
            return before + match["verb"] + after
        may_be_main_verb = match["verb"] in ("does", "do", "did", "has", "have")
        if not may_be_main_verb and not re.match(r" (no|never)\b", after):
            return f"{before}{match['verb']} not{after}"
    return f"It is not true that {claim}"


@Augmenter.register("negation")
class NegationAugmenter(Augmenter):
    """A copy with the claim negated and the answer turned round, after Niven and Kao (2019).

    Each warrant or sentence is then right once and wrong once, so its cue words no longer pay. It applies to
    SUPPORTS, REFUTES, and two choices that lead to opposite claims, as ARCT's warrants do.

    Args:
        share: The chance that an example gets a copy.
    """

    def __init__(self, share: Annotated[float, Field(gt=0, le=1)] = 1.0) -> None:
        self.share = share

    def augment(self, example: Example, rng: Random) -> Iterator[Example]:
        is_reversible = len(example.choices) == 2 if example.choices else example.label in (SUPPORTS, REFUTES)
        if is_reversible and example.label in _OPPOSITE and rng.random() < self.share:
            label = _OPPOSITE[example.label]
            yield replace(example, id=f"{example.id}#negated", claim=negate(example.claim), label=label)
