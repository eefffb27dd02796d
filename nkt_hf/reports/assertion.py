"""An assertion for a user's own tests, under any test runner."""

from functools import cache
from typing import Any

from nkt_hf.checking.results import SUPPORTS, TextVerdict
from nkt_hf.checking.verifier import Verifier
from nkt_hf.documents.sources import Sources
from nkt_hf.reports.explanations import explanation, headline, plain_line
from nkt_hf.reports.texts import summary_line


def assert_supported(
    text: str, sources: Sources | None = None, *, verifier: Verifier | None = None, **options: Any
) -> TextVerdict:
    """Raise `AssertionError`, with the flagged words and the evidence, unless the sources support every claim.

    A text that makes no claim fails too, so that an empty answer or a refusal does not pass a test.

    Args:
        text, sources, options: As in `Verifier.check_text`, whose result is returned.
        verifier: By default the default verifier, which is loaded once in a process.

    Example:
        >>> try:
        ...     nkt_hf.assert_supported("Mars has three moons.", sources=[])
        ... except AssertionError as error:
        ...     print(str(error).splitlines()[0])
        Supported: 0 of 1 claims. Not in the sources: 1.
    """
    __tracebackhide__ = True  # pytest then shows the caller's line, and not this function.
    if isinstance(text, str) and not text.strip():
        raise AssertionError("The text is empty.")
    result = (verifier or _default_verifier()).check_text(text, sources, **options)
    if not result.claims:
        raise AssertionError(f"The text makes no claim: {plain_line(text)}")
    if result.label != SUPPORTS:
        raise AssertionError(_message(result))
    return result


@cache
def _default_verifier() -> Verifier:
    return Verifier.from_pretrained()


def _message(result: TextVerdict) -> str:
    lines = [summary_line([result])]
    for sentence in result.claims:
        if sentence.label != SUPPORTS:
            details = [headline(sentence, sentence.spans), *explanation(sentence, result.unread)]
            lines += ["", plain_line(sentence.text), *(f"    {line}" for line in details)]
    return "\n".join(lines)
