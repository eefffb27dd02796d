"""Conventions that several sources share."""

import random
import re
from collections.abc import Iterable
from hashlib import sha256
from typing import TypeVar

T = TypeVar("T")

GITHUB = "https://raw.githubusercontent.com"
WIKIPEDIA_LICENCE = "CC BY-SA 3.0, under Wikipedia's terms"

_ESCAPES = {"-LRB-": "(", "-RRB-": ")", "-LSB-": "[", "-RSB-": "]", "-LCB-": "{", "-RCB-": "}", "-COLON-": ":"}
_ESCAPES |= {"``": '"', "''": '"'}
_ESCAPE = re.compile("|".join(_ESCAPES))


def unescape(text: str) -> str:
    """Put back the brackets and quotes that FEVER's tokenizer replaced, as in `-LRB- 2008 -RRB-`."""
    return _ESCAPE.sub(lambda match: _ESCAPES[match[0]], text)


def page_lines(lines: str) -> dict[int, str]:
    """Return the sentences of a page of FEVER's dump, by their line numbers."""
    # After the sentence come its links. A line break inside a link starts a line with no number.
    rows = (line.split("\t") for line in lines.split("\n"))
    return {int(row[0]): row[1].strip() for row in rows if row[0].isdecimal() and len(row) > 1}


def text_id(text: str) -> str:
    """Return a short hash, to use as the `group` of the rows that share a long text."""
    return sha256(text.encode()).hexdigest()[:12]


def pan_split(items: Iterable[T], split: str) -> list[T]:
    """Return one side of the random 80/20 split that Pan et al. made of Climate-FEVER and COVID-Fact."""
    shuffled = list(items)
    random.Random(10).shuffle(shuffled)
    cut = len(shuffled) * 4 // 5
    return shuffled[:cut] if split == "train" else shuffled[cut:]
