"""The answer for a claim, with the passages that it rests on."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np
from scipy.special import softmax

from nkt_hf.documents.passages import Passage
from nkt_hf.errors import OptionError
from nkt_hf.labels import LABELS, label_system
from nkt_hf.spans import Span


@dataclass(frozen=True)
class Citation:
    """A passage that was read for a claim, where it stands, and what it says of the claim.

    Attributes:
        text: The document's own words.
        context: The title and the headings above them, a list's lead-in, and a table's caption and columns.
        read_together: Whether `label` is that of this passage and others, read as one text.

    Example:
        >>> [verdict] = nkt_hf.Verifier.from_pretrained().check("The quay opened in May.", documents="reports/")
        >>> verdict.passages[0].text
        'The new quay opened in May.'
    """

    text: str
    file: str | None
    position: str | None
    label: str
    probabilities: dict[str, float]
    context: str = ""
    read_together: bool = False


@dataclass(frozen=True)
class Verdict:
    """The answer for one claim.

    Attributes:
        label: `supports`, `refutes` or, for a three-way row, `not_enough_info`.
        probabilities: The probability of each label of the row's label system.
        truncated: Whether the evidence was too long for the model's window, so that the model read a part of it.
        unsure: Whether the label's probability is below the verifier's threshold, or there was no evidence. That is
            the model's doubt, where `not_enough_info` is a finding about the evidence.
        passages: The passages that were read, if they were found or selected. The one that decided comes first.
        evidence: Those passages as the one text that the model read.
        reason: One plain sentence on why a check did not take the model's label, or on which figure is wrong.
        spans: The words that are not supported. A supported claim has none, and nor has any claim if the model was not
            trained to mark them.

    Example:
        >>> [verdict] = nkt_hf.Verifier.from_pretrained().predict("Mars has no moons.", "Mars has two moons.")
        >>> verdict.probabilities[verdict.label] == max(verdict.probabilities.values())
        True
    """

    label: str
    probabilities: dict[str, float]
    truncated: bool
    unsure: bool = False
    passages: list[Citation] = field(default_factory=list)
    evidence: str = ""
    reason: str | None = None
    spans: list[Span] = field(default_factory=list)

    @property
    def disputed(self) -> bool:
        """Whether one passage supports the claim and another refutes it."""
        return set(label_system(2)) <= {passage.label for passage in self.passages}

    @property
    def doubt(self) -> float:
        """A reviewer's priority: one minus the label's probability, plus one if it is disputed or unsure."""
        is_shaky = self.disputed or self.unsure
        return is_shaky + 1 - self.probabilities.get(self.label, 1.0)

    def to_dict(self) -> dict[str, Any]:
        """Return the fields and `disputed`, as plain data for JSON."""
        return asdict(self) | {"disputed": self.disputed}

    def citing(self, passages: Sequence[Passage], evidence: str) -> "Verdict":
        """Return the verdict with the passages that were read together for it, as the text `evidence`."""
        answer = self.label, self.probabilities
        citations = [
            Citation(one.text, one.file, one.position, *answer, one.shown_context, len(passages) > 1)
            for one in passages
        ]
        return replace(self, passages=citations, evidence=evidence)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> "Verdict":
        passages = [Citation(**passage) for passage in fields["passages"]]
        answer = fields["label"], fields["probabilities"], fields["truncated"], fields["unsure"]
        spans = [Span(**span) for span in fields.get("spans", ())]
        return cls(*answer, passages, fields.get("evidence", ""), fields.get("reason"), spans)

    @classmethod
    def from_logits(
        cls, logits: np.ndarray, num_labels: int, truncated: bool, temperature: float, threshold: float = 0.0
    ) -> "Verdict":
        """The softmax is over the row's own label system, so a two-way row is never `not_enough_info`."""
        chances = softmax(logits[:num_labels].astype(np.float64) / temperature)
        named = dict(zip(LABELS, chances.tolist(), strict=False))
        return cls(LABELS[chances.argmax()], named, truncated, bool(chances.max() < threshold))


def checked_threshold(threshold: float) -> float:
    if not 0 <= threshold <= 1:
        raise OptionError(f"threshold is a probability, from 0 to 1, and not {threshold}.")
    return threshold
