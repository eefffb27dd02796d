"""Tell a passage that disputes a claim from one that states a similar fact.

An NLI model takes both "The hall holds 450 people" and "The annexe has 90 seats" to refute "The hall has 300 seats".
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from nkt_hf.checking.guards import missing_names
from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.documents.sentences import PRONOUNS
from nkt_hf.retrieval.rows import is_row
from nkt_hf.retrieval.terms import is_negated, plain_words, words
from nkt_hf.values import missing_values, rival

_AND = re.compile(r",? (?:and|but) (?=[^\W\d])|; ")


def subject_of(claim: str) -> str:
    """Return the claim's first content word, which usually is its subject or a part of it."""
    return next((word for word in claim.split() if plain_words(word)), "")


def with_rival_value(claim: str, evidence: str) -> str | None:
    """Return the clause in which the claim differs from the evidence by one value, with the evidence's value put in.

    >>> with_rival_value("The bridge opened in 1998 and is 400 m long.", "The bridge is 520 m long.")
    'The bridge is 520 m long.'
    """
    subject = subject_of(claim)
    opening = claim[: claim.find(subject) + len(subject)]
    first, *others = _AND.split(claim)
    for clause in [first, *(other if other.startswith("the ") else f"{opening} {other}" for other in others)]:
        missing = missing_values(clause, evidence)
        if len(missing) == 1 and (found := rival(missing[0], clause, evidence)):
            return clause[: missing[0].start] + evidence[found.start : found.end] + clause[missing[0].end :]
    return None


def is_same_fact(claim: str, supporting: Sequence[Passage], refuting: Sequence[Passage], supports_rival: bool) -> bool:
    """Say whether a refuting passage is about the same fact as a supporting one.

    If it has another value, the model must find that it supports `with_rival_value`. Otherwise it may differ from the
    claim in one word, name or negation. One source seldom contradicts itself, so there it must have all the words.
    """
    support, refutation = joined_text(supporting), joined_text(refuting)
    is_one_source = supporting[0].file == refuting[0].file
    lacking = (plain_words(claim) & words(support)) - words(refutation)
    if is_one_source and (lacking or is_row(refuting[0])):
        return False
    if _narrows_subject(claim, support, refutation):
        return False
    if missing_values(claim, refutation):
        return supports_rival and words(subject_of(claim)) <= words(refutation)
    names = missing_names(claim, refutation)
    other_words = lacking - words(" ".join(names))
    return len(names) + len(other_words) + (is_negated(claim) != is_negated(refutation)) <= 1


def _narrows_subject(claim: str, support: str, refutation: str) -> bool:
    """Say whether the refutation puts a new word before the subject each time: "express shipping" for "shipping"."""
    subject, known = words(subject_of(claim)), words(f"{claim} {support}")
    tokens = ["", *refutation.split()]
    before = [word for word, following in pairwise(tokens) if subject <= words(following)]
    return bool(before) and all(
        word.isalpha() and word.lower() not in PRONOUNS and words(word) - known for word in before
    )
