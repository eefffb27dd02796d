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
ENDPOINT_FILES = [HANDLER_NAME, REQUIREMENTS_NAME, PACKAGE_NAME]
IMPORT_LINES = f"""\
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).with_name("{PACKAGE_NAME}")))
"""
_HANDLER = f'''\
"""What Inference Endpoints runs. The package nkt_hf lies beside this file."""

{IMPORT_LINES}
from nkt_hf.serving.endpoint import EndpointHandler
'''
_PACKAGE = Path(__file__).parents[1]
# Weights cannot be loaded from a zip file. A Space has the default verifier in a folder of its own.
_NOT_NEEDED = ("dataset_scripts", "examples", "metrics", "models/verifier")


def write_endpoint_files(folder: Path) -> None:
    write_package(folder)
    write_text(folder / HANDLER_NAME, _HANDLER)


def write_package(folder: Path, extras: Collection[str] = ()) -> None:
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
    write_text(folder / REQUIREMENTS_NAME, "".join(f"{line}\n" for line in dict.fromkeys(wanted)))
