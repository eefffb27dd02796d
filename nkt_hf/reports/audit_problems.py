"""What an audit found wrong and what to do about it, for a reader who does not know the method."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

Findings = Mapping[str, Any]
_PHRASES_SHOWN = 3


@dataclass(frozen=True)
class Example:
    """A row's claim, a note on it, and the phrase to highlight in it."""

    claim: str
    note: str
    phrase: str = ""


@dataclass(frozen=True)
class Problem:
    title: str
    finding: str
    advice: str
    examples: list[Example] = field(default_factory=list)


def problems(findings: Findings) -> list[Problem]:
    """Return the problems in the result of `bias.audit.measure`, the most serious first."""
    kinds = _claims, _evidence, _shared, _repeats, _copying, _untested
    return [problem for kind in kinds for problem in kind(findings)]


def _leaks(classifier: Findings) -> bool:
    return "plain" in classifier and classifier["plain"]["leaks"]


def _guessed(classifier: Findings, clue: str) -> str:
    return (
        f"From {clue} alone, a simple program guessed the label {classifier['plain']['value']:.0%} of the time, "
        f"where blind guessing gets {classifier['chance']:.0%}."
    )


def _claims(findings: Findings) -> Iterator[Problem]:
    classifier, examples = findings["classifiers"]["claim"], _phrase_examples(findings)
    risk = "A model that is trained on these rows can learn to go by the wording, and not read the evidence."
    advice = "Word the claims of all labels alike. One way is to give a claim a second row, with evidence that "
    advice += "changes its label."
    if examples:
        advice = f"Add rows that have “{examples[0].phrase}” in the claim and another label. {advice}"
    if _leaks(classifier):
        finding = f"{_guessed(classifier, 'the claims')} {risk}"
        yield Problem("The claim alone gives the label away", finding, advice, examples)
    elif examples:
        finding = f"They go with one label more often than chance would explain. {risk}"
        yield Problem("Some phrases give the label away", finding, advice, examples)


def _phrase_examples(findings: Findings) -> list[Example]:
    """Return a row for each of the most telling phrases. Of "not" and "does not", only one is shown."""
    significant = [phrase for phrase in findings["phrases"] + findings["words"] if phrase["significant"]]
    examples: list[Example] = []
    for phrase in sorted(significant, key=lambda one: one["p_value"]):
        words, row = phrase["ngram"], phrase["examples"][0]
        if not any(set(words.split()) & set(shown.phrase.split()) or shown.claim == row["text"] for shown in examples):
            share = f"{phrase['p_label']:.0%} of the {phrase['count']:,.0f} uses of “{words}”"
            examples.append(
                Example(row["text"], f"Row {row['row'] + 1}. {share} are labelled {phrase['label']}.", words)
            )
    return examples[:_PHRASES_SHOWN]


def _evidence(findings: Findings) -> Iterator[Problem]:
    if _leaks(classifier := findings["classifiers"]["evidence"]):
        yield Problem(
            "The evidence alone gives the label away",
            f"{_guessed(classifier, 'the evidence')} A model can learn to answer without reading the claim.",
            "Use each piece of evidence with claims of every label. Do not leave it empty for one label only.",
        )


def _shared(findings: Findings) -> Iterator[Problem]:
    for pair in findings["shared"]:
        if pair["claim"] or pair["evidence"]:
            later, earlier = pair["split"], pair["with"]
            yield Problem(
                f"The splits {earlier} and {later} overlap",
                f"Of the {pair['rows']:,} rows of {later}, {pair['claim']:,} have their claim and "
                f"{pair['evidence']:,} their evidence in {earlier} too. A model can pass those rows from memory.",
                "Keep all rows that share a claim or evidence in one split.",
            )


def _repeats(findings: Findings) -> Iterator[Problem]:
    def examples(kind: str) -> list[Example]:
        return [
            Example(one["claim"], f"Rows {', '.join(str(row + 1) for row in one['rows'])}: {', '.join(one['labels'])}.")
            for one in findings[kind]["examples"]
        ]

    if count := findings["conflicts"]["rows"]:
        yield Problem(
            "Some rows contradict each other",
            f"{count:,} rows have the same claim and evidence as another row, but a different label.",
            "Decide which label is right, and delete the other rows.",
            examples("conflicts"),
        )
    if count := findings["duplicates"]["rows"]:
        yield Problem(
            "Some rows are repeated",
            f"A row that is repeated counts more than the others. The number of extra copies is {count:,}.",
            "Keep one copy of each.",
            examples("duplicates"),
        )


def _copying(findings: Findings) -> Iterator[Problem]:
    if _leaks(classifier := findings["overlap"]):
        yield Problem(
            "Copied words hint at the label",
            f"Some claims share more words with their evidence than others. {_guessed(classifier, 'that share')} "
            "Some of that is fair, since unrelated evidence shares few words. "
            "But a model may learn to accept any claim that copies its evidence.",
            "Add false claims that copy their evidence but for a word or two, and true claims in other words.",
        )


def _untested(findings: Findings) -> Iterator[Problem]:
    classifier = findings["classifiers"]["claim"]
    if "skipped" in classifier:
        yield Problem(
            "The claims could not be tested",
            f"No program was trained to guess the labels: {classifier['skipped']}.",
            "Add more rows, with different claims for each label, and audit again.",
        )
    elif classifier["plain"]["below_chance"]:
        yield Problem(
            "A shortcut cannot be ruled out",
            f"{_guessed(classifier, 'the claims')} So low a score means that near-copies of a claim have opposite "
            "labels, which can hide a shortcut.",
            "Add a column named group, give near-copies the same value in it, and audit again.",
        )
