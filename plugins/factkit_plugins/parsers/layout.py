"""What every format is reduced to, and how that becomes sentences with their context."""

import re
import textwrap
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import groupby, pairwise
from pathlib import Path

from factkit import Evidence
from factkit.data import nfc
from factkit.files.sentences import MAX_SENTENCE_CHARACTERS, sentence_spans

_HEADING_CHARACTERS = 80
_LEAD_IN_CHARACTERS = 200
_MAX_ROW_CHARACTERS = MAX_SENTENCE_CHARACTERS // 2
_CLOSED = re.compile(r"[.!?;,。][\"'’”)\]]*$")
_PLACEHOLDER_TITLE = re.compile(r"untitled.*|(word )?document ?\d*|.*\.(docx?|pdf|dvi|odt|tex)", re.I)


@dataclass(frozen=True, slots=True)
class Block:
    """A heading, paragraph, list item or table row: a span of its document's text."""

    start: int
    end: int
    heading: int = 0
    """A heading's level, from 1."""
    depth: int = 0
    """How many lists it stands in."""
    is_row: bool = False
    columns: str = ""
    """A row's column names, if its text cannot hold them."""


@dataclass
class Layout:
    text: str = ""
    blocks: list[Block] = field(default_factory=list)
    title: str = ""
    id: str | None = None
    """None for a whole file."""
    page_starts: Sequence[int] = ()
    masked: str | None = None
    """`text` with spaces over the markup that would mislead the sentence splitter."""
    plain: Callable[[str], str] = str
    """Takes the markup out of a heading or lead-in."""


class Extract:
    """Collects the text of a format whose file is not its text. A blank line parts the blocks."""

    def __init__(self) -> None:
        self._texts: list[str] = []
        self._blocks: list[Block] = []

    def add(self, text: str, heading: int = 0, depth: int = 0, is_row: bool = False) -> None:
        if text := one_line(nfc(text).replace("\xad", "")):
            start = self._blocks[-1].end + 2 if self._blocks else 0
            self._texts.append(text)
            self._blocks.append(Block(start, start + len(text), heading, depth, is_row))

    def add_row(self, header: Sequence[str], cells: Sequence[str], depth: int = 1) -> None:
        self.add(row_text(header, cells), depth=depth, is_row=True)

    def layout(self, title: str = "") -> Layout:
        return Layout("\n\n".join(self._texts), self._blocks, stated_title(title))


def stated_title(title: str) -> str:
    """The title in a file's properties, unless it is a placeholder that a program left there."""
    return "" if _PLACEHOLDER_TITLE.fullmatch(title.strip()) else title


def one_line(text: str) -> str:
    return " ".join(text.split())


def row_text(header: Sequence[str], cells: Sequence[str]) -> str:
    names = [*(one_line(name).rstrip(":") for name in header), *[""] * len(cells)]
    pairs = zip(names, map(one_line, cells), strict=False)
    parts = [f"{name}: {cell}" if name else cell for name, cell in pairs if cell]
    return "; ".join(part for part, _ in groupby(parts))  # A merged cell comes once for each column.


def sentences(document: Layout, path: Path) -> Iterator[Evidence]:
    name = str(path) if document.id is None else document.id
    for number, (start, end, title) in enumerate(_units(document, _file_title(path))):
        page = bisect_right(document.page_starts, start) or None
        yield Evidence(
            one_line(document.text[start:end]), title, f"{name}:{number}", str(path), start, end, page
        )


def _units(document: Layout, file_title: str) -> Iterator[tuple[int, int, str]]:
    text = document.masked or document.text

    def plain(start: int, end: int) -> str:
        return one_line(nfc(document.plain(text[start:end])))

    blocks = document.blocks
    title = one_line(nfc(document.title))
    if blocks and blocks[0].heading == 1 and sum(block.heading == 1 for block in blocks) == 1:
        title = title or plain(blocks[0].start, blocks[0].end)
    title = context = _shorten(title or file_title)
    lead_ins: dict[int, str] = {}
    bare_parents: dict[int, str] = {}
    for block, following in pairwise([*blocks, Block(0, 0, heading=1)]):
        if block.heading:
            heading = plain(block.start, block.end)
            lead_ins = {}
            is_empty = 0 < following.heading <= block.heading
            bare_parents = {level: name for level, name in bare_parents.items() if level < block.heading}
            context = _with_heading(title, bare_parents[max(bare_parents)]) if bare_parents else title
            context = context if is_empty else _with_heading(context, _shorten(heading))
            if following.heading > block.heading:
                # With no text of its own, "Gold plan" would otherwise be lost above its "Refunds".
                bare_parents[block.heading] = _shorten(heading)
            if not is_empty and len(heading) <= _HEADING_CHARACTERS:
                continue
            # No context will hold all its words, so it is a unit too.
        lead_ins = {depth: lead_in for depth, lead_in in lead_ins.items() if depth < block.depth}
        lead_in = " ".join([*lead_ins.values(), _shorten(block.columns, _LEAD_IN_CHARACTERS)]).strip()
        full_context = f"{context.rstrip('.')}. {_ending(lead_in)}" if lead_in else context
        spans = _spans(text, block)
        for position, (start, end) in enumerate(spans):
            # A lead-in runs on into an item's first sentence. A long one would swamp the others.
            yield start, end, context if position and len(lead_in) > _HEADING_CHARACTERS else full_context
        if spans and following.depth > block.depth and not _CLOSED.search(last := plain(*spans[-1])):
            lead_ins[block.depth] = last.rstrip(":") + ":"


def _spans(text: str, block: Block) -> list[tuple[int, int]]:
    body = text[block.start : block.end]
    if block.is_row and len(nfc(one_line(body))) <= _MAX_ROW_CHARACTERS:
        spans = [(len(body) - len(body.lstrip()), len(body.rstrip()))]
    else:
        spans = sentence_spans(body)
    return [(block.start + a, block.start + b) for a, b in spans if any(map(str.isalnum, body[a:b]))]


def _with_heading(title: str, heading: str) -> str:
    heading = heading.rstrip(".:")
    is_repeat = not heading or title.casefold().startswith(heading.casefold() + " ")
    return title if is_repeat or heading.casefold() == title.casefold() else f"{title}: {heading}"


def _shorten(text: str, width: int = _HEADING_CHARACTERS) -> str:
    return text if len(text) <= width else textwrap.wrap(text[: width + 1], width - 1)[0] + "…"


def _ending(lead_in: str) -> str:
    """A lead-in's last words are the ones that its items complete."""
    return _shorten(lead_in[::-1], _LEAD_IN_CHARACTERS)[::-1]


def _file_title(path: Path) -> str:
    """ "refund_policy.md" gives "Refund policy", and "Apache-2.0" keeps its version."""
    stem = re.sub(r"(?<=.)\.[a-z]\w*(\.gz)?$", "", path.name, flags=re.IGNORECASE)
    words = one_line(re.sub(r"_|(?<!\d)-|-(?!\d)", " ", nfc(stem)))
    return words[:1].upper() + words[1:]
