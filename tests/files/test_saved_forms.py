"""Every reader, on its files as people save them."""

import csv
import gzip
import io
import json
import unicodedata

import pytest

from factkit import FactkitError, Reader
from factkit.files.claims import read_claims
from factkit.inference.splits import read_split

CLAIMS = ['Zoë said "yes", twice; then left.', "The café is open."]
RECORDS = [
    {"id": "7", "claim": CLAIMS[0], "label": "SUPPORTS"},
    {"id": "8", "claim": CLAIMS[1], "label": "NOT ENOUGH INFO"},
]
SIMPLE = [["id", "claim", "label"], *(list(record.values()) for record in RECORDS)]
TABLES = {
    "csv": SIMPLE,
    "claims": SIMPLE,
    "arct": [
        ["#id", "claim", "correctLabelW0orW1", "warrant0", "warrant1", "reason"],
        *([7 + n, claim, n, "a", "b", "c"] for n, claim in enumerate(CLAIMS)),
    ],
    "snopes": [
        list("abcdefghijklm"),
        *([7 + n, "", "", n, "", "", c, "true", "", "0_{A.}", "", "", "x_0"] for n, c in enumerate(CLAIMS)),
    ],
}


def table(rows, **dialect):
    csv.writer(text := io.StringIO(), lineterminator="\n", **dialect).writerows(rows)
    return text.getvalue()


def lines(records):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in records)


FILES = [
    *(pytest.param(name, "a.csv", table(rows), id=f"{name} table") for name, rows in TABLES.items()),
    *(
        pytest.param(name, "a.jsonl", lines(RECORDS), id=name)
        for name in ("jsonl", "fever", "snopes", "claims")
    ),
]
READER_FILES = [file for file in FILES if file.values[0] != "claims"]
TEXT_FORMS = {
    "byte-order mark": lambda text: "\ufeff" + text,
    "CRLF": lambda text: text.replace("\n", "\r\n"),
    "CR": lambda text: text.replace("\n", "\r"),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n\n"),
    "decomposed accents": lambda text: unicodedata.normalize("NFD", text),
    "NEI": lambda text: text.replace("SUPPORTS", "supports").replace("NOT ENOUGH INFO", "NEI"),
    "underscores": lambda text: text.replace("NOT ENOUGH INFO", "NOT_ENOUGH_INFO"),
}
TABLE_FORMS = {
    "semicolons": lambda rows: table(rows, delimiter=";"),
    "tabs": lambda rows: table(rows, delimiter="\t"),
    "quoted": lambda rows: table(rows, quoting=csv.QUOTE_ALL),
    "capitals": lambda rows: table([map(str.upper, rows[0]), *rows[1:]]),
    "title": lambda rows: "Claims, checked in May\n\n" + table(rows, delimiter=";"),
    "padded title": lambda rows: table([["Claims"] + [""] * (len(rows[0]) - 1), *rows]),
    "other order": lambda rows: table(row[::-1] for row in rows),
}
JSON_FORMS = {
    "array": json.dumps(RECORDS, indent=1),
    "numeric ids": lines(record | {"id": int(record["id"])} for record in RECORDS),
    "capitals": lines({key.title(): value for key, value in record.items()} for record in RECORDS),
}


@pytest.fixture
def read(tmp_path):
    def read(name, file, content, encoding="utf-8"):
        (path := tmp_path / file).write_bytes(content.encode() if isinstance(content, str) else content)
        if name == "claims":
            return read_claims(path, encoding)
        reader = Reader.create({"type": name, "encoding": encoding})
        return read_split(reader, path, reader.task)

    return read


@pytest.mark.parametrize(("name", "file", "text"), FILES)
def test_forms_of_any_text(read, name, file, text):
    clean = read(name, file, text)
    assert [(item.id, item.text if name == "claims" else item.claim) for item in clean] == [
        (record["id"], record["claim"]) for record in RECORDS
    ]
    for form, save in TEXT_FORMS.items():
        assert read(name, file, save(text)) == clean, form
    assert read(name, f"{file}.gz".upper(), gzip.compress(text.encode())) == clean


@pytest.mark.parametrize("name", TABLES)
@pytest.mark.parametrize("form", TABLE_FORMS)
def test_forms_of_a_table(read, name, form):
    saved = TABLE_FORMS[form](TABLES[name])
    if (name, form) == ("snopes", "other order"):  # Its columns go by position.
        with pytest.raises(FactkitError, match="line 2: column 10 is no snippet"):
            read(name, "a.csv", saved)
    else:
        assert read(name, "a.csv", saved) == read(name, "a.csv", table(TABLES[name]))


@pytest.mark.parametrize("name", ["jsonl", "fever", "snopes", "claims"])
def test_forms_of_json(read, name):
    for form, text in JSON_FORMS.items():
        assert read(name, "a.jsonl", text) == read(name, "a.jsonl", lines(RECORDS)), form


@pytest.mark.parametrize(("name", "file", "text"), FILES)
def test_another_encoding_needs_the_option_that_the_error_names(read, name, file, text):
    option = "--claims-encoding" if name == "claims" else "option 'encoding'"
    for encoding in ("cp1252", "utf-16", "utf-16-le"):
        with pytest.raises(FactkitError, match=rf"{file}, line [12]: not UTF-8 text.*{option}"):
            read(name, file, text.encode(encoding))
        assert read(name, file, text.encode(encoding), encoding) == read(name, file, text)
    with pytest.raises(FactkitError, match="line 1: not UTF-16"):
        read(name, file, text, "utf-16")


@pytest.mark.parametrize(("name", "file", "text"), READER_FILES)
def test_a_split_that_cannot_train_is_refused(read, name, file, text):
    first = 2 if file == "a.csv" else 1
    with pytest.raises(
        FactkitError, match=rf"{file}, line {first + 1} \(id 7\): line {first} has the same id"
    ):
        read(name, file, text.replace("8", "7"))
    for kept in (0, first - 1):
        with pytest.raises(FactkitError, match=f"{file} holds no examples"):
            read(name, file, "".join(text.splitlines(keepends=True)[:kept]))


@pytest.mark.parametrize("name", ["jsonl", "fever"])
def test_a_missing_label_is_named_by_its_line(read, name):
    with pytest.raises(FactkitError, match=r"a\.jsonl, line 4, example 3 \(id 3\): no label"):
        read(name, "a.jsonl", lines(RECORDS) + '\n{"claim": "a"}')
