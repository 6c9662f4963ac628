"""Claims from a file or standard input, and passages cut into claims."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.token import Token

from factkit.data import nfc
from factkit.errors import FactkitError
from factkit.files import located, parse_records, read_lines, read_records, read_rows
from factkit.native import claim_of, id_of
from factkit.sentences import sentence_spans

_Records = Iterable[tuple[str, dict[str, Any]]]
_Rows = list[tuple[str, list[str]]]
_DELIMITERS = {".csv": ",;\t", ".tsv": "\t"}
_JSON_SUFFIXES = (".jsonl", ".ndjson", ".json")
_JSON_START = re.compile(r"\s*(\{|\[\s*(\{|$))")
_ROWS_ABOVE_HEADER = 10

# Tags and indented lines stay text: in an answer they are seldom HTML or code.
_MARKDOWN = MarkdownIt("commonmark", {"html": False, "maxNesting": 100}).enable("table").disable("code")
_BULLET = re.compile(r"^([ \t]*)[•◦▪‣][ \t]*", re.MULTILINE)
_BOLD_HEADING = re.compile(r"\*\*[^*\s]+( [^*\s]+){0,2}(?<![.!?:])\*\*")
_ANNOUNCEMENT = re.compile(r"here(['’]s| is| are)\b.*:", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Claim:
    id: str
    text: str


def read_claims(path: Path) -> list[Claim]:
    """The claims of a CSV, TSV, JSON or JSON Lines file. Any other file is text with one claim a line."""
    if (records := _records(path)) is None:
        return claims_from_lines(read_lines(path), str(path))
    return _claims(records, str(path))


def claims_from_lines(lines: Iterable[str], name: str) -> list[Claim]:
    """One claim a line, or JSON if that is how the lines start. `name` stands for them in errors."""
    lines = [line.removeprefix("\ufeff") for line in lines]
    if _JSON_START.match(next(filter(str.strip, lines), "")):
        return _claims(parse_records(lines, name), name)
    numbered = ((number, line) for number, line in enumerate(lines, 1) if line.strip())
    return _claims(((f"{name}, line {number}", {"claim": line}) for number, line in numbered), name)


def read_passages(path: Path) -> list[Claim]:
    """As `read_claims`, except that the whole of a text or Markdown file is one passage."""
    if (records := _records(path)) is None:
        text = "".join(read_lines(path))
        records = [(str(path), {"claim": text})] if text.strip() else []
    return _claims(records, str(path))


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
            claims.append(Claim(id_of(record, position), claim_of(record).strip()))
    if not claims:
        raise FactkitError(f"no claims in {name}")
    return claims


def _records(path: Path) -> _Records | None:
    suffix = Path(path.name.lower().removesuffix(".gz")).suffix
    if suffix in _DELIMITERS:
        return _table_records(path, _DELIMITERS[suffix])
    return read_records(path) if suffix in _JSON_SUFFIXES else None


def _table_records(path: Path, delimiters: str) -> Iterator[tuple[str, dict[str, Any]]]:
    lines = [line for line in read_lines(path) if line.strip()]
    for line in lines[:_ROWS_ABOVE_HEADER]:
        for delimiter in delimiters:
            if delimiter in line and any(map(_is_claim_header, line.split(delimiter))):
                return _named_columns(_rows(path, delimiter), delimiter)
    return _single_column(path, delimiters)


def _is_claim_header(cell: str) -> bool:
    return cell.strip(' "\r\n\t').casefold() in ("claim", "claims")


def _rows(path: Path, delimiter: str) -> _Rows:
    try:
        return list(read_rows(path, delimiter))
    except FactkitError:
        if delimiter != "\t":
            raise
        # Many programs write tab-separated files without quoting, and a claim may open with a quotation.
        return list(read_rows(path, delimiter, quoted=False))


def _named_columns(rows: _Rows, delimiter: str) -> Iterator[tuple[str, dict[str, Any]]]:
    headers = [i for i, (_, row) in enumerate(rows[:_ROWS_ABOVE_HEADER]) if any(map(_is_claim_header, row))]
    if not headers:
        raise FactkitError(f"{rows[0][0]}: no column is headed 'claim'")
    # The fullest, since the title above the header may itself be "Claims".
    header = max(headers, key=lambda i: sum(map(bool, rows[i][1])))
    names = ["claim" if _is_claim_header(cell) else cell.strip().casefold() for cell in rows[header][1]]
    for place, row in rows[header + 1 :]:
        if any(map(str.strip, row[len(names) :])):
            raise FactkitError(
                f"{place}: {len(row)} cells under {len(names)} headers; "
                f"put double quotes around a claim that holds {delimiter!r}"
            )
        yield place, {"claim": ""} | dict(zip(names, map(str.strip, row), strict=False))


def _single_column(path: Path, delimiters: str) -> Iterator[tuple[str, dict[str, Any]]]:
    # With one column there is nothing to separate, so a comma that a space follows is the claim's own.
    first_line = next(filter(str.strip, read_lines(path)), "")
    unquoted = re.sub(r'"[^"]*("|$)', '""', first_line.strip())
    delimiter = next((mark for mark in delimiters if re.search(rf"{mark}(?! |\d{{3}}\b)", unquoted)), None)
    rows = _rows(path, delimiter or "\t")
    headers = [i for i, (_, row) in enumerate(rows[:_ROWS_ABOVE_HEADER]) if _is_claim_header(row[0])]
    for place, row in rows[headers[-1] + 1 if headers else 0 :]:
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
