"""A stand-in for the model that goes by words, so that a test is about all that surrounds it."""

import re

from nkt_hf import Verdict
from nkt_hf.labels import LABELS


def _words(text):
    return set(re.findall(r"\w+", text.lower()))


def answer(claim, evidence):
    """A claim is supported if the evidence has all its words, and refuted if its nearest sentence adds a "not"."""
    words = _words(claim)
    nearest = max(map(_words, evidence.split(". ")), key=lambda sentence: len(sentence & words))
    label = "refutes" if "not" in nearest - words else "supports"
    if not words <= _words(evidence):
        label = "not_enough_info"
    return Verdict(label, {name: 0.98 if name == label else 0.01 for name in LABELS}, False)


def ask(self, rows):
    return [answer(claim, evidence) for claim, evidence, _ in rows]
