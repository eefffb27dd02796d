"""Split a source into passages of one sentence each, from which a claim's evidence is selected."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from nkt_hf.documents.outline import HEADING, outline
from nkt_hf.documents.passages import BETWEEN_HEADINGS, Passage
from nkt_hf.documents.sentences import chunk_spans, sentence_spans
from nkt_hf.text import without_surrogates

_USUAL_PART, _LONGEST_SENTENCE = 400, 600
_LONGEST_CONTEXT = 200
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z][a-z]{2})|_")
_NAME_FIELDS = ("name", "title")
_SHORT_VALUE = 80


def source_passages(source: str, name: str | None = None) -> list[Passage]:
    """Return each sentence of a text with its heading and lead-in, or each field of a JSON record, as the file `name`.

    >>> [one.full_text for one in source_passages('{"name": "Lark Cafe", "outdoorSeating": false, "music": null}')]
    ['name: Lark Cafe', 'Lark Cafe. outdoor seating: no, not outdoor seating']
    """
    record = _as_record(source)
    passages = _of_text(source) if record is None else _of_record(record)
    return [replace(passage, file=name) for passage in passages]


def by_sentence(passages: Sequence[Passage]) -> list[Passage]:
    """Split a document's passages further. A table's row stays whole."""
    return [
        replace(passage, text=passage.text[start:end])
        for passage in passages
        for start, end in ([(0, len(passage.text))] if passage.columns else sentence_spans(passage.text))
    ]


def _as_record(text: str) -> Any:
    if not text.lstrip().startswith(("{", "[")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def _of_text(text: str) -> Iterator[Passage]:
    for sentence in outline(text):
        above = () if sentence.form == HEADING else (sentence.heading, sentence.lead_in)
        context = BETWEEN_HEADINGS.join(part[-_LONGEST_CONTEXT:] for part in above if part)
        for part in _parts(sentence.words):
            yield Passage(part, None, f"line {sentence.line}", context)


def _parts(sentence: str) -> list[str]:
    if len(sentence) <= _LONGEST_SENTENCE:
        return [sentence]
    return [sentence[start:end] for start, end in chunk_spans(sentence, _USUAL_PART, _LONGEST_SENTENCE)]


def _of_record(record: Any) -> Iterator[Passage]:
    """A field is read under the name of the record that holds it. One that is null says nothing."""
    pending: list[tuple[Any, str, tuple[str, ...], str]] = [(record, "", (), "")]
    while pending:
        value, position, keys, owner = pending.pop()
        if isinstance(value, Mapping):
            name = next((value[key] for key in _NAME_FIELDS if isinstance(value.get(key), str)), owner)
            name = name[:_LONGEST_CONTEXT]
            fields = [
                (
                    field,
                    f"{position}.{key}".lstrip("."),
                    (*keys, _key_words(key))[-2:],
                    owner if field == name else name,
                )
                for key, field in value.items()
            ]
            pending += reversed(fields)
        elif isinstance(value, list | tuple) and not all(map(_is_short, value)):
            pending += reversed([(item, f"{position}[{at}]", keys, owner) for at, item in enumerate(value)])
        elif words := _value_words(value):
            if value is False and keys:  # An NLI model often overlooks a bare "no".
                words = f"no, not {', '.join(keys)}"
            if _is_short(words) or not isinstance(value, str):
                texts = _parts(f"{', '.join(keys)}: {words}" if keys else words)
            else:
                texts = [passage.text for passage in _of_text(words)]
            yield from (Passage(without_surrogates(text), None, position or None, owner) for text in texts)


def _key_words(key: object) -> str:
    return _WORD_START.sub(" ", str(key)).lower()


def _is_short(value: Any) -> bool:
    return not isinstance(value, Mapping | list | tuple) and len(str(value)) <= _SHORT_VALUE


def _value_words(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(filter(None, map(_value_words, value)))
    if isinstance(value, bool):
        return "yes" if value else "no"
    return "" if value is None else str(value).strip()
