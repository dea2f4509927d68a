"""The entities that a sequence of tags marks, and how a model's differ from the true ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalcore.tables.tags import prefix_and_type
from evalcore.util.arrays import Bools, Ints
from evalcore.util.messages import message_in

MISSED, INVENTED, WRONG_TYPE, WRONG_BOUNDARY = MISTAKES = (
    message_in("entity", "missed"),
    message_in("entity", "invented"),
    message_in("entity", "wrong type"),
    message_in("entity", "wrong boundary"),
)


@dataclass(frozen=True, eq=False)
class Entities:
    """Each entity's first word, the word after its last, and the code of its type, in the order of the words."""

    starts: Ints
    stops: Ints
    types: Ints

    @classmethod
    def of(cls, codes: Ints, tags: Sequence[str], types: Sequence[str], starts_sentence: Bools) -> Self:
        """By the rules of conlleval, under which an I that follows no B of its type also begins an entity."""
        prefixes, kinds = zip(*map(prefix_and_type, tags), strict=True)
        kind = np.array([-1 if name is None else types.index(name) for name in kinds])[codes]
        opens, closes = (np.isin(prefixes, marks)[codes] for marks in (["B", "S"], ["E", "S"]))
        is_new = starts_sentence | opens | np.roll(closes, 1) | (kind != np.roll(kind, 1))
        starts = np.flatnonzero(is_new)
        stops = np.append(starts[1:], len(codes))
        is_entity = kind[starts] >= 0
        return cls(starts[is_entity], stops[is_entity], kind[starts][is_entity])

    def at_starts(self, values: Ints, words: int) -> Ints:
        """Each entity's value on its first word, and −1 on the others."""
        spread = np.full(words, -1, np.int32)
        spread[self.starts] = values
        return spread

    def overlapping(self, start: Ints | int, stop: Ints | int) -> tuple[Ints, Ints]:
        """The first entity that shares a word with each range, and the one after the last."""
        return np.searchsorted(self.stops, start, "right"), np.searchsorted(self.starts, stop)

    def touch(self, other: "Entities") -> Bools:
        first, after = other.overlapping(self.starts, self.stops)
        return after > first


def same_words(true: Entities, predicted: Entities, words: int) -> Bools:
    """Marks the first word of each entity that covers the same words on both sides."""
    stops = true.at_starts(true.stops, words)
    return (stops >= 0) & (stops == predicted.at_starts(predicted.stops, words))


def mistakes(true: Entities, predicted: Entities, words: int) -> Ints:
    """On the first word of each true entity that is not found, or of an invented one, its place in MISTAKES."""
    has_same_words = same_words(true, predicted, words)[true.starts]
    has_same_type = predicted.at_starts(predicted.types, words)[true.starts] == true.types
    kinds = np.select(
        [has_same_words & has_same_type, has_same_words, true.touch(predicted)],
        [-1, MISTAKES.index(WRONG_TYPE), MISTAKES.index(WRONG_BOUNDARY)],
        MISTAKES.index(MISSED),
    )
    marks = true.at_starts(kinds, words)
    marks[predicted.starts[~predicted.touch(true)]] = MISTAKES.index(INVENTED)
    return marks
