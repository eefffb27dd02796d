"""Find the elements of a web page that are not evidence: hidden text, struck text and navigation."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

import tinycss2
from selectolax.lexbor import LexborHTMLParser, SelectolaxError

_NOT_CONTENT = "script, style, template, noscript, svg, iframe, button, select, textarea, annotation, rp, rt"
_NAVIGATION = "nav, [role=navigation], [role=search], [role=menu], [role=menubar], [role=doc-pagebreak]"
_CANCELLED = "del, s, strike"
# The classes are those that the common style sheets hide, since a linked sheet is not fetched.
_HIDDEN = "[hidden]:not([hidden=until-found]), dialog:not([open]), .sr-only, .visually-hidden, [class=hidden]"
# The values of each CSS property that hide an element or cancel its text.
_HIDING = {
    "display": {"none"},
    "visibility": {"hidden", "collapse"},
    "text-decoration": {"line-through"},
    "text-decoration-line": {"line-through"},
}
# Each rule is matched against the whole page, so their number is limited.
_MOST_RULES = 2000


def unseen_elements(page: LexborHTMLParser) -> set[int]:
    """Return their `mem_id`s. A later CSS rule overrides an earlier one, and a `style` attribute overrides both."""
    hides: dict[tuple[int, str], bool] = {}
    for selector, settings in islice(_rules(page), _MOST_RULES):
        with suppress(SelectolaxError):  # A browser, too, skips a selector that it does not know.
            hides.update({(node.mem_id, name): does for node in page.css(selector) for name, does in settings})
    for node in page.css("[style]"):
        hides.update({(node.mem_id, name): does for name, does in _settings(node.attrs["style"] or "")})
    by_markup = page.css(", ".join([_NOT_CONTENT, _NAVIGATION, _CANCELLED, _HIDDEN]))
    unseen = {node.mem_id for node in by_markup} | {element for (element, _), does in hides.items() if does}
    # Ignore a hidden body, which a script shows once the page has loaded.
    return unseen - {node.mem_id for node in page.css("body")}


def _rules(page: LexborHTMLParser) -> Iterator[tuple[str, list[tuple[str, bool]]]]:
    for sheet in page.css("style:not([media=print])"):
        for rule in tinycss2.parse_stylesheet(sheet.text()):
            settings = _settings(rule.content) if rule.type == "qualified-rule" else []
            if settings:
                yield tinycss2.serialize(rule.prelude).strip(), settings


def _settings(style: str | Iterable[Any]) -> list[tuple[str, bool]]:
    """Return each property of a style that could hide an element, and whether it does."""
    settings = []
    for declaration in tinycss2.parse_blocks_contents(style):
        if declaration.type == "declaration" and declaration.lower_name in _HIDING:
            words = {token.lower_value for token in declaration.value if token.type == "ident"}
            settings.append((declaration.lower_name, bool(words & _HIDING[declaration.lower_name])))
    return settings
