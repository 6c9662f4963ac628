"""Users' own documents as sentences."""

from collections.abc import Iterator
from pathlib import Path

from factkit import Evidence
from factkit_plugins.readers.documents.document import Document, sentences
from factkit_plugins.readers.documents.source import read_text
from factkit_plugins.readers.documents.text import parse_rst, parse_text
from factkit_plugins.readers.wikipedia import read_dump

_MARKDOWN = (".md", ".markdown")
SUFFIXES = (".txt", ".text", ".rst", *_MARKDOWN, ".jsonl")


def read_sentences(path: Path) -> Iterator[Evidence]:
    if path.suffix in (".jsonl", ".zip"):
        return read_dump(path)
    return sentences(read_document(path), path)


def read_document(path: Path) -> Document:
    suffix = path.suffix.lower()
    if suffix in _MARKDOWN:
        from factkit_plugins.readers.documents.markdown import parse_markdown

        return parse_markdown(read_text(path))
    return (parse_rst if suffix == ".rst" else parse_text)(read_text(path))
