"""What is pushed runs where it lands: a model on Inference Endpoints, and the demo as a Space."""

import json
import site
import zipfile

import pytest
from huggingface_hub import ModelCard, SpaceCard
from support import marking
from support.processes import ROOT, python

import nkt_hf
from nkt_hf.errors import DataError
from nkt_hf.models.hosting import write_endpoint_files
from nkt_hf.serving.endpoint import EndpointHandler

ROW = {"claim": "The quay is open.", "evidence": "The quay opened in May."}
PUSH = """
import nkt_hf
from nkt_hf.cli import main
flags = "--max_steps 1 --out runs/first --push_to_hub --hub_model_id you/first --inference_handler"
assert main(["train", "starter", "--model", "them/base", *flags.split()]) == 0
nkt_hf.Verifier.from_pretrained("runs/first").push_to_hub("you/again")
nkt_hf.EvidenceRanker.from_pretrained("them/cross").push_to_hub("you/ranker", inference_handler=True)
"""
# The service imports handler.py from the repository's folder, and gives that folder to its EndpointHandler.
LOAD = """
import importlib.util, json, sys
answers = []
for folder, bodies in json.loads(sys.argv[1]).items():
    spec = importlib.util.spec_from_file_location("handler.EndpointHandler", f"{folder}/handler.py")
    module = sys.modules["handler"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    handler = module.EndpointHandler(folder)
    for body in bodies:
        try:
            answers.append(handler({"inputs": body}))
        except ValueError as error:
            answers.append(str(error))
assert not {"nkt_hf", "transformers", "torch"} & sys.modules.keys()  # The service has other versions of them.
assert importlib.util.find_spec("needed") is None
print(json.dumps(answers))
"""


def load(bodies, folder, **env):
    done = python("-c", LOAD, json.dumps(bodies), cwd=folder, env={"PIP_NO_INDEX": "1", **env})
    return json.loads(done.stdout.splitlines()[-1])


def test_a_pushed_model_has_its_header_and_runs_as_an_endpoint(hub, berts, tmp_path):
    hub.add("them/base", berts.nli)
    hub.add("them/cross", berts.cross)
    hub.repos["models/them/base"]["README.md"] = b"---\nlicense: mit\n---\n"
    python("-c", PUSH, env=hub.env | {"PYTHONPATH": str(ROOT)}, cwd=tmp_path)
    headers = [
        ModelCard(hub.repos[f"models/you/{name}"]["README.md"].decode()).data for name in ("first", "again", "ranker")
    ]
    assert [(one.pipeline_tag, one.base_model, one.license) for one in headers] == [
        ("text-classification", "them/base", "mit"),
        ("text-classification", "them/base", "mit"),
        ("text-ranking", "them/cross", None),
    ]
    assert "handler.py" not in hub.repos["models/you/again"]
    for name in ("first", "ranker"):
        (tmp_path / name).mkdir()
        for file, content in hub.repos[f"models/you/{name}"].items():
            (tmp_path / name / file).write_bytes(content)
    required = (tmp_path / "first/nkt_hf_requirements.txt").read_text()
    assert "transformers>=" in required and "nkt" not in required and "pytest" not in required
    for_the_service = (tmp_path / "first/requirements.txt").read_text().splitlines()
    assert [line for line in for_the_service if not line.startswith("#")] == []

    text = {"text": "It opened. Why?", "sources": [ROW["evidence"]]}
    bodies = {"first": [ROW, {"rows": [ROW]}, text], "ranker": [{"claim": "quay", "passages": ["a", "b"]}]}
    one, listed, checked, ranked = load(bodies, tmp_path)
    (expected,) = nkt_hf.Verifier.from_pretrained(tmp_path / "runs/first").stream([ROW])
    assert one == listed and one["verdicts"][0]["probabilities"] == pytest.approx(expected.probabilities)
    assert ([sentence["kind"] for sentence in checked["sentences"]], len(ranked["hits"])) == (["claim", "question"], 2)


