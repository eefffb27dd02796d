import json
import os
import re
import subprocess
import sys
from types import SimpleNamespace

import numpy as np
import pytest
from support.processes import ROOT

from nkt_hf import EvidenceRanker, NktError, Verifier
from nkt_hf.integrations import GroundedReward
from nkt_hf.models import defaults

QUESTION = "When did the quay open?"
SOURCES = ["The new quay opened in May.", "Ferry tickets can be refunded within 30 days."]
TRUE = "The quay opened in May."


@pytest.fixture
def reward(berts, by_words):
    """The reward, where a text is relevant if it has the word "quay"."""
    ranker = SimpleNamespace(score=lambda _, texts: np.array([20 if "quay" in text else -20 for text in texts]))
    return GroundedReward(Verifier.from_pretrained(berts.nli), ranker)


@pytest.mark.parametrize(
    ("completion", "expected"),
    [
        (TRUE, 1),
        (f"<think>Let me see. It may be June.</think>{TRUE}", 1),
        ([{"role": "assistant", "content": TRUE}], 1),
        ([{"role": "assistant", "tool_calls": []}, {"role": "tool", "content": TRUE}], 0),
        ("", 0),
        (" \n", 0),
        ("I don't know.", 0),
        ("Thanks for asking! I hope this helps.", 0),
        (QUESTION, 0),
        ("The quay opened.", 0),
        (SOURCES[1], 0),
        ("Ferry tickets can be refunded in the quay.", 0),
        (" ".join(SOURCES), 1 / 2),
        (f"{TRUE} I hope this helps.", 1 / 2),
        (f"{TRUE} In May the quay opened.", 1 / 2),
        (f"{TRUE} " * 4, 1 / 4),
        ("The quay opened in May, the quay opened in May.", 5 / 8),
        (f"{TRUE} The quay has six cranes.", 0),
        ("The quay opened in June.", -1),
    ],
)
def test_only_a_new_relevant_and_supported_fact_is_rewarded(reward, completion, expected):
    found = reward(prompts=["Any"], completions=[completion], question=[QUESTION], sources=[SOURCES])
    assert found == pytest.approx([expected], abs=1e-6)


def test_the_answer_to_a_yes_or_no_question_may_repeat_its_words(reward):
    answers = ["Yes.", "The quay is open.", "Yes, the quay is open.", "Yes. Yes.", "No.", "Is the quay open?"]
    found = reward(answers, ["Is the quay open?"] * 6, ["The quay is open."] * 6)
    assert found == pytest.approx([1, 1, 1, 0.5, -1, 0])


@pytest.mark.parametrize("name", ["question", "sources"])
@pytest.mark.parametrize("column", [None, [None]])
def test_a_missing_column_or_cell_is_named(reward, name, column):
    with pytest.raises(NktError, match=f"`{name}`"):
        reward([TRUE], **{"question": [QUESTION], "sources": [SOURCES], name: column})


def test_the_default_models_give_the_manuals_rewards(default_verifier):
    arguments = f"{defaults.CROSS_ENCODER!r}, allow_patterns=['*.json', 'vocab.txt', 'model.safetensors']"
    program = f"from huggingface_hub import snapshot_download; print(snapshot_download({arguments}))"
    env = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
    env |= json.loads(os.environ["NKT_TEST_HUB_SETTINGS"])
    fetched = subprocess.run([sys.executable, "-c", program], env=env, capture_output=True, text=True)
    if fetched.returncode:
        pytest.skip(f"needs {defaults.CROSS_ENCODER}: {fetched.stderr.splitlines()[-1]}")
    reward = GroundedReward(default_verifier, EvidenceRanker.from_pretrained(fetched.stdout.splitlines()[-1]))

    table = re.findall(r"^\| `(.+)` \| (\S+) \|$", (ROOT / "docs/integrations.md").read_text(), re.MULTILINE)
    answers, expected = zip(*table, strict=True)
    found = reward(answers, [QUESTION] * len(table), [SOURCES] * len(table))
    assert found == pytest.approx(list(map(float, expected)), abs=0.05)
