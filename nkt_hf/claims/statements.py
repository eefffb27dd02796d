"""Say which of a text's sentences make a claim, and word each claim so that it stands by itself."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field, replace
from itertools import zip_longest

from nkt_hf.claims.answers import as_statement, corrected, find_answer, find_assent, is_quantifier, last_questions
from nkt_hf.claims.antecedents import Antecedents
from nkt_hf.claims.blocks import CODE, HEADING, REASONING, REFERENCE, normalized
from nkt_hf.claims.clauses import CLAIM as CLAIM
from nkt_hf.claims.clauses import has_verb
from nkt_hf.claims.framing import capitalized, claim_by_form, claim_in, is_question, lead_in_words
from nkt_hf.claims.outline import COLUMNS, ROW, TITLE, VALUE, Sentence, outline, sentence_at
from nkt_hf.claims.references import fact_in, is_about_sources
from nkt_hf.documents.languages import ENGLISH, language_of, word_count
from nkt_hf.documents.passages import closed
from nkt_hf.documents.sentences import ends_a_sentence

QUESTION, LEAD_IN, REMARK = "question", "lead_in", "remark"

_NEVER_CLAIMS = {CODE: CODE, REASONING: REASONING, COLUMNS: HEADING}  # The kind for each form.
_WORDS_IN_A_FRAGMENT = 4
_LONGEST_LEAD_IN = 300  # It is repeated in the claim of each item.
_BOOLEANS = {"true": "yes", "false": "no"}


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
    text, language = normalized(text), language_of(text)
    reader = _Reader(text, by_line, language == ENGLISH, Antecedents({*common_words, *lower_case_words(text)}))
    reader.ask(" ".join((question or "").split()))
    sentences = outline(text, by_line, not (by_line or is_about_sources(question or "")), language)
    return [one for pair in zip_longest(sentences, sentences[1:]) for one in reader.read(*pair)]


def lower_case_words(text: str) -> set[str]:
    return set(re.findall(r"\b[a-z]+\b", text))


@dataclass
class _Reader:
    """Reads a text's sentences in order, and remembers what later ones may refer to.

    Attributes:
        is_english: Whether the rules for remarks, pronouns and a "Yes" or "No" apply.
        question: The question that was asked last, by the user or by the text.
        yes_or_no_question, affirmed: The last such question of the same prompt, if any, and what a "Yes" to it says.
        is_denied: Whether the answer to that was "No".
        is_unanswered: Whether no claim has followed the question, other than "Yes" or "No".
    """

    text: str = field(repr=False)
    by_line: bool
    is_english: bool
    antecedents: Antecedents
    question: str = ""
    yes_or_no_question: str = ""
    affirmed: str = ""
    is_denied: bool = False
    is_unanswered: bool = False

    def ask(self, prompt: str) -> None:
        self.question, self.yes_or_no_question = last_questions(prompt)
        affirmed = as_statement(self.yes_or_no_question)
        self.antecedents.ask(prompt, affirmed)
        self.affirmed = self.antecedents.named(affirmed)
        self.is_unanswered, self.is_denied = bool(self.question), False

    def read(self, sentence: Sentence, following: Sentence | None) -> list[Statement]:
        if sentence.form in _NEVER_CLAIMS:
            return [Statement(sentence.start, sentence.end, _NEVER_CLAIMS[sentence.form])]
        if sentence.form == ROW:
            return [_claiming(sentence, sentence.words)]
        if sentence.form == VALUE and sentence.lead_in:
            return [self._field(sentence)]
        if sentence.form == REFERENCE:
            fact = fact_in(sentence.words)
            return [_claiming(sentence, fact) if fact else Statement(sentence.start, sentence.end, REMARK)]
        if not self.is_english:
            return [self._by_form(sentence)]
        next_words = following.words if following else ""
        if is_question(sentence.words):
            return [self._question(sentence, next_words)]
        return self._yes_or_no(sentence, next_words) or [self._statement(sentence)]

    def _field(self, sentence: Sentence) -> Statement:
        """Put a JSON value after its key. Only a value that is a whole English sentence can be a remark."""
        may_be_a_remark = ends_a_sentence(sentence.words) and language_of(sentence.words) == ENGLISH
        value = claim_in(sentence.words, question=self.question) if may_be_a_remark else sentence.words
        if not value:
            return Statement(sentence.start, sentence.end, REMARK)
        return _claiming(sentence, closed(f"{sentence.lead_in}: {_BOOLEANS.get(value, value)}"))

    def _by_form(self, sentence: Sentence) -> Statement:
        is_heading = sentence.form == HEADING or (sentence.form == TITLE and not self.is_unanswered)
        if claim := claim_by_form(sentence.words, is_heading):
            claim = self._in_context(claim, sentence.lead_in)
            self.is_unanswered = False
            return _claiming(sentence, claim)
        if is_question(sentence.words) and not self.by_line:
            self.ask(sentence.words)
        kind = HEADING if is_heading else LEAD_IN if sentence.words.endswith(":") else QUESTION
        return Statement(sentence.start, sentence.end, kind)

    def _question(self, sentence: Sentence, following: str) -> Statement:
        """A question claims only what it takes for granted, which is nothing if "Yes" or "No" follows."""
        is_open = find_answer(following) and as_statement(sentence.words)
        is_answered = not is_question(following) and bool(claim_in(following))
        if not is_open and (claim := claim_in(sentence.words, is_answered=is_answered)):
            return _claiming(sentence, self.antecedents.named(claim))
        if not self.by_line:
            self.ask(sentence.words)
        return Statement(sentence.start, sentence.end, HEADING if sentence.form == HEADING else QUESTION)

    def _yes_or_no(self, sentence: Sentence, following: str) -> list[Statement]:
        """Return the "Yes" or "No" of a sentence as one statement, and any claim before or after it as another."""
        markdown = self.text[sentence.start : sentence.end]
        found = self.affirmed and (find_answer(markdown) or find_assent(markdown, following, self.yes_or_no_question))
        if not found:
            return []
        start, end, denies = found
        answer = sentence_at(markdown[start:end], sentence.start + start)
        before = replace(sentence_at(markdown[:start], sentence.start), cites=sentence.cites)
        after = replace(sentence_at(markdown[end:], sentence.start + end), cites=sentence.cites)
        has_before, has_after = bool(claim_in(before.words)), bool(claim_in(after.words))
        is_plain = re.search(r"(?i)\b(?:yes|no|true|false)\b", answer.words) and not has_after
        # "Heated: no" is a field, and later in a text "Yes, ..." and "It is not." refer to the sentence before.
        if (has_before and before.words.endswith(":")) or (not is_plain and (has_before or not self.is_unanswered)):
            return []
        start, end = answer.start if has_before else sentence.start, answer.end if has_after else sentence.end
        parts = [self._statement(before)] if has_before else []
        self.is_denied = denies
        parts.append(Statement(start, end, CLAIM, self.affirmed, denies, sentence.cites))
        return [*parts, self._statement(replace(after, words=capitalized(after.words)))] if has_after else parts

    def _statement(self, sentence: Sentence) -> Statement:
        # After "Who ...?", a short first line is more likely the answer than a title.
        expects_a_name = self.is_unanswered and self.question.lower().startswith(("who", "when", "where", "which"))
        is_heading = sentence.form == HEADING or (sentence.form == TITLE and not expects_a_name)
        claim = claim_in(sentence.words, is_heading, self.question)
        if self.is_unanswered and is_question(self.question) and is_quantifier(sentence.words):
            claim = sentence.words
        if self.is_unanswered and self.is_denied and claim:
            claim = corrected(self.yes_or_no_question, claim) or claim
            self.is_unanswered = False  # What was denied is not repeated.
        if claim:
            claim = self._in_context(claim if self.by_line else self.antecedents.follow(claim), sentence.lead_in)
            self.is_unanswered = False
            return _claiming(sentence, claim)
        kind = HEADING if is_heading else LEAD_IN if sentence.words.endswith(":") else REMARK
        if kind != REMARK:
            self.antecedents.follow(sentence.words if is_heading else lead_in_words(sentence.words))
        return Statement(sentence.start, sentence.end, kind)

    def _in_context(self, claim: str, lead_in: str) -> str:
        """Put a fragment of a list after its lead-in, and a short answer after its question."""
        is_short = word_count(claim) <= _WORDS_IN_A_FRAGMENT and not has_verb(claim)
        is_fragment = is_short or claim[0].islower() or not (ends_a_sentence(claim) or has_verb(claim))
        if is_fragment and (words := lead_in_words(lead_in[-_LONGEST_LEAD_IN:])):
            return f"{self.antecedents.named(words)} {claim}"
        if is_short and self.is_unanswered:
            return f"{self.question.rstrip('?？.')}? {claim}"
        return claim


def _claiming(sentence: Sentence, claim: str) -> Statement:
    return Statement(sentence.start, sentence.end, CLAIM, claim, cites=sentence.cites)
