"""What the truth's values say about the task."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from evalcore import settings
from evalcore.errors import AmbiguousError
from evalcore.reading.arrays.outputs import LARGEST
from evalcore.reading.labels.class_columns import ClassNames, column_labels
from evalcore.reading.labels.codebook import distinct_labels, looks_like_id, without_missing
from evalcore.reading.labels.label_sets import holds_lists, label_lists
from evalcore.reading.labels.matching_answers import are_equal
from evalcore.tables.column import Column
from evalcore.tables.labels import canonical, in_order, is_numeric, rough_classes, usual_positive
from evalcore.tables.numbers import are_versions
from evalcore.tables.profile import profile
from evalcore.tables.tags import are_tags, is_tag
from evalcore.tasks import TASKS
from evalcore.tasks.binary import Binary
from evalcore.tasks.correctness import Correctness
from evalcore.tasks.many_classes import ManyClasses
from evalcore.tasks.tagging import Tagging
from evalcore.util.arrays import Floats, correlation
from evalcore.util.cache import cached_property
from evalcore.util.messages import message
from evalcore.util.wording import quoted

_SECTION = re.compile(r"\d+\.\d\d?\.\d")

# These limits are rules of thumb. A case that falls between them becomes a question.
_FEW_VALUES = 50  # up to this many, numbers are looked at one by one, as possible labels
_MOSTLY = 0.7  # of a column's rows must hold the truth's classes; the rest may be stray answers
_SPELLINGS_OF_A_CLASS = 3  # such as yes, Yes and YES
_MOST_LABELS_BESIDE_TWO = 4  # both classes, and a code or two for no answer
_CLOSE_CORRELATION = 0.3  # low, so that a weak model still follows its truth

# Telling whole numbers that are classes from those that are quantities.
_ALWAYS_CLASSES = 3  # so few values are not taken for a quantity
_FEW_CLASSES, _FEW_DENSE_CLASSES = 6, 12  # more are allowed if they are numbered with few gaps
_MANY_CLASSES = 20  # with more, a quantity is seldom hit exactly
_FEWEST_DISTINCT, _NEARLY_ALL_DISTINCT = 10, 0.9  # values, and their share of the rows; classes would repeat
_MOSTLY_WRONG, _MOSTLY_RIGHT = 0.8, 0.3  # error rates
_FEWEST_ERRORS = 20  # the correlation among fewer is mostly noise
_NEAR_MISS_CORRELATION = 0.5  # above it, wrong answers lie near the truth

# Telling the results of sums from quantities.
_WIDE_RANGE = 5  # times the distinct values; classes are numbered more densely
_ROWS_TO_AN_ANSWER = 10  # on average; classes repeat more
SOME_HITS = 0.01  # of free-text answers equal the truth; by chance, next to none do
_HITS_ON_PROSE = 0.05  # with fewer, the sentences were hardly meant to be matched exactly
_LONGEST_CLASS = 150  # characters, for the usual one
_MOST_OPEN_CLASSES = 200  # with more, answers that are often no class were written and not chosen
_MANY_HITS = 0.2  # of the rows
_FAR_MISS = 0.2  # of the truth


@dataclass(frozen=True, eq=False)
class TruthColumns:
    """The truth's columns, and the task if the user has named it.

    `written` holds the columns as the file has them. In `columns`, the values listed in `missing` are blank.
    """

    written: Sequence[Column]
    task: str | None
    missing: Sequence[str] = ()

    @cached_property
    def columns(self) -> Sequence[Column]:
        return [without_missing(column, self.missing) for column in self.written]

    @property
    def has_plain_classes(self) -> bool:
        return (
            not self.is_quantity
            and not self.is_multilabel
            and len(self.columns) == 1
            and not (self.holds_tags or self.is_open_ended)
        )

    @cached_property
    def holds_tags(self) -> bool:
        column = self.columns[0]
        if self.task is not None:
            return TASKS[self.task].truth_holds == "tags"
        return (
            not column.looks_numeric and all(map(is_tag, column.sample.levels.texts)) and are_tags(column.levels.texts)
        )

    @cached_property
    def is_multilabel(self) -> bool:
        if self.task is not None:
            return TASKS[self.task].truth_holds == "label sets"
        return len(self.columns) > 1 or holds_lists(self.columns[0])

    @cached_property
    def is_quantity(self) -> bool:
        if self.task is not None or self.is_multilabel:
            return self.task is not None and TASKS[self.task].truth_holds == "numbers"
        column = self.columns[0]
        if not column.looks_numeric:
            return False
        if len(column.sample.levels.values) <= _FEW_VALUES:
            labels = rough_classes(column.sample.levels.texts)
            if _are_whole(labels) or sum(map(is_numeric, labels)) == 2:
                return False
        if _holds_codes(column):
            return False
        return not column.is_whole or len(column.levels.values) > settings.CLASSES.value

    @cached_property
    def classes(self) -> list[str]:
        if self.is_quantity or self.is_open_ended:
            return []
        if len(self.columns) > 1:
            return column_labels(self.columns)
        if self.is_multilabel:
            return in_order(canonical(label) for labels in label_lists(self.columns[0]) for label in labels or ())
        return rough_classes(distinct_labels(self.columns[0]))

    @cached_property
    def may_be_quantity(self) -> bool:
        """Whether the truth holds whole numbers that only the predictions can tell from classes."""
        if self.task is not None or self.is_multilabel or self.is_quantity or self.columns[0].kind != "number":
            return False
        return not set(self.classes) <= {"0", "1"} and usual_positive(self.classes) is None

    @cached_property
    def names(self) -> ClassNames:
        return ClassNames(self.classes)

    def has_labels_of(self, column: Column) -> bool:
        """Whether most of a column's values are the truth's classes."""
        levels = column.sample.levels
        if len(levels.values) > _SPELLINGS_OF_A_CLASS * len(self.classes):
            return False
        is_class = np.array([self.names.find(text) is not None for text in levels.texts], bool)
        return bool(levels.sizes[is_class].sum() > _MOSTLY * levels.sizes.sum())

    @cached_property
    def is_open_ended(self) -> bool:
        """Whether the truth is free text, which hardly repeats."""
        column = self.columns[0]
        if self.task is not None:
            return TASKS[self.task].truth_holds == "nothing"
        if self.is_multilabel or column.looks_numeric:
            return False
        levels = column.sample.levels
        is_prose = profile(column).is_free_text and (
            2 * len(levels.values) > levels.sizes.sum() or np.median(list(map(len, levels.texts))) > _LONGEST_CLASS
        )
        return bool(is_prose) or len(levels.values) > max(_FEW_VALUES, _NEARLY_ALL_DISTINCT * levels.sizes.sum())

    def is_right_or_wrong(self, answers: Column) -> bool:
        """Free text, written words, or the results of sums: many exact hits, and misses that land anywhere."""
        column = self.columns[0].sample
        if self.is_open_ended:
            return True
        if self.task is None and not column.looks_numeric and len(column.levels.values) > _MOST_OPEN_CLASSES:
            return (
                not self.is_multilabel and not self.has_labels_of(answers) and _are_often_equal(column, answers.sample)
            )
        if self.task is not None or column.kind != "number" or not answers.looks_numeric:
            return False
        values, levels = column.numbers(), column.levels
        is_wide = np.fmax.reduce(values) - np.fmin.reduce(values) > _WIDE_RANGE * len(levels.values)
        if len(levels.values) <= _MANY_CLASSES or not is_wide or len(column) > _ROWS_TO_AN_ANSWER * len(levels.values):
            return False
        is_hit, is_usual = are_equal(column, answers.sample) == 1, levels.codes == levels.sizes.argmax()
        if is_hit[~is_usual].mean() < _MANY_HITS:  # a model of sparse sales hits many zeros
            return False
        if answers.sample.kind != "number" or is_hit.all():
            return True
        misses = np.abs(answers.sample.numbers() - values)[~is_hit] / np.maximum(np.abs(values[~is_hit]), 1)
        return bool(np.median(np.nan_to_num(misses, nan=1)) > _FAR_MISS)

    def is_answer(self, column: Column) -> bool:
        """Whether a model's column holds its answers, and not its scores."""
        if self.is_quantity or self.is_open_ended or not column.looks_numeric:
            return True
        if len(column.sample.levels.values) <= _FEW_VALUES or column.is_whole:
            labels, classes = profile(column).labels, set(self.classes)
            # Many whole numbers beside two classes are a rating, such as 0–100.
            are_few = (
                len(labels) <= 2 or len(classes) > 2 or (len(labels) <= _MOST_LABELS_BESIDE_TWO and labels >= classes)
            )
            if labels <= classes or (are_few and _are_whole(labels)):
                return True
        return self.may_be_quantity and not profile(column).is_fraction

    def settle(self, prediction: Column | None, has_scores: bool, counts: Floats | None) -> str | None:
        """The task, where the data says so. None leaves it to the number of classes."""
        if self.task is not None:
            return self.task
        if self.is_multilabel:
            return "multilabel"
        if prediction is not None and self.is_right_or_wrong(prediction):
            fewest = _HITS_ON_PROSE if profile(self.columns[0]).is_free_text else SOME_HITS
            if np.mean(are_equal(self.columns[0].sample, prediction.sample) == 1) < fewest:
                raise AmbiguousError(
                    message(
                        "{column} hardly repeats, and next to no answer equals it. If it is an id, choose another "
                        "column. If it is free text, an exact match can count as right.",
                        column=quoted(self.columns[0].name),
                    ),
                    truth=(),
                    task=[Correctness.task],
                )
            return Correctness.task
        if self.is_quantity:
            _check_no_id(self.columns[0])
            return "regression"
        if self.holds_tags and prediction is not None and any(map(is_tag, prediction.sample.levels.texts)):
            return Tagging.task
        if not self.may_be_quantity or prediction is None or has_scores or not prediction.looks_numeric:
            return None
        if counts is not None and len(counts) == len(self.classes) ** 2:  # a confusion matrix
            return None
        return "regression" if not _holds_codes(prediction) and self.estimates_a_quantity(prediction) else None

    def estimates_a_quantity(self, prediction: Column) -> bool:
        """Whether a prediction of whole-number truths is a regression's, whose errors lie near the truth."""
        column, class_count = self.columns[0], len(self.classes)
        truth, predicted = column.sample.numbers(), prediction.sample.numbers()
        if not prediction.is_whole:
            if class_count == 2 and not is_close(column, prediction):
                raise self._task_question("binary")
            return True
        values = column.numbers()
        if class_count > max(_FEWEST_DISTINCT, _NEARLY_ALL_DISTINCT * len(values)) and is_close(column, prediction):
            return True

        predicted_labels = profile(prediction).labels
        is_mostly_shared = 2 * len(predicted_labels & set(self.classes)) >= len(predicted_labels)
        is_dense = np.fmax.reduce(values) - np.fmin.reduce(values) < 2 * class_count
        if class_count == len(values) > _ALWAYS_CLASSES and not is_dense and not is_mostly_shared:
            return True
        few_classes = _FEW_DENSE_CLASSES if is_dense else _FEW_CLASSES
        if class_count <= _ALWAYS_CLASSES or (is_mostly_shared and class_count <= few_classes):
            return False

        wrong = truth != predicted
        error_rate = wrong.mean()
        if (
            error_rate > _MOSTLY_WRONG
            and correlation(truth, predicted) > _NEAR_MISS_CORRELATION
            and class_count > _MANY_CLASSES
        ):
            return True
        misses_at_random = (
            error_rate < _MOSTLY_WRONG
            and wrong.sum() > _FEWEST_ERRORS
            and correlation(truth[wrong], predicted[wrong]) < _NEAR_MISS_CORRELATION
        )
        if is_mostly_shared and (misses_at_random or (is_dense and error_rate < _MOSTLY_RIGHT)):
            return False
        raise self._task_question("multiclass")

    def _task_question(self, task: str) -> AmbiguousError:
        return AmbiguousError(
            message(
                "{column} holds whole numbers, which could be classes or quantities. Choose the task.",
                column=quoted(self.columns[0].name),
            ),
            task=(task, "regression"),
        )


