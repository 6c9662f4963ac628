"""Searching a corpus's sentences on disk."""

import json
import re
from collections.abc import Iterable
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any

import tantivy
from pydantic_core import to_json
from tantivy import Filter, Occur

from factkit.data import Evidence, Hit, nfc
from factkit.errors import FactkitError
from factkit.files.cache import digest
from factkit.index.folder import MANIFEST, SCHEMA, DamagedIndexError, open_searcher, read_manifest, reading

_EVIDENCE_FIELDS = [field.name for field in fields(Evidence)]
_EXTRA_FOR_TIES = 20
_SCORE_DIGITS = 4


def _words() -> tantivy.TextAnalyzerBuilder:
    return (
        tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
        .filter(Filter.lowercase())
        .filter(Filter.ascii_fold())
    )


_PLAIN = _words().build()
_ENGLISH = _words().filter(Filter.stopword("english")).filter(Filter.stemmer("english")).build()


@lru_cache(maxsize=1024)  # A title comes once with each of its sentences.
def title_name(title: str) -> str:
    """A title as running text would mention it: "Amélie (film)" gives "amelie"."""
    return " ".join(_PLAIN.analyze(nfc(re.sub(r"(?<=\S) \([^()]*\)$", "", title))))


def open_engine(folder: Path) -> tantivy.Index:
    engine = tantivy.Index(SCHEMA, str(folder))
    engine.register_tokenizer("english", _ENGLISH)
    return engine


def to_entry(evidence: Evidence, file: str) -> tantivy.Document:
    entry = tantivy.Document(
        text=evidence.passage,
        document=nfc(evidence.document),
        name=title_name(evidence.title),
        file=file,
    )
    entry.add_bytes("evidence", to_json(evidence_to_json(evidence)))
    return entry


def evidence_to_json(evidence: Evidence) -> dict[str, Any]:
    return {key: value for key in _EVIDENCE_FIELDS if (value := getattr(evidence, key)) not in (None, ())}


def evidence_from_json(stored: dict[str, Any]) -> Evidence:
    return Evidence(**{**stored, "links": tuple(stored.get("links", ()))})


class Index:
    """A finished index, open for reading. Document ids match with accents in either normal form."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        manifest = None
        while manifest != (latest := read_manifest(self.folder)):  # An update may end meanwhile.
            manifest = latest
            if not manifest["complete"]:
                raise FactkitError(
                    f"the index {folder} is unfinished; run `factkit index` again to finish it"
                )
            self._searcher = open_searcher(self.folder)
        files = latest["files"].values()
        self.summary = {
            "name": latest["name"],
            "documents": sum(file["documents"] for file in files),
            "sentences": sum(file["sentences"] for file in files),
        }
        self.fingerprint = digest(latest)
        if self._searcher.num_docs != self.summary["sentences"]:
            raise DamagedIndexError(self.folder, f"it does not hold the sentences that {MANIFEST} counts")

    def search(
        self,
        text: str,
        limit: int,
        documents: Iterable[str] | None = None,
        names: Iterable[str] | None = None,
    ) -> list[Hit]:
        """The best sentences by BM25 over title and text.

        Given `documents`, or the `names` of titles, it ranks their sentences alone, matching or not.
        """
        terms = dict.fromkeys(_ENGLISH.analyze(nfc(text)))
        clauses = [(Occur.Should, tantivy.Query.term_query(SCHEMA, "text", term, "freq")) for term in terms]
        for field, values in (("document", documents), ("name", names)):
            if values is not None:
                clauses.append((Occur.Must, _one_of(field, values)))
        # tantivy breaks ties by position on disk, which differs between builds of one corpus.
        found = self._find(tantivy.Query.boolean_query(clauses), limit + _EXTRA_FOR_TIES)
        lowest = min((round(score, _SCORE_DIGITS) for score, _ in found[:limit]), default=0)
        hits = self._load([item for item in found if round(item[0], _SCORE_DIGITS) >= lowest])
        return sorted(hits, key=lambda hit: (-round(hit.score, _SCORE_DIGITS), _position(hit.evidence)))[
            :limit
        ]

    def has_name(self, name: str) -> bool:
        """Whether some title has this `title_name`."""
        with reading(self.folder):
            return self._searcher.doc_freq("name", name) > 0

    def document(self, document_id: str) -> list[Evidence]:
        """A document's sentences, in order."""
        return self._all(_one_of("document", [document_id]))

    def sentence(self, sentence_id: str) -> Evidence | None:
        sentences = self.document(sentence_id.rpartition(":")[0])
        return next((item for item in sentences if nfc(item.id) == nfc(sentence_id)), None)

    def sentences(self) -> list[Evidence]:
        """The whole corpus in memory, document by document."""
        return self._all(tantivy.Query.all_query())

    def _all(self, query: tantivy.Query) -> list[Evidence]:
        with reading(self.folder):
            count = self._searcher.search(query, 1).count  # type: ignore[attr-defined]
        return sorted((hit.evidence for hit in self._load(self._find(query, max(count, 1)))), key=_position)

    def _find(self, query: tantivy.Query, limit: int) -> list[tuple[float, tantivy.DocAddress]]:
        with reading(self.folder):
            return self._searcher.search(query, limit, count=False).hits

    def _load(self, found: list[tuple[float, tantivy.DocAddress]]) -> list[Hit]:
        with reading(self.folder):
            return [
                Hit(evidence_from_json(json.loads(self._searcher.doc(address)["evidence"][0])), score)
                for score, address in found
            ]


def _one_of(field: str, values: Iterable[str]) -> tantivy.Query:
    return tantivy.Query.const_score_query(
        tantivy.Query.term_set_query(SCHEMA, field, [*map(nfc, values)]), 0.0
    )


def _position(evidence: Evidence) -> tuple[str, int, str]:
    # Length before text puts sentence 2 before sentence 10.
    return evidence.document, len(evidence.id), evidence.id
