"""A clear error for a mistyped keyword."""

import difflib
import inspect
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

P = ParamSpec("P")
T = TypeVar("T")


def suggests_keywords(function: Callable[P, T]) -> Callable[P, T]:
    keywords = list(inspect.signature(function).parameters)

    @wraps(function)
    def checked(*args: P.args, **kwargs: P.kwargs) -> T:
        for name in kwargs.keys() - keywords:
            hint = "".join(f" Did you mean {near!r}?" for near in difflib.get_close_matches(name, keywords, 1))
            raise TypeError(f"{function.__name__}() has no keyword {name!r}.{hint}")
        return function(*args, **kwargs)

    return checked
