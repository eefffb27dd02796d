"""Compare two texts by their terms: the stems of their words and numbers, without stop words."""

import re
from functools import lru_cache

from nkt_hf.documents.languages import IDEOGRAPH
from nkt_hf.retrieval.scores import stems
from nkt_hf.values import find_values

_NEGATION = re.compile(r"\b(?:not|no|never|cannot)\b|n['’]t\b", re.IGNORECASE)
_AUXILIARIES = frozenset({"has", "have", "had", "were", "been", "can", "do", "doe", "did"})  # As stems.


@lru_cache(maxsize=4096)
def terms(text: str) -> frozenset[str]:
    """Return the terms of a text. Each ideograph is one.

    >>> sorted(terms("The ferries of Pier 2"))
    ['2', 'ferri', 'pier']
    """
    [found] = stems([re.sub(IDEOGRAPH, r" \g<0> ", text.replace("_", " "))])
    return frozenset(filter(None, found)) - _AUXILIARIES


def words(text: str) -> frozenset[str]:
    """Return the terms that are not numbers."""
    return frozenset(term for term in terms(text) if not term.isdecimal())


def plain_words(claim: str) -> frozenset[str]:
    """Return a claim's words without those of its figures and dates, such as "million" and "May"."""
    return words(claim) - words(" ".join(value.text for value in find_values(claim)))


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text))


def shared(claim: str, evidence: str) -> float:
    """Return the share of the claim's terms that the evidence has."""
    return len(terms(claim) & terms(evidence)) / max(1, len(terms(claim)))
