"""The column that marks training, validation and test rows."""

from collections.abc import Sequence

import numpy as np

from evalcore.data.roles import NONE
from evalcore.data.split import PARTS, TEST, TRAIN, VALIDATION, Split
from evalcore.errors import AmbiguousError, InputError
from evalcore.tables.column import Column
from evalcore.tables.conditions import Condition
from evalcore.tables.labels import canonical
from evalcore.tables.profile import FLAGS, profile
from evalcore.tables.table import FILE, Table
from evalcore.tables.vocabulary import PART_OF_WORD, SPLIT_WORDS, words
from evalcore.util.arrays import Bools, Ints
from evalcore.util.wording import listed, quoted

_MOST_SPELLINGS = 12
_FLAG_WORDS = frozenset({"is", "in", "flag", "row", "used", "for", *SPLIT_WORDS})
_OTHER_SUBJECTS = frozenset({"env", "environment", "department", "team", "server", "branch"})  # they have dev and test


def part_named(text: str) -> str | None:
    """The part that a value such as “Train”, “val_set” or “hold-out” names."""
    parts = [word.rstrip("0123456789") for word in words(text)]
    return PART_OF_WORD.get("".join(parts)) or PART_OF_WORD.get("".join(w for w in parts if w not in SPLIT_WORDS))


def part_in_name(name: str) -> str | None:
    """The one part that a file's name mentions."""
    found = {PART_OF_WORD.get(word.rstrip("0123456789")) for word in words(name) if len(word) > 2 or not word.isascii()}
    found = (found - {None, VALIDATION} if "eval" in words(name) else None) or found - {None}
    return found.pop() if len(found) == 1 else None


def parts_of(column: Column) -> dict[str, str]:
    """The part for each of a column's values that names one."""
    if len(column.sample.levels.values) > _MOST_SPELLINGS:
        return {}
    if profile(column).holds_flags:
        marked = PART_OF_WORD.get("".join(word for word in profile(column).words if word not in _FLAG_WORDS))
        if not marked:
            return {}
        rest = TEST if marked == TRAIN else TRAIN
        marks = {text: FLAGS.get(canonical(text).casefold()) for text in column.levels.texts}
        return {text: marked if mark else rest for text, mark in marks.items() if mark is not None}
    if column.looks_numeric:
        return {}
    named = part_in_name if _is_named(column) or column.header == FILE else part_named
    return {text: part for text in column.levels.texts[:100] if (part := part_named(text) or named(text))}


def _is_named(column: Column) -> bool:
    return bool(profile(column).words) and SPLIT_WORDS.issuperset(profile(column).words)


def guess_split(columns: Sequence[Column]) -> str | None:
    found = [column for column in columns[:500] if _is_split(column)]
    worded = [column for column in found if not profile(column).holds_flags]
    if len(worded) > 1 and len({tuple(_part_codes(column)) for column in worded[:5]}) > 1:
        raise AmbiguousError(
            f"{listed(c.name for c in worded)} could each say which rows are for training and which for the test. "
            "Choose one.",
            split=(*(column.name for column in worded[:5]), NONE),
        )
    if worded or not found:
        return worded[0].name if worded else None
    flag = max(found, key=lambda column: "test" in profile(column).words)
    if profile(flag).words in (["test"], ["training"], ["valid"], ["validation"]):
        raise AmbiguousError(
            f"{quoted(flag.name)} may say which rows the model was trained on, or may describe the cases. Confirm it, "
            "or say that there is no split.",
            split=(flag.name, NONE),
        )
    return flag.name


def _part_codes(column: Column) -> Ints:
    parts, levels = parts_of(column), column.sample.levels
    return np.array([*(PARTS.index(parts[text]) if text in parts else -1 for text in levels.texts), -1])[levels.codes]


def _is_split(column: Column) -> bool:
    found = profile(column)
    if column.is_typed_number and PART_OF_WORD.keys().isdisjoint(found.words):
        return False
    is_named = _is_named(column) or column.header == FILE
    if (
        not is_named
        and not found.holds_flags
        and not all(map(part_named, column.sample.levels.texts[:_MOST_SPELLINGS]))
    ):
        return False  # without a look at every row
    parts = parts_of(column)
    kinds = set(parts.values())
    if found.holds_flags:
        # Among flags, is_valid may mean that the record is sound. It then marks most rows.
        is_sound = "valid" in found.words and (_part_codes(column) == PARTS.index(VALIDATION)).mean() > 0.5
        return len(kinds) > 1 and not is_sound
    if is_named:
        return TRAIN in kinds or len(kinds) > 1
    is_whole = len(kinds) > 1 and len(parts) == len(column.levels.values)
    return is_whole and (TRAIN in kinds or _OTHER_SUBJECTS.isdisjoint(found.words))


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
            f"{quoted(column.name)} does not say which rows are for training, validation and test. Use those words, or "
            "a 0/1 column with a name such as is_test.",
            split=(),
        )
    return Split(column.name, conditions)
