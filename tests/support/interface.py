"""Describe the names, parameters, attributes and flags that the README and the docs show.

When a release is made, its description is saved in `tests/released`, and is never changed:

    PYTHONPATH=tests python -m support.interface > tests/released/VERSION.json
"""

import contextlib
import dataclasses
import inspect
import io
import json
import re
from pathlib import Path
from pkgutil import resolve_name

from transformers import HfArgumentParser, Seq2SeqTrainingArguments

import nkt_hf
from nkt_hf.cli import COMMANDS, main

# What the docs and the examples import from a submodule.
SUBMODULE_NAMES = (
    "nkt_hf.bias.methods:METHODS",
    "nkt_hf.bias.methods:Method",
    "nkt_hf.cli:report_errors",
    "nkt_hf.training.loss_columns:LOSS_COLUMNS",
)
# The methods and functions that the docs show.
MEMBERS = {
    "AuditReport": "summary failures to_dict to_json to_html",
    "EvidenceRanker": "from_pretrained rank rank_many score save_pretrained push_to_hub",
    "PassageIndex": "from_texts from_documents load save",
    "SentenceVerdict": "to_dict",
    "TextVerdict": "to_dict",
    "Verdict": "to_dict",
    "Verifier": "from_pretrained predict stream check check_text check_texts evaluate calibrate save_pretrained "
    "push_to_hub outside_label_system",
    "WeightedTrainer": "create_model_card push_to_hub",
    "job": "start load_rows weight_rows load_model training_arguments find_checkpoint evaluate_start train "
    "evaluate_saved write_report push run",
}
# Programs read these objects and do not construct them, so their attributes count and their constructors do not.
_VERDICT = "label probabilities truncated unsure disputed passages evidence"
ATTRIBUTES = {
    "AuditReport": "",
    "Citation": "text file position label probabilities context read_together",
    "Hit": "index text score file position context",
    "NktError": "",
    "PassageIndex": "",
    "SentenceVerdict": f"{_VERDICT} text start end kind claim",
    "TextVerdict": "label supported_share sentences claims",
    "Verdict": _VERDICT,
    "job.JobRows": "train watched evaluated",
}
DATASET_ACTIONS = ("stats", "overlap", "export", "push")
STOCK_FIELDS = {field.name for field in dataclasses.fields(Seq2SeqTrainingArguments)}


def parameters(name):
    """Return the name, the kind and the default of each parameter, without the stock training arguments."""
    found = resolve_name(name)
    listed = list(inspect.signature(found).parameters.values()) if callable(found) else []
    if found is nkt_hf.WeightedTrainingArguments:
        listed = [one.replace(kind=one.KEYWORD_ONLY) for one in listed if one.name not in STOCK_FIELDS]
    return [[one.name, one.kind.name, _default(one)] for one in listed]


def _default(parameter):
    return None if parameter.default is parameter.empty else re.sub(r" at 0x\w+", "", repr(parameter.default))


def attributes(name):
    found = resolve_name(name)
    return {*dir(found), *(attribute for base in found.__mro__ for attribute in inspect.get_annotations(base))}


def options_in(help_text):
    """Return the spellings of each option in a command's help."""
    lines = [line for line in help_text.splitlines() if line.startswith("  -")]
    return [re.findall(r"(?<= )--[\w-]+", line[1:].split("   ")[0]) for line in lines]


def options(command):
    with contextlib.redirect_stdout(io.StringIO()) as text, contextlib.suppress(SystemExit):
        main([*command.split(), "--help"])
    return options_in(text.getvalue())


def documented_words():
    """Return the identifiers and flags in the code of the README and the docs, with underscores for hyphens."""
    root = Path(nkt_hf.__file__).parent.parent
    pages = "\n".join(page.read_text() for page in [root / "README.md", *root.glob("docs/*.md")])
    code = " ".join(re.findall(r"```.*?```|`[^`]*`", pages, re.DOTALL))
    return {word.lstrip("-").replace("-", "_") for word in re.findall(r"[\w-]+", code)}


def documented_parameters(name, words):
    """Keep the required and the documented parameters, and the positional ones that come before those."""
    listed = parameters(name)
    shown = [one for one in listed if one[0] in words or one[2] is None]
    last = max((listed.index(one) for one in shown if one[1] == "POSITIONAL_OR_KEYWORD"), default=0)
    return [one for at, one in enumerate(listed) if at < last or one in shown]


def documented_flags(command, words):
    """Keep the first spelling of each documented option, and its negated form."""
    stock = options_in(HfArgumentParser(Seq2SeqTrainingArguments).format_help()) if command == "train" else []
    first = {spellings[0] for spellings in options(command) if spellings not in stock}
    names = {flag: flag[2:].replace("-", "_") for flag in first}
    return sorted(flag for flag, name in names.items() if {name, name.removeprefix("no_")} & words)


def describe():
    words = documented_words()
    names = [f"nkt_hf.{name}" for name in nkt_hf.__all__ if name not in ATTRIBUTES]
    names += [f"nkt_hf.{owner}.{member}" for owner, members in MEMBERS.items() for member in members.split()]
    commands = [*COMMANDS, *(f"datasets {action}" for action in DATASET_ACTIONS)]
    return {
        "names": {name: documented_parameters(name, words) for name in [*names, *SUBMODULE_NAMES]},
        "attributes": {f"nkt_hf.{owner}": listed.split() for owner, listed in ATTRIBUTES.items()},
        "commands": {command: documented_flags(command, words) for command in commands},
    }


if __name__ == "__main__":
    sections = [
        f'"{section}": {{\n' + ",\n".join(f'  "{name}": {json.dumps(value)}' for name, value in entries.items()) + "\n}"
        for section, entries in describe().items()
    ]
    print("{" + ",\n".join(sections) + "}")
