"""Take the courtesy, refusal and framing off a sentence, clause by clause. What is left is its claim."""

import re
from dataclasses import dataclass
from itertools import pairwise

from nkt_hf.claims.clauses import CLAIM, COURTESY, FRAMING, REFUSAL, REMARKS, TOPIC, classify
from nkt_hf.documents.sentences import PRONOUNS

AUXILIARY = r"(?:is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|shall|should|may|must)"

_MOST_CLAUSES, _LONGEST_REMARK = 30, 300  # Beyond either, the text is checked without being classified.
_SUBJECT = rf"(?:the|an?|there|this|you|your|we|our|{'|'.join(PRONOUNS)}|[A-Z]\w*)\b"
_CONJUNCTION = r"(?:and|but|or|nor|so|yet|as|since|because|although|though|while|which|who|where|when)"
_JOINER = re.compile(
    rf"((?:[,;:!]| [-–]+|(?<=[a-z]{{3}})[.?]) (?:{_CONJUNCTION} )?| ?— ?| \(|\)[,;]? (?:{_CONJUNCTION} )?"
    rf"| (?:but|because|although) | (?:and|as|since|so|that) (?={_SUBJECT}|remember|note))"
)
_FIGURE = re.compile(r"(?<![\w-])\d+")
# Figures that number a source or a step, or that count the parts of the answer itself.
_NUMBERING = re.compile(
    r"\b(?:passage|source|doc|document|step|option|method|part|section|tip|question)s? #?\d+(?:(?:,? and|,| or) \d+)*"
    r"|\d+[- ](?:\w+ )?(?:word|sentence|step|point|tip|way|option|thing|reason|passage|source)s?\b|word count: \d+",
    re.IGNORECASE,
)
_NUMBER_IN_A_NAME = re.compile(r"\b[A-Z]\w* \d{1,3}\b(?![%.,]\d|%)")
_NUMBER_IN_A_HEADING = re.compile(r"^\d[\d.]*[.)] |^\d+\.\d+ |\b(?:1\d|20)\d\d\b")
_INTERROGATIVE = re.compile(
    rf"(?:{AUXILIARY}(?:n['’]t)?|(?:can|won)['’]t|wh(?:o|at|en|ere|y|ich)|how|want|need)\b", re.IGNORECASE
)
_TELLING_QUESTION = re.compile(
    r"(?:(?:did|do)(?:n't)? you (?:know|reali[sz]e)|(?:were|are) you aware|have you heard|can you believe"
    r"|isn['’]t it \w+(?= that))(?: that)? (?!wh|how|if|about|of)(.+)\?",
    re.IGNORECASE,
)
_REMINDER = re.compile(r"^(?:please |just )?(?:remember|note|keep in mind|I'm afraid) (?=the |it |you )", re.IGNORECASE)
_PERMISSION = re.compile(r"^(?:please )?(?:feel free|(?:don['’]t|do not) hesitate) to\b", re.IGNORECASE)
_LAST_NOUN_PHRASE = re.compile(r".*\b((?:the|an?|our|your) .+)|.*?((?: [A-Z]\w+)+)")


@dataclass
class _Clause:
    joiner: str  # The punctuation and conjunction before it.
    words: str
    label: str = CLAIM


def claim_in(sentence: str, is_heading: bool = False, question: str = "", is_answered: bool = False) -> str:
    """Return what a sentence claims, or an empty string.

    Args:
        sentence: Its words, without markup.
        is_heading: Whether it is a heading, where a topic alone is no claim.
        question: What the text answers. A refusal may repeat its figures.
        is_answered: For a sentence that is itself a question, whether an answer follows it.

    >>> claim_in("I hope this helps, and the fee is $5."), claim_in("The passages do not say why.")
    ('The fee is $5.', '')
    """
    if telling := _TELLING_QUESTION.fullmatch(sentence):
        sentence = f"{capitalized(telling[1])}."
    if not re.search(r"[^\W_]", sentence):
        return ""
    clauses = _clauses(sentence)
    if len(clauses) > _MOST_CLAUSES:
        return sentence
    asks, leads_in = is_question(sentence), sentence.endswith(":")
    for clause in clauses:
        clause.label = _label(clause.words, is_heading, leads_in and clause is clauses[-1], question)
    if asks:
        _label_what_is_asked(clauses, is_answered)
    _join_fragments(clauses)
    labels = {clause.label for clause in clauses}
    if CLAIM in labels or (TOPIC in labels and not (is_heading or asks or leads_in)):
        return _without_remarks(clauses, "." if sentence.endswith((".", "!", "?", ":")) else "")
    return ""


