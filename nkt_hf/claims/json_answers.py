"""Find the values of an answer that is written as JSON, each with its offsets, its key and its record's name."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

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
# Fields about the answer itself, and values that stand for no value.
_NO_CLAIM = re.compile(
    r"confidence[\w ]*: [\w.%]+|(?:source|citation|reference)s?(?: ids?)?: \W*(?:(?:source|doc\w*|passage).?)?\d+\W*"
    r"|[^:]*: (?:unknown|n/a|not (?:mentioned|specified|stated))?",
    re.IGNORECASE,
)


class Scalar(NamedTuple):
    """A string, a number or a Boolean.

    Attributes:
        start, end: Its offsets. A string's quotes are left out.
        label: Its record's name and its keys, such as `Kade Bridge, year built`. None for the name itself.
    """

    start: int
    end: int
    label: str | None


def scalars(text: str) -> list[Scalar]:
    """Return the scalars that say something. The text is valid JSON, or several values of it.

    >>> scalars('{"name": "Kade", "year_built": 1962, "cost": null}')
    [Scalar(start=10, end=14, label=None), Scalar(start=31, end=35, label='Kade, year built')]
    """
    found: list[Scalar] = []
    at = 0
    while opening := re.compile(r"[{\[]").search(text, at):
        content, at = _DECODER.raw_decode(text, opening.start())
        values = (one for one in _SCALAR.finditer(text, opening.start(), at) if not one["is_key"])
        for value, (label, says_something) in zip(values, _labels(content, "", (), is_row=False), strict=True):
            if says_something:
                found.append(Scalar(*value.span("string" if value[0].startswith('"') else 0), label))
    return found


def unescaped(string: str) -> str:
    return without_surrogates(re.sub(r"(?:\\u\w{4})+|\\.", lambda found: _DECODER.decode(f'"{found[0]}"'), string))


def _labels(node: Any, name: str, keys: tuple[str, ...], is_row: bool) -> Iterator[tuple[str | None, bool]]:
    """Yield each scalar's label in the order of the text, and whether the scalar says something."""
    if isinstance(node, list):
        for item in node:
            yield from _labels(item, name, keys, is_row=True)
    elif isinstance(node, tuple):
        yield from _record_labels(node, name, keys, is_row)
    else:
        label = ", ".join(filter(None, (name, *keys))) if keys else ""
        says_something = node is not None and not _NO_CLAIM.fullmatch(f"{keys[-1] if keys else ''}: {node}")
        yield without_surrogates(label), says_something


def _record_labels(
    pairs: tuple[tuple[str, Any], ...], name: str, keys: tuple[str, ...], is_row: bool
) -> list[tuple[str | None, bool]]:
    """A record is named by its `name` or `title`. In an array it may be named by its first field, as a row is."""
    short = [at for at, (_, value) in enumerate(pairs) if isinstance(value, str) and len(value) <= _LONGEST_NAME]
    names = [at for at in short if pairs[at][0].lower() in ("name", "title")] or ([0] if is_row and 0 in short else [])
    fields = []
    for at, (key, value) in enumerate(pairs):
        words = key_words(key[:_LONGEST_NAME])
        path = () if _PLAIN_KEY.fullmatch(words) else (*keys[-1:], words)
        if names and at != names[0]:
            fields.append(list(_labels(value, pairs[names[0]][1], path[-1:], is_row=False)))
        else:
            fields.append(list(_labels(value, name, path, is_row=False)))
    if names and any(label and says for at, field in enumerate(fields) if at != names[0] for label, says in field):
        fields[names[0]] = [(None, True)]  # The name is checked as part of the other values.
    return [label for field in fields for label in field]
