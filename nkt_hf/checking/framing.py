"""English wording that frames a claim and is no part of it, such as "According to passage 2," or "Sure!"."""

import re

_NUMBERS = r"\d+(?:(?:,|,? and|,? &|-) ?\d+)*"
_GIVEN = r"(?:(?:given|provided|above|first|second|third|three) )?"
# The sources, as an answer or a summary speaks of them.
_SOURCES = (
    rf"(?:(?:passage|source|document)s? {_NUMBERS}"
    rf"|(?:the|these|this|all|both) {_GIVEN}(?:(?:passage|source|document|text)s?|context|(?:news )?article)"
    r"|the (?:(?:given|provided) information|information (?=provided|given)))(?: ?(?:provided|given))?"
)
_SAYS = r"(?:mention|state|say|note|suggest|explain|indicate|report|highlight|add)(?:s|ed|d)?"
_ATTRIBUTION = rf"(?:based on|according to|as (?:per|(?:\w+ed|seen|shown) (?:in|by))) {_SOURCES}"
_CONNECTIVES = (
    "however|additionally|furthermore|moreover|therefore|thus|overall|finally|also|meanwhile|conversely|alternatively"
    "|next|then|lastly|similarly|sure|certainly|of course|for (?:example|instance)|on the other hand"
    "|in (?:addition|summary|conclusion|short|contrast)"
)
_OPENING = re.compile(
    rf"(?:(?:{_CONNECTIVES}|{_ATTRIBUTION}|(?:in|from) {_SOURCES}), "
    rf"|(?:step \d+|note|answer|summary|{_SOURCES}):(?: |$)"
    r"|the answer(?: to the question)? is: "
    rf"|{_SOURCES} (?:also )?{_SAYS} that |(?:please note|it(?: is|'s) (?:important to note|worth noting)) that )+",
    re.IGNORECASE,
)
_ASIDE = re.compile(
    rf"\((?:see |source: |from )?(?:{_ATTRIBUTION}|{_SOURCES})\)|, {_ATTRIBUTION}(?=[,.]|$)",
    re.IGNORECASE,
)
_COURTESY = re.compile(
    r"(?:sure|certainly|of course|okay|hello|hi|thanks|thank you|(?:good|great) (?:luck|question)|enjoy)[.!]*$"
    r"|(?:i )?hope (?:this|that)|(?:please )?let me know|feel free|i can help"
    r"|i(?:'d|'m| am| would)(?: be)? (?:happy|glad) to"
    r"|if you have any (?:\w+ )?questions|here(?: is| are|'s) (?:a|an|the|my) (?:\w+ )?(?:summary|answer|overview)"
    r"|i apologi[sz]e|(?:i(?:'m| am) )?sorry\b",
    re.IGNORECASE,
)
_REFUSAL = re.compile(
    r"^(?:i(?:'m| am) |it is )?(?:unable|not possible) to (?:answer|provide|determine|say|give)"
    r"|\bi(?:'m| am)? (?:cannot|can't|unable to|could not|(?:do not|don't) (?:know|have))\b"
    rf"|{_SOURCES} (?:(?:do|does|did) not|don't|doesn't) (?:\w+ly )?(?:provide|mention|say|specify|contain|give|state)"
    rf"|^none of {_SOURCES}"
    rf"|\b(?:no|not) (?:\w+ )?(?:mention|information|mentioned|specified|provided).{{0,200}} in {_SOURCES}",
    re.IGNORECASE,
)
_TURN = re.compile(r"[,;] (?:but|however,?|though|although) |: ")


def without_framing(sentence: str) -> str:
    """Leave out connectives, citation marks and pointers to the sources, which no source could support.

    >>> without_framing("However, according to passage 2, the quay opened in May [1].")
    'The quay opened in May.'
    """
    sentence = re.sub(r" (?=[,.](?: |$))", "", " ".join(_ASIDE.sub("", sentence).split()))
    opening = _OPENING.match(sentence)
    rest = sentence[opening.end() :] if opening else sentence
    return rest[0].upper() + rest[1:] if opening and rest else rest


def without_remark(sentence: str) -> str:
    """Return what is left to check of a greeting or a refusal to answer, which is mostly nothing.

    >>> without_remark("I hope this helps!"), without_remark("The passages do not say why, but the quay closed.")
    ('', 'the quay closed.')
    """
    clauses = _TURN.split(sentence)
    kept = [clause for clause in clauses if not (_COURTESY.match(clause) or _REFUSAL.search(clause))]
    return sentence if len(kept) == len(clauses) else "; ".join(kept)
