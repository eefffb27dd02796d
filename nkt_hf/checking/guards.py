"""The guards, which compare what code compares better than a model does.

A guard gets a claim and the passages that the model read. It returns the reason to withhold the model's support, or
None. A withheld verdict becomes `not_enough_info`, and keeps the model's probabilities. No guard can make a claim
supported. docs/checking.md gives each guard's measured gain.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from nkt_hf.documents.passages import Passage, joined_text
from nkt_hf.inference.verdicts import Verdict
from nkt_hf.labels import LABELS
from nkt_hf.retrieval.rows import Naming, is_row, named_rows
from nkt_hf.retrieval.terms import plain_words, shared, words
from nkt_hf.values import missing_values, rival

SUPPORTS, REFUTES, UNKNOWN = LABELS
Guard = Callable[[str, Sequence[Passage]], str | None]
BELOW_THRESHOLD = "The probability of support is below the threshold."

# A passage about a claim's own subject has at least this share of the claim's words.
_MIN_SHARED_WORDS = 0.5
_CAPITALIZED_WORDS = re.compile(r"(?<![\w-])[^\W\da-z_]\w*(?: [^\W\da-z_]\w*)*")
_SENTENCE_START = re.compile(r"(?:^|[.:!?] )\W*$")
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
    """Each clause must take its cells from one row of a table, unless it names several rows."""
    rows = list(filter(is_row, passages))
    prose = [passage for passage in passages if not is_row(passage)]
    for clause in _CLAUSE_BREAK.split(claim) if len(rows) > 1 else ():
        naming, named = named_rows(clause, rows)
        if naming == Naming.FULLY and len({row.cells[0] for row in named}) > 1:
            continue
        cells = (words(cell) for row in rows for cell in row.cells[1:])
        stated = frozenset().union(*(cell for cell in cells if cell <= words(clause)))
        texts = (joined_text([row, *prose]) for row in named)
        if all(missing_values(clause, text) or stated - words(text) for text in texts):
            return "The value is from another row of the table."
    return None


GUARDS: tuple[Guard, ...] = (wrong_value, other_row)


def guarded(verdict: Verdict, claim: str, passages: Sequence[Passage], guards: Sequence[Guard]) -> Verdict:
    """Withhold support that fails a guard. If the model fails a claim with a wrong figure, give the source's."""
    if verdict.label == SUPPORTS:
        reason = next(filter(None, (guard(claim, passages) for guard in guards)), None)
        return replace(verdict, label=UNKNOWN, reason=reason) if reason else verdict
    if guards and wrong_value(claim, passages) and (nearest := _on_subject(claim, passages)):
        return replace(verdict, reason=wrong_value(claim, nearest))
    return verdict


def with_threshold(verdict: Verdict, threshold: float) -> Verdict:
    """Mark a verdict as `unsure` if the model's probability is below the threshold. Such support is withheld."""
    is_unsure = max(verdict.probabilities.values()) < threshold
    if verdict.label == SUPPORTS and is_unsure:
        return replace(verdict, label=UNKNOWN, unsure=True, reason=BELOW_THRESHOLD)
    return replace(verdict, unsure=is_unsure)


def _on_subject(claim: str, passages: Sequence[Passage]) -> Sequence[Passage]:
    """Return the passage or the two neighbours that best match the claim, of those that are about its subject."""
    groups = [passages[at : at + size] for size in (1, 2) for at in range(len(passages))]
    found = [group for group in groups if _is_on_subject(claim, group)]
    return max(found, key=lambda group: shared(claim, joined_text(group)), default=())


def _is_on_subject(claim: str, passages: Sequence[Passage]) -> bool:
    """Say whether passages have half of the claim's words, and lack at most one of its names and values."""
    rows = list(filter(is_row, passages))
    if rows and named_rows(claim, rows)[0] == Naming.FULLY:
        return True
    evidence = joined_text(passages)
    names, values = missing_names(claim, evidence), missing_values(claim, evidence)
    if rows and (names or any(value.label or isinstance(value.reading, str) for value in values)):
        return False  # The claim names another row.
    own_words = plain_words(claim) - words(" ".join(names))
    has_words = len(own_words & words(evidence)) >= _MIN_SHARED_WORDS * len(own_words)
    return has_words and len(names) + len(values) <= 1


def missing_names(claim: str, evidence: str) -> list[str]:
    """A name is a run of capitalized words. One word that opens a sentence is none, and nor is an abbreviation."""
    runs = (run for run in _CAPITALIZED_WORDS.finditer(claim) if run[0][0].isupper() and not run[0].isupper())
    names = (run[0] for run in runs if " " in run[0] or not _SENTENCE_START.search(claim, 0, run.start()))
    return [name for name in names if words(name) & plain_words(claim) and not words(name) & words(evidence)]


def _sentence(text: str) -> str:
    return text if text.endswith(".") else f"{text}."
