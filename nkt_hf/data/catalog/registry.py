"""The datasets that can be loaded by name."""

import difflib
import logging
import re
from dataclasses import dataclass
from importlib import import_module
from os import PathLike
from typing import Any

from datasets import Dataset, DatasetDict, IterableDataset, IterableDatasetDict
from datasets.exceptions import DatasetGenerationError

from nkt_hf.data.catalog.builder import Edition, RowsBuilder
from nkt_hf.data.schema import caveats_in
from nkt_hf.errors import NktError, OptionError

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Entry:
    """A catalog entry. `script` is its folder in `dataset_scripts/`, and `sizes` are the published rows per split."""

    script: str
    domain: str
    claims: str
    evidence: str
    sizes: str

    def editions(self, name: str) -> dict[str | None, tuple[type[RowsBuilder], Edition]]:
        """Return the builder and the configuration of each edition. The default one is under None."""
        builders = [import_module(f"nkt_hf.dataset_scripts.{s}.builder").Builder for s in (self.script, "pan")]
        return {c.edition: (b, c) for b in builders for c in b.BUILDER_CONFIGS if c.entry == name}


CATALOG = {
    "fever_sent": Entry("fever", "Wikipedia", "artificial", "sentence", "145,449 / 19,998 / -"),
    "fever_para": Entry("fever", "Wikipedia", "artificial", "document", "145,449 / 19,998 / -"),
    "vitaminc": Entry("vitaminc", "Wikipedia", "artificial", "sentence", "370,653 / 63,054 / 55,197"),
    "foolmetwice": Entry("foolmetwice", "Wikipedia", "artificial", "sentence", "10,419 / 1,169 / 1,380"),
    "climate_fever_sent": Entry("climate_fever", "climate", "natural", "sentence", "6,140 / 1,535 / -"),
    "climate_fever_para": Entry("climate_fever", "climate", "natural", "document", "1,103 / 278 / -"),
    "scifact_sent": Entry("scifact", "science", "natural", "sentence", "868 / 321 / -"),
    "scifact_para": Entry("scifact", "science", "natural", "document", "868 / 321 / -"),
    "pubhealth": Entry("pubhealth", "health", "natural", "sentence", "8,370 / 1,050 / about 1,030"),
    "covidfact": Entry("covidfact", "forum", "natural", "sentence", "3,263 / 419 / 404"),
    "faviq": Entry("faviq", "questions", "natural", "document", "17,008 / 4,260 / -"),
    "covidfact_random": Entry("covidfact", "forum", "natural", "sentence", "3,268 / 818 / -"),
    "mnli": Entry("mnli", "inference", "artificial", "sentence", "392,702 / 9,815 / 9,832"),
    "creak": Entry("creak", "common sense", "artificial", "none", "10,176 / 1,371 / -"),
    "fever_symmetric": Entry("fever_symmetric", "Wikipedia", "artificial", "sentence", "- / 708 / 712"),
    "healthver": Entry("healthver", "health", "natural", "sentence", "10,590 / 1,917 / 1,823"),
    "averitec": Entry("averitec", "fact checks", "natural", "answers", "about 2,870 / 462 / -"),
    "wice": Entry("wice", "Wikipedia", "natural", "long source", "1,260 / 349 / 358"),
    "contractnli": Entry("contractnli", "contracts", "artificial", "long source", "7,191 / 1,037 / 2,091"),
    "ragtruth": Entry("ragtruth", "answers, summaries", "model-written", "long source", "15,090 / - / 2,700"),
    "llm_aggrefact": Entry("llm_aggrefact", "mixed", "mixed", "long source", "- / about 30,000 each"),
    "cg2c": Entry("cg2c", "documents", "model-written", "document", "2,068 / - / -"),
    "defacto": Entry("defacto", "news", "model-written", "document", "1,691 / 819 / about 1,840"),
    "infotabs": Entry("infotabs", "Wikipedia", "artificial", "record", "16,538 / 1,800 / -"),
    "tabfact": Entry("tabfact", "Wikipedia", "artificial", "table", "16,618 / 1,978 / -"),
    "begin": Entry("begin", "dialogue", "model-written", "document", "- / 1,148 / -"),
    "summedits": Entry("summedits", "summaries", "model-written", "long source", "- / 986 / 3,695"),
    "lfqa": Entry("lfqa", "answers", "model-written", "long source", "- / - / 3,857"),
    "twins": Entry("twins", "mixed", "model-written", "document", "12,212 / 619 / -"),
    "cv": Entry("cv", "mixed", "mixed", "sentence", "547,187 / - / -"),
    "el": Entry("el", "mixed", "mixed", "sentence", "4,187,128 / - / -"),
    "starter": Entry("starter", "mixed", "model-written", "sentence", "322 / 80 / -"),
}


