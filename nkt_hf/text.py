"""Rules for text in any script."""

import unicodedata
from functools import cache
from itertools import groupby

_LAST_MARK = 0x1FFFF


def without_surrogates(text: str) -> str:
    r"""Replace each lone surrogate by a question mark. JSON can hold one, as half of an emoji, and UTF-8 cannot.

    >>> without_surrogates("Cut short \ud83d")
    'Cut short ?'
    """
    return text.encode(errors="replace").decode()


@cache
def word_character() -> str:
    r"""Return a regular expression for one character of a word. Python's `\w` lacks marks, such as Hindi's vowel signs.

    >>> import re
    >>> re.findall(word_character() + "+", "नहीं है")
    ['नहीं', 'है']
    """
    runs = groupby(map(chr, range(_LAST_MARK)), key=lambda char: unicodedata.category(char).startswith("M"))
    marks = [list(run) for is_mark, run in runs if is_mark]
    return r"[\w" + "".join(f"{run[0]}-{run[-1]}" for run in marks) + "]"
