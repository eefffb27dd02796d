"""The examples of docs/integrations.md, and each adapter, against the real packages: `make test-frameworks`."""

import asyncio
import json
import math
import os
import re
import runpy
import shlex
import shutil
import socket
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec
from xml.etree import ElementTree

import pytest
import yaml
from support import literal
from support.processes import ROOT

from nkt_hf import EvidenceRanker, NktError, Verifier, integrations

pytestmark = pytest.mark.skipif(not find_spec("deepeval"), reason="run by `make test-frameworks`")

NO_TELEMETRY = {
    "DEEPEVAL_DISABLE_DOTENV": "1",
    "DEEPEVAL_TELEMETRY_OPT_OUT": "1",
    "DEEPEVAL_UPDATE_WARNING_OPT_IN": "0",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "LANGCHAIN_TRACING_V2": "false",
    "LANGSMITH_TRACING": "false",
    "LANGSMITH_TRACING_V2": "false",
    "PROMPTFOO_DISABLE_REMOTE_GENERATION": "1",
    "PROMPTFOO_DISABLE_SHARING": "1",
    "PROMPTFOO_DISABLE_TELEMETRY": "1",
    "PROMPTFOO_DISABLE_UPDATE": "1",
    "RAGAS_DO_NOT_TRACK": "true",
}
# With its telemetry off, promptfoo still reports that it is off. So its process can open no connection.
NO_NODE_NETWORK = """
globalThis.fetch = async () => new Response("{}");
require("node:net").Socket.prototype.connect = function () { return this.destroy(new Error("No network.")); };
"""
QUESTION, SOURCES = "When did the quay open?", ["The new quay opened in May."]
TRUE, FALSE = "The quay opened in May.", "The quay has six cranes."
POLICY = "HuggingFaceTB/SmolLM2-135M-Instruct"


@pytest.fixture(autouse=True)
def offline(monkeypatch, tmp_path):
    """Turn telemetry off, keep the frameworks' files and logins apart from the user's, and fail on any connection."""
    attempts = []

    def refuse(*arguments, **options):
        attempts.append(arguments)
        raise OSError("The tests use no network.")

    monkeypatch.setattr(socket, "getaddrinfo", refuse)
    monkeypatch.setattr(socket.socket, "connect", refuse)
    for name, value in (NO_TELEMETRY | {"HOME": str(tmp_path)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.delenv("CONFIDENT_API_KEY", raising=False)
    monkeypatch.chdir(tmp_path)
    yield
    assert attempts == []


@pytest.fixture
def verifier(berts, by_words):
    return Verifier.from_pretrained(berts.nli)


def block(heading, language="python"):
    section = (ROOT / "docs/integrations.md").read_text().partition(f"# {heading}\n")[2]
    return re.search(rf"```{language}\n(.*?)```", section, re.DOTALL)[1]


@pytest.fixture
def example(monkeypatch, berts, by_words):
    """Run a section's block after the page's first, with tiny default models, and return its variables."""
    monkeypatch.setattr(Verifier, "default_model", berts.nli)
    monkeypatch.setattr(EvidenceRanker, "default_model", berts.cross)

    def run(heading):
        variables = {}
        exec(block("Integrations") + block(heading), variables)
        return variables

    return run


def test_the_assertion_and_the_junit_report(example, nkt, tmp_path):
    page = example("Tests and CI")
    with pytest.raises(AssertionError, match=FALSE):
        page["test_the_answer_is_supported"]()
    (tmp_path / "answer.md").write_text(page["answer"])
    (tmp_path / "report.md").write_text("\n\n".join(page["sources"]))
    assert nkt(*shlex.split(block("Tests and CI", "sh"))[1:])[0] == 3
    report = ElementTree.parse("report.xml").getroot()
    assert (report.get("tests"), report.get("failures")) == ("2", "1")


def test_ragas(example):
    page = example("RAGAS")
    assert (page["scores"], page["result"].value) == ([0.5], 0.5)
    assert FALSE in page["result"].reason

    rows = [{"response": answer, "retrieved_contexts": SOURCES} for answer in (TRUE, "", "I don't know.", FALSE)]
    scores = page["evaluate"](page["EvaluationDataset"].from_list(rows), [page["metric"]], raise_exceptions=True)
    assert scores["nkt_faithfulness"] == pytest.approx([1, math.nan, math.nan, 0], nan_ok=True)


def test_deepeval(example, verifier):
    from deepeval import assert_test
    from deepeval.test_case import LLMTestCase, RetrievedContextData

    [result] = example("DeepEval")["result"].test_results
    [metric] = result.metrics_data
    assert (result.success, metric.score, metric.threshold) == (False, 0.5, 0.9)
    assert FALSE in metric.reason

    context = [RetrievedContextData(context=SOURCES[0], source="report.md")]
    case = LLMTestCase(input=QUESTION, actual_output=f"{TRUE} {FALSE}", retrieval_context=context)
    assert_test(case, [integrations.deepeval_metric(verifier, threshold=0.5)])
    with pytest.raises(AssertionError, match=FALSE):
        assert_test(case, [integrations.deepeval_metric(verifier)])
    with pytest.raises(NktError, match="`retrieval_context` is missing"):
        integrations.deepeval_metric(verifier).measure(LLMTestCase(input=QUESTION, actual_output=TRUE))


def test_llamaindex(example):
    from llama_index.core import Response
    from llama_index.core.evaluation import BatchEvalRunner
    from llama_index.core.schema import NodeWithScore, TextNode

    page = example("LlamaIndex")
    assert (page["result"].passing, page["result"].score) == (False, 0.5)
    assert FALSE in page["result"].feedback

    nodes = [NodeWithScore(node=TextNode(text=SOURCES[0]))]
    responses = [Response(TRUE, nodes), Response(TRUE, []), Response("", nodes)]
    results = BatchEvalRunner({"nkt": page["evaluator"]}).evaluate_responses([QUESTION] * 3, responses)
    assert [result.passing for result in results["nkt"]] == [True, False, False]


def test_langchain(example):
    from langchain_core.documents import Document
    from langchain_core.messages import AIMessage

    page = example("LangChain")
    assert (page["result"]["verdict"].label, page["result"]["verdict"].supported_share) == ("not_enough_info", 0.5)

    answer = AIMessage([{"type": "text", "text": "Yes."}])
    inputs = {"input": "Is the quay open?", "context": [Document("The quay is open.")], "answer": answer}
    [claim] = page["chain"].invoke(inputs)["verdict"].claims
    assert (claim.claim, claim.label) == ("The quay is open.", "supports")
    with pytest.raises(NktError, match="dict with `answer`"):
        page["chain"].invoke({"context": SOURCES})


def test_adapters_share_a_verifier_in_turns_and_off_the_event_loop(verifier, monkeypatch):
    from deepeval.test_case import LLMTestCase

    in_use, threads = threading.Lock(), set()

    def ask_alone(self, rows):
        assert in_use.acquire(blocking=False)
        threads.add(threading.current_thread())
        time.sleep(0.01)  # Let another thread run.
        in_use.release()
        return literal.ask(self, rows)

    monkeypatch.setattr(Verifier, "_ask", ask_alone)
    ragas, evaluator = integrations.ragas_metric(verifier), integrations.llamaindex_evaluator(verifier)
    deepeval, runnable = integrations.deepeval_metric(verifier), integrations.langchain_runnable(verifier)

    async def scores(answer):
        first, second, third, fourth = await asyncio.gather(
            ragas.ascore(answer, SOURCES),
            evaluator.aevaluate(QUESTION, answer, SOURCES),
            deepeval.a_measure(LLMTestCase(input=QUESTION, actual_output=answer, retrieval_context=SOURCES)),
            runnable.ainvoke({"answer": answer, "context": SOURCES}),
        )
        assert threading.current_thread() not in threads
        return {first.value, second.score, third, fourth.supported_share}

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda answer: asyncio.run(scores(answer)), [TRUE, FALSE] * 2)) == [{1}, {0}] * 2


