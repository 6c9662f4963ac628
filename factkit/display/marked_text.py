"""An answer or a passage as it was written, with each sentence tied to its verdict."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from factkit.answers.blocks import parsed
from factkit.display.markup import Node, element

Span = tuple[int, int]
_INLINE = MarkdownIt("commonmark", {"html": False})
_LOOSE_STARS = re.compile(r"^\*+(?=\w)|(?<=[.!?:])\*+$")  # Emphasis may span several sentences.
_QUOTE_MARKS = re.compile(r"(?<=[\r\n])[ \t>]+")


def marked_text(text: str, spans: Sequence[Span]) -> list[Node]:
    """`spans` are those of its statements. An element's `check` is the position of the one that it shows."""
    lines, tokens = parsed(text)
    line_starts, starts = [0, *accumulate(map(len, lines))], [start for start, _ in spans]

    def within(token: Token) -> range:
        first, after = (line_starts[min(line, len(lines))] for line in token.map or (0, 0))
        return range(bisect_left(starts, first), bisect_left(starts, after))

    def tie(token: Token) -> dict[str, int]:
        return {"check": own[0]} if (own := within(token)) else {}

    stack = [element("div")]
    for token in tokens:
        parent = stack[-1]
        if token.nesting > 0:
            details: dict[str, Any] = tie(token) if token.tag == "tr" else dict(token.attrs)
            details.pop("style", None)
            stack.append(element(token.tag, **details))
            parent["children"].append(stack[-1])
        elif token.nesting < 0:
            stack.pop()
        elif token.type == "fence":
            parent["children"].append(element("pre", element("span", token.content.rstrip(), **tie(token))))
        elif token.type == "hr":
            parent["children"].append(element("hr"))
        elif parent["tag"] in ("th", "td"):
            parent["children"] += _styled(token.children or [])
        elif parent["tag"] == "p" and len(own := within(token)) > 1:
            parent["children"] += _sentences(text, spans, own)
        else:
            parent["children"].append(element("span", *_styled(token.children or []), **tie(token)))
    return stack[0]["children"]


def _sentences(text: str, spans: Sequence[Span], positions: range) -> Iterator[Node]:
    for position in positions:
        start, end = spans[position]
        if position != positions[0]:
            yield element("br") if "\n" in text[spans[position - 1][1] : start] else " "
        nodes = _styled(_INLINE.parseInline(_QUOTE_MARKS.sub("", text[start:end]))[0].children or [])
        seen = (_LOOSE_STARS.sub("", node) if isinstance(node, str) else node for node in nodes)
        yield element("span", *seen, check=position)


def _styled(tokens: Sequence[Token]) -> list[Node]:
    """Links and pictures keep only their words, so that nothing is loaded or followed."""
    stack = [element("span")]
    is_product = False
    for token, following in pairwise(chain(tokens, [Token("text", "", 0)])):
        children = stack[-1]["children"]
        if token.type == "em_open":  # The stars of 2*3*4 are no emphasis.
            before = children[-1] if children and isinstance(children[-1], str) else ""
            is_product = before[-1:].isalnum() and following.content[:1].isalnum()
        if token.tag == "em" and is_product and (token.nesting > 0 or stack[-1]["tag"] != "em"):
            children.append(token.markup)
        elif token.nesting > 0:
            stack.append(element("span" if token.tag == "a" else token.tag))
            children.append(stack[-1])
        elif token.nesting < 0:
            stack = stack[:-1] or stack
        elif token.type == "code_inline":
            children.append(element("code", token.content))
        elif token.type in ("softbreak", "hardbreak"):
            children.append(" ")
        elif token.content:
            children.append(token.content)
    return stack[0]["children"]
