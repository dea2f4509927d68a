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
from evalcore.util.wording import joined, plural, quoted


def check_same_truth(files: Sequence[Aligned], number: int, roles: Roles) -> list[str]:
    """Returns the names of this file's copies of the truth."""
    base, file = files[0].table, files[number]
    outputs = {name for model in roles.models if model.file == number for name in (*model.prediction, *model.scores)}
    spare = {folded(column.header): column for column in file.table if column.name not in outputs}
    pairs = [(base[name], spare[key]) for name in roles.truth if (key := folded(base[name].header)) in spare]
    if not pairs and len(roles.truth) == 1:
        named = [c for c in spare.values() if profile(c).role == "truth" and not profile(c).rest]
        pairs = [(base[roles.truth[0]], column) for column in named[:1]]
    for ours, theirs in pairs:
        if len(indices := np.flatnonzero(disagree(ours, theirs))):
            ids = base.get(file.keys[0][0]) if file.keys and file.keys[0][0] != INDEX else None
            shown = [
                f"{f'row {row + 1:,}' if ids is None else f'id {ids.text(row)}'} "
                f"({quoted(ours.text(row))} against {quoted(theirs.text(row))})"
                for row in indices[:5].tolist()
            ]
            raise InputError(
                f"{base.name} and {file.table.name} disagree on {quoted(ours.name)} in {plural(len(indices), 'row')}, "
                f"such as {joined(shown)}. Export both from the same test set, with an id column."
            )
    return [theirs.name for _, theirs in pairs]


def disagree(ours: Column, theirs: Column) -> Bools:
    if ours.cells.equals(theirs.cells):
        return np.zeros(len(ours), bool)
    if ours.kind == theirs.kind == "number":
        a, b = ours.numbers(), theirs.numbers()
        return ~np.isclose(a, b, rtol=0 if ours.is_whole else 1e-6, atol=0) & ~np.isnan(a) & ~np.isnan(b)
    meanings: list[list[object]]
    if holds_lists(ours):
        meanings = [[(labels and frozenset(labels)) or None for labels in label_lists(c)] for c in (ours, theirs)]
    else:
        book = Codebook.of(
            ours.levels.texts, theirs.levels.texts, Roles(keep=(*ours.levels.texts, *theirs.levels.texts))
        )
        meanings = [list(book.truth.values()), list(book.predicted.values())]
    code = {label: place for place, label in enumerate({*meanings[0], *meanings[1]})}
    a, b = (
        np.array([*map(code.get, side), -1])[c.levels.codes] for side, c in zip(meanings, (ours, theirs), strict=True)
    )
    return (a != b) & (a >= 0) & (b >= 0)
