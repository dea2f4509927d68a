"""Finding what a package's modules define, so that a new module needs no entry in any list."""

import importlib
import pkgutil
from types import ModuleType
from typing import TypeVar

T = TypeVar("T")


def modules_of(package: str) -> list[ModuleType]:
    """Imports them all, in the order of their names."""
    listed = pkgutil.iter_modules(importlib.import_module(package).__path__)
    return [importlib.import_module(f"{package}.{module.name}") for module in listed]


def subclasses_in(package: str, base: type[T]) -> list[type[T]]:
    return [
        member
        for module in modules_of(package)
        for member in vars(module).values()
        if isinstance(member, type) and issubclass(member, base) and member.__module__ == module.__name__
    ]
