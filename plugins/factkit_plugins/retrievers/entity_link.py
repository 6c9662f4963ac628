from collections.abc import Sequence

from pydantic import PositiveInt

from factkit import Hit, Index, Query, Retriever
from factkit_plugins.retrievers.mentions import mentioned_names


@Retriever.register("entity-link")
class EntityLink(Retriever):
    """The sentences of the pages whose titles the claim mentions, ranked by BM25.

    Titles match without case, accents or a closing "(film)".

    Args:
        top_k: Sentences for each claim.
    """

    wants_threads = True

    def __init__(self, top_k: PositiveInt = 5) -> None:
        self.top_k = top_k

    def retrieve(self, queries: Sequence[Query], index: Index) -> list[list[Hit]]:
        return [
            index.search(query.claim, self.top_k, query.documents, mentioned_names(query.claim, index))
            for query in queries
        ]
