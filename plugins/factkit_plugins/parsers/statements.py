"""JSON as statements, such as "hours, Monday: 9-17" or "attributes, outdoor seating? No.", with offsets."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from factkit import Evidence
from factkit.files.sentences import MAX_SENTENCE_CHARACTERS, sentence_spans
from factkit_plugins.parsers.units import with_heading
from factkit_plugins.parsers.wording import clean, labelled

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|[\[\]{}]|[^\s,:\[\]{}"\ufeff]+')
_CHARACTER = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\?.", re.DOTALL)
_WORD_BREAK = re.compile(r"_+|(?<=[a-z])(?=[A-Z][a-z]{2})|(?<=[a-z]{3})(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_WORDS = {"true": "yes", "false": "no", "null": "unknown"}
_NAME_KEYS = ("name", "title")
_LABEL_CHARACTERS = 200
_ROW_CHARACTERS = 300
_ITEMS_PER_UNIT = 12


@dataclass(slots=True)
class _Value:
    start: int
    end: int
    kind: str
    """`{`, `[`, `"`, or empty for a number, truth value or null."""
    text: str = ""
    key: str = ""
    key_start: int | None = None
    members: list["_Value"] = field(default_factory=list)


def json_statements(source: str, title: str = "", is_record: bool = False) -> Iterator[Evidence]:
    """The units of `source`, which is valid JSON within the limit on nesting. A record is one of many."""
    tokens = _TOKEN.finditer(source)
    root = _value(next(tokens), tokens)
    if is_record and (row := _row(root)) is not None:
        return iter([Evidence(row, title, start=root.start, end=root.end)])
    return _statements(source, root, with_heading(title, _name(root) or _first_field(root) * is_record), "")


def _value(token: re.Match[str], tokens: Iterator[re.Match[str]]) -> _Value:
    """The standard decoder keeps no offsets, so the text that it accepted is walked again."""
    if token[0][0] == '"':
        text = json.loads(token[0]).encode(errors="replace").decode()
        return _Value(token.start(), token.end(), '"', text)
    if token[0] not in ("{", "["):
        return _Value(token.start(), token.end(), "", _WORDS.get(token[0], token[0]))
    value = _Value(token.start(), 0, token[0])
    while (token := next(tokens))[0] not in ("}", "]"):
        member = _value(token, tokens)
        if value.kind == "{":
            key, member = member, _value(next(tokens), tokens)
            member.key, member.key_start = _in_words(key.text), key.start
        value.members.append(member)
    value.end = token.end()
    return value


def _in_words(key: str) -> str:
    """ "OutdoorSeating" and "outdoor_seating" give "outdoor seating"; "WiFi" and "New York" stay."""
    words = _WORD_BREAK.sub(" ", key).split()
    is_joined = len(words) > 1 and " " not in key
    return clean(" ".join(word.lower() if is_joined and word.istitle() else word for word in words))


def _name(value: _Value) -> str:
    names = (
        member.text for member in value.members if member.key.lower() in _NAME_KEYS and member.kind == '"'
    )
    return clean(next(names, ""))[:_LABEL_CHARACTERS]


def _first_field(value: _Value) -> str:
    """What tells a record from the others, if it has no name."""
    fields = (member for member in value.members if member.kind in ('"', "") and 0 < len(member.text) <= 40)
    return next((f"{member.key} {clean(member.text)}" for member in fields), "")


def _statements(source: str, value: _Value, title: str, label: str) -> Iterator[Evidence]:
    start = value.start if value.key_start is None else value.key_start
    if (said := _short(value)) is not None:
        if said or label:
            yield Evidence(labelled(label, said or "none"), title, start=start, end=value.end)
    elif value.kind == "{":
        for member in value.members:
            path = ", ".join(filter(None, [label, member.key]))[-_LABEL_CHARACTERS:]
            yield from _statements(source, member, title, path)
    elif value.kind == "[" and all(not item.members and len(item.text) <= 60 for item in value.members):
        for first in range(0, len(value.members), _ITEMS_PER_UNIT):
            items = value.members[first : first + _ITEMS_PER_UNIT]
            words = ", ".join(clean(item.text) or "none" for item in items)
            yield Evidence(labelled(label, words), title, start=items[0].start, end=items[-1].end)
    elif value.kind == "[":
        for number, item in enumerate(value.members, 1):
            if (row := _row(item)) is not None:
                yield Evidence(row, with_heading(title, label), start=item.start, end=item.end)
            elif item.members:
                name = labelled(label, name) if (name := _name(item)) else f"{label or 'item'} {number}"
                yield from _statements(source, item, with_heading(title, name), "")
            else:
                yield from _statements(source, item, with_heading(title, label), "")
    else:
        yield from _sentences(source, value, title, label)


def _short(value: _Value) -> str | None:
    """The words for a value that fits one unit: a scalar, one sentence, or a short list of scalars."""
    if value.kind == "{":
        return None if value.members else ""
    if value.kind == "[":
        is_flat = not any(item.kind in ("{", "[") for item in value.members)
        is_short = value.end - value.start <= _ROW_CHARACTERS
        return ", ".join(clean(item.text) for item in value.members) if is_flat and is_short else None
    if len(value.text) > MAX_SENTENCE_CHARACTERS:
        return None
    is_one = len(value.text) <= 60 or len(sentence_spans(value.text)) <= 1
    return clean(value.text) if is_one else None


def _row(value: _Value) -> str | None:
    """A small flat object in a list is a table's row, whose values mean something only together."""
    if value.kind != "{" or not value.members or any(member.kind in ("{", "[") for member in value.members):
        return None
    row = "; ".join(labelled(member.key, clean(member.text) or "none") for member in value.members)
    return row if len(row) <= _ROW_CHARACTERS else None


def _sentences(source: str, value: _Value, title: str, label: str) -> Iterator[Evidence]:
    """The label opens the first sentence. A nested one goes in the title, since it says whose text it is."""
    if label != value.key:
        title, label = with_heading(title, label), ""
    places = [*(found.start() for found in _CHARACTER.finditer(source, value.start + 1, value.end))]
    for start, end in sentence_spans(value.text):
        if any(map(str.isalnum, sentence := clean(value.text[start:end]))):
            first, after = (places[start], places[end]) if value.kind else (value.start, value.end)
            yield Evidence(labelled(label, sentence), title, start=first, end=after)
            label = ""