def lead_in_words(sentence: str) -> str:
    """Return the part of a lead-in that the items under it complete: "The port has:", but not "Here is a list:"."""
    clauses = _clauses(sentence)[-_MOST_CLAUSES:]
    for clause in clauses:
        clause.label = _label(clause.words, False, clause is clauses[-1], "")
    return "" if not sentence or all(clause.label in REMARKS for clause in clauses) else _without_remarks(clauses, ":")


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"'”!").endswith(("?", "？"))


def capitalized(words: str) -> str:
    return words[:1].upper() + words[1:]


def _clauses(sentence: str) -> list[_Clause]:
    parts = ["", *_JOINER.split(sentence.rstrip(".!?:, "))]
    clauses: list[_Clause] = []
    for joiner, words in zip(parts[::2], parts[1::2], strict=True):
        continues_numbers = words[:1].isdecimal() and clauses and clauses[-1].words[-1:].isdecimal()
        if clauses and len(clauses[-1].words) < _LONGEST_REMARK and (continues_numbers or not re.search(r"\w", words)):
            clauses[-1].words += joiner + words
        else:
            clauses.append(_Clause(joiner, words))
    return clauses


def _label(words: str, is_heading: bool, is_lead_in: bool, question: str) -> str:
    """Classify a clause. One with a figure is a claim, whatever the classifier says."""
    if len(words) > _LONGEST_REMARK:
        return CLAIM
    label = classify(f"# {words}" if is_heading else f"{words}:" if is_lead_in else words)
    unnumbered = _NUMBERING.sub("", words)
    if is_heading:
        unnumbered = _NUMBER_IN_A_HEADING.sub("", unnumbered)
    if is_heading or is_lead_in:
        unnumbered = _NUMBER_IN_A_NAME.sub("", unnumbered)
    figures = set(_FIGURE.findall(unnumbered))
    if figures and (label == REFUSAL or is_heading or is_lead_in):
        figures -= set(_FIGURE.findall(question))
    if figures:
        return CLAIM
    return TOPIC if label == CLAIM and words.lower().startswith("if ") else label


def _label_what_is_asked(clauses: list[_Clause], is_answered: bool) -> None:
    """The clause that asks claims nothing, unless it has a figure that no answer follows or that a "why" assumes."""
    asking = [clause for clause in clauses if _INTERROGATIVE.match(clause.words)][:1] or clauses[-1:]
    for clause in asking:
        assumes = not is_answered or clause.words.lower().startswith("why ")
        clause.label = CLAIM if assumes and _FIGURE.search(_NUMBERING.sub("", clause.words)) else REFUSAL
    if clauses[0].words.lower().startswith(("when ", "true or false")) and clauses[0] not in asking:
        clauses[0].label = TOPIC


def _join_fragments(clauses: list[_Clause]) -> None:
    """Give a fragment the label of the clause that it belongs to, as in "It omits the price, the size or the date"."""
    for before, clause in pairwise(clauses):
        joiner = clause.joiner.strip(", ")
        if before.label in (COURTESY, REFUSAL) and clause.label == TOPIC and joiner in ("", "and", "or", "as", "("):
            clause.label = before.label
        elif before.label == REFUSAL and joiner in ("or", "nor", "that"):
            # "The text does not say that it is free" must not become "It is free".
            before.label = clause.label = CLAIM if _FIGURE.search(clause.words) else REFUSAL
        elif before.label not in REMARKS and clause.label in (COURTESY, FRAMING) and joiner in (":", "that", "as"):
            clause.label = TOPIC  # "Service: excellent"
        elif before.label == TOPIC and clause.label in (COURTESY, REFUSAL):
            introduces = re.match(r"(?:if|for|as|to|on|about|regarding) ", before.words, re.IGNORECASE)
            before.label = clause.label if introduces or joiner == ":" else TOPIC


def _without_remarks(clauses: list[_Clause], ending: str) -> str:
    """Drop the remarks at both ends, and those between that point to a source."""
    kept = [at for at, clause in enumerate(clauses) if clause.label not in REMARKS]
    first, *others = clauses[kept[0] : kept[-1] + 1]
    others = [clause for clause in others if clause.label != FRAMING or not _NUMBERING.search(clause.words)]
    words = first.words + "".join(clause.joiner + clause.words for clause in others)
    if first.joiner.endswith(("which ", "who ")) and (noun := _LAST_NOUN_PHRASE.fullmatch(clauses[kept[0] - 1].words)):
        words = f"{noun[1] or noun[2].strip()} {words}"
    claim = _PERMISSION.sub("You can", _REMINDER.sub("", words))
    return (capitalized(claim) if first.joiner or claim != words else claim) + ending
