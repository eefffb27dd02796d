"""List the source files that a module depends on. Cache keys hash them, so that an edit invalidates the cache."""

import ast
from functools import cache
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path

PACKAGE = "nkt_hf"


@cache
def code_files(module: str) -> list[Path]:
    """Return the file of a module, and those of the modules of this package that it imports, directly or not."""
    found: dict[str, Path] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        path = _file_of(name)
        if path is not None and name not in found:
            found[name] = path
            pending += _imported_names(name, path)
    return [found[name] for name in sorted(found)]


def _file_of(name: str) -> Path | None:
    """Return the file of a module of this package, or None for any other name."""
    package, *parts = name.split(".")
    if package != PACKAGE or not parts:
        return None
    for root in import_module(PACKAGE).__path__:
        for path in (Path(root, *parts).with_suffix(".py"), Path(root, *parts, "__init__.py")):
            if path.is_file():
                return path
    return None


def _imported_names(module: str, path: Path) -> list[str]:
    """Return the possible module names in a file's imports: `from a import b` gives both `a` and `a.b`."""
    package = module if path.name == "__init__.py" else module.rpartition(".")[0]
    names = []
    for node in ast.walk(ast.parse(path.read_bytes())):
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            source = resolve_name("." * node.level + (node.module or ""), package)
            names += [source, *(f"{source}.{alias.name}" for alias in node.names)]
    return names
