"""Split a source into passages of one sentence or one row each, from which a claim's evidence is selected."""

from collections.abc import Sequence
from dataclasses import replace

from nkt_hf.documents.passages import Passage
from nkt_hf.documents.readers.text import from_text
from nkt_hf.documents.sentences import sentence_spans
from nkt_hf.documents.splitting import passages_of


def source_passages(text: str, name: str | None = None) -> list[Passage]:
    """Return the sentences and rows of a string, as if it were the content of the file `name`.

    >>> [one.full_text for one in source_passages('{"name": "Lark Cafe", "outdoorSeating": false, "music": null}')]
    ['name Lark Cafe, outdoor seating: no, not outdoor seating.']
    """
    return by_sentence(passages_of(from_text(text), name))


def by_sentence(passages: Sequence[Passage]) -> list[Passage]:
    """Split passages into their sentences. A table's row stays whole."""
    return [
        replace(passage, text=passage.text[start:end])
        for passage in passages
        for start, end in ([(0, len(passage.text))] if passage.columns else sentence_spans(passage.text))
    ]
