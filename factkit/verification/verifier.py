"""Checking claims against documents."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from factkit.data import VERDICTS, Evidence, Example, Hit, Query
from factkit.errors import FactkitError
from factkit.files import located
from factkit.index import Index
from factkit.indexing import Sources, open_corpus
from factkit.interfaces.retriever import Retriever
from factkit.native import claim_of, id_of
from factkit.progress import track
from factkit.retrieval import shipped_retriever
from factkit.run import Run, Spec, load
from factkit.verification import DEFAULT_MODEL
from factkit.verification.claims import Claim, split_claims
from factkit.verification.verdict import Probabilities, Verdict, decide

ClaimInput = str | Mapping[str, Any] | Claim
"""A claim's text, or a record with `claim` and optionally `id`."""


class Verifier:
    """Documents and a model, loaded once for many claims. Not thread-safe.

    Args:
        docs: Files or folders. Their index is kept in the cache, and brought up to date here.
        index: An index made by `factkit index`, in place of `docs`.
        model: A run or an NLI checkpoint.
        retriever: Finds the candidates, which are then reranked. A `rerank` config also chooses the ranker.
        exclude: Files among `docs` that are no evidence, such as the claims themselves.
    """

    def __init__(
        self,
        docs: Sources | None = None,
        index: str | Path | None = None,
        model: str | Path | Run = DEFAULT_MODEL,
        retriever: Spec | None = None,
        device: str = "auto",
        exclude: Sources = (),
    ) -> None:
        if docs and index:
            raise FactkitError("give documents or an index, not both")
        self.retriever = _with_relevance(retriever).to(device)
        self.index = Index(index) if index else None
        if docs:
            self.index = open_corpus(docs, skip_unreadable=True, exclude=exclude)
        self.run = model if isinstance(model, Run) else load(model, device=device)
        self.model_name = str(model.path or "checkpoint") if isinstance(model, Run) else str(model)

    def verify(
        self, claims: Iterable[ClaimInput] | ClaimInput, split: bool = False, min_confidence: float = 0.0
    ) -> list[Verdict]:
        """One verdict a claim, in order; with `split`, one a sentence."""
        if self.index is None:
            raise FactkitError("there are no documents to check against; give docs or an index")
        if set(labels := self.run.model.task.labels) != set(VERDICTS):
            raise FactkitError(f"{self.model_name} gives no verdicts: its labels are {', '.join(labels)}")
        given = [claims] if isinstance(claims, str | Mapping | Claim) else claims
        parsed = [_as_claim(claim, position) for position, claim in enumerate(given, 1)]
        parsed = split_claims(parsed) if split else parsed
        verdicts = []
        for claim in track(parsed, "Verifying", len(parsed)):
            # Past the retrieval cache, which would keep traces of private claims on disk.
            [hits] = self.retriever.retrieve([Query(claim.text)], self.index)
            # A boost may order the hits, but only the ranker's own score says what is unrelated.
            evidence = [hit.evidence for hit in hits]
            hits = list(map(Hit, evidence, self.relevance(claim.text, evidence)))
            verdicts.append(decide(claim.id, claim.text, hits, self, min_confidence))
        return verdicts

    def read(self, claim: str, evidence_sets: Sequence[Sequence[Evidence]]) -> list[Probabilities]:
        examples = (Example("", claim, tuple(evidence)) for evidence in evidence_sets)
        return [prediction["probabilities"] for prediction in self.run.stream(examples, stances=False)]

    def relevance(self, claim: str, evidence: Sequence[Evidence]) -> list[float]:
        return self.retriever.relevance([Query(claim, tuple(evidence))])[0]


def verify(
    claims: Iterable[ClaimInput] | ClaimInput,
    docs: Sources | None = None,
    *,
    split: bool = False,
    min_confidence: float = 0.0,
    **options: Any,
) -> list[Verdict]:
    """Verdicts with cited evidence. `options` are those of `Verifier`; keep one of those for many calls."""
    return Verifier(docs, **options).verify(claims, split, min_confidence)


def _with_relevance(spec: Spec | None) -> Retriever:
    """Only a ranker's scores can say that nothing is relevant."""
    if spec is None:
        return shipped_retriever("reranked")
    retriever = Retriever.create(spec)
    return retriever if retriever.is_ranker else Retriever.create({"type": "rerank", "candidates": spec})


def _as_claim(claim: ClaimInput, position: int) -> Claim:
    if isinstance(claim, Claim):
        return claim
    record = claim if isinstance(claim, Mapping) else {"claim": claim}
    with located(f"claim {position}"):
        return Claim(id_of(record, position), claim_of(record))
