"""Write the demo as a Hugging Face Space."""

import shutil
from collections.abc import Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

from huggingface_hub import SpaceCardData

from nkt_hf.disk import write_text
from nkt_hf.errors import OptionError
from nkt_hf.models import defaults
from nkt_hf.models.hosting import PACKAGE_NAME, REQUIREMENTS_NAME, write_package
from nkt_hf.models.shipped import is_shipped, location

_APP = '''\
"""Check a text against its sources. The package nkt_hf lies beside this file."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name({package!r})))

from nkt_hf import Verifier
from nkt_hf.serving.demo import LAUNCH_OPTIONS, build_demo

MODEL = {model!r}
OPTIONS = {options!r}

verifier = Verifier.from_pretrained({source}, **OPTIONS)
checker = verifier.text_checker(model_only={model_only!r})
demo = build_demo(checker, MODEL)

if __name__ == "__main__":
    demo.launch(**LAUNCH_OPTIONS)
'''


def write_space(folder: Path, model: str, options: Mapping[str, Any], model_only: bool) -> None:
    """Write `app.py`, the card, the requirements, the package and any default verifier into a new folder.

    `options` are those of `Verifier.from_pretrained`.
    """
    for name in (model, options.get("evidence_encoder"), options.get("evidence_ranker")):
        if name and Path(name).exists():
            raise OptionError(f"A Space cannot reach the folder {name}. Push the model, and name it by its Hub id.")
    if options.get("evidence_ranker") == defaults.RANKER:
        raise OptionError(f"A Space does not get {defaults.RANKER}. Push it, and name it by its Hub id.")
    if is_shipped(model) and options.get("revision"):
        raise OptionError(f"{model} is part of nkt_hf and has no revisions. Leave out --revision.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise OptionError(f"{folder} is not empty. Name a new folder.")
    header = SpaceCardData(
        title="Check a text", sdk="gradio", sdk_version=version("gradio"), python_version="3.11", app_file="app.py"
    )
    header.models = [defaults.NLI if is_shipped(model) else model]
    write_package(folder, REQUIREMENTS_NAME, extras=["documents"])
    source = "MODEL"
    if is_shipped(model):
        shutil.copytree(location(model), folder / "verifier")
        source = 'Path(__file__).with_name("verifier")'
    app = _APP.format(package=PACKAGE_NAME, model=model, source=source, options=dict(options), model_only=model_only)
    write_text(folder / "app.py", app)
    write_text(
        folder / "README.md", f"---\n{header.to_yaml()}\n---\n\nChecks each sentence of a text against its sources.\n"
    )
