"""Split text into sentences, with a library that knows abbreviations such as "Dr." and "vs."."""

import re
from collections.abc import Iterator

import sentencex

from nkt_hf.documents.languages import ENGLISH, language_of

PRONOUNS = ("he", "she", "it", "they", "his", "her", "its", "their")

_PRONOUN = re.compile(rf"\W*({'|'.join(PRONOUNS)})(?=['’]\w|[\s,])", re.IGNORECASE)
# In "It is important to ..." and "It takes an hour to ...", the word stands for nothing.
_EMPTY_IT = re.compile(
    r"\W*it(?:(?:['’]s| is| was| can be| may be| takes)(?: [\w-]+){1,3} (?:to|that|whether|if|why|how)\b"
    r"|(?: would)? (?:seem|appear))",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"[.!?。！？।][\"'”’」』)\]⁰¹²³⁴⁵⁶⁷⁸⁹]{0,4}$")
_INNER_END = re.compile(r"[.!?]\W*\s\W*\w")
_WORDS_IN_A_SENTENCE = 3
# The library's time grows faster than its input, so it gets this many characters at a time.
_WINDOW = 4000
# Outside English, the library ends a sentence at an initial, as in "M. Dupont", and at most ordinals: "im 2. Stock".
_INITIAL, _ORDINAL = re.compile(r"(?<![\w°])([A-Z])\."), re.compile(r"(?<![\w.,:])(\d\d?)\.(?= )")
_ORDINALS_HAVE_A_DOT = ("cs", "da", "de", "et", "fi", "hr", "hu", "is", "lv", "no", "pl", "sk", "sl", "sr", "tr")


def ends_a_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-5:]))


def refers_back(text: str) -> bool:
    """Say whether a sentence opens with a pronoun that points to an earlier sentence.

    >>> refers_back("Its yard is in Bergen."), refers_back("It is hard to say why.")
    (True, False)
    """
    opening = _PRONOUN.match(text)
    return opening is not None and opening[1] != "IT" and not _EMPTY_IT.match(text)


def has_several_sentences(text: str) -> bool:
    """Say whether two of the text's first sentences have a few words each."""
    if not _INNER_END.search(text):
        return False
    lengths = (len(text[start:end].split()) for start, end in sentence_spans(text[:_WINDOW]))
    return sum(length >= _WORDS_IN_A_SENTENCE for length in lengths) > 1


def sentence_spans(text: str, language: str | None = None) -> Iterator[tuple[int, int]]:
    """Yield where each sentence starts and ends. Only white space lies between them. The language is detected.

    >>> list(sentence_spans("Dr. Hale left. He came back."))
    [(0, 14), (15, 28)]
    """
    if language is None:  # Only full stops inside a text depend on it.
        language = language_of(text) if "." in text[:-1] else ENGLISH
    at = 0
    while at < len(text):
        window = _disguised(text[at : at + _WINDOW], language)
        spans, offset = [], 0
        for sentence in filter(None, map(str.strip, sentencex.segment(language, window))):
            start = window.index(sentence, offset)
            offset = start + len(sentence)
            spans.append((at + start, at + offset))
        if at + _WINDOW < len(text) and len(spans) > 1:
            at, _ = spans.pop()  # The window may have cut it.
        else:
            at += _WINDOW
        yield from spans


def _disguised(text: str, language: str) -> str:
    """Hide what the library gets wrong. Every character keeps its place."""
    if language == ENGLISH:
        return text.replace("May.", "Day.")  # The library takes it for an abbreviation.
    text = _INITIAL.sub(r"\1_", text)
    return _ORDINAL.sub(r"\1_", text) if language in _ORDINALS_HAVE_A_DOT else text


def chunk_spans(text: str, usual: int, longest: int) -> Iterator[tuple[int, int]]:
    """Yield spans of whole sentences, of up to `usual` characters. A sentence is cut only if it is over `longest`."""
    chunk: tuple[int, int] | None = None
    for start, end in sentence_spans(text):
        if chunk and end - chunk[0] <= usual:
            chunk = chunk[0], end
            continue
        if chunk:
            yield chunk
        while end - start > longest:
            cut = _place_to_cut(text, start + usual // 2, start + usual)
            yield start, cut
            start = cut + text[cut].isspace()
        chunk = start, end
    if chunk:
        yield chunk


def _place_to_cut(text: str, earliest: int, latest: int) -> int:
    for mark in ("; ", ", ", " "):
        at = text.rfind(mark, earliest, latest)
        if at >= 0:
            return at + len(mark) - 1
    return latest
