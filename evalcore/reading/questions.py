"""All that is in doubt about some files, as one question, with the likeliest answers filled in."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evalcore.data.roles import Model, Roles
from evalcore.errors import AmbiguousError, InputError, Question

_SUGGESTED = ("task", "weight", "count", "extract", "unanswered", "split", "unit", "model_by")
_MOST_DOUBTS = 6


def with_every_doubt(first: InputError, roles: Roles, read: Callable[[Roles], object]) -> tuple[InputError, Roles]:
    """Takes each question's first choice and reads on, so that the user need answer only once.

    Returns the first question with those that follow from it, and the roles under all those choices.
    """
    questions, error = [first.question], first
    while isinstance(error, AmbiguousError) and len(questions) < _MOST_DOUBTS:
        suggested = _with_first_choice(roles, error.question)
        if suggested == roles:
            break
        roles = suggested
        try:
            read(roles)
            break
        except InputError as next_error:
            if next_error.question in questions or not isinstance(next_error, AmbiguousError):
                break
            questions.append((error := next_error).question)
    return first.asking(replace(first.question, further=tuple(questions[1:]))), roles


def _with_first_choice(roles: Roles, question: Question) -> Roles:
    choices = {name: values for name, values in question.options.items() if values}
    changes: dict[str, Any] = {name: values[0] for name, values in choices.items() if name in _SUGGESTED}
    if "truth" in choices:
        changes = {"truth": (choices["truth"][0],)}
    if "prediction" in choices and not roles.truth_apart:
        changes["models"] = (Model(prediction=(choices["prediction"][0],)),)
    if "map" in choices and "score_of" not in question.options:  # beside that option, the mapping is only an example
        pairs = (pair.rpartition("=") for pair in choices["map"])
        changes["label_map"] = (*roles.label_map, *((old, new) for old, _, new in pairs))
    return replace(roles, **changes)
