"""Read a YAML recipe, given its path or the name of one that ships with the package."""

from importlib.resources import files
from os import PathLike
from pathlib import Path
from typing import Any, Literal

import yaml

from nkt_hf.errors import OptionError

# The folders of `examples/` that hold the recipes of training jobs, and those of transfer studies.
Kind = Literal["recipes", "studies"]


def recipe_names(kind: Kind) -> list[str]:
    return sorted(path.stem for path in _folder(kind).glob("*.yaml"))


def read_recipe(recipe: str | PathLike[str], kind: Kind) -> list[dict[str, Any]]:
    """Return the settings of each document in a recipe. Documents are separated by `---`."""
    path = Path(recipe)
    if not path.exists() or path.is_dir():
        name = str(recipe).removesuffix(".yaml")
        if name not in recipe_names(kind):
            raise OptionError(
                f"Cannot read the recipe {recipe}: it is no file, and none of {', '.join(recipe_names(kind))}."
            )
        path = _folder(kind) / f"{name}.yaml"
    try:
        documents = [document for document in yaml.safe_load_all(path.read_bytes()) if document is not None]
    except (OSError, yaml.YAMLError) as error:
        raise OptionError(f"Cannot read the recipe {path}: {error}") from error
    if not documents or not all(isinstance(document, dict) for document in documents):
        raise OptionError(f"{path} must hold settings, one to a line, as in `name: value`.")
    return documents


def _folder(kind: Kind) -> Path:
    return Path(str(files("nkt_hf.examples"))) / kind
