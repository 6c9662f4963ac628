"""Documents made on the spot, and what their tests ask of them."""

import io
import json
import re
import zipfile

from pypdf import PdfWriter
from pypdf.generic import (
    ArrayObject,
    DecodedStreamObject,
    DictionaryObject,
    NameObject,
    NumberObject,
    TextStringObject,
)

TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def units(found):
    return [(item.title, item.text) for item in found]


def assert_offsets(found, text, is_reworded=False):
    """The letters of a unit stand in its span, in order, but for the headers and answers that it adds."""
    for item in found:
        assert 0 <= item.start < item.end <= len(text), item
        if is_reworded or re.search(r"\? (Yes|No|Unknown)\.|\b(yes|no)\b", item.text):
            continue
        own = re.split(r"[:?] ", item.text.replace("to the power of", ""))[-1]
        letters = iter(text[item.start : item.end])
        assert all(letter in letters for letter in re.sub(r"[^b-df-zA-Z]", "", own)), item


def pdf(*pages, password=None, annotations=(), title=None):
    """A page is a list of lines, or its drawing commands. F2 is bold."""
    writer = PdfWriter()
    fonts = {"F1": "Helvetica", "F2": "Helvetica-Bold"}
    fonts = {
        key: {"Type": "/Font", "Subtype": "/Type1", "BaseFont": f"/{name}"} for key, name in fonts.items()
    }
    for content in pages:
        page = writer.add_blank_page(612, 792)
        page[NameObject("/Resources")] = _pdf_object({"Font": fonts})
        page[NameObject("/Annots")] = _pdf_object(list(annotations))
        if not isinstance(content, str):
            content = f"BT /F1 10 Tf 14 TL 50 750 Td {' '.join(f'({line}) Tj T*' for line in content)} ET"
        stream = DecodedStreamObject()
        stream.set_data(content.encode())
        page.replace_contents(stream)
    if title:
        writer.add_metadata({"/Title": title})
    if password is not None:
        writer.encrypt(password, "owner", algorithm="RC4-128")
    writer.write(buffer := io.BytesIO())
    return buffer.getvalue()


def _pdf_object(value):
    if isinstance(value, dict):
        return DictionaryObject({NameObject(f"/{key}"): _pdf_object(item) for key, item in value.items()})
    if isinstance(value, list):
        return ArrayObject(map(_pdf_object, value))
    if isinstance(value, int):
        return NumberObject(value)
    return NameObject(value) if value.startswith("/") else TextStringObject(value)


def at(x, y, text, font="/F1 10 Tf"):
    return f"q BT {font} {x} {y} Td ({text}) Tj ET Q "


def word_xml(body, namespace=TRANSITIONAL, **parts):
    """A Word file from the XML of its body and of parts such as `styles`, written without the `w:`."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, xml in {"document": f"<body>{body}</body>", **parts}.items():
            xml = re.sub(r" (\w+)=", r" w:\1=", xml)
            archive.writestr(
                f"word/{name}.xml", f'<{name} xmlns="{namespace}" xmlns:w="{namespace}">{xml}</{name}>'
            )
    return buffer.getvalue()


def run(text, look=""):
    return f"<r><rPr>{look}</rPr><t>{text}</t></r>"


def word_cell(text, properties=""):
    return f"<tc><tcPr>{properties}</tcPr><p>{run(text)}</p></tc>"


def word_table(*rows):
    cells = ("".join(cell if cell.startswith("<") else word_cell(cell) for cell in row) for row in rows)
    return f"<tbl>{''.join(f'<tr>{row}</tr>' for row in cells)}</tbl>"


def notebook(*cells):
    """A string is a Markdown cell, and anything else the output of a code cell."""
    return json.dumps(
        {
            "cells": [
                {"cell_type": "markdown", "source": cell.splitlines(keepends=True)}
                if isinstance(cell, str)
                else {"cell_type": "code", "source": "print(1)", "outputs": [cell]}
                for cell in cells
            ]
        }
    )


def word(document):
    document.save(buffer := io.BytesIO())
    return buffer.getvalue()


def zipped(name, text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr(name, text)
    return buffer.getvalue()
