"""Files that each carry the answers must carry the same ones."""

from collections.abc import Sequence

import numpy as np

from evalcore.data.roles import Roles
from evalcore.errors import InputError
from evalcore.reading.joining import Aligned
from evalcore.reading.labels.codebook import Codebook
from evalcore.reading.labels.label_sets import holds_lists, label_lists
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import INDEX, folded
from evalcore.util.arrays import Bools
from evalcore.util.messages import message
from evalcore.util.wording import amount, counted, joined, quoted

_EXAMPLES = 5  # in a message
_ROUNDING = 1e-6  # relative; one file may have kept its numbers as float32


def check_same_truth(files: Sequence[Aligned], number: int, roles: Roles) -> list[str]:
    """Raises if this file's copies of the truth differ from the first file's. Returns their names."""
    base, file = files[0].table, files[number]
    outputs = {name for model in roles.models if model.file == number for name in (*model.prediction, *model.scores)}
    spare = {folded(column.header): column for column in file.table if column.name not in outputs}
    truths = [base[name] for name in roles.truth]
    pairs = [(truth, spare[folded(truth.header)]) for truth in truths if folded(truth.header) in spare]
    if not pairs and len(truths) == 1:
        named = [c for c in spare.values() if profile(c).role == "truth" and not profile(c).rest]
        if named:
            pairs = [(truths[0], named[0])]
    for truth, copy in pairs:
        rows = np.flatnonzero(disagree(truth, copy))
        if len(rows):
            ids = base.get(file.keys[0][0]) if file.keys and file.keys[0][0] != INDEX else None
            examples = [_example(row, ids, truth, copy) for row in rows[:_EXAMPLES].tolist()]
            raise InputError(
                counted(
                    "{file} and {other_file} disagree on {column} in {count} row, such as {examples}. Export both from "
                    "the same test set, with an id column.",
                    "{file} and {other_file} disagree on {column} in {count} rows, such as {examples}. Export both "
                    "from the same test set, with an id column.",
                    len(rows),
                    file=base.name,
                    other_file=file.table.name,
                    column=quoted(truth.name),
                    examples=joined(examples),
                )
            )
    return [copy.name for _, copy in pairs]


def _example(row: int, ids: Column | None, truth: Column, copy: Column) -> str:
    first, second = quoted(truth.text(row)), quoted(copy.text(row))
    if ids is None:
        return message("row {row} ({first} against {second})", row=amount(row + 1), first=first, second=second)
    return message("id {id} ({first} against {second})", id=ids.text(row), first=first, second=second)


def disagree(first: Column, second: Column) -> Bools:
    """The rows on which two columns mean different things, however they spell them. A blank disagrees with nothing."""
    if first.cells.equals(second.cells):
        return np.zeros(len(first), bool)
    if first.kind == second.kind == "number":
        first_numbers, second_numbers = first.numbers(), second.numbers()
        are_close = np.isclose(first_numbers, second_numbers, rtol=0 if first.is_whole else _ROUNDING, atol=0)
        return ~are_close & ~np.isnan(first_numbers) & ~np.isnan(second_numbers)
    first_meanings, second_meanings = _meanings(first, second)
    code_of = {meaning: code for code, meaning in enumerate({*first_meanings, *second_meanings})}
    first_codes = np.array([*map(code_of.get, first_meanings), -1])[first.levels.codes]
    second_codes = np.array([*map(code_of.get, second_meanings), -1])[second.levels.codes]
    return (first_codes != second_codes) & (first_codes >= 0) & (second_codes >= 0)


def _meanings(first: Column, second: Column) -> tuple[Sequence[object], Sequence[object]]:
    """The class, or the set of labels, that each distinct text of the two columns stands for."""
    if holds_lists(first):
        return _label_sets(first), _label_sets(second)
    first_texts, second_texts = first.levels.texts, second.levels.texts
    book = Codebook.of(first_texts, second_texts, Roles(keep=(*first_texts, *second_texts)))
    return list(book.truth.values()), list(book.predicted.values())


def _label_sets(column: Column) -> list[frozenset[str] | None]:
    return [frozenset(labels) if labels else None for labels in label_lists(column)]
