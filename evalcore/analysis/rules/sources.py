"""Where a file holds what a rule reads: the model's outputs, and the columns that a correction tests."""

from collections.abc import Iterator, Sequence
from itertools import permutations

import numpy as np

from evalcore.dataset import Dataset
from evalcore.errors import InputError
from evalcore.rules.expressions import evaluated
from evalcore.rules.program import formula_of
from evalcore.rules.rule import Score, Test
from evalcore.tables.column import Column
from evalcore.tables.conditions import MISSING, ORDERINGS, Condition
from evalcore.tables.people import is_protected
from evalcore.tables.table import Table
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Floats, Ints, spaced
from evalcore.util.messages import message
from evalcore.util.wording import listed

_ROWS_COMPARED = 500


class Sources:
    """The columns of one model, under the names that its own file gives them."""

    def __init__(self, dataset: Dataset, name: str) -> None:
        self.model = next(one for one in dataset.roles.models if one.name == name or dataset.is_long)
        self.truth = dataset.roles.truth
        names = (*self.model.scores, *self.model.prediction)
        self._table = Table("", tuple(dataset.output_column(name, header) for header in names))

    def score(self, rows: Predictions, values: Floats, is_flagged: Ints | None = None) -> Score:
        """The way of reading the model's columns that gives these values."""
        picked = spaced(len(rows), _ROWS_COMPARED)
        for score in self._readings(rows, is_flagged):
            read = evaluated(formula_of(score), {}, self._table, rows.places(picked))
            if np.allclose(read, values[picked], rtol=1e-6, atol=1e-9):
                return score
        raise InputError(
            message("A rule cannot be written for the scores in {columns}.", columns=listed(self._table.names)),
            score=(),
        )

    def logit(self, rows: Predictions, log_share: Floats) -> Score:
        """Of a logit for each class, the one whose log-softmax this is."""
        picked = spaced(len(rows), _ROWS_COMPARED)
        logits = np.array([self._table[name].numbers()[rows.places(picked)] for name in self.model.scores])
        gaps = np.abs(logits - np.logaddexp.reduce(logits) - log_share[picked]).sum(axis=1)
        return Score((self.model.scores[int(gaps.argmin())],))

    def _readings(self, rows: Predictions, is_flagged: Ints | None) -> Iterator[Score]:
        names = self.model.scores or self.model.prediction
        yield from (Score((name,)) for name in names)
        yield from (Score((name,), "percent") for name in names)
        if len(names) > 2:
            return
        yield from (Score((name,), reading) for name in names for reading in ("complement", "negated"))
        yield from (Score(pair, "difference") for pair in permutations(names, 2))
        if is_flagged is not None and self.model.prediction:
            answers = self._table[self.model.prediction[0]]
            codes = np.unique(answers.levels.codes[rows.places(np.flatnonzero(is_flagged))])
            spellings = tuple(answers.levels.texts[code] for code in codes)
            yield Score((names[0], answers.name), "confidence", spellings)
            yield Score((names[0], answers.name), "percent confidence", spellings)


def may_be_used(table: Table, name: str) -> bool:
    """In a correction. A date never comes again, and what evalcore derives from pictures or texts is in no file."""
    return name in table.names and table[name].kind != "date" and not is_protected(table[name])


def tests_of(conditions: Sequence[Condition], table: Table) -> tuple[Test, ...] | None:
    """None if one is about the words or the length of a text, which databases count differently."""
    if any(condition.length or "~" in condition.operator for condition in conditions):
        return None
    return tuple(_test(condition, table[condition.column]) for condition in conditions)


def _test(condition: Condition, column: Column) -> Test:
    if condition.operator in ORDERINGS:
        return Test(column.name, condition.operator, (float(condition.value),))  # type: ignore[arg-type]
    named = Condition(column.name, "=", condition.value).matches(Table("", (column,)))
    operator = "in" if condition.operator == "=" else "not in"
    is_blank = MISSING in condition.value.split("|") or bool((column.levels.codes[named] < 0).any())
    if column.kind == "number":
        values = column.numbers()[named]
        numbers = tuple(np.unique(values[~np.isnan(values)]).tolist())
        if numbers:
            return Test(column.name, operator, numbers, blank=is_blank)  # type: ignore[arg-type]
    texts = tuple(column.levels.texts[code] for code in np.unique(column.levels.codes[named]) if code >= 0)
    return Test(column.name, operator, texts=texts, blank=is_blank)  # type: ignore[arg-type]
