"""The folder where factkit keeps what it can compute or download again."""

import hashlib
import json
import logging
import os
import sqlite3
import sys
import zlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TypeVar
from uuid import uuid4

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from factkit.errors import FactkitError

T = TypeVar("T")
log = logging.getLogger(__name__)


def cache_folder(name: str) -> Path:
    folder = Path(os.environ.get("FACTKIT_CACHE") or user_cache_path("factkit")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def digest(*parts: object) -> str:
    """A stable key for JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:32]


def code_digest(component: type) -> str:
    """Changes with factkit's version, or the source of the class's file or, in a package, of its folder."""
    return _code_digest(component)


@cache
def _code_digest(component: type) -> str:
    module = sys.modules.get(component.__module__)
    if not (file := getattr(module, "__file__", None)):
        return uuid4().hex  # A class typed into a notebook has no source to compare, so it shares nothing.
    files = sorted(Path(file).parent.rglob("*.py")) if getattr(module, "__package__", "") else [Path(file)]
    return digest(version("factkit"), component.__qualname__, [file.read_bytes() for file in files])


@contextmanager
def sole_writer(folder: Path, wait: bool = False) -> Iterator[None]:
    """Keep other processes from writing `folder`. The system frees the lock if this one is killed."""
    lock = FileLock(cache_folder("locks") / digest(folder.resolve()))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        if not wait:
            raise FactkitError(f"another process is writing {folder}") from None
        log.info("Waiting for another process that is writing %s", folder)
        lock.acquire()
    try:
        yield
    finally:
        lock.release()


class Store:
    """Bytes by key, on disk, safe to share between processes. An entry that fails its checksum is absent."""

    def __init__(self, kind: str, key: str, folder: Path | None = None) -> None:
        """It lies in the cache, unless `folder` is given."""
        self.path = folder / f"{kind}-{key}.sqlite" if folder else cache_folder(kind) / f"{key}.sqlite"
        with self._connect() as database:
            database.execute("CREATE TABLE IF NOT EXISTS checked (key TEXT PRIMARY KEY, crc INT, value BLOB)")

    def get(self, keys: list[str]) -> dict[str, bytes]:
        """The entries that exist."""
        return dict(self._read(keys))

    def present(self, keys: list[str]) -> set[str]:
        return {key for key, _ in self._read(keys)}

    def put(self, entries: Mapping[str, bytes]) -> None:
        rows = ((key, zlib.crc32(value), value) for key, value in entries.items())
        with self._connect() as database:
            database.executemany("INSERT OR REPLACE INTO checked VALUES (?, ?, ?)", rows)

    def keep_only(self, keys: set[str]) -> None:
        """Erase the other entries, and leave no trace of them in the file."""
        with self._connect() as database:
            database.execute("PRAGMA secure_delete = ON")
            stale = [row for row in database.execute("SELECT key FROM checked") if row[0] not in keys]
            database.executemany("DELETE FROM checked WHERE key = ?", stale)

    def fill(
        self, keys: list[str], items: Sequence[T], compute: Callable[[list[T]], list[bytes]]
    ) -> list[bytes]:
        """The value of each key. The missing ones are computed from their items, and kept."""
        stored = self.get(keys)
        if missing := {key: item for key, item in zip(keys, items, strict=True) if key not in stored}:
            computed = dict(zip(missing, compute(list(missing.values())), strict=True))
            self.put(computed)
            stored |= computed
        return [stored[key] for key in keys]

    def _read(self, keys: list[str]) -> Iterator[tuple[str, bytes]]:
        select = "SELECT value, crc FROM checked WHERE key = ?"
        with self._connect() as database:
            for key in keys:
                for value, checksum in database.execute(select, (key,)):
                    if isinstance(value, bytes) and checksum == zlib.crc32(value):
                        yield key, value

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=120)) as database, database:
                yield database
        except (sqlite3.Error, UnicodeDecodeError) as error:  # SQLite's message may quote garbled bytes.
            raise FactkitError(f"cannot use the cache {self.path} ({error}); it is safe to delete") from error
