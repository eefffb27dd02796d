"""The files by which Inference Endpoints and Spaces run this package.

They include this package as an importable zip file, so the host runs the same code without installing it from an index.
"""

import zipfile
from collections.abc import Collection
from importlib.metadata import requires
from pathlib import Path

from packaging.requirements import Requirement

from nkt_hf.disk import replacing, write_text

PACKAGE_NAME, REQUIREMENTS_NAME, HANDLER_NAME = "nkt_hf.zip", "requirements.txt", "handler.py"
_OWN_REQUIREMENTS_NAME = "nkt_hf_requirements.txt"
ENDPOINT_FILES = [HANDLER_NAME, REQUIREMENTS_NAME, _OWN_REQUIREMENTS_NAME, PACKAGE_NAME]
# Inference Endpoints installs requirements.txt over the libraries of its own server, which ours would break.
_NO_REQUIREMENTS = f"# Keep this empty. {HANDLER_NAME} installs {_OWN_REQUIREMENTS_NAME} in its own environment.\n"
_PACKAGE = Path(__file__).parents[1]
# Weights cannot be loaded from a zip file. A Space has the default verifier in a folder of its own.
_NOT_NEEDED = ("dataset_scripts", "examples", "metrics", "models/ranker", "models/verifier")


def write_endpoint_files(folder: Path) -> None:
    write_package(folder, _OWN_REQUIREMENTS_NAME)
    write_text(folder / REQUIREMENTS_NAME, _NO_REQUIREMENTS)
    write_text(folder / HANDLER_NAME, (_PACKAGE / "serving" / HANDLER_NAME).read_text(encoding="utf-8"))


def write_package(folder: Path, requirements_name: str, extras: Collection[str] = ()) -> None:
    """Write the package, and the requirements of it and of these extras."""
    with replacing(folder / PACKAGE_NAME) as scratch, zipfile.ZipFile(scratch, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(_PACKAGE.rglob("*")):
            inner = path.relative_to(_PACKAGE)
            if path.is_file() and path.suffix != ".pyc" and not any(map(inner.is_relative_to, _NOT_NEEDED)):
                archive.writestr(f"nkt_hf/{inner.as_posix()}", path.read_bytes())
    wanted = (
        f"{one.name}{one.specifier}"
        for one in map(Requirement, requires("nkt_hf") or ())
        if one.marker is None or any(one.marker.evaluate({"extra": extra}) for extra in extras)
    )
    write_text(folder / requirements_name, "".join(f"{line}\n" for line in dict.fromkeys(wanted)))
