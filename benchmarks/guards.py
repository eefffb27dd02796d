"""Measure each guard by leaving it out, on validation rows: python -m benchmarks.guards $NKT_DATA_DIR

The model reads each claim's passages once. Every line of the table is decided from those same readings.
"""

import argparse
import gzip
import json
import random
from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

import nkt_hf
from benchmarks import documents
from nkt_hf.checking.deciding import Reading, decide
from nkt_hf.checking.guards import GUARDS, Guard
from nkt_hf.checking.questions import Case
from nkt_hf.checking.texts import TextChecker
from nkt_hf.documents.sources import read_sources
from nkt_hf.evaluation.grounding import planned
from nkt_hf.evaluation.grounding_sets import Example, balanced, load_sets
from nkt_hf.labels import LABELS
from nkt_hf.markdown import markdown_table

SUPPORTS, REFUTES, UNKNOWN = LABELS
_SENTENCES, _TABLES = 200, 60


class Labelled(NamedTuple):
    """A claim that is `supports`, `refutes`, `not_enough_info`, or None for either of the last two."""

    case: Case
    label: str | None


def sentence_cases(checker: TextChecker, sentences: list[Example]) -> Iterator[Labelled]:
    for sentence in balanced(sentences, _SENTENCES):
        plan = planned(checker, sentence)
        claims = [claim for own in plan.claims for claim in own]
        if len(claims) == 1 and plan.index:
            yield Labelled(Case(claims[0], plan.index), SUPPORTS if sentence.is_supported else None)


def document_cases(verifier: nkt_hf.Verifier, source: Path, half: str) -> list[Labelled]:
    rows = documents.claims_of(half)
    with TemporaryDirectory() as folder:
        documents.gather({row["document"] for row in rows}, source, Path(folder))
        search = verifier.text_checker(folder).search
    assert search
    found = search.sources([row["claim"] for row in rows])
    return [Labelled(Case(row["claim"], sources), row["label"]) for row, sources in zip(rows, found, strict=True)]


def table_cases(checker: TextChecker, path: Path) -> Iterator[Labelled]:
    """State a cell of one of TabFact's tables, or the cells of two rows. The false claim swaps the two cells."""
    with gzip.open(path, "rt", encoding="utf-8") as file:
        tables = [json.loads(line) for line in file]
    usable = [table for table in tables if _has_distinct_rows(table["rows"])]
    rng = random.Random(0)
    for table in rng.sample(usable, _TABLES):
        header, (row, other) = table["header"], rng.sample(table["rows"], 2)
        column = rng.choice([at for at in range(1, len(header)) if row[at] != other[at]])
        records = [dict(zip(header, cells, strict=True)) for cells in table["rows"]]
        sources = checker.judge.selector.index(read_sources([records]).passages)
        for (first, second), label in (((row, other), SUPPORTS), ((other, row), None)):
            one = f"For the {header[0]} {row[0]}, the {header[column]} is {first[column]}"
            both = f"{one}, and for the {header[0]} {other[0]} it is {second[column]}"
            yield from (Labelled(Case(f"{claim}.", sources), label) for claim in (one, both))


def _has_distinct_rows(rows: list[list[str]]) -> bool:
    return len({row[0] for row in rows}) == len({tuple(row[1:]) for row in rows}) == len(rows)


def validation_sets(verifier: nkt_hf.Verifier, data: Path) -> dict[str, list[Labelled]]:
    checker = verifier.text_checker()
    sentences = load_sets("wice:validation") | load_sets("ragtruth/partial:validation")
    sets = {name: list(sentence_cases(checker, own)) for name, own in sentences.items()}
    halves = ("tuning", "first_held_out")
    sets["Documents"] = [one for half in halves for one in document_cases(verifier, data / "documents", half)]
    sets["Tables"] = list(table_cases(checker, data / "tabfact" / "dev.derived.jsonl.gz"))
    return sets


def score(claims: Sequence[Labelled], readings: Sequence[Sequence[Reading]], guards: Sequence[Guard]) -> str:
    """Return the mean recall of the set's labels, in percent."""
    right: dict[str | None, list[bool]] = {}
    for (case, gold), own in zip(claims, readings, strict=True):
        label = decide(case.claim, own, guards).label
        right.setdefault(gold, []).append(label == gold if gold else label != SUPPORTS)
    return f"{100 * np.mean([np.mean(own) for own in right.values()]):.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path, help="The folder with documents/ and tabfact/.")
    verifier = nkt_hf.Verifier.from_pretrained()
    sets = validation_sets(verifier, parser.parse_args().data)
    judge = verifier.text_checker().judge
    readings = {name: judge.read([one.case for one in claims]) for name, claims in sets.items()}

    arms = {"All guards": GUARDS, "None (`model_only`)": ()}
    arms |= {f"Without `{left.__name__}`": tuple(one for one in GUARDS if one != left) for left in GUARDS}
    header = ["", *(f"{name}, {len(claims)}" for name, claims in sets.items())]
    rows = ([arm, *(score(sets[name], readings[name], guards) for name in sets)] for arm, guards in arms.items())
    print(markdown_table(header, rows))


if __name__ == "__main__":
    main()
