"""Where a config's data is: on disk, to be downloaded, or to be requested from its owners."""

import logging
import os
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Annotated
from urllib.parse import urlparse

from pydantic import AfterValidator, Field

from factkit.cache import cache_folder
from factkit.errors import FactkitError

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
    path = cache_folder("downloads") / location.sha256[:16] / PurePosixPath(urlparse(location.url).path).name
    if path.is_file():
        return path

    import pooch

    log.info("Downloading %s (%s) to %s", location.url, location.size, path)
    pooch.get_logger().setLevel(logging.WARNING)
    try:
        pooch.retrieve(location.url, f"sha256:{location.sha256}", path.name, path.parent, progressbar=True)
    except (OSError, ValueError) as error:
        raise FactkitError(f"cannot download {location.url}: {error}") from error
    return path
