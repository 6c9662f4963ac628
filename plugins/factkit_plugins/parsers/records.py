"""JSON Lines and CSV files, in which each record is a document or a table row."""

import re
from collections.abc import Iterator, Mapping
from itertools import chain, islice
from pathlib import Path
from typing import Any

from factkit import Evidence, FactkitError
from factkit.data import nfc
from factkit.files import UTF8, located, read_lines, read_records
from factkit.files.native import as_id, as_text, fold_keys
from factkit.files.tables import Table
from factkit_plugins.parsers.grid import Cell
from factkit_plugins.parsers.layout import Extract, Layout
from factkit_plugins.parsers.text import parse_text
from factkit_plugins.parsers.units import sentences
from factkit_plugins.readers.wikipedia import is_page, page_sentences

_TEXT_KEYS = ("text", "content", "contents", "body")
_KEYS = (*_TEXT_KEYS, "id", "title")
_SAMPLE_ROWS = 50


def read_json_records(path: Path, encoding: str = UTF8) -> Iterator[Evidence]:
    taken: set[str] = set()
    for position, (place, record) in enumerate(read_records(path, encoding), 1):
        with located(place):
            if is_page(record):
                yield from page_sentences(record, str(path))
            else:
                record = fold_keys(record, _KEYS)
                yield from sentences(_document(record, _document_id(path, record, position, taken)), path)


def read_table(path: Path, encoding: str = UTF8) -> Iterator[Evidence]:
    table = Table(
        read_lines(path, encoding), str(path), lambda key: key if key in _KEYS else None, _TEXT_KEYS
    )
    if not table.header:
        yield from sentences(_rows_as_document(row for _, row in table.rows()), path)
        return
    taken: set[str] = set()
    for position, (place, cells) in enumerate(table.records(exact=True), 1):
        with located(place):
            record = {"title": table.title} | cells
            yield from sentences(_document(record, _document_id(path, record, position, taken)), path)


def _rows_as_document(rows: Iterator[list[str]]) -> Layout:
    """With no column of text, the header is the first row of several cells, unless that is data."""
    sample = list(islice(rows, _SAMPLE_ROWS))
    above = next((i for i, row in enumerate(sample) if sum(bool(cell.strip()) for cell in row) > 1), 0)
    header = sample[above] if sample and not _is_data(sample[above]) else []
    extract = Extract()
    body = chain(sample[above + bool(header) :], rows)
    extract.add_table(
        [[Cell(name, True) for name in header], *([Cell(cell) for cell in row] for row in body)]
    )
    return extract.layout(" ".join(cell for row in sample[:above] for cell in row))


def _document(record: Mapping[str, Any], document_id: str) -> Layout:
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
