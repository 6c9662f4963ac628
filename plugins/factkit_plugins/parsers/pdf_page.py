"""What a PDF page shows: its visible text in runs, and its ruled lines."""

import ctypes
import math
from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import pypdfium2.raw as pdfium

from factkit_plugins.parsers.boxes import TICKED, UNTICKED, dingbat
from factkit_plugins.parsers.wording import lowered, raised

_COLUMN_GAP = 0.9  # In font sizes. A space is about 0.3.
BULLET = "•"
_THIN = 2.5
_MAX_SHAPES = 5000  # A page with more is a drawing, and comparing them with its text would take long.
_UNPAINTED = (pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP)
Box = tuple[float, float, float, float]
"""Left, bottom, right and top."""


class Rule(NamedTuple):
    at: float
    start: float
    end: float


@dataclass(slots=True, eq=False)
class Run:
    """Text on one baseline with no wide gap in it."""

    text: str
    left: float
    right: float
    baseline: float
    size: float
    is_bold: bool = False
    is_apart: bool = False
    """It follows a gap with no space written in it, on a page that writes its spaces."""


class _Look(NamedTuple):
    size: float
    is_bold: bool
    font: str
    angle: float
    is_seen: bool


class Page:
    def __init__(self, page: Any, text_page: Any) -> None:
        self.box: Box = page.get_bbox()
        self.across: list[Rule] = []
        self.down: list[Rule] = []
        self.has_image = False
        self._backgrounds: list[Box] = []
        self.fields: list[Run] = []
        """The boxes and entries of a form, and bullets that are drawn."""
        self._read_shapes(page)
        self._read_annotations(page)
        self.across.sort()
        self.down.sort()
        self.runs = list(self._runs(text_page))

    def _read_shapes(self, page: Any) -> None:
        for count, shape in enumerate(
            item for item in page.get_objects() if item.type != pdfium.FPDF_PAGEOBJ_TEXT
        ):
            self.has_image |= shape.type == pdfium.FPDF_PAGEOBJ_IMAGE
            if count >= _MAX_SHAPES:
                self.across, self.down, self._backgrounds = [], [], [self.box]
                return
            if shape.level:  # Its place is relative to its container, which counts as a background.
                continue
            left, bottom, right, top = bounds = shape.get_bounds()
            if shape.type != pdfium.FPDF_PAGEOBJ_PATH:
                self._backgrounds.append(bounds)
                continue
            filled, stroked = _outputs(pdfium.FPDFPath_GetDrawMode, ctypes.c_int, 2, shape)
            if stroked or (filled and min(right - left, top - bottom) <= _THIN):
                self._read_rules(shape)
            if filled and _THIN < right - left < 6 and abs((top - bottom) - (right - left)) < 0.5:
                self.fields.append(Run(BULLET, left, right, bottom, 10))
            if filled and not _is_white(_outputs(pdfium.FPDFPageObj_GetFillColor, ctypes.c_uint, 4, shape)):
                self._backgrounds.append(bounds)

    def _read_rules(self, path: Any) -> None:
        matrix = path.get_matrix()
        count = min(pdfium.FPDFPath_CountSegments(path), _MAX_SHAPES - len(self.across) - len(self.down))
        segments = [pdfium.FPDFPath_GetPathSegment(path, i) for i in range(count)]
        points = [
            matrix.on_point(*_outputs(pdfium.FPDFPathSegment_GetPoint, ctypes.c_float, 2, segment))
            for segment in segments
        ]
        for ((x0, y0), (x1, y1)), segment in zip(pairwise(points), segments[1:], strict=True):
            if pdfium.FPDFPathSegment_GetType(segment) != pdfium.FPDF_SEGMENT_LINETO:
                continue
            if abs(y1 - y0) < 1 and abs(x1 - x0) > _THIN:
                self.across.append(Rule(y0, min(x0, x1), max(x0, x1)))
            elif abs(x1 - x0) < 1 and abs(y1 - y0) > _THIN:
                self.down.append(Rule(x0, min(y0, y1), max(y0, y1)))

    def _read_annotations(self, page: Any) -> None:
        for i in range(min(pdfium.FPDFPage_GetAnnotCount(page), _MAX_SHAPES)):
            annotation = pdfium.FPDFPage_GetAnnot(page, i)
            kind, rect = pdfium.FPDFAnnot_GetSubtype(annotation), pdfium.FS_RECTF()
            pdfium.FPDFAnnot_GetRect(annotation, rect)
            if kind == pdfium.FPDF_ANNOT_STRIKEOUT:
                self.across += _strokes(annotation, rect)
            elif kind == pdfium.FPDF_ANNOT_WIDGET and not pdfium.FPDFAnnot_GetFlags(annotation) & 2:
                text = _entry(annotation, b"AS") or _entry(annotation, b"V")
                if _entry(annotation, b"AS") or _entry(annotation, b"FT") == "Btn":
                    text = UNTICKED if text in ("Off", "") else TICKED
                middle = (rect.top + rect.bottom) / 2
                self.fields += [Run(text, rect.left, rect.right, middle - 3, 10)] if text else []
            pdfium.FPDFPage_CloseAnnot(annotation)

    def _runs(self, text_page: Any) -> Iterator[Run]:
        run, shifted, rise, space = None, "", 0.0, ""
        glyphs = list(self._glyphs(text_page))
        writes_spaces = 2 * glyphs.count(" ") > glyphs.count("")
        is_written = False
        for glyph in glyphs:
            if isinstance(glyph, str):
                space, is_written = " ", is_written or bool(glyph)
                continue
            glyph.is_apart, is_written = writes_spaces and bool(space) and not is_written, False
            is_near = run and -run.size < glyph.left - run.right < _COLUMN_GAP * run.size
            lift = (glyph.baseline - run.baseline) / run.size if run else 0
            is_shifted = bool(run and is_near and 0.12 < abs(lift) < 0.7 and glyph.size <= run.size * 1.01)
            if run and shifted and not is_shifted:
                run.text += (raised if rise > 0 else lowered)(run.text[-20:], shifted)
                shifted = ""
            if run and is_shifted:
                shifted, rise, run.right = shifted + glyph.text, lift, glyph.right
            elif (
                run
                and is_near
                and abs(lift) <= 0.12
                and not (glyph.is_apart or self._is_ruled_between(run, glyph))
            ):
                run.text += space + glyph.text
                run.right, run.is_bold = glyph.right, run.is_bold and glyph.is_bold
            else:
                yield from [run] if run else []
                run = glyph
            space = ""
        if run:
            run.text += (raised if rise > 0 else lowered)(run.text[-20:], shifted)
            yield run

    def _glyphs(self, text_page: Any) -> Iterator[Run | str]:
        """Each character that is seen, with " " for a written space and "" for one that PDFium infers."""
        looks: dict[int, _Look] = {}
        handle, rect, x, y = text_page.raw, pdfium.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
        for i in range(text_page.count_chars()):
            code = pdfium.FPDFText_GetUnicode(handle, i)
            # PDFium has its own codes for a hyphen that ends a line.
            character = "-" if code in (2, 0xFFFE) else chr(min(code, 0x10FFFF))
            if character.isspace() or not (owner := pdfium.FPDFText_GetTextObject(handle, i)):
                yield "" if pdfium.FPDFText_IsGenerated(handle, i) else " "
                continue
            pdfium.FPDFText_GetLooseCharBox(handle, i, rect)
            pdfium.FPDFText_GetCharOrigin(handle, i, x, y)
            if (key := ctypes.addressof(owner.contents)) not in looks:
                looks[key] = self._look(handle, i, owner, rect)
            look = looks[key]
            glyph = Run(
                dingbat(character, look.font), rect.left, rect.right, y.value, look.size, look.is_bold
            )
            if look.angle:
                cos, sin = math.cos(look.angle), math.sin(look.angle)
                glyph.left, glyph.baseline = x.value * cos + y.value * sin, y.value * cos - x.value * sin
                glyph.right = (
                    glyph.left + abs((rect.right - rect.left) * cos) + abs((rect.top - rect.bottom) * sin)
                )
            if not look.angle and self._is_struck(glyph):
                glyph.text = ""  # It keeps its room, or the gap would look like a column's.
            yield glyph if look.is_seen else " "

    def _look(self, handle: Any, index: int, owner: Any, rect: Any) -> _Look:
        matrix, name = pdfium.FS_MATRIX(), ctypes.create_string_buffer(128)
        pdfium.FPDFText_GetMatrix(handle, index, matrix)
        pdfium.FPDFText_GetFontInfo(handle, index, name, len(name), ctypes.c_int())
        size = abs(pdfium.FPDFText_GetFontSize(handle, index)) * math.hypot(matrix.c, matrix.d)
        font, mode = name.value.decode("latin-1"), pdfium.FPDFTextObj_GetTextRenderMode(owner)
        colour = _outputs(pdfium.FPDFText_GetFillColor, ctypes.c_uint, 4, handle, index)
        own = (rect.left, rect.bottom, rect.right, rect.top)
        is_painted = mode not in _UNPAINTED and (
            mode != pdfium.FPDF_TEXTRENDERMODE_FILL or not _is_white(colour)
        )
        # White text needs something behind it. Unpainted text is what OCR lays over a scan.
        is_backed = is_painted or (
            (self.has_image or (mode not in _UNPAINTED and colour[3] > 0))
            and any(_overlap(own, box) for box in self._backgrounds)
        )
        angle = math.atan2(matrix.b, matrix.a)
        is_seen = is_backed and size >= 1.5 and _overlap(own, self.box)
        return _Look(size, "bold" in font.lower(), font, angle if abs(angle) > 0.05 else 0, is_seen)

    def _is_struck(self, glyph: Run) -> bool:
        low, high = (
            bisect_left(self.across, (glyph.baseline + share * glyph.size,)) for share in (0.15, 0.5)
        )
        middle = (glyph.left + glyph.right) / 2
        return any(rule.start <= middle <= rule.end for rule in self.across[low : min(high, low + 50)])

    def _is_ruled_between(self, run: Run, glyph: Run) -> bool:
        low, high = (bisect_left(self.down, (x,)) for x in (run.right, glyph.left))
        return any(rule.start <= run.baseline <= rule.end for rule in self.down[low:high])


