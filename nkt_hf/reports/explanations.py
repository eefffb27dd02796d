"""Why a sentence is flagged, in the plain lines that a Word comment, a JUnit report and a failed assertion share."""

import re
import textwrap
from collections.abc import Mapping, Sequence

from nkt_hf.checking.results import UNKNOWN, SentenceVerdict
from nkt_hf.reports.texts import WORDS, finding
from nkt_hf.reports.verdicts import key_passages
from nkt_hf.spans import Span

_PASSAGES = {
    "by": "Source",
    "nearest": "Nearest passage",
    "supported by": "Supported by",
    "refuted by": "Refuted by",
}
_LONGEST_UNREAD = 300
_NOT_IN_XML = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def headline(sentence: SentenceVerdict, spans: Sequence[Span]) -> str:
    """Return the finding, with the words that it is about: `Refuted: “60 days”`."""
    words = ", ".join(f"“{span.text}”" for span in spans)
    return plain_line(WORDS[finding(sentence)] + (f": {words}" if words else ""))


def explanation(sentence: SentenceVerdict, unread: Mapping[str, str]) -> list[str]:
    """Return the reason, each key passage with its place, the wrong citations, and the sources that were not read."""
    lines = [sentence.reason] if sentence.reason else []
    for role, passage in key_passages(sentence).items():
        place = ", ".join(filter(None, [passage.file, passage.position, passage.context]))
        lines.append(f"{_PASSAGES[role]}: “{passage.text}”" + (f" ({place})" if place else ""))
    lines = lines or ["No passage is about this."]
    lines += [f"Wrongly cites {name}." for name, is_right in sentence.cited_sources.items() if not is_right]
    if unread and sentence.label == UNKNOWN:
        lines.append(textwrap.shorten(f"Could not be read: {'; '.join(unread)}", _LONGEST_UNREAD))
    return list(map(plain_line, lines))


def plain_line(text: str) -> str:
    """Return text as one line that both XML and a terminal can hold."""
    return _NOT_IN_XML.sub("\N{REPLACEMENT CHARACTER}", " ".join(text.split()))
