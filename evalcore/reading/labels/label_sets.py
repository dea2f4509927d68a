"""Multilabel cells: a list of labels in one cell, or a yes-or-no column for each label."""

import ast
import contextlib
import re

import numpy as np

from evalcore.errors import AmbiguousError, InputError
from evalcore.tables.column import Column
from evalcore.tables.labels import canonical
from evalcore.tables.numbers import MISSING_NUMBERS, MISSING_WORDS
from evalcore.tables.profile import FLAGS, profile
from evalcore.util.arrays import Floats, spaced
from evalcore.util.cache import cached
from evalcore.util.messages import message
from evalcore.util.wording import quoted

_BRACKETED = re.compile(r"(?:set|frozenset|list|c|array)?\(?[\[{(](.*?)[\]})]\)?", re.DOTALL)
_QUOTED = re.compile(r"""(?<!\\)(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
_SEPARATORS = "|;,，、；"
_MANY_TEXTS = 1_000  # distinct cells in the sample; with more, it would show few labels twice
# These bound the work on a column with many distinct cells.
_TEXTS_GLANCED_AT = 20
_WIDER_SAMPLE = 20_000
_LONGEST_LIST = 500  # characters
_TEXTS_FOR_THE_SEPARATOR = 2_000
_FLAGS_CHECKED = 100

_SEEN_ALONE = 0.5  # of the labels in lists must also fill a cell by themselves
_PLACES_OF_A_LABEL = 1.3  # on average; a part of a compound class keeps to one place


def holds_lists(column: Column) -> bool:
    """Whether the cells are sets of labels, and not classes that happen to hold a comma."""
    mark = _list_mark(column)
    if mark == " ":
        raise AmbiguousError(
            message(
                "The cells of {column} could be classes or space-separated lists of labels. Choose the task.",
                column=quoted(column.name),
            ),
            task=("multiclass", "multilabel"),
        )
    if mark == "[" and _repeat_their_items(column):
        raise AmbiguousError(
            message(
                "The lists in {column} repeat their items, which sets of labels would lose. Each whole list may be one "
                "class instead. Choose the task.",
                column=quoted(column.name),
            ),
            task=("multiclass", "multilabel"),
        )
    return mark is not None


def _repeat_their_items(column: Column) -> bool:
    lists = [labels for labels in label_lists(column.sample) if labels]
    return 2 * sum(len(set(labels)) < len(labels) for labels in lists) > len(lists)


def may_hold_lists(column: Column) -> bool:
    return _list_mark(column) is not None


@cached
def _list_mark(column: Column) -> str | None:
    """The bracket or separator that makes the cells look like lists."""
    if column.is_typed_number or (column.looks_numeric and not _is_coded_list(column)):
        return None
    texts = [text for text in column.sample.levels.texts if text.casefold() not in MISSING_WORDS]
    if texts and all(map(_is_bracketed_list, texts)):
        return "["
    if len(texts) > _MANY_TEXTS and any(mark in text for text in texts[:_TEXTS_GLANCED_AT] for mark in "|;；"):
        values = column.levels.values
        wider_sample = values.take(spaced(len(values), _WIDER_SAMPLE)).to_pylist()
        texts = [text for text in wider_sample if len(text) < _LONGEST_LIST]
    mark = next((separator for separator in _SEPARATORS + " " if _separates_labels(separator, texts)), None)
    if mark and profile(column).is_free_text:  # its parts are labels only if they recur
        parts = [part.strip() for text in texts for part in text.split(mark)]
        return mark if 2 * len(set(parts)) < len(parts) else None
    return mark


def _is_bracketed_list(text: str) -> bool:
    """A half-open interval such as (0, 5] is a class."""
    return bool(_BRACKETED.fullmatch(text)) and text[0] + text[-1] not in ("(]", "[)")


def _separates_labels(separator: str, texts: list[str]) -> bool:
    lists = [[part.strip() for part in text.split(separator)] for text in texts]
    alone = {parts[0] for parts in lists if len(parts) == 1}
    together = {part for parts in lists if len(parts) > 1 for part in parts}
    if not together:
        return False
    share_needed = 1 if separator == " " else _SEEN_ALONE  # many a class has a space in its name
    if len(together & alone) >= share_needed * len(together):
        return True
    # Even if none stands alone, labels come in lists of several lengths, or in several places of a list.
    places = {(part, place) for parts in lists for place, part in enumerate(parts)}
    return separator in ";|；" and len(together) < len(texts) and len(places) > _PLACES_OF_A_LABEL * len(together)


def _is_coded_list(column: Column) -> bool:
    """Lists such as [1, 3] and 1,2,3 look much like numbers."""
    return any(re.search(r"[\[{|;]|,\)|\d,\d\d?,\d|\d, \d|\d \d\d?\b", text) for text in column.sample.levels.texts)


@cached
def label_lists(column: Column) -> list[list[str] | None]:
    """The labels in each of the column's distinct cells; None for a cell that says it is missing."""
    texts = column.levels.texts
    sample = [texts[place] for place in spaced(len(texts), _TEXTS_FOR_THE_SEPARATOR)]
    separator = next((mark for mark in _SEPARATORS if any(mark in text for text in sample)), None)
    if separator is None and not _splits_on_spaces(sample):
        separator = _SEPARATORS[0]
    return [None if text.casefold() in MISSING_WORDS else split_cell(text, separator) for text in texts]


def _splits_on_spaces(texts: list[str]) -> bool:
    """Whether some word recurs, as labels do."""
    split = [text.strip("[]{}()").split() for text in texts]
    words = [word for parts in split for word in parts]
    return len(set(words)) < len(words)


def split_cell(text: str, separator: str | None) -> list[str]:
    if bracketed := _BRACKETED.fullmatch(text):
        text = bracketed[1].strip()
        if text.startswith(("'", '"')):
            return [_unquoted(literal) for literal in _QUOTED.findall(text)]
    parts = (part.strip() for part in text.split(separator))
    return [label for label in parts if label]


def _unquoted(literal: str) -> str:
    if "\\" in literal:
        with contextlib.suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(literal)).encode("utf-16", "surrogatepass").decode("utf-16")
    return literal[1:-1]


def flags(column: Column) -> Floats:
    """1, 0 or NaN for each row."""
    words = [canonical(text).casefold() for text in column.levels.values[:_FLAGS_CHECKED].to_pylist()]
    for text, word in zip(column.levels.values, words, strict=False):
        if (word not in FLAGS and word not in MISSING_NUMBERS) or (word == "-1" and "0" in words):
            raise InputError(
                message(
                    "Column {column} has {value}, where a label's 0 or 1 is needed.",
                    column=quoted(column.name),
                    value=quoted(text.as_py()),
                )
            )
    blank = 0.0 if words == ["x"] else np.nan  # in a column of ticks, a blank means no
    return np.array([*(FLAGS.get(word, np.nan) for word in words), blank])[column.levels.codes]
