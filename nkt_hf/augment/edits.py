"""Small changes of English text that make a supported claim false, or leave it without support."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from nkt_hf.documents.sentences import sentence_spans
from nkt_hf.retrieval.terms import shared

NUMBER, NAME, POLARITY = "number", "name", "polarity"

_NUMBER = re.compile(r"(?<![\w.,-])[1-9]\d{0,8}(?![\w-]|[.,]\d)")
_NAME = re.compile(r"(?<![\w-])[A-Z][a-z]+(?: [A-Z][a-z]+)*(?![\w-])")
_AUXILIARY = re.compile(r"\b(is|are|was|were|will|should|could|does|do|did) (not )?([a-z]+)\b")
_YEARS = range(1500, 2100)
_PAIRS = (
    "increase/decrease increases/decreases increased/decreased increasing/decreasing higher/lower highest/lowest "
    "more/less larger/smaller largest/smallest longer/shorter better/worse best/worst before/after above/below "
    "first/last won/lost rose/fell rising/falling positive/negative promotes/inhibits improves/worsens faster/slower "
    "warmer/colder warming/cooling stronger/weaker earlier/later likely/unlikely effective/ineffective high/low "
    "north/south east/west opened/closed approved/rejected raises/reduces raised/reduced older/younger"
)
_OPPOSITES = {one: other for pair in _PAIRS.split() for one, other in (pair.split("/"), pair.split("/")[::-1])}


@dataclass(frozen=True)
class Swap:
    """Words of a claim, and others that say something else."""

    kind: str
    old: str
    new: str

    def applied(self, text: str) -> str:
        return re.sub(rf"(?<![\w-])(?<!\d[.,]){re.escape(self.old)}(?![\w-]|[.,]\d)", self.new, text)


def names_in(claim: str) -> list[str]:
    """A sentence's first word counts only if it starts a longer run of capitalized words."""
    return [found[0] for found in _NAME.finditer(claim) if found.start() or " " in found[0]]


def swaps(claim: str, evidence: str, names: Sequence[str], rng: np.random.Generator) -> Iterator[Swap]:
    """Yield the swaps that a claim allows. `names` are those that may take the place of one of its own."""
    texts = f"{claim} {evidence}"
    for number in _NUMBER.findall(claim):
        swap = Swap(NUMBER, number, str(_another_number(int(number), rng)))
        if swap.applied(evidence) != evidence and swap.new not in _NUMBER.findall(texts):
            yield swap
    for name in names_in(claim):
        swap = Swap(NAME, name, names[int(rng.integers(len(names)))])
        if swap.applied(evidence) != evidence and swap.new not in texts and (" " in name) == (" " in swap.new):
            yield swap
    for word in dict.fromkeys(re.findall(r"(?<![\w-])[a-z]+(?![\w-])", claim)):
        if word in _OPPOSITES:
            yield Swap(POLARITY, word, _OPPOSITES[word])
    if found := _AUXILIARY.search(claim):
        verb, negation, following = found.groups()
        yield Swap(POLARITY, found[0], f"{verb} {following}" if negation else f"{verb} not {following}")


def _another_number(number: int, rng: np.random.Generator) -> int:
    """It is near enough to be plausible."""
    step = int(rng.integers(1, 10 if number in _YEARS else max(3, number // 2)))
    return number - step if step < number and rng.random() < 0.5 else number + step


def without_deciding_sentence(claim: str, evidence: str) -> str:
    """Return the evidence less the sentence with most of the claim. It is empty if the rest has as much."""
    sentences = [evidence[start:end] for start, end in sentence_spans(evidence)]
    if len(sentences) < 2:
        return ""
    deciding = max(sentences, key=lambda sentence: shared(claim, sentence))
    rest = " ".join(sentence for sentence in sentences if sentence != deciding)
    return rest if shared(claim, rest) < shared(claim, evidence) else ""
