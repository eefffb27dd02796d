"""A verdict as a line of a submission to FEVER's or SciFact's leaderboard."""

import unicodedata
from typing import Any

from nkt_hf.documents.corpora import sentence_id
from nkt_hf.errors import OptionError
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.stats.leaderboards import FEVER_SENTENCES

_SCIFACT_LABELS = {"supports": "SUPPORT", "refutes": "CONTRADICT"}


def submission_record(leaderboard: str, claim_id: int | str, verdict: Verdict) -> dict[str, Any]:
    """Return a claim's line of a submission. It is also a prediction for the metric `fever_score` or `scifact`.

    Args:
        leaderboard: `fever` or `scifact`.
        claim_id: The claim's id in the dataset.
        verdict: What `Verifier.check` gave against the dataset's corpus.

    Example:
        >>> cited = nkt_hf.Citation("Mars has two moons.", "wiki-001.jsonl", "Mars, sentence 3", "refutes", {})
        >>> nkt_hf.submission_record("fever", 7, nkt_hf.Verdict("refutes", {}, False, passages=[cited]))
        {'id': 7, 'predicted_label': 'REFUTES', 'predicted_evidence': [['Mars', 3]]}
    """
    if leaderboard not in LEADERBOARDS:
        raise OptionError(f"There is no leaderboard named {leaderboard!r}. There is {' and '.join(LEADERBOARDS)}.")
    cited = list(dict.fromkeys(sentence_id(passage.position) for passage in verdict.passages))
    # The official ids are integers, and a CSV file gives them as text.
    number = int(claim_id) if str(claim_id).isdecimal() else claim_id
    return {"id": number, **LEADERBOARDS[leaderboard](verdict.label, cited)}


def _fever(label: str, cited: list[tuple[str, int]]) -> dict[str, Any]:
    """The scorer compares pages exactly. The gold evidence spells accents decomposed, and the dump composed."""
    evidence = [[unicodedata.normalize("NFD", page), line] for page, line in cited[:FEVER_SENTENCES]]
    return {"predicted_label": label.upper().replace("_", " "), "predicted_evidence": evidence}


def _scifact(label: str, cited: list[tuple[str, int]]) -> dict[str, Any]:
    """SciFact labels abstracts. A verdict has one label, which goes to the abstract of the sentence that decided."""
    if label not in _SCIFACT_LABELS or not cited:
        return {"evidence": {}}
    deciding, _ = cited[0]
    sentences = [number for abstract, number in cited if abstract == deciding]
    return {"evidence": {deciding: {"label": _SCIFACT_LABELS[label], "sentences": sentences}}}


LEADERBOARDS = {"fever": _fever, "scifact": _scifact}
