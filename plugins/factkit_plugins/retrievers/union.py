from collections import defaultdict
from collections.abc import Sequence

from pydantic import NonNegativeFloat, PositiveInt

from factkit import Evidence, Hit, Index, Query, Retriever


@Retriever.register("union")
class Union(Retriever):
    """Several retrievers' sentences, merged by reciprocal rank: the sum of 1 / (offset + rank).

    Args:
        retrievers: The retrievers. Ties go to the earlier one.
        top_k: Sentences for each claim, or null for all.
        offset: A larger one favours agreement between retrievers over one high rank.
    """

    wants_threads = True

    def __init__(
        self, retrievers: list[Retriever], top_k: PositiveInt | None = None, offset: NonNegativeFloat = 10
    ) -> None:
        if not retrievers:
            raise ValueError("give at least one retriever")
        self.retrievers = retrievers
        self.top_k = top_k
        self.offset = offset

    def retrieve(self, queries: Sequence[Query], index: Index) -> list[list[Hit]]:
        results = [retriever.retrieve(queries, index) for retriever in self.retrievers]
        return [self._merge(rankings) for rankings in zip(*results, strict=True)]

    def _merge(self, rankings: Sequence[list[Hit]]) -> list[Hit]:
        scores: dict[Evidence, float] = defaultdict(float)
        for ranking in rankings:
            for rank, hit in enumerate(ranking, 1):
                scores[hit.evidence] += 1 / (self.offset + rank)
        return sorted((Hit(*item) for item in scores.items()), key=lambda hit: -hit.score)[: self.top_k]
