"""Decide which characters a reader sees: not the struck, white on white, tiny, cropped or repeated ones."""

from collections import defaultdict
from collections.abc import Iterator
from ctypes import c_uint

import numpy as np
import pypdfium2.raw as pdfium
from scipy.spatial import KDTree

from nkt_hf.documents.readers.pdf.drawn import Box, Drawn, outputs

_SMALLEST_TEXT = 1.0
_OVERPRINT = 0.15  # As a share of the font's size.
_WHITE = 250
_MOST_PIXELS_A_SIDE = 1500


def is_seen(drawn: Drawn, strikes: list[Box]) -> np.ndarray:
    """Return a mask of the characters. `strikes` are the strike-out annotations."""
    left, top, right, bottom = drawn.boxes
    x, y = (left + right) / 2, (top + bottom) / 2
    size, baseline, turns = np.array([(one.size, one.baseline, one.turns) for one in drawn.styles])[drawn.owners].T
    seen = (x >= 0) & (x <= drawn.width) & (y >= 0) & (y <= drawn.height) & (size >= _SMALLEST_TEXT)
    for turn in np.unique(turns).astype(int):
        along = Box(x, y, x, y).turned(turn, drawn.width, drawn.height).left
        middle = np.where(turns == turn, baseline - 0.3 * size, np.inf)
        spans = defaultdict(list)
        for rule in (*drawn.rules, *strikes):
            start, upper, end, lower = rule.turned(turn, drawn.width, drawn.height)
            if end - start > lower - upper or rule in strikes:
                spans[round((upper + lower) / 2, 1)].append((start, end))
        for level, ends in spans.items():
            # A strike runs through the middle third of a character. An underline or a table's rule does not.
            crossed = np.flatnonzero(abs(middle - level) <= size / 6)
            for start, end in ends if len(crossed) else ():
                seen[crossed] &= (along[crossed] < start) | (along[crossed] > end)
    seen &= ~np.isin(drawn.owners, list(_blank_texts(drawn)))
    # For bold or a shadow, a letter is printed again, slightly shifted. PDFium drops only the repeats that follow soon.
    shown = np.flatnonzero(seen)
    places = np.column_stack([x[shown] / size[shown], y[shown] / size[shown], drawn.codes[shown], size[shown]])
    one, other = shown[KDTree(places, balanced_tree=False).query_pairs(_OVERPRINT, output_type="ndarray")].T
    seen[one[drawn.owners[one] > drawn.owners[other]]] = False
    seen[other[drawn.owners[other] > drawn.owners[one]]] = False
    return seen


def _blank_texts(drawn: Drawn) -> Iterator[int]:
    """Render the page with and without its white and transparent text, and yield the text objects on blank paper.

    Transparent text over ink is kept, because that is how a scan holds its recognized text.
    """
    least_ink = {}
    for owner, text in enumerate(drawn.texts):
        *colour, alpha = outputs(pdfium.FPDFPageObj_GetFillColor, c_uint, 4, text.raw)
        if not alpha or pdfium.FPDFTextObj_GetTextRenderMode(text.raw) == pdfium.FPDF_TEXTRENDERMODE_INVISIBLE:
            least_ink[owner] = 0.01
        elif min(colour) >= _WHITE:
            least_ink[owner] = 0.6
    if not least_ink:
        return
    scale = min(1, _MOST_PIXELS_A_SIDE / max(drawn.width, drawn.height))
    page = pixels(drawn, scale)
    for owner in least_ink:
        pdfium.FPDFPageObj_SetIsActive(drawn.texts[owner].raw, False)
    background = pixels(drawn, scale)
    for owner, share in least_ink.items():
        left, top, right, bottom = (np.maximum(0, side[drawn.owners == owner] * scale) for side in drawn.boxes)
        if len(left):
            area = np.s_[int(top.min()) : int(bottom.max()) + 1, int(left.min()) : int(right.max()) + 1]
            # PDFium reports text that is outlined, or filled with a gradient, as white.
            is_darker = (page[area] < background[area]).any()
            if not is_darker and (background[area] < _WHITE).sum() < share * background[area].size:
                yield owner


def pixels(drawn: Drawn, scale: float) -> np.ndarray:
    return drawn.page.render(scale, grayscale=True, draw_annots=False, may_draw_forms=False).to_numpy().copy()
