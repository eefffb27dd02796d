"""What the adapters share: checking an answer from any thread, and grading the result."""

import threading
from typing import NamedTuple

from nkt_hf.checking.results import SUPPORTS, TextVerdict
from nkt_hf.checking.verifier import Verifier
from nkt_hf.documents.sources import Sources
from nkt_hf.errors import DataError
from nkt_hf.reports.explanations import explanation, headline
from nkt_hf.reports.texts import summary_line

# A model and its tokenizer hold state during a call, and frameworks call from many threads.
MODEL_LOCK = threading.Lock()


class Grade(NamedTuple):
    passed: bool
    score: float
    reason: str


def check(verifier: Verifier, answer: str | None, sources: Sources, question: str | None, field: str) -> TextVerdict:
    """Do `check_text`, where an empty answer claims nothing. `field` is the framework's name for the sources."""
    if answer is None:
        raise DataError("There is no answer to check.")
    if sources is None:
        raise DataError(f"`{field}` is missing. It must hold the sources that the answer should rest on.")
    if isinstance(answer, str) and not answer.strip():
        return TextVerdict(answer, [])
    with MODEL_LOCK:
        return verifier.check_text(answer, sources, question=question)


def grade(result: TextVerdict) -> Grade:
    """Score the share of supported claims, and explain each of the others. An answer with no claim fails with 0."""
    if not result.claims:
        return Grade(False, 0.0, "The answer makes no claim.")
    flagged = [sentence for sentence in result.claims if sentence.label != SUPPORTS]
    lines = [summary_line([result])]
    for sentence in flagged:
        lines += ["", sentence.text, headline(sentence, sentence.spans), *explanation(sentence, result.unread)]
    return Grade(not flagged, result.supported_share, "\n".join(lines))
