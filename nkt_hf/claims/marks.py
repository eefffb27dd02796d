"""Citation marks, such as `[2]`, `[1, 3]`, `[^2]` and `(Source 2)`."""

import re

_NUMBER = r"[1-9]\d{0,2}"  # A year, as in [2019], is not the number of a source.
_SOURCE = r"(?:source|doc|document|passage|ref|reference|context|chunk|citation|cite)s?[ :._#-]{0,3}"
_NUMBERS = rf"{_NUMBER}(?: ?(?:,? ?and|,? ?&|[-–,;]) ?(?:{_SOURCE})?{_NUMBER}){{0,30}}"
_SEE = r"(?:(?:see|see also|from|per|source:|according to|based on|as \w+ (?:in|by)) )?"
_MARK = (
    rf"\[\[{_NUMBERS}\]\](?:\([^()\s]*\))?"
    rf"|\[\^?(?:{_SOURCE})?{_NUMBERS}\](?:\([^()\s]*\))?"
    rf"|\({_SEE}{_SOURCE}{_NUMBERS}\)"
    rf"|【(?:{_SOURCE})?{_NUMBERS}(?:†[^【】]*)?】"
)
_CODE = r"`[^`]+`|\b(?-i:[a-z])(?:\[\d+\])+"
_CODE_OR_MARKS = re.compile(rf"{_CODE}|(?P<marks>(?:{_MARK})(?:,? ?(?:{_MARK}))*)", re.IGNORECASE)


def mark_spans(markdown: str) -> list[tuple[int, int]]:
    """Return the offsets of each run of citation marks. Brackets in code are not marks."""
    return [found.span() for found in _CODE_OR_MARKS.finditer(markdown) if found["marks"]]


def split_marks(markdown: str) -> tuple[str, tuple[int, ...]]:
    """Return a sentence without its citation marks, and the source numbers that they name.

    >>> split_marks("It opened [4] in May [1-3].")
    ('It opened in May.', (4, 1, 2, 3))
    """
    kept, numbers, at = [], [], 0
    for start, end in mark_spans(markdown):
        kept.append(markdown[at:start].rstrip())
        marks = re.sub(r"(?<=\])\([^()\s]*\)|†[^】]*", "", markdown[start:end])  # An address or a file's name.
        for first, last in re.findall(r"(\d+)(?: ?[-–] ?(\d+))?", marks):
            numbers += [int(first), *range(int(first) + 1, int(last or first) + 1)]
        at = end
    return "".join([*kept, markdown[at:]]), tuple(dict.fromkeys(numbers))
