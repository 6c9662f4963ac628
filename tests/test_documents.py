import gzip
import io
import json
import subprocess
import sys
import unicodedata
import zipfile

import docx
import pytest
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls
from hypothesis import given, settings
from hypothesis import strategies as st
from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject

from factkit import FactkitError
from factkit_plugins.readers.documents import read_document
from factkit_plugins.readers.jsonl import JsonlReader

MARKDOWN = """\
---
title: "Café handbook"
---
## Refunds *and* returns

Refunds take
30 days. They are **free**.

Refunds are not given for:

- gift cards
- Sale items
  1. shoes

> It is a rule. It is
> an old one.

```python
# Not a heading. Not a sentence.
```

<!-- Not a sentence. -->
![Not a sentence](badge.svg)

Prices
------

| Plan | Price |
|------|-------|
| Gold | $5. Monthly |
"""

TEXT = """\
Café handbook
=============

REFUNDS

Refunds take 30 days, as the company explains to each customer in section
7. They are not given for:
  * gift cards, which the company sells
    in its shops
  * sale items

2.1 Shipping costs

Region    Price
-------   -----
Europe    5 euros

6. Trademarks. The name is ours.

Owner: Acme
Founded: 1999
"""


@pytest.fixture
def read(tmp_path):
    def read(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(JsonlReader().read_corpus(tmp_path / name))

    return read


def units(found):
    return [(item.title, item.text) for item in found]


def assert_offsets(found, text):
    assert [item.text for item in found] == [" ".join(text[item.start : item.end].split()) for item in found]
    places = [place for item in found for place in (item.start, item.end)]
    assert places == sorted(places)


def pdf(*pages, password=None):
    def names(**entries):
        return DictionaryObject({NameObject(f"/{key}"): value for key, value in entries.items()})

    writer = PdfWriter()
    for lines in pages:
        page = writer.add_blank_page(612, 792)
        font = names(
            Type=NameObject("/Font"), Subtype=NameObject("/Type1"), BaseFont=NameObject("/Helvetica")
        )
        page[NameObject("/Resources")] = names(Font=names(F1=font))
        stream = DecodedStreamObject()
        stream.set_data(
            f"BT /F1 10 Tf 14 TL 50 750 Td {' '.join(f'({line}) Tj T*' for line in lines)} ET".encode()
        )
        page.replace_contents(stream)
    if password is not None:
        writer.encrypt(password, "owner", algorithm="RC4-128")
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def word(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(name, text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return buffer.getvalue()


def test_markdown(read, tmp_path):
    refunds = "Café handbook: Refunds and returns"
    found = read("a.md", MARKDOWN)
    assert units(found) == [
        (refunds, "Refunds take 30 days."),
        (refunds, "They are **free**."),
        (refunds, "Refunds are not given for:"),
        (f"{refunds}. Refunds are not given for:", "gift cards"),
        (f"{refunds}. Refunds are not given for:", "Sale items"),
        (f"{refunds}. Refunds are not given for: Sale items:", "shoes"),
        (refunds, "It is a rule."),
        (refunds, "It is > an old one."),
        ("Café handbook: Prices. Plan | Price", "Gold | $5. Monthly"),
    ]
    assert [item.id for item in found] == [f"{tmp_path / 'a.md'}:{n}" for n in range(9)]
    assert {item.source for item in found} == {str(tmp_path / "a.md")}


def test_plain_text(read):
    refunds, shipping = "Café handbook: REFUNDS", "Café handbook: 2.1 Shipping costs"
    assert units(read("HANDBOOK", TEXT)) == [
        (refunds, "Refunds take 30 days, as the company explains to each customer in section 7."),
        (refunds, "They are not given for:"),
        (f"{refunds}. They are not given for:", "gift cards, which the company sells in its shops"),
        (f"{refunds}. They are not given for:", "sale items"),
        (shipping, "Region Price"),
        (f"{shipping}. Region | Price", "Europe 5 euros"),
        ("Café handbook: 6. Trademarks", "The name is ours."),
        ("Café handbook: 6. Trademarks", "Owner: Acme"),
        ("Café handbook: 6. Trademarks", "Founded: 1999"),
    ]


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.txt", "Refunds take 30 days\nShipping is free\n", ["Refunds take 30 days", "Shipping is free"]),
        (
            "a.txt",
            "1. Gift Cards\n2. Sale Items\n\nThat is all.",
            ["Gift Cards", "Sale Items", "That is all."],
        ),
        ("a.txt", "NO REFUNDS AFTER 30 DAYS\n", ["NO REFUNDS AFTER 30 DAYS"]),
        ("a.txt", "The office is in\nLondon.\n", ["The office is in London."]),
        ("a.md", "# Refunds take 30 days\n", ["Refunds take 30 days"]),
        ("a.md", "---\nIt rains.\n\n---\n", ["It rains."]),
        ("a.md", "!!! note\n\n    Refunds are slow.\n", ["!!! note", "Refunds are slow."]),
        ("a.md", "<div>\n<p>Refunds are slow.</p>\n</div>\n", ["Refunds are slow."]),
        ("a.rst", ".. _x:\n\nRun it::\n\n    x = 1\n\n.. note:: It is slow.\n", ["Run it::", "It is slow."]),
        ("a.txt", "", []),
    ],
)
def test_prose_is_not_mistaken_for_structure(read, name, text, expected):
    assert [item.text for item in read(name, text)] == expected


def test_a_heading_with_only_subheadings_stays_in_their_context(read):
    text = "# Plans\n## Gold\n### Refunds\nYes.\n### Calls\nFree.\n## Basic\nNo.\n"
    titles = [item.title for item in read("a.md", text)]
    assert titles == ["Plans: Gold: Refunds", "Plans: Gold: Calls", "Plans: Basic"]


def test_the_file_name_stands_in_for_a_title(read):
    assert units(read("refund_policy-2.0.txt.gz", gzip.compress(b"It is slow."))) == [
        ("Refund policy 2.0", "It is slow.")
    ]


@pytest.mark.parametrize(("name", "text"), [("a.md", MARKDOWN), ("a.txt", TEXT)], ids=["markdown", "text"])
@pytest.mark.parametrize("line_end", ["\r\n", "\r"])
def test_files_as_people_save_them_give_the_clean_result(read, name, text, line_end):
    saved = unicodedata.normalize("NFD", text).replace("\n", line_end)
    found = read(name, "\ufeff" + saved)
    assert units(found) == units(read(name, text))
    assert_offsets(found, saved)


PIECES = st.sampled_from(
    [
        *("It rains.", "café", "cafe\u0301", "😀", "e.g.", "Section 3.", "NOTES", "a:", "。", "&amp;", "\\|"),
        *("\n", "\n", "\n\n", "\r\n", "\r", " ", "    ", "\t", "\f", "\xa0", "\u2028", "\x85", "\x1c"),
        *("# ", "- ", "1. ", "> ", "**", "`", "```", "===", "---", " | ", "|a|b|\n|-|-|\n", "::", ".. "),
        *("<p>", "</p>", "<!--", "-->", "[a](b)"),
    ]
)


@settings(derandomize=True, database=None, deadline=None, max_examples=300)
@given(
    pieces=st.lists(PIECES, max_size=40), suffix=st.sampled_from([".md", ".txt", ".rst"]), bom=st.booleans()
)
def test_text_is_its_span_of_the_file(tmp_path_factory, pieces, suffix, bom):
    text = "It opens here, as ever.\n\n" + "".join(pieces)
    path = tmp_path_factory.getbasetemp() / f"offsets{suffix}"
    path.write_bytes(text.encode("utf-8-sig" if bom else "utf-8"))
    found = list(JsonlReader().read_corpus(path))
    assert found[0].text == "It opens here, as ever."
    assert all(item.text for item in found)
    assert_offsets(found, text)


@pytest.mark.parametrize("name", ["a.txt", "a.md", "a.html"])
def test_a_giant_unit_is_split_and_not_dropped(read, name):
    words = [f"w{n}" for n in range(5000)]
    found = read(name, " ".join(words))
    assert " ".join(item.text for item in found).split() == words
    assert max(len(item.text) for item in found) <= 1000


def test_html(read, tmp_path):
    page = """<!doctype html><title>Café</title><style>p { x: 1 }</style><nav>Home.</nav>
        <ul><li><a href="#r">Jump to refunds</a></ul><script>alert("No.")</script><!-- No. -->
        <p hidden>No.</p>
        <h2>Refunds<a href="#r">¶</a></h2><p>Re<b>funds</b> take
        30 days. Use &lt;b&gt;.<p>Not for:<ul><li>gift cards<li>sale items</ul>
        <table><tr><th>Plan<th>Price<tr><td rowspan=2>Gold<td>$5<tr><td>€4</table><pre>x = f(1);</pre>"""
    found = read("a.html", page)
    assert units(found) == [
        ("Café: Refunds", "Refunds take 30 days."),
        ("Café: Refunds", "Use <b>."),
        ("Café: Refunds", "Not for:"),
        ("Café: Refunds. Not for:", "gift cards"),
        ("Café: Refunds. Not for:", "sale items"),
        ("Café: Refunds. Not for:", "Plan: Gold; Price: $5"),
        ("Café: Refunds. Not for:", "Plan: Gold; Price: €4"),
    ]
    assert_offsets(found, read_document(tmp_path / "a.html").text)


def test_html_in_its_declared_encoding_and_of_any_depth(read):
    page = '<meta charset="windows-1252">' + "<div>" * 3000 + "It costs €5."
    assert [item.text for item in read("a.htm", page.encode("cp1252"))] == ["It costs €5."]


def test_pdf(read, tmp_path):
    bodies = [
        [
            "1 Refunds",
            "The company gives each of its long-term customers a com-",
            "plete refund, and a long-",
            "term customer may also ask the company for a voucher that is",
        ],
        ["valid for a year.", "2 Shipping", "Shipping takes 2 days."],
        ["Shipping takes 3 days."],
    ]
    found = read(
        "a.pdf", pdf(*(["Acme Handbook", *body, f"Page {n} of 3"] for n, body in enumerate(bodies, 1)))
    )
    sentence = (
        "The company gives each of its long-term customers a complete refund, "
        "and a long-term customer may also ask the company for a voucher that is valid for a year."
    )
    assert [(item.page, item.title, item.text) for item in found] == [
        (1, "A", "Acme Handbook"),
        (1, "A: 1 Refunds", sentence),
        (2, "A: 2 Shipping", "Shipping takes 2 days."),
        (3, "A: 2 Shipping", "Shipping takes 3 days."),
    ]
    assert_offsets(found, read_document(tmp_path / "a.pdf").text)


def test_a_pdf_that_opens_without_a_password_is_read(read):
    found = read("a.pdf", pdf([], ["It rains."], password=""))
    assert [(item.page, item.text) for item in found] == [(2, "It rains.")]


def test_word(read, tmp_path):
    document = docx.Document()
    document.add_heading("Handbook", 0)
    document.add_heading("Refunds", 1)
    changed = document.add_paragraph("Refunds take ")._p
    changed.append(parse_xml(f"<w:del {nsdecls('w')}><w:r><w:delText>60 days.</w:delText></w:r></w:del>"))
    changed.append(parse_xml(f"<w:ins {nsdecls('w')}><w:r><w:t>30 days.</w:t></w:r></w:ins>"))
    table = document.add_table(2, 2)
    for cell, text in zip(table._cells, ["Plan", "Price", "Gold", "$5"], strict=True):
        cell.text = text
    document.add_paragraph("Not for:")
    document.add_paragraph("gift cards", style="List Bullet")
    found = read("a.docx", word(document))
    assert units(found) == [
        ("Handbook: Refunds", "Refunds take 30 days."),
        ("Handbook: Refunds", "Plan: Gold; Price: $5"),
        ("Handbook: Refunds", "Not for:"),
        ("Handbook: Refunds. Not for:", "gift cards"),
    ]
    assert_offsets(found, read_document(tmp_path / "a.docx").text)


def test_each_json_record_is_a_document(read, tmp_path):
    records = [{"id": 7, "title": "Rain", "text": "It rains. It pours."}, {"id": 7, "text": "It snows."}]
    found = read("news.jsonl", "\n".join(map(json.dumps, records)))
    assert units(found) == [("Rain", "It rains."), ("Rain", "It pours."), ("News", "It snows.")]
    assert [item.id.removeprefix(str(tmp_path / "news.jsonl")) for item in found] == [
        "#7:0",
        "#7:1",
        "#7#2:0",
    ]
    assert_offsets(found[:2], records[0]["text"])


@pytest.mark.parametrize("name", ["wiki.jsonl", "wiki.zip"])
def test_wikipedia_pages_keep_their_ids(read, tmp_path, name):
    page = json.dumps({"id": "Jaws_-LRB-film-RRB-", "text": "Unused.", "lines": "0\t\n3\tIt is a film ."})
    (found,) = read(name, zipped("wiki-001.jsonl", page) if name.endswith("zip") else page)
    assert (found.id, found.title, found.source) == (
        "Jaws_-LRB-film-RRB-:3",
        "Jaws (film)",
        str(tmp_path / name),
    )


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        (
            "a.csv",
            'Title,TEXT\nRain,"It rains. Yes, a lot."\n',
            [("Rain", "It rains."), ("Rain", "Yes, a lot.")],
        ),
        (
            "a.csv",
            "text\nIt rains, a lot.\nYes, it does.\n",
            [("A", "It rains, a lot."), ("A", "Yes, it does.")],
        ),
        ("a.csv", "\ufeffPlan;Price;Note\r\n\r\nGold;5,50;\r\n", [("A", "Plan: Gold; Price: 5,50")]),
        ("a.csv", "Prices,\nPlan,Price\nGold,5\n", [("Prices", "Plan: Gold; Price: 5")]),
        ("a.csv", "It rains a lot.\nIt snows.\n", [("A", "It rains a lot."), ("A", "It snows.")]),
        ("a.tsv", 'Film\tYear\n"Jaws" II\t1978\n', [("A", 'Film: "Jaws" II; Year: 1978')]),
    ],
)
def test_tables(read, name, text, expected):
    assert units(read(name, text)) == expected


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.pdf", b"", "damaged"),
        ("a.pdf", pdf(["It rains."])[:300], "damaged"),
        ("a.pdf", pdf([]), "scan"),
        ("a.pdf", pdf(["It rains."], password="secret"), "encrypted"),
        ("a.docx", b"It rains.", "damaged"),
        ("a.docx", zipped("other.xml", "<a/>"), "damaged"),
        ("a.docx", b"\xd0\xcf\x11\xe0\xa1\xb1", "encrypted"),
        ("a.txt", b"Fine.\ncaf\xe9", "line 2: not UTF-8"),
        ("a.md", "It rains.".encode("utf-16-le"), "line 1: not UTF-8"),
        ("a.xlsx", zipped("sheet.xml", "<a/>"), "save it as"),
        ("a.zip", zipped("a.txt", "It rains."), "unpack"),
        ("a.jsonl", b'{"claim": "It rains."}', "line 1: no 'text'"),
        ("a.jsonl", b'{"text": 5}', "line 1: 'text' must be text"),
        ("a.csv", b'id,text\n1,"It rains.\n', "line 2: broken quoting"),
        ("a.csv", b"id,text\n1,Fine.\n2,Well, no.\n", "line 3: 3 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named_with_its_cause(read, name, content, message):
    with pytest.raises(FactkitError, match=f"{name}.*{message}"):
        read(name, content)


@pytest.mark.parametrize(
    ("limit", "name", "content"),
    [
        ("source.MAX_TEXT_CHARACTERS", "a.txt.gz", gzip.compress(b"It rains.\n" * 20)),
        ("html.MAX_HTML_BYTES", "a.html", b"It rains.\n" * 20),
        ("pdf.MAX_FILE_BYTES", "a.pdf", pdf(["It rains."])),
        ("word.MAX_UNPACKED_BYTES", "a.docx", word(docx.Document())),
    ],
    ids=["text", "html", "pdf", "docx"],
)
def test_limits(read, monkeypatch, limit, name, content):
    monkeypatch.setattr(f"factkit_plugins.readers.documents.{limit}", 100)
    with pytest.raises(FactkitError, match=f"{name}.*split the file"):
        read(name, content)


def test_the_reader_imports_no_parser_until_a_file_needs_it():
    script = "import sys, factkit_plugins.readers.jsonl; print(*sys.modules)"
    modules = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"bs4", "docx", "pypdf", "spacy"} & set(modules.split())
