"""The guards, which compare what code compares better than a model does.

A guard gets a claim and the passages that the model read. It returns the reason to withhold the model's verdict, or
None. A withheld verdict becomes `not_enough_info`, and keeps the model's probabilities. No guard can make a claim
supported. docs/checking.md gives each guard's measured gain.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS
from nkt_hf.retrieval.rows import Naming, is_row, named_rows
from nkt_hf.retrieval.terms import words
from nkt_hf.values import find_values, missing_values, rival

SUPPORTS, REFUTES, UNKNOWN = LABELS

# A passage about a claim's own subject has at least this share of the claim's words.
_MIN_SHARED_WORDS = 0.5
_CAPITALIZED_WORDS = re.compile(r"(?<![\w-])[^\W\da-z_][^\W\d]*(?: [^\W\da-z_][^\W\d]*)*")
_CLAUSE_BREAK = re.compile(r";|\b(?:and|but|while|whereas|than|to|from|against|versus)\b")


def wrong_value(claim: str, passages: Sequence[Passage]) -> str | None:
    """The passages must bear out each figure and date of the claim."""
    evidence = joined_text(passages)
    missing = missing_values(claim, evidence)
    if not missing:
        return None
    rivals = (rival(value, claim, evidence) for value in missing)
    found = next(filter(None, rivals), None)
    return _sentence(f"The source says {found.text}" if found else f"The source does not give {missing[0].text}")


def other_row(claim: str, passages: Sequence[Passage]) -> str | None:
    """The figures of each clause must come from one row of a table, unless the clause names several rows."""
    rows = list(filter(is_row, passages))
    prose = [passage for passage in passages if not is_row(passage)]
    for clause in _CLAUSE_BREAK.split(claim) if len(rows) > 1 else ():
        naming, named = named_rows(clause, rows)
        if naming == Naming.FULLY and len({row.cells[0] for row in named}) > 1:
            continue
        if all(missing_values(clause, joined_text([row, *prose])) for row in named):
            return "The figure is from another row of the table."
    return None


def missing_name(claim: str, passages: Sequence[Passage]) -> str | None:
    """The passages must have at least one word of each name in the claim."""
    missing = _missing_names(claim, joined_text(passages))
    return _sentence(f"The source does not mention {missing[0]}") if missing else None


def other_subject(claim: str, passages: Sequence[Passage]) -> str | None:
    """A false claim differs from its evidence in one detail. Evidence that lacks more is about something else.

    An NLI model learned from pairs that describe one scene. So it takes "Pier 7 is 359 metres long" to refute "Pier 2
    is 174 metres long".
    """
    evidence = joined_text(passages)
    rows = list(filter(is_row, passages))
    if rows and named_rows(claim, rows)[0] == Naming.FULLY:
        return None
    names = _missing_names(claim, evidence)
    own_words = words(claim) - words(" ".join([*names, *(value.text for value in find_values(claim))]))
    has_words = len(own_words & words(evidence)) >= _MIN_SHARED_WORDS * len(own_words)
    if has_words and len(names) + len(missing_values(claim, evidence)) <= 1:
        return None
    return "The nearest passage is about something else."


class Guard(NamedTuple):
    """A check, and the label that it can withhold."""

    label: str
    check: Callable[[str, Sequence[Passage]], str | None]


GUARDS = (
    Guard(SUPPORTS, wrong_value),
    Guard(SUPPORTS, other_row),
    Guard(SUPPORTS, missing_name),
    Guard(REFUTES, other_subject),
)


def guarded(verdict: Verdict, claim: str, passages: Sequence[Passage], guards: Sequence[Guard]) -> Verdict:
    """Apply the guards of a verdict's label. If a claim fails by a figure, the reason gives the source's."""
    for guard in guards:
        if guard.label == verdict.label and (reason := guard.check(claim, passages)):
            return replace(verdict, label=UNKNOWN, reason=reason)
    if guards and verdict.label != SUPPORTS and not other_subject(claim, passages):
        return replace(verdict, reason=wrong_value(claim, passages))
    return verdict


def are_rivals(claim: str, supporting: Sequence[Passage], refuting: Sequence[Passage]) -> bool:
    """Say whether refuting passages speak of the same fact as the supporting ones, and not of a similar one."""
    if other_subject(claim, refuting):
        return False
    figures = " ".join(value.text for value in find_values(claim))
    borne_out = (words(claim) - words(figures)) & words(joined_text(supporting))
    lacking = borne_out - words(joined_text(refuting))
    is_one_source = supporting[0].file == refuting[0].file
    if is_one_source and (is_row(refuting[0]) or lacking):
        return False
    return len(lacking) + len(missing_values(claim, joined_text(refuting))) <= 1


def with_threshold(verdict: Verdict, threshold: float) -> Verdict:
    """Mark a verdict as `unsure` if the model's probability is below the threshold. Such support is withheld."""
    is_unsure = max(verdict.probabilities.values()) < threshold
    if verdict.label == SUPPORTS and is_unsure:
        reason = f"The probability of support is below the threshold of {threshold:g}."
        return replace(verdict, label=UNKNOWN, unsure=True, reason=reason)
    return replace(verdict, unsure=is_unsure)


def _missing_names(claim: str, evidence: str) -> list[str]:
    """A name is a run of capitalized words. The claim's first word counts only if it starts a longer run."""
    runs = (run for run in _CAPITALIZED_WORDS.finditer(claim) if run[0][0].isupper())
    names = (run[0] for run in runs if run.start() or not run[0][1:].islower())
    dates = words(" ".join(value.text for value in find_values(claim)))
    return [name for name in names if words(name) - dates and not words(name) & words(evidence)]


def _sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."
