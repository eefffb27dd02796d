"""Measure what `nkt benchmark` does not, on real data: python -m benchmarks.texts --help.

Samples are drawn by a fixed seed.
"""

import argparse
import time
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
from datasets import Dataset
from sklearn.metrics import roc_auc_score

import nkt_hf
from nkt_hf.checking.verifier import Verifier
from nkt_hf.claims.statements import CLAIM, lower_case_words, statements
from nkt_hf.cli import report_errors
from nkt_hf.data import schema
from nkt_hf.evaluation.grounding import check_examples, documents, passed, span_f1
from nkt_hf.evaluation.grounding_sets import Example, balanced, shuffled, whole_texts
from nkt_hf.stats import intervals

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


def _responses(split: str, task: str) -> list[Example]:
    rows = nkt_hf.load("ragtruth/partial", split)
    return whole_texts(rows.select(schema.rows_by_source(rows)[f"ragtruth/{task}"]))


def _shown(found: intervals.Estimate) -> str:
    return f"{100 * found.value:.1f} ({100 * found.low:.1f} to {100 * found.high:.1f})"


def _f1_of_unsupported(confusion: np.ndarray) -> np.ndarray:
    return 2 * confusion[..., 0, 0] / (confusion[..., 0, :].sum(-1) + confusion[..., 0].sum(-1))


def response_scores(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    """Sample as many responses of each label, and weight them back to the split's own shares."""
    responses = _responses(flags.split, flags.task)
    sample = balanced(responses, flags.responses)
    gold = np.array([one.is_supported for one in sample], dtype=int)
    weights = (np.bincount([one.is_supported for one in responses]) / np.bincount(gold))[gold]
    answers = check_examples(ours.text_checker(), sample)
    predicted = passed(answers)
    f1 = intervals.estimate(_f1_of_unsupported, gold, predicted, documents(sample), weights)
    caught, alarms = (1 - predicted[gold == label].mean() for label in (0, 1))
    yield f"RAGTruth {flags.task}, {len(sample)} responses, F1: {_shown(f1)}"
    yield f"  flagged: {caught:.0%} of those with a marked span, and {alarms:.0%} of the others"
    yield f"  character F1 of spans: {100 * span_f1(sample, answers, weights):.1f}"
    yield f"  AUC of the score: {100 * roc_auc_score(gold, [one['probability'] for one in answers]):.1f}"


def contract_scores(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    rows = Dataset.from_list(shuffled(list(nkt_hf.load("contractnli", flags.split)))[: flags.pairs], schema.FEATURES)
    selected, cut = (verifier.assess(rows) for verifier in (ours, cutting))
    scores = [intervals.estimate(intervals.macro_f1, one.gold, one.predicted, one.groups) for one in (selected, cut)]
    gain = intervals.paired_difference(intervals.macro_f1, cut.gold, [selected.predicted], [cut.predicted], cut.groups)
    yield f"ContractNLI, {len(rows)} pairs, macro-F1: {_shown(scores[0])}; cut {_shown(scores[1])}; gain {_shown(gain)}"


def invented_scores(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    """Put an invented sentence at a random place in clean summaries of 100 articles."""
    clean = {row.evidence: row for row in _responses(flags.split, "summary") if not row.spans}
    rng, planted = np.random.default_rng(0), []
    for number, row in enumerate(list(clean.values())[:100]):
        text, common = row.text, lower_case_words(row.evidence)
        names = [word for word in text.split() if word.isalpha() and word.istitle() and word.lower() not in common]
        invented = _INVENTED[number % len(_INVENTED)].format(max(names, key=names.count, default="It"))
        at = int(rng.choice([one.end for one in statements(text) if one.kind == CLAIM]))
        changed = f"{text[:at]} {invented}{text[at:]}"
        planted.append(replace(row, text=changed, start=at + 1, end=at + 1 + len(invented), is_supported=False))
    missed = passed(check_examples(ours.text_checker(), planted)).sum()
    yield f"Invented sentences flagged: {len(planted) - missed} of {len(planted)}"


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def speed_ratios(ours: Verifier, cutting: Verifier, flags: argparse.Namespace) -> Iterator[str]:
    """The source is real articles one after another, and the text is real summaries of them."""
    rows = list({row.evidence: row for row in _responses("test", "summary")}.values())
    words = " ".join(row.evidence for row in rows).split()
    claims = [one.claim for row in rows for one in statements(row.text) if one.claim]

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
    "responses": response_scores,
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
    parser.add_argument("--responses", type=int, default=160)
    parser.add_argument("--task", default="qa", choices=("qa", "summary", "data2txt"), help="Of the responses.")
    parser.add_argument("--pairs", type=int, default=200, help="Of ContractNLI.")
    flags = parser.parse_args()
    ours = Verifier.from_pretrained(flags.model, precision=flags.precision)
    cutting = Verifier(ours.model, ours.tokenizer, ours.record, long_evidence="cut")
    for part in flags.parts:
        for line in _PARTS[part](ours, cutting, flags):
            print(line, flush=True)


if __name__ == "__main__":
    raise SystemExit(report_errors(main))
