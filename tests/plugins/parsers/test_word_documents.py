import docx
from document_samples import assert_offsets, units, word
from docx.oxml import parse_xml
from docx.oxml.ns import nsdecls

from factkit_plugins.parsers import read_document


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
