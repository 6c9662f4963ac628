"""Word documents."""

import logging
import re
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from factkit import FactkitError
from factkit.files import check_unpacked
from factkit_plugins.parsers.grid import MAX_COLUMNS, Cell
from factkit_plugins.parsers.layout import Extract, Layout
from factkit_plugins.parsers.lines import MARKER, STOP
from factkit_plugins.parsers.source import MAX_FILE_BYTES, MAX_UNPACKED_BYTES, check_size
from factkit_plugins.parsers.word_runs import NOTE_MARK, Paragraph, is_shown, name_of
from factkit_plugins.parsers.word_styles import Element, Package, Styles, W, is_on, settings, value
from factkit_plugins.parsers.wording import clean

log = logging.getLogger(__name__)
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_BOLD_LEVEL = 11
_WRAPPERS = {"sdt", "sdtContent", "customXml", "ins", "moveTo", "AlternateContent", "Choice"}


def read_word(path: Path) -> Layout:
    with path.open("rb") as file:
        check_size(path.stat().st_size, MAX_FILE_BYTES, str(path))
        if file.read(len(_OLE_SIGNATURE)) == _OLE_SIGNATURE:
            raise FactkitError(
                f"{path}: encrypted, or in Word's old format; save it as .docx with no password"
            )
        with zipfile.ZipFile(file) as archive:
            unpacked = sum(member.file_size for member in archive.infolist())
            check_size(unpacked, MAX_UNPACKED_BYTES, f"{path}, unpacked,")
            check_unpacked(unpacked, path.stat().st_size, str(path))
            package = Package(archive)
            document = package.part(package.main)
            if document is None or (body := document.find(W + "body")) is None:
                raise ValueError("it has no body")
            if body.find(f".//{W}altChunk") is not None:
                log.warning("%s: an imported part is not read; open the file in Word and save it", path)
            properties = package.part("docProps/core.xml")
            return _Body(package).layout(
                body, "" if properties is None else properties.findtext("{*}title", "")
            )


@dataclass
class _Merged:
    """A cell that later ones may still extend."""

    text: str
    is_header: bool
    across: int
    down: int = 1


