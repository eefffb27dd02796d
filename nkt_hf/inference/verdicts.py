"""The answer for a claim, and how the answers for several passages become one."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from scipy.special import softmax

from nkt_hf.labels import LABELS, NOT_ENOUGH_INFO, label_system


@dataclass(frozen=True)
class Citation:
    """A passage that was read for a claim, where it stands, and what it says of the claim by itself."""

    text: str
    file: str | None
    position: str | None
    label: str
    probabilities: dict[str, float]


@dataclass(frozen=True)
class Verdict:
    """The answer for one claim.

    Attributes:
        label: `supports`, `refutes` or, for a three-way row, `not_enough_info`.
        probabilities: The probability of each label of the row's label system.
        truncated: Whether the end of the evidence was cut to fit the model's window.
        unsure: Whether the label's probability is below the verifier's threshold. That is the model's doubt, where
            `not_enough_info` is a finding about the evidence.
        passages: From `Verifier.check`, the passages that were read. The one that decided comes first.
    """

    label: str
    probabilities: dict[str, float]
    truncated: bool
    unsure: bool = False
    passages: list[Citation] = field(default_factory=list)

    @property
    def disputed(self) -> bool:
        """Whether one passage supports the claim and another refutes it."""
        return set(label_system(2)) <= {passage.label for passage in self.passages}

    @classmethod
    def from_logits(
        cls, logits: np.ndarray, num_labels: int, truncated: bool, temperature: float, threshold: float = 0.0
    ) -> "Verdict":
        """The softmax is over the row's own label system, so a two-way row is never `not_enough_info`."""
        chances = softmax(logits[:num_labels].astype(np.float64) / temperature)
        named = dict(zip(LABELS, chances.tolist(), strict=False))
        return cls(LABELS[chances.argmax()], named, truncated, bool(chances.max() < threshold))


def combine(citations: Sequence[Citation], num_labels: int, truncated: bool, threshold: float) -> Verdict:
    """Return the verdict of the most relevant passage that takes a side, or else of the one that comes nearest to it.

    `citations` are in order of relevance. A vote would let many passages that say nothing outweigh one that does.
    """
    unknown = LABELS[NOT_ENOUGH_INFO]
    if not citations:
        return Verdict(unknown, {label: float(label == unknown) for label in LABELS}, False)
    ordered = sorted(citations, key=lambda one: one.probabilities[unknown] if one.label == unknown else 0)
    own = {label: ordered[0].probabilities[label] for label in label_system(num_labels)}
    chances = {label: chance / (sum(own.values()) or 1) for label, chance in own.items()}
    label = max(chances, key=chances.__getitem__)
    forced = label != ordered[0].label
    return Verdict(label, chances, truncated, forced or chances[label] < threshold, ordered)
