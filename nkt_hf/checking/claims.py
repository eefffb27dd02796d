"""Say which of a text's sentences make a claim, and word each claim so that it stands by itself."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from nkt_hf.checking.antecedents import Antecedents
from nkt_hf.checking.framing import without_framing, without_remark
from nkt_hf.documents.marks import split_marks
from nkt_hf.documents.outline import CODE, HEADING, ITEM, Sentence, outline
from nkt_hf.documents.sentences import ends_a_sentence

CLAIM, QUESTION, LEAD_IN, REMARK = "claim", "question", "lead_in", "remark"

_YES_OR_NO = re.compile(r"(yes|no)[.!]?", re.IGNORECASE)
_YES_OR_NO_FIRST = re.compile(r"^(?:yes|no), ", re.IGNORECASE)
_INVERTED = re.compile(
    r"(?P<verb>(?i:is|are|was|were|do|does|did|has|have|had|can|could|will|would|should|may|must)) "
    r"(?P<subject>(?:he|she|it|they|there|you|we) |(?:the )?(?:[A-Z]\S* )+)?(?P<rest>.+)"
)
_AMOUNT = re.compile(r"[$€£¥]\s?\d|\d\s?(?:%|percent|million|billion)")
_POINTS_AHEAD = re.compile(r"\b(?:here|follow(?:s|ing)|these|below|steps)\b", re.IGNORECASE)
_VERB = re.compile(r"\b(?:is|are|was|were|has|have|had|can|will|includ\w+|[a-z]{2,}ed)\b")
_WORDS_IN_A_FRAGMENT = 4


@dataclass(frozen=True)
class Statement:
    """A sentence of a text that is checked.

    Attributes:
        start, end: Its offsets in the text.
        kind: `claim`, or what it is instead: `heading`, `question`, `lead_in`, `remark` or `code`.
        claim: What is checked, or nothing.
        denies: Whether the sentence says that `claim` is false, as a bare "No." says of its question.
        cites: The source numbers that its citation marks name, such as 2 for `[2]`.
    """

    start: int
    end: int
    kind: str
    claim: str = ""
    denies: bool = False
    cites: tuple[int, ...] = ()


def statements(
    text: str, question: str | None = None, by_line: bool = False, common_words: Collection[str] = frozenset()
) -> list[Statement]:
    """Return a text's sentences. `common_words` are words that the sources have in lower case.

    >>> [(one.kind, one.claim) for one in statements("Who built it? Norvik did. The firm is Danish.")]
    [('question', ''), ('claim', 'Who built it? Norvik did.'), ('claim', 'Norvik is Danish.')]
    """
    antecedents = Antecedents({*common_words, *lower_case_words(text)})
    asked = " ".join((question or "").split())
    antecedents.ask(asked)
    found = []
    for sentence in outline(text, by_line):
        cites = split_marks(text[sentence.start : sentence.end])[1]
        words = without_remark(without_framing(split_marks(sentence.words)[0] if cites else sentence.words))
        kind = _kind(sentence, words)
        if kind == CLAIM:
            claim = _claim(sentence, words if by_line else antecedents.resolved(words), asked)
            found.append(replace(claim, cites=cites))
            asked = ""
            continue
        found.append(Statement(sentence.start, sentence.end, kind))
        if kind in (QUESTION, HEADING) and sentence.words.endswith("?") and not by_line:
            asked = sentence.words
            antecedents.ask(asked)
        elif kind in (LEAD_IN, HEADING):
            antecedents.resolved(words)
    return found


def lower_case_words(text: str) -> set[str]:
    return set(re.findall(r"\b[a-z]+\b", text))


def _kind(sentence: Sentence, words: str) -> str:
    if sentence.form in (HEADING, CODE):
        return sentence.form
    if sentence.words.rstrip("\"'”").endswith(("?", "？")):
        return QUESTION
    # An amount is worth checking wherever it stands.
    if sentence.words.endswith(":") and not _AMOUNT.search(words):
        return LEAD_IN
    return CLAIM if any(map(str.isalnum, words)) else REMARK


def _as_statement(question: str) -> str:
    """Word a yes-or-no question as its "Yes". A model takes the question itself as supported by either answer.

    >>> _as_statement("Is Norvik Marine Danish?"), _as_statement("Did the board approve it?")
    ('Norvik Marine is Danish.', 'The board approve it.')
    """
    found = _INVERTED.match(question.rstrip("? "))
    if found is None:
        return question
    verb = found["verb"].lower()
    keeps_verb = found["subject"] and verb not in ("do", "does", "did")
    words = (found["subject"] or "") + (f"{verb} " if keeps_verb else "") + found["rest"]
    return f"{words[0].upper()}{words[1:]}."


def _claim(sentence: Sentence, words: str, question: str) -> Statement:
    """A short answer is read with its question, and an item that is no sentence with its lead-in."""
    answer = _YES_OR_NO.fullmatch(words)
    if answer and question:
        return Statement(sentence.start, sentence.end, CLAIM, _as_statement(question), denies=answer[1].lower() == "no")
    words = _YES_OR_NO_FIRST.sub("", words)
    is_short = len(words.split()) <= _WORDS_IN_A_FRAGMENT and not _VERB.search(words)
    is_fragment = is_short or words[0].islower() or not (ends_a_sentence(words) or _VERB.search(words))
    lead_in = without_framing(sentence.lead_in)
    if sentence.form == ITEM and is_fragment and lead_in:
        is_sentence_start = _VERB.search(lead_in) and not _POINTS_AHEAD.search(lead_in)
        words = f"{lead_in} {words}" if is_sentence_start else words
    elif is_short and question:
        words = f"{question.rstrip('?')}? {words}"
    return Statement(sentence.start, sentence.end, CLAIM, words)
