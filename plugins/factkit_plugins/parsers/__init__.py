"""Parsers of users' documents. `formats` has the components; a format's library loads on first need."""

from pathlib import Path

from factkit import Document, Parsers
from factkit.files import UTF8


def read_document(path: Path, encoding: str = UTF8) -> Document:
    """A file as its parser reads it. The `text` is what the offsets of its units count."""
    return Parsers(encoding=encoding).parse(Path(path))
