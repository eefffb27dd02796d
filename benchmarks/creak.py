"""CREAK's claims come with no evidence. Score models on them as they are, and with retrieved Wikipedia sentences.

python -m benchmarks.creak google/flan-t5-base google/flan-t5-large --precision int8
"""

import argparse

import numpy as np

import nkt_hf
from nkt_hf.checking.search import Search
from nkt_hf.data.corpora import sample_per_source
from nkt_hf.data.specs import load_spec
from nkt_hf.documents.passages import joined_text
from nkt_hf.labels import LABELS
from nkt_hf.markdown import markdown_table, percent
from nkt_hf.retrieval.long_evidence import Selector

# The evidence of these sets is from Wikipedia.
_WIKIPEDIA = ("fever_sent/partial:train", "fever_sent/partial:validation", "foolmetwice:validation", "vitaminc:test")
_LONGEST_PASSAGE, _PASSAGES_READ = 400, 2


def retrieved(claims: list[str]) -> list[str]:
    """Return each claim's best passages by BM25, or no text if none has half of the claim's words."""
    texts = {text for spec in _WIKIPEDIA for text in load_spec(spec)["evidence"][:] if text.strip()}
    index = nkt_hf.PassageIndex.from_texts(sorted(text for text in texts if len(text) <= _LONGEST_PASSAGE), None)
    evidence = [joined_text(found.passages) for found in Search(index, Selector(), _PASSAGES_READ).sources(claims)]
    print(f"{len(index):,} passages give evidence to {sum(map(bool, evidence))} of {len(claims)} claims.\n")
    return evidence


def are_right(verifier: nkt_hf.Verifier, claims: list[str], evidence: list[str], gold: np.ndarray) -> np.ndarray:
    verdicts = verifier.predict(claims, evidence, num_labels=2)
    return np.array([LABELS.index(verdict.label) for verdict in verdicts]) == gold


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("models", nargs="+")
    parser.add_argument("--max-rows", type=int, default=500)
    parser.add_argument("--precision")
    flags = parser.parse_args()

    rows = sample_per_source(load_spec("creak:validation"), flags.max_rows)
    claims, gold = list(rows["claim"]), np.array(rows["label"])
    evidence = retrieved(claims)
    found = np.flatnonzero([bool(text) for text in evidence])
    lines = []
    for name in flags.models:
        verifier = nkt_hf.Verifier.from_pretrained(name, precision=flags.precision)
        alone = are_right(verifier, claims, [""] * len(claims), gold)
        helped = alone.copy()
        helped[found] = are_right(verifier, [claims[at] for at in found], [evidence[at] for at in found], gold[found])
        lines.append([name, *(percent(right.mean()) for right in (alone, helped, alone[found], helped[found]))])
    header = ["Accuracy", "No evidence", "Retrieved", "Claims that get some: without it", "With it"]
    print(markdown_table(header, lines))


if __name__ == "__main__":
    main()
