"""The README's examples run as they stand, with tiny models under the public names, and the manual's links lead on."""

import re
import shlex
from pkgutil import resolve_name

import pandas as pd
import pytest
from support.interface import MEMBERS
from support.processes import ROOT, python
from support.shipped import write_ranker

import nkt_hf
from nkt_hf.cli import COMMANDS
from nkt_hf.labels import LABELS
from nkt_hf.models import defaults

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)


@pytest.fixture
def public_models(hub, tiny_default, berts, saved, tiny_folder):
    """The environment of a process in which each public model that the manual names is a tiny one."""
    hub.add(defaults.BACKBONE, tiny_folder)
    hub.add(defaults.CROSS_ENCODER, berts.cross)
    write_ranker(tiny_default.folder.with_name("ranker"), berts.cross, defaults.CROSS_ENCODER)
    hub.add(defaults.ENCODER, berts.encoder)
    hub.add(defaults.CLASSIFIER, berts.encoder)
    hub.add("HuggingFaceTB/SmolLM2-135M-Instruct", saved("llama"))
    return tiny_default.env


def test_the_docstrings_examples_run(public_models, tmp_path):
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/harbour.txt").write_text("The new quay opened in May.")
    output = python("-m", "support.docstrings", env=public_models, cwd=tmp_path).stdout
    assert int(output.split()[-2]) > 2 * len(nkt_hf.__all__)


def test_every_public_name_has_an_example():
    methods = [f"{owner}.{name}" for owner in ("Verifier", "EvidenceRanker") for name in MEMBERS[owner].split()]
    names = [*nkt_hf.__all__, *methods, "Verifier.push_to_hub", "job"]
    assert [name for name in names if ">>> " not in resolve_name(f"nkt_hf.{name}").__doc__] == []


def test_the_readmes_examples_run(public_models, starter, tmp_path):
    rows = starter["validation"].to_pandas()
    rows.assign(label=[LABELS[label] for label in rows.label]).to_excel(tmp_path / "mine.xlsx", index=False)
    rows[["claim"]][:5].to_csv(tmp_path / "claims.csv", index=False)
    (tmp_path / "reports").mkdir()
    (tmp_path / "reports/harbour.txt").write_text("\n\n".join(rows.evidence.unique()))
    (tmp_path / "draft.md").write_text(" ".join(rows.claim[:3]))

    lines = (shlex.split(line, comments=True) for block in blocks("sh") for line in block.splitlines())
    commands = [f"assert main({words[1:]!r}) == 0" for words in lines if words[0] == "nkt"]
    program = "\n".join([*blocks("python"), "from nkt_hf.cli import main", *commands])
    assert "SELF" in python("-c", program, env=public_models, cwd=tmp_path).stdout
    assert set(pd.read_excel(tmp_path / "verdicts.xlsx").cited_file) == {"harbour.txt"}


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_each_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings]


def test_the_reference_has_every_public_name_and_command():
    text = (ROOT / "docs/reference.md").read_text()
    assert [name for name in (*nkt_hf.__all__, *(f"nkt {name}" for name in COMMANDS)) if f"`{name}" not in text] == []
