"""Find the parts of a web page that are not evidence: hidden text, struck text and navigation.

tinycss2 parses the page's CSS, cssselect2 gives each selector's specificity, and selectolax matches it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import groupby
from typing import Any

from cssselect2 import SelectorError, compile_selector_list
from selectolax.lexbor import LexborHTMLParser, LexborNode, SelectolaxError
from tinycss2 import parse_blocks_contents, parse_stylesheet, serialize

from nkt_hf.data.files import limits
from nkt_hf.documents.readers.media import matches_a_screen

_NOT_CONTENT = "script, style, template, noscript, svg, iframe, button, select, textarea, rp, rt"
_BESIDE_FORMULAS = "annotation, annotation-xml, mphantom, .katex-html"
_NAVIGATION = "nav, [role=navigation], [role=search], [role=menu], [role=menubar], [role=doc-pagebreak]"
_CANCELLED = "del, s, strike"
# This stands in for the browser's sheet and the common linked ones, which are not fetched.
# The last rule is for Wikipedia, which hides each formula and shows a picture of it.
_DEFAULT_SHEET = """
    @layer { :where([hidden]:not([hidden=until-found]), dialog:not([open])) { display: none } }
    .sr-only, .visually-hidden, [class=hidden] { display: none }
    .mwe-math-mathml-a11y { display: inline !important }
"""
# The values of each CSS property that hide an element or cancel its text.
_HIDING = {"display": {"none"}, "visibility": {"hidden", "collapse"}, "text-decoration": {"line-through"}}
# Where a declaration stands, from the weakest to the strongest.
_IN_A_LAYER, _IN_A_SHEET, _IN_AN_ATTRIBUTE = range(3)

# A property's name, whether it is important, and whether it hides.
Setting = tuple[str, bool, bool]


def unseen_nodes(page: LexborHTMLParser) -> set[int]:
    """Return their `mem_id`s. A hidden body is ignored, since a script shows it once the page has loaded."""
    unseen = {node.mem_id for node in page.css(", ".join([_NOT_CONTENT, _BESIDE_FORMULAS, _NAVIGATION, _CANCELLED]))}
    hides = _cascade(page)
    unseen.update(element for (element, name), does in hides.items() if does and name != "visibility")
    # Visibility is inherited, and a child may turn it on again.
    invisible: set[int] = set()
    for node in page.body.traverse(include_text=True) if page.body else ():
        if (
            node.tag != "body"
            and node.parent
            and hides.get((node.mem_id, "visibility"), node.parent.mem_id in invisible)
        ):
            (unseen if node.is_text_node else invisible).add(node.mem_id)
    return unseen - {node.mem_id for node in page.css("body")}


def _cascade(page: LexborHTMLParser) -> dict[tuple[int, str], bool]:
    """Say, for each element and property, whether the winning declaration hides it. Of equals, the last one wins."""
    ranks: dict[tuple[int, str], tuple[Any, ...]] = {}
    hides = {}
    for nodes, place, specificity, settings in _styled(page):
        for name, is_important, does_hide in settings:
            rank = is_important, place, specificity
            for key in ((node.mem_id, name) for node in nodes):
                if rank >= ranks.get(key, ()):
                    ranks[key], hides[key] = rank, does_hide
    return hides


def _styled(page: LexborHTMLParser) -> Iterator[tuple[list[LexborNode], int, tuple[int, ...], list[Setting]]]:
    """Yield the elements of each selector and each `style` attribute, with its place, specificity and settings."""
    styles = page.css("style:not(noscript *)")
    sheets = [style.text() for style in styles if matches_a_screen(style.attrs.get("media") or "")]
    limits.check_count(sum(1 for sheet in sheets for _ in re.finditer(r"\W", sheet)), limits.MAX_CSS_TOKENS)
    rules = [*_default_rules(), *(rule for sheet in sheets for rule in _rules(parse_stylesheet(sheet)))]
    limits.check_count(len(rules), limits.MAX_SELECTORS)
    for selector, place, settings in rules:
        with suppress(SelectorError, SelectolaxError):  # A browser, too, skips a selector that it does not know.
            if nodes := page.css(selector):
                yield nodes, place, compile_selector_list(selector)[0].specificity, settings
    for node in page.css("[style]"):
        yield [node], _IN_AN_ATTRIBUTE, (), _settings(parse_blocks_contents(node.attrs["style"] or ""))


@cache
def _default_rules() -> list[tuple[str, int, list[Setting]]]:
    return list(_rules(parse_stylesheet(_DEFAULT_SHEET)))


def _rules(
    content: list[Any], selectors: tuple[str, ...] = (), place: int = _IN_A_SHEET
) -> Iterator[tuple[str, int, list[Setting]]]:
    """Yield each selector whose rule could hide or show an element. `selectors` are those of the enclosing rule."""
    if settings := _settings(content):
        yield from ((selector, place, settings) for selector in selectors)
    for rule in content:
        if rule.type == "qualified-rule":
            parts = groupby(rule.prelude, lambda token: token == ",")
            own = (_nested(serialize(tokens).strip(), selectors) for is_comma, tokens in parts if not is_comma)
            yield from _rules(parse_blocks_contents(rule.content), tuple(own), place)
        elif rule.type == "at-rule" and rule.content and _applies(rule.lower_at_keyword, serialize(rule.prelude)):
            inner_place = _IN_A_LAYER if rule.lower_at_keyword == "layer" else place
            yield from _rules(parse_blocks_contents(rule.content), selectors, inner_place)


def _nested(selector: str, outer: tuple[str, ...]) -> str:
    if not outer:
        return selector
    return (selector if "&" in selector else f"& {selector}").replace("&", f":is({', '.join(outer)})")


def _applies(keyword: str, condition: str) -> bool:
    if keyword == "media":
        return matches_a_screen(condition)
    return keyword == "layer" or (keyword == "supports" and not condition.lstrip().startswith("not"))


def _settings(content: list[Any]) -> list[Setting]:
    settings = []
    for declaration in content:
        if declaration.type == "declaration" and (name := declaration.lower_name.removesuffix("-line")) in _HIDING:
            words = {token.lower_value for token in declaration.value if token.type == "ident"}
            settings.append((name, declaration.important, bool(words & _HIDING[name])))
    return settings
