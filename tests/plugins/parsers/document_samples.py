"""Documents made on the spot, and what their tests ask of them."""

import io
import re
import zipfile

from pypdf import PdfWriter
from pypdf.generic import DecodedStreamObject, DictionaryObject, NameObject


def units(found):
    return [(item.title, item.text) for item in found]


def assert_offsets(found, text):
    """Spans come in order, and a unit's last word, or the value that it rewords, stands in its span."""
    for item in found:
        assert 0 <= item.start < item.end <= len(text)
        letters = iter(text[item.start : item.end])
        ending = re.sub(r"\? (Yes|No|Unknown)\.$", "", item.text).rpartition(": ")[2]
        assert all(letter in letters for letter in re.sub(r"[^a-zA-Z0-9]", "", ending)), item
    starts = [item.start for item in found]
    assert starts == sorted(starts)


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
