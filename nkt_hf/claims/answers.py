"""Read an answer such as "Yes", "False" or "No, it isn't" as a statement about its question."""

import re

from nkt_hf.claims.clauses import word_class
from nkt_hf.claims.framing import AUXILIARY, capitalized, is_question
from nkt_hf.documents.sentences import PRONOUNS, sentence_spans

_PRONOUN = rf"(?:{'|'.join(PRONOUNS)}|there|you|we|that|this)"
_ELLIPSIS = rf"{_PRONOUN}(?:\s+(?:{AUXILIARY}|wo|ca)|['’]s|['’]re)(?:n['’]t|\s*not)?"
_YES_OR_NO = (
    r"yes|yeah|yep|(?:not\s+)?(?:true|correct|right)|no|nope|false|untrue|incorrect|wrong"
    r"|no\s+way|not\s+(?:at\s+all|really)|(?:\w+ly|of\s+course|I['’]m\s+afraid)\s+not|absolutely|definitely"
)
_END = r"[*_\"”]*(?:\s*(?:$|[,;:!—–]|\.(?!\s*\d)|-\s|(?=[(\[]))|(?=\s+(?-i:The|It|This|There|Explanation)\b))"
# Matched against Markdown, so that the answer and the rest of its sentence each get exact offsets.
_ANSWER = re.compile(
    r"(?:^|(?<=[,:;—]))[^\w,:;—]{0,8}(?:so\s+)?"
    r"(?:(?:the\s+(?:\w+\s+)?(?:answer|statement|claim)|that|this|it)(?:\s+is|['’]s)\W{1,8})?"
    rf"(?P<answer>{_YES_OR_NO}|{_ELLIPSIS}){_END}"
    rf"(?:[\s*_]*(?:{_ELLIPSIS}|I\s+{AUXILIARY}(?:n['’]t)?){_END})?[*_]*",
    re.IGNORECASE,
)
_NEGATIVE = re.compile(r"\bno|not\b|n['’]t|false|untrue|incorrect|wrong", re.IGNORECASE)
# Words around a statement that only ask whether it is true.
_IS_IT_TRUE = re.compile(
    r"^(?:(?:answer )?(?:true|yes) ?(?:or|/) ?(?:false|no)|question|claim|statement)[:,.?]\s*"
    r"|^(?:is it (?:true|correct|the case) that|(?:do you know|(?:can|could) you [\w ]{1,20}?) (?:if|whether)) "
    r"|^is (?:this|that|it|the following)(?: \w+)?? (?:true|correct|right)(?: or \w+)?(?:[:?]\s*|$)"
    r"|[,:–(-] ?(?:right|correct|true or false|yes or no|\w+n['’]t \w+)\)?\??$",
    re.IGNORECASE,
)
_NOT_YES_OR_NO = re.compile(
    r"(?:[^,]*, )?(?:wh(?:o|om|ose|at|en|ere|y|ich)|how|please|tell|explain|summari[sz]e|describe|list|give|write"
    r"|answer|reply|(?:can|could|would|will|do) you (?:please|tell|explain|give|help|list|know|summari[sz]e))\b[^,]*$",
    re.IGNORECASE,
)
_INVERTED = re.compile(
    rf"(?P<before>[^,]*, )??(?P<verb>{AUXILIARY})(?:n?['’]t)? (?P<subject>(?:(?:the|an?) )?\S+) (?P<rest>.+)",
    re.IGNORECASE,
)


def find_answer(sentence: str) -> tuple[int, int, bool] | None:
    """Return the offsets of the first "Yes" or "No" that is a clause of its own, and whether it is a "No"."""
    found = _ANSWER.search(sentence)
    return found and (found.start(), found.end(), bool(_NEGATIVE.search(found["answer"])))


def last_question(prompt: str) -> str:
    """Return the last sentence of a prompt that asks something, or else its last statement.

    >>> last_question("I like to swim. Is it heated? Answer briefly."), last_question("It is heated. True or false?")
    ('Is it heated?', 'It is heated.')
    """
    sentences = [prompt[start:end] for start, end in sentence_spans(prompt)]
    sentences = [one for one in sentences if _IS_IT_TRUE.sub("", one)]
    candidates = [*filter(is_question, sentences)] or [*filter(as_statement, sentences)] or sentences
    return candidates[-1] if candidates else ""


def as_statement(question: str) -> str:
    """Return what a "Yes" to the question says, or an empty string if it is not a yes-or-no question.

    A model takes the question itself as supported by either answer.

    >>> as_statement("Is the Kade ferry running?"), as_statement("True or false: it floats."), as_statement("Why?")
    ('The Kade ferry is running.', 'It floats.', '')
    """
    words = _IS_IT_TRUE.sub("", _IS_IT_TRUE.sub("", question)).strip('?."“” ')
    if not words or _NOT_YES_OR_NO.match(words):
        return ""
    if found := _INVERTED.fullmatch(words):
        verb, rest = found["verb"].lower(), found["rest"].split()
        at = 0 if re.fullmatch(f"{_PRONOUN}|I", found["subject"]) else _predicate_start(verb, rest)
        words = (found["before"] or "") + " ".join([found["subject"], *rest[:at], verb, *rest[at:]])
    return f"{capitalized(words)}."


def _predicate_start(verb: str, words: list[str]) -> int:
    """Guess where the subject ends among the words that follow its first word."""
    classes = [word_class(word) if word.islower() or word[0].isdecimal() else "name" for word in words]
    if word_class(verb) == "be":
        choices = [("past", "-ing", "adjective", "given", "price", "article", "number"), ("preposition",)]
    else:
        choices = [("verb", "be", "auxiliary", "past", "tell")]
    for wanted in choices:
        for at, name in enumerate(classes):
            if name in wanted and (at == 0 or classes[at - 1] not in ("article", "preposition", "of")):
                return at
    return len(words) - 1 if word_class(verb) == "be" else next((at for at, c in enumerate(classes) if c != "name"), 0)
