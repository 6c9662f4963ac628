"""Building an index, and bringing one up to date with its files."""

import logging
import os
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import tantivy

from factkit.cache import cache_folder, code_digest, digest, sole_writer
from factkit.errors import FactkitError
from factkit.files import write_json
from factkit.index import FORMAT_VERSION, MANIFEST, Index, open_engine, open_searcher, read_manifest, to_entry
from factkit.interfaces.reader import Reader
from factkit.progress import track

log = logging.getLogger(__name__)
Sources = str | Path | Sequence[str | Path]
_WRITER_BYTES = 256_000_000


def open_corpus(
    sources: Sources, reader: Reader | None = None, skip_unreadable: bool = False, exclude: Sources = ()
) -> Index:
    """An existing index, or an index of these files that is kept in the cache."""
    paths = _paths(sources)
    if len(paths) == 1 and (paths[0] / MANIFEST).exists():
        return Index(paths[0])
    return build_index(paths, None, reader, skip_unreadable, exclude)


def build_index(
    sources: Sources,
    folder: str | Path | None = None,
    reader: Reader | None = None,
    skip_unreadable: bool = True,
    exclude: Sources = (),
) -> Index:
    """Make `folder` an index of exactly these files and folders, reading only the files that changed."""
    paths = _paths(sources)
    reader = reader or Reader.create("jsonl")
    # Citations repeat a path as it was typed, so its spelling is part of the key.
    key = digest([(path, path.resolve()) for path in paths], type(reader).__qualname__, reader.spec)
    folder = cache_folder("indexes") / key if folder is None else Path(folder)
    excluded = {path.resolve() for path in _paths(exclude)}
    files = [file for file in _corpus_files(paths, reader.corpus_suffixes) if file.resolve() not in excluded]
    nothing = FactkitError(f"no sentences found in {', '.join(map(str, paths))}")
    if not files:
        raise nothing
    with sole_writer(folder, wait=True):
        manifest = _open_manifest(folder)
        known: dict[str, Any] = manifest["files"]
        stamps = _stamps(files, reader)
        changed = [file for file in files if (known.get(str(file)) or {}).get("stamp") != stamps[str(file)]]
        removed = known.keys() - stamps.keys()
        if changed or removed or not manifest["complete"]:
            # Files in flux are listed as null, so that whoever follows an interruption clears them.
            known |= dict.fromkeys([*map(str, changed), *removed])
            manifest |= {"name": ", ".join(path.resolve().name for path in paths), "complete": False}
            write_json(folder / MANIFEST, manifest)
            counts = _update(folder, changed, removed, reader, skip_unreadable)
            known |= {name: {"stamp": stamps[name], **count} for name, count in counts.items()}
            manifest |= {
                "files": {name: known[name] for name in sorted(known) if known[name]},
                "complete": True,
            }
            write_json(folder / MANIFEST, manifest)
            log.info(
                "Indexed %d of %d files; %d unchanged", len(counts), len(files), len(files) - len(changed)
            )
        index = Index(folder)
    if not index.summary["sentences"]:
        raise nothing
    return index


def _update(
    folder: Path, changed: list[Path], removed: Iterable[str], reader: Reader, skip_unreadable: bool
) -> dict[str, dict[str, int]]:
    writer = open_engine(folder).writer(_WRITER_BYTES, num_threads=1)
    counts = {}
    try:
        for name in [*map(str, changed), *removed]:
            writer.delete_documents_by_term("file", name)
        for file in track(changed, "Indexing files", len(changed)):
            try:
                counts[str(file)] = _add_file(writer, file, reader)
            except FactkitError as error:
                if not skip_unreadable:
                    raise
                log.warning("Skipped: %s", error)
                writer.delete_documents_by_term("file", str(file))
        writer.commit()
    finally:
        writer.wait_merging_threads()  # Frees tantivy's lock.
    return counts


def _add_file(writer: tantivy.IndexWriter, file: Path, reader: Reader) -> dict[str, int]:
    documents = sentences = 0
    previous = None
    for evidence in track(reader.read_corpus(file), "Indexing sentences"):
        writer.add_document(to_entry(evidence, str(file)))
        sentences += 1
        documents += evidence.document != previous
        previous = evidence.document
    return {"documents": documents, "sentences": sentences}


def _open_manifest(folder: Path) -> dict[str, Any]:
    if (folder / MANIFEST).exists():
        manifest = read_manifest(folder)
        if any(manifest["files"].values()):
            open_searcher(folder)  # Updating a damaged index would hide that it has lost sentences.
        return manifest
    if folder.is_file() or any(path.suffix != ".partial" for path in folder.glob("*")):
        raise FactkitError(f"{folder} exists and is not an index; choose a new folder")
    folder.mkdir(parents=True, exist_ok=True)
    return {"format_version": FORMAT_VERSION, "complete": False, "files": {}}


def _paths(sources: Sources) -> list[Path]:
    return [
        Path(source).expanduser() for source in ([sources] if isinstance(sources, str | Path) else sources)
    ]


def _stamps(files: list[Path], reader: Reader) -> dict[str, str]:
    """What changes when a file, or the way it is read, may have changed."""
    reading = (reader.spec, code_digest(type(reader)))
    return {
        str(file): digest(file.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns, reading)
        for file, status in zip(files, map(Path.stat, files), strict=True)
    }


def _corpus_files(paths: list[Path], suffixes: tuple[str, ...]) -> list[Path]:
    files: list[Path] = []
    other: list[Path] = []
    for path in paths:
        if not path.exists():
            raise FactkitError(f"no such file or folder: {path}")
        if path.is_file():
            files.append(path)
            continue
        for file in _walk(path):
            (files if file.name.lower().endswith(suffixes) and file.is_file() else other).append(file)
    if other:
        shown = ", ".join(map(str, sorted(other)[:3])) + (", ..." if len(other) > 3 else "")
        log.warning("Left out %d file(s) of other types, which are read only if named: %s", len(other), shown)
    return list({file.resolve(): file for file in sorted(files)}.values())


def _walk(folder: Path) -> Iterator[Path]:
    seen = set()
    skip = partial(log.warning, "Skipped: %s")
    for root, folders, names in os.walk(folder, onerror=skip, followlinks=True):
        is_loop = Path(root).resolve() in seen
        seen.add(Path(root).resolve())
        if is_loop or MANIFEST in names:  # An index may be kept beside its documents.
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        yield from (Path(root, name) for name in names if not _is_hidden(name))


def _is_hidden(name: str) -> bool:
    """Dot files, and what macOS and Word leave beside documents."""
    return name.startswith((".", "~$", "__MACOSX"))
