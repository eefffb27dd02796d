"""Write the demo as a Hugging Face Space."""

import shutil
from importlib.metadata import version
from pathlib import Path

from huggingface_hub import SpaceCardData

from nkt_hf.disk import write_text
from nkt_hf.errors import OptionError
from nkt_hf.models import defaults
from nkt_hf.models.hosting import IMPORT_LINES, write_package
from nkt_hf.models.shipped import is_shipped, location

_APP = '''\
"""Check a text against its sources. The package nkt_hf lies beside this file."""

{imports}
from nkt_hf import Verifier
from nkt_hf.serving.demo import LAUNCH_OPTIONS, build_demo

MODEL = {model!r}

verifier = Verifier.from_pretrained({source}, revision={revision!r}, threshold={threshold!r})
checker = verifier.text_checker(model_only={model_only!r})
demo = build_demo(checker, MODEL)

if __name__ == "__main__":
    demo.launch(**LAUNCH_OPTIONS)
'''


def write_space(folder: Path, model: str, revision: str | None, threshold: float, model_only: bool) -> None:
    """Write `app.py`, the card, the requirements, the package and any default verifier into a new folder."""
    if Path(model).exists():
        raise OptionError(f"A Space cannot reach the folder {model}. Push the model, and name it by its Hub id.")
    if is_shipped(model) and revision:
        raise OptionError(f"{model} is part of nkt_hf and has no revisions. Leave out --revision.")
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise OptionError(f"{folder} is not empty. Name a new folder.")
    header = SpaceCardData(
        title="Check a text", sdk="gradio", sdk_version=version("gradio"), python_version="3.11", app_file="app.py"
    )
    header.models = [defaults.NLI if is_shipped(model) else model]
    write_package(folder, extras=["documents"])
    source = "MODEL"
    if is_shipped(model):
        shutil.copytree(location(model), folder / "verifier")
        source = 'Path(__file__).with_name("verifier")'
    app = _APP.format(
        imports=IMPORT_LINES, model=model, source=source, revision=revision, threshold=threshold, model_only=model_only
    )
    write_text(folder / "app.py", app)
    write_text(
        folder / "README.md", f"---\n{header.to_yaml()}\n---\n\nChecks each sentence of a text against its sources.\n"
    )
