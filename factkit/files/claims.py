"""Claims from a file or standard input, and passages cut into claims."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from factkit.data import nfc
from factkit.errors import FactkitError
from factkit.files.native import claim_of, fold_keys, id_of
from factkit.files.sentences import sentence_spans
from factkit.files.tables import Table
from factkit.files.text import (
    TABLE_SUFFIXES,
    UTF8,
    decode_lines,
    located,
    parse_records,
    read_lines,
    suffix_of,
)

_Records = Iterable[tuple[str, dict[str, Any]]]
_COLUMNS = {"claim": "claim", "claims": "claim", "id": "id", "claimid": "claimid"}
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_JSON_START = re.compile(r"\s*(\{|\[\s*(\{|$))")
_HEADER = re.compile(r'(?=.*[,;\t])([^.]*[,;\t])?"?claims?"?([,;\t]\S.*)?', re.IGNORECASE)

# Tags and indented lines stay text: in an answer they are seldom HTML or code.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table").disable("code")
_BULLET = re.compile(r"^([ \t]*)[•◦▪‣][ \t]*", re.MULTILINE)
_BOLD_HEADING = re.compile(r"\*\*[^*\s]+( [^*\s]+){0,2}(?<![.!?:])\*\*")
_ANNOUNCEMENT = re.compile(r"here(['’]s| is| are)\b.*:", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Claim:
    id: str
    text: str


def read_claims(path: Path, encoding: str = UTF8) -> list[Claim]:
    """The claims of a CSV, TSV, JSON or JSON Lines file. Any other file is text with one claim a line."""
    return claims_from_lines(read_lines(path, encoding), str(path))


def read_passages(path: Path, encoding: str = UTF8) -> list[Claim]:
    """As `read_claims`, except that the whole of a text or Markdown file is one passage."""
    return claims_from_lines(read_lines(path, encoding), str(path), as_passage=True)


def read_stream(stream: IO[bytes], as_passage: bool = False, encoding: str = UTF8) -> list[Claim]:
    """As `read_claims` or `read_passages`, for standard input."""
    name = "standard input"
    return claims_from_lines(decode_lines(stream, name, encoding), name, as_passage)


def claims_from_lines(lines: Iterable[str], name: str, as_passage: bool = False) -> list[Claim]:
    """The format is the one that `name` ends in, or else JSON or a table if that is how the lines start."""
    lines = [line.removeprefix("\ufeff") for line in lines]
    first, suffix = next(filter(str.strip, lines), ""), suffix_of(name)
    records: _Records
    if suffix in _JSON_SUFFIXES or _JSON_START.match(first):
        records = parse_records(lines, name)
    elif suffix in TABLE_SUFFIXES or _HEADER.fullmatch(first.strip()):
        records = _table_records(lines, name)
    elif as_passage:
        records = [(name, {"claim": "".join(lines)})] if first else []
    else:
        records = ((f"{name}, line {n}", {"claim": line}) for n, line in enumerate(lines, 1) if line.strip())
    return _claims(records, name)


def split_claims(claims: Iterable[Claim]) -> list[Claim]:
    """One claim a sentence, without Markdown's marks. The sentences of claim 1 are 1.1, 1.2 and so on."""
    return [
        Claim(f"{claim.id}.{number}", sentence)
        for claim in claims
        for number, sentence in enumerate(_statements(claim.text) or [claim.text], 1)
    ]


def _claims(records: _Records, name: str) -> list[Claim]:
    claims = []
    for position, (place, record) in enumerate(records, 1):
        with located(place):
            record = fold_keys(record)
            claims.append(Claim(id_of(record, position), claim_of(record).strip()))
    if not claims:
        raise FactkitError(f"no claims in {name}")
    return claims


def _table_records(lines: list[str], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    table = Table(lines, name, _COLUMNS.get, ["claim"])
    if table.header:
        yield from ((place, {"id": cells.get("claimid")} | cells) for place, cells in table.records())
        return
    for place, row in table.rows():
        if len(cells := [cell for cell in row if cell.strip()]) > 1:
            raise FactkitError(f"{place}: no column is headed 'claim'; found: {', '.join(cells):.200}")
        yield place, {"claim": cells[0]}


def _statements(passage: str) -> list[str]:
    statements: list[str] = []
    lead_ins: dict[int, str] = {}
    for depth, text in _blocks(nfc(passage)):
        sentences = [text[start:end] for start, end in sentence_spans(text)]
        sentences = [sentence for sentence in sentences if any(map(str.isalnum, sentence))]
        lead_ins = {level: lead_in for level, lead_in in lead_ins.items() if level < depth}
        if not sentences:
            continue
        lead_in = lead_ins.get(depth - 1)
        # "gift cards" claims nothing without "Refunds are not given for:".
        if lead_in and (text[0].islower() or len(text.split()) <= 3 or not re.search(r"[.!?]\W*$", text)):
            sentences[0] = f"{lead_in} {sentences[0]}"
        if lead_in and statements[-1:] == [lead_in] and _needs_items(lead_in, sentences[0]):
            statements.pop()
        if _ANNOUNCEMENT.fullmatch(sentences[-1]):
            sentences.pop()
        elif sentences[-1].endswith(":"):
            lead_ins[depth] = sentences[-1]
        statements += sentences
    return statements


def _needs_items(lead_in: str, first_item: str) -> bool:
    """Whether a lead-in is no claim alone: its items complete it, or it is a label such as "Refunds:"."""
    return first_item.startswith(lead_in) or len(lead_in.split()) <= 3


def _blocks(passage: str) -> Iterator[tuple[int, str]]:
    """The plain text of each paragraph and table row, with its depth in lists; no headings or code."""
    depth = 0
    header: list[str] = []
    cells: list[str] = []
    for previous, token in pairwise(_MARKDOWN.parse(_BULLET.sub(r"\1- ", passage))):
        if token.type.startswith("list_item"):
            depth += token.nesting
        elif token.type == "inline" and previous.tag in ("th", "td"):
            cells.append(_plain(token.children or []))
        elif token.type == "inline" and previous.tag == "p":
            first_line, _, rest = token.content.partition("\n")
            is_heading = not depth and _BOLD_HEADING.fullmatch(first_line.strip()) and not rest[:1].islower()
            inline = _MARKDOWN.parseInline(rest)[0] if is_heading else token
            yield depth, _plain(inline.children or [])
        elif token.type == "thead_close":
            header, cells = cells, []
        elif token.type == "tr_close" and previous.tag == "td":
            pairs = zip(header, cells, strict=True)
            yield depth, "; ".join(f"{name}: {cell}" if name else cell for name, cell in pairs if cell)
            cells = []


def _plain(tokens: Sequence[Token]) -> str:
    text = ""
    is_product = False
    for token, following in pairwise(chain(tokens, [Token("text", "", 0)])):
        if token.type == "em_open":  # The stars of 2*3*4 are no emphasis.
            is_product = text[-1:].isalnum() and following.content[:1].isalnum()
        if token.type in ("text", "code_inline"):
            text += token.content
        elif token.type in ("softbreak", "hardbreak"):
            text += " "
        elif token.tag == "em" and is_product:
            text += token.markup
    return " ".join(text.split())
