"""JSON Lines and CSV files, in which each record is a document or a table row."""

import csv
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from factkit import Evidence, FactkitError
from factkit.data import nfc
from factkit.files import located, read_lines, read_records, read_rows
from factkit.native import as_id, as_text
from factkit_plugins.readers.documents.document import Document, Extract, row_text, sentences
from factkit_plugins.readers.documents.text import parse_text
from factkit_plugins.readers.wikipedia import is_page, page_sentences

_TEXT_KEYS = ("text", "content", "contents", "body")
_SAMPLE_ROWS = 50


def read_json_records(path: Path) -> Iterator[Evidence]:
    taken: set[str] = set()
    for position, (place, record) in enumerate(read_records(path), 1):
        with located(place):
            if is_page(record):
                yield from page_sentences(record)
            else:
                yield from sentences(_document(record, _document_id(path, record, position, taken)), path)


def read_table(path: Path, delimiters: str) -> Iterator[Evidence]:
    rows = _rows(path, delimiters)
    sample = list(islice(rows, _SAMPLE_ROWS))
    if not sample:
        return
    filled = [sum(bool(cell.strip()) for cell in row) for _, row in sample]
    above = next((i for i, count in enumerate(filled) if count > 1), 0)
    title = " ".join(row_text([], row) for _, row in sample[:above])
    header = sample[above][1]
    keys = [name.strip().casefold() for name in header]
    if not set(keys) & set(_TEXT_KEYS) and _is_data(header):
        header, keys, above = [], [], above - 1
    body = chain(sample[above + 1 :], rows)
    if not set(keys) & set(_TEXT_KEYS):
        extract = Extract()
        for _, row in body:
            extract.add_row(header, row)
        yield from sentences(extract.document(title), path)
        return
    taken: set[str] = set()
    for position, (place, row) in enumerate(body, 1):
        with located(place):
            if any(map(str.strip, row[len(keys) :])):
                raise FactkitError(
                    f"{len(row)} cells under {len(keys)} headers; put the text in double quotes"
                )
            record = {"title": title} | dict(zip(keys, chain(row, [""] * len(keys)), strict=False))
            yield from sentences(_document(record, _document_id(path, record, position, taken)), path)


def _document(record: Mapping[str, Any], document_id: str) -> Document:
    key = next((key for key in _TEXT_KEYS if key in record), None)
    if key is None:
        raise FactkitError(f"no 'text'; the keys are: {', '.join(record) or 'none'}")
    text = "" if record[key] is None else record[key]
    as_text(text, key)  # Only to check it: offsets count the text as written.
    document = parse_text(text)
    document.id = document_id
    document.title = str(record.get("title") or "")
    as_text(document.title, "title")
    return document


def _document_id(path: Path, record: Mapping[str, Any], position: int, taken: set[str]) -> str:
    """The path keeps apart the records of two files, and the position two records with one id."""
    name = str(position) if record.get("id") in (None, "") else as_id(record["id"])
    while nfc(name) in taken:
        name += f"#{position}"
    taken.add(nfc(name))
    return f"{path}#{name}"


def _is_data(first_row: list[str]) -> bool:
    """Column names are not sentences, and the first of them is not a number."""
    has_sentence = any(len(cell.split()) > 2 and cell.rstrip().endswith(".") for cell in first_row)
    return has_sentence or bool(re.fullmatch(r"[\d.,/-]+", first_row[0].strip()))


def _rows(path: Path, delimiters: str) -> Iterator[tuple[str, list[str]]]:
    # Cut short, so that the sample stays within the csv module's default limit for one field.
    lines = [line[:2000] for line in islice(filter(str.strip, read_lines(path)), _SAMPLE_ROWS)]
    delimiter = max(delimiters, key=lambda delimiter: _regularity(lines, delimiter))
    if delimiter == "\t" or not _regularity(lines, delimiter)[0]:
        # Tabs need no quoting, and in a single column every comma is part of the text.
        is_quoted = not any(re.search(r'(^|\t)"[^"\t]*"[^"\t\r\n]', line) for line in lines)
        return read_rows(path, "\t", is_quoted)
    return read_rows(path, delimiter)


def _regularity(lines: list[str], delimiter: str) -> tuple[int, int]:
    """How many rows this delimiter makes as wide as the header, and that width."""
    widths = [len(row) for row in islice(csv.reader(lines, delimiter=delimiter), _SAMPLE_ROWS)]
    if not widths or lines[0].strip().strip('"').casefold() in _TEXT_KEYS:
        return 0, 0
    width = next((width for width in widths[:3] if width > 1), None)
    if width is None or (widths[0] == 1 and widths.count(width) <= len(widths) / 2):
        return 0, 0
    return Counter(widths)[width], width
