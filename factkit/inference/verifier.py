"""Checking claims against documents."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from factkit.data import VERDICTS, Hit, Query
from factkit.errors import FactkitError
from factkit.files import located
from factkit.files.claims import Claim, split_claims
from factkit.files.native import claim_of, id_of
from factkit.index import Index
from factkit.index.building import Sources, open_corpus
from factkit.inference import DEFAULT_MODEL
from factkit.inference.judge import ModelJudge
from factkit.inference.retrieval import shipped_retriever
from factkit.inference.run import Run, Spec, load
from factkit.inference.verdict import Verdict, decide
from factkit.interfaces.reader import Reader
from factkit.interfaces.retriever import Retriever
from factkit.progress import batched, track

ClaimInput = str | Mapping[str, Any] | Claim
"""A claim's text, or a record with `claim` and optionally `id`."""
_CLAIMS_AT_ONCE = 64


class Verifier:
    """Documents and a model, loaded once for many claims. Not thread-safe.

    Args:
        docs: Files or folders. Their index is kept in the cache, and brought up to date here.
        index: An index made by `factkit index`, in place of `docs`.
        model: A run or an NLI checkpoint.
        retriever: Finds the candidates, which are then reranked. A `rerank` config also chooses the ranker.
        exclude: Files among `docs` that are no evidence, such as the claims themselves.
        fast: Rank fewer candidates, and stop reading at the first sentence that takes a side.
        encoding: Of the text files among `docs`, if it is not UTF-8.
        skip_unreadable: Warn of a document that cannot be read, and go on without it.
    """

    def __init__(
        self,
        docs: Sources | None = None,
        index: str | Path | None = None,
        model: str | Path | Run = DEFAULT_MODEL,
        retriever: Spec | None = None,
        device: str = "auto",
        exclude: Sources = (),
        fast: bool = False,
        encoding: str | None = None,
        skip_unreadable: bool = True,
    ) -> None:
        if docs and index:
            raise FactkitError("give documents or an index, not both")
        self.retriever = _with_relevance(retriever, fast).to(device)
        self.fast = fast
        self.index = Index(index) if index else None
        if docs:
            reader = Reader.create({"type": "jsonl", "encoding": encoding or "utf-8"})
            self.index = open_corpus(docs, reader, skip_unreadable, exclude)
        self.run = model if isinstance(model, Run) else load(model, device=device, fast=fast)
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
        return [
            verdict
            for batch in batched(track(parsed, "Verifying", len(parsed)), _CLAIMS_AT_ONCE)
            for verdict in self._verify(batch, self.index, min_confidence)
        ]

    def _verify(self, claims: list[Claim], index: Index, min_confidence: float) -> list[Verdict]:
        judge, texts = ModelJudge(self.run.model, self.retriever), [claim.text for claim in claims]
        # Past the retrieval cache, which would keep traces of private claims on disk.
        found = self.retriever.retrieve([Query(text) for text in texts], index)
        found = [_by_relevance(text, hits, judge) for text, hits in zip(texts, found, strict=True)]
        return [
            decide(claim.id, claim.text, hits, judge, min_confidence)
            for claim, hits in zip(claims, judge.read_ahead(texts, found, lazily=self.fast), strict=True)
        ]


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


def _by_relevance(claim: str, hits: list[Hit], judge: ModelJudge) -> list[Hit]:
    """A boost may order the hits, but only the ranker's own score says what is unrelated."""
    evidence = [hit.evidence for hit in hits]
    scores = [hit.relevance for hit in hits if hit.relevance is not None]
    return list(map(Hit, evidence, scores if len(scores) == len(hits) else judge.relevance(claim, evidence)))


def _with_relevance(spec: Spec | None, fast: bool) -> Retriever:
    """Only a ranker's scores can say that nothing is relevant."""
    if spec is None:
        return shipped_retriever("quick" if fast else "reranked")
    retriever = Retriever.create(spec)
    return retriever if retriever.is_ranker else Retriever.create({"type": "rerank", "candidates": spec})


def _as_claim(claim: ClaimInput, position: int) -> Claim:
    if isinstance(claim, Claim):
        return claim
    record = claim if isinstance(claim, Mapping) else {"claim": claim}
    with located(f"claim {position}"):
        return Claim(id_of(record, position), claim_of(record))
