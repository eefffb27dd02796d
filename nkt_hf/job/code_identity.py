"""Hash a user's functions and classes, so that a stored result is not reused after their code is edited."""

import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from types import CodeType, FunctionType, MethodType
from typing import Any

from nkt_hf.models.work_folder import key_of
from nkt_hf.training.loss_columns import LOSS_COLUMNS

_LIBRARY_FOLDERS = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))


def training_code(*classes: type) -> str | None:
    """Hash the user's part of these classes and of `LOSS_COLUMNS`. Return None if there is none.

    The hash covers bytecode, and the plain values and other user code that it refers to by name. Comments do not
    change it, and another version of Python may.
    """
    own = [code for code in (*classes, *LOSS_COLUMNS.values()) if isinstance(code, partial) or not _is_library(code)]
    return key_of(list(_parts(own, {}))) if own else None


def _is_library(code: Any) -> bool:
    module = code.__module__ or ""
    file = getattr(sys.modules.get(module), "__file__", None) or ""
    return module.partition(".")[0] in ("nkt_hf", *sys.stdlib_module_names) or file.startswith(_LIBRARY_FOLDERS)


def _parts(value: Any, seen: dict[int, Any]) -> Iterator[str]:
    if isinstance(value, str | bytes | int | float | None):
        yield repr(value)
    elif isinstance(value, set | frozenset):
        yield from sorted(part for member in value for part in _parts(member, seen))
    elif isinstance(value, type | FunctionType) and _is_library(value):
        yield value.__qualname__
    elif id(value) not in seen:
        if isinstance(value, type | FunctionType | list | dict):  # These can refer to themselves.
            seen[id(value)] = value
        yield type(value).__name__
        for member in _members(value):
            yield from _parts(member, seen)


def _members(value: Any) -> list[Any]:
    """Return what a value's behaviour depends on. Of other objects, such as a tensor, only the type counts."""
    match value:
        case list() | tuple():
            return list(value)
        case Mapping():
            return list(value.items())
        case CodeType():
            return [value.co_code, value.co_names, value.co_consts]
        case FunctionType():
            return [value.__code__, value.__defaults__, value.__kwdefaults__, *_outer_values(value)]
        case partial():
            return [value.func, value.args, value.keywords]
        case staticmethod() | classmethod() | MethodType():
            return [value.__func__]
        case property():
            return [value.fget]
        case cached_property():
            return [value.func]
        case type():
            own = {name: member for name, member in vars(value).items() if callable(member) or name[:2] != "__"}
            return [value.__bases__, own]
    return []


def _outer_values(function: FunctionType) -> Iterator[Any]:
    """Yield the globals and the enclosing variables that a function uses."""
    codes = [function.__code__]
    for code in codes:
        codes += [constant for constant in code.co_consts if isinstance(constant, CodeType)]
        yield from (function.__globals__[name] for name in code.co_names if name in function.__globals__)
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # The variable has no value yet.
            yield cell.cell_contents
