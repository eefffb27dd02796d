"""Read an answer such as "Yes", "False" or "No, it isn't" as a statement about its question."""

import re
from itertools import pairwise

from nkt_hf.claims.clauses import word_class
from nkt_hf.claims.framing import AUXILIARY, capitalized, is_question
from nkt_hf.documents.sentences import PRONOUNS, sentence_spans

_PRONOUN = rf"(?:{'|'.join(PRONOUNS)}|there|you|we|that|this)"
_SURE = r"(?:sure(?:\s+thing)?|of\s+course|certainly|absolutely|definitely|indeed|no\s+problem)"
_ELLIPSIS = rf"(?:{_SURE}\s+)?{_PRONOUN}(?:\s+{_SURE})?(?:\s+(?:{AUXILIARY}|wo|ca)|['’]s|['’]re)(?:n['’]t|\s*not)?"
_YES_OR_NO = (
    r"yes|yeah|yep|(?:not\s+)?(?:true|correct|right)|no|nope|false|untrue|incorrect|wrong"
    r"|no\s+way|not\s+(?:at\s+all|really)|(?:\w+ly|of\s+course|I['’]m\s+afraid)\s+not"
    r"|I\s+(?:do(?:n['’]t|\s+not)\s+)?(?:think|believe)\s+(?:so|not)"
)
_EMOJI = r"[\u2600-\u27bf\U0001f300-\U0001faff]"
_END = (
    rf"[*_\"”]*(?:\s*(?:$|[,;:!—–…]|{_EMOJI}|\.(?!\s*\d)|-\s|(?=[(\[]))"
    r"|(?=\s+(?-i:The|It|This|There|Explanation)\b))"
)
# Before one of these words, "No" is not a determiner and needs no comma.
_NEXT_CLAUSE = rf"(?=[*_]*\s+(?-i:{_PRONOUN}|I|the|an?|but|not|{_SURE})\b)"
# Matched against Markdown, so that the answer and the rest of its sentence each get exact offsets.
_ANSWER = re.compile(
    r"(?:^|(?<=[,:;—]))[^\w,:;—]{0,8}(?:so\s+)?"
    r"(?:(?:the\s+(?:\w+\s+)?(?:answer|statement|claim)|that|this|it)(?:\s+is|['’]s)\W{1,8})?"
    rf"(?P<answer>(?:{_YES_OR_NO}|{_ELLIPSIS}){_END}|(?:yes|yeah|yep|no|nope){_NEXT_CLAUSE}|^no\.(?=\s))"
    rf"(?:[\s*_]*(?:{_ELLIPSIS}|{_SURE}(?:\s+not)?|I\s+{AUXILIARY}(?:n['’]t)?){_END})?[*_]*",
    re.IGNORECASE,
)
_ASSENT = re.compile(rf"\W*{_SURE}{_END}[*_]*", re.IGNORECASE)
_REQUEST = re.compile(r"\b(?:(?:can|could|would|will) you|do you know)\b", re.IGNORECASE)
_OFFER = re.compile(r"\W*(?:here|below|let|I|happy|glad|based|according)\b", re.IGNORECASE)
_QUANTIFIER = re.compile(
    r"(?:(?:at )?(?:any|every|no) ?(?:time|where|thing|one|body)|wh\w+ever|none|never|always)(?: you \w+)?\W*",
    re.IGNORECASE,
)
_CORRECTION = re.compile(r"(?:(?:It|That)(?:['’]s| is| was) )?(?P<value>.*?)(?: is| was)?[.!]*$")
_FIGURE, _NAME = r"\d+(?:[.,:]\d+)*", r"[A-Z]\w+(?: [A-Z]\w+)+"
_COMPARISON = re.compile(r"\b(?:than|under|over|above|below|least|most|up to|within|before|after)\b")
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
    r"|answer|reply|(?:can|could|would|will|do) you (?:please|tell|explain|give|help|list|know|summari[sz]e)"
    r"|(?:can|could|may) I ask)\b[^,]*$",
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


def find_assent(sentence: str, following: str, question: str) -> tuple[int, int, bool] | None:
    """As `find_answer`, for an opening "Sure" or "Of course" that does more than promise an answer."""
    found = _ASSENT.match(sentence)
    if found is None:
        return None
    rest = f"{sentence[found.end() :]} {following}".strip()
    is_request = _REQUEST.search(question) or not (is_question(question) or _INVERTED.fullmatch(question))
    return None if rest and (is_request or _OFFER.match(rest) or find_answer(rest)) else (0, found.end(), False)


def is_quantifier(sentence: str) -> bool:
    """Say whether a sentence is only "Anytime" or "Nothing", which is a remark unless it answers a question."""
    return bool(_QUANTIFIER.fullmatch(sentence))


def corrected(question: str, reply: str) -> str:
    """Put the figure or the full name that follows a "No" in the place of the question's. Empty if that is in doubt.

    >>> corrected("Is the fee $60 a day?", "$45."), corrected("Is the fee under $40?", "$45.")
    ('The fee is $45 a day.', '')
    """
    value = _CORRECTION.sub(r"\g<value>", reply, count=1)
    shape = _NAME if re.fullmatch(_NAME, value) else _FIGURE.join(map(re.escape, re.split(_FIGURE, value)))
    denied = re.findall(rf"(?<= ){shape}(?!\w)", question)
    if len(denied) != 1 or _COMPARISON.search(question):
        return ""
    if shape == _NAME and not re.search(rf"{_NAME}(?: the |\W*$)", question.partition(" ")[2]):
        return ""  # "Is Harlow Gym run by a man?" does not ask for that name.
    return re.sub(rf"(?<!\S){re.escape(denied[0])}(?!\w)", lambda _: value, as_statement(question), count=1)


def last_questions(prompt: str) -> tuple[str, str]:
    """Return a prompt's last question, or else its last statement, and the last of them that "Yes" can answer.

    >>> last_questions("I like to swim. Is it heated? How deep is it? Answer briefly.")
    ('How deep is it?', 'Is it heated?')
    >>> last_questions("It is heated. True or false?")
    ('It is heated.', 'It is heated.')
    """
    sentences = [prompt[start:end] for start, end in sentence_spans(prompt)]
    sentences = [one for one in sentences if _IS_IT_TRUE.sub("", one)]
    candidates = [*filter(is_question, sentences)] or [*filter(as_statement, sentences)] or sentences or [""]
    return candidates[-1], next(filter(as_statement, reversed(candidates)), "")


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
        is_pronoun = re.fullmatch(f"{_PRONOUN}|I", found["subject"])
        at = 0 if is_pronoun else _predicate_start(verb, [found["subject"].split()[-1], *rest])
        words = (found["before"] or "") + " ".join([found["subject"], *rest[:at], verb, *rest[at:]])
    return f"{capitalized(words)}."


def _predicate_start(verb: str, words: list[str]) -> int:
    """Guess how many more words the subject has, given its first noun and all the words after that."""
    classes = ["name" if word != word.lower() else word_class(word) for word in words]
    if word_class(verb) == "be":
        choices = [("past", "-ing", "adjective", "given", "price", "article", "number"), ("preposition",), ("name",)]
    else:
        choices = [("verb", "be", "auxiliary", "past", "tell")]
    for wanted in choices:
        for at, (before, name) in enumerate(pairwise(classes)):
            if name in wanted and before not in ("article", "preposition", "of") and not before == name == "name":
                return at
    if word_class(verb) == "be":
        return len(words) - 2
    return next((at for at, name in enumerate(classes[1:]) if name != "name"), 0)
