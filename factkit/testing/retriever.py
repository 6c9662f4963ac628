import math
from collections.abc import Iterator
from numbers import Real
from pathlib import Path

from factkit.data import Evidence, Example, Hit, Query
from factkit.index import Index
from factkit.index.building import build_index
from factkit.interfaces.reader import Reader
from factkit.interfaces.retriever import Retriever
from factkit.testing import samples
from factkit.testing.common import Spec, calling, circumstance, create, require, scratch_folder

_QUERIES = (
    *(Query(example.claim, choices=example.choices) for example in (*samples.CLAIMS, *samples.ARGUMENTS)),
    Query(samples.UNSEEN_TEXT),
    Query("A lighthouse guides ships to the Harbour.", documents=("Harbour", "Library")),
    Query("The Harbour has a lighthouse.", documents=("Orchard",)),
    Query("The Harbour has a lighthouse.", documents=("No such page",)),
    Query("The Harbour has a lighthouse.", documents=()),
)


class _SampleCorpus(Reader):
    def read(self, path: Path) -> Iterator[Example]:
        return iter(samples.CLAIMS)

    def read_corpus(self, path: Path) -> Iterator[Evidence]:
        return iter(samples.CORPUS)


def check_retriever(retriever: Retriever | Spec) -> None:
    """Check the hits, their order, `query.documents`, batch independence and determinism."""
    built: Retriever = create(Retriever, retriever)
    with calling("fingerprint"):
        fingerprints = {built.fingerprint(), create(Retriever, retriever).fingerprint()}
    require(len(fingerprints) == 1, "the fingerprint differs between equal retrievers, so nothing is cached")
    with scratch_folder() as folder:
        (source := folder / "samples").touch()
        index = build_index(source, folder / "index", _SampleCorpus())
        results = _retrieve(built, list(_QUERIES), index)
        require(any(results), "it found nothing, even for claims that name a page and repeat its words")
        require(
            all(map(_same, results, _retrieve(built, list(_QUERIES), index))),
            "two calls on the same queries disagree; break ties by id, not at random",
        )
        require(
            all(map(_same, results, (_retrieve(built, [query], index)[0] for query in _QUERIES))),
            "a query's hits depend on the other queries in its batch",
        )


def _retrieve(retriever: Retriever, queries: list[Query], index: Index) -> list[list[Hit]]:
    with calling("retrieve"):
        results = retriever.retrieve(queries, index)
    require(
        isinstance(results, list) and len(results) == len(queries),
        "retrieve must give a list that holds one list of hits for each query, empty if nothing was found",
    )
    for query, hits in zip(queries, results, strict=True):
        with circumstance(f"for {query.claim!r}"):
            _check_hits(query, hits)
    return results


def _check_hits(query: Query, hits: list[Hit]) -> None:
    require(
        isinstance(hits, list) and all(isinstance(hit, Hit) for hit in hits),
        f"expected a list of Hit, found {hits!r:.60}",
    )
    for hit in hits:
        require(hit.evidence in samples.CORPUS, f"{hit.evidence!r:.80} is not a sentence of the index")
        require(
            isinstance(hit.score, Real) and math.isfinite(hit.score),
            f"a score must be a finite number, found {hit.score!r}",
        )
        require(
            query.documents is None or hit.evidence.document in query.documents,
            f"{hit.evidence.id} is outside `query.documents`, which is {query.documents}",
        )
    require(len({hit.evidence.id for hit in hits}) == len(hits), "a sentence is listed twice")
    scores = [hit.score for hit in hits]
    require(
        all(map(_near, scores, sorted(scores, reverse=True))),
        f"hits must come best first, found the scores {[round(float(score), 4) for score in scores]}",
    )


def _same(first: list[Hit], second: list[Hit]) -> bool:
    return len(first) == len(second) and all(
        one.evidence == other.evidence and _near(one.score, other.score)
        for one, other in zip(first, second, strict=True)
    )


def _near(first: float, second: float) -> bool:
    return math.isclose(first, second, rel_tol=1e-4, abs_tol=1e-4)
