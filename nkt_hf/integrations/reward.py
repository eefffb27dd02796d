"""A reward for trl's `GRPOTrainer`, for answers that are supported by their sources and bear on the question."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from scipy.special import expit

from nkt_hf.checking.results import SUPPORTS, SentenceVerdict, TextVerdict
from nkt_hf.checking.verifier import Verifier
from nkt_hf.claims.answers import last_questions
from nkt_hf.claims.blocks import REASONING
from nkt_hf.claims.framing import is_question
from nkt_hf.documents.sources import Sources
from nkt_hf.errors import DataError
from nkt_hf.inference.ranker import EvidenceRanker
from nkt_hf.integrations.answers import MODEL_LOCK
from nkt_hf.retrieval.terms import terms

Completion = str | Sequence[Mapping[str, Any]]


@dataclass(frozen=True)
class GroundedReward:
    """Scores each completion from -1 to 1, as the mean over its sentences. The dataset needs `question` and `sources`.

    A claim that is not supported gets -1. A supported claim that adds a fact gets the probability that it is relevant
    to the question. Every other sentence gets 0, and so does an empty completion.

    Attributes:
        verifier: Says whether the sources support a claim.
        ranker: Says whether a claim is relevant to the question.
    """

    verifier: Verifier
    ranker: EvidenceRanker

    def __call__(
        self,
        completions: Sequence[Completion],
        question: Sequence[str] | None = None,
        sources: Sequence[Sources] | None = None,
        **other_columns: Any,
    ) -> list[float]:
        if question is None or not all(isinstance(one, str) and one.strip() for one in question):
            raise DataError("Each row needs a `question`: what its prompt asks, without the sources.")
        if sources is None or any(one is None for one in sources):
            raise DataError("Each row needs `sources`: what its answer should rest on.")
        # `check_texts` refuses an empty text, and a full stop claims nothing either.
        answers = [_answer(completion).strip() or "." for completion in completions]
        with MODEL_LOCK:
            results = self.verifier.check_texts(answers, sources, questions=question)
            return list(map(self._reward, results, question))

    def _reward(self, result: TextVerdict, question: str) -> float:
        gain = sum(self._credit(*pair, question) for pair in _informative(result.claims, question))
        loss = sum(sentence.label != SUPPORTS for sentence in result.claims)
        count = sum(sentence.kind != REASONING for sentence in result.sentences)
        return (gain - loss) / max(1, count)

    def _credit(self, sentence: SentenceVerdict, passage: str, question: str) -> float:
        """The passage must be relevant too, because the question's words make any claim look relevant."""
        log_odds = self.ranker.score([question, question], [sentence.claim, passage])
        return float(expit(log_odds.min())) * _unrepeated_share(sentence.text)


def _answer(completion: Completion) -> str:
    """Return a completion's text. Of a conversation, that is the assistant's turns without the tools' results."""
    if isinstance(completion, str):
        return completion
    return "\n\n".join(message.get("content") or "" for message in completion if message["role"] == "assistant")


def _informative(claims: Sequence[SentenceVerdict], question: str) -> list[tuple[SentenceVerdict, str]]:
    """Return each supported claim that adds a fact, with the passage that has the fact.

    A claim adds a fact if it shares a term with a passage, and neither the question nor an earlier sentence has it.
    """
    _, yes_or_no_question = last_questions(question)
    # The answer to a yes-or-no question needs no term but the question's own.
    known = frozenset() if is_question(yes_or_no_question) else terms(question)
    found: dict[str, tuple[SentenceVerdict, str]] = {}  # By text, so that a second "Yes." is a repeat too.
    for sentence in claims:
        new_terms = terms(sentence.claim) - known
        known |= terms(sentence.text)
        passages = [f"{passage.context} {passage.text}".strip() for passage in sentence.passages]
        overlaps = [len(new_terms & terms(passage)) for passage in passages]
        if sentence.label == SUPPORTS and any(overlaps):
            found.setdefault(sentence.text, (sentence, passages[overlaps.index(max(overlaps))]))
    return list(found.values())


def _unrepeated_share(sentence: str) -> float:
    """Return the share of a sentence's word trigrams that are distinct."""
    words = re.findall(r"\w+", sentence.lower())
    trigrams = list(zip(words, words[1:], words[2:], strict=False))
    return len(set(trigrams)) / len(trigrams) if trigrams else 1.0
