"""How good is this model, really?"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from evalcore.version import __version__ as __version__

if TYPE_CHECKING:
    from evalcore.api import compare, evaluate, report
    from evalcore.errors import AmbiguousError, GateError, InputError
    from evalcore.projects import history, push
    from evalcore.results import Comparison, Evaluation
    from evalcore.tallying import tally

__all__ = [
    "AmbiguousError",
    "Comparison",
    "Evaluation",
    "GateError",
    "InputError",
    "compare",
    "evaluate",
    "history",
    "push",
    "report",
    "tally",
]


def __getattr__(name: str) -> Any:
    """Imports on first use, so that `evalcore --help` and `tally` load only what they need."""
    if name not in __all__:
        raise AttributeError(f"module 'evalcore' has no attribute {name!r}")
    modules = {"tally": "tallying", "push": "projects", "history": "projects"}
    module = "errors" if name.endswith("Error") else modules.get(name, "api")
    return getattr(import_module(f"evalcore.{module}"), name)
