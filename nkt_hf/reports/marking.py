"""Escape a text for a page, and mark some of its words."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from markupsafe import Markup

from nkt_hf.spans import Span
from nkt_hf.text import word_character

# A start, an end, and the tag to put around those characters.
_Tagged = tuple[int, int, str]


def underlined(text: str, spans: Sequence[Span], offset: int = 0) -> Markup:
    """Underline the unsupported words. For a sentence, `offset` is its start in the whole text."""
    return _tagged(text, [(span.start - offset, span.end - offset, "u") for span in spans])


def matching(passage: str, claim: str, reason: str | None = None) -> Markup:
    """Highlight the words that a passage shares with a claim, and stress the figure that the reason quotes.

    >>> print(matching("The ferries take 30 days, not more.", "A ferry takes 90 days.", "The source says 30 days."))
    The <mark>ferries take</mark> <b>30 days</b>, not more.
    """
    # Retrieval imports torch, which an audit's page must do without.
    from nkt_hf.retrieval.terms import terms
    from nkt_hf.values import missing_values, rival

    rivals = (rival(value, claim, passage) for value in missing_values(claim, passage)) if reason else ()
    quoted = [(one.start, one.end, "b") for one in rivals if one and one.text in (reason or "")][:1]
    claim_words = {word[0].lower() for word in _words(claim)}

    def is_shared(word: re.Match[str]) -> bool:
        if any(start < word.end() and word.start() < end for start, end, _ in quoted):
            return False
        return word[0].lower() in claim_words or (bool(terms(word[0])) and terms(word[0]) <= terms(claim))

    runs = (list(run) for shared, run in groupby(_words(passage), is_shared) if shared)
    # A run of stop words alone, such as "of the", is no match.
    shared = [(run[0].start(), run[-1].end(), "mark") for run in runs if any(terms(word[0]) for word in run)]
    return _tagged(passage, quoted + shared)


def with_phrase(claim: str, phrase: str) -> Markup:
    """Highlight the words of a lower-cased phrase. They need not be adjacent, since an audit drops common words."""
    runs = (list(run) for found, run in groupby(_words(claim), lambda word: word[0].lower() in phrase.split()) if found)
    return _tagged(claim, [(run[0].start(), run[-1].end(), "mark") for run in runs])


def _words(text: str) -> Iterator[re.Match[str]]:
    """A figure such as 1,200.5 is one word."""
    return re.finditer(rf"{word_character()}+(?:(?<=\d)[.,]\d+)*", text)


def _tagged(text: str, ranges: Iterable[_Tagged]) -> Markup:
    html, done = Markup(), 0
    for start, end, tag in sorted(ranges):
        html += Markup("{0}<{1}>{2}</{1}>").format(text[done:start], tag, text[start:end])
        done = end
    return html + text[done:]
