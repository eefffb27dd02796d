"""Say which of a text's sentences make a claim, and word each claim so that it stands by itself."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from nkt_hf.claims import outline as forms
from nkt_hf.claims.answers import as_statement, find_answer, last_question
from nkt_hf.claims.antecedents import Antecedents
from nkt_hf.claims.clauses import CLAIM as CLAIM
from nkt_hf.claims.clauses import word_class
from nkt_hf.claims.framing import capitalized, claim_in, is_question, lead_in_words
from nkt_hf.claims.outline import Sentence, outline, sentence_at
from nkt_hf.documents.passages import closed
from nkt_hf.documents.sentences import ends_a_sentence

HEADING, QUESTION, LEAD_IN, REMARK = "heading", "question", "lead_in", "remark"

_WORDS_IN_A_FRAGMENT = 4
_LONGEST_CONTEXT = 300  # Of a question or a lead-in that is repeated in a claim.
_BOOLEANS = {"true": "yes", "false": "no"}
_VERB_CLASSES = ("be", "auxiliary", "modal", "past", "verb-s")


@dataclass(frozen=True)
class Statement:
    """A sentence of a text that is checked.

    Attributes:
        start, end: Its offsets in the text.
        kind: `claim`, or what it is instead: `heading`, `question`, `lead_in`, `remark`, `code` or `reasoning`.
        claim: What is checked, or an empty string.
        denies: Whether the sentence says that `claim` is false, as "No." says of its question.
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
    reader = _Reader(text, by_line, Antecedents({*common_words, *lower_case_words(text)}))
    reader.ask(" ".join((question or "").split()))
    sentences = outline(text, by_line)
    return [
        one for sentence, following in zip_longest(sentences, sentences[1:]) for one in reader.read(sentence, following)
    ]


def lower_case_words(text: str) -> set[str]:
    return set(re.findall(r"\b[a-z]+\b", text))


@dataclass
class _Reader:
    """Reads a text's sentences in order, and remembers what later ones may refer to.

    Attributes:
        question: The question that was asked last.
        affirmed: What a "Yes" to it says. Empty if it is not a yes-or-no question.
        is_unanswered: Whether no claim has followed the question, other than "Yes" or "No".
    """

    text: str = field(repr=False)
    by_line: bool
    antecedents: Antecedents
    question: str = ""
    affirmed: str = ""
    is_unanswered: bool = False

    def ask(self, prompt: str) -> None:
        self.antecedents.ask(prompt)
        self.question = last_question(prompt)
        self.affirmed = self.antecedents.named(as_statement(self.question))
        self.is_unanswered = bool(self.question)

    def read(self, sentence: Sentence, following: Sentence | None) -> list[Statement]:
        if sentence.form in (forms.CODE, forms.REASONING, forms.COLUMNS):
            return [
                Statement(sentence.start, sentence.end, HEADING if sentence.form == forms.COLUMNS else sentence.form)
            ]
        if sentence.form == forms.ROW:
            return [Statement(sentence.start, sentence.end, CLAIM, sentence.words, cites=sentence.cites)]
        if is_question(sentence.words) and sentence.form != forms.VALUE:
            return [self._question(sentence, following)]
        return list(self._yes_or_no(sentence)) or [self._statement(sentence)]

    def _question(self, sentence: Sentence, following: Sentence | None) -> Statement:
        """A question claims only what it takes for granted. A yes-or-no question assumes nothing."""
        answer = following.words if following and not is_question(following.words) else ""
        is_open = find_answer(answer) and as_statement(sentence.words)
        claim = "" if is_open else claim_in(sentence.words, is_answered=bool(claim_in(answer)))
        if claim:
            return Statement(sentence.start, sentence.end, CLAIM, self.antecedents.named(claim), cites=sentence.cites)
        if not self.by_line:
            self.ask(sentence.words)
        return Statement(sentence.start, sentence.end, HEADING if sentence.form == forms.HEADING else QUESTION)

    def _yes_or_no(self, sentence: Sentence) -> Iterator[Statement]:
        """Yield the "Yes" or "No" of a sentence as one statement, and any claim before or after it as another."""
        markdown = self.text[sentence.start : sentence.end]
        found = find_answer(markdown) if self.affirmed else None
        if found is None or (sentence.form == forms.VALUE and sentence.lead_in):
            return
        start, end, denies = found
        rest = markdown[end:].lstrip()
        before = sentence_at(markdown[:start], sentence.start, forms.PROSE)
        after = sentence_at(rest, sentence.end - len(rest), forms.PROSE)
        has_before, has_after = bool(claim_in(before.words)), bool(claim_in(after.words))
        says_yes_or_no = re.search(r"(?i)\b(?:yes|no|true|false)\b", markdown[start:end])
        if has_before and (has_after or before.words.endswith(":") or not says_yes_or_no):
            return  # "Heated: no", or a word in a list.
        if not self.is_unanswered and (has_after or not says_yes_or_no):
            return  # Later in a text, "Yes, ..." and "It is not." speak of the sentence before.
        if has_before:
            yield self._statement(replace(before, cites=sentence.cites))
        start = sentence.start + (start + markdown[start:].startswith(" ") if has_before else 0)
        end = sentence.start + len(markdown[:end].rstrip()) if has_after else sentence.end
        yield Statement(start, end, CLAIM, self.affirmed, denies, sentence.cites)
        if has_after:
            yield self._statement(replace(after, words=capitalized(after.words), cites=sentence.cites))

    def _statement(self, sentence: Sentence) -> Statement:
        # A short line that opens an answer may be the answer.
        is_heading = sentence.form == forms.HEADING or (sentence.form == forms.TITLE and not self._expects_a_name())
        is_field = sentence.form == forms.VALUE and sentence.lead_in and not ends_a_sentence(sentence.words)
        claim = sentence.words if is_field else claim_in(sentence.words, is_heading, self.question)
        if not claim:
            kind = HEADING if is_heading else LEAD_IN if sentence.words.endswith(":") else REMARK
            if kind != REMARK:
                self.antecedents.follow(sentence.words if is_heading else lead_in_words(sentence.words))
            return Statement(sentence.start, sentence.end, kind)
        claim = self._in_context(sentence, claim if self.by_line else self.antecedents.follow(claim))
        self.is_unanswered = False
        return Statement(sentence.start, sentence.end, CLAIM, claim, cites=sentence.cites)

    def _expects_a_name(self) -> bool:
        return self.is_unanswered and self.question.lower().startswith(("who", "when", "where", "which"))

    def _in_context(self, sentence: Sentence, claim: str) -> str:
        """Put a JSON value after its key, a list's fragment after its lead-in, a short answer after its question."""
        if sentence.form == forms.VALUE and sentence.lead_in:
            return closed(f"{sentence.lead_in}: {_BOOLEANS.get(claim, claim)}")
        has_verb = any(word_class(word) in _VERB_CLASSES for word in re.findall(r"(?<= )[a-z]+(?!\w)(?<!did)", claim))
        is_short = len(claim.split()) <= _WORDS_IN_A_FRAGMENT and not has_verb
        is_fragment = is_short or claim[0].islower() or not (ends_a_sentence(claim) or has_verb)
        if is_fragment and (lead_in := lead_in_words(sentence.lead_in[-_LONGEST_CONTEXT:])):
            return f"{self.antecedents.named(lead_in)} {claim}"
        if is_short and self.is_unanswered:
            return f"{self.question.rstrip('?.')}? {claim}"
        return claim
