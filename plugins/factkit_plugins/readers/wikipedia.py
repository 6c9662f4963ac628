"""FEVER's Wikipedia dump."""

import re
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from pathlib import Path, PureWindowsPath
from typing import Any

from factkit import Evidence, FactkitError
from factkit.data import nfc
from factkit.files import UTF8, check_unpacked, decode_lines, located, parse_records, read_records
from factkit.files.native import as_id, as_text

_ESCAPES = {
    "-LRB-": "(",
    "-RRB-": ")",
    "-LSB-": "[",
    "-RSB-": "]",
    "-LCB-": "{",
    "-RCB-": "}",
    "-COLON-": ":",
}
_ESCAPE = re.compile("|".join(_ESCAPES))
_ESCAPE_OF = str.maketrans({character: escape for escape, character in _ESCAPES.items()} | {" ": "_"})


def unescape(text: str) -> str:
    return nfc(_ESCAPE.sub(lambda match: _ESCAPES[match[0]], text))


def title_of(page_id: str) -> str:
    return unescape(page_id.replace("_", " "))


def page_id_of(title: str) -> str:
    """Wikipedia capitalises a title's first letter, which a link need not."""
    return (title[:1].upper() + title[1:]).translate(_ESCAPE_OF)


def sentence_id(pair: object) -> str:
    match pair:
        case [str(page), int(line)]:
            return f"{as_id(page)}:{line}"
    raise FactkitError(f"a sentence is named by [page, line number], found {pair!r:.60}")


def is_page(record: Mapping[str, Any]) -> bool:
    return "id" in record and isinstance(record.get("lines"), str)


def page_sentences(record: Mapping[str, Any], source: str | None = None) -> Iterator[Evidence]:
    """`lines` has rows of number, sentence, then pairs of link text and link target, between tabs."""
    if not is_page(record):
        raise FactkitError("a Wikipedia page needs an 'id' and its 'lines' as text")
    page_id = as_id(record["id"])
    rows: dict[int, str] = {}
    number = None
    for row in as_text(record["lines"], "lines").split("\n"):
        first, tab, rest = row.partition("\t")
        if (
            first.isascii()
            and first.isdigit()
            and (tab or int(first) == (number or 0) + 1)
            and int(first) not in rows
        ):
            number = int(first)
            rows[number] = rest
        elif number is not None:
            rows[number] += " " + row  # A line break inside a sentence or link.
    title = title_of(page_id)
    for number, row in rows.items():
        text, *links = row.split("\t")
        if text.strip():
            targets = dict.fromkeys(page_id_of(target.strip()) for target in links[1::2] if target.strip())
            yield Evidence(unescape(text.strip()), title, f"{page_id}:{number}", source, links=tuple(targets))


def read_dump(path: Path, encoding: str = UTF8) -> Iterator[Evidence]:
    """One `wiki-*.jsonl` file, or the zip of them all."""
    read = _zipped_records if path.suffix.lower() == ".zip" else read_records
    for place, record in read(path, encoding):
        with located(place):
            yield from page_sentences(record)


def _zipped_records(path: Path, encoding: str) -> Iterator[tuple[str, dict[str, Any]]]:
    try:
        with zipfile.ZipFile(path) as archive:
            members = sorted(filter(_holds_pages, archive.infolist()), key=lambda member: member.filename)
            # zipfile reads no more of a member than its stated size.
            check_unpacked(sum(member.file_size for member in members), path.stat().st_size, str(path))
            for member in members:
                name = f"{path}/{member.filename}"
                with archive.open(member) as stream:
                    yield from parse_records(decode_lines(stream, name, encoding), name)
    except (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError) as error:
        # A RuntimeError is zipfile's word for a password or an unknown method of packing.
        raise FactkitError(f"cannot read {path}: {error}") from error


def _holds_pages(member: zipfile.ZipInfo) -> bool:
    """macOS adds a binary `._name` beside each file, and some zips from Windows have backslashes."""
    name = PureWindowsPath(member.filename).name
    return name.lower().endswith(".jsonl") and not name.startswith(".")
