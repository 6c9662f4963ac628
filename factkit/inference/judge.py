"""The models behind a verdict. They read for many claims at once, which is far quicker than one by one."""

from collections.abc import Sequence

from factkit.data import Evidence, Example, Hit, Query
from factkit.inference.verdict import Probabilities, Reading, next_to_read
from factkit.interfaces.retriever import Retriever
from factkit.modeling.model import Model
from factkit.modeling.prediction import predict_batch


class ModelJudge:
    """It remembers what it has read, so make one for each batch of claims."""

    def __init__(self, model: Model, ranker: Retriever) -> None:
        self.model = model
        self.ranker = ranker
        self._known: dict[Query, Probabilities] = {}

    def read(self, claim: str, evidence_sets: Sequence[Sequence[Evidence]]) -> list[Probabilities]:
        return self._read([Query(claim, tuple(evidence)) for evidence in evidence_sets])

    def relevance(self, claim: str, evidence: Sequence[Evidence]) -> list[float]:
        return self.ranker.relevance([Query(claim, tuple(evidence))])[0]

    def read_ahead(self, claims: Sequence[str], found: Sequence[list[Hit]], lazily: bool) -> list[list[Hit]]:
        """Read each claim's sentences in rounds, and give the ones that its verdict should rest on."""
        readings: list[list[Reading]] = [[] for _ in claims]
        while wanted := [
            (position, hit)
            for position, hits in enumerate(found)
            for hit in next_to_read(hits, readings[position], lazily)
        ]:
            views = self._read([Query(claims[position], (hit.evidence,)) for position, hit in wanted])
            for (position, hit), view in zip(wanted, views, strict=True):
                readings[position].append(Reading(hit, view))
        return [[reading.hit for reading in own] for own in readings] if lazily else list(found)

    def _read(self, queries: Sequence[Query]) -> list[Probabilities]:
        if new := [query for query in dict.fromkeys(queries) if query not in self._known]:
            predictions = predict_batch(
                self.model, [Example("", query.claim, query.evidence) for query in new]
            )
            self._known |= {
                query: found["probabilities"] for query, found in zip(new, predictions, strict=True)
            }
        return [dict(self._known[query]) for query in queries]