def _outputs(function: Any, kind: Any, count: int, *arguments: Any) -> list[Any]:
    """Call a C function that answers through pointers."""
    outputs = [kind() for _ in range(count)]
    function(*arguments, *outputs)
    return [output.value for output in outputs]


def _is_white(colour: list[int]) -> bool:
    return min(colour[:3]) >= 250 or not colour[3]


def _overlap(a: Box, b: Box) -> bool:
    return a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]


def _strokes(annotation: Any, rect: Any) -> list[Rule]:
    """The lines that a strike-out annotation draws."""
    rules, quad = [], pdfium.FS_QUADPOINTSF()
    for i in range(min(pdfium.FPDFAnnot_CountAttachmentPoints(annotation), _MAX_SHAPES)):
        pdfium.FPDFAnnot_GetAttachmentPoints(annotation, i, quad)
        xs = (quad.x1, quad.x2, quad.x3, quad.x4)
        rules.append(Rule((quad.y1 + quad.y2 + quad.y3 + quad.y4) / 4, min(xs), max(xs)))
    return rules or [Rule((rect.top + rect.bottom) / 2, rect.left, rect.right)]


def _entry(annotation: Any, key: bytes) -> str:
    size = pdfium.FPDFAnnot_GetStringValue(annotation, key, None, 0)
    buffer = ctypes.create_string_buffer(size)
    pdfium.FPDFAnnot_GetStringValue(
        annotation, key, ctypes.cast(buffer, ctypes.POINTER(ctypes.c_ushort)), size
    )
    return buffer.raw.decode("utf-16-le", "replace").rstrip("\0")
