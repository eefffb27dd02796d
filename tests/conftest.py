import functools
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

# Before the libraries are imported: a cold dataset cache, and no file or download that a test did not ask for.
# The folder of real data goes on under another name, to the workers that this process starts.
REAL_DATA = os.environ.setdefault("NKT_TEST_DATA_DIR", os.environ.pop("NKT_DATA_DIR", ""))
# So do the user's own Hub settings, with which the default verifier is fetched.
_HUB_SETTINGS = {name: value for name, value in os.environ.items() if name.startswith("HF_") and "TOKEN" not in name}
HUB_SETTINGS = json.loads(os.environ.setdefault("NKT_TEST_HUB_SETTINGS", json.dumps(_HUB_SETTINGS)))
_cache = tempfile.TemporaryDirectory(prefix="nkt-tests-")
os.environ.update(HF_HOME=_cache.name, HF_HUB_OFFLINE="1", HF_UPDATE_DOWNLOAD_COUNTS="0")
os.environ.update(TOKENIZERS_PARALLELISM="false", OMP_NUM_THREADS="1")
for _name in ("HF_TOKEN", "HF_DATASETS_CACHE", "HF_HUB_CACHE"):
    os.environ.pop(_name, None)

import pytest  # noqa: E402
from hypothesis import settings  # noqa: E402

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA:
        pytest.skip("needs the real dataset files in NKT_DATA_DIR")
    return Path(REAL_DATA)


@pytest.fixture(scope="session")
def default_verifier():
    """The real default model, with its base from the user's own cache. That is downloaded if it is not there."""
    from nkt_hf import Verifier
    from nkt_hf.models import defaults, shipped

    revision = json.loads((shipped.FOLDER / "verifier/adapter_config.json").read_text())["revision"]
    arguments = f"{defaults.NLI!r}, revision={revision!r}, allow_patterns=['*.json', '*.model', 'model.safetensors']"
    program = f"from huggingface_hub import snapshot_download; print(snapshot_download({arguments}))"
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")} | HUB_SETTINGS
    fetched = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True, check=False)
    if fetched.returncode:
        pytest.skip(f"needs {defaults.NLI}: {fetched.stderr.splitlines()[-1]}")
    snapshot = Path(fetched.stdout.splitlines()[-1])  # CACHE/models--OWNER--NAME/snapshots/COMMIT
    return Verifier.from_pretrained(cache_dir=snapshot.parents[2], precision="fp32")


@pytest.fixture
def tiny_default(hub, saved, tmp_path_factory):
    """Put a tiny DeBERTa on the Hub as `defaults.NLI`. In a process with this `env`, a tiny adapter is the default."""
    from support.families import make
    from support.processes import ROOT
    from support.shipped import write_adapter

    from nkt_hf.models import defaults

    site = tmp_path_factory.mktemp("site")
    hub.add(defaults.NLI, saved("deberta"))
    hub.repos[f"models/{defaults.NLI}"]["README.md"] = b"---\nlicense: mit\n---\n"
    revision = hub.sha(f"models/{defaults.NLI}")
    write_adapter(folder := site / "verifier", make("deberta")[0], defaults.NLI, revision)
    patch = f"from nkt_hf.models import shipped\nshipped.FOLDER = shipped.Path({str(site)!r})\n"
    (site / "sitecustomize.py").write_text(patch)
    path = os.pathsep.join(map(str, [site, ROOT / "tests", ROOT]))
    return SimpleNamespace(folder=folder, revision=revision, env=hub.env | {"PYTHONPATH": path})


@pytest.fixture(scope="session")
def starter():
    import nkt_hf

    return nkt_hf.load("starter")


@pytest.fixture(scope="session")
def tokenizer(starter):
    from support.tiny import make_tokenizer

    return make_tokenizer(starter["train"])


@pytest.fixture(scope="session")
def tiny_folder(tokenizer, tmp_path_factory):
    """A random Flan-style T5 with its tokenizer, saved as a plain model is."""
    from support.tiny import make_t5

    folder = tmp_path_factory.mktemp("models") / "tiny"
    make_t5(tokenizer).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder


@pytest.fixture(scope="session")
def berts(starter, tmp_path_factory):
    """Folders of random BERTs: an `nli` classifier, a `cross` encoder, a bare `encoder` and an entity tagger, `ner`."""
    from support.tiny import make_bert, make_bert_tokenizer
    from transformers import BertForTokenClassification, BertModel

    tokenizer, root = make_bert_tokenizer(starter["train"]), tmp_path_factory.mktemp("berts")
    models = {
        "nli": make_bert(tokenizer),
        "cross": make_bert(tokenizer, ["LABEL_0"]),
        "encoder": make_bert(tokenizer, kind=BertModel),
        "ner": make_bert(tokenizer, ["O", "B-MISC"], BertForTokenClassification),
    }
    for name, model in models.items():
        model.save_pretrained(root / name)
        tokenizer.save_pretrained(root / name)
    return SimpleNamespace(**{name: str(root / name) for name in models})


@pytest.fixture(scope="session")
def saved(tmp_path_factory):
    """Give the folder of a plain model of one of `support.families`."""
    from support.families import make

    @functools.cache
    def folder_of(family):
        folder = tmp_path_factory.mktemp("families") / family
        for part in make(family):
            part.save_pretrained(folder)
        return folder

    return folder_of


@pytest.fixture
def nkt(capsys):
    """Run the command in this process, and return its status, standard output and standard error."""
    from nkt_hf.cli import main

    def run(*argv):
        capsys.readouterr()
        status = main([str(word) for word in argv])
        return status, *capsys.readouterr()

    return run


@pytest.fixture
def by_words(monkeypatch):
    """Have every verifier check texts by `support.literal`."""
    from support import literal

    from nkt_hf import Verifier

    monkeypatch.setattr(Verifier, "_ask", literal.ask)


@pytest.fixture(scope="module")
def browser():
    """Headless Chromium, from the PATH."""
    import shutil

    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("chromium-browser")
    if program is None:
        pytest.skip("needs Chromium on the PATH")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]
    with sync_playwright() as playwright:
        running = playwright.chromium.launch(executable_path=program, args=quiet)
        yield running
        running.close()


@pytest.fixture
def hub(tmp_path):
    from support.hub import Hub
    from support.servers import serving

    fake = Hub(tmp_path / "hub-client")
    with serving(fake.answer) as fake.url:
        yield fake


@pytest.fixture
def upstream(tmp_path):
    """A data folder of small files in the published formats."""
    from support.upstream import write_all

    write_all(tmp_path / "data")
    return tmp_path / "data"
