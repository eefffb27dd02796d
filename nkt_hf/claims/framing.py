"""Take the courtesy, refusal and framing off a sentence, clause by clause. What is left is its claim."""

import re
from dataclasses import dataclass
from itertools import pairwise

from nkt_hf.claims.clauses import CLAIM, COURTESY, FRAMING, REFUSAL, REMARKS, TOPIC, classify
from nkt_hf.documents.sentences import PRONOUNS, ends_a_sentence

AUXILIARY = r"(?:is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|shall|should|may|must)"

# How probable a remark must be to skip a whole sentence, and to cut a clause from a sentence that has a claim.
_TO_SKIP, _TO_CUT = 0.65, 0.8
_MOST_CLAUSES, _LONGEST_REMARK = 30, 300  # Beyond either, the words are checked without being classified.
_SUBJECT = rf"(?:the|an?|there|this|you|your|we|our|{'|'.join(PRONOUNS)}|[A-Z]\w*)\b"
_CONJUNCTION = r"(?:and|but|or|nor|so|yet|as|since|because|although|though|while|which|who|where|when)"
_JOINER = re.compile(
    rf"((?:[,;:!]| [-–]+|(?<=[a-z]{{3}})[.?]) (?:{_CONJUNCTION} )?| ?— ?| \(|\)[,;]? (?:{_CONJUNCTION} )?"
    rf"| (?:but|because|although) | (?:and|as|since|so|that) (?={_SUBJECT}|remember|note)"
    r"|(?:(?<=\w[^i]s)|(?<=ed)|(?<=[nN]ote)) that )"
)
_FIGURE = re.compile(r"(?<![\w-])\d+")
_NUMBERED_SOURCE = re.compile(r"(?:the )?\b(passages?) \d+(?:(?:,? and|,| or) \d+)*\b(?![.,:]\d)", re.IGNORECASE)
# Figures that number a source or a step, or that count the parts of the answer itself.
_NUMBERING = re.compile(
    r"\b(?:passage|source|doc|document|step|option|method|part|section|tip|question)s? #?\d+(?:(?:,? and|,| or) \d+)*"
    r"|\d+[- ](?:\w+ )?(?:word|sentence|step|point|tip|way|option|thing|reason|passage|source)s?\b|word count: \d+",
    re.IGNORECASE,
)
# Labels that are about the answer itself.
_OWN_LABEL = re.compile(
    r"^(?:step|tip|point|fact|reason|method|note) #?\d{1,2}(?:[:.)]| [-–—])(?: |$)"
    r"|(?:^| ?\()confidence(?: score| level)?: (?:\d+(?:[./]\d+)? ?%?|(?:very )?(?:high|medium|low))(?:\)|\.?$)",
    re.IGNORECASE,
)
_NUMBER_IN_A_NAME = re.compile(r"\b[A-Z]\w* \d{1,3}\b(?![%.,]\d|%)")
_NUMBER_IN_A_HEADING = re.compile(r"^\d+(?:\.\d+)+\.? |\b(?:1\d|20)\d\d\b")
_INTERROGATIVE = re.compile(rf"(?i)(?:{AUXILIARY}(?:n['’]t)?|(?:can|won)['’]t|wh(?:o|at|en|ere|y|ich)|how|want|need)\b")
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
    sentence = _OWN_LABEL.sub("", sentence)
    if telling := _TELLING_QUESTION.fullmatch(sentence):
        sentence = f"{capitalized(telling[1])}."
    if not any(map(str.isalnum, sentence)):
        return ""

    def labelled(threshold: float) -> list[_Clause]:
        clauses = _clauses(sentence, threshold, is_heading, question)
        if is_question(sentence):
            _label_what_is_asked(clauses, is_answered)
        _join_fragments(clauses)
        return clauses

    labels = {clause.label for clause in labelled(_TO_SKIP)}
    may_be_a_topic = is_heading or is_question(sentence) or sentence.endswith(":")
    if CLAIM in labels or (TOPIC in labels and not may_be_a_topic):
        return _without_remarks(labelled(_TO_CUT)) + ("." if sentence.endswith((".", "!", "?", ":")) else "")
    return ""


