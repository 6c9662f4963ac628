"""Giving examples their evidence."""

import json
import logging
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import chain
from random import Random

from joblib import Parallel, delayed

from factkit.config.jsonnet import SHIPPED, evaluate
from factkit.data import Evidence, Example, Hit, Query, nfc
from factkit.errors import FactkitError
from factkit.files.cache import Store, digest
from factkit.files.downloads import Location, fetch
from factkit.index import Index, evidence_from_json, evidence_to_json
from factkit.index.building import open_corpus
from factkit.interfaces.reader import Reader
from factkit.interfaces.retriever import Retriever
from factkit.metrics import covers_gold
from factkit.progress import batched, track

log = logging.getLogger(__name__)
_QUERIES_AT_ONCE = 32
_READ_AT_ONCE = 1024


def shipped_retriever(name: str) -> Retriever:
    """A pipeline of lib/retrieval.libsonnet, for a corpus that no run has chosen one for."""
    return Retriever.create(evaluate(f"(import 'lib/retrieval.libsonnet').{name}()", str(SHIPPED / name)))


def retrieve_cached(retriever: Retriever, queries: Sequence[Query], index: Index) -> list[list[Hit]]:
    """`retriever.retrieve`, remembered on disk by corpus, retriever and claim."""
    if retriever.spec is None:  # Built by hand, so its options are unknown.
        return retriever.retrieve(queries, index)
    store = Store("retrieval", digest(index.fingerprint, retriever.fingerprint()))
    keys = [digest(query.claim, query.choices, query.documents) for query in queries]
    known = store.present(keys)
    missing = {key: query for key, query in zip(keys, queries, strict=True) if key not in known}

    def retrieve(batch: list[str]) -> list[str]:
        results = retriever.retrieve([missing[key] for key in batch], index)
        store.put({key: _to_bytes(hits) for key, hits in zip(batch, results, strict=True)})
        return batch

    jobs = map(delayed(retrieve), batched(missing, _QUERIES_AT_ONCE))
    done = Parallel(-1 if retriever.runs_in_threads else 1, backend="threading", return_as="generator")(jobs)
    for _ in track(chain.from_iterable(done), "Retrieving", len(missing)):
        pass
    shared: dict[Evidence, Evidence] = {}  # Many claims get the same sentence; one copy of it will do.
    found = []
    for batch in batched(keys, _READ_AT_ONCE):
        stored = store.get(batch)
        for key in batch:
            hits = ((evidence_from_json(item), score) for item, score in json.loads(stored[key]))
            found.append([Hit(shared.setdefault(evidence, evidence), score) for evidence, score in hits])
    return found


def _to_bytes(hits: list[Hit]) -> bytes:
    return json.dumps([(evidence_to_json(hit.evidence), float(hit.score)) for hit in hits]).encode()


class EvidenceFinder:
    """A retriever and its corpus, which is opened only once a claim needs it."""

    def __init__(self, corpus: Location | None, retriever: Retriever | None, reader: Reader) -> None:
        self.corpus = corpus
        self.retriever = retriever
        self.reader = reader
        self._has_warned = False

    @cached_property
    def index(self) -> Index:
        if self.corpus is None:
            raise FactkitError("there is no corpus to search; set data.corpus, or pass --corpus")
        if not (path := fetch(self.corpus)).exists():
            raise FactkitError(f"the corpus {path} is not there; point to it with data.corpus or --corpus")
        return open_corpus(path, self.reader)

    def searches(self, example: Example) -> bool:
        return example.evidence is None and self.corpus is not None

    def attach(self, examples: Sequence[Example]) -> list[Example]:
        """Retrieve evidence for the examples that came without."""
        queries = [example.query for example in examples if self.searches(example)]
        if not queries:
            if not self._has_warned and any(example.evidence is None for example in examples):
                self._has_warned = True
                log.warning(
                    "Claims without evidence are judged alone, since there is no corpus to search; "
                    "give one with --corpus or data.corpus"
                )
            return list(examples)
        found = retrieve_cached(self.retriever or Retriever.create("bm25"), queries, self.index)
        if empty := sum(not hits for hits in found):
            log.warning(
                "No sentence of %s was found for %d of %d claims",
                self.index.summary["name"],
                empty,
                len(found),
            )
        results = iter(found)
        return [
            replace(example, evidence=tuple(hit.evidence for hit in next(results)))
            if self.searches(example)
            else example
            for example in examples
        ]

    def add_gold(self, example: Example, rng: Random) -> Example:
        """For training only: if no gold group was found, put one in place of the last candidates.

        The count stays the same and the order is shuffled, so that neither shows which sentence is gold.
        """
        evidence = list(example.evidence or ())
        if example.gold and not covers_gold(example, (item.id for item in evidence)):
            shortest = min(example.gold, key=len)
            group = dict.fromkeys(map(nfc, shortest))
            gold = [item for item in map(self.index.sentence, group) if item]
            others = [item for item in evidence if item not in gold]
            evidence = (gold + others)[: max(len(evidence), len(gold))]
        rng.shuffle(evidence)
        return replace(example, evidence=tuple(evidence))

    def describe(self, examples: Sequence[Example]) -> dict[str, object]:
        """Where the evidence of these examples, as they were read, comes from."""
        if any(map(self.searches, examples)):
            return {"evidence": "retrieved", "corpus": self.index.summary}
        return {"evidence": "given" if any(example.evidence for example in examples) else "none"}
