"""What is not needed is not loaded, and what is loaded is loaded once."""

import sentence_transformers
from support.processes import python

from nkt_hf import Verifier


def test_the_verifier_imports_no_reader_of_files():
    unneeded = {"openpyxl", "bs4", "bm25s", "sklearn", "peft", "sentence_transformers"}
    script = f"import sys; from nkt_hf import Verifier; sys.exit(', '.join({unneeded} & set(sys.modules)) or 0)"
    python("-c", script)


def test_check_loads_its_encoder_once(berts, tmp_path, monkeypatch):
    loaded, load = [], sentence_transformers.SentenceTransformer
    monkeypatch.setattr(
        sentence_transformers, "SentenceTransformer", lambda name, **more: loaded.append(name) or load(name, **more)
    )
    (tmp_path / "notes.txt").write_text("The quay opened in May.")
    verifier = Verifier.from_pretrained(berts.nli)
    for _ in range(2):
        verifier.check("The quay is open.", tmp_path, encoder=berts.encoder)
    assert len(loaded) == 1
