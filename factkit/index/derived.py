"""What the cache keeps of an index's text outside the index's own folder. It goes when the index changes."""

from pathlib import Path

from factkit.files.cache import cache_root, digest
from factkit.files.disk import remove

_KINDS = ("retrieval", "vectors")


def derived_key(folder: Path, *parts: object) -> str:
    """The name of a cache entry that is made from the index in `folder`."""
    return f"{digest(folder.resolve())}-{digest(*parts)}"


def drop_derived(folder: Path) -> None:
    """An entry that names no index is from an earlier release, and would never be read again."""
    for entry in (entry for kind in _KINDS for entry in (cache_root() / kind).glob("*")):
        owner, has_owner, _ = entry.name.partition(".")[0].partition("-")
        if owner == digest(folder.resolve()) or not has_owner:
            remove(entry)