def find_edition(name: str, edition: str | None = None) -> tuple[type[RowsBuilder], Edition]:
    """Return the builder class and configuration of `name` or `name/edition`."""
    name, _, suffix = name.partition("/")
    if name not in CATALOG:
        close = [known for known in CATALOG if known.startswith(name)] or difflib.get_close_matches(name, CATALOG)
        hint = f"Did you mean {' or '.join(close)}?" if close else f"It has {', '.join(CATALOG)}."
        raise OptionError(f"The catalog has no dataset named {name!r}. {hint}")
    editions = CATALOG[name].editions(name)
    edition = edition or suffix or None
    if edition not in editions:
        others = ", ".join(filter(None, editions)) or "none"
        raise OptionError(f"{name} has no edition {edition!r}. Its editions besides the default: {others}.")
    return editions[edition]


def make_builder(
    name: str, split: str | None = None, data_dir: str | PathLike[str] | None = None, edition: str | None = None
) -> RowsBuilder:
    """Return the `datasets` builder of one split, or of all. Nothing is downloaded or built yet."""
    builder, config = find_edition(name, edition)
    return builder(config.name, list(dict.fromkeys(re.findall(r"[^\W\d]+", str(split or "")))), data_dir)


def build(builder: RowsBuilder, split: str | None = None, streaming: bool = False, warn: bool = True) -> Any:
    """Return a builder's rows, from the cache if its code and files are unchanged. `warn` logs their caveats."""
    for line in caveats_in(builder.info) if warn else ():
        logger.warning("%s", line)
    if streaming:
        return builder.as_streaming_dataset(split=split)
    try:
        builder.download_and_prepare()
    except (DatasetGenerationError, OSError) as error:
        # `datasets` wraps a script's exception, which would hide the message that names the file.
        if isinstance(cause := error.__cause__ or error.__context__, NktError) and not isinstance(error, NktError):
            raise cause from None
        raise
    return builder.as_dataset(split=split)


def load(
    name: str,
    split: str | None = None,
    data_dir: str | PathLike[str] | None = None,
    edition: str | None = None,
    streaming: bool = False,
) -> Dataset | DatasetDict | IterableDataset | IterableDatasetDict:
    """Load a dataset of the catalog as rows.

    Args:
        name: A name that `nkt datasets` lists, optionally as `name/edition`.
        split: `train`, `validation` or `test`, or a slice such as `train[:100]`; only its files are needed. Without
            it, a dictionary of all splits.
        data_dir: A folder of files that you fetched; `NKT_DATA_DIR` by default. With one, nothing is downloaded.
        edition: Another build of the dataset, such as `pan` (the files of Pan et al.) or `partial` (stand-in files).
        streaming: Parse rows lazily, without caching them. Files are still downloaded and checked first.

    Example:
        >>> rows = nkt_hf.load("starter", split="validation")
        >>> len(rows), rows.column_names
        (80, ['id', 'claim', 'evidence', 'label', 'num_labels', 'source', 'group'])
    """
    return build(make_builder(name, split, data_dir, edition), split, streaming)


def entry_of(spec: str) -> str:
    """Return the catalog name that a spec starts with, without its edition and split."""
    return spec.partition(":")[0].partition("/")[0]
