"""HTML pages, without their scripts, styles and navigation."""

import re
import warnings
from pathlib import Path

from bs4 import BeautifulSoup, NavigableString, PageElement, Tag, UnusualUsageWarning
from bs4.dammit import EncodingDetector

from factkit import FactkitError
from factkit.files import UTF8
from factkit_plugins.parsers.layout import Extract, Layout, one_line
from factkit_plugins.parsers.lines import STOP, unix_view
from factkit_plugins.parsers.source import MAX_HTML_BYTES, check_size, parsing, read_text
from factkit_plugins.parsers.text import is_prose, text_blocks

_UNSEEN = {"title", "script", "style", "nav", "template", "noscript", "svg", "select", "iframe"}
_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = {"ul", "ol", "dd"}
_BLOCKS = {*_HEADINGS, *_LISTS} | {
    *("p", "div", "li", "dl", "dt", "table", "tr", "td", "th", "caption", "blockquote", "pre", "hr"),
    *("main", "section", "article", "aside", "header", "footer", "address", "center", "body", "form"),
    *("figure", "figcaption", "details", "summary", "fieldset", "legend", "button"),
}
_HIDING_STYLE = re.compile(r"display\s*:\s*none")
_MAX_SPAN = 100


def read_html(path: Path, encoding: str = UTF8) -> Layout:
    with parsing(path, "an HTML page"), warnings.catch_warnings():
        check_size(path.stat().st_size, MAX_HTML_BYTES, str(path))
        warnings.simplefilter("ignore", UnusualUsageWarning)
        markup = path.read_bytes()
        _, marked = EncodingDetector.strip_byte_order_mark(markup)
        is_declared = marked or EncodingDetector.find_declared_encoding(markup, is_html=True)
        page = BeautifulSoup(markup if is_declared else read_text(path, encoding), "html.parser")
    title = next((tag.get_text() for tag in page("title") if not tag.find_parent("svg")), "")
    for tag in page(_is_unseen):
        tag.extract()
    document = _Walk().through(page).layout(title)
    if "\0" in document.text:
        raise FactkitError(f"{path}: damaged, or not an HTML page")
    return document


def _is_unseen(tag: Tag) -> bool:
    return (
        tag.name in _UNSEEN
        or tag.has_attr("hidden")
        or tag.get("role") == "navigation"
        or bool(_HIDING_STYLE.search(str(tag.get("style", ""))))
        or (tag.name == "a" and tag.string in ("¶", "#"))
    )


class _Walk:
    """Gathers the text between block tags. It keeps its own stack, since unclosed tags nest without end."""

    def __init__(self) -> None:
        self.extract = Extract()
        self.pieces: list[str] = []
        self.heading = 0
        self.depth = 0
        self.in_jump = False
        self.has_jump = False
        self.has_own_words = False

    def through(self, page: Tag) -> Extract:
        stack: list[tuple[PageElement, bool]] = [(page, True)]
        while stack:
            node, is_opening = stack.pop()
            if type(node) is NavigableString:  # Its subclasses are comments, doctypes and the like.
                self.pieces.append(node)
                self.has_own_words |= not self.in_jump and any(map(str.isalpha, node))
            elif isinstance(node, Tag) and self._enter(node, is_opening):
                stack += [(node, False), *((child, True) for child in reversed(node.contents))]
        self._flush()
        return self.extract

    def _enter(self, tag: Tag, is_opening: bool) -> bool:
        """Take note of a tag, and say whether its children are still to be read."""
        if tag.name == "br" and is_opening:
            self._line_break(tag)
        if tag.name == "a":
            self.in_jump = is_opening and str(tag.get("href", "")).startswith("#")
            self.has_jump |= self.in_jump
        if tag.name not in _BLOCKS:
            return is_opening
        self._flush()
        if tag.name in _LISTS:
            self.depth += 1 if is_opening else -1
        if tag.name in _HEADINGS:
            self.heading = _HEADINGS[tag.name] if is_opening else 0
        if tag.name == "pre":
            self._preformatted(unix_view(tag.get_text()))
            return False
        if tag.name == "table" and is_opening and _holds_data(tag):
            self._table(tag)
            return False
        return is_opening

    def _flush(self) -> None:
        text = "".join(self.pieces)
        # Nothing but a link within the page is an entry in a table of contents.
        if self.heading or self.has_own_words or not self.has_jump:
            self.extract.add(text, self.heading, self.depth)
        self.pieces, self.has_jump, self.has_own_words = [], False, False

    def _line_break(self, tag: Tag) -> None:
        following = tag.next_sibling.get_text().lstrip() if tag.next_sibling else ""
        if self.heading or following[:1].islower():
            self.pieces.append(" ")
        else:
            self._flush()

    def _preformatted(self, text: str) -> None:
        for block in text_blocks(text) if is_prose(text) else []:
            self.extract.add(text[block.start : block.end], 0, self.depth + block.depth, block.is_row)

    def _table(self, table: Tag) -> None:
        if table.caption:
            self.extract.add(table.caption.get_text(), depth=self.depth)
        header: list[str] = []
        above: dict[int, tuple[str, int]] = {}
        for row in table("tr"):
            tags = [cell for cell in row(["td", "th"]) if cell.find_parent("tr") is row]
            cells = _cells(tags, above)
            if len(tags) > 1 and (row.find_parent("thead") or all(tag.name == "th" for tag in tags)):
                header = cells
            elif len(tags) == 1 and len(set(cells)) == 1:
                self.extract.add(cells[0], depth=self.depth)
            else:
                self.extract.add_row(header, cells, self.depth + 1)


def _holds_data(table: Tag) -> bool:
    """Old pages use tables for layout. Those hold headings, lists, paragraphs or other tables."""
    if table.find(["table", "pre", *_HEADINGS]):
        return False
    if table.find("th") and table.find("td"):
        return True
    if len(table("tr", limit=2)) < 2 or table.find("li"):
        return False
    return not any(
        sum(bool(STOP.search(p.get_text().strip())) for p in cell("p")) > 1 for cell in table("td")
    )


def _cells(tags: list[Tag], above: dict[int, tuple[str, int]]) -> list[str]:
    """A row's text by column. `above` has each column's last text and how many more rows it spans."""
    cells = {column: text for column, (text, rows) in above.items() if rows > 0}
    above |= {column: (above[column][0], above[column][1] - 1) for column in cells}
    column = 0
    for tag in tags:
        for _ in range(_span(tag, "colspan")):
            while column in cells:
                column += 1
            cells[column] = _cell_text(tag)
            above[column] = (cells[column], _span(tag, "rowspan") - 1)
    return [cells.get(column, "") for column in range(max(cells, default=-1) + 1)]


def _span(cell: Tag, attribute: str) -> int:
    written = str(cell.get(attribute, ""))
    return min(int(written), _MAX_SPAN) if re.fullmatch(r"[1-9]\d{0,3}", written) else 1


def _cell_text(cell: Tag) -> str:
    pieces = []
    for node in cell.descendants:
        if isinstance(node, Tag) and node.name in ("td", "th", "tr"):
            break  # The cell was not closed, so the parser put the next one inside it.
        if type(node) is NavigableString:
            pieces.append(str(node))
        elif isinstance(node, Tag) and (node.name in _BLOCKS or node.name == "br"):
            pieces.append(" ")
    return one_line("".join(pieces))
