"""What a reader sees of one paragraph of a Word document."""

from itertools import groupby

from factkit_plugins.parsers.boxes import TICKED, UNTICKED, dingbat
from factkit_plugins.parsers.word_styles import Element, Styles, W, is_on, settings, value
from factkit_plugins.parsers.wording import lowered, raised

NOTE_MARK = "\x01"
"""Stands in the text for a footnote's mark. XML cannot hold this character."""
_NOT_SHOWN = {"del", "moveFrom", "Fallback", "pPr", "rPr", "sdtPr", "rt"}
_CHARACTERS = {"tab": " ", "ptab": " ", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_FORMULA_PARTS = {"sup": "superscript", "sub": "subscript"}


def name_of(element: Element) -> str:
    return element.tag.rpartition("}")[2] if isinstance(element.tag, str) else ""


def is_shown(element: Element) -> bool:
    """Not deleted, a second copy for older programs, or the prompt of an empty content control."""
    if name_of(element) == "sdt":
        return not is_on(value(element, "sdtPr/showingPlcHdr"))
    return name_of(element) not in _NOT_SHOWN


class Paragraph:
    def __init__(self, element: Element, styles: Styles) -> None:
        self.style = value(element, "pPr/pStyle")
        self.notes: list[tuple[str, str]] = []
        """The kind and id of each `NOTE_MARK` in the text."""
        self.text_boxes: list[Element] = []
        self.is_bold = True
        self._styles = styles
        self._pieces: list[tuple[str, str]] = []
        self._read(element, {})
        parts: list[str] = []
        for shift, run in groupby(self._pieces, key=lambda piece: piece[0]):
            text, before = "".join(piece[1] for piece in run), parts[-1][-20:] if parts else ""
            shifted = {"superscript": raised, "subscript": lowered}.get(shift)
            parts.append(shifted(before, text) if shifted else text)
        self.text = "".join(parts).strip()

    def _read(self, parent: Element, look: dict[str, str]) -> None:
        for element in filter(is_shown, parent):
            name = name_of(element)
            if name == "txbxContent":
                self.text_boxes.append(element)
            elif name == "r":
                own = settings(element, "rPr")
                inherited = self._styles.inherited
                own = look | inherited(self.style, "rPr") | inherited(own.get("rStyle"), "rPr") | own
                fonts = element.find(f"{W}rPr/{W}rFonts")
                own["font"] = "" if fonts is None else fonts.get(W + "ascii", "")
                if not any(is_on(own.get(setting)) for setting in ("vanish", "strike", "dstrike")):
                    self._read(element, own)
            elif name in ("footnoteReference", "endnoteReference"):
                self.notes.append((name.removesuffix("Reference"), element.get(W + "id")))
                self._pieces.append(("", NOTE_MARK))
            elif text := _characters(element, name):
                if name == "t" and "ingdings" in look.get("font", ""):
                    text = "".join(dingbat(character, look["font"]) for character in text)
                self.is_bold &= text.isspace() or is_on(look.get("b"))
                self._pieces.append((look.get("vertAlign", "").replace("baseline", ""), text))
            elif name in _FORMULA_PARTS:
                self._read(element, look | {"vertAlign": _FORMULA_PARTS[name]})
            else:
                self._pieces += [("", {"num": " ", "den": "/"}[name])] if name in ("num", "den") else []
                self._read(element, look)


def _characters(element: Element, name: str) -> str:
    if name == "t":
        return element.text or ""
    if name == "sym":
        return dingbat(chr(int(element.get(W + "char", "20"), 16)), element.get(W + "font", ""))
    if name == "checkBox":
        return f"{TICKED if is_on(value(element, 'checked') or value(element, 'default')) else UNTICKED} "
    if name == "ddList":
        entries = [entry.get(W + "val", "") for entry in element.iterchildren(W + "listEntry")]
        return "".join(entries[int(value(element, "result") or 0) :][:1])
    return _CHARACTERS.get(name, "")
