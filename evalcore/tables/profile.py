"""What a column's name suggests and what its values are, each worked out once."""

import re

import numpy as np

from evalcore.tables.column import Column
from evalcore.tables.labels import canonical, rough_classes
from evalcore.tables.numbers import MISSING_NUMBERS
from evalcore.tables.texts import UNSPACED_SCRIPT
from evalcore.tables.vocabulary import BOOKKEEPING, OPPOSITES, meaning, place_of, words
from evalcore.util.cache import cached, cached_property

_MOST_FLAG_SPELLINGS = 8
_ROUNDING_SLACK = 1e-3  # by which a probability may lie outside 0 to 1
_MOST_CATEGORIES = 30  # so few distinct phrases are categories, and no free text
_FEWEST_WORDS = 3  # in the average cell of free text
_TEXTS_READ, _CHARACTERS_READ = 200, 500  # enough to tell prose from labels
_UNIQUE_SHARE = 0.98  # of an id's values, which allows for a few repeated rows
_MOST_CODE_SHARE = 0.8  # distinct values for each row, beyond which whole numbers hardly repeat
_SPACED_WORD = re.compile(rf"[^\W_{UNSPACED_SCRIPT}]+")
_CHARACTER_PAIR = re.compile(rf"(?=([{UNSPACED_SCRIPT}]{{2}}))")
FLAGS = {word: float(place) for pair in OPPOSITES for place, word in enumerate(pair)} | {"x": 1.0}


class Profile:
    """`role` is what the name suggests, `roles` all that its words do, and `rest` holds its other words."""

    def __init__(self, column: Column) -> None:
        self._column, self.words = column, words(column.header)
        named = meaning(column.header)
        self.role, self.roles, self.rest = named.role, named.roles, named.rest

    @property
    def is_bookkeeping(self) -> bool:
        """Whether the column only says which row this is, or which part of the test it belongs to."""
        return self.role == "id" or " ".join(self.words) in BOOKKEEPING

    @cached_property
    def place(self) -> int | None:
        return place_of(self._column.header)

    @cached_property
    def labels(self) -> set[str]:
        return set(rough_classes(self._column.sample.levels.texts))

    @cached_property
    def holds_flags(self) -> bool:
        values = self._column.sample.levels.values
        if not 0 < len(values) <= _MOST_FLAG_SPELLINGS:
            return False
        spellings = {canonical(text).casefold() for text in values.to_pylist()} - MISSING_NUMBERS
        return bool(spellings) and spellings <= FLAGS.keys() and not {"-1", "0"} <= spellings

    @cached_property
    def is_fraction(self) -> bool:
        if self._column.sample.kind != "number":
            return False
        values = self._column.sample.numbers()
        return not ((values < -_ROUNDING_SLACK) | (values > 1 + _ROUNDING_SLACK)).any()

    @cached_property
    def is_free_text(self) -> bool:
        if self._column.kind != "text":
            return False
        texts = self._column.sample.levels.texts
        sample = texts[:_TEXTS_READ]
        phrases = sum(" " in text or bool(_CHARACTER_PAIR.search(text)) for text in sample)
        if phrases <= len(sample) / 2 or len(texts) <= _MOST_CATEGORIES:
            return False
        return sum(len(words_of(text[:_CHARACTERS_READ])) for text in sample) >= _FEWEST_WORDS * len(sample)

    @cached_property
    def is_id(self) -> bool:
        """Whether each row has a value of its own that is no measurement."""
        column = self._column
        if column.kind == "date" or self.is_free_text:
            return False
        levels = column.sample.levels
        is_unique = len(levels.values) > max(_UNIQUE_SHARE * levels.sizes.sum(), 5)
        if column.kind == "text":
            return bool(is_unique and len(column.levels.values) > len(column) / 5)
        if not is_unique or not column.is_whole:
            return False
        return self.role == "id" or bool((np.diff(column.sample.numbers()) > 0).all())

    @property
    def may_be_code(self) -> bool:
        """Whether the column holds whole numbers that repeat."""
        column = self._column
        if column.kind != "number" or not column.is_whole:
            return False
        return len(column.sample.levels.values) <= _MOST_CODE_SHARE * len(column.sample)


@cached
def profile(column: Column) -> Profile:
    return Profile(column)


def words_of(text: str) -> set[str]:
    """Chinese and Japanese have no spaces, so there each pair of characters counts as a word."""
    text = text.lower()
    spaced_words = set(_SPACED_WORD.findall(text))
    return spaced_words if text.isascii() else spaced_words | set(_CHARACTER_PAIR.findall(text))
