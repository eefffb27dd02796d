"""Find a text's list of references, and tell an entry that names a source from one that states a fact."""

import re
from collections.abc import Iterable, Iterator

from nkt_hf.claims.blocks import HEADING, ITEM, PARAGRAPH, REFERENCE, Block
from nkt_hf.claims.clauses import has_verb
from nkt_hf.claims.marks import ADDRESS

_LABEL = re.compile(
    r"(?:^|(?<=[.!?\]] ))[ *_]*(?=[A-Z])(?i:(?:source|reference|citation|footnote)s?|bibliography|works cited)"
    r"(?i: used| cited)?[*_]*(?::[*_]*| *$)",
    re.MULTILINE,
)
_ENTRY = re.compile(r"^ *(?:\[\^?\w?\d{1,3}\]:?|\d{1,3}[.)] )", re.MULTILINE)
_LOCATOR = re.compile(rf"{ADDRESS}|\b(?:1\d|20)\d\d\b|\b(?i:retrieved|accessed|published|updated|revised)\b")
_AMOUNT_OR_VERB = re.compile(r"[$€£]\d|\d ?%|\d (?!and\b|of\b)[a-z]| [a-z]+[^\Ws]s (?!and\b|of\b|for\b)\w")
_PLAIN_SENTENCE = re.compile(r"\w+ (?!(?:of|and|in|on|for|to) )[a-z]+ [^,]+[.!]")


def with_references(blocks: Iterable[Block]) -> Iterator[Block]:
    """Make a block of each entry that follows a label such as "Sources:", and leave the label as a heading."""
    is_listing = is_awaited = False
    for block in blocks:
        label = _LABEL.search(block.text) if block.form in (PARAGRAPH, HEADING) else None
        is_entry = block.form == ITEM or (block.form == PARAGRAPH and (is_awaited or _ENTRY.match(block.text)))
        is_listing = bool(label or (is_listing and is_entry))
        is_awaited = bool(label and not block.text[label.end() :].strip())
        if not is_listing:
            yield block
            continue
        start, end = label.span() if label else (0, 0)
        yield block._replace(text=block.text[:start])
        yield Block(HEADING, block.start + start, block.text[start:end])
        cuts = [end, *(at for entry in _ENTRY.finditer(block.text, end) for at in entry.span()), len(block.text)]
        for first, last in zip(cuts[::2], cuts[1::2], strict=True):
            yield Block(REFERENCE, block.start + first, block.text[first:last])


def fact_in(entry: str) -> str:
    """Return an entry if it has a verb or an amount, or is written as a sentence. Otherwise return an empty string.

    >>> fact_in("Dam history, 2019, p. 4"), fact_in("The dam opened in 1980.")
    ('', 'The dam opened in 1980.')
    """
    words = _LOCATOR.sub("", entry)
    return entry if has_verb(words) or _AMOUNT_OR_VERB.search(words) or _PLAIN_SENTENCE.fullmatch(words) else ""


def is_about_sources(question: str) -> bool:
    """Say whether "Sources:" would be the answer itself, as it is to "What are good sources of iron?"."""
    return bool(re.search(r"(?i)\bsources? (?:of|for)\b|\breference (?:number|code)", question))