class _Body:
    def __init__(self, package: Package) -> None:
        self.styles = Styles(package.related("styles"))
        self.extract = Extract()
        self.title = ""
        self.unread_notes = {
            (kind, note.get(W + "id")): note
            for kind in ("footnote", "endnote")
            if (notes := package.related(f"{kind}s")) is not None
            for note in notes.iterchildren(W + kind)
        }
        self.anchored_notes: list[tuple[int, str]] = []

    def layout(self, body: Element, stated_title: str) -> Layout:
        self._read(body)
        for anchor, text in self.anchored_notes:
            self.extract.add(text, anchor=anchor)
        return self.extract.layout(self.title or stated_title)

    def _read(self, parent: Element) -> None:
        for element in _parts(parent, "p", "tbl"):
            if name_of(element) == "p":
                self._paragraph(element)
            else:
                self._table(element)

    def _paragraph(self, element: Element) -> None:
        paragraph = Paragraph(element, self.styles)
        names = self.styles.names(paragraph.style)
        if any(re.fullmatch(r"toc\d", name) for name in names):
            return
        position = self.extract.length + 2 if self.extract.blocks else 0
        pieces = paragraph.text.split(NOTE_MARK)
        if text := "".join(pieces):
            self._add(text, element, paragraph)
        for piece, note in zip(pieces, paragraph.notes, strict=False):
            position += len(clean(f"|{piece}")) - 1
            self.anchored_notes.append((min(position - 1, self.extract.length), self._note(note)))
        for box in paragraph.text_boxes:
            self._read(box)

    def _add(self, text: str, element: Element, paragraph: Paragraph) -> None:
        names = self.styles.names(paragraph.style)
        properties = self.styles.inherited(paragraph.style, "pPr") | settings(element, "pPr")
        levels = [int(found[1]) for name in names if (found := re.fullmatch(r"heading([1-9])", name))]
        levels += [int(level) + 1] if re.fullmatch("[0-8]", level := properties.get("outlineLvl", "")) else []
        depth = _list_depth(element, names, "numPr" in properties)
        if "title" in names and not self.title:
            self.title = text
            self.extract.add(text, heading=1)
        elif levels:
            self.extract.add(text, heading=levels[0] + 1)
        elif not depth and paragraph.is_bold and len(text.split()) <= 6 and not STOP.search(text):
            self.extract.add(text, heading=_BOLD_LEVEL)
        else:
            for line in re.split(r"\n(?![a-z])", text):
                typed = MARKER.match(line)
                self.extract.add(line[typed.end() :] if typed else line, depth=depth or int(bool(typed)))

    def _note(self, key: tuple[str, str]) -> str:
        note = self.unread_notes.pop(key, None)
        return "" if note is None else self._words(note)[0].replace("\n", " ")

    def _words(self, parent: Element) -> tuple[str, bool]:
        """The text of a cell or a note, a line for each paragraph, and whether all of it is bold."""
        lines: list[str] = []
        is_bold = True
        for element in _parts(parent, "p", "tbl"):
            if name_of(element) == "tbl":
                inner = Extract()
                inner.add_table(self._cells(_rows(element)))
                lines, is_bold = lines + inner.texts, False
                continue
            paragraph = Paragraph(element, self.styles)
            notes = "".join(f" ({note})" for key in paragraph.notes if (note := self._note(key).strip()))
            lines.append(paragraph.text.replace(NOTE_MARK, "") + notes)
            lines += [self._words(box)[0] for box in paragraph.text_boxes]
            is_bold &= paragraph.is_bold
        text = "\n".join(lines).strip()
        return text, is_bold and bool(text)

    def _table(self, table: Element) -> None:
        rows = _rows(table)
        if all(len(cells) == 1 for _, cells in rows):  # A box around text.
            for _, (cell,) in rows:
                self._read(cell)
        else:
            self.extract.add_table(self._cells(rows))

    def _cells(self, rows: list[tuple[Element, list[Element]]]) -> list[list[Cell]]:
        grid: list[list[_Merged]] = []
        above: dict[int, _Merged] = {}
        for row, elements in rows:
            column = _count(value(row, "trPr/gridBefore"), 0)
            grid.append([_Merged("", False, column)] if column else [])
            is_header, reached = is_on(value(row, "trPr/tblHeader")), {}
            for element in elements:
                properties = settings(element, "tcPr")
                across = _count(properties.get("gridSpan"), 1) or 1
                if properties.get("vMerge", "restart") != "restart" and column in above:
                    reached[column] = above[column]
                    above[column].down += 1
                elif properties.get("hMerge", "restart") != "restart" and grid[-1]:
                    grid[-1][-1].across += across
                else:
                    text, is_bold = self._words(element)
                    reached[column] = _Merged(text, is_header or is_bold, across)
                    grid[-1].append(reached[column])
                column += across
            above = reached
        return [[Cell(cell.text, cell.is_header, cell.across, cell.down) for cell in row] for row in grid]


def _parts(parent: Element, *names: str) -> Iterator[Element]:
    """The children with these names, through content controls and tracked insertions."""
    for element in parent:
        if name_of(element) in names:
            yield element
        elif name_of(element) in _WRAPPERS and (is_shown(element) or "tc" in names or "tr" in names):
            yield from _parts(element, *names)


def _rows(table: Element) -> list[tuple[Element, list[Element]]]:
    rows = (row for row in _parts(table, "tr") if value(row, "trPr/del") is None)
    return [(row, list(map(_without_prompt, _parts(row, "tc")))) for row in rows]


def _without_prompt(cell: Element) -> Element:
    """A cell in an empty content control keeps its place, or the next would move to its column."""
    control = cell.getparent().getparent()
    if name_of(cell.getparent()) == "sdtContent" and not is_shown(control):
        for paragraph in cell.findall(W + "p"):
            cell.remove(paragraph)
    return cell


def _count(written: str | None, default: int) -> int:
    return (
        min(int(written), MAX_COLUMNS) if re.fullmatch(r"[0-9]{1,9}", written or "") and written else default
    )


def _list_depth(element: Element, style_names: list[str], is_numbered: bool) -> int:
    if value(element, "pPr/numPr/numId") == "0":
        return 0
    if level := value(element, "pPr/numPr/ilvl"):
        return _count(level, 0) + 1
    for name in style_names:
        if found := re.fullmatch(r"list(?:bullet|number)(\d)?", name):
            return int(found[1] or 1)
    return int(is_numbered)
