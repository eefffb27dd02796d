"""Describe the names, parameters and flags that programs are written against.

When a release is made, its description is saved in `tests/released`, and is never changed:

    PYTHONPATH=tests python -m support.interface > tests/released/VERSION.json
"""

import contextlib
import dataclasses
import inspect
import io
import json
import re
from pkgutil import resolve_name

from transformers import HfArgumentParser, Seq2SeqTrainingArguments

import nkt_hf
from nkt_hf.cli import COMMANDS, main

# What the released examples import.
EXAMPLES_IMPORTS = (
    "nkt_hf.cli.report_errors",
)
# The methods and properties that docs/reference.md lists.
MEMBERS = {
    "AuditReport": "summary failures to_dict to_json to_html",
    "EvidenceRanker": "from_pretrained rank rank_many score save_pretrained",
    "PassageIndex": "from_texts from_documents load save",
    "Verdict": "disputed",
    "Verifier": "from_pretrained predict stream check evaluate calibrate save_pretrained outside_label_system",
}
DATASET_ACTIONS = ("stats", "overlap", "export", "push")
STOCK_FIELDS = {field.name for field in dataclasses.fields(Seq2SeqTrainingArguments)}


def parameters(name):
    """Return the name, the kind and the default of each parameter. Those of Transformers are its own to change."""
    found = resolve_name(name)
    if isinstance(found, property) or found is nkt_hf.NktError:
        return []
    listed = list(inspect.signature(found).parameters.values())
    if found is nkt_hf.WeightedTrainingArguments:
        listed = [parameter for parameter in listed if parameter.name not in STOCK_FIELDS]
    return [
        [parameter.name, parameter.kind.name, None if parameter.default is parameter.empty else repr(parameter.default)]
        for parameter in listed
    ]


def flags_in(help_text):
    lines = [line for line in help_text.splitlines() if line.startswith("  -")]
    return {flag for line in lines for flag in re.findall(r"(?<= )--[\w-]+", line[1:].split("   ")[0])}


def flags(command):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    return flags_in(text.getvalue())


def describe():
    names = [f"nkt_hf.{name}" for name in nkt_hf.__all__]
    names += [f"nkt_hf.{owner}.{member}" for owner, members in MEMBERS.items() for member in members.split()]
    commands = {command: flags(command) for command in [*COMMANDS, *(f"datasets {one}" for one in DATASET_ACTIONS)]}
    commands["train"] -= flags_in(HfArgumentParser(Seq2SeqTrainingArguments).format_help())
    return {
        "names": {name: parameters(name) for name in [*names, *EXAMPLES_IMPORTS]},
        "commands": {command: sorted(found) for command, found in commands.items()},
    }


if __name__ == "__main__":
    sections = [
        f'"{section}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in entries.items()) + "\n}"
        for section, entries in describe().items()
    ]
    print("{" + ",\n".join(sections) + "}")