def claim_by_form(sentence: str, is_heading: bool = False) -> str:
    """As `claim_in`, for any language. Only a question, and a heading or a lead-in with no figure, claim nothing."""
    introduces = (is_heading and not ends_a_sentence(sentence)) or sentence.endswith(":")
    has_figure = any(map(str.isdecimal, _NUMBER_IN_A_HEADING.sub("", sentence)))
    return "" if is_question(sentence) or (introduces and not has_figure) else sentence


def lead_in_words(sentence: str) -> str:
    """Return the part of a lead-in that the items under it complete: "The port has:", but not "Here is a list:"."""
    clauses = _clauses(sentence, _TO_SKIP) if sentence else []
    return "" if all(clause.label in REMARKS for clause in clauses) else f"{_without_remarks(clauses)}:"


def is_question(sentence: str) -> bool:
    return sentence.rstrip("\"'”!").endswith(("?", "？"))


def capitalized(words: str) -> str:
    return words[:1].upper() + words[1:]


def _clauses(sentence: str, threshold: float, is_heading: bool = False, question: str = "") -> list[_Clause]:
    """Split a sentence into labelled clauses. A list of numbers, as in "passages 1, 2", is not split."""
    parts = ["", *_JOINER.split(sentence.rstrip(".!?:, "), maxsplit=_MOST_CLAUSES)]
    clauses: list[_Clause] = []
    for joiner, words in zip(parts[::2], parts[1::2], strict=True):
        if clauses and (not re.search(r"\w", words) or (clauses[-1].words[-1:] + words[0]).isdecimal()):
            clauses[-1].words += joiner + words
        else:
            clauses.append(_Clause(joiner, words))
    for clause in clauses:
        is_lead_in = sentence.endswith(":") and clause is clauses[-1]
        clause.label = _label(clause.words, threshold, is_heading, is_lead_in, question)
    return clauses


def _label(words: str, threshold: float, is_heading: bool, is_lead_in: bool, question: str) -> str:
    """Classify a clause. One with a figure is a claim, whatever the classifier says."""
    if len(words) > _LONGEST_REMARK:
        return CLAIM
    label = classify(f"# {words}" if is_heading else f"{words}:" if is_lead_in else words, threshold)
    unnumbered = _NUMBERING.sub("", words)
    if is_heading:
        unnumbered = _NUMBER_IN_A_HEADING.sub("", unnumbered)
    if is_heading or is_lead_in:
        unnumbered = _NUMBER_IN_A_NAME.sub("", unnumbered)
    figures = set(_FIGURE.findall(unnumbered))
    if label == REFUSAL or is_heading or is_lead_in:
        figures -= set(_FIGURE.findall(question))
    if figures:
        return CLAIM
    return TOPIC if label == CLAIM and words.lower().startswith("if ") else label


def _label_what_is_asked(clauses: list[_Clause], is_answered: bool) -> None:
    """The clause that asks claims nothing, unless it has a figure that no answer follows or that a "why" assumes."""
    asking = next((clause for clause in clauses if _INTERROGATIVE.match(clause.words)), clauses[-1])
    assumes = not is_answered or asking.words.lower().startswith("why ")
    asking.label = CLAIM if assumes and _FIGURE.search(_NUMBERING.sub("", asking.words)) else REFUSAL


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


def _without_remarks(clauses: list[_Clause]) -> str:
    """Drop the remarks at both ends, and reword what is left as a sentence."""
    kept = [at for at, clause in enumerate(clauses) if clause.label not in REMARKS] or [0, len(clauses) - 1]
    first, *others = clauses[kept[0] : kept[-1] + 1]
    words = first.words + "".join(clause.joiner + clause.words for clause in others)
    if first.joiner.endswith(("which ", "who ")) and (noun := _LAST_NOUN_PHRASE.fullmatch(clauses[kept[0] - 1].words)):
        words = f"{noun[1] or noun[2].strip()} {words}"
    claim = _PERMISSION.sub("You can", _REMINDER.sub("", words))
    # The number of a passage would be compared with the sources' figures.
    claim = _NUMBERED_SOURCE.sub(lambda found: f"the {found[1].lower()}", claim)
    return capitalized(claim) if first.joiner or claim != words else claim
