"""Users' own documents as sentences. Each format's library is imported when a file needs it."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from factkit import Evidence, FactkitError
from factkit.files import TABLE_SUFFIXES, UTF8, suffix_of
from factkit_plugins.readers.documents.document import Document, sentences
from factkit_plugins.readers.documents.records import read_json_records, read_table
from factkit_plugins.readers.documents.source import parsing, read_text
from factkit_plugins.readers.documents.text import parse_rst, parse_text
from factkit_plugins.readers.wikipedia import read_dump

_TEXT = (".txt", ".text", ".rst")
_MARKDOWN = (".md", ".markdown")
_HTML = (".html", ".htm", ".xhtml")
_JSON_LINES = (".jsonl", ".ndjson")
_PLAIN = (*_TEXT, *_MARKDOWN, *_JSON_LINES, *TABLE_SUFFIXES)
_UNREADABLE = (".doc", ".odt", ".rtf", ".pages", ".epub", ".ppt", ".pptx", ".xls", ".xlsx", ".ods")
_WITHOUT_SUFFIX = ("readme", "license", "licence", "copying", "notice", "changelog")
SUFFIXES = (
    *_PLAIN,
    *(f"{suffix}.gz" for suffix in _PLAIN),
    *_HTML,
    ".pdf",
    ".docx",
    ".zip",
    *_WITHOUT_SUFFIX,
)


def read_sentences(path: Path, encoding: str = UTF8) -> Iterator[Evidence]:
    """A file's sentences in reading order. A file of no known format is read as text."""
    suffix = suffix_of(path)
    if suffix in TABLE_SUFFIXES:
        found = read_table(path, encoding)
    elif suffix in (*_JSON_LINES, ".json"):
        found = read_json_records(path, encoding)
    elif suffix == ".zip":
        found = _read_zipped_dump(path, encoding)
    else:
        found = sentences(read_document(path, encoding), path)
    return (item if item.source else replace(item, source=str(path)) for item in found)


def read_document(path: Path, encoding: str = UTF8) -> Document:
    """A file that is one document. Its `text` is what the offsets of its sentences count."""
    suffix = path.suffix.lower()
    if suffix == ".pdf":
        from factkit_plugins.readers.documents.pdf import read_pdf

        return read_pdf(path)
    if suffix == ".docx":
        from factkit_plugins.readers.documents.word import read_word

        return read_word(path)
    if suffix in _HTML:
        from factkit_plugins.readers.documents.html import read_html

        return read_html(path, encoding)
    if suffix_of(path) in _MARKDOWN:
        from factkit_plugins.readers.documents.markdown import parse_markdown

        text = read_text(path, encoding)
        with parsing(path, "Markdown"):
            return parse_markdown(text)
    if suffix_of(path) in (".pdf", ".docx", *_HTML):
        raise FactkitError(f"{path}: compressed; unpack it first")
    if suffix_of(path) in _UNREADABLE:
        raise FactkitError(f"{path}: factkit cannot read this format; save it as PDF, DOCX, CSV or text")
    return (parse_rst if suffix_of(path) == ".rst" else parse_text)(read_text(path, encoding))


def _read_zipped_dump(path: Path, encoding: str = UTF8) -> Iterator[Evidence]:
    with parsing(path, "a zip of Wikipedia pages"):
        found = read_dump(path, encoding)
        if (first := next(found, None)) is None:
            raise FactkitError(f"{path}: holds no Wikipedia pages; unpack an archive of documents first")
        yield first
        yield from found
