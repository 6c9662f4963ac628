"""HTML pages, as a browser shows them."""

import re
from collections.abc import Iterator

from selectolax.lexbor import LexborHTMLParser
from selectolax.lexbor import LexborNode as Node

from factkit_plugins.parsers.boxes import TICKED, UNTICKED
from factkit_plugins.parsers.grid import MAX_COLUMNS, Cell, Span, joined_span
from factkit_plugins.parsers.html_unseen import is_unseen
from factkit_plugins.parsers.layout import Block, Extract, Layout
from factkit_plugins.parsers.lines import STOP, unix_view
from factkit_plugins.parsers.text import is_prose, text_blocks
from factkit_plugins.parsers.wording import lowered, raised

_HEADINGS = {f"h{level}": level for level in range(1, 7)}
_LISTS = {"ul", "ol", "dd"}
_BLOCKS = {*_HEADINGS, *_LISTS} | {
    *("p", "div", "li", "dl", "dt", "table", "tr", "td", "th", "caption", "blockquote", "pre", "hr"),
    *("main", "section", "article", "aside", "header", "footer", "address", "center", "body", "form"),
    *("figure", "figcaption", "details", "summary", "fieldset", "legend", "button"),
}
_MAX_TABLE_NESTING = 4
_PLACE = re.compile(r"<!--@(\d+)-(\d+)-->")
_TOKEN = re.compile(r"<!--.*?(?:-->|\Z)|</?[a-zA-Z](?:\"[^\"<]*\"|[^<>])*+>|(?P<text>[^<]+|<)", re.DOTALL)


def parse_html(markup: str) -> Layout:
    page = LexborHTMLParser(markup)
    title = page.css_first("head > title")
    return _Walk().through(page.body).layout(title.text() if title else "")


def html_blocks(source: str, start: int = 0, end: int | None = None) -> Iterator[Block]:
    """The blocks of the HTML in a part of `source`, as spans of it."""

    def with_place(token: re.Match[str]) -> str:
        if not (text := token["text"] or "").strip():
            return "" if token[0].startswith("<!--") else token[0]
        first = start + token.start() + len(text) - len(text.lstrip())
        return f"<!--@{first}-{first + len(text.strip())}-->{text}"

    # The tree keeps no offsets, so a comment before each run of text carries them through it.
    return _Walk().through(LexborHTMLParser(_TOKEN.sub(with_place, source[start:end])).body).in_source()


