from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, ClassVar, Self

from factkit.data import Hit, Query
from factkit.files.cache import code_digest, digest
from factkit.registry import REGISTRIES, Component

if TYPE_CHECKING:
    from factkit.index import Index


class Retriever(Component, ABC):
    """Finds evidence in an index. An option annotated `Retriever` takes another retriever's config."""

    registry = REGISTRIES["retriever"]
    device: str = "auto"
    wants_threads: ClassVar[bool] = False
    """`retrieve` is thread-safe and keeps only one core busy, so many claims are best shared out."""

    @abstractmethod
    def retrieve(self, queries: Sequence[Query], index: Index) -> list[list[Hit]]:
        """For each query its sentences, best first, from `query.documents` alone if those are set."""

    def relevance(self, queries: Sequence[Query]) -> list[list[float]]:
        """For a ranker: how relevant each query's own sentences are, from 0 to 1."""
        raise NotImplementedError

    def prepare(self, index: Index) -> None:
        """Do ahead of time what `retrieve` would do on first meeting this index, such as embedding it."""
        for part in self._parts():
            part.prepare(index)

    @property
    def is_ranker(self) -> bool:
        return type(self).relevance is not Retriever.relevance

    @property
    def runs_in_threads(self) -> bool:
        return self.wants_threads and all(part.runs_in_threads for part in self._parts())

    def fingerprint(self) -> str:
        """Names this retriever in the cache: its options, its code and the retrievers inside it.

        Extend it with anything else that changes the results, such as a model file.
        """
        return digest(self.spec, code_digest(type(self)), [part.fingerprint() for part in self._parts()])

    def to(self, device: str) -> Self:
        """Say where this retriever, and those inside it, should load any model."""
        self.device = device
        for part in self._parts():
            part.to(device)
        return self

    def _parts(self) -> list[Retriever]:
        values = (value if isinstance(value, list) else [value] for value in vars(self).values())
        return [item for items in values for item in items if isinstance(item, Retriever)]
