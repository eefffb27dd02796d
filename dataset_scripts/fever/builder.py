"""FEVER: claims made by altering Wikipedia sentences."""

import logging
from dataclasses import dataclass
from functools import cached_property

from nkt_hf.data.catalog.builder import Edition, Files, Rows, RowsBuilder
from nkt_hf.data.catalog.conventions import WIKIPEDIA_LICENCE
from nkt_hf.data.catalog.download import Download
from nkt_hf.data.catalog.sources import LocalFile, SourceFile
from nkt_hf.errors import DataError

from .retrieval import retrieve
from .wiki import Passage, page_key, pointers, read_pages

logger = logging.getLogger(__name__)

_NEI = "NOT ENOUGH INFO"
_URL = "https://fever.ai/download/fever"
_WIKI = SourceFile(
    "wiki-pages/wiki-*.jsonl",
    Download(
        "wiki-pages.zip", f"{_URL}/wiki-pages.zip", "4b06d95da6adf7fe02d2796176c670dacccb21348da89cba4c50676ab99665f2"
    ),
)
_SMALL_URL = (
    "https://huggingface.co/datasets/copenlu/fever_gold_evidence/resolve/a6b8d891d393e97a4efac791afffb2d7de5e57c6"
)


def _claims(name: str, sha256: str) -> dict[str, SourceFile]:
    return {"claims": SourceFile.at(_URL, name, sha256), "wiki": _WIKI}


def _small(name: str, sha256: str | None = None) -> dict[str, SourceFile]:
    place = f"fever_gold_evidence/{name}"
    return {"claims": SourceFile(place, Download(place, f"{_SMALL_URL}/{name}", sha256), sha256)}


_SHARED_TASK = {
    "train": _claims("train.jsonl", "eba7e8f87076753f8494718b9a857827af7bf73e76c9e4b75420207d26e588b6"),
    "validation": _claims("shared_task_dev.jsonl", "e89865bfe1b4dd054e03dd57d7241a6fde24862905f31117cf0cd719f7c78df7"),
}
_PAPER = {
    "train": _SHARED_TASK["train"],
    "validation": _claims("paper_dev.jsonl", "41158707810008747946bf23471e82df53e77a513524b9e3ec1c2e674ef5ef8c"),
    "test": _claims("paper_test.jsonl", "fb7b0280a0adc2302bbb29bfb7af37274fa585de3171bcf908f180642d11d88e"),
}
_SMALL = {
    "train": _small("train.jsonl"),
    "validation": _small("valid.jsonl", "5da0ccc0ccf77f974611de13f8aac6f78c6bba6293912835099eb6029baa85d9"),
    "test": _small("test.jsonl"),
}
_STAND_INS = {
    "train": {"claims": SourceFile("train.evidence_text.jsonl")},
    "validation": {"claims": SourceFile("shared_task_dev.evidence_text.jsonl")},
}
_HALVED = "The shared task's dev set is halved into validation and test, as in the FEVER paper."


@dataclass
class _Claim:
    id: int
    text: str
    label: str
    evidence: list[Passage]


