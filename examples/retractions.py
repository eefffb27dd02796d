"""Make rows whose evidence has the claim word for word, so that only the words around it give the label.

An NLI model passes any sentence that it finds in its evidence, even in a list of myths.
"""

import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from nkt_hf.documents.passages import joined_text
from nkt_hf.documents.sources import source_passages
from nkt_hf.labels import NOT_ENOUGH_INFO, REFUTES, SUPPORTS

_LABELS = {"+": SUPPORTS, "-": REFUTES, "?": NOT_ENOUGH_INFO}
_FRAME = re.compile(r"^([-+?]) (.+)$", re.MULTILINE)
# A short sentence that becomes a clause when its first letter is in lower case.
_PLAIN_SENTENCE = re.compile(r"(?:The|An?|All|Most|Some|Every|Both|You) [^.:;\"]{25,85}\.")


def framed(sentences: Sequence[str], sources: int) -> Iterator[dict[str, Any]]:
    """Yield two rows for each source. It has two sentences, each in a frame of its own, so neither speaks for both."""
    frames = _FRAME.findall(Path(__file__).with_name("frames.txt").read_text(encoding="utf-8"))
    rng = np.random.default_rng(0)
    plain = rng.permutation(sorted(set(filter(_PLAIN_SENTENCE.fullmatch, sentences)))).tolist()
    for number in range(sources):
        claims = plain[2 * number : 2 * number + 2]
        drawn = [frames[at] for at in rng.choice(len(frames), 2, replace=False)]
        drawn.sort(key=lambda frame: "|{S}" in frame[1])  # A heading goes last, or it would cover both sentences.
        signs, texts = zip(*drawn, strict=True)
        source = "\n\n".join(map(_filled, texts, claims))
        evidence = joined_text(source_passages(source))
        for claim, sign in zip(claims, signs, strict=True):
            yield {"claim": claim, "evidence": evidence, "label": _LABELS[sign]}


def _filled(frame: str, sentence: str) -> str:
    return frame.replace("|", "\n").format(S=sentence, s=sentence[0].lower() + sentence[1:-1])
