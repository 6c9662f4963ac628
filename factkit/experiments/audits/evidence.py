"""Each example's evidence as numbers: how each sentence matches the claim, and whether it is gold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from factkit.data import Example, nfc
from factkit.experiments.audits.words import vectors


@dataclass(frozen=True)
class EvidenceList:
    label: str
    match: np.ndarray  # [N], the tf-idf cosine with the claim
    length: np.ndarray  # [N], in characters
    is_gold: np.ndarray  # [N]

    def __len__(self) -> int:
        return len(self.match)

    def first(self, count: int | None) -> "EvidenceList":
        return EvidenceList(self.label, self.match[:count], self.length[:count], self.is_gold[:count])


def evidence_lists(examples: Sequence[Example]) -> list[EvidenceList]:
    passages = [item.passage for example in examples for item in example.evidence or ()]
    counts = [len(example.evidence or ()) for example in examples]
    rows = vectors([example.claim for example in examples] + passages)
    claims = rows[np.repeat(np.arange(len(examples)), counts)]
    # Rounded, so that sentences which match equally well tie.
    cosines = np.asarray(claims.multiply(rows[len(examples) :]).sum(1)).ravel().round(9)
    return [
        EvidenceList(
            str(example.label),
            match,
            np.array([len(item.passage) for item in example.evidence or ()]),
            np.array([nfc(item.id) in example.gold_ids for item in example.evidence or ()], dtype=bool),
        )
        for example, match in zip(examples, np.split(cosines, np.cumsum(counts)[:-1]), strict=True)
    ]
