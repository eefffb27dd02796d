"""Weigh the model's answer for a long sentence with how much of the sentence its sources have at all.

An NLI model learned from short claims. On a long sentence it often doubts what the sources say in several places, and
passes an invented clause. The constants were chosen on validation data, as docs/checking.md describes.
"""

import re
from functools import cache

import numpy as np

from nkt_hf.checking.aboutness import Claim, Terms

# Up to the first number of content words the model decides alone, and from the second the words count in full.
_SHORT, _LONG = 4, 8
# The terms of the log-odds. The model's own are too far from 0, and more so on a long sentence.
_MODEL_ON_SHORT, _MODEL_ON_LONG = 0.38, 0.25
_SHARE_FOUND, _BIAS = 3.9, -2.5
_MISSING_DETAIL, _MOST_DETAILS, _UNREAD_FIGURE = -0.9, 2, -1.0
# From these log-odds on, the model is believed whatever the words are, since a true sentence may be a paraphrase.
_MODEL_IS_SURE = 3.0
# The log-odds of a sentence that a rule settles.
_SETTLED = 1.0
_DENIES = re.compile(r"\b(?:not(?! only)|never|cannot)\b|n['’]t\b")
_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without|none|neither|nor)\b|n['’]t\b", re.IGNORECASE)


@cache
def _function_words() -> frozenset[str]:
    from sklearn.feature_extraction.text import ENGLISH_STOP_WORDS  # It takes most of a second to import.

    return Terms.of(" ".join(sorted(ENGLISH_STOP_WORDS))).words


def support_log_odds(model: float, claim: Claim, sources: Terms, nearest: str, question: Terms) -> float:
    """Return the log-odds that the sources support a claim.

    Args:
        model: The model's log-odds.
        claim: The claim.
        sources: The words and numbers of all the sources.
        nearest: The few sentences that bear on the claim most.
        question: Those of the question, whose words an answer may repeat.
    """
    words, figures = claim.terms.words - _function_words(), claim.figures
    size = max(1, len(words) + len(figures))
    missing = len(words - sources.words - question.words) + sum(not figure <= sources.numbers for figure in figures)
    has_unread_figure = any(not figure <= Terms.of(nearest).numbers for figure in figures)
    on_long = (
        _MODEL_ON_LONG * model
        + _SHARE_FOUND * (1 - missing / size)
        + _MISSING_DETAIL * min(_MOST_DETAILS, claim.missing_details(sources))
        + _UNREAD_FIGURE * has_unread_figure
        + _BIAS
    )
    log_odds = float(np.interp(size, (_SHORT, _LONG), (_MODEL_ON_SHORT * model, on_long)))

    adds_negation = size > _SHORT and _DENIES.search(claim.text) and not _NEGATION.search(nearest)
    if adds_negation or not claim.has_its_figures_in(sources):
        return min(log_odds, -_SETTLED)
    if model > _MODEL_IS_SURE and not has_unread_figure:
        return max(log_odds, _SETTLED)
    return log_odds
