"""Where a config's data is: on disk, to be downloaded, or to be requested from its owners."""

import logging
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated
from urllib.parse import urlparse

from pydantic import AfterValidator, Field

from factkit.errors import FactkitError
from factkit.files.cache import cache_entry, sole_writer
from factkit.progress import console

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Download:
    url: str
    sha256: Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
    size: str = "size unknown"


@dataclass(frozen=True)
class Unavailable:
    how_to_get: str


def _absolute_if_present(text: str) -> str:
    path = os.path.expanduser(text)  # noqa: PTH111 (pathlib's raises on an unknown user)
    return str(Path(path).absolute()) if text and Path(path).exists() else text


NameOrPath = Annotated[str, AfterValidator(_absolute_if_present)]
"""An option that may be a local path. A run stores it absolute, and so finds it from any folder."""

Location = NameOrPath | Download | Unavailable


def fetch(location: Location) -> Path:
    """The local path of `location`. A download happens once, and is kept only if its checksum is right."""
    if isinstance(location, Unavailable):
        raise FactkitError(location.how_to_get)
    if isinstance(location, str):
        return Path(location).expanduser()
    name = re.sub(r"[\\:]", "_", PurePosixPath(urlparse(location.url).path).name).strip(".") or "download"
    path = cache_entry("downloads", location.sha256[:16]) / name
    if not path.is_file():
        with sole_writer(path.parent, wait=True):
            if not path.is_file():  # Another process may have fetched it meanwhile.
                _download(location, path)
    return path


def _download(source: Download, path: Path) -> None:
    import pooch

    log.info("Downloading %s (%s) to %s", source.url, source.size, path)
    pooch.get_logger().setLevel(logging.WARNING)
    staging = path.parent / ".partial"
    shutil.rmtree(staging, ignore_errors=True)  # What a killed download left may be gigabytes.
    try:
        pooch.retrieve(
            source.url, f"sha256:{source.sha256}", path.name, staging, progressbar=console.is_terminal
        )
        (staging / path.name).replace(path)
    except (OSError, ValueError) as error:
        raise FactkitError(
            f"cannot download {source.url} to {path.parent}: {_first_cause(error)}\n"
            "Try again, or put the path of your own copy in the config."
        ) from error
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _first_cause(error: BaseException) -> BaseException:
    """requests wraps "Connection refused" in three layers about pools and retries."""
    return _first_cause(error.__context__) if error.__context__ else error