@pytest.mark.skipif(not shutil.which("promptfoo"), reason="needs `make promptfoo`")
def test_promptfoo(berts, tmp_path):
    config = yaml.safe_load(block("promptfoo", "yaml"))
    [assertion] = config["tests"][0]["assert"]
    tiny = f"Verifier.default_model, Verifier._ask = {berts.nli!r}, literal.ask"
    assertion["value"] = f"from nkt_hf import Verifier\nfrom support import literal\n{tiny}\n{assertion['value']}"
    (tmp_path / "promptfooconfig.yaml").write_text(yaml.safe_dump(config))
    (tmp_path / "offline.cjs").write_text(NO_NODE_NETWORK)
    env = os.environ | {
        "NODE_OPTIONS": "--require ./offline.cjs",
        "PROMPTFOO_PYTHON": sys.executable,
        "PYTHONPATH": os.pathsep.join(map(str, [ROOT / "tests", ROOT])),
    }

    done = subprocess.run(["promptfoo", "eval", "--output", "out.json"], env=env, capture_output=True, text=True)
    assert done.returncode == 100, done.stdout + done.stderr  # Its status when a test fails.
    rows = json.loads((tmp_path / "out.json").read_text())["results"]["results"]
    graded = {row["vars"]["month"]: row["gradingResult"] for row in rows}
    assert {month: (one["pass"], one["score"]) for month, one in graded.items()} == {"May": (1, 1), "June": (0, 0)}
    assert "The new quay opened in May." in graded["June"]["reason"]


def test_grpo_logs_the_reward(example, saved, tmp_path):
    shutil.copytree(saved("llama"), tmp_path / POLICY)
    log = example("A reward for GRPO")["trainer"].state.log_history
    [reward] = [entry["rewards/GroundedReward/mean"] for entry in log if "reward" in entry]
    assert -1 <= reward < 0  # A random model's words are not in the sources.


def test_the_grpo_script_changes_a_tiny_model(saved, berts, by_words, monkeypatch):
    from safetensors.torch import load_file

    flags = f"--model {saved('llama')} --verifier {berts.nli} --ranker {berts.cross} --output_dir out --use_cpu"
    flags += " --max_steps 3 --max_completion_length 2 --learning_rate 0.01 --bf16 false"
    monkeypatch.setattr(sys, "argv", ["grpo_reward.py", *flags.split()])
    runpy.run_path(str(ROOT / "examples/grpo_reward.py"))["main"]()
    before, after = load_file(saved("llama") / "model.safetensors"), load_file("out/model.safetensors")
    assert not before["lm_head.weight"].equal(after["lm_head.weight"])
