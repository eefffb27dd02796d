"""Picture files. OCR finds their lines, which are laid out as those of a scanned PDF page are."""

from pathlib import Path

import numpy as np
from PIL import Image, ImageOps, ImageSequence

from nkt_hf.data.files import limits
from nkt_hf.documents.readers import NOT_A_PAGE, NOT_RECOGNIZED
from nkt_hf.documents.readers.pdf.blocks import blocks_of
from nkt_hf.documents.readers.pdf.lines import Line
from nkt_hf.documents.readers.pdf.ocr import PIXELS_A_SIDE, recognized_lines
from nkt_hf.documents.readers.pdf.running import without_running_lines
from nkt_hf.documents.tree import Document, Table
from nkt_hf.errors import DataError

_FORMATS = ("PNG", "JPEG", "TIFF")
_POINTS_A_SIDE = 842  # The layout is measured in points, so a picture is given the length of A4.
# A page has this many pixels, and this share of them is within some grey levels of its background.
_SMALLEST_PAGE, _BACKGROUND, _LEVELS = 500 * 500, 0.6, 16


def read(path: Path) -> Document:
    pages: list[list[Line | Table]] = []
    with Image.open(path, formats=_FORMATS) as file:
        # The further frames of other formats are previews or an animation.
        for number, frame in enumerate(ImageSequence.Iterator(file) if file.format == "TIFF" else [file], 1):
            picture = _as_shown(frame, PIXELS_A_SIDE)
            pages.append([*recognized_lines(picture, max(picture.size) / _POINTS_A_SIDE, number)])
    unread = {f"page {number}": NOT_RECOGNIZED for number, lines in enumerate(pages, 1) if not lines}
    return Document(blocks_of(without_running_lines(pages)), unread=unread)


def check_is_page(path: Path) -> None:
    """Refuse a picture that is small, as a logo is, or has no plain background, as a photo. This needs no OCR."""
    with Image.open(path, formats=_FORMATS) as file:
        is_small = file.width * file.height < _SMALLEST_PAGE
        greys = np.asarray(_as_shown(file, 500).convert("L"))
    if is_small or np.mean(abs(greys - np.median(greys)) <= _LEVELS) < _BACKGROUND:
        raise DataError(NOT_A_PAGE)


def _as_shown(frame: Image.Image, longest_side: int) -> Image.Image:
    """Return a frame upright, reduced, and on white where it is transparent."""
    frame.draft(None, (longest_side, longest_side))  # A JPEG file is reduced as it is decoded.
    limits.check_count(frame.width * frame.height, limits.MAX_PIXELS)
    picture = ImageOps.exif_transpose(frame)
    if picture.mode.startswith("I;16"):  # Pillow would cut the levels off at 255.
        picture = Image.fromarray(np.asarray(picture) >> 8)
    picture = picture.convert("RGBA")
    picture.thumbnail((longest_side, longest_side))
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture)
