"""The package works where pip puts it, away from the checkout. Its dependencies are borrowed, to download nothing."""

import json
import shutil
import subprocess
import sys
import sysconfig
import venv
import zipfile
from functools import partial
from pathlib import Path

import pytest
from support.processes import ROOT, python

PROGRAM = """
import datasets, evaluate, sys
assert len(datasets.load_dataset("parquet", data_files="nkt://starter/train.parquet", split="train")) == 322
import nkt_hf
from nkt_hf.cli import main
assert nkt_hf.__file__.startswith(sys.prefix)
metric = evaluate.load(nkt_hf.metric_path("prf_at_k"))
assert metric.compute(predictions=[["b", "a"]], references=[["a"]], k=[2])["precision@2"] == 0.5
assert main(["datasets"]) == 0
assert main(["audit", "starter", "--out", "audit.html"]) == 0
"""
FOLDERS = ("nkt_hf", "dataset_scripts", "metrics", "examples")
OFFLINE = ("--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir")


@pytest.fixture
def clone(tmp_path):
    for folder in FOLDERS:
        shutil.copytree(ROOT / folder, tmp_path / "clone" / folder, ignore=shutil.ignore_patterns(".*", "__pycache__"))
    for name in ("LICENSE", "README.md", "pyproject.toml", "setup.cfg", ".gitignore"):
        shutil.copy(ROOT / name, tmp_path / "clone")
    author = ("-c", "user.name=test", "-c", "user.email=test@example.invalid")
    for command in (("init",), ("add", "."), (*author, "commit", "--no-gpg-sign", "-m", "Test")):
        subprocess.run(["git", *command], cwd=tmp_path / "clone", check=True, capture_output=True)
    return tmp_path / "clone"


@pytest.fixture
def install(tmp_path):
    """Install a wheel or a URL in a new environment, and give the folder of its programs."""

    def installed(requirement):
        venv.create(env := tmp_path / "env")
        (next(env.glob("lib/*/site-packages")) / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        python("-m", "pip", "install", "--ignore-installed", *OFFLINE, requirement, program=env / "bin/python")
        shutil.rmtree(tmp_path / "clone")
        return env / "bin"

    return installed


def train_and_check_the_sample(programs, model, **where):
    nkt = partial(python, program=programs / "nkt", **where)
    nkt("train", "--recipe", "starter", "--model", model, "--max_steps", 1, "--out", "model")
    done = nkt("check", "sample", "--model", "model", "--json")
    assert str(programs.parent) in done.stderr
    sentences = json.loads(done.stdout)["sentences"]
    assert {passage["file"] for sentence in sentences for passage in sentence["passages"]} == {"report.md"}


def test_a_wheel_holds_every_file_and_runs_from_another_folder(clone, install, hub, tiny_folder, tmp_path):
    sources = {
        f"nkt_hf/{path.relative_to(clone).as_posix().removeprefix('nkt_hf/')}"
        for folder in FOLDERS
        for path in (clone / folder).rglob("*.*")
    }
    python("-m", "pip", "wheel", *OFFLINE, "--wheel-dir", tmp_path, clone)
    (wheel,) = tmp_path.glob("*.whl")
    assert {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name} == sources
    adapter = {Path(name).name for name in sources if name.startswith("nkt_hf/models/verifier/")}
    assert adapter == {"adapter_config.json", "adapter_model.safetensors", "nkt_config.json", "README.md"}
    programs = install(wheel)
    python("-c", PROGRAM, program=programs / "python", cwd=tmp_path, env=hub.env)
    train_and_check_the_sample(programs, tiny_folder, cwd=tmp_path, env=hub.env)


def test_an_install_from_a_git_url_runs_from_another_folder(clone, install, hub, tiny_folder, tmp_path):
    train_and_check_the_sample(install(f"git+{clone.as_uri()}"), tiny_folder, cwd=tmp_path, env=hub.env)


def test_a_missing_extra_names_its_install_command(nkt, berts, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    (tmp_path / "report.pdf").write_bytes(b"%PDF-1.4")
    status, _, error = nkt("verify", "--claim", "It is so.", "--documents", tmp_path, "--model", berts.nli)
    assert (status, "pip install" in error, "[documents]" in error) == (1, True, True)
