"""Exact relations between columns, which say more than any name or any degree of agreement."""

from collections.abc import Sequence

import numpy as np

from evalcore.reading.arrays.outputs import LARGEST
from evalcore.reading.guessing.lone_score import cut_reproduces
from evalcore.reading.labels.class_columns import ClassNames, sample_matrix
from evalcore.reading.labels.matching_answers import are_equal
from evalcore.tables.column import Column
from evalcore.tables.labels import canonical, rough_classes
from evalcore.tables.profile import profile
from evalcore.tables.vocabulary import CORRECT_WORDS, ERROR_WORDS
from evalcore.util.arrays import rank_correlation
from evalcore.util.cache import cached

_MOST_CLASSES = 1_000
FEWEST_FOR_A_CUT = 200  # rows; on fewer, a good model may well be perfect
_FEWEST_FOR_AN_UNNAMED_CUT = 30
_FEWEST_ROWS = 10  # on fewer, a relation may hold by chance
_ROUNDING = 0.02  # of the mean error, by which a rounded error may be off
_SAME_ORDER = 0.9999
_ORDER_OF_A_LOGIT = 0.995  # it ranks rows as its probability does, but for ties from rounding
_FEWEST_VOTERS, _MOST_VOTERS = 3, 10


def are_one_thing(first: Column, second: Column) -> bool:
    """Whether each tells the other on every row: a class as a word and as a number, or a price and its logarithm."""
    first, second = first.sample, second.sample
    sizes = [len(column.levels.values) for column in (first, second)]
    if first.texts.equals(second.texts):
        return True
    if 2 * max(sizes) <= len(first):
        pairs = first.levels.codes.astype(np.int64) * (sizes[1] + 1) + second.levels.codes
        return len(np.unique(pairs)) == len(np.unique(first.levels.codes)) == len(np.unique(second.levels.codes))
    if first.kind != "number" or second.kind != "number" or len(first) < _FEWEST_ROWS:
        return False
    return rank_correlation(first.numbers(), second.numbers()) > _SAME_ORDER


def repeated_probabilities(scores: Sequence[Column]) -> set[Column]:
    """The scores that only repeat another's probability: as its logit, or as its distance from a half."""
    scores = [score for score in scores if score.sample.kind == "number"]
    probabilities = [score for score in scores if profile(score).is_fraction]
    return {score for score in scores if any(_repeats(score, other) for other in probabilities if other is not score)}


@cached  # every candidate truth asks again
def _repeats(score: Column, probability: Column) -> bool:
    values, probabilities = score.sample.numbers(), probability.sample.numbers()
    if not profile(score).is_fraction and abs(rank_correlation(values, probabilities)) > _ORDER_OF_A_LOGIT:
        return True
    with_margin = rank_correlation(values, np.abs(probabilities - 0.5))
    return with_margin > _ORDER_OF_A_LOGIT and with_margin > abs(rank_correlation(values, probabilities))


def is_witnessed(truth: Column, answers: Column, columns: Sequence[Column]) -> bool:
    """Whether another column holds this very pair's error, or says on which rows it agrees."""
    named = [c for c in columns if c not in (truth, answers) and not CORRECT_WORDS.isdisjoint(profile(c).words)]
    verdicts = [column.sample.levels.codes for column in named if len(column.sample.levels.values) <= 2]
    if len(truth) >= _FEWEST_ROWS and verdicts:
        is_equal = are_equal(truth.sample, answers.sample) == 1
        if 0 < is_equal.mean() < 1 and any(not np.isin(own[is_equal], own[~is_equal]).any() for own in verdicts):
            return True
    return has_error_column(truth, answers, columns)


def has_error_column(truth: Column, answers: Column, columns: Sequence[Column]) -> bool:
    """Whether another column holds how far apart these two are."""
    named = [c for c in columns if c not in (truth, answers) and not ERROR_WORDS.isdisjoint(profile(c).words)]
    errors = [column for column in named if column.sample.kind == "number" and not profile(column).holds_flags]
    if not errors or len(truth) < _FEWEST_ROWS or truth.sample.kind != "number" or answers.sample.kind != "number":
        return False
    with np.errstate(all="ignore"):
        gap = np.abs(truth.sample.numbers() - answers.sample.numbers())
        relative = gap / np.abs(truth.sample.numbers())
        for size in (np.abs(column.sample.numbers()) for column in errors):
            for expected in (gap, gap**2, relative, 100 * relative):
                known = np.isfinite(size) & np.isfinite(expected)
                if known.any() and np.abs(size - expected)[known].mean() < _ROUNDING * expected[known].mean():
                    return True
    return False


