"""Import an optional dependency, or say which extra installs it."""

from importlib import import_module
from types import ModuleType

from nkt_hf.errors import MissingExtraError


def require(module: str, extra: str, purpose: str) -> ModuleType:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f'{purpose} needs the extra "{extra}". In your clone of nkt_hf, run: pip install ".[{extra}]"'
        ) from error
