"""Find the values of an answer that is written as JSON, each with its offsets, its key and its record's name."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from nkt_hf.text import without_surrogates

# An object becomes a tuple of pairs, so that a repeated key loses no value.
_DECODER = json.JSONDecoder(object_pairs_hook=tuple, strict=False)
_SCALAR = re.compile(r'"(?P<string>(?:[^"\\]|\\.)*+)"(?P<is_key>\s*:)?|[^][{},\s]+')
_ESCAPE = re.compile(r"(?:\\u\w{4})+|\\.")
_WORD_START = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])|_")
_LONGEST_NAME = 80
# These keys say nothing about their values.
_PLAIN_KEY = re.compile(
    r"(?:(?:final|short) )?(?:answer|response|result|output|verdict|text|message|content|data|item|summary"
    r"|explanation|reason|reasoning|claim|fact)s?",
    re.IGNORECASE,
)
# Fields about the answer itself, and values that stand for no value.
_NO_CLAIM = re.compile(
    r"confidence[\w ]*: [\w.%]+|(?:source|citation|reference)s?(?: ids?)?: \W*(?:(?:source|doc\w*|passage).?)?\d+\W*"
    r"|[^:]*: (?:unknown|n/a|not (?:mentioned|specified|stated))?",
    re.IGNORECASE,
)


class Value(NamedTuple):
    """A string, a number or a Boolean.

    Attributes:
        start, end: Its offsets. A string's quotes are left out.
        label: Its record's name and its keys, such as `Kade Bridge, year built`. None for the name itself.
    """

    start: int
    end: int
    label: str | None


def json_values(text: str) -> tuple[list[Value], int]:
    """Return the values of the JSON that starts a text, and where that JSON ends. If it is not valid, the end is 0.

    >>> json_values('{"name": "Kade", "year_built": 1962} and so on')
    ([Value(start=10, end=14, label=None), Value(start=31, end=35, label='Kade, year built')], 36)
    """
    try:
        content, end = _DECODER.raw_decode(text)
        labels = list(_labels(content, "", (), is_row=False))
    except (ValueError, RecursionError):
        return [], 0
    scalars = (found for found in _SCALAR.finditer(text, 0, end) if not found["is_key"])
    spans = (found.span("string" if found[0].startswith('"') else 0) for found in scalars)
    return [Value(*span, label) for span, (label, counts) in zip(spans, labels, strict=True) if counts], end


def unescaped(string: str) -> str:
    return without_surrogates(_ESCAPE.sub(lambda found: _DECODER.decode(f'"{found[0]}"'), string))


def _labels(node: Any, name: str, keys: tuple[str, ...], is_row: bool) -> Iterator[tuple[str | None, bool]]:
    """Yield each scalar's label in the order of the text, and whether the scalar says anything."""
    if isinstance(node, list):
        for item in node:
            yield from _labels(item, name, keys, is_row=True)
    elif isinstance(node, tuple):
        yield from _record_labels(node, name, keys, is_row)
    else:
        counts = node is not None and not _NO_CLAIM.fullmatch(f"{keys[-1] if keys else ''}: {node}")
        yield ", ".join(filter(None, (name, *keys))) if keys else "", counts


def _record_labels(
    pairs: tuple[tuple[str, Any], ...], name: str, keys: tuple[str, ...], is_row: bool
) -> list[tuple[str | None, bool]]:
    """A record is named by its `name` or `title`. In an array it may be named by its first field, as a row is."""
    short = [at for at, (_, value) in enumerate(pairs) if isinstance(value, str) and len(value) <= _LONGEST_NAME]
    names = [at for at in short if pairs[at][0].lower() in ("name", "title")] or ([0] if is_row and 0 in short else [])
    fields = []
    for at, (key, value) in enumerate(pairs):
        words = _WORD_START.sub(" ", without_surrogates(key[:_LONGEST_NAME]))
        path = () if _PLAIN_KEY.fullmatch(words) else (*keys[-1:], words)
        if names and at != names[0]:
            fields.append(list(_labels(value, without_surrogates(pairs[names[0]][1]), path[-1:], is_row=False)))
        else:
            fields.append(list(_labels(value, name, path, is_row=False)))
    if names and any(label and counts for at, own in enumerate(fields) if at != names[0] for label, counts in own):
        fields[names[0]] = [(None, True)]  # The name is checked as part of the other values.
    return [label for own in fields for label in own]
