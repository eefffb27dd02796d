"""The answer for a whole text, which is that of each of its sentences."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from nkt_hf.documents.claims import CLAIM
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS

SUPPORTS, REFUTES, UNKNOWN = LABELS
NO_CLAIM = "no_claim"


@dataclass(frozen=True, kw_only=True)
class SentenceVerdict(Verdict):
    """The `Verdict` of one sentence of a text. One that makes no claim has the label `no_claim`, and no probabilities.

    Attributes:
        text: The sentence, which is `whole_text[start:end]`.
        kind: `claim`, or what it is instead: `heading`, `question`, `lead_in`, `remark` or `code`.
        claim: The sentence as it was checked: without markup, and with what it needs from those before it.

    Example:
        >>> result = nkt_hf.Verifier.from_pretrained().check_text("# Mars\\nIt has two moons.", "Mars has two moons.")
        >>> [(one.start, one.kind, one.claim) for one in result.sentences]
        [(2, 'heading', ''), (7, 'claim', 'Mars has two moons.')]
    """

    text: str
    start: int
    end: int
    kind: str = CLAIM
    claim: str = ""

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "SentenceVerdict":
        own = {name: fields[name] for name in ("text", "start", "end", "kind", "claim")}
        return cls(**vars(Verdict.from_dict(fields)), **own)


@dataclass(frozen=True)
class TextVerdict:
    """The answer for a text.

    Attributes:
        text: The text that was checked.
        sentences: Its sentences in order, with those that make no claim.

    Example:
        >>> result = nkt_hf.Verifier.from_pretrained().check_text("Is Mars red?", sources=["Mars is red."])
        >>> result.label, result.supported_share, list(result.to_dict())
        ('no_claim', 1.0, ['label', 'supported_share', 'text', 'sentences'])
    """

    text: str
    sentences: list[SentenceVerdict]

    @property
    def claims(self) -> list[SentenceVerdict]:
        """The sentences that were checked."""
        return [sentence for sentence in self.sentences if sentence.kind == CLAIM]

    @property
    def label(self) -> str:
        """`supports` if every claim is supported, `refutes` if any is refuted, or else `not_enough_info`.

        A text that claims nothing, such as a refusal to answer, is `no_claim`.
        """
        labels = {sentence.label for sentence in self.claims}
        return next((label for label in (REFUTES, UNKNOWN, SUPPORTS) if label in labels), NO_CLAIM)

    @property
    def supported_share(self) -> float:
        """The share of the claims that are supported. It is 1 where there are none."""
        claims = self.claims
        return sum(sentence.label == SUPPORTS for sentence in claims) / len(claims) if claims else 1.0

    def to_dict(self) -> dict[str, Any]:
        sentences = [sentence.to_dict() for sentence in self.sentences]
        return {"label": self.label, "supported_share": self.supported_share, "text": self.text, "sentences": sentences}

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "TextVerdict":
        return cls(fields["text"], list(map(SentenceVerdict.from_dict, fields["sentences"])))
