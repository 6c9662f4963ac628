"""The built-in parsers, by the endings that each reads."""

from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path

from factkit import Document, Evidence, FactkitError, Parser
from factkit.files import TABLE_SUFFIXES, suffix_of
from factkit_plugins.parsers.layout import Layout, sentences
from factkit_plugins.parsers.records import read_json_records, read_table
from factkit_plugins.parsers.source import parsing, read_text
from factkit_plugins.parsers.text import parse_rst, parse_text
from factkit_plugins.readers.wikipedia import read_dump

_NOT_TEXT = (".doc", ".odt", ".rtf", ".pages", ".epub", ".ppt", ".pptx", ".xls", ".xlsx", ".ods")


def _or_gzipped(*suffixes: str) -> tuple[str, ...]:
    return (*suffixes, *(f"{suffix}.gz" for suffix in suffixes))


class LayoutParser(Parser):
    """For a file that is one document of headings, paragraphs, lists and tables."""

    @abstractmethod
    def layout(self, path: Path, encoding: str) -> Layout: ...

    def parse(self, path: Path, encoding: str) -> Document:
        layout = self.layout(path, encoding)
        return Document(sentences(layout, path), layout.text)


@Parser.register("text")
class TextParser(LayoutParser):
    """Plain text, whose headings, lists and tables are told from its layout.

    It also reads any file that is named itself and whose ending no parser declares.
    """

    suffixes = (
        *_or_gzipped(".txt", ".text"),
        "readme",
        "license",
        "licence",
        "copying",
        "notice",
        "changelog",
    )

    def layout(self, path: Path, encoding: str) -> Layout:
        if suffix_of(path) in (*PdfParser.suffixes, *WordParser.suffixes, *HtmlParser.suffixes):
            raise FactkitError(f"{path}: compressed; unpack it first")
        if suffix_of(path) in _NOT_TEXT:
            raise FactkitError(f"{path}: no parser reads this format; save it as PDF, DOCX, CSV or text")
        return parse_text(read_text(path, encoding))


@Parser.register("rst")
class RstParser(LayoutParser):
    """reStructuredText, without its code blocks and directives."""

    suffixes = _or_gzipped(".rst")

    def layout(self, path: Path, encoding: str) -> Layout:
        return parse_rst(read_text(path, encoding))


@Parser.register("markdown")
class MarkdownParser(LayoutParser):
    """Markdown, with offsets into the file itself."""

    suffixes = _or_gzipped(".md", ".markdown")
    libraries = ("markdown-it-py",)

    def layout(self, path: Path, encoding: str) -> Layout:
        from factkit_plugins.parsers.markdown import parse_markdown

        text = read_text(path, encoding)
        with parsing(path, "Markdown"):
            return parse_markdown(text)


@Parser.register("html")
class HtmlParser(LayoutParser):
    """Web pages, without their scripts, styles and navigation."""

    suffixes = (".html", ".htm", ".xhtml")
    libraries = ("beautifulsoup4",)

    def layout(self, path: Path, encoding: str) -> Layout:
        from factkit_plugins.parsers.html import read_html

        return read_html(path, encoding)


@Parser.register("pdf")
class PdfParser(LayoutParser):
    """PDF files that hold text."""

    suffixes = (".pdf",)
    libraries = ("pypdf",)

    def layout(self, path: Path, encoding: str) -> Layout:
        from factkit_plugins.parsers.pdf import read_pdf

        return read_pdf(path)


@Parser.register("word")
class WordParser(LayoutParser):
    """Word documents, with tracked changes accepted."""

    suffixes = (".docx",)
    libraries = ("python-docx",)

    def layout(self, path: Path, encoding: str) -> Layout:
        from factkit_plugins.parsers.word import read_word

        return read_word(path)


@Parser.register("json")
class JsonParser(Parser):
    """JSON Lines or a JSON array, in which each record is a document or a page of FEVER's Wikipedia."""

    suffixes = _or_gzipped(".jsonl", ".ndjson", ".json")

    def parse(self, path: Path, encoding: str) -> Document:
        return Document(read_json_records(path, encoding))


@Parser.register("table")
class TableParser(Parser):
    """CSV and TSV files, in which each row is a document or a statement."""

    suffixes = _or_gzipped(*TABLE_SUFFIXES)

    def parse(self, path: Path, encoding: str) -> Document:
        return Document(read_table(path, encoding))


@Parser.register("wikipedia-zip")
class WikipediaZipParser(Parser):
    """FEVER's Wikipedia dump as it is downloaded."""

    suffixes = (".zip",)

    def parse(self, path: Path, encoding: str) -> Document:
        return Document(self._units(path, encoding))

    def _units(self, path: Path, encoding: str) -> Iterator[Evidence]:
        with parsing(path, "a zip of Wikipedia pages"):
            found = read_dump(path, encoding)
            if (first := next(found, None)) is None:
                raise FactkitError(f"{path}: holds no Wikipedia pages; unpack an archive of documents first")
            yield first
            yield from found
