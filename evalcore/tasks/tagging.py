"""A tag for each word of a sentence. The tags mark entities, and only a whole entity counts as found."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pyarrow as pa

from evalcore.data.prices import Prices
from evalcore.tables.tags import OUTSIDE, prefix_and_type
from evalcore.tasks.decisions import AnswerFilter, Decisions, ErrorKind
from evalcore.tasks.discrete import ERRORS, Discrete, with_codes
from evalcore.tasks.entities import MISSED, MISTAKES, Entities, mistakes, same_words
from evalcore.tasks.outcomes import Outcome
from evalcore.tasks.predictions import PREDICTED, TRUTH, Passages, Predictions
from evalcore.tasks.row_set import OUTPUT, Changes
from evalcore.util.arrays import Array, Bools, Ints
from evalcore.util.cache import cached, cached_property
from evalcore.util.messages import message, message_in
from evalcore.util.wording import counted, quoted

_MISTAKE = message_in("column", "Mistake")
NO_ENTITY = message_in("entity", "none")
_UNSET: Any = None  # until the reader knows the sentences
_WORDS_AROUND = 12  # to each side of an entity


@dataclass(frozen=True, eq=False)
class Sentences:
    """All of a model's words in their order, which any part of them still needs in order to be read.

    `places` are the words' rows in the table, and `column` is the one that holds their text, if any does.
    """

    places: Ints
    starts: Ints
    column: str | None
    true: Entities
    predicted: Entities


@dataclass(frozen=True, eq=False, kw_only=True)
class Tagging(Discrete):
    """The rows are words, and the classes are tags. All that concerns an entity lies on its first word.

    Attributes:
        true_type: The code of the true entity that begins here, or −1.
        predicted_type: Likewise for the model's entities.
        has_same_words: Both begin here, and end together.
        mistake: The place in MISTAKES of what is wrong with the entity that begins here, or −1.
    """

    task = "tagging"
    truth_holds = "tags"

    true_type: Ints = field(default=_UNSET)
    predicted_type: Ints = field(default=_UNSET, metadata=OUTPUT)
    has_same_words: Bools = field(default=_UNSET, metadata=OUTPUT)
    mistake: Ints = field(default=_UNSET, metadata=OUTPUT)
    sentences: Sentences | None = None

    def in_sentences(self, starts_sentence: Bools, word_column: str | None) -> Self:
        """With the entities that the tags mark."""
        true, predicted = (
            Entities.of(codes, self.answers, self.types, starts_sentence) for codes in (self.truth, self.decide({}))
        )
        places = self.places(np.arange(len(self)))
        return replace(
            self,
            true_type=true.at_starts(true.types, len(self)),
            predicted_type=predicted.at_starts(predicted.types, len(self)),
            has_same_words=same_words(true, predicted, len(self)),
            mistake=mistakes(true, predicted, len(self)),
            sentences=Sentences(places, np.flatnonzero(starts_sentence), word_column, true, predicted),
        )

    @cached_property
    def types(self) -> tuple[str, ...]:
        return tuple(sorted({kind for _, kind in map(prefix_and_type, self.classes) if kind is not None}))

    def is_true(self, code: int | None = None) -> Bools:
        """Whether an entity truly begins on each word: of this type, or of any."""
        return self.true_type >= 0 if code is None else self.true_type == code

    def is_predicted(self, code: int | None = None) -> Bools:
        return self.predicted_type >= 0 if code is None else self.predicted_type == code

    def is_found(self, code: int | None = None) -> Bools:
        return self.is_true(code) & self.has_same_words & (self.true_type == self.predicted_type)

    def type_cells(self) -> list[tuple[Bools, Ints, Ints]]:
        """The words that count in the matrix of types, with their true and predicted codes. The last code is none.

        Entities with different boundaries do not meet in one cell: one is missed, and the other invented.
        """
        none = np.full(len(self), len(self.types))
        return [
            (self.is_true(), self.true_type, np.where(self.has_same_words, self.predicted_type, none)),
            (self.is_predicted() & ~self.has_same_words, none, self.predicted_type),
        ]

    def describe(self) -> str:
        return counted(
            "tagged words with {count} type of entity", "tagged words with {count} types of entity", len(self.types)
        )

    def leading_metrics(self) -> list[str]:
        return ["entity_f1", "entity_precision", "entity_recall", "accuracy"]

    @cached
    def baseline(self) -> tuple[str, Predictions]:
        outside = np.full(len(self), self.classes.index(OUTSIDE))
        return quoted(OUTSIDE), self.changed(**self._finding_nothing(np.ones(len(self), bool)), predicted=outside)

    def worst_outputs(self, which: Bools, rival: Self) -> Changes:
        return super().worst_outputs(which, rival) | self._finding_nothing(which)

    def _finding_nothing(self, which: Bools) -> Changes:
        return {
            "predicted_type": np.where(which, -1, self.predicted_type),
            "has_same_words": self.has_same_words & ~which,
            "mistake": np.where(which, np.where(self.is_true(), MISTAKES.index(MISSED), -1), self.mistake),
        }

    # The errors.

    def row_errors(self, predicted: Array) -> Bools:
        return self.mistake >= 0

    def overall_error(self, decisions: Decisions, prices: Prices | None) -> ErrorKind:
        """Among the true entities. Among all words, any slice that is rich in names would look weak."""
        return ErrorKind(ERRORS, self.is_true(), self.is_true() & decisions.is_wrong)

    def outcomes_of_answers(self) -> list[Outcome]:
        return []

    def strata(self) -> tuple[Ints, int]:
        return self.is_true().view(np.int8), 2

    def derived_values(self, decisions: Decisions) -> list[tuple[str, Array]]:
        return [
            *super().derived_values(decisions),
            (message_in("right or wrong", "the error"), self.truth != self.predicted),
        ]

    # The table of rows.

    def matching(self, decisions: Decisions, wanted: AnswerFilter) -> Bools:
        is_kept = np.ones(len(self), bool)
        if wanted.true or wanted.predicted:
            cells = (counts & with_codes(true, predicted, wanted) for counts, true, predicted in self.type_cells())
            is_kept = np.logical_or(*cells)
        return is_kept if wanted.kind is None else is_kept & (self.mistake == MISTAKES.index(wanted.kind))

    def own_cells(self) -> dict[str, tuple[str, ...]]:
        return {_MISTAKE: MISTAKES, TRUTH: (NO_ENTITY,), PREDICTED: (NO_ENTITY,)}

    def answer_columns(self, decisions: Decisions, picked: Ints) -> dict[str, pa.Array]:
        rows = decisions.rows
        assert isinstance(rows, Tagging)
        true_types: list[str] = []
        predicted_types: list[str] = []
        for place in rows.places(picked).tolist():
            for entities, numbers, texts in zip(*rows._around(place), (true_types, predicted_types), strict=True):
                texts.append(", ".join(self.types[entities.types[number]] for number in numbers) or NO_ENTITY)
        kinds = rows.mistake[picked]
        return {
            _MISTAKE: pa.array(MISTAKES).take(pa.array(kinds, mask=kinds < 0)),
            TRUTH: pa.array(true_types, pa.string()),
            PREDICTED: pa.array(predicted_types, pa.string()),
        }

    def _around(self, place: int) -> tuple[tuple[Entities, Entities], tuple[range, range]]:
        """The true and the predicted entities, and which of each share a word with the entity at this row."""
        assert self.sentences is not None
        true, predicted = self.sentences.true, self.sentences.predicted
        start = self._word_at(place)
        stop = start + 1
        for entities in (true, predicted):
            first, after = entities.overlapping(start, stop)
            if after > first:
                start, stop = int(entities.starts[first]), int(entities.stops[first])
                break
        return (true, predicted), (range(*true.overlapping(start, stop)), range(*predicted.overlapping(start, stop)))

    def _word_at(self, place: int) -> int:
        assert self.sentences is not None
        return min(int(np.searchsorted(self.sentences.places, place)), len(self.sentences.places) - 1)

    def passages(self, picked: Ints, shown: Collection[str]) -> Passages:
        sentences = self.sentences
        if sentences is None or sentences.column is None or sentences.column not in shown:
            return {}
        column, passages = (
            self.table[sentences.column],
            Passages({message("True in its sentence"): [], message("As predicted"): []}),
        )
        bounds = np.append(sentences.starts, len(sentences.places))
        for place in self.places(picked).tolist():
            word = self._word_at(place)
            after = np.searchsorted(bounds, word, "right")
            start, stop = max(bounds[after - 1], word - _WORDS_AROUND), min(bounds[after], word + 2 * _WORDS_AROUND)
            words = [column.text(row) for row in sentences.places[start:stop].tolist()]
            for entities, numbers, texts in zip(*self._around(place), passages.values(), strict=True):
                spans = [(entities.starts[number] - start, entities.stops[number] - start) for number in numbers]
                texts.append(_marked(words, spans))
        return passages


def _marked(words: list[str], spans: list[tuple[int, int]]) -> list[str]:
    """The text in pieces, of which every second is one of the spans."""
    pieces: list[str] = []
    done = 0
    for start, stop in spans:
        start = max(start, 0)
        before = "".join(f"{word} " for word in words[done:start])
        pieces += [f" {before}" if pieces else before, " ".join(words[start:stop])]
        done = stop
    rest = " ".join(words[done:])
    return [*pieces, f" {rest}" if pieces and rest else rest]
