"""Building an index, and bringing one up to date with its files."""

import logging
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from factkit.errors import FactkitError
from factkit.files import write_json
from factkit.files.cache import cache_entry, digest, sole_writer
from factkit.index.folder import (
    FORMAT_VERSION,
    MANIFEST,
    DamagedIndexError,
    has_deletions,
    open_searcher,
    read_manifest,
)
from factkit.index.forgetting import discard, forget_stale_text, origin_of
from factkit.index.search import Index
from factkit.index.sources import CorpusReader, Sources, as_paths
from factkit.index.writing import Entries, IndexWriteError, Update, rewrite, saving
from factkit.interfaces.parser import Parser
from factkit.interfaces.reader import Reader
from factkit.progress import track

log = logging.getLogger(__name__)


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
    folder = cache_entry("indexes", key) if folder is None else Path(folder)
    forget_stale_text(but=folder if all(path.exists() for path in paths) else None)
    excluded = {path.resolve() for path in as_paths(exclude)}
    files = [file for file in corpus.files(paths, skip_unreadable) if file.resolve() not in excluded]
    nothing = FactkitError(f"no sentences found in {', '.join(map(str, paths))}")
    name = ", ".join(path.resolve().name for path in paths)
    refresh = partial(_refresh, folder, name, files, corpus, skip_unreadable, is_cached)
    with sole_writer(folder, wait=True):
        if not files and (is_cached or not _was_made_from(folder, paths)):
            if is_cached:
                discard(folder)
            raise nothing
        try:
            index = refresh()
        except DamagedIndexError:
            if not is_cached:
                raise
            log.warning("The cached index %s is damaged; indexing again", folder)
            discard(folder)
            index = refresh()
    if not index.summary["sentences"]:
        raise nothing
    index.skipped = dict(sorted(corpus.skipped.items()))
    return index


def _was_made_from(folder: Path, paths: Sequence[Path]) -> bool:
    """An emptied folder empties its index, but a mistyped one must not."""
    known = read_manifest(folder)["files"] if (folder / MANIFEST).exists() else ()
    return any(Path(file).resolve().is_relative_to(path.resolve()) for file in known for path in paths)


def _refresh(
    folder: Path, name: str, files: list[Path], corpus: CorpusReader, skip_unreadable: bool, is_cached: bool
) -> Index:
    manifest = _open_manifest(folder, name)
    stamps = {str(file): corpus.stamp(file) for file in files}
    known = manifest["files"] if manifest["complete"] else {}
    kept = {file: entry for file, entry in known.items() if entry["stamp"] == stamps.get(file)}
    changed = [file for file in files if str(file) not in kept]
    is_stale = bool(changed) or len(kept) < len(known) or (bool(known) and has_deletions(folder))
    if (is_stale or not is_cached) and (known or (folder / "meta.json").exists()):
        open_searcher(folder, check_all=True)  # A merge would give damaged data a good checksum.
    if manifest["complete"] and not is_stale:
        return Index(folder)

    def add_changed(update: Update) -> Entries:
        added = {}
        for file in track(changed, "Indexing files", len(changed)):
            # An index that may be shared says no more of its files than their names.
            entry = {"stamp": stamps[str(file)]} | ({"origin": origin_of(file)} if is_cached else {})
            try:
                counts = update.add(str(file), track(corpus.units(file), "Indexing sentences"))
            except FactkitError as error:
                if isinstance(error, IndexWriteError) or not skip_unreadable:
                    raise
                log.warning("Skipped: %s", error)
                corpus.skipped[str(file)] = str(error)
                continue
            if counts["sentences"]:
                added[str(file)] = entry | counts
            else:  # This stops no gate, since nothing in the file could refute a claim.
                log.warning("Skipped: %s holds no text that could be read", file)
                corpus.skipped[str(file)] = "it holds no text that could be read"
        return added

    index = rewrite(folder, manifest | {"name": name}, kept, add_changed)
    log.info("Indexed %d of %d files; %d unchanged", len(index.files) - len(kept), len(files), len(kept))
    return index


def _open_manifest(folder: Path, name: str) -> dict[str, Any]:
    if not (folder / MANIFEST).exists():
        if folder.is_file() or any(
            path.suffix != ".partial" or path.is_symlink() for path in folder.glob("*")
        ):
            raise FactkitError(f"{folder} exists and is not an index; choose a new folder")
        folder.mkdir(parents=True, exist_ok=True)
        empty = {"format_version": FORMAT_VERSION, "complete": False, "files": {}, "name": name}
        with saving(folder):
            write_json(folder / MANIFEST, empty)
    return read_manifest(folder)
