"""Reading users' text files with errors that name file and line, and writing files whole or not at all."""

import csv
import gzip
import io
import json
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import IO, Any

from factkit.errors import FactkitError

MAX_LINE_CHARACTERS = 32_000_000


@contextmanager
def located(place: str) -> Iterator[None]:
    """Put `place`, such as `claims.jsonl, line 7`, in front of any FactkitError raised inside."""
    try:
        yield
    except FactkitError as error:
        raise FactkitError(f"{place}: {error}") from error


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a UTF-8 file, which may be gzipped, with their line ends as written."""
    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as stream:
            yield from decode_lines(stream, str(path))
    except (OSError, EOFError, zlib.error) as error:
        raise FactkitError(f"cannot read {path}: {getattr(error, 'strerror', None) or error}") from error


def decode_lines(stream: IO[bytes] | gzip.GzipFile, name: str) -> Iterator[str]:
    # Bad bytes pass the decoder as surrogates, so that the error can name their line.
    text = io.TextIOWrapper(stream, encoding="utf-8-sig", errors="surrogateescape", newline="")
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
        if len(line) > MAX_LINE_CHARACTERS:
            raise FactkitError(f"{name}, line {number}: longer than {MAX_LINE_CHARACTERS:,} characters")
        try:
            line.encode()
        except UnicodeEncodeError:
            raise FactkitError(f"{name}, line {number}: not UTF-8 text; save the file as UTF-8") from None
        yield line


def read_records(path: Path) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of a JSON Lines file or a JSON array, with its place for `located`."""
    return parse_records(read_lines(path), str(path))


def parse_records(lines: Iterable[str], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    for place, value in _json_values(iter(lines), name):
        if not isinstance(value, dict):
            raise FactkitError(f"{place}: expected a JSON object, found {json.dumps(value)[:40]}")
        yield place, value


def _json_values(lines: Iterator[str], name: str) -> Iterator[tuple[str, Any]]:
    is_first = True
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        if is_first and line.lstrip().startswith("["):
            for position, value in enumerate(_parse("".join(chain([line], lines)), name, number), 1):
                yield f"{name}, item {position}", value
            return
        is_first = False
        yield f"{name}, line {number}", _parse(line.rstrip(), name, number)


def _parse(text: str, name: str, first_line: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        line = first_line + error.lineno - 1
        raise FactkitError(
            f"{name}, line {line}: not valid JSON ({error.msg}, column {error.colno})"
        ) from error
    except (RecursionError, ValueError) as error:
        raise FactkitError(
            f"{name}, line {first_line}: JSON too deep or a number too long to read"
        ) from error


def read_rows(path: Path, delimiter: str = ",", quoted: bool = True) -> Iterator[tuple[str, list[str]]]:
    """Each row of a delimited file that is not blank, with its place for `located`."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    rows = csv.reader(read_lines(path), delimiter=delimiter, quotechar='"' if quoted else None, strict=True)
    line = 1
    try:
        for row in rows:
            if any(cell.strip() for cell in row):
                yield f"{path}, line {line}", row
            line = rows.line_num + 1
    except csv.Error as error:
        raise FactkitError(f"{path}, line {line}: broken quoting ({error})") from error


def read_json(path: Path) -> Any:
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise FactkitError(f"cannot read {path}: {error.strerror}") from error
    except UnicodeDecodeError as error:
        raise FactkitError(f"{path}: not UTF-8 text; save the file as UTF-8") from error
    return _parse(text, str(path), 1)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A temporary path that becomes `path` once the block succeeds."""
    partial = path.with_name(path.name + ".partial")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, value: object) -> None:
    with replacing(path) as partial:
        partial.write_text(json.dumps(value, indent=2, ensure_ascii=False) + "\n", encoding="utf-8")
