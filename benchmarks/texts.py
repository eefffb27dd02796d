"""Measure the checking of texts against long sources on real data: python -m benchmarks.texts --help.

Samples are drawn by a fixed seed.
"""

import argparse
import json
import time
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from datasets import Dataset
from sklearn.metrics import roc_auc_score

import nkt_hf
from nkt_hf.checking.results import NO_CLAIM
from nkt_hf.checking.texts import Plan, Query, TextChecker
from nkt_hf.checking.verifier import Verifier
from nkt_hf.claims.statements import CLAIM, lower_case_words, statements
from nkt_hf.cli import report_errors
from nkt_hf.data import schema
from nkt_hf.documents.sources import read_sources
from nkt_hf.labels import LABELS, SUPPORTS
from nkt_hf.stats import intervals
from nkt_hf.stats.calibration import calibration_error

_WINDOW_TOKENS = 400
# Model-written. Each is put into a summary with that summary's own subject, and no source says it.
_INVENTED = (
    "{} was fined $4 billion by regulators last year.",
    "{} later apologised in a televised statement.",
    "{} has also been linked to a failed housing project in Lisbon.",
    "{} received a national award in 2009.",
    "{} is now the subject of a parliamentary inquiry.",
    "{} was first mentioned in a documentary that aired in Norway.",
    "{} drew criticism from several trade unions.",
    "{} is expected to feature in a book next spring.",
    "{} has lost the backing of two major sponsors.",
    "{} was praised by the mayor.",
)


@dataclass(frozen=True)
class Sentence:
    """A labelled sentence as it stands in its row's text, and where that is."""

    row: dict[str, Any]
    start: int
    end: int
    is_supported: bool

    @property
    def text(self) -> str:
        return str(self.row["claim"][self.start : self.end])


def _rows(name: str, split: str, task: str | None = None) -> list[dict[str, Any]]:
    rows = [row for row in nkt_hf.load(name, split) if task is None or row["source"].endswith(task)]
    return [rows[at] for at in np.random.default_rng(0).permutation(len(rows))]


def _sentences(rows: Sequence[dict[str, Any]]) -> list[Sentence]:
    """A sentence of RAGTruth is unsupported if a marked span touches it. Those that make no claim are left out."""
    found = [
        Sentence(row, one.start, one.end, not any(start < one.end and end > one.start for start, end in row["spans"]))
        for row in rows
        for one in statements(row["claim"], row["question"])
        if one.kind == CLAIM
    ]
    return [found[at] for at in np.random.default_rng(0).permutation(len(found))]


