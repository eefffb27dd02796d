"""Two models that mark spans: a random BERT, and a stand-in that marks the words that the evidence lacks."""

import re
from dataclasses import replace

from support import literal

from nkt_hf import Span, Verifier
from nkt_hf.spans import joined


def save_marking(classifier, folder):
    """Save a classifier that marks spans and supports nothing, so that each of its verdicts has some."""
    verifier = Verifier.from_pretrained(classifier)
    verifier.model.classifier.bias.data[verifier.model.config.label2id["entailment"]] -= 10
    verifier.record = replace(verifier.record, marks_spans=True)
    verifier.save_pretrained(folder)
    return str(folder)


def answer(claim, evidence):
    missing = [word for word in re.finditer(r"\w+", claim) if word[0].lower() not in evidence.lower()]
    spans = joined([Span(*word.span(), word[0], 0.75) for word in missing], claim)
    return replace(literal.answer(claim, evidence), spans=spans)


def ask(self, rows):
    return [answer(claim, evidence) for claim, evidence, _ in rows]
