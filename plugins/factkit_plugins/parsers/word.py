"""Word documents."""

import re
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import docx
from docx.oxml.ns import qn
from docx.table import Table
from docx.text.paragraph import Paragraph

from factkit import FactkitError
from factkit.files import check_unpacked
from factkit_plugins.parsers.grid import Cell
from factkit_plugins.parsers.layout import Extract, Layout
from factkit_plugins.parsers.lines import MARKER, STOP
from factkit_plugins.parsers.source import (
    MAX_FILE_BYTES,
    MAX_UNPACKED_BYTES,
    check_size,
    parsing,
)

_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_BOLD_LEVEL = 11


def read_word(path: Path) -> Layout:
    with parsing(path, "a Word document"), path.open("rb") as file:
        check_size(path.stat().st_size, MAX_FILE_BYTES, str(path))
        if file.read(len(_OLE_SIGNATURE)) == _OLE_SIGNATURE:
            raise FactkitError(
                f"{path}: encrypted, or in Word's old format; save it as .docx with no password"
            )
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
        check_size(unpacked, MAX_UNPACKED_BYTES, f"{path}, unpacked,")
        check_unpacked(unpacked, path.stat().st_size, str(path))
        document = docx.Document(file)
        body = _Body(document)
        body.read(document.element.body)
        return body.extract.layout(body.title or document.core_properties.title)


class _Body:
    def __init__(self, document: Any) -> None:
        self.document = document
        self.extract = Extract()
        self.title = ""
        # Asking each paragraph for its style searches all the styles every time.
        self.styles = {style.style_id: style for style in document.styles}

    def read(self, parent: Any) -> None:
        for element in parent:
            if element.tag == qn("w:p"):
                self._paragraph(element)
            elif element.tag == qn("w:tbl"):
                self._table(Table(element, self.document))
            elif element.tag in (qn("w:sdt"), qn("w:sdtContent"), qn("w:customXml")):
                self.read(element)

    def _paragraph(self, element: Any) -> None:
        text = _text(element).strip()
        styles = list(self._styles(element.style))
        names = [(style.name or "").lower() for style in styles]
        if not text or any(name.startswith("toc ") for name in names):
            return
        levels = [int(match[1]) for name in names if (match := re.fullmatch(r"heading ([1-9])", name))]
        depth = _list_depth(element, styles)
        if "title" in names and not self.title:
            self.title = text
            self.extract.add(text, heading=1)
        elif levels:
            self.extract.add(text, heading=levels[0] + 1)
        elif not depth and self._is_bold_label(element, text):
            self.extract.add(text, heading=_BOLD_LEVEL)
        else:
            for line in re.split(r"\n(?![a-z])", text):
                typed = MARKER.match(line)
                self.extract.add(line[typed.end() :] if typed else line, depth=depth or int(bool(typed)))

    def _styles(self, style_id: str | None) -> Iterator[Any]:
        """A style and those that it is based on."""
        seen = set()
        while style_id in self.styles and style_id not in seen:
            seen.add(style_id)
            yield self.styles[style_id]
            style_id = self.styles[style_id].element.basedOn_val

    def _is_bold_label(self, element: Any, text: str) -> bool:
        if len(text.split()) > 6 or STOP.search(text):
            return False
        runs = [run for run in Paragraph(element, self.document).runs if run.text.strip()]
        return bool(runs) and all(run.bold for run in runs)

    def _table(self, table: Table) -> None:
        rows = []
        for position, row in enumerate(table.rows):
            elements = [cell._tc for cell in row.cells]
            cells = [""] * row.grid_cols_before + [_text(element) for element in elements]
            if len(set(elements)) == 1:
                self.read(elements[0])  # A box around text, or a caption across the table.
            else:
                rows.append([Cell(cell, not position and _is_header(row, cells)) for cell in cells])
        self.extract.add_table(rows)


def _is_header(row: Any, cells: list[str]) -> bool:
    """Few authors mark the header row. In two columns, a row with a figure is a name and its value."""
    if row._tr.xpath("w:trPr/w:tblHeader"):
        return True
    is_short = all(len(cell.split()) <= 6 and not cell.rstrip().endswith(".") for cell in cells)
    return is_short and (len(cells) > 2 or not re.search(r"\d", cells[-1]))


def _list_depth(element: Any, styles: list[Any]) -> int:
    if level := element.xpath("w:pPr/w:numPr[w:numId/@w:val != '0']/w:ilvl/@w:val"):
        return int(level[0]) + 1
    for style in styles:
        if match := re.fullmatch(r"list (?:bullet|number) ?(\d)?", (style.name or "").lower()):
            return int(match[1] or 1)
    return int(any(style.element.xpath("w:pPr/w:numPr") for style in styles))


def _text(element: Any) -> str:
    """Unlike `Paragraph.text`, this reads tracked insertions, fields and text boxes. Deletions stay out."""
    hidden = "ancestor::w:del or ancestor::w:moveFrom or ancestor::*[local-name() = 'Fallback']"
    parts = element.xpath(f".//w:p | .//w:r[not({hidden})]")
    return "".join("\n" if part.tag == qn("w:p") else part.text for part in parts)
