"""What PDFium finds on a page: characters, their styles, ruled lines and pictures."""

import math
from collections.abc import Callable, Iterable
from ctypes import PYFUNCTYPE, addressof, c_double, c_float, c_int, c_uint, c_void_p, cast, create_string_buffer
from itertools import count, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
import pypdfium2.raw as pdfium
from pypdfium2 import PdfMatrix, PdfObject, PdfPage, PdfTextPage

UNKNOWN = "\ufffd"
_HYPHEN_AT_LINE_END = 2
_THICKEST_RULE = 2.0
_CORNERS_OF_A_BOX = 5


class Box(NamedTuple):
    """A rectangle, in points from the upper left corner of the page's CropBox. The fields may be arrays."""

    left: Any
    top: Any
    right: Any
    bottom: Any

    def turned(self, turns: int, width: float, height: float) -> "Box":
        """Return where the box is after some quarter turns of its page, clockwise."""
        if not turns:
            return self
        return Box(height - self.bottom, self.left, height - self.top, self.right).turned(turns - 1, height, width)


class Style(NamedTuple):
    """How a piece of text is set. It is upright after `turns` quarter turns, and `baseline` is measured then."""

    size: float
    baseline: float
    turns: int = 0
    font: str = ""


class Drawn:
    """A page's content. Character `i` is `letters[i]`, and belongs to `texts[owners[i]]` and `styles[owners[i]]`.

    Text objects are numbered in the order in which the file draws them. `pictured` is the share that images cover.
    """

    def __init__(self, page: PdfPage) -> None:
        page.set_rotation(0)
        self.page = page
        self._left, bottom, right, self._top = page.get_bbox()
        self.width, self.height = right - self._left, self._top - bottom
        self.texts: list[PdfObject] = []
        self.rules: list[Box] = []
        self.pictured, self.curves = 0.0, 0
        for part in page.get_objects():
            if part.type == pdfium.FPDF_PAGEOBJ_TEXT:
                self.texts.append(part)
            elif part.type == pdfium.FPDF_PAGEOBJ_PATH:
                self._add_rules(part)
            elif part.type == pdfium.FPDF_PAGEOBJ_IMAGE:
                a, b, c, d, _, _ = _matrix(part).get()
                self.pictured += abs(a * d - b * c) / max(1, self.width * self.height)
        self._add_characters(page.get_textpage())

    def box(self, x0: float, y0: float, x1: float, y1: float) -> Box:
        """Return the box between two corners in PDF's own coordinates."""
        return Box(min(x0, x1) - self._left, self._top - max(y0, y1), max(x0, x1) - self._left, self._top - min(y0, y1))

    def _add_rules(self, path: PdfObject) -> None:
        """A rule is a stroke or a thin filled shape. The edges of a shaded row are not rules."""
        _, is_stroked = outputs(pdfium.FPDFPath_GetDrawMode, c_int, 2, path.raw)
        for points in _subpaths(path):
            self.curves += len(points) > _CORNERS_OF_A_BOX
            xs, ys = zip(*points, strict=True)
            ends = pairwise(points) if is_stroked else [((min(xs), min(ys)), (max(xs), max(ys)))]
            for (x0, y0), (x1, y1) in ends:
                if min(abs(x1 - x0), abs(y1 - y0)) <= _THICKEST_RULE:
                    self.rules.append(self.box(x0, y0, x1, y1))

    def _add_characters(self, text_page: PdfTextPage) -> None:
        numbers = {addressof(text.raw.contents): number for number, text in enumerate(self.texts)}
        addresses = _for_each_character(pdfium.FPDFText_GetTextObject, c_void_p, text_page)
        self.owners = np.array([numbers.get(address, -1) for address in addresses], int)
        edges = np.zeros((len(addresses), 4), np.float32)
        _for_each_character(pdfium.FPDFText_GetLooseCharBox, c_int, text_page, count(edges.ctypes.data, 16))
        left, top, right, bottom = edges.T.astype(float)
        self.boxes = Box(left - self._left, self._top - top, right - self._left, self._top - bottom)
        self.styles = [Style(0, 0)] * (len(self.texts) + 1)  # The last is that of the spaces that PDFium adds.
        for owner, first in zip(*np.unique(self.owners, return_index=True), strict=True):
            if owner >= 0:
                self.styles[owner] = self._style(text_page.raw, int(first))
        codes = np.array(_for_each_character(pdfium.FPDFText_GetUnicode, c_uint, text_page), "<u4")
        codes[codes == _HYPHEN_AT_LINE_END] = ord("-")
        is_unmapped = np.array(_for_each_character(pdfium.FPDFText_HasUnicodeMapError, c_int, text_page), bool)
        # A font with no name is a Type 3 font, whose codes are nearly always ASCII.
        codes[is_unmapped & np.array([bool(style.font) for style in self.styles])[self.owners]] = ord(UNKNOWN)
        self.codes, self.letters = codes, "".join(map(chr, codes.tolist()))

    def _style(self, text_page: Any, at: int) -> Style:
        matrix, font = pdfium.FS_MATRIX(), create_string_buffer(256)
        pdfium.FPDFText_GetMatrix(text_page, at, matrix)
        pdfium.FPDFText_GetFontInfo(text_page, at, font, len(font), None)
        scale = pdfium.FPDFText_GetFontSize(text_page, at)
        turns = round(math.atan2(matrix.b * scale, matrix.a * scale) / (math.pi / 2)) % 4
        size = abs(scale) * math.hypot(matrix.c, matrix.d)
        if size < 1:  # A Type 3 font may have its scale in its glyphs.
            size = float(self.boxes.bottom[at] - self.boxes.top[at])
        x, y = outputs(pdfium.FPDFText_GetCharOrigin, c_double, 2, text_page, at)
        baseline = self.box(x, y, x, y).turned(turns, self.width, self.height).top
        return Style(round(size, 1), baseline, turns, font.value.decode("latin-1"))


def outputs(function: Callable[..., Any], kind: Any, count: int, *inputs: Any) -> list[Any]:
    """Call a C function that writes its results through its last `count` arguments."""
    results = [kind() for _ in range(count)]
    function(*inputs, *results)
    return [result.value for result in results]


def _for_each_character(function: Any, result: Any, text_page: PdfTextPage, *pointers: Iterable[int]) -> list[Any]:
    """Call a C function on every character. Passing pointers as plain addresses makes ctypes several times faster."""
    call = PYFUNCTYPE(result, c_void_p, c_int, *[c_void_p] * len(pointers))(cast(function, c_void_p).value or 0)
    return list(map(call, repeat(addressof(text_page.raw.contents)), range(text_page.count_chars()), *pointers))


def _matrix(part: PdfObject) -> PdfMatrix:
    """Return the matrix from an object to its page, through the form objects that hold it."""
    return part.get_matrix().multiply(_matrix(part.container)) if part.container else part.get_matrix()


def _subpaths(path: PdfObject) -> list[list[tuple[float, float]]]:
    matrix = _matrix(path)
    subpaths: list[list[tuple[float, float]]] = []
    for at in range(pdfium.FPDFPath_CountSegments(path.raw)):
        segment = pdfium.FPDFPath_GetPathSegment(path.raw, at)
        if not subpaths or pdfium.FPDFPathSegment_GetType(segment) == pdfium.FPDF_SEGMENT_MOVETO:
            subpaths.append([])
        subpaths[-1].append(matrix.on_point(*outputs(pdfium.FPDFPathSegment_GetPoint, c_float, 2, segment)))
    return subpaths
