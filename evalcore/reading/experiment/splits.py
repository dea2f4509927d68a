"""The column that marks training, validation and test rows."""

from collections.abc import Sequence

import numpy as np

from evalcore.data.roles import NONE
from evalcore.data.split import Split
from evalcore.errors import AmbiguousError, InputError
from evalcore.tables.column import Column
from evalcore.tables.conditions import Condition
from evalcore.tables.labels import canonical
from evalcore.tables.profile import FLAGS, profile
from evalcore.tables.table import FILE, Table
from evalcore.tables.vocabulary import PART_OF_WORD, SPLIT_WORDS, words
from evalcore.util.arrays import Bools, Ints
from evalcore.util.messages import message
from evalcore.util.wording import listed, quoted
from evalcore.view.choices import PARTS, TEST, TRAIN, VALIDATION

_MOST_SPELLINGS = 12  # of three parts; a column with more values is about something else
# These bound the work on a large table.
_MOST_VALUES = 100
_MOST_COLUMNS = 500
_MOST_CHOICES = 5  # columns that are compared, and offered in a question
_FLAG_WORDS = frozenset({"is", "in", "flag", "row", "used", "for", *SPLIT_WORDS})
_OTHER_SUBJECTS = frozenset(
    {"env", "environment", "department", "dept", "team", "server", "branch"}
)  # they have dev and test

_NUMBERED_PARTS = {  # as SAS writes them
    "_partind_": {"1": TRAIN, "0": VALIDATION, "2": TEST},
    "_role_": {"1": TRAIN, "2": VALIDATION, "3": TEST},
}


def part_named(text: str) -> str | None:
    """The part that a value such as “Train”, “val_set” or “hold-out” names."""
    parts = [word.rstrip("0123456789") for word in words(text)]
    return PART_OF_WORD.get("".join(parts)) or PART_OF_WORD.get("".join(w for w in parts if w not in SPLIT_WORDS))


def part_in_name(name: str) -> str | None:
    """The one part that a file's name mentions."""
    name_words = words(name)
    long_words = [word for word in name_words if len(word) > 2 or not word.isascii()]
    parts = {PART_OF_WORD.get(word.rstrip("0123456789")) for word in long_words} - {None}
    if "eval" in name_words and len(parts) > 1:  # in test_eval.csv, eval names no part
        parts.discard(VALIDATION)
    return parts.pop() if len(parts) == 1 else None


def parts_of(column: Column) -> dict[str, str]:
    """The part for each of a column's values that names one."""
    if len(column.sample.levels.values) > _MOST_SPELLINGS:
        return {}
    if numbered := _NUMBERED_PARTS.get(column.header.casefold()):
        return {text: numbered[canonical(text)] for text in column.levels.texts if canonical(text) in numbered}
    if profile(column).holds_flags:
        marked = PART_OF_WORD.get("".join(word for word in profile(column).words if word not in _FLAG_WORDS))
        if not marked:
            return {}
        rest = TEST if marked == TRAIN else TRAIN
        marks = {text: FLAGS.get(canonical(text).casefold()) for text in column.levels.texts}
        return {text: marked if mark else rest for text, mark in marks.items() if mark is not None}
    if column.looks_numeric:
        return {}
    parts = {}
    is_named = _is_named(column)
    for text in column.levels.texts[:_MOST_VALUES]:
        part = part_named(text)
        if not part and is_named:  # its values may be the names of files
            part = part_in_name(text)
        if part:
            parts[text] = part
    return parts


def _is_named(column: Column) -> bool:
    """Whether the header suggests a split, or the column says which file each row came from."""
    header_words = profile(column).words
    return column.header in (FILE, "section") or (bool(header_words) and SPLIT_WORDS.issuperset(header_words))


def guess_split(columns: Sequence[Column]) -> str | None:
    """A column that names the parts in words is preferred to a flag such as is_test."""
    candidates = [column for column in columns[:_MOST_COLUMNS] if _is_split(column)]
    if not candidates:
        return None
    worded = [column for column in candidates if not profile(column).holds_flags]
    choices = worded[:_MOST_CHOICES]
    if len(worded) > 1 and len({tuple(_part_codes(column)) for column in choices}) > 1:
        raise AmbiguousError(
            message(
                "{columns} could each say which rows are for training and which for the test. Choose one.",
                columns=listed(c.name for c in worded),
            ),
            split=(*(column.name for column in choices), NONE),
        )
    if worded:
        return worded[0].name
    flag = max(candidates, key=lambda column: "test" in profile(column).words)
    if profile(flag).words in (["test"], ["training"], ["valid"], ["validation"]):
        raise AmbiguousError(
            message(
                "{column} may say which rows the model was trained on, or may describe the cases. Confirm it, or say "
                "that there is no split.",
                column=quoted(flag.name),
            ),
            split=(flag.name, NONE),
        )
    return flag.name


def _part_codes(column: Column) -> Ints:
    """Each sampled row's place in PARTS, or −1."""
    parts, levels = parts_of(column), column.sample.levels
    codes = [PARTS.index(parts[text]) if text in parts else -1 for text in levels.texts]
    return np.array([*codes, -1])[levels.codes]


def _is_split(column: Column) -> bool:
    header_words = profile(column).words
    if column.header.casefold() in _NUMBERED_PARTS:
        return len(set(parts_of(column).values())) > 1
    if column.is_typed_number and PART_OF_WORD.keys().isdisjoint(header_words):
        return False  # before any look at the values, so that the column can stay unread
    holds_flags = profile(column).holds_flags
    is_named = _is_named(column)
    if not is_named and not holds_flags and not all(map(part_named, column.sample.levels.texts[:_MOST_SPELLINGS])):
        return False  # without a look at every row
    part_of_value = parts_of(column)
    parts = set(part_of_value.values())
    if holds_flags:
        # Among flags, is_valid may mean that the record is sound. It then marks most rows.
        is_sound = "valid" in header_words and (_part_codes(column) == PARTS.index(VALIDATION)).mean() > 0.5
        return len(parts) > 1 and not is_sound
    if is_named:
        return TRAIN in parts or len(parts) > 1
    holds_only_parts = len(parts) > 1 and len(part_of_value) == len(column.levels.values)
    return holds_only_parts and _OTHER_SUBJECTS.isdisjoint(header_words)


def split_by(column: Column, usable: Bools) -> Split:
    """A part needs some `usable` row: test rows whose truth is withheld make none."""
    parts, conditions = parts_of(column), {}
    for part in PARTS:
        if texts := [text for text, named in parts.items() if named == part]:
            condition = Condition.one_of(column, "=", texts)
            if (condition.matches(Table("", (column,))) & usable).any():
                conditions[part] = condition
    if not conditions:
        raise InputError(
            message(
                "{column} does not say which rows are for training, validation and test. Use those words, or a 0/1 "
                "column with a name such as is_test.",
                column=quoted(column.name),
            ),
            split=(),
        )
    return Split(column.name, conditions)
