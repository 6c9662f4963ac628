"""The parts of a Word file, and how its styles make text look."""

import posixpath
import zipfile
from collections.abc import Iterator
from typing import Any

from lxml import etree

Element = Any
W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_STRICT = b"http://purl.oclc.org/ooxml/wordprocessingml/main"
_MAX_STYLE_CHAIN = 20


class Package:
    """The XML parts, in either of the standard's two formats."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self.archive = archive
        self.names = {name.lower(): name for name in archive.namelist()}
        self.main = self._targets("").get("officeDocument", "word/document.xml")
        self.targets = self._targets(self.main)

    def part(self, name: str) -> Element:
        """A part's root, or None."""
        if name.lower() not in self.names:
            return None
        markup = self.archive.read(self.names[name.lower()]).replace(_STRICT, W[1:-1].encode())
        return etree.fromstring(markup, etree.XMLParser(resolve_entities=False, remove_comments=True))

    def related(self, kind: str) -> Element:
        return self.part(self.targets.get(kind, f"word/{kind}.xml"))

    def _targets(self, name: str) -> dict[str, str]:
        folder, file = posixpath.split(name)
        relations = self.part(posixpath.join(folder, "_rels", f"{file}.rels"))
        return {
            relation.get("Type", "").rpartition("/")[2]: posixpath.normpath(
                posixpath.join("/", folder, relation.get("Target", ""))
            ).lstrip("/")
            for relation in (() if relations is None else relations)
        }


def value(element: Element, path: str) -> str | None:
    """The `w:val` at a path such as `pPr/pStyle`: None if there is no such element, "on" if it has none."""
    found = None if element is None else element.find("/".join(W + step for step in path.split("/")))
    return None if found is None else found.get(W + "val", "on")


def is_on(setting: str | None) -> bool:
    return setting not in (None, "0", "false", "off")


def settings(element: Element, group: str) -> dict[str, str]:
    """An element's own run (`rPr`) or paragraph (`pPr`) properties."""
    found = element.find(W + group)
    children = () if found is None else found.iterchildren(etree.Element)
    return {child.tag.removeprefix(W): child.get(W + "val", "on") for child in children}


class Styles:
    def __init__(self, root: Element) -> None:
        styles = () if root is None else root.iterchildren(W + "style")
        self._by_id = {style.get(W + "styleId"): style for style in styles}
        self._inherited: dict[tuple[str | None, str], dict[str, str]] = {}
        self._names: dict[str | None, list[str]] = {}

    def names(self, style_id: str | None) -> list[str]:
        """Of a style and those that it is based on, in lower case and without spaces."""
        if style_id not in self._names:
            names = [value(style, "name") or "" for style in self._chain(style_id)] or [style_id or ""]
            self._names[style_id] = [name.lower().replace(" ", "") for name in names]
        return self._names[style_id]

    def inherited(self, style_id: str | None, group: str) -> dict[str, str]:
        if (style_id, group) not in self._inherited:
            chain = list(self._chain(style_id))[::-1]
            merged = {name: setting for style in chain for name, setting in settings(style, group).items()}
            self._inherited[style_id, group] = merged
        return self._inherited[style_id, group]

    def _chain(self, style_id: str | None) -> Iterator[Element]:
        for _ in range(_MAX_STYLE_CHAIN):
            if style_id is None or style_id not in self._by_id:
                return
            yield self._by_id[style_id]
            style_id = value(self._by_id[style_id], "basedOn")
