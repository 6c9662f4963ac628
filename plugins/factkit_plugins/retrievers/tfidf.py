from collections.abc import Sequence
from itertools import groupby

import numpy as np
from pydantic import PositiveInt

from factkit import FactkitError, Hit, Index, Query, Retriever
from factkit.data import nfc


class _Cosines:
    """Tf-idf similarity between a claim and each of some texts."""

    def __init__(self, texts: list[str]) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer

        self.vectorizer = TfidfVectorizer(strip_accents="unicode", stop_words="english", sublinear_tf=True)
        try:
            self.vectors = self.vectorizer.fit_transform(texts)
        except ValueError as error:
            raise FactkitError("tfidf: the corpus holds nothing but stop words") from error

    def best(self, claim: str, among: list[int] | None, count: int) -> list[tuple[int, float]]:
        """Positions and scores. In an open search, a text must share a word with the claim."""
        vectors = self.vectors if among is None else self.vectors[among]
        scores = (vectors @ self.vectorizer.transform([claim]).T).toarray().ravel()
        ranked = np.argsort(-scores, kind="stable")[:count]
        if among is None:
            return [(i, float(scores[i])) for i in ranked if scores[i] > 0]
        return [(among[i], float(scores[i])) for i in ranked]


@Retriever.register("tfidf")
class Tfidf(Retriever):
    """TARSA's retrieval for Snopes: the documents nearest the claim by tf-idf, then their nearest sentences.

    It holds the corpus in memory. Where a claim lists its documents, all of those are used.

    Args:
        top_k: Sentences for each claim.
        documents: Documents for each claim.
    """

    def __init__(self, top_k: PositiveInt = 5, documents: PositiveInt = 5) -> None:
        self.top_k = top_k
        self.documents = documents
        self._fitted_to: str | None = None

    def retrieve(self, queries: Sequence[Query], index: Index) -> list[list[Hit]]:
        if self._fitted_to != index.fingerprint:
            self._fit(index)
        return [self._search(query) for query in queries]

    def _fit(self, index: Index) -> None:
        self._sentences = index.sentences()
        grouped = groupby(range(len(self._sentences)), lambda i: nfc(self._sentences[i].document))
        self._positions = {document: list(positions) for document, positions in grouped}
        self._document_ids = list(self._positions)
        passages = [sentence.passage for sentence in self._sentences]
        self._by_sentence = _Cosines(passages)
        self._by_document = _Cosines(
            [" ".join(passages[i] for i in group) for group in self._positions.values()]
        )
        self._fitted_to = index.fingerprint

    def _search(self, query: Query) -> list[Hit]:
        if query.documents is None:
            documents = [
                self._document_ids[i] for i, _ in self._by_document.best(query.claim, None, self.documents)
            ]
        else:
            documents = sorted(set(map(nfc, query.documents)))
        among = [position for document in documents for position in self._positions.get(document, ())]
        return [
            Hit(self._sentences[i], score)
            for i, score in self._by_sentence.best(query.claim, among, self.top_k)
        ]
