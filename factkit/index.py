"""Searching a corpus's sentences on disk."""

import json
import re
from collections.abc import Iterable, Iterator
from dataclasses import fields
from pathlib import Path
from typing import Any

import tantivy
from tantivy import Filter, Occur

from factkit.cache import digest
from factkit.data import Evidence, Hit, nfc
from factkit.errors import FactkitError
from factkit.files import read_json

FORMAT_VERSION = 1
MANIFEST = "factkit-index.json"

_SCHEMA = (
    tantivy.SchemaBuilder()
    .add_text_field("text", tokenizer_name="english", index_option="freq")
    .add_text_field("document", tokenizer_name="raw", index_option="basic")
    .add_text_field("name", tokenizer_name="raw", index_option="basic")
    .add_text_field("file", tokenizer_name="raw", index_option="basic")
    .add_bytes_field("evidence", stored=True)
    .build()
)
_EVIDENCE_FIELDS = [field.name for field in fields(Evidence)]
_EXTRA_FOR_TIES = 20


def _words() -> tantivy.TextAnalyzerBuilder:
    return (
        tantivy.TextAnalyzerBuilder(tantivy.Tokenizer.simple())
        .filter(Filter.lowercase())
        .filter(Filter.ascii_fold())
    )


_PLAIN = _words().build()
_ENGLISH = _words().filter(Filter.stopword("english")).filter(Filter.stemmer("english")).build()


def title_name(title: str) -> str:
    """A title as running text would mention it: "Amélie (film)" gives "amelie"."""
    return " ".join(_PLAIN.analyze(nfc(re.sub(r"(?<=\S) \([^()]*\)$", "", title))))


def open_engine(folder: Path) -> tantivy.Index:
    engine = tantivy.Index(_SCHEMA, str(folder))
    engine.register_tokenizer("english", _ENGLISH)
    return engine


def open_searcher(folder: Path) -> tantivy.Searcher:
    try:
        return tantivy.Index.open(str(folder)).searcher()
    except ValueError as error:
        raise FactkitError(f"the index {folder} is damaged ({error}); delete it and index again") from error


def to_entry(evidence: Evidence, file: str) -> tantivy.Document:
    entry = tantivy.Document(
        text=evidence.passage,
        document=nfc(evidence.document),
        name=title_name(evidence.title),
        file=file,
    )
    entry.add_bytes("evidence", json.dumps(evidence_to_json(evidence), ensure_ascii=False).encode())
    return entry


def evidence_to_json(evidence: Evidence) -> dict[str, Any]:
    return {key: value for key in _EVIDENCE_FIELDS if (value := getattr(evidence, key)) not in (None, ())}


def evidence_from_json(stored: dict[str, Any]) -> Evidence:
    return Evidence(**{**stored, "links": tuple(stored.get("links", ()))})


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise FactkitError(f"{folder} is not an index; make one with `factkit index`")
    manifest = read_json(folder / MANIFEST)
    if not isinstance(manifest, dict) or not isinstance(manifest.get("format_version"), int):
        raise FactkitError(f"the index {folder} is damaged; delete it and index again")
    if manifest["format_version"] > FORMAT_VERSION:
        raise FactkitError(f"the index {folder} was written by a newer factkit; upgrade to open it")
    return manifest


class Index:
    """A finished index, open for reading. Document ids match with accents in either normal form."""

    def __init__(self, folder: str | Path) -> None:
        self.folder = Path(folder)
        manifest = read_manifest(self.folder)
        if not manifest["complete"]:
            raise FactkitError(f"the index {folder} is unfinished; run `factkit index` again to finish it")
        files = manifest["files"].values()
        self.summary = {
            "name": manifest["name"],
            "documents": sum(file["documents"] for file in files),
            "sentences": sum(file["sentences"] for file in files),
        }
        self.fingerprint = digest(manifest)
        self._searcher = open_searcher(self.folder)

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
        clauses = [(Occur.Should, tantivy.Query.term_query(_SCHEMA, "text", term, "freq")) for term in terms]
        for field, values in (("document", documents), ("name", names)):
            if values is not None:
                clauses.append((Occur.Must, _one_of(field, values)))
        # tantivy breaks ties by position on disk, which differs between builds of one corpus.
        hits = self._hits(tantivy.Query.boolean_query(clauses), limit + _EXTRA_FOR_TIES)
        return sorted(hits, key=lambda hit: (-round(hit.score, 4), _position(hit.evidence)))[:limit]

    def has_name(self, name: str) -> bool:
        """Whether some title has this `title_name`."""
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
        count = self._searcher.search(query, 1).count  # type: ignore[attr-defined]
        return sorted((hit.evidence for hit in self._hits(query, max(count, 1))), key=_position)

    def _hits(self, query: tantivy.Query, limit: int) -> Iterator[Hit]:
        for score, address in self._searcher.search(query, limit, count=False).hits:
            yield Hit(evidence_from_json(json.loads(self._searcher.doc(address)["evidence"][0])), score)


def _one_of(field: str, values: Iterable[str]) -> tantivy.Query:
    return tantivy.Query.const_score_query(
        tantivy.Query.term_set_query(_SCHEMA, field, [*map(nfc, values)]), 0.0
    )


def _position(evidence: Evidence) -> tuple[str, int, str]:
    # Length before text puts sentence 2 before sentence 10.
    return evidence.document, len(evidence.id), evidence.id
