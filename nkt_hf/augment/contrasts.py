"""Rows that differ from a supported row in one detail, and have another label."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from datasets import Dataset, Features, Value

from nkt_hf.augment.edits import NAME, names_in, swaps, without_deciding_sentence
from nkt_hf.checking.verifier import Verifier
from nkt_hf.data import schema
from nkt_hf.data.corpora import build_cv_corpus
from nkt_hf.labels import LABELS, NOT_ENOUGH_INFO, REFUTES, SUPPORTS
from nkt_hf.progress import tracked

_MARKS = {"edit": Value("string"), "labelling": Value("string")}


class _Edited(NamedTuple):
    """An edited row, with the labels that the edit is meant to produce."""

    edit: str
    claim: str
    evidence: str
    num_labels: int
    labels: tuple[int, ...]


def contrastive_rows(rows: Dataset, verifier: Verifier, seed: int = 0) -> Dataset:
    """Return labelled rows in the standard columns, each supported one followed by its contrasts.

    One number, name or polarity is changed in the claim, in the evidence (CrossAug), or in both, which stays supported.
    Another edit removes the deciding sentence from the evidence. An edit is kept if `verifier` predicts the intended
    label. It keeps its row's `group`, names the change in `edit`, and is marked as model-labelled.

    Example:
        >>> rows = nkt_hf.contrastive_rows(nkt_hf.load("starter", "validation"), nkt_hf.Verifier.from_pretrained())
        >>> rows.column_names[-2:]
        ['edit', 'labelling']
    """
    standard = build_cv_corpus({"rows": rows})
    originals = standard.select_columns(list(schema.FEATURES)).to_list()
    for name in {"id", "source"} & set(rows.column_names):  # Undo the prefix that `build_cv_corpus` adds.
        for row, value in zip(originals, schema.column(rows, name).to_pylist(), strict=True):
            row[name] = str(value)
    names = sorted({name for row in originals for name in names_in(row["claim"])})
    rng = np.random.default_rng(seed)
    edits = [
        list(_edits(row["claim"], row["evidence"], row["num_labels"], names, rng)) if row["label"] == SUPPORTS else []
        for row in tracked(originals, "Editing", "rows")
    ]
    asked = [(one.claim, one.evidence, one.num_labels) for own in edits for one in own]
    answers = iter([LABELS.index(verdict.label) for verdict in verifier.stream(asked, len(asked))])

    written = []
    for row, own in zip(originals, edits, strict=True):
        written.append(row | dict.fromkeys(_MARKS, ""))
        for one in own:
            if (label := next(answers)) in one.labels:
                texts = {"claim": one.claim, "evidence": one.evidence, "num_labels": one.num_labels}
                marks = {"edit": one.edit, "labelling": "model-labelled"}
                written.append(row | texts | marks | {"id": f"{row['id']}/{one.edit}", "label": label})
    info = rows.info.copy()
    info.features = Features({name: standard.features[name] for name in schema.FEATURES} | _MARKS)
    return Dataset.from_list(written, info.features, info)


def _edits(claim: str, evidence: str, size: int, names: Sequence[str], rng: np.random.Generator) -> Iterator[_Edited]:
    possible = list(swaps(claim, evidence, names, rng))
    # Prefer a swap that also applies to the evidence. The new claim then occurs with both labels, and is no shortcut.
    if choices := [swap for swap in possible if swap.applied(evidence) != evidence] or possible:
        swap = choices[rng.integers(len(choices))]
        # A claim about another name may be refuted, or only unverifiable.
        flipped = (REFUTES, NOT_ENOUGH_INFO) if swap.kind == NAME else (REFUTES,)
        new_claim, new_evidence = swap.applied(claim), swap.applied(evidence)
        yield _Edited(f"{swap.kind} in the claim", new_claim, evidence, size, flipped)
        if new_evidence != evidence:
            yield _Edited(f"{swap.kind} in the evidence", claim, new_evidence, size, flipped)
            yield _Edited(f"{swap.kind} in both", new_claim, new_evidence, size, (SUPPORTS,))
    if rest := without_deciding_sentence(claim, evidence):
        yield _Edited("sentence removed", claim, rest, len(LABELS), (NOT_ENOUGH_INFO,))
