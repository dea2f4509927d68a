"""Completes what the user has said about the columns, or asks."""

from collections.abc import Sequence
from dataclasses import replace

from evalcore.data.roles import Roles
from evalcore.errors import AmbiguousError
from evalcore.reading.guessing.forecasts import is_nixtlas, with_quantiles
from evalcore.reading.guessing.proposals import Hints, columns_named
from evalcore.reading.guessing.weighing import as_graded, grades, weighed
from evalcore.reading.joining import Aligned, stem
from evalcore.tables.profile import profile
from evalcore.tables.table import Table
from evalcore.tables.vocabulary import ANSWER_FILE_WORDS, words
from evalcore.tasks.correctness import Correctness
from evalcore.tasks.regression import Regression
from evalcore.util.messages import message
from evalcore.util.wording import listed

_TRUTH_ROLES = frozenset({"truth", "label"})


def answers_file(tables: Sequence[Table], truth: Sequence[str]) -> int | None:
    """Which of several files holds only the answers; None if the first holds both answers and a model."""
    roles_by_file = [{profile(column).role for column in table} for table in tables]
    has_output = [bool(roles & {"prediction", "score"}) for roles in roles_by_file]
    has_truth = [bool(roles & _TRUTH_ROLES) for roles in roles_by_file]
    named_as_answers = [place for place, table in enumerate(tables) if ANSWER_FILE_WORDS & set(words(stem(table)))]
    without_output = [place for place in range(len(tables)) if not has_output[place]]
    for candidates in (without_output, [place for place in named_as_answers if place in without_output]):
        if len(candidates) != 1:
            continue
        place = candidates[0]
        if len(tables) == 2 or place in named_as_answers or has_truth[place]:
            return place
    if len(named_as_answers) == 1 and not any(has_truth):
        return named_as_answers[0]
    if (has_output[0] and has_truth[0]) or (truth and tables[0].get(truth[0]) is not None):
        return None
    raise AmbiguousError(
        message("Which of {files} holds the right answers? Name it.", files=listed(table.name for table in tables)),
        truth_file=(),
    )


def best_reading(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Roles:
    """`roles` with the truth and every file's models filled in. Two readings that come close are a question."""
    if roles.task == Correctness.task and not _compares_answers(files, roles, hints):
        return as_graded(files, roles, hints)
    if roles.task is None and roles.truth in ((), ("y",)) and is_nixtlas(files[0].table):
        roles = replace(roles, task=Regression.task, truth=("y",))  # even if the truth holds a few whole counts
    return with_quantiles(files, roles, hints) or weighed(files, roles, hints)


def _compares_answers(files: Sequence[Aligned], roles: Roles, hints: Hints) -> bool:
    """Whether right and wrong are to be worked out from a truth, since the model's columns do not say."""
    table = files[-1].table
    named = [files[model.file].table[name] for model in roles.models for name in model.prediction]
    columns = named or columns_named(table, (*hints.prediction, *hints.models)) or grades(table)
    if not columns:
        return bool(roles.truth) or any(profile(column).role in _TRUTH_ROLES for column in files[0].table)
    return bool(roles.truth) and not all(profile(column).holds_flags for column in columns)


def is_graded(tables: Sequence[Table], roles: Roles) -> bool:
    """Whether every file says which rows were right, and so none need hold the answers."""
    return not roles.truth and (roles.task == Correctness.task or all(map(grades, tables)))