def balanced(sentences: list[Sentence], size: int) -> list[Sentence]:
    return [one for label in (True, False) for one in [s for s in sentences if s.is_supported == label][: size // 2]]


def labelled_sentences(split: str) -> dict[str, list[Sentence]]:
    wice = [Sentence(row, 0, len(row["claim"]), row["label"] == SUPPORTS) for row in _rows("wice", split)]
    sets = {"WiCE": wice}
    for name, task in (("RAGTruth answers", "qa"), ("RAGTruth summaries", "summary")):
        sets[name] = _sentences(_rows("ragtruth/partial", split, task))
    return sets


def planned(checker: TextChecker, sentence: Sentence) -> tuple[Plan, list[str]]:
    """Return a sentence's claims, as they are read in the context of its text."""
    row = sentence.row
    plan = checker.plan(row["claim"], read_sources(row["evidence"]), row.get("question"))
    pairs = zip(plan.statements, plan.claims, strict=True)
    return plan, [claim for one, own in pairs for claim in own if sentence.start <= one.start < sentence.end]


def _verdicts(verifier: Verifier, sentences: Sequence[Sentence]) -> list[nkt_hf.Verdict]:
    """Check each sentence without paying for its text's other sentences. Its worst claim counts."""
    checker = verifier.text_checker()
    plans = [planned(checker, sentence) for sentence in sentences]
    answers = iter(checker.answers([(plan, Query(claim)) for plan, claims in plans for claim in claims]))
    passed = nkt_hf.Verdict(NO_CLAIM, {}, False)
    by_sentence = ([next(answers) for _ in claims] for _, claims in plans)
    return [min(own, key=lambda one: one.label == LABELS[SUPPORTS], default=passed) for own in by_sentence]


def _supported(verdicts: Sequence[Any]) -> np.ndarray:
    return np.array([verdict.label in (LABELS[SUPPORTS], NO_CLAIM) for verdict in verdicts], dtype=int)


def _shown(found: intervals.Estimate) -> str:
    return f"{100 * found.value:.1f} ({100 * found.low:.1f} to {100 * found.high:.1f})"


def _groups(rows: Sequence[dict[str, Any]]) -> np.ndarray:
    return np.unique([row["evidence"] for row in rows], return_inverse=True)[1]


def sentence_scores(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    chances: list[float] = []
    gold: list[bool] = []
    for name, whole in labelled_sentences(flags.split).items():
        sample = balanced(whole, flags.sentences)
        verdicts = _verdicts(ours, sample)
        _keep_errors(flags, name, sample, verdicts)
        yield f"{name}, {len(sample)} sentences, balanced accuracy: {_balanced_accuracy(sample, _supported(verdicts))}"
        chances += [verdict.probabilities.get(LABELS[SUPPORTS], 1.0) for verdict in verdicts]
        gold += [one.is_supported for one in sample]
    support = np.array(chances)
    error = calibration_error(np.maximum(support, 1 - support), (support > 0.5) == np.array(gold))
    yield f"Expected calibration error of supported or not, on all {len(gold)}: {100 * error:.1f}"


def unseen_scores(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    """Sets that nothing is trained or chosen on. Each row is checked as a whole text."""
    for name, size in (("summedits", 240), ("lfqa", 300)):
        texts = [Sentence(row, 0, len(row["claim"]), row["label"] == SUPPORTS) for row in _rows(name, "test")]
        sample = balanced(texts, size)
        results = ours.check_texts([one.text for one in sample], [one.row["evidence"] for one in sample])
        yield f"{name}, {len(sample)} texts, balanced accuracy: {_balanced_accuracy(sample, _supported(results))}"


def _balanced_accuracy(sentences: Sequence[Sentence], predicted: np.ndarray) -> str:
    gold = np.array([one.is_supported for one in sentences], dtype=int)
    return _shown(intervals.estimate(intervals.balanced_accuracy, gold, predicted, _groups([s.row for s in sentences])))


def _keep_errors(flags: argparse.Namespace, name: str, sample: list[Sentence], verdicts: list[nkt_hf.Verdict]) -> None:
    if flags.errors:
        with flags.errors.open("a") as file:
            for one, verdict, passed in zip(sample, verdicts, _supported(verdicts), strict=True):
                if passed != one.is_supported:
                    spans = [
                        one.row["claim"][a:b] for a, b in one.row.get("spans", ()) if a < one.end and b > one.start
                    ]
                    fields = {"set": name, "sentence": one.text, "marked": spans, "evidence": verdict.evidence}
                    print(json.dumps(fields | {"verdict": verdict.label}), file=file)


def _f1_of_unsupported(confusion: np.ndarray) -> np.ndarray:
    return 2 * confusion[..., 0, 0] / (confusion[..., 0, :].sum(-1) + confusion[..., 0].sum(-1))


def response_scores(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    """Sample as many responses of each label, and weight them back to the split's own shares."""
    rows = _rows("ragtruth/partial", flags.split, flags.task)
    by_label = defaultdict(list)
    for row in rows:
        by_label[int(row["label"] == SUPPORTS)].append(row)
    sample = [row for own in by_label.values() for row in own[: flags.responses // 2]]
    gold = np.array([row["label"] == SUPPORTS for row in sample], dtype=int)
    weights = np.array([len(by_label[label]) / np.sum(gold == label) for label in gold])
    texts, sources, questions = ([row[name] for row in sample] for name in ("claim", "evidence", "question"))
    results = ours.check_texts(texts, sources, questions=questions)
    predicted = _supported(results)
    f1 = intervals.estimate(_f1_of_unsupported, gold, predicted, _groups(sample), weights)
    caught, alarms = (1 - predicted[gold == label].mean() for label in (0, 1))
    yield f"RAGTruth {flags.task}, {len(sample)} responses, F1: {_shown(f1)}"
    yield f"  flagged: {caught:.0%} of those with a marked span, and {alarms:.0%} of the others"
    both, marked, underlined = weights @ np.array(list(map(_span_characters, sample, results)))
    yield f"  character F1 of spans: {200 * both / (marked + underlined):.1f}"
    yield f"  AUC of the score: {100 * roc_auc_score(gold, [result.score for result in results]):.1f}"


def _span_characters(row: dict[str, Any], result: nkt_hf.TextVerdict) -> tuple[int, int, int]:
    """Count the characters that both mark, those that the annotators mark, and those that the checker marks."""
    marked = {at for start, end in row["spans"] for at in range(start, end)}
    underlined = {at for one in result.sentences for span in one.spans for at in range(span.start, span.end)}
    return len(marked & underlined), len(marked), len(underlined)


def contract_scores(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    rows = Dataset.from_list(_rows("contractnli", flags.split)[: flags.pairs], schema.FEATURES)
    selected, cut = (verifier.assess(rows) for verifier in (ours, cutting))
    scores = [intervals.estimate(intervals.macro_f1, one.gold, one.predicted, one.groups) for one in (selected, cut)]
    gain = intervals.paired_difference(intervals.macro_f1, cut.gold, [selected.predicted], [cut.predicted], cut.groups)
    yield f"ContractNLI, {len(rows)} pairs, macro-F1: {_shown(scores[0])}; cut {_shown(scores[1])}; gain {_shown(gain)}"


def invented_scores(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    """Put an invented sentence at a random place in clean summaries of 100 articles."""
    clean = {row["group"]: row for row in _rows("ragtruth/partial", flags.split, "summary") if not row["spans"]}
    rng, planted = np.random.default_rng(0), []
    for number, row in enumerate(list(clean.values())[:100]):
        text, common = row["claim"], lower_case_words(row["evidence"])
        names = [word for word in text.split() if word.isalpha() and word.istitle() and word.lower() not in common]
        invented = _INVENTED[number % len(_INVENTED)].format(max(names, key=names.count, default="It"))
        at = int(rng.choice([one.end for one in statements(text) if one.kind == CLAIM]))
        changed = row | {"claim": f"{text[:at]} {invented}{text[at:]}"}
        planted.append(Sentence(changed, at + 1, at + 1 + len(invented), False))
    verdicts = _verdicts(ours, planted)
    _keep_errors(flags, "invented", planted, verdicts)
    yield f"Invented sentences flagged: {len(planted) - _supported(verdicts).sum()} of {len(planted)}"


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def speed_ratios(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    """The source is real articles one after another, and the text is real summaries of them."""
    rows = list({row["group"]: row for row in _rows("ragtruth/partial", "test", "summary")}.values())
    words = " ".join(row["evidence"] for row in rows).split()
    claims = [one.claim for row in rows for one in statements(row["claim"]) if one.claim]

    def check(sentences: int, source_words: int) -> float:
        source = " ".join(words[:source_words]) + f" {sentences}"  # No run finds its source indexed already.
        return _seconds(lambda: ours.check_text("\n".join(claims[:sentences]), source, by_line=True))

    check(1, 100)
    tokens = ours.tokenizer.encode(" ".join(words[:2000]), add_special_tokens=False, verbose=False)
    windows = [ours.tokenizer.decode(tokens[at : at + _WINDOW_TOKENS]) for at in range(0, len(tokens), _WINDOW_TOKENS)]
    pairs = [(claim, window, 3) for claim in claims[:10] for window in windows]
    every_window, base = _seconds(lambda: list(cutting.stream(pairs))), check(10, 2000)
    yield f"Ten sentences against 2,000 words: {base / every_window:.2f} of the time of every window ({base:.1f} s)"
    yield f"Ten times the source: {check(10, 20000) / base:.1f}x. Ten times both: {check(100, 20000) / base:.1f}x"


_PARTS = {
    "sentences": sentence_scores,
    "responses": response_scores,
    "unseen": unseen_scores,
    "contracts": contract_scores,
    "invented": invented_scores,
    "speed": speed_ratios,
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.texts", description="Measure check_text on real data.")
    parser.add_argument("parts", nargs="+", choices=_PARTS)
    parser.add_argument("--model")
    parser.add_argument("--precision")
    parser.add_argument("--split", default="test", help="Choose settings on validation, and report on test.")
    parser.add_argument("--sentences", type=int, default=222, help="Of each set, half of them supported.")
    parser.add_argument("--responses", type=int, default=160)
    parser.add_argument("--task", default="qa", choices=("qa", "summary", "data2txt"), help="Of the responses.")
    parser.add_argument("--pairs", type=int, default=200, help="Of ContractNLI.")
    parser.add_argument("--errors", type=Path, help="A JSON Lines file to add the wrong verdicts to.")
    flags = parser.parse_args()
    ours = Verifier.from_pretrained(flags.model, precision=flags.precision)
    cutting = Verifier(ours.model, ours.tokenizer, ours.record, long_evidence="cut")
    for part in flags.parts:
        for line in _PARTS[part](ours, cutting, flags):
            print(line, flush=True)


if __name__ == "__main__":
    raise SystemExit(report_errors(main))