class _Walk:
    """Gathers the text between block tags. It keeps its own stack, since unclosed tags nest without end."""

    def __init__(self, nesting: int = 0) -> None:
        self.nesting = nesting
        self.extract = Extract()
        self.pieces: list[str] = []
        self.spans: list[Span] = []
        self.heading = 0
        self.depth = 0
        self.in_jump = False
        self.has_jump = False
        self.has_own_words = False
        self.after_break = False

    def through(self, root: Node | None) -> Extract:
        stack = [(child, True) for child in _children(root)][::-1]
        while stack:
            node, is_opening = stack.pop()
            if node.tag == "-text":
                self._text(node.text_content or "")
            elif node.tag == "-comment":
                self._place(node)
            elif not is_unseen(node) and self._enter(node, is_opening):
                stack += [(node, False), *[(child, True) for child in _children(node)][::-1]]
        self._flush()
        return self.extract

    def _text(self, text: str) -> None:
        if self.after_break and text.strip():
            self.after_break = False
            if not self.heading and not text.lstrip()[0].islower():
                last = self.spans[-1:]
                del self.spans[-1:]
                self._flush()
                self.spans = last
        self.pieces.append(text)
        self.has_own_words |= not self.in_jump and any(map(str.isalpha, text))

    def _place(self, comment: Node) -> None:
        if place := _PLACE.fullmatch(comment.html or ""):
            self.spans.append((int(place[1]), int(place[2])))

    def _enter(self, node: Node, is_opening: bool) -> bool:
        """Take note of a tag, and say whether its children are still to be read."""
        tag = node.tag
        if tag == "br":
            self.pieces.append(" ")
            self.after_break = True
        elif tag == "a":
            self.in_jump = is_opening and (node.attributes.get("href") or "").startswith("#")
            self.has_jump |= self.in_jump
        elif tag == "input" and is_opening:
            self._input(node)
        elif tag in ("sup", "sub") and self.nesting < _MAX_TABLE_NESTING:
            self._shifted(node)
            return False
        if tag not in _BLOCKS or re.search(r"display\s*:\s*inline", node.attributes.get("style") or ""):
            return is_opening
        self._flush()
        if tag in _LISTS:
            self.depth += 1 if is_opening else -1
        if tag in _HEADINGS:
            self.heading = _HEADINGS[tag] if is_opening else 0
        if tag == "pre":
            self._preformatted(node)
            return False
        if tag == "table" and is_opening and self.nesting < _MAX_TABLE_NESTING:
            return not self._table(node)
        return is_opening

    def _flush(self) -> None:
        # Nothing but a link within the page is an entry in a table of contents.
        if self.heading or self.has_own_words or not self.has_jump:
            self.extract.add("".join(self.pieces), self.heading, self.depth, source=joined_span(self.spans))
        self.pieces, self.spans = [], []
        self.has_jump = self.has_own_words = self.after_break = False

    def _inside(self, node: Node) -> tuple[str, Span | None]:
        extract = _Walk(self.nesting + 1).through(node)
        return "\n".join(extract.texts), joined_span(extract.sources)

    def _input(self, node: Node) -> None:
        if (node.attributes.get("type") or "").lower() in ("checkbox", "radio"):
            self.pieces.append(f" {TICKED if 'checked' in node.attributes else UNTICKED} ")

    def _shifted(self, node: Node) -> None:
        before = "".join(self.pieces[-3:])[-20:]
        text, span = self._inside(node)
        is_link = self.in_jump or any(child.tag == "a" for child in _children(node))
        if node.tag == "sub":
            self.pieces.append(lowered(before, text))
        elif node.next and (node.next.text_content or "").startswith(("⁄", "/")):
            self.pieces.append(f" {text}")  # A fraction's numerator.
        else:
            self.pieces.append(raised(before, text, is_link))
        self.spans += [span] if span else []

    def _preformatted(self, node: Node) -> None:
        walk = _Walk(_MAX_TABLE_NESTING)
        stack = list(_children(node))[::-1]
        while stack:
            child = stack.pop()
            if child.tag == "-comment":
                walk._place(child)
            elif child.tag in ("-text", "br"):
                walk.pieces.append(child.text_content or "\n")
            elif not is_unseen(child):
                stack += list(_children(child))[::-1]
        text, span = unix_view("".join(walk.pieces)), joined_span(walk.spans)
        for block in text_blocks(text) if is_prose(text) else []:
            words = block.wording or text[block.start : block.end]
            self.extract.add(words, 0, self.depth + block.depth, block.is_row, source=span)

    def _table(self, table: Node) -> bool:
        """Read a table of data. Old pages also use tables for layout, and those are left to the walk."""
        parts = [part for part in _shown(table) if part.tag in ("thead", "tbody", "tfoot")]
        rows = [
            [(cell, part.tag == "thead") for cell in _children(row) if cell.tag in ("td", "th")]
            for part in sorted(parts, key=lambda part: part.tag == "tfoot")
            for row in _shown(part)
            if row.tag == "tr"
        ]
        if not _holds_data(table, [[cell for cell, _ in row] for row in rows]):
            return False
        caption = " ".join(self._inside(part)[0] for part in _shown(table) if part.tag == "caption")
        cells = [[self._cell(cell, in_head, len(rows)) for cell, in_head in row] for row in rows]
        self.extract.add_table(cells, self.depth, caption)
        return True

    def _cell(self, node: Node, in_head: bool, rows: int) -> Cell:
        text, span = ("", None) if is_unseen(node) else self._inside(node)
        content = [child for child in _children(node) if child.tag != "-comment" and _has_content(child)]
        is_bold = [child.tag for child in content] in (["b"], ["strong"])
        across, down = _count(node, "colspan") or 1, _count(node, "rowspan") or rows
        return Cell(text, in_head or is_bold or node.tag == "th", min(across, MAX_COLUMNS), down, span)


def _children(node: Node | None) -> Iterator[Node]:
    child = node.child if node else None
    while child is not None:
        yield child
        child = child.next


def _shown(node: Node) -> Iterator[Node]:
    return (child for child in _children(node) if child.is_element_node and not is_unseen(child))


def _has_content(node: Node) -> bool:
    return node.tag != "-text" or bool((node.text_content or "").strip())


def _holds_data(table: Node, rows: list[list[Node]]) -> bool:
    """A table for layout has no header cells, and holds headings, lists, paragraphs or other tables."""
    cells = [cell for row in rows for cell in row]
    if table.attributes.get("role") == "presentation" or not cells:
        return False
    if any(cell.tag == "th" for cell in cells):
        return True
    if all(len(row) < 2 for row in rows):
        return False
    for cell in cells:
        paragraphs = 0
        stack = list(_children(cell))
        while stack:
            node = stack.pop()
            if node.tag in ("table", "pre", *_HEADINGS) or (node.tag == "li" and len(rows) < 2):
                return False
            paragraphs += node.tag == "p" and bool(STOP.search(node.text().strip()[-10:]))
            stack += _children(node)
        if paragraphs > 2:
            return False
    return True


def _count(cell: Node, attribute: str) -> int:
    written = (cell.attributes.get(attribute) or "").strip()
    return int(written) if re.fullmatch(r"[0-9]{1,5}", written) else 1
