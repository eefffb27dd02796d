"""Find the values of an answer that is written as JSON, each with its offsets, its key and its record's name."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nkt_hf.claims.marks import ADDRESS
from nkt_hf.documents.tables import key_words
from nkt_hf.text import without_surrogates

# An object becomes a tuple of pairs, so that a repeated key loses no value.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, parse_int=str, strict=False)
_SCALAR = re.compile(r'"(?P<string>(?:[^"\\]|\\.)*+)"(?P<is_key>\s*:)?|[^][{},\s]+')
_LONGEST_NAME = 80
# These keys say nothing about their values.
_PLAIN_KEY = re.compile(
    r"(?:final |short )?(?:answer|response|result|output|verdict|text|message|content|data|item|summary"
    r"|explanation|reason|reasoning|claim|fact)s?",
    re.IGNORECASE,
)
_SOURCE_KEY = r"(?:source|citation|reference)s?(?: ids?)?"
_CITATION = re.compile(rf"{_SOURCE_KEY}: \W*(?:(?:source|doc[a-z]*|passage|S)\W?_?)?(\d{{1,3}})\W*", re.IGNORECASE)
# Fields about the answer itself, and values that stand for no value.
_NO_CLAIM = re.compile(
    rf"confidence[\w ]*: [\w.%]+|{_CITATION.pattern}|{_SOURCE_KEY}: (?:\d+|{ADDRESS})"
    r"|[^:]*: (?:unknown|n/a|not (?:mentioned|specified|stated))?",
    re.IGNORECASE,
)


class Scalar(NamedTuple):
    """A string, a number or a Boolean.

    Attributes:
        start, end: Its offsets. A string's quotes are left out.
        label: Its record's name and its keys, such as `Kade Bridge, year built`. None for the name itself.
        cites: The source numbers that its record, or else one around that, has under a key such as `sources`.
    """

    start: int
    end: int
    label: str | None
    cites: tuple[int, ...]


class _Label(NamedTuple):
    words: str | None
    says_something: bool
    cites: tuple[int, ...] = ()


def scalars(text: str) -> list[Scalar]:
    """Return the scalars that say something. The text is valid JSON, or several values of it.

    >>> [tuple(one) for one in scalars('{"name": "Kade", "year_built": 1962, "cost": null, "source": 2}')]
    [(10, 14, None, ()), (31, 35, 'Kade, year built', (2,))]
    """
    found: list[Scalar] = []
    at = 0
    while opening := re.compile(r"[{\[]").search(text, at):
        content, at = _DECODER.raw_decode(text, opening.start())
        values = (one for one in _SCALAR.finditer(text, opening.start(), at) if not one["is_key"])
        for value, label in zip(values, _labels(content, "", (), is_row=False), strict=True):
            if label.says_something:
                found.append(Scalar(*value.span("string" if value[0].startswith('"') else 0), label.words, label.cites))
    return found


def unescaped(string: str) -> str:
    return without_surrogates(re.sub(r"(?:\\u\w{4})+|\\.", lambda found: _DECODER.decode(f'"{found[0]}"'), string))


def _labels(node: Any, name: str, keys: tuple[str, ...], is_row: bool) -> Iterator[_Label]:
    """Yield each scalar's label in the order of the text."""
    if isinstance(node, list):
        for item in node:
            yield from _labels(item, name, keys, is_row=True)
    elif isinstance(node, tuple):
        yield from _record_labels(node, name, keys, is_row)
    else:
        label = ", ".join(filter(None, (name, *keys))) if keys else ""
        says_something = node is not None and not _NO_CLAIM.fullmatch(f"{keys[-1] if keys else ''}: {node}")
        yield _Label(without_surrogates(label), says_something)


def _record_labels(pairs: tuple[tuple[str, Any], ...], name: str, keys: tuple[str, ...], is_row: bool) -> list[_Label]:
    """A record is named by its `name` or `title`. In an array it may be named by its first field, as a row is."""
    short = [at for at, (_, value) in enumerate(pairs) if isinstance(value, str) and len(value) <= _LONGEST_NAME]
    names = [at for at in short if pairs[at][0].lower() in ("name", "title")] or ([0] if is_row and 0 in short else [])
    fields, cites = [], []
    for at, (key, value) in enumerate(pairs):
        words = key_words(key[:_LONGEST_NAME])
        items = [
            f"{words}: {item}" for item in (value if isinstance(value, list) else [value]) if isinstance(item, str)
        ]
        cites += [int(found[1]) for found in map(_CITATION.fullmatch, items) if found]
        path = () if _PLAIN_KEY.fullmatch(words) else (*keys[-1:], words)
        if names and at != names[0]:
            fields.append(list(_labels(value, pairs[names[0]][1], path[-1:], is_row=False)))
        else:
            fields.append(list(_labels(value, name, path, is_row=False)))
    labels = [[one._replace(cites=one.cites or tuple(dict.fromkeys(cites))) for one in field] for field in fields]
    others = (one for at, field in enumerate(labels) if at not in names[:1] for one in field)
    if names and any(one.words and one.says_something for one in others):
        labels[names[0]] = [_Label(None, True)]  # The name is checked as part of the other values.
    return [one for field in labels for one in field]
