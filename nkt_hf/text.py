"""Unicode helpers: word characters, lone surrogates and superscripts."""

import re
import unicodedata
from functools import cache
from itertools import groupby

_LAST_MARK = 0x1FFFF
_LEVEL, _RAISED = "0123456789+-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻"
_RAISE = str.maketrans(_LEVEL + "\u2212\u2013", _RAISED + "⁻⁻")
_LOWER = str.maketrans(_RAISED, _LEVEL)
_SUPERSCRIPT = re.compile(f"[{_RAISED}]+(?:,[{_RAISED}]+)*")
_ORDINALS = ("st", "nd", "rd", "th")
# What takes an exponent: a number under 1,000, a unit, or a variable of one letter.
_BASE = re.compile(r"(?:(?<![\d.,])\d{1,3}(?:\.\d+)?|(?<![^\W\d])(?:[^\W\d]|[kcmdnµμ]m|ft|mi|yd))$")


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


def raised(text: str) -> str:
    """Mark text as a superscript, so that it is not read as part of the number or word before it.

    >>> "10" + raised("-5"), "4" + raised("th"), "2" + raised("n")
    ('10⁻⁵', '4th', '2^n')
    """
    if any(map(str.isdecimal, text)) and not any(map(str.isalpha, text)):
        return text.translate(_RAISE)
    return text if text.strip() in _ORDINALS or not any(map(str.isalnum, text)) else f"^{text}"


def without_superscripts(text: str) -> str:
    """Write exponents with a caret, and leave out footnote marks. Tokenizers would read 10⁵ as 105.

    >>> without_superscripts("14² cells per m² in 2019², at most.³")
    '14^2 cells per m^2 in 2019, at most.'
    """

    def spelled(match: re.Match[str]) -> str:
        before = text[max(0, match.start() - 12) : match.start()]
        is_exponent = match[0][0] in "⁺⁻" or ("," not in match[0] and _BASE.search(before))
        return f"^{match[0].translate(_LOWER)}" if is_exponent else ""

    return _SUPERSCRIPT.sub(spelled, text)
