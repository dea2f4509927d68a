"""Blank cells in the columns that say how the test was set up."""

from evalcore.data.roles import NONE
from evalcore.errors import InputError, Notice
from evalcore.tables.column import Column
from evalcore.util.messages import message
from evalcore.util.wording import counted, quoted, sentences


def check_not_blank(column: Column, option: str) -> None:
    # The sample nearly always settles it, which spares a look at every row.
    if not len(column.sample.levels.values) and not len(column.levels.values):
        raise InputError(
            message("Column {column} has no values. Choose another, or none.", column=quoted(column.name)),
            **{option: [NONE]},
        )


def blank_notices(column: Column, consequence: str) -> list[Notice]:
    """`consequence` is a sentence on what becomes of such a row."""
    blanks = int((column.levels.codes < 0).sum())
    if not blanks:
        return []
    found = counted(
        "{column} is blank in {count} row.", "{column} is blank in {count} rows.", blanks, column=quoted(column.name)
    )
    return [Notice(sentences(found, consequence))]
