"""A program that follows the docs of any release keeps working. Each file of `tests/released` describes one."""

import json
from pathlib import Path

import pytest
from support import interface

RELEASES = [json.loads(path.read_text()) for path in sorted(Path(__file__).parent.glob("released/*.json"))]
NAMES = [entry for release in RELEASES for entry in release["names"].items()]
ATTRIBUTES = [entry for release in RELEASES for entry in release["attributes"].items()]
COMMANDS = [entry for release in RELEASES for entry in release["commands"].items()]


@pytest.mark.parametrize(("name", "released"), NAMES, ids=[name for name, _ in NAMES])
def test_a_name_keeps_its_parameters_with_their_order_and_defaults(name, released):
    current = interface.parameters(name)
    assert [one for one in released if one not in current and not one[1].startswith("VAR_")] == []
    assert {kind for _, kind, _ in released if kind.startswith("VAR_")} <= {kind for _, kind, _ in current}
    positional = [parameter for parameter in released if parameter[1] == "POSITIONAL_OR_KEYWORD"]
    assert current[: len(positional)] == positional
    added = [parameter for parameter in current if parameter not in released]
    assert [name for name, kind, default in added if default is None and not kind.startswith("VAR_")] == []


@pytest.mark.parametrize(("name", "released"), ATTRIBUTES, ids=[name for name, _ in ATTRIBUTES])
def test_a_result_keeps_its_attributes(name, released):
    assert set(released) - interface.attributes(name) == set()


@pytest.mark.parametrize(("command", "released"), COMMANDS, ids=[command for command, _ in COMMANDS])
def test_a_command_keeps_its_flags(command, released):
    assert released
    assert set(released) - {flag for option in interface.options(command) for flag in option} == set()
