"""Citation marks, such as `[2]`, `[1, 3]`, `[^2]` and `(Source 2)`."""

import re

ADDRESS = r"(?<![^\s(\[])(?:https?://[^\s()\[\]]+|[\w/-]+(?:\.[a-z]{2,4})+\b)"  # A URL or a file's name.
_NUMBER = r"[1-9]\d{0,2}"  # A year, as in [2019], is not the number of a source.
_SOURCE = r"(?:source|doc|document|passage|ref|reference|context|chunk|citation|cite)s?[ :._#-]{0,3}"
_NUMBERS = rf"{_NUMBER}(?: ?(?:,? ?and|,? ?&|[-–,;]) ?(?:{_SOURCE}|S)?{_NUMBER}){{0,30}}"
_PAGE = r"[,:] ?(?:pp?\.?|pages?|para\w*\.?|sec\w*\.?|§|lines?|point|step) ?\d[\d.–-]*"
_SEE = r"(?:see|see also|from|per|source:|according to|based on|as \w+ (?:in|by)) "
_MARK = (
    rf"\[\[{_NUMBERS}\]\](?:\([^()\s]*\))?"
    rf"|\[\^?(?:{_SOURCE}|S)?(?:{_NUMBERS}|0)(?:{_PAGE})?\](?:\([^()\s]*\))?"  # [0, 1] is an interval.
    rf"|\( ?(?:also )?(?:{_SEE})?{_SOURCE}(?:{_NUMBERS}|0)(?:{_PAGE})? ?\)"
    rf"|[(\[]source: {ADDRESS}(?:{_PAGE})?[)\]]"
    rf"|<sup>\[?{_NUMBERS}\]?</sup>"
    rf"|【(?:{_SOURCE})?{_NUMBERS}(?:†[^【】]*)?】"
)
_CODE = r"`[^`]+`|\b(?-i:[a-z])(?:\[\d+\])+|\b(?:10|\w|[kcm]m|ft)<sup>\d+</sup>"  # Also an index or an exponent.
# A source that the sentence's own words name. These words stay.
_ATTRIBUTION = re.compile(
    rf"\b{_SEE}(?:the )?{_SOURCE}({_NUMBERS})\b"
    rf"|\b{_SOURCE}({_NUMBERS}) (?:also )?(?:say|state|mention|note|show|report|confirm|explain|describe)s?\b",
    re.IGNORECASE,
)
_CODE_OR_MARKS = re.compile(rf"{_CODE}|(?P<marks>(?:{_MARK})(?:,? ?(?:{_MARK}))*)", re.IGNORECASE)


def mark_spans(markdown: str) -> list[tuple[int, int]]:
    """Return the offsets of each run of citation marks. Brackets in code and exponents are not marks."""
    return [found.span() for found in _CODE_OR_MARKS.finditer(markdown) if found["marks"]]


def split_marks(markdown: str) -> tuple[str, tuple[int, ...]]:
    """Return a sentence without its citation marks, and the source numbers that they or its words name.

    >>> split_marks("It opened [4] in May [1-3].")
    ('It opened in May.', (4, 1, 2, 3))
    """
    kept, marks, at = [], [], 0
    for start, end in mark_spans(markdown):
        kept.append(markdown[at:start].rstrip())
        marks.append(re.sub(rf"(?i)(?<=\])\([^()\s]*\)|†[^】]*|{ADDRESS}|{_PAGE}", "", markdown[start:end]))
        at = end
    words = "".join([*kept, markdown[at:]])
    marks += map("".join, _ATTRIBUTION.findall(words))
    ranges = re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", ", ".join(marks))
    numbers = [one for first, last in ranges for one in (int(first), *range(int(first) + 1, int(last or first) + 1))]
    return words, tuple(dict.fromkeys(numbers))
