"""A page's characters and shapes, with their coordinates."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from pdfminer.layout import LTChar, LTComponent, LTContainer
from pdfplumber.page import Page

# One of pdfplumber's objects, with `x0`, `x1`, `top` and `bottom` in points from the page's upper left corner.
Box = dict[str, Any]
_THICKEST_RULE = 2.0


@dataclass(frozen=True)
class Drawn:
    """A page's characters in the order of the file, and its lines, rectangles, curves and images."""

    chars: list[Box]
    shapes: list[Box]

    @classmethod
    def on(cls, page: Page) -> "Drawn":
        parts = list(_leaves(page.layout))
        chars = [_character(part, page) for part in parts if isinstance(part, LTChar)]
        return cls(chars, [page.process_object(part) for part in parts if not isinstance(part, LTChar)])


def _leaves(parts: Iterable[LTComponent]) -> Iterator[LTComponent]:
    for part in parts:
        yield from _leaves(part) if isinstance(part, LTContainer) else [part]


def _character(char: LTChar, page: Page) -> Box:
    """Return only the fields that are used. `page.chars` computes every field, which is much slower."""
    left, foot = page.point2coord((char.x0, char.y0))
    place = {"x0": left, "x1": left + char.width, "top": foot - char.height, "bottom": foot}
    font = {"fontname": char.fontname, "matrix": char.matrix, "upright": char.upright}
    colour = {"non_stroking_color": char.graphicstate.ncolor, "ncs": char.ncs.name}
    return {"text": char.get_text(), "width": char.width, "height": char.height, **place, **font, **colour}


def middle(box: Box) -> tuple[float, float]:
    return (box["x0"] + box["x1"]) / 2, (box["top"] + box["bottom"]) / 2


def is_rule(shape: Box) -> bool:
    return min(shape["width"], shape["height"]) <= _THICKEST_RULE
