"""The answer for a whole text, which is that of each of its sentences."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from nkt_hf.checking.guards import BELOW_THRESHOLD
from nkt_hf.claims.statements import CLAIM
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
        cited_sources: For each source that a mark such as `[2]` cites, whether it supports the sentence, alone or as
            a needed part of the cited sources.
        cited_correctly: Whether that holds for every mark. None if the sentence has no mark.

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
    cited_sources: dict[str, bool] = field(default_factory=dict)
    cited_correctly: bool | None = None

    @property
    def support(self) -> float:
        """The model's probability of support, or 0 if a guard or a dispute withheld it. A threshold has no effect."""
        probability = self.probabilities.get(SUPPORTS, 1.0)
        is_withheld = self.label == UNKNOWN and probability == max(self.probabilities.values())
        return 0.0 if self.disputed or (is_withheld and self.reason != BELOW_THRESHOLD) else probability

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "SentenceVerdict":
        names = ("text", "start", "end", "kind", "claim", "cited_sources", "cited_correctly")
        own = {name: fields[name] for name in names if name in fields}
        return cls(**vars(Verdict.from_dict(fields)), **own)


@dataclass(frozen=True)
class TextVerdict:
    """The answer for a text.

    Attributes:
        text: The text that was checked.
        sentences: Its sentences in order, with those that make no claim.
        unread: Each source or page that could not be read, with the cause.

    Example:
        >>> result = nkt_hf.Verifier.from_pretrained().check_text("Is Mars red?", sources=["Mars is red."])
        >>> result.label, result.supported_share, result.unread
        ('no_claim', 1.0, {})
    """

    text: str
    sentences: list[SentenceVerdict]
    unread: dict[str, str] = field(default_factory=dict)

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
    def score(self) -> float:
        """The probability that the whole text is supported, taken as that of its weakest claim.

        More claims that are as well supported do not lower it. It is 1 where there are no claims.
        """
        return min((sentence.support for sentence in self.claims), default=1.0)

    @property
    def supported_share(self) -> float:
        """The share of the claims that are supported. It is 1 where there are none."""
        claims = self.claims
        return sum(sentence.label == SUPPORTS for sentence in claims) / len(claims) if claims else 1.0

    @property
    def citation_recall(self) -> float | None:
        """The share of the claims that their cited sources support, as in ALCE. None if the text cites nothing."""
        claims = self.claims
        if not any(sentence.cited_sources for sentence in claims):
            return None
        return sum(any(sentence.cited_sources.values()) for sentence in claims) / len(claims)

    @property
    def citation_precision(self) -> float | None:
        """The share of the citations that help to support their sentence, as in ALCE. None if there are none."""
        marks = [is_right for sentence in self.claims for is_right in sentence.cited_sources.values()]
        return sum(marks) / len(marks) if marks else None

    def to_dict(self) -> dict[str, Any]:
        return {
            "label": self.label,
            "score": self.score,
            "supported_share": self.supported_share,
            "citation_precision": self.citation_precision,
            "citation_recall": self.citation_recall,
            "unread": self.unread,
            "text": self.text,
            "sentences": [sentence.to_dict() for sentence in self.sentences],
        }

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "TextVerdict":
        return cls(fields["text"], list(map(SentenceVerdict.from_dict, fields["sentences"])), fields.get("unread", {}))
