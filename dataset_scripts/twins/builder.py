"""Model-written minimal pairs: a false claim, and a true twin that looks as risky.

Each file of `texts/` is one genre. A blank line ends a source and its claims:

    > A line of the source.
    + kind: A supported claim.
    - kind: A refuted claim, with its [[wrong words]] marked.
    ? kind: A claim that the source does not settle, with its [[unsupported words]] marked.
"""

import re
from collections.abc import Iterator
from importlib.resources import files as package_files

from datasets import Features, Value

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.schema import FEATURES, SPAN_FEATURES

_LABELS = {"+": "supports", "-": "refutes", "?": "not_enough_info"}
_CLAIM = re.compile(r"^([-+?]) (\w+): (.+)$", re.MULTILINE)
_SOURCE_LINE = re.compile(r"^> ?(.*)$", re.MULTILINE)
_MARK = re.compile(r"\[\[|\]\]")
_HELD_OUT_EVERY = 20


class Builder(RowsBuilder):
    HOMEPAGE = ""
    LICENCE = "that of nkt_hf"
    CITATION = "Written and labelled by a language model for nkt_hf."
    FEATURES = Features({**FEATURES, "spans": SPAN_FEATURES["spans"], "kind": Value("string")})
    BUILDER_CONFIGS = (
        Edition(
            "twins",
            files={"train": {}, "validation": {}},
            description="Model-written and model-labelled. `kind` is the slip that a claim makes, or seems to make.",
        ),
    )

    def inputs(self) -> list[tuple[str, str]]:
        paths = package_files(__package__).joinpath("texts").iterdir()
        return sorted((path.name.removesuffix(".txt"), path.read_text(encoding="utf-8")) for path in paths)

    def rows(self, split: str, files: Files) -> Rows:
        for genre, text in self.inputs():
            for number, block in enumerate(text.strip().split("\n\n"), 1):
                if (number % _HELD_OUT_EVERY == 0) == (split == "validation"):
                    yield from _rows_of(block, genre, f"{genre}-{number}")


def _rows_of(block: str, genre: str, key: str) -> Rows:
    shared = {"part": genre, "group": key, "evidence": "\n".join(_SOURCE_LINE.findall(block))}
    for index, (sign, kind, marked) in enumerate(_CLAIM.findall(block)):
        own = {"claim": _MARK.sub("", marked), "spans": list(_spans(marked)), "label": _LABELS[sign], "kind": kind}
        yield {"id": f"{key}-{index}", **shared, **own}


def _spans(marked: str) -> Iterator[list[int]]:
    """Every second piece between the marks is a span."""
    start = 0
    for number, piece in enumerate(_MARK.split(marked)):
        if number % 2:
            yield [start, start + len(piece)]
        start += len(piece)
