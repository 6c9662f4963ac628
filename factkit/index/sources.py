"""Which files an index is made of, how each is read, and what makes its entry stale."""

import logging
import os
import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path

import factkit
from factkit.data import Evidence
from factkit.errors import FactkitError
from factkit.files import UTF8
from factkit.files.cache import code_digest, digest
from factkit.index.folder import MANIFEST
from factkit.interfaces.parser import Parser, Parsers
from factkit.interfaces.reader import Reader

log = logging.getLogger(__name__)
Sources = str | Path | Sequence[str | Path]


def as_paths(sources: Sources) -> list[Path]:
    listed = [sources] if isinstance(sources, str | Path) else sources
    return [Path(source).expanduser() for source in listed]


class CorpusReader:
    """The parsers, or a reader whose data set has a corpus format of its own."""

    def __init__(self, reader: Reader, chosen: Sequence[Parser] = ()) -> None:
        self.reader = reader
        self.parsers = Parsers(chosen, getattr(reader, "encoding", UTF8))
        self._is_parsed = type(reader).read_corpus is Reader.read_corpus
        self._fingerprint = cache(lambda parser: parser.fingerprint())
        if chosen and not self._is_parsed:
            log.warning("data.parsers has no effect: the reader reads its corpus itself")

    def units(self, file: Path) -> Iterator[Evidence]:
        return self.parsers.units(file) if self._is_parsed else self.reader.read_corpus(file)

    def stamp(self, file: Path) -> str:
        """What changes when the file, or anything that shapes its entries, may have changed."""
        status = file.stat()
        # A reader's own format may still hand some files to the parsers.
        parser = self._fingerprint(self.parsers.for_file(file))
        reading = (self.reader.spec, code_digest(type(self.reader)), parser, _core_digest())
        return digest(file.resolve(), status.st_size, status.st_mtime_ns, status.st_ctime_ns, reading)

    def files(self, paths: Sequence[Path], skip_unreadable: bool = True) -> list[Path]:
        def cannot_read(problem: object) -> None:
            if not skip_unreadable:
                raise FactkitError(str(problem))
            log.warning("Skipped: %s", problem)

        suffixes = self.reader.corpus_suffixes
        if self._is_parsed:
            suffixes += tuple(suffix for parser in self.parsers.chosen for suffix in parser.suffixes)
        files: list[Path] = []
        other: list[Path] = []
        for path in paths:
            if not path.exists():
                raise FactkitError(f"no such file or folder: {path}")
            if path.is_file():
                files.append(path)
                continue
            for file in _walk(path, cannot_read):
                if not file.exists():
                    cannot_read(f"{file} is a link to nothing")
                else:
                    (files if file.name.lower().endswith(suffixes) and file.is_file() else other).append(file)
        if other:
            shown = ", ".join(map(str, sorted(other)[:3])) + (", ..." if len(other) > 3 else "")
            log.warning(
                "Left out %d file(s) of other types, which are read only if named: %s", len(other), shown
            )
        for file in files:
            if re.search("[\ud800-\udfff]", str(file)):
                raise FactkitError(
                    f"the name {str(file)!r} is not UTF-8 text, so it cannot be cited; rename it"
                )
        return list({file.resolve(): file for file in sorted(files)}.values())


@cache
def _core_digest() -> str:
    """The core's share in an entry: decoding, cutting sentences, the values and the search's analysis."""
    root = Path(factkit.__file__).parent
    files = [
        *sorted(root.glob("files/*.py")),
        root / "data.py",
        root / "index/search.py",
        root / "interfaces/parser.py",
    ]
    return digest([file.read_bytes() for file in files], version("tantivy"))


def _walk(folder: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    seen = set()
    for root, folders, names in os.walk(folder, onerror=on_error, followlinks=True):
        is_loop = Path(root).resolve() in seen
        seen.add(Path(root).resolve())
        # An index or a run may be kept beside the documents.
        if is_loop or MANIFEST in names or {"run.json", "config.json"} <= set(names):
            folders.clear()
            continue
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        yield from (Path(root, name) for name in names if not _is_hidden(name))


def _is_hidden(name: str) -> bool:
    """Dot files, and what macOS and Word leave beside documents."""
    return name.startswith((".", "~$", "__MACOSX"))
