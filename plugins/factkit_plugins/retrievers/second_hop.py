from collections.abc import Sequence

from pydantic import PositiveInt

from factkit import Evidence, Hit, Index, Query, Retriever
from factkit.data import nfc
from factkit.index import title_name
from factkit_plugins.retrievers.mentions import mentioned_names

_NAMESAKE_SENTENCES = 100


@Retriever.register("second-hop")
class SecondHop(Retriever):
    """Adds sentences from the pages that the best first-hop sentence links to or names.

    "Finding Dory was directed by an American" needs the film's page, and then the director's.

    Args:
        first: The first hop.
        second: Searches the linked pages for the claim followed by that sentence. Null is BM25.
        top_k: Sentences for each claim.
        keep: So many first-hop sentences always stay. The second hop may take the places after them.
    """

    wants_threads = True

    def __init__(
        self, first: Retriever, second: Retriever | None = None, top_k: PositiveInt = 5, keep: PositiveInt = 3
    ) -> None:
        self.first = first
        self.second = second or Retriever.create("bm25")
        self.top_k = top_k
        self.keep = keep

    def retrieve(self, queries: Sequence[Query], index: Index) -> list[list[Hit]]:
        first = self.first.retrieve(queries, index)
        onward = [
            _onward_query(query, hits[: self.keep], index) for query, hits in zip(queries, first, strict=True)
        ]
        second = self.second.retrieve(onward, index)
        return [self._merge(*hops) for hops in zip(first, second, strict=True)]

    def _merge(self, first: list[Hit], second: list[Hit]) -> list[Hit]:
        if not first:
            return []
        kept = first[: self.keep]
        # The hops' scores are on different scales. A sentence is as relevant as the weakest one ahead of it.
        hits = {hit.evidence: hit for hit in kept}
        for hit in [*(Hit(hit.evidence, kept[-1].score) for hit in second), *first[self.keep :]]:
            hits.setdefault(hit.evidence, hit)
        return list(hits.values())[: self.top_k]


def _onward_query(query: Query, kept: list[Hit], index: Index) -> Query:
    if not kept:
        return Query(query.claim, documents=())
    seed = kept[0].evidence
    documents = set(map(nfc, seed.links or _named_documents(seed, index)))
    documents -= {nfc(hit.evidence.document) for hit in kept}
    if query.documents is not None:
        documents &= set(map(nfc, query.documents))
    return Query(f"{query.claim} {seed.text}", documents=tuple(sorted(documents)))


def _named_documents(seed: Evidence, index: Index) -> list[str]:
    """The pages whose whole title is in the sentence: "Pixar", but not "Pixar (album)"."""
    names = [name for name in mentioned_names(seed.text, index) if name != title_name(seed.title)]
    hits = index.search(seed.text, _NAMESAKE_SENTENCES, names=names)
    return [hit.evidence.document for hit in hits if not hit.evidence.title.endswith(")")]
