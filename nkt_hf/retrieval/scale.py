"""Put any encoder's cosines on the default encoder's scale, so that one threshold and one weight serve them all.

all-MiniLM-L6-v2 gives unrelated texts a cosine near 0, and e5 gives them about 0.7. An encoder's scale is measured on a
few model-written claims: each with its own evidence, and with that of the others.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

_PAIRS = (
    ("The bridge opened in 1932.", "Work on the bridge began in 1923, and it was opened to traffic on 19 March 1932."),
    ("Aspirin lowers the risk of stroke.", "In a trial of 4,200 adults, aspirin did not change the number of strokes."),
    ("Mara Ellis has acted in a film.", "Mara Ellis is a Canadian singer and actress, best known for Winter Road."),
    ("Sea levels are falling.", "Satellite data show that the sea has risen by about 3 mm a year."),
    ("The sales tax was cut.", "The minister promised a lower sales tax, but no bill has been put to a vote."),
    ("Owls hunt by day.", "Most owls are active at night, when they catch mice and other small mammals."),
    ("The server logs every request.", "Set the log level to debug, and each request is written to the server's log."),
    ("Bread needs yeast to rise.", "Soda bread rises without yeast, because baking soda reacts with the buttermilk."),
)
# The mean cosines of all-MiniLM-L6-v2 on these pairs.
_UNRELATED, _RELATED = 0.01, 0.67
# Cosines are not rescaled if the two means are closer than the spread, or within the tolerance of the default's.
_LEAST_SPREAD, _TOLERANCE = 0.03, 0.02

Encode = Callable[[Sequence[str]], np.ndarray]


@dataclass(frozen=True)
class Scale:
    """An encoder's mean cosine for a claim with unrelated evidence, and with its own."""

    unrelated: float = _UNRELATED
    related: float = _RELATED

    @classmethod
    def measured(cls, encode_claims: Encode, encode_passages: Encode) -> "Scale":
        claims, passages = zip(*_PAIRS, strict=True)
        cosines = encode_claims(claims) @ encode_passages(passages).T
        is_own = np.eye(len(_PAIRS), dtype=bool)
        unrelated, related = float(cosines[~is_own].mean()), float(cosines[is_own].mean())
        is_default = max(abs(unrelated - _UNRELATED), abs(related - _RELATED)) < _TOLERANCE
        return cls() if is_default or related - unrelated < _LEAST_SPREAD else cls(unrelated, related)

    def __call__(self, cosines: np.ndarray) -> np.ndarray:
        if self == Scale():
            return cosines
        return _UNRELATED + (cosines - self.unrelated) * (_RELATED - _UNRELATED) / (self.related - self.unrelated)
