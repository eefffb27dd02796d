"""The objectives of NKT (Eqs. 4-6) and of Schuster et al. (Eqs. 2-3), over groups of rows that share one alpha."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse
from scipy.special import logsumexp

# The norm has a corner at 0, where the search starts. It is rounded within this root mean square of alpha.
_NORM_SOFTNESS = 0.01


def local_bias(mass: np.ndarray) -> np.ndarray:
    """Eq. 2: b, each label's share of an n-gram's weight. `mass` is that weight, as n-grams by labels."""
    return mass / mass.sum(axis=1, keepdims=True)


def global_bias(mass: np.ndarray, total: float) -> np.ndarray:
    """Eq. 4: g, the weight of an n-gram under a label as a share of the whole corpus's."""
    return mass / total


def overall_bias(b: np.ndarray, g: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Eq. 5: b + (b - 1/|L|) g, with each label's target `share` in place of 1/|L|."""
    return b + (b - share) * g


@dataclass(frozen=True)
class Objective:
    """Eq. 6, or Eq. 3 without the global term, as a function of each group's alpha.

    Attributes:
        contains: Whether a group's rows hold an n-gram of V, as groups by n-grams.
        label: The label of each group.
        size: The number of rows in each group.
        share: The share of an n-gram's weight that each label should have.
        penalty: The lambda that the norm of alpha is multiplied by.
        use_global: Whether the bias is Eq. 5's, or Eq. 2's alone.
    """

    contains: sparse.csr_array
    label: np.ndarray
    size: np.ndarray
    share: np.ndarray
    penalty: float
    use_global: bool

    @cached_property
    def _by_label(self) -> sparse.csr_array:
        """`contains`, with a column for each pair of n-gram and label."""
        group, ngram = self.contains.nonzero()
        pair = ngram * len(self.share) + self.label[group]
        shape = (len(self.size), self.contains.shape[1] * len(self.share))
        return sparse.csr_array((np.ones(len(group)), (group, pair)), shape=shape)

    def value(self, alpha: np.ndarray) -> float:
        """The objective as the paper writes it: the sum of each n-gram's largest bias, and the penalty."""
        return float(self._terms(alpha)[-1].max(axis=1).sum() + self.penalty * np.sqrt(self.size @ alpha**2))

    def smoothed(self, alpha: np.ndarray, softness: float) -> tuple[float, np.ndarray]:
        """The objective and its gradient, with the corner of the maximum rounded by `softness`."""
        mass, total, b, g, bias = self._terms(alpha)
        worst = softness * logsumexp(bias / softness, axis=1, keepdims=True)
        norm = np.sqrt(self.size @ alpha**2 + self.size.sum() * _NORM_SOFTNESS**2)

        d_bias = np.exp((bias - worst) / softness)
        d_b, d_g = d_bias * (1 + g), d_bias * (b - self.share) * self.use_global
        d_mass = (d_b - (d_b * b).sum(axis=1, keepdims=True)) / mass.sum(axis=1, keepdims=True) + d_g / total
        d_weight = self._by_label @ d_mass.ravel() - (d_g * g).sum() / total
        return worst.sum() + self.penalty * norm, self.size * (d_weight + self.penalty * alpha / norm)

    def _terms(self, alpha: np.ndarray) -> tuple[np.ndarray, float, np.ndarray, np.ndarray, np.ndarray]:
        weight = self.size * (1 + alpha)
        mass, total = (weight @ self._by_label).reshape(-1, len(self.share)), weight.sum()
        b, g = local_bias(mass), global_bias(mass, total) * self.use_global
        # The maximum is over each label's excess above its own target. With even targets this adds nothing.
        return mass, total, b, g, overall_bias(b, g, self.share) + 1 / len(self.share) - self.share
