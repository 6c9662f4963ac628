"""Building an index, and bringing one up to date with its files."""

import logging
import re
import shutil
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import tantivy

from factkit.errors import FactkitError
from factkit.files import read_json, write_json
from factkit.files.cache import cache_folder, digest, sole_writer
from factkit.index.folder import (
    FORMAT_VERSION,
    MANIFEST,
    DamagedIndexError,
    last_commit,
    open_searcher,
    read_manifest,
    refuse_links,
)
from factkit.index.search import Index, open_engine, to_entry
from factkit.index.sources import CorpusReader, Sources, as_paths
from factkit.index.vectors import drop_stale_vectors
from factkit.interfaces.parser import Parser
from factkit.interfaces.reader import Reader
from factkit.progress import batched, track

log = logging.getLogger(__name__)
_WRITER_BYTES = 256_000_000
_ENTRIES_AT_ONCE = 256


class _WriteError(FactkitError):
    """No fault of the file being read, which must not be skipped for it."""


class NoTextError(FactkitError):
    """Such a file is named and left out. It stops no gate, since nothing in it could refute a claim."""


def open_corpus(
    sources: Sources,
    reader: Reader | None = None,
    skip_unreadable: bool = False,
    exclude: Sources = (),
    parsers: Sequence[Parser] = (),
) -> Index:
    """An existing index, or an index of these files that is kept in the cache."""
    paths = as_paths(sources)
    if len(paths) == 1 and (paths[0] / MANIFEST).exists():
        return Index(paths[0])
    return build_index(paths, None, reader, skip_unreadable, exclude, parsers)


def build_index(
    sources: Sources,
    folder: str | Path | None = None,
    reader: Reader | None = None,
    skip_unreadable: bool = True,
    exclude: Sources = (),
    parsers: Sequence[Parser] = (),
) -> Index:
    """Make `folder` an index of exactly these files and folders, reading only the files that changed.

    An update happens whole or not at all. `parsers` take the place of the installed ones for their endings.
    """
    paths = as_paths(sources)
    reader = reader or Reader.create("jsonl")
    corpus = CorpusReader(reader, parsers)
    # Citations repeat a path as it was typed, so its spelling is part of the key.
    key = digest([(path, path.resolve()) for path in paths], type(reader).__qualname__, reader.spec)
    is_cached = folder is None
    folder = cache_folder("indexes") / key if folder is None else Path(folder)
    excluded = {path.resolve() for path in as_paths(exclude)}
    files = [file for file in corpus.files(paths, skip_unreadable) if file.resolve() not in excluded]
    nothing = FactkitError(f"no sentences found in {', '.join(map(str, paths))}")
    if not files:
        if is_cached and (folder / MANIFEST).exists():  # The text of an emptied folder must not stay behind.
            with sole_writer(folder, wait=True):
                shutil.rmtree(folder)
        raise nothing
    name = ", ".join(path.resolve().name for path in paths)
    refresh = partial(_refresh, folder, name, files, corpus, skip_unreadable)
    with sole_writer(folder, wait=True):
        try:
            index = refresh(check_all=not is_cached)
        except DamagedIndexError:
            if not is_cached:
                raise
            log.warning("The cached index %s is damaged; indexing again", folder)
            shutil.rmtree(folder)
            index = refresh(check_all=False)
    if not index.summary["sentences"]:
        raise nothing
    return index


