from collections.abc import Sequence

from pydantic import PositiveInt

from factkit import Hit, Index, Query, Retriever


@Retriever.register("bm25")
class Bm25(Retriever):
    """BM25 over each sentence with its title, stemmed and without stop words.

    Args:
        top_k: Sentences for each claim.
    """

    wants_threads = True

    def __init__(self, top_k: PositiveInt = 5) -> None:
        self.top_k = top_k

    def retrieve(self, queries: Sequence[Query], index: Index) -> list[list[Hit]]:
        return [index.search(query.claim, self.top_k, query.documents) for query in queries]
