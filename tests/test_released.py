"""A program written against any release keeps working. Each file of `tests/released` describes one, for good."""

import json
from pathlib import Path

import pytest
from support import interface
from support.processes import python

RELEASES = [json.loads(path.read_text()) for path in sorted(Path(__file__).parent.glob("released/*.json"))]
NAMES = [entry for release in RELEASES for entry in release["names"].items()]
COMMANDS = [entry for release in RELEASES for entry in release["commands"].items()]

# The body of the examples of 0.1.0, which users have copied.
RELEASED_EXAMPLE = """
import sys
from pathlib import Path
from nkt_hf.cli import report_errors
from nkt_hf.experiments.prefinetune import run
from nkt_hf.experiments.settings import parse_job

def main():
    job = parse_job(sys.argv[1:], recipe=Path("mine.yaml"))
    results = run(job)
    print(job.settings.train_data, job.training.process_index, results.settings["steps"], list(results.after))

sys.exit(report_errors(main))
"""


@pytest.mark.parametrize(("name", "released"), NAMES, ids=[name for name, _ in NAMES])
def test_a_name_keeps_its_parameters_with_their_order_and_defaults(name, released):
    current = interface.parameters(name)
    assert [parameter for parameter in released if parameter not in current] == []
    positional = [parameter for parameter in released if parameter[1] == "POSITIONAL_OR_KEYWORD"]
    assert current[: len(positional)] == positional
    added = [parameter for parameter in current if parameter not in released]
    assert [name for name, kind, default in added if default is None and not kind.startswith("VAR_")] == []


@pytest.mark.parametrize(("command", "released"), COMMANDS, ids=[command for command, _ in COMMANDS])
def test_a_command_keeps_its_flags(command, released):
    assert released
    assert set(released) - interface.flags(command) == set()


def test_a_copy_of_a_released_example_runs(tiny_folder, tmp_path):
    (tmp_path / "mine.yaml").write_text("train_data: [starter]\neval_data: [starter]\nmax_steps: 2\n")
    *table, last = python("-c", RELEASED_EXAMPLE, "--model", tiny_folder, cwd=tmp_path).stdout.splitlines()
    assert table[-1].startswith("Saved to runs/nkt.")
    assert last == "['starter'] 0 2 ['starter']"
