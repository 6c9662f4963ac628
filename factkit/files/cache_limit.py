"""What the cache holds, and keeping it within its size."""

import logging
import os
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from factkit.errors import FactkitError
from factkit.files.disk import remove

log = logging.getLogger(__name__)
KINDS = {
    "downloads": "data sets",
    "tables": "DataFrames and hub data sets that were trained on",
    "indexes": "the text and vectors of documents and corpora",
    "vectors": "vectors of indexes that cannot be written",
    "retrieval": "the sentences found for each claim",
    "tokens": "token ids of training data",
    "topics": "topic models and mixtures",
    "embeddings": "frozen sentence vectors",
    "frozen-layers": "frozen layers' output",
}
"""Only these and the plugins' are ever deleted: the cache's folder may hold other things."""
OWN_MARK = ".factkit"
_DEFAULT_GIGABYTES = "20"
_IN_USE_SECONDS = 600


@dataclass(frozen=True)
class Entry:
    path: Path
    bytes: int
    last_used: float

    @property
    def kind(self) -> str:
        return self.path.parent.name


def limit_in_bytes() -> int:
    stated = os.environ.get("FACTKIT_CACHE_GB") or _DEFAULT_GIGABYTES
    with suppress(ValueError, OverflowError):
        if (limit := int(float(stated) * 1e9)) >= 0:
            return limit
    raise FactkitError(f"FACTKIT_CACHE_GB must be a number of gigabytes, such as 20, and not {stated!r}")


def entries_of(root: Path) -> list[Entry]:
    """The least recently used first."""
    found = []
    for folder in root.glob("*"):
        if folder.name in KINDS or (folder.name != "locks" and os.path.exists(folder / OWN_MARK)):  # noqa: PTH110 (never raises)
            for path in (path for path in folder.iterdir() if path.name != OWN_MARK):
                with suppress(FileNotFoundError):  # Another process may be at work.
                    states = [file.lstat() for file in (path, *path.rglob("*"))]
                    size, used = sum(item.st_size for item in states), max(item.st_mtime for item in states)
                    found.append(Entry(path, size, used))
    return sorted(found, key=lambda entry: entry.last_used)


def trim(root: Path) -> None:
    """What was used in the last minutes stays, since a process may still need it."""
    held = entries_of(root)
    excess = sum(entry.bytes for entry in held) - limit_in_bytes()
    for entry in held:
        if excess > 0 and time.time() - entry.last_used > _IN_USE_SECONDS:
            log.info("The cache is over its limit; deleting %s", entry.path)
            with suppress(FileNotFoundError):
                remove(entry.path)
            excess -= entry.bytes
