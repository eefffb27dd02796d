"""The work on a long input that needs no model. The server does it in a thread, while the model serves others."""

import math
from collections.abc import Sequence
from typing import Any

from nkt_hf.checking.texts import Plan, TextChecker
from nkt_hf.checking.verifier import Verifier
from nkt_hf.claims.statements import CLAIM, statements
from nkt_hf.documents.sources import Sources, read_sources
from nkt_hf.errors import OptionError
from nkt_hf.inference.reader import Row, characters_of
from nkt_hf.models.backbone import Prompter
from nkt_hf.progress import without_progress
from nkt_hf.retrieval.selection import SourceIndex, shortlists
from nkt_hf.text import without_surrogates

# A shorter text or row takes little time to split and index.
LONG_CHARACTERS = 2**14


def prepared_plan(
    checker: TextChecker,
    text: str,
    sources: Sources | None,
    question: str | None,
    max_rows: int,
    by_line: bool = False,
    **options: Any,
) -> Plan:
    """Do `TextChecker.plan`, and index the sources. A text with too many claims is refused before they are split."""
    if len(text) > LONG_CHARACTERS:
        count = _fewest_claims(checker.judge.prompter, text, question, by_line)
        if count > max_rows:
            raise OptionError(
                f"The text has {count:,} claims or more, and max_rows is {max_rows:,}. Check it in several parts."
            )
    read = None if sources is None else read_sources(sources)
    plan = checker.plan(text, read, question, by_line, max_rows, **options)
    cited = {query.among for query in plan.queries if query.among}
    for among in (None, *cited):
        if (index := checker.index_of(plan, among)) is not None:
            _build(index)
    return plan


def is_long(row: Row) -> bool:
    return characters_of(row) > LONG_CHARACTERS


def prepare_rows(verifier: Verifier, rows: Sequence[Row]) -> None:
    """Refuse a long row whose claim does not fit the window, or else index its evidence."""
    for number, row in enumerate(rows):
        if is_long(row):
            claim, evidence, size = row
            verifier.prompter.encode([claim], [evidence], [size], number)
            if verifier.selector.selects:
                _build(verifier.selector.index(evidence))


def _fewest_claims(prompter: Prompter, text: str, question: str | None, by_line: bool) -> int:
    """Return a lower bound: a sentence is split until each part takes at most half of the window."""
    found = statements(without_surrogates(text), without_surrogates(question or ""), by_line)
    claims = [statement.claim for statement in found if statement.kind == CLAIM]
    if not claims:
        return 0
    tokens = prompter.tokenizer(claims, add_special_tokens=False, verbose=False)["input_ids"]
    return sum(math.ceil(2 * len(own) / prompter.record.max_length) for own in tokens)


def _build(index: SourceIndex) -> None:
    """Compute what an index would compute at its first search. An encoder is a model, so it waits for its turn."""
    _ = index.rarity, index.is_short
    if index.encoder is None:
        with without_progress():
            shortlists([""], index)