def is_blend(column: Column, answers: Sequence[Column]) -> bool:
    """Whether a column of many numbers is a weighted mean of the answers, or their mean rounded."""
    if not answers or any(one.sample.kind != "number" for one in (column, *answers)):
        return False
    if len(column.sample.levels.values) <= _FEWEST_ROWS or (len(answers) == 1 and answers[0].sample.is_whole):
        return False
    values, parts = column.sample.numbers(), np.column_stack([one.sample.numbers() for one in answers])
    if (values == parts.mean(axis=1).round()).all():
        return True
    if not 1 < len(answers) < len(values) / 2 or not (np.abs(np.column_stack([values, parts])) < LARGEST).all():
        return False
    weights = np.linalg.lstsq(parts, values)[0]
    errors = np.abs(parts - values[:, None]).mean(axis=0)
    return bool(np.abs(parts @ weights - values).mean() < _ROUNDING * errors.min())


def is_vote(column: Column, answers: Sequence[Column]) -> bool:
    """Whether a column always sides with most of the answers, though each of them is often outvoted."""
    if not _FEWEST_VOTERS <= len(answers) <= _MOST_VOTERS or len(column) < FEWEST_FOR_A_CUT:
        return False
    agrees = np.array([are_equal(column.sample, one.sample) == 1 for one in answers])
    allies = [np.sum([are_equal(a.sample, b.sample) == 1 for b in answers], axis=0) for a in answers]
    has_majority = 2 * np.max(allies, axis=0) > len(answers)
    is_never_outvoted = (2 * agrees.sum(axis=0) > len(answers))[has_majority].all()
    return bool(is_never_outvoted and (~agrees[:, has_majority]).sum(axis=1).min() >= _FEWEST_ROWS)


def is_cut_of(column: Column, score: Column) -> bool:
    """Whether some threshold on the score gives both of the column's values.

    A column that is named as a label needs too many rows for a real model to be perfect.
    """
    levels = column.levels
    fewest = FEWEST_FOR_A_CUT if profile(column).role else _FEWEST_FOR_AN_UNNAMED_CUT
    if len(levels.values) != 2 or len(column) < fewest or score.kind != "number":
        return False
    is_known = (levels.codes >= 0) & ~np.isnan(score.numbers())
    return cut_reproduces(score.numbers()[is_known], levels.codes[is_known] == 0)


def restates_scores(column: Column, columns: Sequence[Column]) -> bool:
    """Whether a column is `score ≥ 0.5`, or the class with the highest score, on every row."""
    if len(column.sample.levels.values) > _MOST_CLASSES:
        return False
    classes = rough_classes(column.sample.levels.texts)
    scores = [
        other
        for other in columns
        if other is not column and profile(other).role == "score" and profile(other).is_fraction
    ]
    if len(classes) == 2:
        codes = column.levels.codes
        for score in (other.numbers() for other in scores if other.kind == "number"):
            decided = (codes >= 0) & ~np.isnan(score) & (score != 0.5)
            agree = (codes[decided] == codes[decided][:1]) == (score[decided] > 0.5)
            if agree.all() or not agree.any():
                return True
    return is_top_class(column, scores)


def is_top_class(column: Column, scores: Sequence[Column]) -> bool:
    """Whether the column names the class with the highest score, on every row of the sample."""
    levels = column.sample.levels
    classes = rough_classes(levels.texts)
    score_by_class = ClassNames(classes).largest_group(scores)
    if len(score_by_class) < max(len(classes), 2):
        return False
    values = sample_matrix(list(score_by_class.values()))
    if len(values) != len(column.sample):
        return False
    labels = np.array([*map(canonical, levels.texts), ""])[levels.codes]
    top_classes = np.array(list(score_by_class))[values.argmax(axis=1)]
    return bool((top_classes == labels).all())
