"""Make an unsupported twin of a supported row, by taking the sentence that bears out one part out of its evidence.

The claim stays the same, so only the evidence tells the two apart. MiniCheck (Tang et al., 2024) trains on such rows.
"""

import re
from collections.abc import Iterator
from typing import Any

from nkt_hf.documents.sources import source_passages
from nkt_hf.labels import NOT_ENOUGH_INFO
from nkt_hf.retrieval.terms import shared, terms

Row = dict[str, Any]
# Below this share of the claim's terms, the evidence says it in other words, and terms do not show which part does.
_LEAST_SHARED = 0.7
_LEAST_TERMS_LOST, _LEAST_SHARED_AFTER = 3, 0.4


def shortened(row: Row, characters: int) -> Row:
    """Drop the sentences of the evidence that matter least, and lose no term of the claim. Short rows train faster."""
    claim, kept = row["claim"], _sentences(row)
    before = shared(claim, row["evidence"])
    if before < _LEAST_SHARED:
        return row
    for sentence in sorted(kept, key=lambda one: shared(claim, one)):
        others = [one for one in kept if one != sentence]
        if len(" ".join(kept)) > characters and shared(claim, " ".join(others)) >= before:
            kept = others
    return row | {"evidence": " ".join(kept)}


def with_omissions(row: Row) -> Iterator[Row]:
    """Yield a twin for each sentence that alone holds a part of the claim, the smallest part first."""
    claim, sentences = row["claim"], _sentences(row)
    if shared(claim, row["evidence"]) < _LEAST_SHARED:
        return
    rests = (" ".join(one for one in sentences if one != omitted) for omitted in sentences)
    for rest in sorted(rests, key=lambda one: -shared(claim, one)):
        lost = terms(claim) & terms(row["evidence"]) - terms(rest)
        # A lost name alone does not count, since the rest may call the same person by another.
        lost_words = lost & terms(" ".join(re.findall(r"\b[a-z]+", claim)))
        if len(lost) >= _LEAST_TERMS_LOST and len(lost_words) > 1 and shared(claim, rest) >= _LEAST_SHARED_AFTER:
            yield row | {"evidence": rest, "label": NOT_ENOUGH_INFO, "spans": _spans(claim, lost, terms(rest))}


def _sentences(row: Row) -> list[str]:
    return [passage.text for passage in source_passages(row["evidence"])]


def _spans(claim: str, lost: frozenset[str], kept: frozenset[str]) -> list[list[int]]:
    """Mark each word that lost its term. A span runs on to the next such word, unless a kept term is between them."""
    spans: list[list[int]] = []
    for word in re.finditer(r"\w+", claim):
        if terms(word[0]) & lost:
            if spans and not terms(claim[spans[-1][1] : word.start()]) & kept:
                spans[-1][1] = word.end()
            else:
                spans.append(list(word.span()))
    return spans
