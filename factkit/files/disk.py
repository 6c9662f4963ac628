"""Removing, flushing and checksumming files and folders."""

import os
import shutil
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path


def remove(path: Path) -> None:
    """A file, a folder or a link, but never what a link points to."""
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Put a file, or a folder's files, on the disk. Else a power cut could keep a rename but not the data."""
    for file in _files(path):
        with file.open("rb+") as stream:
            os.fsync(stream.fileno())


def flush_names(folder: Path) -> None:
    """Put the renames in a folder on the disk, where the system offers that."""
    with suppress(OSError), opened_folder(folder) as descriptor:
        os.fsync(descriptor)


@contextmanager
def opened_folder(folder: Path) -> Iterator[int]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)


def checksums(folder: Path, *names: str) -> dict[str, int]:
    """The CRC-32 of each file at or under these names, by its path in `folder`."""
    files = (file for name in names for file in _files(folder / name))
    return {file.relative_to(folder).as_posix(): _checksum(file) for file in files}


def changed_files(expected: Mapping[str, int], found: Mapping[str, int]) -> list[str]:
    """Added files do not count, since file browsers leave their own."""
    return [name for name in expected if found.get(name) != expected[name]]


def _files(path: Path) -> list[Path]:
    return [file for file in (path, *sorted(path.rglob("*"))) if file.is_file()]


def _checksum(file: Path) -> int:
    if file.suffix != ".safetensors":  # The rest is text, whose line ends git may change.
        return zlib.crc32(file.read_bytes().replace(b"\r\n", b"\n"))
    checksum = 0
    with file.open("rb") as stream:
        while block := stream.read(1 << 20):
            checksum = zlib.crc32(block, checksum)
    return checksum