class Builder(RowsBuilder):
    FOLDER = "fever"
    HOMEPAGE = "https://fever.ai"
    LICENCE = WIKIPEDIA_LICENCE
    CITATION = (
        "Thorne, Vlachos, Christodoulopoulos and Mittal (NAACL 2018). "
        "FEVER: a Large-scale Dataset for Fact Extraction and VERification."
    )
    BUILDER_CONFIGS = (
        Edition("fever_sent", files=_SHARED_TASK, description="The gold sentences. Those of NEI claims are retrieved."),
        Edition("fever_para", files=_SHARED_TASK, description="The cited pages. Those of NEI claims are retrieved."),
        Edition("fever_sent.paper", files=_PAPER, description=_HALVED),
        Edition("fever_para.paper", files=_PAPER, description=_HALVED),
        Edition(
            "fever_sent.small",
            files=_SMALL,
            description=f"From copenlu/fever_gold_evidence, which needs no Wikipedia dump. {_HALVED}",
        ),
        Edition(
            "fever_sent.partial",
            files=_STAND_INS,
            description="Stand-ins that hold each claim with its gold sentences.",
            caveat="reshaped copies without page titles; verifiable claims whose evidence is missing are left out.",
        ),
    )

    def rows(self, split: str, files: Files) -> Rows:
        read = {"small": _with_titled_text, "partial": _with_text}.get(self.edition.edition or "", self._with_pointers)
        claims, pool = read(files["claims"])
        if lost := sum(claim.label != _NEI and not claim.evidence for claim in claims):
            logger.warning("%s: left out %d verifiable claims that have no evidence.", files["claims"].name, lost)
        gold = [claim.evidence for claim in claims if claim.label != _NEI and claim.evidence]
        if bare := [claim for claim in claims if claim.label == _NEI and not claim.evidence]:
            if not gold:
                raise DataError(f"{files['claims'].name} cites no page, so NEI evidence has nowhere to come from.")
            for claim, found in zip(bare, retrieve([claim.text for claim in bare], pool, gold), strict=True):
                claim.evidence = found
        for claim in claims:
            if claim.evidence:
                evidence = " ".join(map(str, claim.evidence))
                yield {"id": claim.id, "claim": claim.text, "evidence": evidence, "label": claim.label}

    @cached_property
    def _pages(self) -> dict[str, dict[int, str]]:
        """The pages that any of the splits cites, from one pass over the dump."""
        files = [self.local_files(split) for split in self.splits]
        cited = {page for split in files for claim in split["claims"].records() for page, _ in pointers(claim)}
        return read_pages(files[0]["wiki"].records(), cited)

    def _with_pointers(self, file: LocalFile) -> tuple[list[_Claim], list[Passage]]:
        """Return the claims with the text that they point to, and every passage of the pages that they cite."""
        whole = self.edition.entry == "fever_para"
        passages: dict[str, dict[int, Passage]] = {}
        claims = []
        for record in file.records():
            cited = pointers(record)
            for page, line in cited:
                if line not in (lines := self._pages.get(page, {})):
                    raise DataError(
                        f"{file.name}: claim {record['id']} cites line {line} of {page}, which the Wikipedia dump "
                        f"lacks. The whole dump is at {_URL}/wiki-pages.zip."
                    )
                if page not in passages:
                    text = " ".join(filter(None, lines.values()))
                    passages[page] = {number: Passage(page, text if whole else lines[number]) for number in lines}
            evidence = list(dict.fromkeys(passages[page][line] for page, line in cited))
            claims.append(_Claim(record["id"], record["claim"], record["label"], evidence))
        return claims, list(dict.fromkeys(p for page in passages.values() for p in page.values() if p.text))


def _with_titled_text(file: LocalFile) -> tuple[list[_Claim], list[Passage]]:
    """Read copenlu's files, in which a claim is repeated for each evidence set and NEI claims mostly have evidence."""
    claims: dict[int, _Claim] = {}
    for record in file.records():
        key = record["original_id"]
        claim = claims.setdefault(key, _Claim(key, record["claim"], record["label"], []))
        found = [Passage(page_key(page), text.strip()) for page, _, text in record["evidence"] if text.strip()]
        claim.evidence = list(dict.fromkeys(claim.evidence + found))
    return _pooled(list(claims.values()))


def _with_text(file: LocalFile) -> tuple[list[_Claim], list[Passage]]:
    claims = []
    for record in file.records():
        sentences = dict.fromkeys(filter(None, map(str.strip, record["evidence_text"])))
        claims.append(_Claim(record["id"], record["claim"], record["label"], [Passage("", text) for text in sentences]))
    return _pooled(claims)


def _pooled(claims: list[_Claim]) -> tuple[list[_Claim], list[Passage]]:
    return claims, list(dict.fromkeys(passage for claim in claims for passage in claim.evidence))
