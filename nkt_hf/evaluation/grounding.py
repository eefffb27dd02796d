"""Check labelled examples as `check_text` does, and score the answers as supported or not."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

import numpy as np

from nkt_hf.checking.results import NO_CLAIM
from nkt_hf.checking.texts import Plan, TextChecker
from nkt_hf.documents.sources import read_sources
from nkt_hf.errors import DataError, RowError
from nkt_hf.evaluation.grounding_sets import Example
from nkt_hf.labels import LABELS, SUPPORTS
from nkt_hf.stats import intervals
from nkt_hf.stats.calibration import calibration_error

# An example's `verdict`, the `probability` that it is supported, and its `spans`, as plain data.
Answer = dict[str, Any]


class Run(NamedTuple):
    """A model's answers to each set. Each answer also has its `seconds`, and what it `ran_on`."""

    answers: Mapping[str, Sequence[Answer]]
    marks_spans: bool


def planned(checker: TextChecker, example: Example) -> Plan:
    """Plan the whole text, so that each sentence is read in its context, and keep only the example's sentences."""
    try:
        plan = checker.plan(example.text, read_sources(example.evidence), example.question)
    except DataError as error:
        raise RowError(0, str(error), example.text, example.id) from error
    kept = [at for at, one in enumerate(plan.statements) if example.start <= one.start < example.end]
    return replace(plan, statements=[plan.statements[at] for at in kept], claims=[plan.claims[at] for at in kept])


def check_examples(checker: TextChecker, examples: Sequence[Example]) -> list[Answer]:
    return [
        {
            "verdict": result.label,
            "probability": result.score,
            "spans": [(span.start, span.end) for sentence in result.sentences for span in sentence.spans],
        }
        for result in checker.verdicts([planned(checker, one) for one in examples])
    ]


def passed(answers: Sequence[Answer]) -> np.ndarray:
    """Return 1 for each text that is supported or claims nothing, and 0 for the others."""
    return np.array([one["verdict"] in (LABELS[SUPPORTS], NO_CLAIM) for one in answers], dtype=int)


def documents(examples: Sequence[Example]) -> np.ndarray:
    """Number the examples by their evidence, which is what a bootstrap resamples."""
    numbers = {text: number for number, text in enumerate(sorted({one.evidence for one in examples}))}
    return np.array([numbers[one.evidence] for one in examples])


def span_f1(examples: Sequence[Example], answers: Sequence[Answer], weights: np.ndarray | None = None) -> float:
    """Return the F1 of the characters that the model marks, against those that the set marks."""
    counts = []
    for example, answer in zip(examples, answers, strict=True):
        gold, predicted = (
            {at for start, end in spans for at in range(max(start, example.start), min(end, example.end))}
            for spans in (example.spans, answer["spans"])
        )
        counts.append((2 * len(gold & predicted), len(gold) + len(predicted)))
    shared, total = np.average(counts, axis=0, weights=weights)
    return float(shared / total) if total else 0.0


def scores(sets: Mapping[str, Sequence[Example]], run: Run, first: Run) -> dict[str, Any]:
    """Return a run's scores as plain data. A `difference` is its balanced accuracy minus that of the `first` run."""

    def balanced_accuracy(titles: Sequence[str]) -> dict[str, Any]:
        # Each set gets two labels of its own, so that the mean recall of all labels is the mean over the sets.
        offsets = np.repeat(2 * np.arange(len(titles)), [len(sets[title]) for title in titles])
        examples = [one for title in titles for one in sets[title]]
        gold, groups = offsets + [one.is_supported for one in examples], documents(examples)
        own, other = (offsets + np.hstack([passed(one.answers[title]) for title in titles]) for one in (run, first))
        metric = intervals.balanced_accuracy
        found = {"rows": len(gold), "balanced_accuracy": asdict(intervals.estimate(metric, gold, own, groups))}
        if run is not first:
            found["difference"] = asdict(intervals.paired_difference(metric, gold, [own], [other], groups))
        return found

    answers = [one for title in sets for one in run.answers[title]]
    support = np.array([one["probability"] for one in answers])
    is_right = (support > 0.5) == [one.is_supported for examples in sets.values() for one in examples]
    with_spans = [title for title in sets if run.marks_spans and any(one.spans for one in sets[title])]
    return {
        "sets": {title: balanced_accuracy([title]) for title in sets},
        "mean": balanced_accuracy(list(sets)),
        "span_f1": {title: span_f1(sets[title], run.answers[title]) for title in with_spans},
        "calibration_error": calibration_error(np.maximum(support, 1 - support), is_right),
        "rows_per_second": len(answers) / sum(one["seconds"] for one in answers),
        "ran_on": sorted({one["ran_on"] for one in answers}),
    }
