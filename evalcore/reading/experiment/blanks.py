"""Blank cells in the columns that say how the test was set up."""

from evalcore.data.roles import NONE
from evalcore.errors import InputError, Notice
from evalcore.tables.column import Column
from evalcore.util.wording import plural, quoted


def check_not_blank(column: Column, option: str) -> None:
    # The sample nearly always settles it, which spares a look at every row.
    if not len(column.sample.levels.values) and not len(column.levels.values):
        raise InputError(f"Column {quoted(column.name)} has no values. Choose another, or none.", **{option: [NONE]})


def blank_notices(column: Column, belongs_to: str) -> list[Notice]:
    blanks = int((column.levels.codes < 0).sum())
    if not blanks:
        return []
    return [Notice(f"{quoted(column.name)} is blank in {plural(blanks, 'row')}. Such a row belongs to {belongs_to}.")]
