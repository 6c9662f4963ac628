"""Markdown, with offsets into the file itself."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from factkit_plugins.parsers.layout import Block, Layout
from factkit_plugins.parsers.lines import blanked, paragraphs, unix_view, unwrapped
from factkit_plugins.parsers.text import is_prose, text_blocks

# The parser drops whatever is nested deeper than `maxNesting`, and each list level counts twice.
_PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table")
_FRONT_MATTER = re.compile(
    r"\A(---|\+\+\+) *\n(?=[\w\"'-]+ *[:=]|# *\S.*\n[\w-]+:)(?s:.*?)\n(\1|\.\.\.) *$", re.M
)
_TITLE = re.compile(r"^title *[:=] *([\"']?)(\w.*?)\1 *$", re.MULTILINE)
_QUOTE_MARKS = re.compile(r"^[ \t]*>[ \t>]*(\[![A-Z]+\])?", re.MULTILINE)
_BOLD_HEADING = re.compile(r"\*\*[^*\s\d]+( [^*\s\d]+){0,2}(?<![.!?:])\*\*")
_HTML_BREAK = re.compile(
    r"<!--.*?(?:-->|\Z)|<(script|style|pre)\b.*?(?:</\1>|\Z)"
    r"|</?(?!(?:a|b|i|em|strong|code|span|su[bp]|kbd|td|th)\b)[a-z][^<>]*>",
    re.DOTALL | re.IGNORECASE,
)


def parse_markdown(text: str) -> Layout:
    source = unix_view(text)
    front_matter = _FRONT_MATTER.match(source)
    title = _TITLE.search(front_matter[0]) if front_matter else None
    source = _FRONT_MATTER.sub(blanked, source)
    masked = _QUOTE_MARKS.sub(blanked, source)
    blocks = list(_blocks(source, masked))
    return Layout(text, blocks, title[2] if title else "", masked=masked, plain=_plain)


def _blocks(source: str, masked: str) -> Iterator[Block]:
    line_starts = [0, *accumulate(len(line) + 1 for line in source.split("\n"))]
    tokens = _PARSER.parse(source)
    depth = 0
    header: list[str] = []
    for previous, token in pairwise([Token("", "", 0), *tokens]):
        if token.type.startswith("list_item"):
            depth += token.nesting
        if token.map is None:
            continue
        start, end = line_starts[token.map[0]], line_starts[token.map[1]] - 1
        if token.type == "table_open":
            header = []
        elif previous.type == "th_open":
            header.append(_words(token))
        elif token.type == "tr_open" and previous.type != "thead_open":
            row = masked[start:end]
            start, end = start + len(row) - len(row.lstrip(" \t|")), start + len(row.rstrip(" \t|"))
            columns = " | ".join(header).strip(" |")
            yield Block(start, max(start, end), depth=depth + 1, is_row=True, columns=columns)
        elif token.type == "inline" and previous.tag != "td" and _words(token):
            yield from _inline_blocks(source, masked, start, end, token.content, previous.tag, depth)
        elif token.type == "code_block" and is_prose(token.content):
            yield from text_blocks(masked, start, end)
        elif token.type == "html_block":
            yield from _html_blocks(masked, start, end, depth)


def _inline_blocks(
    source: str, masked: str, start: int, end: int, content: str, tag: str, depth: int
) -> Iterator[Block]:
    # Tokens know only their lines, so the content is looked up to pass the marks before it.
    first_line = content.strip().partition("\n")[0].strip()
    start = max(start, source.find(first_line, start, end))
    if tag != "p":
        yield Block(start, end if "\n" in content else start + len(first_line), heading=int(tag[1]))
    elif not depth and _BOLD_HEADING.fullmatch(content):
        yield Block(start, end, heading=7)
    else:
        for paragraph in paragraphs(masked, start, end):
            # A link's address fills a line unseen, so a short line beside it proves nothing.
            for lines in unwrapped(paragraph, width=1):
                yield Block(lines[0].start, lines[-1].end, depth=depth)


def _html_blocks(masked: str, start: int, end: int, depth: int) -> Iterator[Block]:
    heading = 0
    for tag in [*_HTML_BREAK.finditer(masked, start, end), None]:
        stop = tag.start() if tag else end
        if _plain(masked[start:stop]):
            yield Block(start, stop, heading, depth)
        if tag:
            level = re.match(r"<h([1-6])", tag[0], re.IGNORECASE)
            start, heading = tag.end(), int(level[1]) if level else 0


def _plain(markdown: str) -> str:
    return _words(_PARSER.parseInline(markdown)[0])


def _words(inline: Token) -> str:
    """What a reader sees, images aside."""
    return "".join(
        " " if child.type.endswith("break") else child.content
        for child in inline.children or []
        if child.type not in ("image", "html_inline")
    ).strip()
