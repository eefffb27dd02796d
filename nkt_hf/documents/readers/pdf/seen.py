"""Keep a page's visible characters. Drop those that are struck out, white on white, tiny or off the page."""

from collections import defaultdict

from pdfplumber.page import Page

from nkt_hf.documents.readers.pdf.drawn import Box, Drawn, is_rule, middle

_WHITE = ((1,), (1, 1, 1), (0, 0, 0, 0))
_SMALLEST_TEXT = 1.0
_MOST_BACKGROUNDS = 200


def seen_characters(page: Page, drawn: Drawn) -> list[Box]:
    """Return the characters in the order in which the file draws them, which is the order of reading."""
    strikes = _strikes(page, drawn)
    backgrounds = [one for one in drawn.shapes if one["object_type"] == "image" or (one["fill"] and not _is_white(one))]
    left, top, right, bottom = page.bbox
    found, places = [], set()
    for char in drawn.chars:
        x, y = middle(char)
        place = char["text"], round(x, 1), round(y, 1)
        is_on_page = left <= x <= right and top <= y <= bottom and max(char["width"], char["height"]) >= _SMALLEST_TEXT
        if not is_on_page or place in places or _is_struck(char, strikes):
            continue
        if (
            _is_white(char)
            and len(backgrounds) <= _MOST_BACKGROUNDS
            and not any(_holds(one, x, y) for one in backgrounds)
        ):
            continue
        places.add(place)
        found.append(char)
    return found


def _holds(box: Box, x: float, y: float) -> bool:
    return box["x0"] <= x <= box["x1"] and box["top"] <= y <= box["bottom"]


def _is_white(shape: Box) -> bool:
    """In a space of spot colours, 1 is full ink."""
    color = shape["non_stroking_color"]
    is_ink = shape.get("ncs") in ("Separation", "DeviceN", "Indexed")
    return not is_ink and (tuple(color) if isinstance(color, list | tuple) else (color,)) in _WHITE


def _strikes(page: Page, drawn: Drawn) -> dict[int, list[Box]]:
    """Return the horizontal lines and the strike-out annotations, by their vertical position."""
    rules = [shape for shape in drawn.shapes if is_rule(shape) and shape["width"] > shape["height"]]
    for note in page.annots:
        if getattr(note["data"].get("Subtype"), "name", "") == "StrikeOut":
            rules += _struck_spans(note, page)
    by_height = defaultdict(list)
    for rule in rules:
        by_height[round(middle(rule)[1])].append(rule)
    return by_height


def _struck_spans(note: Box, page: Page) -> list[Box]:
    """An annotation has four corners for each line that it covers, measured from the foot of the page."""
    points, spans = note["data"].get("QuadPoints") or [], []
    for at in range(0, len(points) - 7, 8):
        xs, ys = points[at : at + 8 : 2], points[at + 1 : at + 8 : 2]
        spans.append({"x0": min(xs), "x1": max(xs), "top": page.height - max(ys), "bottom": page.height - min(ys)})
    return spans or [note]


def _is_struck(char: Box, strikes: dict[int, list[Box]]) -> bool:
    """A strike runs through the middle third of a character. An underline or a table's rule does not."""
    if not strikes or not char["upright"]:
        return False
    x, y = middle(char)
    reach = min(char["height"], 100) / 6
    rules = (rule for height in range(round(y - reach), round(y + reach) + 1) for rule in strikes.get(height, ()))
    return any(rule["x0"] <= x <= rule["x1"] and abs(middle(rule)[1] - y) <= reach for rule in rules)
