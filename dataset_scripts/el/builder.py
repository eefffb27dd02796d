"""NKT's evidence learning corpus (section 4.3, Table 2): CV's sources, with ten negatives for each positive."""

import datasets

from nkt_hf.bias.neutralization import neutralize
from nkt_hf.data.corpora import build_el_corpus
from nkt_hf.data.schema import ALPHA, EVIDENCE_FEATURES

from ..cv import builder as cv


class Builder(cv.Builder):
    FEATURES = datasets.Features({**EVIDENCE_FEATURES, "alpha": ALPHA})
    BUILDER_CONFIGS = cv.editions("el", "CV's positives with ten negatives each, and alpha fitted on the evidence.")

    def corpus(self, sources: dict[str, datasets.Dataset]) -> datasets.Dataset:
        return neutralize(build_el_corpus(sources), column="evidence")
