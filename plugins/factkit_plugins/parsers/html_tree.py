"""From an HTML file's bytes to its tree, within limits."""

import codecs
import re
from collections import Counter
from pathlib import Path

import webencodings
from selectolax.lexbor import LexborHTMLParser

from factkit import FactkitError
from factkit.files import UTF8, EncodingError
from factkit_plugins.parsers.source import MAX_HTML_BYTES, check_size, read_text

MAX_OPEN_ELEMENTS = 5000
_DECLARED = re.compile(
    rb"<(?:meta[^<>]{0,200}?charset|\?xml[^<>]{0,50}?encoding)\s*=\s*[\"']?\s*([\w:.-]+)", re.I
)
_TAG = re.compile(r"<(/?)([a-zA-Z][a-zA-Z0-9]*+)[^<>]*+>")
_NEVER_NESTED = re.compile(
    "area|base|br|col|embed|hr|img|input|link|meta|param|source|track|wbr|p|li|dd|dt|option|tr|td|th|path"
)
_FORMATTING = re.compile("b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u")


def read_markup(path: Path, encoding: str = UTF8) -> str:
    """A byte order mark outranks a declared encoding, and that outranks `encoding`."""
    check_size(path.stat().st_size, MAX_HTML_BYTES, str(path))
    markup = path.read_bytes()
    label = _DECLARED.search(re.sub(rb"(?s)<!--.*?(-->|\Z)", b"", markup[:65536]))
    declared = webencodings.lookup(label[1].decode()) if label else None
    if declared is None and not markup.startswith(
        (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
    ):
        return read_text(path, encoding)
    if declared is None or declared.name.startswith("utf-16"):  # A label that could be read is not in UTF-16.
        declared = webencodings.UTF8
    try:
        return webencodings.decode(markup, declared, errors="strict")[0]
    except UnicodeDecodeError as error:
        line = markup.count(b"\n", 0, error.start) + 1
        raise EncodingError(f"{path}, line {line}: not in the encoding that it declares") from None


def tree(markup: str) -> LexborHTMLParser:
    _check_nesting(markup)
    return LexborHTMLParser(markup)


def _check_nesting(markup: str) -> None:
    """The standard's repair looks through all open elements at each tag, and copies the formatting ones."""
    opened: Counter[str] = Counter()
    formats: dict[str, set[str]] = {}
    depth = copies = 0
    for tag in _TAG.finditer(markup):
        is_closing, name = bool(tag[1]), tag[2].lower()
        if name in ("td", "th"):
            formats = {}
        if _FORMATTING.fullmatch(name):
            if not is_closing:
                formats.setdefault(name, set()).add(tag[0])
            elif formats.get(name):
                formats[name].pop()
        if not _NEVER_NESTED.fullmatch(name) and not (tag[0].endswith("/>") and opened["svg"]):
            change = -min(opened[name], 1) if is_closing else 1
            opened[name] += change
            depth += change
        copies += sum(map(len, formats.values()))
        if depth > MAX_OPEN_ELEMENTS or copies > 10_000 + 2 * len(markup):
            raise FactkitError(
                f"too many tags are left open (the limit is {MAX_OPEN_ELEMENTS:,}); close them"
            )
