"""What is asked of the files in `tests/stored`, when they are written and by every release after."""

import json
from dataclasses import asdict

import nkt_hf

CLAIMS = ["The mill opened in 1990.", "The lake is salty."]
EVIDENCE = ["The mill was opened in the spring of 1990.", "The lake holds fresh water."]
GRID = ["transfer", "--sources", "source.csv", "--targets", "target.csv", "--models", "encoder", "--out", "grid"]


def answers():
    """Open each stored model and the index in the current folder, and return what they hold and say."""
    found = {}
    for name in ("checkpoint", "adapter", "classifier"):
        verifier = nkt_hf.Verifier.from_pretrained(name)
        chances = [
            chance for one in verifier.predict(CLAIMS, EVIDENCE, [2, 3]) for chance in one.probabilities.values()
        ]
        found[name] = {"holds": asdict(verifier.record), "numbers": chances}
    ranker = nkt_hf.EvidenceRanker.from_pretrained("ranker")
    found["ranker"] = {"holds": asdict(ranker.record), "numbers": ranker.score(CLAIMS, EVIDENCE).tolist()}
    index = nkt_hf.PassageIndex.load("index")
    passages = [{name: value for name, value in asdict(one).items() if value} for one in index.passages]
    holds = json.loads(json.dumps({"passages": passages, "hashes": index.hashes}))
    return found | {"index": {"holds": holds, "numbers": next(index.scores(CLAIMS)).dense.tolist()}}
