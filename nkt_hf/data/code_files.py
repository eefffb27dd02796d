"""List the source files that a module depends on. Cache keys hash them, so that an edit invalidates the cache."""

from functools import cache
from importlib import import_module
from modulefinder import ModuleFinder
from pathlib import Path

PACKAGE = "nkt_hf"


@cache
def code_files(module: str) -> list[Path]:
    """Return the file of a module, and those of the modules of this package that it imports, directly or not."""
    if not module.startswith(f"{PACKAGE}."):
        return []
    finder = ModuleFinder(path=[])
    # Add the package as already scanned. Its `__init__.py` names every public module.
    vars(finder.add_module(PACKAGE))["__path__"] = import_module(PACKAGE).__path__
    finder.import_hook(module)
    return sorted(Path(file) for found in finder.modules.values() if (file := vars(found)["__file__"]))
