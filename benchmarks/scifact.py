"""SciFact from end to end: find each claim's abstracts among all 5,183, and verify it against what was found.

python -m benchmarks.scifact DATA/scifact --work runs/scifact
"""

import argparse
import json
from pathlib import Path
from typing import Any

import numpy as np

import nkt_hf
from nkt_hf.labels import LABELS
from nkt_hf.markdown import markdown_table, percent
from nkt_hf.models import defaults
from nkt_hf.retrieval.index import as_encoder
from nkt_hf.stats.classification import classification_scores
from nkt_hf.stats.ranking import prf_at_k

_CUTOFFS = (1, 3, 5, 10, 20)


def _records(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def index_abstracts(source: Path, work: Path, precision: str | None) -> nkt_hf.PassageIndex:
    """Write each abstract as a file, and index the folder as a user would."""
    (folder := work / "abstracts").mkdir(parents=True, exist_ok=True)
    for paper in _records(source / "corpus.jsonl"):
        text = f"{paper['title']}\n\n{' '.join(paper['abstract'])}"
        (folder / f"{paper['doc_id']}.txt").write_text(text, encoding="utf-8")
    return nkt_hf.PassageIndex.from_documents(folder, as_encoder(defaults.ENCODER, None, precision), work / "index")


def recall_table(index: nkt_hf.PassageIndex, claims: list[dict[str, Any]]) -> str:
    """An abstract has the rank of its best passage."""
    rankings: dict[str, list[list[str | None]]] = {"bm25": [], "dense": [], "fused": []}
    for scores in index.scores([claim["claim"] for claim in claims]):
        for method, found in rankings.items():
            best = index.best(getattr(scores, method), 20 * max(_CUTOFFS))
            found.append(list(dict.fromkeys(index.passages[at].file for at in best)))
    gold = [[f"{paper}.txt" for paper in claim["evidence"]] for claim in claims]
    recalls = {method: prf_at_k(found, gold, _CUTOFFS) for method, found in rankings.items()}
    return markdown_table(
        [f"Abstracts of {sum(map(bool, gold))} claims", *(f"R@{k}" for k in _CUTOFFS)],
        ([method, *(percent(found[f"recall@{k}"]) for k in _CUTOFFS)] for method, found in recalls.items()),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="The folder of corpus.jsonl and claims_dev.jsonl.")
    parser.add_argument("--work", type=Path, required=True, help="A folder for the abstracts and their index.")
    parser.add_argument("--model")
    parser.add_argument("--precision")
    flags = parser.parse_args()

    index = index_abstracts(flags.source, flags.work, flags.precision)
    claims = _records(flags.source / "claims_dev.jsonl")
    print(f"{len(index.hashes):,} abstracts, {len(index):,} passages.\n\n{recall_table(index, claims)}\n")

    first: dict[str, Any] = {}  # A claim with several abstracts has one label, and gets the first one's rationales.
    for row in nkt_hf.load("scifact_sent", "validation", flags.source.parent):
        first.setdefault(row["id"].partition("-")[0], row)
    texts, evidence, gold = ([row[name] for row in first.values()] for name in ("claim", "evidence", "label"))
    verifier = nkt_hf.Verifier.from_pretrained(flags.model, precision=flags.precision)
    lines = []
    for name, verdicts in (("gold", verifier.predict(texts, evidence)), ("found", verifier.check(texts, index))):
        scores = classification_scores(gold, np.array([LABELS.index(verdict.label) for verdict in verdicts]))
        lines.append([name, *(percent(scores[key]) for key in ("accuracy", "macro_f1", "majority_accuracy"))])
    print(markdown_table([f"Evidence of {len(texts)} claims", "Accuracy", "Macro-F1", "Majority class"], lines))


if __name__ == "__main__":
    main()