def _refresh(
    folder: Path, name: str, files: list[Path], corpus: CorpusReader, skip_unreadable: bool, check_all: bool
) -> Index:
    manifest = _open_manifest(folder, name)
    stamps = {str(file): corpus.stamp(file) for file in files}
    known = manifest["files"]
    kept = {file: entry for file, entry in known.items() if entry and entry["stamp"] == stamps.get(file)}
    changed = [file for file in files if str(file) not in kept]
    stale = (known.keys() | stamps.keys()) - kept.keys()
    if (check_all or stale) and (any(known.values()) or (folder / "meta.json").exists()):
        open_searcher(folder, check_all=True)  # A merge would give damaged data a good checksum.
    if manifest["complete"] and not stale:
        return Index(folder)
    with _writing(folder) as writer:
        for source in sorted(stale):
            writer.delete_documents_by_term("file", source)
        added = {}
        for file in track(changed, "Indexing files", len(changed)):
            try:
                added[str(file)] = {"stamp": stamps[str(file)], **_add_file(writer, folder, file, corpus)}
            except FactkitError as error:
                if isinstance(error, _WriteError) or not (skip_unreadable or isinstance(error, NoTextError)):
                    raise
                log.warning("Skipped: %s", error)
                writer.delete_documents_by_term("file", str(file))
        updated = manifest | {"name": name, "complete": True, "files": dict(sorted((kept | added).items()))}
        with _saving(folder):
            write_json(folder / MANIFEST, manifest | {"before_commit": last_commit(folder), "next": updated})
            writer.commit()
            write_json(folder / MANIFEST, updated)
    log.info("Indexed %d of %d files; %d unchanged", len(added), len(files), len(kept))
    index = Index(folder)
    drop_stale_vectors(index)
    return index


@contextmanager
def _writing(folder: Path) -> Iterator[tantivy.IndexWriter]:
    """A writer that takes back whatever the block leaves uncommitted."""
    refuse_links(folder)
    _refuse_outside_files(folder)
    with _saving(folder):
        writer = open_engine(folder).writer(_WRITER_BYTES, num_threads=1)
        writer.garbage_collect_files()  # A killed commit's files may have the names that the next one needs.
    try:
        yield writer
    except BaseException:
        with suppress(ValueError):
            writer.rollback()
            writer.garbage_collect_files()
            writer.wait_merging_threads()
        raise
    with _saving(folder):
        writer.wait_merging_threads()  # Frees tantivy's lock.


@contextmanager
def _saving(folder: Path) -> Iterator[None]:
    try:
        yield
    except (ValueError, OSError) as error:
        if "LockBusy" in str(error):  # It has another cache folder, and so another `sole_writer` lock.
            raise FactkitError(f"another process is writing {folder}") from error
        # tantivy loses the system's message when it is one of its threads that fails.
        cause = "is its disk full?" if "in a thread" in str(error) else getattr(error, "strerror", error)
        raise _WriteError(f"cannot write the index {folder}: {cause}") from error


def _refuse_outside_files(folder: Path) -> None:
    """tantivy deletes every unused file on this list, wherever it is."""
    if (folder / ".managed.json").exists():
        with suppress(FactkitError, TypeError):
            if all(re.fullmatch(r"\w+(\.\w+)+", name) for name in read_json(folder / ".managed.json")):
                return
        raise DamagedIndexError(folder, ".managed.json is not a list of its own files")


def _add_file(writer: tantivy.IndexWriter, folder: Path, file: Path, corpus: CorpusReader) -> dict[str, int]:
    documents = sentences = 0
    previous = None
    # Entries go in bursts, because waking tantivy's thread for each one costs as much as making it.
    for batch in batched(track(corpus.units(file), "Indexing sentences"), _ENTRIES_AT_ONCE):
        entries = [to_entry(evidence, str(file)) for evidence in batch]
        with _saving(folder):
            for entry in entries:
                writer.add_document(entry)
        sentences += len(batch)
        for evidence in batch:
            documents += evidence.document != previous
            previous = evidence.document
    if not sentences:
        raise NoTextError(f"{file} holds no text that could be read")
    return {"documents": documents, "sentences": sentences}


def _open_manifest(folder: Path, name: str) -> dict[str, Any]:
    if not (folder / MANIFEST).exists():
        if folder.is_file() or any(
            path.suffix != ".partial" or path.is_symlink() for path in folder.glob("*")
        ):
            raise FactkitError(f"{folder} exists and is not an index; choose a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        empty = {"format_version": FORMAT_VERSION, "complete": False, "files": {}, "name": name}
        with _saving(folder):
            write_json(folder / MANIFEST, empty)
    return read_manifest(folder)