def test_a_requirement_that_the_service_lacks_is_installed_apart_from_it(berts, tmp_path):
    """The only requirement is a wheel of our own, which lends the new environment this one's libraries."""
    nkt_hf.Verifier.from_pretrained(berts.nli).save_pretrained(folder := tmp_path / "model")
    write_endpoint_files(folder)
    (folder / "nkt_hf_requirements.txt").write_text("needed>=1\n")
    with zipfile.ZipFile(tmp_path / "needed-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("needed.py", "")
        wheel.writestr("needed.pth", "\n".join(site.getsitepackages()))
        wheel.writestr("needed-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: needed\nVersion: 1\n")
        wheel.writestr("needed-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        wheel.writestr("needed-1.dist-info/RECORD", "")
    bodies = {"model": [{"text": "It is."}, ROW | {"claim": "码头 is open."}]}
    refusal, answer = load(bodies, tmp_path, PIP_FIND_LINKS=str(tmp_path))
    assert "its own sources" in refusal and len(answer["verdicts"]) == 1


def test_the_handler_takes_a_threshold_and_empty_sources(by_words, berts):
    handler, text = EndpointHandler(berts.nli), {"text": ROW["evidence"], "sources": [ROW["evidence"]]}
    requests = [
        {"inputs": text | {"model_only": True}},
        {"inputs": text | {"threshold": 0.99}},
        {"inputs": text, "parameters": {"threshold": 0.99}},
        {"inputs": text | {"sources": []}},
    ]
    assert [handler(request)["supported_share"] for request in requests] == [1, 0, 0, 0]
    with pytest.raises(DataError, match="its own sources"):
        handler({"inputs": {"text": "It is."}})


def test_the_handler_gives_spans_and_a_score(berts, monkeypatch):
    monkeypatch.setattr(nkt_hf.Verifier, "_ask", marking.ask)
    found = EndpointHandler(berts.nli)({"inputs": {"text": "The old quay opened.", "sources": "The quay opened."}})
    assert found["sentences"][0]["spans"] == [{"start": 4, "end": 7, "text": "old", "probability": 0.75}]
    assert found["score"] == 0.01


def test_the_demo_is_saved_as_a_space_that_builds(nkt, hub, berts, tmp_path):
    hub.add("you/model", berts.nli)
    flags = ("--model", "you/model", "--threshold", 0.8, "--model-only", "--max-length", 64, "--batch-size", 3)
    flags += ("--precision", "fp32", "--long-evidence", "cut", "--evidence-ranker", "you/ranker")
    flags += ("--model-label", "entailment=refutes", "--model-label", "contradiction=supports")
    assert nkt("demo", *flags, "--save-space", tmp_path / "space")[0] == 0
    assert SpaceCard.load(tmp_path / "space/README.md").data.sdk == "gradio"
    program = (
        "import app, nkt_hf; from nkt_hf.reports.pages import render; "
        "assert (app.checker.threshold, app.checker.model_only) == (0.8, True); "
        "one = app.verifier; "
        "assert (one.record.max_length, one.scorer.batch_size, one.scorer.precision) == (64, 3, 'fp32'); "
        "assert (one.selector.selects, one.selector.ranker.name) == (False, 'you/ranker'); "
        "assert one.record.label_words['refutes'] == 'entailment'; "
        "print(app.demo.analytics_enabled, 'nkt_hf.zip' in nkt_hf.__file__, '<html' in render('page.html'))"
    )
    assert python("-c", program, env=hub.env, cwd=tmp_path / "space").stdout == "False True True\n"
    assert "not empty" in nkt("demo", "--model", "you/model", "--save-space", tmp_path / "space")[2]
    for flag in ("--model", "--evidence-encoder", "--evidence-ranker"):
        assert "Push the model" in nkt("demo", flag, berts.nli, "--save-space", tmp_path / "other")[2]