def seeks_one_class(task: str | None) -> bool:
    return task is not None and issubclass(TASKS[task], Binary)


def averages_classes(task: str | None) -> bool:
    return task is not None and issubclass(TASKS[task], ManyClasses)


def _are_often_equal(truth: Column, answers: Column) -> bool:
    return bool(np.mean(are_equal(truth, answers) == 1) >= _MANY_HITS)


def _check_no_id(column: Column) -> None:
    if not column.is_whole or len(column.levels.values) < len(column):
        return
    if profile(column).role == "id" or np.ptp(column.numbers()) == len(column) - 1:
        raise looks_like_id(column.name, "regression")


def _are_whole(labels: Iterable[str]) -> bool:
    return all(label.lstrip("-").isdecimal() for label in labels)


def _holds_codes(column: Column) -> bool:
    """Whether the column holds digits that are not numbers, such as 004 and 1.2.3."""
    texts = column.sample.levels.texts
    return column.kind != "number" and (
        all(map(str.isdecimal, texts)) or are_versions(texts) or any(map(_SECTION.match, texts))
    )


def is_close(truth: Column, estimate: Column) -> bool:
    """Whether one column of numbers follows the other, on the same scale.

    They must be correlated, and mean(|truth − estimate|) must be under the truth's standard deviation.
    """
    actual, estimated = truth.sample.numbers(), estimate.sample.numbers()
    usable = (np.abs(actual) < LARGEST) & (np.abs(estimated) < LARGEST)
    actual, estimated = actual[usable], estimated[usable]
    return correlation(actual, estimated) > _CLOSE_CORRELATION and bool(
        np.abs(actual - estimated).mean() < actual.std()
    )
