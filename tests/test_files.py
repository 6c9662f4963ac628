"""The native format, as people save it and as they get it wrong."""

import gzip
import json
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from factkit import Evidence, Example, FactkitError, Reader, Task
from factkit.native import parse_example

RECORDS = [
    {"id": "7", "claim": "Zoë sings.", "label": "NOT ENOUGH INFO", "evidence": ["She\u2028hums."]},
    {
        "claim": "b",
        "label": "SUPPORTS",
        "evidence": [{"text": "c", "title": "d", "id": "9"}],
        "gold": [["9"]],
    },
]
CLEAN = "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in RECORDS)
EXPECTED = [
    Example("7", "Zoë sings.", (Evidence("She\u2028hums.", id="0"),), "NOT ENOUGH INFO"),
    Example("2", "b", (Evidence("c", "d", "9"),), "SUPPORTS", (("9",),)),
]
FORMS = {
    "clean": CLEAN,
    "byte-order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "blank lines": "\n" + CLEAN.replace("\n", "\n \n"),
    "no last line end": CLEAN.strip(),
    "array": json.dumps(RECORDS, indent=2),
    "numeric ids": CLEAN.replace('"7"', "7").replace('"9"', "9"),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "abbreviated labels": CLEAN.replace("NOT ENOUGH INFO", "NEI").replace("SUPPORTS", "supports"),
    "underscores": CLEAN.replace("NOT ENOUGH INFO", "NOT_ENOUGH_INFO"),
    "evidence as one string": CLEAN.replace('["She\u2028hums."]', '"She\u2028hums."'),
}


def read(path, content):
    path.write_bytes(content)
    return list(Reader.create("jsonl").read(path))


@pytest.mark.parametrize("form", FORMS)
def test_forms_of_one_file(form, tmp_path):
    assert read(tmp_path / "a.jsonl", FORMS[form].encode()) == EXPECTED
    assert read(tmp_path / "a.jsonl.gz", gzip.compress(FORMS[form].encode())) == EXPECTED


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"claim": "a"', "not valid JSON"),
        (b'{"claim": "caf\xe9"}', "not UTF-8"),
        (b'{"text": "a"}', "no 'claim'"),
        (b'{"claim": " "}', "the claim is empty"),
        (b'{"claim": 3}', "'claim' must be text"),
        (b'{"claim": "\\ud800"}', "'claim' holds half of a surrogate"),
        (b'{"claim": "a", "evidence": [[1]]}', "evidence must be .* the reader 'fever'"),
        (b'{"claim": "a", "gold": ["x"]}', "'gold' must be a list of lists"),
        (b'"a"', "expected a JSON object"),
        (b'{"claim":' + b"[" * 100_000, "JSON too deep"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_errors_name_file_line_and_cause(line, cause, tmp_path):
    with pytest.raises(FactkitError, match=rf"bad\.jsonl, line 3: {cause}"):
        read(tmp_path / "bad.jsonl", CLEAN.encode() + line)


values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: (
        st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["text", "id", "title"]), inner)
    ),
    max_leaves=4,
)


@settings(derandomize=True, deadline=None, database=None)
@given(st.dictionaries(st.sampled_from(["id", "label", "evidence", "gold", "choices"]), values))
def test_any_record_is_read_or_refused(record):
    try:
        example = parse_example({"claim": "a", **record}, 1, Task())
    except FactkitError:
        return
    assert all(isinstance(item.text + item.title + item.id, str) for item in example.evidence or ())
    assert isinstance(example.id, str) and example.label in (None, *Task().labels)
