"""Recognize the text of a scanned page with RapidOCR, whose models come in its package."""

from dataclasses import replace
from functools import cache
from statistics import median

from PIL import Image
from rapidocr import RapidOCR
from rapidocr.utils.output import RapidOCROutput

from nkt_hf.documents.readers.pdf.drawn import Box, Style
from nkt_hf.documents.readers.pdf.lines import Line, Phrase, lines_of

PIXELS_A_SIDE = 2000
_MOST_OBLONG = 4
# A page has two columns if each half has this many lines of prose, of this many words.
_LINES_IN_A_COLUMN, _WORDS_IN_PROSE = 4, 6


@cache
def _engine() -> RapidOCR:
    # The classifier of upside-down lines is off, because a lone 6 is a 9 upside down.
    return RapidOCR(params={"Global.log_level": "critical", "Global.use_cls": False})


def recognized_lines(picture: Image.Image, scale: float, number: int) -> list[Line]:
    """Return a page's lines, all in one size, because the heights of the recognized boxes vary too much.

    `scale` is the picture's pixels for each point of the page.
    """
    width, height = picture.width / scale, picture.height / scale
    # RapidOCR enlarges a picture by its shorter side, so a narrow strip would fill the memory. It gets a margin.
    shortest = max(picture.size) // _MOST_OBLONG
    paper = Image.new("RGB", (max(picture.width, shortest), max(picture.height, shortest)), "white")
    paper.paste(picture)
    found = _engine()(paper)
    if not isinstance(found, RapidOCROutput) or found.boxes is None or not found.txts:
        return []
    boxes = [Box(*corners.min(axis=0).tolist(), *corners.max(axis=0).tolist()) for corners in found.boxes / scale]
    size = round(0.8 * median(box.bottom - box.top for box in boxes))
    phrases = []
    for text, (left, top, right, bottom) in zip(found.txts, boxes, strict=True):
        x, y = (left + right) / 2, (top + bottom) / 2
        phrases.append(Phrase(f"{text} ", left, right, x, y, Style(size, y + 0.3 * size)))
    prose = [one for one in phrases if len(one.text.split()) >= _WORDS_IN_PROSE]
    halves = sum(one.right < 0.55 * width for one in prose), sum(one.left > 0.45 * width for one in prose)
    if min(halves) >= _LINES_IN_A_COLUMN:
        phrases.sort(key=lambda one: one.left > 0.45 * width)
    return [replace(line, is_recognized=True) for line in lines_of(phrases, (width, height), number)]
