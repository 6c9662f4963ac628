"""PDF files that hold text."""

import logging
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from itertools import accumulate
from pathlib import Path

from pypdf import PdfReader
from pypdf.errors import DependencyError, FileNotDecryptedError

from factkit import FactkitError
from factkit.data import nfc
from factkit_plugins.parsers.layout import Layout, stated_title
from factkit_plugins.parsers.lines import STOP
from factkit_plugins.parsers.source import MAX_FILE_BYTES, check_size, parsing
from factkit_plugins.parsers.text import text_blocks
from factkit_plugins.parsers.wording import one_line

log = logging.getLogger(__name__)
# It warns of each flaw that it repairs, without naming the file.
logging.getLogger("pypdf").setLevel(logging.CRITICAL)

_EDGE_LINES = 2
_LIGATURE = re.compile("[\ufb00-\ufb06]")
_CONTROL = re.compile("[\0-\x08\x0e-\x1f\ud800-\udfff]")
_PAGE_NUMBER = re.compile(r"(?i:page) \d{1,4}\b|^\W*\d{1,4}\b|\b\d{1,4}\W*$")
_CONTENTS_ENTRY = re.compile(r"(?:\. ?){3}\s*(\d{1,4}|[ivx]+)$")
_BROKEN_WORD = re.compile(r"\b([^\W\d]+) ?([-\xad\u2010])\n(\f*)([^\W\d]+)")
_ORDINARY_WIDTH = 60


def read_pdf(path: Path) -> Layout:
    title, texts = _extract(path)
    pages = [[line for line in map(_clean, text.splitlines()) if line] for text in texts]
    if not any(pages):
        raise FactkitError(f"{path}: no text found; if it is a scan, run OCR on it first")
    pages = [_without_contents(lines, len(pages)) for lines in _without_running_lines(pages)]
    # A form feed opens each page, so that a word broken across two can be mended.
    text = _mend_words("".join("\f" + "".join(f"{line}\n" for line in lines) for lines in pages))
    page_texts = text.split("\f")[1:]
    text = "".join(page_texts)
    lengths = sorted(map(len, text.split("\n")))
    blocks = text_blocks(text, width=max(lengths[len(lengths) * 4 // 5], _ORDINARY_WIDTH))
    return Layout(text, blocks, stated_title(title), page_starts=[0, *accumulate(map(len, page_texts[:-1]))])


def _extract(path: Path) -> tuple[str, list[str]]:
    with parsing(path, "a PDF"), path.open("rb") as file:
        check_size(path.stat().st_size, MAX_FILE_BYTES, str(path))
        try:
            reader = PdfReader(file)
            texts = [page.extract_text() for page in reader.pages]
        except FileNotDecryptedError as error:
            raise FactkitError(f"{path}: encrypted; save a copy with no password") from error
        except DependencyError as error:
            raise FactkitError(
                f"{path}: encrypted or packed in a way that needs a package ({error})"
            ) from error
        scans = [i + 1 for i, text in enumerate(texts) if not text.strip() and reader.pages[i].images]
        if scans and any(map(str.strip, texts)):
            log.warning("%s: %d page(s) hold only images, from page %d", path, len(scans), scans[0])
        title = reader.metadata.title if reader.metadata else None
        return _clean(title) if isinstance(title, str) else "", texts


def _clean(line: str) -> str:
    line = _LIGATURE.sub(lambda ligature: unicodedata.normalize("NFKC", ligature[0]), line)
    return one_line(nfc(_CONTROL.sub(" ", line.replace("\x7f", "•"))))


def _without_running_lines(pages: list[list[str]]) -> Iterator[list[str]]:
    """Drop headers and footers: lines at a page's edge that recur, or whose number follows the page's."""
    marks = [
        {
            i: _marks(line, number, is_outermost=i in (0, len(lines) - 1))
            for i, line in enumerate(lines)
            if min(i, len(lines) - 1 - i) < _EDGE_LINES
        }
        for number, lines in enumerate(pages)
    ]
    counts = Counter(mark for page in marks for mark in set().union(*page.values()))
    enough = 2 if len(pages) <= 3 else 3
    seen = set()
    for number, (lines, page) in enumerate(zip(pages, marks, strict=True)):
        running = {i for i, own in page.items() if any(counts[mark] >= enough for mark in own)}
        # A running line may also be the title, or state something. Then its first appearance stays.
        first = {i for i in running if lines[i] not in seen and (number == i == 0 or STOP.search(lines[i]))}
        seen |= {lines[i] for i in running}
        yield [line for i, line in enumerate(lines) if i not in running or i in first]


def _marks(line: str, page: int, is_outermost: bool) -> set[tuple[str, int | None]]:
    """What a running line shares with those of other pages: its words, or its number less the page's."""
    marks: set[tuple[str, int | None]] = {(line, None)}
    for match in [] if STOP.search(line) else _PAGE_NUMBER.finditer(line):
        offset = int(re.sub(r"\D", "", match[0])) - page
        marks.add((line[: match.start()] + line[match.end() :], offset))
        if is_outermost and page >= 3:  # A book's header changes its words with each chapter.
            marks.add(("", offset))
    return marks


def _without_contents(lines: list[str], page_count: int) -> list[str]:
    """Drop a table of contents or an index: many lines whose dots lead to a page number."""
    entries = {
        line
        for line in lines
        if (entry := _CONTENTS_ENTRY.search(line)) and (entry[1].isalpha() or int(entry[1]) <= page_count)
    }
    return [line for line in lines if line not in entries] if len(entries) >= 3 else lines


def _mend_words(text: str) -> str:
    """Join words broken at a line's end. The document's other words say whether the hyphen belongs."""
    words = set(re.findall(r"\w+(?:-\w+)*", _BROKEN_WORD.sub(" ", text).casefold()))

    def mend(broken: re.Match[str]) -> str:
        left, hyphen, page_break, right = broken.groups()
        a, b = left.casefold(), right.casefold()
        is_compound = f"{a}-{b}" in words or (min(len(a), len(b)) > 3 and a in words and b in words)
        keeps_hyphen = a + b not in words and (is_compound or left[-1].isupper() != right[0].isupper())
        return left + "-" * (keeps_hyphen and hyphen != "\xad") + page_break + right

    return _BROKEN_WORD.sub(mend, text).replace("\xad", "")
