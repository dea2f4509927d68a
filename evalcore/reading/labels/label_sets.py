"""Multilabel cells: a list of labels in one cell, or a yes-or-no column for each label."""

import ast
import contextlib
import re

import numpy as np

from evalcore.errors import AmbiguousError, InputError
from evalcore.tables.column import Column
from evalcore.tables.labels import canonical
from evalcore.tables.numbers import MISSING_NUMBERS, MISSING_WORDS
from evalcore.tables.profile import FLAGS
from evalcore.util.arrays import Floats, spaced
from evalcore.util.cache import cached
from evalcore.util.wording import quoted

_BRACKETED = re.compile(r"(?:set|frozenset|list|c|array)?\(?[\[{(](.*?)[\]})]\)?", re.DOTALL)
_QUOTED = re.compile(r"""(?<!\\)(?:'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+")""")
_SEPARATORS = "|;,，、；"
_MANY_TEXTS = 1_000


def holds_lists(column: Column) -> bool:
    """Whether the cells are sets of labels, and not classes that happen to hold a comma."""
    mark = _list_mark(column)
    if mark == " ":
        raise AmbiguousError(
            f"The cells of {quoted(column.name)} could be classes or space-separated lists of labels. Choose the task.",
            task=("multiclass", "multilabel"),
        )
    return mark is not None


def may_hold_lists(column: Column) -> bool:
    return _list_mark(column) is not None


@cached
def _list_mark(column: Column) -> str | None:
    """The bracket or separator that makes the cells look like lists."""
    if column.is_typed_number or (column.looks_numeric and not _is_coded_list(column)):
        return None
    texts = [text for text in column.sample.levels.texts if text.casefold() not in MISSING_WORDS]
    if texts and all(_BRACKETED.fullmatch(text) and text[0] + text[-1] not in ("(]", "[)") for text in texts):
        return "["
    if len(texts) > _MANY_TEXTS and any(mark in text for text in texts[:20] for mark in "|;；"):
        # Among thousands of labels, the sample would show few of them twice.
        values = column.levels.values
        texts = [text for text in values.take(spaced(len(values), 20 * _MANY_TEXTS)).to_pylist() if len(text) < 500]
    for separator in _SEPARATORS + " ":
        split = [[part.strip() for part in text.split(separator)] for text in texts]
        alone = {parts[0] for parts in split if len(parts) == 1}
        together = {part for parts in split if len(parts) > 1 for part in parts}
        if together and len(together & alone) >= len(together) * (1 if separator == " " else 0.5):
            return separator
        # Even if none stands alone, labels come in lists of several lengths, or in several places of a list.
        places = {(part, place) for parts in split for place, part in enumerate(parts)}
        if separator in ";|；" and together and len(together) < len(texts) and len(places) > 1.3 * len(together):
            return separator
    return None


def _is_coded_list(column: Column) -> bool:
    """Lists such as [1, 3] and 1,2,3 look much like numbers."""
    return any(re.search(r"[\[{|;]|,\)|\d,\d\d?,\d|\d, \d|\d \d\d?\b", text) for text in column.sample.levels.texts)


@cached
def label_lists(column: Column) -> list[list[str] | None]:
    """The labels in each of the column's distinct cells; None for a cell that says it is missing."""
    texts = column.levels.texts
    some = [texts[place] for place in spaced(len(texts), 2_000)]
    separator = next((mark for mark in _SEPARATORS if any(mark in text for text in some)), None)
    if separator is None and not _splits_on_spaces(some):
        separator = _SEPARATORS[0]
    return [None if text.casefold() in MISSING_WORDS else _split(text, separator) for text in texts]


def _splits_on_spaces(texts: list[str]) -> bool:
    split = [text.strip("[]{}()").split() for text in texts]
    words = [word for parts in split for word in parts]
    return len(set(words)) < len(words)


def _split(text: str, separator: str | None) -> list[str]:
    if bracketed := _BRACKETED.fullmatch(text):
        text = bracketed[1].strip()
        if text.startswith(("'", '"')):
            return [_unquoted(literal) for literal in _QUOTED.findall(text)]
    return [label for part in text.split(separator) if (label := part.strip())]


def _unquoted(literal: str) -> str:
    if "\\" in literal:
        with contextlib.suppress(SyntaxError, ValueError):
            return str(ast.literal_eval(literal)).encode("utf-16", "surrogatepass").decode("utf-16")
    return literal[1:-1]


def flags(column: Column) -> Floats:
    """1, 0 or NaN for each row."""
    words = [canonical(text).casefold() for text in column.levels.values[:100].to_pylist()]
    for text, word in zip(column.levels.values, words, strict=False):
        if (word not in FLAGS and word not in MISSING_NUMBERS) or (word == "-1" and "0" in words):
            raise InputError(
                f"Column {quoted(column.name)} has {quoted(text.as_py())}, where a label's 0 or 1 is needed."
            )
    blank = 0.0 if words == ["x"] else np.nan
    return np.array([*(FLAGS.get(word, np.nan) for word in words), blank])[column.levels.codes]
