"""Masking Markdown's inline marks, so that what a reader sees keeps its offsets."""

import re
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from factkit_plugins.parsers.boxes import TICKED, UNTICKED
from factkit_plugins.parsers.wording import UNSEEN, lowered, raised

NOTE_MARK = re.compile(r"\[\^([^\]\s]{1,50})\]")
_MAY_HOLD_MARKS = re.compile(r"[*_`~\[<&\\]")
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*)([^<>]*)>")
_HIDING = re.compile(r"\shidden\b(?![-\"'])|display\s*:\s*none|visibility\s*:\s*hidden|line-through", re.I)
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


_PARSER = MarkdownIt("commonmark").enable("strikethrough").disable(["text_join", "fragments_join"])
_PARSER.inline.ruler.before("text", "place", _note_place)


def masked_inline(source: str, references: dict[str, Any]) -> str:
    """`source` with `UNSEEN` over its marks, addresses, images, and struck-out or hidden text."""
    if not _MAY_HOLD_MARKS.search(source):
        return source
    source = NOTE_MARK.sub(lambda mark: UNSEEN * len(mark[0]), source)
    # The parser would turn UNSEEN into a letter, and a word joiner is as invisible.
    tokens = _PARSER.parseInline(source.replace(UNSEEN, "\u2060"), references)[0].children or []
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
        self.source = source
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
                self.hidden_by = self.hidden_by[:-1] if is_closing else [*self.hidden_by, name]
        elif name not in _INLINE_TAGS | _BREAKING_TAGS | _UNSEEN_TAGS or (
            attributes and "=" not in attributes and attributes != "hidden"
        ):
            self._show(start, markup)  # "<name>" and "a <b and c> d" are prose.
        elif not is_closing and not is_void and (name in _UNSEEN_TAGS or _HIDING.search(tag[3])):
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
