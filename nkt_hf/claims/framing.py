"""Take the courtesy, refusal and framing off a sentence, clause by clause. What is left is its claim.

Checking a sentence whole is safer than cutting it wrongly. So a clause is cut only if it has no figure, it is worded as
a remark, and what remains stands alone.
"""

import re
from dataclasses import dataclass

from nkt_hf.claims import clauses as wording
from nkt_hf.claims.clauses import CLAIM, COURTESY, FRAMING, REFUSAL, REMARKS, TOPIC, classify, has_verb
from nkt_hf.documents.sentences import PRONOUNS, ends_a_sentence

AUXILIARY = r"(?:is|are|was|were|am|do|does|did|has|have|had|can|could|will|would|shall|should|may|must)"

# How probable a remark must be to skip a whole sentence, and to cut a clause from a sentence that has a claim.
_TO_SKIP, _TO_CUT = 0.65, 0.8
_MOST_CLAUSES, _LONGEST_REMARK = 30, 300  # Beyond either, the words are checked without being classified.
_SUBJECT = rf"(?:the|an?|there|this|you|your|we|our|{'|'.join(PRONOUNS)}|[A-Z]\w*)\b"
_COORDINATORS = ("and", "but", "or", "nor", "so", "yet")
_SUBORDINATORS = ("as", "since", "because", "although", "though", "while", "where", "when")
_CONJUNCTION = "|".join((*_COORDINATORS, *_SUBORDINATORS, "which", "who"))
_JOINER = re.compile(
    rf"((?:[,;:!]| [-–]+|(?<=[a-z]{{3}})[.?]) (?:(?:{_CONJUNCTION}) )?| ?— ?"
    rf"| (?:but|because|although) |(?<!such)(?<!well) (?:and|as|since|so|that) (?={_SUBJECT}|remember|note)"
    r"|(?:(?<=\w[^i]s)|(?<=ed)|(?<=[nN]ote)) that )"
    r'(?![^("“]{0,300}(?:[)”]|"(?!\w)))'  # Not inside brackets or a quotation.
)
# The first words of a clause that depends on the next one.
_CONDITIONS = ("if", "once", "unless", "when")
_OPENERS = (*_CONDITIONS, "whether", "to", "for", "as", "on", "in", "by", "about", "regarding")
_ASIDE = re.compile(r"(?<=\w) \(([^()]+)\)")
_FIGURE = re.compile(r"(?<![\w-])\d+")
_NUMBERS = r"\d+(?:(?:,? and| or|,(?= \d+(?:,? and| or|, \d|$))) \d+)*"  # "1, 2 and 3", but not "1, 10 minutes"
_NUMBERED_SOURCE = re.compile(rf"(?:the )?\b(passages?) {_NUMBERS}\b(?![.,:]\d)", re.IGNORECASE)
# Figures that number a source or a step, or that count the parts of the answer itself.
_NUMBERING = re.compile(
    rf"\b(?:passage|source|doc|document|step|option|method|part|section|tip|question)s? #?{_NUMBERS}"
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
_PERMISSION = re.compile(r"^(?:please )?(?:feel free|(?:don['’]t|do not) hesitate) to\b", re.IGNORECASE)
_LAST_NOUN_PHRASE = re.compile(r".*\b((?:the|an?|our|your) .+)|.*?((?: [A-Z]\w+)+)")


@dataclass
class _Clause:
    joiner: str  # The punctuation and conjunction before it.
    words: str
    label: str = CLAIM
    has_figure: bool = False
    is_lead_in: bool = False

    @property
    def link(self) -> str:
        """The joiner's conjunction, or else its punctuation."""
        return self.joiner.strip().rpartition(" ")[2]

    @property
    def first_word(self) -> str:
        return self.words.partition(" ")[0].lower()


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
        return _join_fragments(clauses)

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
    """Split a sentence into labelled clauses. A comma in "passages 1, 2" or "in Bend, Oregon" splits nothing."""
    parts = ["", *_JOINER.split(sentence.rstrip(".!?:, "), maxsplit=_MOST_CLAUSES)]
    clauses: list[_Clause] = []
    for joiner, words in zip(parts[::2], parts[1::2], strict=True):
        if clauses and (not re.search(r"\w", words) or _continues_a_name(clauses[-1].words, joiner, words)):
            clauses[-1].words += joiner + words
        else:
            clauses.append(_Clause(joiner, words))
    is_lead_in = sentence.endswith(":")
    for clause in clauses:
        clause.is_lead_in = is_lead_in and clause is clauses[-1]
        words = f"# {clause.words}" if is_heading else f"{clause.words}:" if clause.is_lead_in else clause.words
        clause.label = _label(_ASIDE.sub("", words), threshold)
        if clause.label in REMARKS and any(_label(aside, threshold) == CLAIM for aside in _ASIDE.findall(words)):
            clause.label = CLAIM
        introduces = is_heading or clause.is_lead_in or (is_lead_in and clause.first_word in _OPENERS)
        may_repeat = introduces or any(one.label == REFUSAL for one in clauses)
        figures = _figures(clause.words, is_heading, introduces)
        clause.has_figure = bool(figures.difference(_FIGURE.findall(question) if may_repeat else []))
        if clause.has_figure:
            clause.label = CLAIM
    return clauses


def _continues_a_name(before: str, joiner: str, after: str) -> bool:
    is_place = joiner == ", " and before.partition(" ")[2].rpartition(" ")[2].istitle() and after[0].isupper()
    return (is_place and after[:2] not in ("I ", "I'", "I’")) or (before[-1:] + after[0]).isdecimal()


def _label(words: str, threshold: float) -> str:
    """Classify a clause. Only a pleasantry that is skipped with its whole sentence may be worded freely."""
    label = classify(words, threshold) if len(words) <= _LONGEST_REMARK else CLAIM
    if label not in REMARKS:
        return TOPIC if words.lower().startswith("if ") else label
    if wording.is_quoting(words):
        return TOPIC
    return label if (label, threshold) == (COURTESY, _TO_SKIP) or wording.is_worded_as(label, words) else TOPIC


def _figures(words: str, is_heading: bool, introduces: bool) -> set[str]:
    words = _NUMBERING.sub("", words)
    if is_heading:
        words = _NUMBER_IN_A_HEADING.sub("", words)
    return set(_FIGURE.findall(_NUMBER_IN_A_NAME.sub("", words) if introduces else words))


def _label_what_is_asked(clauses: list[_Clause], is_answered: bool) -> None:
    """The clause that asks claims nothing, unless it has a figure that no answer follows or that a "why" assumes."""
    asking = next((clause for clause in clauses if _INTERROGATIVE.match(clause.words)), clauses[-1])
    assumes = not is_answered or asking.words.lower().startswith("why ")
    asking.label = CLAIM if assumes and _FIGURE.search(_NUMBERING.sub("", asking.words)) else REFUSAL


def _join_fragments(clauses: list[_Clause]) -> list[_Clause]:
    """Join each fragment to the clause that it belongs to, so that no cut can part them."""
    joined = clauses[:1]
    for clause in clauses[1:]:
        label_together = _label_with_remark if joined[-1].label in REMARKS else _label_with_claim
        if label := label_together(joined[-1], clause):
            joined[-1].words += clause.joiner + clause.words
            joined[-1].label = label
        else:
            joined.append(clause)
    return joined


def _label_with_claim(before: _Clause, clause: _Clause) -> str | None:
    """Return the label of a claim or a topic together with the next clause, or None if they can be parted."""
    if clause.label not in REMARKS or (clause.is_lead_in and clause.link != ":"):
        return None
    completes = clause.link == "that" or (clause.label != REFUSAL and clause.joiner in (": ", " as "))
    if completes or not wording.is_about_the_reply(clause.words):
        return before.label  # "Service: excellent" or "Let it cool, and serve"
    introduces = before.label == TOPIC and (before.first_word in _OPENERS or clause.link == ":")
    return clause.label if introduces and clause.label != FRAMING else None  # "As for the fee, the text is silent"


def _label_with_remark(before: _Clause, clause: _Clause) -> str | None:
    """Return the label of a remark together with the next clause, or None if they can be parted."""
    if before.label == REFUSAL and clause.link in ("or", "nor", "that"):  # "The text does not say that it is free"
        return CLAIM if clause.has_figure else REFUSAL
    if clause.label in REMARKS or _stands_alone(before, clause):
        return None
    is_fragment = clause.label == TOPIC or wording.is_continuation(clause.words)
    is_detail = is_fragment and clause.link in (",", "and", "as")
    if before.label == REFUSAL and is_detail and wording.denies_or_asks(before.words):
        return CLAIM if clause.has_figure else REFUSAL  # "It omits the fees, such as those for parking"
    return COURTESY if (before.label, clause.label) == (COURTESY, TOPIC) else clause.label


def _stands_alone(remark: _Clause, clause: _Clause) -> bool:
    """Say whether a clause is whole without the remark before it."""
    if clause.link in ("which", "who"):
        return bool(_LAST_NOUN_PHRASE.fullmatch(remark.words))
    if remark.first_word in _CONDITIONS:  # "Once you are ready, drain it"
        return False
    is_after_a_stop = not clause.link.isalpha() and clause.link != ","
    if is_after_a_stop or (remark.label == FRAMING and clause.link not in _COORDINATORS):
        return True  # "Thanks: ..." or "However, ..."
    may_be_in_a_list = remark.label == REFUSAL and clause.link in (",", "and", "as")
    is_clause = has_verb(clause.words) or (clause.label == CLAIM and not may_be_in_a_list)
    return is_clause and not wording.is_continuation(clause.words)


def _without_remarks(clauses: list[_Clause]) -> str:
    """Drop the remarks at both ends, and reword what is left as a sentence."""
    kept = [at for at, clause in enumerate(clauses) if clause.label not in REMARKS] or [0, len(clauses) - 1]
    first, *others = clauses[kept[0] : kept[-1] + 1]
    rest = clauses[kept[-1] + 1 :]
    if rest and first.first_word in _OPENERS and (first.label == TOPIC or rest[0].label == FRAMING):
        is_dependent = rest[0].link == "," and all(clause.link != "," for clause in others)
        others += rest[:1] if is_dependent else []  # "If it leaks, do this:" must not become "If it leaks."
    words = first.words + "".join(clause.joiner + clause.words for clause in others)
    if first.link in ("which", "who") and (noun := _LAST_NOUN_PHRASE.fullmatch(clauses[kept[0] - 1].words)):
        words = f"{noun[1] or noun[2].strip()} {words}"
    elif kept[0] and clauses[kept[0] - 1].label == FRAMING and first.link in _SUBORDINATORS:
        words = f"{first.link} {words}"
    claim = _PERMISSION.sub("You can", words)
    # The number of a passage would be compared with the sources' figures.
    claim = _NUMBERED_SOURCE.sub(lambda found: f"the {found[1].lower()}", claim)
    return capitalized(claim) if first.joiner or claim != words else claim
