"""Parsing JSON Lines and JSON within limits, so that every value and every error has its line."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import chain
from typing import Any

from factkit.errors import FactkitError

MAX_JSON_CHARACTERS = 256_000_000
MAX_NESTING = 100
_NOT_SPACE = re.compile(r"\S")
_TABLE_NAME = re.compile(r"\.[ct]sv(\.gz)?$", re.IGNORECASE)


def parse_records(lines: Iterable[str], name: str) -> Iterator[tuple[str, dict[str, Any]]]:
    """Each object of JSON Lines or a JSON array, with its place. `name` stands for the lines in errors."""
    for place, value in _values(iter(lines), name):
        if not isinstance(value, dict):
            raise FactkitError(f"{place}: expected a JSON object, found {json.dumps(value)[:40]}")
        yield place, value


def parse_json(lines: Iterable[str], name: str) -> Any:
    text = _joined(lines, name)
    with _errors(name, 1):
        return _shallow(_DECODER.decode(text))


def _values(lines: Iterator[str], name: str) -> Iterator[tuple[str, Any]]:
    is_first = True
    for number, line in enumerate(lines, 1):
        line = line.removeprefix("\ufeff").rstrip()  # Files that were joined keep their byte-order marks.
        if not line:
            continue
        if is_first and (line.lstrip()[0] == "[" or line.lstrip() == "{"):
            yield from _spread_values(_joined(chain([line], lines), name), name, number)
            return
        if is_first and line.lstrip()[0] != "{" and _TABLE_NAME.search(name):
            raise FactkitError(
                f"{name}, line {number}: a table, not JSON; use --reader csv, or in a config reader: 'csv'"
            )
        is_first = False
        with _errors(name, number):
            value = _shallow(_DECODER.decode(line))
        yield f"{name}, line {number}", value


def _spread_values(text: str, name: str, first_line: int) -> Iterator[tuple[str, Any]]:
    """An array's items, or indented objects in a row. They are decoded one by one to learn their lines."""

    def skip(position: int) -> int:
        return found.start() if (found := _NOT_SPACE.search(text, position)) else len(text)

    is_array = text[skip(0)] == "["
    start, counted, line, item = skip(skip(0) + is_array), 0, first_line, 0
    while text[start : start + 1] != ("]" if is_array else ""):
        line, counted, item = line + text.count("\n", counted, start), start, item + 1
        with _errors(name, line, first_line):
            value, end = _DECODER.raw_decode(text, start)
            _shallow(value)
            start = skip(end)
            if text.startswith(",", start):
                start = skip(start + 1)
            elif is_array and not text.startswith("]", start):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, start)
        yield f"{name}, line {line}, item {item}", value
    if (end := skip(start + 1)) < len(text):
        with _errors(name, first_line):
            raise json.JSONDecodeError("Extra data", text, end)


def _joined(lines: Iterable[str], name: str) -> str:
    kept, length = [], 0
    for line in lines:
        if (length := length + len(line)) > MAX_JSON_CHARACTERS:
            raise FactkitError(f"{name}: over {MAX_JSON_CHARACTERS:,} characters of JSON; use JSON Lines")
        kept.append(line.rstrip("\r\n"))
    return "\n".join(kept)


def _without_repeated_keys(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(record := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise FactkitError(f"the key {key!r} appears twice")
    return record


_DECODER = json.JSONDecoder(object_pairs_hook=_without_repeated_keys)


def _shallow(value: Any) -> Any:
    level = [value]
    for _ in range(MAX_NESTING + 1):
        if not (nested := [item for item in level if isinstance(item, (dict, list))]):
            return value
        level = [child for item in nested for child in (item.values() if isinstance(item, dict) else item)]
    raise RecursionError  # As the decoder does, at a depth that differs between versions of Python.


@contextmanager
def _errors(name: str, line: int, first_line: int | None = None) -> Iterator[None]:
    """`line` is where the value starts, and `first_line` where the decoded text does, if that is earlier."""
    try:
        yield
    except json.JSONDecodeError as error:
        line = (first_line or line) + error.lineno - 1
        raise FactkitError(
            f"{name}, line {line}: not valid JSON ({error.msg}, column {error.colno})"
        ) from error
    except RecursionError:
        raise FactkitError(f"{name}, line {line}: JSON too deep; the limit is {MAX_NESTING} levels") from None
    except ValueError as error:
        raise FactkitError(f"{name}, line {line}: a number too long to read") from error
    except FactkitError as error:
        raise FactkitError(f"{name}, line {line}: {error}") from error
