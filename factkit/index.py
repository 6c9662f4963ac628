"""Searching a corpus's sentences on disk."""

import json
import os
import re
import struct
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import fields
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import UUID

import tantivy
from pydantic_core import to_json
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
_SCORE_DIGITS = 4
_BYTES_CHECKED_ON_OPENING = 500_000_000
_SEGMENT_END = struct.Struct("<II")  # The length of a JSON footer that holds a CRC-32, and 1337.


class DamagedIndexError(FactkitError):
    def __init__(self, folder: Path, cause: object) -> None:
        super().__init__(f"the index {folder} is damaged ({cause!s:.200}); delete it and index again")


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
    engine = tantivy.Index(_SCHEMA, str(folder))
    engine.register_tokenizer("english", _ENGLISH)
    return engine


def open_searcher(folder: Path, check_all: bool = False) -> tantivy.Searcher:
    """Every byte of a small index is checked, and of a large one only if `check_all` is set."""
    refuse_links(folder, "*.lock")  # Even a reader opens these for writing.
    with _reading(folder):
        files = [folder / name for item in _read(folder, "meta.json")["segments"] for name in _files_of(item)]
        size = sum(file.stat().st_size for file in files if file.is_file())
    for file in files:
        with suppress(FileNotFoundError):  # A writer may just have merged it. If it is lost, tantivy says so.
            if not _is_intact(file, check_all or size <= _BYTES_CHECKED_ON_OPENING):
                raise DamagedIndexError(folder, f"{file.name} is cut short or altered")
    with _reading(folder):
        engine = tantivy.Index.open(str(folder))
        if engine.schema != _SCHEMA:
            raise DamagedIndexError(folder, "meta.json lists other fields")
        return engine.searcher()


def refuse_links(folder: Path, pattern: str = "*") -> None:
    for path in folder.glob(pattern):
        if path.is_symlink():
            raise DamagedIndexError(folder, f"{path.name} is a link, and factkit writes through none")


def _files_of(segment: dict[str, Any]) -> list[str]:
    deletions = [f"{segment['deletes']['opstamp']:d}.del"] if segment["deletes"] else []
    suffixes = ["fast", "fieldnorm", "idx", "pos", "store", "term", *deletions]
    return [f"{UUID(segment['segment_id']).hex}.{suffix}" for suffix in suffixes]


def _is_intact(file: Path, check_all: bool) -> bool:
    """tantivy writes a checksum into each file of a segment, but never reads it."""
    with file.open("rb") as stream:
        end = stream.seek(max(stream.seek(0, os.SEEK_END) - _SEGMENT_END.size, 0))
        length, magic = _SEGMENT_END.unpack(stream.read().ljust(_SEGMENT_END.size))
        if magic != 1337 or length > end:
            return False
        if not check_all:
            return True
        stream.seek(0)
        checksum = 0
        while chunk := stream.read(min(end - length - stream.tell(), 1 << 20)):
            checksum = zlib.crc32(chunk, checksum)
        return b'"crc":%d}' % checksum in stream.read(length)


@contextmanager
def _reading(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        if "Lockfile" in str(error):
            raise FactkitError(f"cannot open the index {folder}: its lock file must be writable") from error
        raise DamagedIndexError(folder, error) from error
    except BaseException as error:
        if type(error).__name__ == "PanicException":  # Rust's, which cannot be imported.
            raise DamagedIndexError(folder, error) from error
        raise


def _read(folder: Path, name: str) -> Any:
    try:
        return read_json(folder / name)
    except FactkitError as error:
        if isinstance(error.__cause__, PermissionError):
            raise
        raise DamagedIndexError(folder, f"{name} is missing or not JSON") from error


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


def read_manifest(folder: Path) -> dict[str, Any]:
    if not (folder / MANIFEST).is_file():
        raise FactkitError(f"{folder} is not an index; make one with `factkit index`")
    manifest = _read(folder, MANIFEST)
    match manifest:
        # An update notes its result beforehand, so that tantivy's commit alone decides which state holds.
        case {"format_version": 1, "before_commit": before, "next": following, **previous}:
            manifest = {"format_version": 1, **previous} if last_commit(folder) == before else following
    match manifest:
        case {"format_version": int(version)} if version > FORMAT_VERSION:
            raise FactkitError(f"the index {folder} was written by a newer factkit; upgrade to open it")
        case {"format_version": int(), "name": str(), "complete": bool(complete), "files": dict(files)}:
            if all(_is_entry(entry) or (entry is None and not complete) for entry in files.values()):
                return manifest
    raise DamagedIndexError(folder, f"{MANIFEST} is not as factkit wrote it")


def last_commit(folder: Path) -> int:
    with _reading(folder):
        return _read(folder, "meta.json")["opstamp"]


def _is_entry(entry: object) -> bool:
    match entry:
        case {"stamp": str(), "documents": int(), "sentences": int()}:
            return True
    return False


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
        clauses = [(Occur.Should, tantivy.Query.term_query(_SCHEMA, "text", term, "freq")) for term in terms]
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
        with _reading(self.folder):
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
        with _reading(self.folder):
            count = self._searcher.search(query, 1).count  # type: ignore[attr-defined]
        return sorted((hit.evidence for hit in self._load(self._find(query, max(count, 1)))), key=_position)

    def _find(self, query: tantivy.Query, limit: int) -> list[tuple[float, tantivy.DocAddress]]:
        with _reading(self.folder):
            return self._searcher.search(query, limit, count=False).hits

    def _load(self, found: list[tuple[float, tantivy.DocAddress]]) -> list[Hit]:
        with _reading(self.folder):
            return [
                Hit(evidence_from_json(json.loads(self._searcher.doc(address)["evidence"][0])), score)
                for score, address in found
            ]


def _one_of(field: str, values: Iterable[str]) -> tantivy.Query:
    return tantivy.Query.const_score_query(
        tantivy.Query.term_set_query(_SCHEMA, field, [*map(nfc, values)]), 0.0
    )


def _position(evidence: Evidence) -> tuple[str, int, str]:
    # Length before text puts sentence 2 before sentence 10.
    return evidence.document, len(evidence.id), evidence.id
