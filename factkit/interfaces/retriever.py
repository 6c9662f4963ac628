import inspect
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress

from factkit.cache import digest
from factkit.data import Hit, Query
from factkit.index import Index
from factkit.registry import REGISTRIES, Component


class Retriever(Component, ABC):
    """Finds evidence in an index. An option annotated `Retriever` takes another retriever's config."""

    registry = REGISTRIES["retriever"]

    @abstractmethod
    def retrieve(self, queries: Sequence[Query], index: Index) -> list[list[Hit]]:
        """For each query its sentences, best first, from `query.documents` alone if those are set."""

    def relevance(self, queries: Sequence[Query]) -> list[list[float]]:
        """For a ranker: how relevant each query's own sentences are, from 0 to 1, as its hits' scores are."""
        raise NotImplementedError

    @property
    def is_ranker(self) -> bool:
        return type(self).relevance is not Retriever.relevance

    def fingerprint(self) -> str:
        """Names this retriever in the cache: its options, its code and the retrievers inside it.

        Extend it with anything else that changes the results, such as a model file.
        """
        source = type(self).__qualname__
        with suppress(OSError, TypeError):  # A class typed into a notebook has no source file.
            source = inspect.getsource(inspect.getmodule(type(self)) or type(self))
        members = [
            item for value in vars(self).values() for item in (value if isinstance(value, list) else [value])
        ]
        return digest(
            self.spec, source, [item.fingerprint() for item in members if isinstance(item, Retriever)]
        )
