"""The best of all the readings of some files, among which is that they only say which rows were right."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from evalcore.data.roles import Model, Roles
from evalcore.errors import AmbiguousError
from evalcore.reading.guessing.fit import Level
from evalcore.reading.guessing.proposals import (
    Hints,
    columns_named,
    free_columns,
    hinted_columns,
    propose,
    uniquely_named,
    with_models,
    with_truth,
)
from evalcore.reading.guessing.readings import Reading, leading, ranked_readings, winner
from evalcore.reading.guessing.relations import are_one_thing
from evalcore.reading.guessing.truth import beside_submission, truth_candidates
from evalcore.reading.joining import Aligned
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import Table
from evalcore.tables.vocabulary import CORRECT_WORDS
from evalcore.tasks.correctness import Correctness
from evalcore.util.messages import message
from evalcore.util.wording import listed

_MANY_CLASSES, _ROWS_TO_A_CLASS = 20, 2  # beyond both, the “classes” are open answers


def weighed(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Roles:
    """`roles` with the truth and every file's models filled in."""
    table = files[0].table
    if roles.truth:
        roles, truth = with_truth(roles, columns_named(table, roles.truth))
        return with_models(files, roles, hints, truth)
    readings = readings_of(files, roles, hints)
    has_user_chosen = roles.task or roles.models or hints != Hints()
    may_be_graded = not has_user_chosen and all(grades(file.table) for file in files)
    if may_be_graded and not any(map(_has_classes, leading(readings))):
        return as_graded(files, replace(roles, task=Correctness.task), hints)
    proposal = winner(readings, free_columns(files, 0, roles)).proposal
    if proposal.problem is not None:
        raise proposal.problem
    return proposal.roles


def readings_of(files: Sequence[Aligned], roles: Roles, hints: Hints) -> list[Reading]:
    """One for each column that could be the truth, the best first."""
    hinted = [] if roles.truth_apart else hinted_columns(files[0].table, hints)
    columns = free_columns(files, 0, roles)
    free = [column for column in columns if column not in hinted]
    if roles.truth_apart:
        candidates = beside_submission(free, free_columns(files, 1, roles), roles.missing)
    else:
        candidates = truth_candidates(free, hinted, roles.missing)
    return ranked_readings(candidates, columns, partial(propose, files, roles, hints))


def _has_classes(reading: Reading) -> bool:
    """Whether it would say more than which rows were right. If the answers are open, the file's own verdict is best."""
    proposal = reading.proposal
    if proposal.problem or proposal.fit.level < Level.ALIKE or not reading.is_sure:
        return False
    truth = proposal.truth
    is_open = not truth.is_quantity and len(truth.classes) > max(_MANY_CLASSES, len(reading.column) / _ROWS_TO_A_CLASS)
    is_open = is_open and not (truth.may_be_quantity and proposal.fit.skill > 0 and _are_numbers(proposal.answers))
    return not is_open and not (proposal.answers and truth.is_right_or_wrong(proposal.answers[0]))


def _are_numbers(columns: Sequence[Column]) -> bool:
    return all(column.sample.kind == "number" for column in columns)


def grades(table: Table) -> list[Column]:
    """The columns that say whether each row was right, such as is_correct. Right within three guesses is not that."""
    named = [column for column in table if not CORRECT_WORDS.isdisjoint(profile(column).words)]
    return [
        column
        for column in named
        if ("rank" not in profile(column).roles or "1" in profile(column).words) and profile(column).holds_flags
    ]


def _grades_of_models(table: Table) -> list[Column]:
    """Several models' verdicts share a word, as in a_correct and b_correct. Other flags may be different checks."""
    columns = grades(table)
    if len({frozenset(CORRECT_WORDS.intersection(profile(column).words)) for column in columns}) < 2:
        return columns
    first, *others = columns
    if names := [other.name for other in others if not are_one_thing(first, other)]:
        names.insert(0, first.name)
        raise AmbiguousError(
            message("{columns} could say whether each row was right. Choose one.", columns=listed(names, last="or")),
            correct=names,
        )
    return [first]


def as_graded(files: Sequence[Aligned], roles: Roles, hints: Hints) -> Roles:
    models = list(roles.models)
    for number, file in enumerate(files):
        if number not in {model.file for model in roles.models}:
            columns = columns_named(file.table, (*hints.prediction, *hints.models)) or _grades_of_models(file.table)
            models += [Model("", number, (column.name,)) for column in columns]
    if not models:
        raise AmbiguousError(message("No column clearly says whether each row was right. Choose it."), correct=())
    return replace(roles, truth=(), models=uniquely_named(models, files))
