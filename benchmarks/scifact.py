"""SciFact from end to end: find each claim's abstracts among all 5,183, verify it, and give the official scores.

python -m benchmarks.scifact DATA/scifact --work runs/scifact
"""

import argparse
import json
from pathlib import Path
from typing import Any

import evaluate
import numpy as np

import nkt_hf
from nkt_hf.data.files.writing import write_records
from nkt_hf.documents.corpora import sentence_id
from nkt_hf.labels import LABELS
from nkt_hf.markdown import markdown_table, percent
from nkt_hf.models import defaults
from nkt_hf.retrieval.index import as_encoder
from nkt_hf.stats.classification import classification_scores
from nkt_hf.stats.ranking import prf_at_k

_CUTOFFS = (1, 3, 5, 10, 20)


def _records(path: Path) -> list[dict[str, Any]]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def recall_table(index: nkt_hf.PassageIndex, claims: list[dict[str, Any]]) -> str:
    """An abstract has the rank of its best sentence."""
    rankings: dict[str, list[list[str]]] = {"bm25": [], "dense": [], "fused": []}
    for scores in index.scores([claim["claim"] for claim in claims]):
        for method, found in rankings.items():
            best = index.best(getattr(scores, method), 20 * max(_CUTOFFS))
            found.append(list(dict.fromkeys(sentence_id(index.passages[at].position)[0] for at in best)))
    gold = [list(claim["evidence"]) for claim in claims]
    recalls = {method: prf_at_k(found, gold, _CUTOFFS) for method, found in rankings.items()}
    return markdown_table(
        [f"Abstracts of {sum(map(bool, gold))} claims", *(f"R@{k}" for k in _CUTOFFS)],
        ([method, *(percent(found[f"recall@{k}"]) for k in _CUTOFFS)] for method, found in recalls.items()),
    )


def official_table(predictions: list[dict[str, Any]], claims: list[dict[str, Any]]) -> str:
    scores = evaluate.load(nkt_hf.metric_path("scifact")).compute(predictions=predictions, references=claims)
    names = [name.removesuffix("_f1") for name in scores if name.endswith("_f1")]
    return markdown_table(
        ["Official score", "Precision", "Recall", "F1"],
        ([name, *(percent(scores[f"{name}_{part}"]) for part in ("precision", "recall", "f1"))] for name in names),
    )


def label_table(verdicts: dict[str, list[nkt_hf.Verdict]], gold: list[int]) -> str:
    lines = []
    for name, own in verdicts.items():
        scores = classification_scores(gold, np.array([LABELS.index(verdict.label) for verdict in own]))
        lines.append([name, *(percent(scores[key]) for key in ("accuracy", "macro_f1", "majority_accuracy"))])
    return markdown_table([f"Evidence of {len(gold)} claims", "Accuracy", "Macro-F1", "Majority class"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("source", type=Path, help="The folder of corpus.jsonl and claims_dev.jsonl.")
    parser.add_argument("--work", type=Path, required=True, help="A folder for the index and predictions.jsonl.")
    parser.add_argument("--model")
    parser.add_argument("--encoder", default=defaults.ENCODER, help="A sentence-transformers model.")
    parser.add_argument("--precision")
    flags = parser.parse_args()

    encoder = as_encoder(flags.encoder, None, flags.precision)
    index = nkt_hf.PassageIndex.from_documents(flags.source / "corpus.jsonl", encoder, flags.work / "index")
    claims = _records(flags.source / "claims_dev.jsonl")
    print(f"{len(index):,} sentences.\n\n{recall_table(index, claims)}\n")

    verifier = nkt_hf.Verifier.from_pretrained(flags.model, precision=flags.precision)
    texts = [claim["claim"] for claim in claims]
    found = verifier.check(texts, index)
    pairs = zip(claims, found, strict=True)
    predictions = [nkt_hf.submission_record("scifact", claim["id"], verdict) for claim, verdict in pairs]
    write_records(predictions, flags.work / "predictions.jsonl")
    print(f"{official_table(predictions, claims)}\n")

    first: dict[str, Any] = {}  # A claim with several abstracts has one label, and gets the first one's rationales.
    for row in nkt_hf.load("scifact_sent", "validation", flags.source.parent):
        first.setdefault(row["id"].partition("-")[0], row)
    rows = [first[str(claim["id"])] for claim in claims]
    on_gold = verifier.predict(texts, [row["evidence"] for row in rows])
    print(label_table({"gold": on_gold, "found": found}, [row["label"] for row in rows]))


if __name__ == "__main__":
    main()
