"""Masking Markdown's inline marks, so that what a reader sees keeps its offsets."""

import re
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from factkit_plugins.parsers.boxes import TICKED, UNTICKED
from factkit_plugins.parsers.html_styles import hides
from factkit_plugins.parsers.wording import UNSEEN, lowered, raised

NOTE_MARK = re.compile(r"\[\^([^\]\s]{1,50})\]")
_MAY_HOLD_MARKS = re.compile(r"[*_`~\[<&\\]")
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)([^<>]*)>")
_HIDDEN = re.compile(r"\shidden(?![-\w\"'])|\sclass=[\"']?(hidden|d-none)\b(?!-)", re.IGNORECASE)
_STYLE = re.compile(r"\sstyle\s*=\s*([\"']?)(.*?)(\1|$)(?=\s|$)", re.IGNORECASE | re.DOTALL)
_MAX_TAGS = 1000  # The parser looks through the rest of the paragraph at each "<" or "&".
_UNSEEN_TAGS = {"del", "s", "strike", "script", "style", "template"}
_INLINE_TAGS = {
    *("a", "abbr", "b", "big", "cite", "code", "em", "font", "i", "img", "input", "ins", "kbd", "label"),
    *("mark", "q", "samp", "small", "span", "strong", "sub", "sup", "time", "tt", "u", "var", "wbr"),
}
_BREAKING_TAGS = {"br", "p", "div", "ul", "ol", "li", "details", "summary", "center", "hr"}


def _note_place(state: StateInline, silent: bool) -> bool:
    """An inline rule that matches nothing. Tokens have no offsets, so it leaves one before each."""
    if not silent:
        state.push("place", "", 0).meta["at"] = state.pos
    return False


# Each "[" is tried as a link down to `maxNesting`. Text that is nested deeper keeps its marks.
_PARSER = (
    MarkdownIt("commonmark", {"maxNesting": 5})
    .enable("strikethrough")
    .disable(["text_join", "fragments_join"])
)
_PARSER.inline.ruler.before("text", "place", _note_place)


def is_unseen_tag(name: str, attributes: str) -> bool:
    style = _STYLE.search(attributes)
    return name in _UNSEEN_TAGS or bool(_HIDDEN.search(attributes) or (style and hides(style[2])))


def masked_inline(source: str, references: dict[str, Any]) -> str:
    """`source` with `UNSEEN` over its marks, addresses, images, and struck-out or hidden text."""
    if not _MAY_HOLD_MARKS.search(source):
        return source
    if source.count("<") + source.count("&") > _MAX_TAGS:
        middle = len(source) // 2
        cut = next((at for gap in "\n " if (at := source.find(gap, middle, middle * 3 // 2)) > 0), middle)
        return masked_inline(source[:cut], references) + masked_inline(source[cut:], references)
    # The parser would turn UNSEEN into a letter, and a word joiner is as invisible.
    source = NOTE_MARK.sub(lambda mark: UNSEEN * len(mark[0]), source).replace(UNSEEN, "\u2060")
    tokens = _PARSER.parseInline(source, references)[0].children or []
    steps: list[tuple[int, list[Token]]] = []
    for token in tokens:
        if token.type == "place":
            steps.append((token.meta["at"], []))
        elif steps:
            steps[-1][1].append(token)
    mask = _Mask(source)
    for (start, made), (end, _) in pairwise([*steps, (len(source), [])]):
        mask.step(start, end, made)
    return "".join(mask.seen)


class _Mask:
    def __init__(self, source: str) -> None:
        self.source = source.replace("\n", " ")  # As in the content of a code span.
        self.seen = [UNSEEN] * len(source)
        self.struck = 0
        self.hidden_by: list[str] = []
        self.shifted_from: int | None = None
        self.products: list[bool] = []

    def step(self, start: int, end: int, tokens: list[Token]) -> None:
        """Show what is seen of the tokens that one rule made of `source[start:end]`."""
        position = start
        for token in tokens:
            if token.tag == "s":
                self.struck += token.nesting
            elif token.type == "html_inline":
                self._tag(token.content, start)
            elif token.type.endswith("break"):
                self._show(start, " ")
            elif token.type == "em_open":  # The stars of 2*3*4 are no emphasis.
                around = self.source[start - 1 : start] + self.source[end : end + 1]
                self.products.append(len(around) == 2 and around.isalnum())
                self._show(start, token.markup * self.products[-1])
            elif token.type == "em_close":
                self._show(start, token.markup * self.products.pop())
            elif token.type in ("text", "text_special", "code_inline") and token.content:
                found = self.source.find(token.content, position, end)
                position = found if found >= 0 else position
                self._show(position, token.content[: end - position])
                position += len(token.content)

    def _show(self, start: int, text: str) -> None:
        if not self.struck and not self.hidden_by:
            self.seen[start : start + len(text)] = text.replace("\u2060", UNSEEN)

    def _tag(self, markup: str, start: int) -> None:
        if not (tag := _TAG.fullmatch(markup)):
            self._show(start, "" if markup.startswith("<!--") else markup)
            return
        is_closing, name, attributes = bool(tag[1]), tag[2].lower(), tag[3].strip(" /")
        is_void = name in ("img", "input", "br", "hr", "wbr")
        if self.hidden_by:
            if name == self.hidden_by[-1]:
                self.hidden_by[-1:] = [] if is_closing else [name, name]
        elif name not in _INLINE_TAGS | _BREAKING_TAGS | _UNSEEN_TAGS or (
            attributes and "=" not in attributes and attributes != "hidden"
        ):
            self._show(start, markup)  # "<name>" and "a <b and c> d" are prose.
        elif not is_closing and not is_void and is_unseen_tag(name, tag[3]):
            self.hidden_by = [name]
        elif name in _BREAKING_TAGS:
            self._show(start, "\n")
        elif name == "input" and re.search("checkbox|radio", attributes):
            self._show(start, f" {TICKED if 'checked' in attributes else UNTICKED} ")
        elif name in ("sup", "sub") and not is_closing:
            self.shifted_from = start
        elif name in ("sup", "sub") and self.shifted_from is not None:
            self._shift(name, self.shifted_from, start)
            self.shifted_from = None

    def _shift(self, name: str, start: int, end: int) -> None:
        before = "".join(self.seen[max(start - 30, 0) : start]).replace(UNSEEN, "")
        text = "".join(self.seen[start:end]).replace(UNSEEN, "")
        is_link = bool(re.search(r"\]\(|<a ", self.source[start:end]))
        words = raised(before, text, is_link) if name == "sup" else lowered(before, text)
        self.seen[start:end] = words.rjust(end - start, UNSEEN)
