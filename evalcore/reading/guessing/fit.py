"""How well a column's values suit being a model's output for a truth. All is judged on a sample of the rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np

from evalcore.data.roles import Roles
from evalcore.reading.arrays.outputs import LARGEST
from evalcore.reading.guessing.target import SOME_HITS, TruthColumns, is_close
from evalcore.reading.labels.codebook import Codebook, label_codes
from evalcore.reading.labels.extraction import class_finder
from evalcore.reading.labels.label_sets import may_hold_lists
from evalcore.reading.labels.matching_answers import are_equal
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.tags import is_tag, prefix_and_type
from evalcore.util.arrays import Ints, correlation, rank_correlation
from evalcore.util.cache import cached

_CLEAR = 2.5  # standard errors, where that of an agreement or a correlation by chance is 1 / √rows
_MOSTLY, _PARTLY = 0.7, 0.3  # of the answers are the truth's classes; the rest may be refusals
_STRONG = 0.5  # an agreement or correlation that needs no test
_SAME_SIZE = 4  # two columns are on one scale if their mean sizes differ by less than this factor
_FEW_CLASSES = 20
_MOST_WORDINGS = 300  # in which a class is sought
_MOST_CLASSES = 200  # bounds the pattern that finds a class in a sentence


class Level(IntEnum):
    UNRELATED = 0
    CONTRARY = 1  # the same labels, and clearly worse than chance
    RENAMED = 2  # it follows the truth, but in other labels or on another scale
    WORDY = 3  # its sentences name the truth's classes
    ALIKE = 4  # the same labels or scale, as even a useless model has
    FITS = 5  # and it agrees with the truth more than chance


@dataclass(frozen=True, order=True)
class Fit:
    """`skill` is 0 for chance and 1 for perfect agreement."""

    level: Level
    skill: float = 0.0


def _alike(skill: float, rows: int) -> Fit:
    is_clear = abs(skill) >= _STRONG or abs(skill) * np.sqrt(rows) >= _CLEAR
    if not is_clear:
        return Fit(Level.ALIKE, skill)
    return Fit(Level.FITS if skill > 0 else Level.CONTRARY, skill)


@cached
def answer_fit(truth: TruthColumns, answers: Column) -> Fit:
    if truth.is_multilabel:
        shares_labels = any(label in text for label in truth.classes[:20] for text in answers.sample.levels.texts[:50])
        if not shares_labels:
            return Fit(Level.UNRELATED)
        return Fit(Level.FITS if may_hold_lists(answers) else Level.ALIKE)
    column = truth.columns[0]
    if column.sample.kind == "date" or answers.sample.kind == "date":
        return Fit(Level.UNRELATED)
    if profile(column).role == "label" and len(column.sample.levels.values) == 1:  # nothing can agree or disagree
        return Fit(Level.ALIKE)
    if truth.is_quantity:
        return _quantity_fit(column, answers)
    if truth.holds_tags and all(map(is_tag, answers.sample.levels.texts)):
        types = [{prefix_and_type(tag)[1] for tag in one.sample.levels.texts} - {None} for one in (column, answers)]
        if types[1] and types[0].isdisjoint(types[1]):  # such as chunks beside names
            return Fit(Level.UNRELATED)
        return max(_label_fit(truth, answers), Fit(Level.ALIKE))
    if truth.is_open_ended:
        hits = float(np.mean(are_equal(column.sample, answers.sample) == 1))
        if hits >= SOME_HITS:
            return Fit(Level.FITS, hits)
        return Fit(Level.UNRELATED if answers.looks_numeric or profile(answers).holds_flags else Level.ALIKE)
    if not truth.may_be_quantity or answers.sample.kind != "number":
        return _label_fit(truth, answers)
    as_quantity = _quantity_fit(column, answers)
    if not answers.sample.is_whole:
        return as_quantity
    as_labels = _label_fit(truth, answers)  # among many numbers, any flag's 0 and 1 are classes
    return (
        as_quantity
        if as_labels.level is Level.ALIKE and len(truth.classes) > _FEW_CLASSES
        else max(as_quantity, as_labels)
    )


def _quantity_fit(truth: Column, estimate: Column) -> Fit:
    """The skill is the share by which the MAE is under that of always guessing the median."""
    if not estimate.looks_numeric:
        return Fit(Level.UNRELATED)
    if truth.sample.kind != "number" or estimate.sample.kind != "number":  # a stray word, which is reported later
        return Fit(Level.ALIKE)
    actual, estimated = truth.sample.numbers(), estimate.sample.numbers()
    usable = (np.abs(actual) < LARGEST) & (np.abs(estimated) < LARGEST)
    actual, estimated = actual[usable], estimated[usable]
    if not len(actual):
        return Fit(Level.UNRELATED)
    spread = np.abs(actual - np.median(actual)).mean()
    skill = max(1 - np.abs(actual - estimated).mean() / spread, 0) if spread else 0
    is_fraction = profile(estimate).is_fraction
    is_flag = len(estimate.sample.levels.values) == 2 and (is_fraction or profile(estimate).holds_flags)
    if is_flag or (is_fraction and np.abs(actual).mean() > 2):
        return Fit(Level.UNRELATED)  # a probability or a flag
    if is_close(truth, estimate):
        return Fit(Level.FITS, float(skill))
    true_size, size = np.abs(actual).mean(), np.abs(estimated).mean()
    may_shrink_to_zero = abs(np.median(actual)) < spread  # as a weak model of returns, or of sparse sales, does
    if size <= _SAME_SIZE * true_size and (may_shrink_to_zero or true_size <= _SAME_SIZE * size):
        return Fit(Level.ALIKE, float(skill))
    return Fit(Level.RENAMED if rank_correlation(actual, estimated) > _STRONG else Level.UNRELATED)


def _label_fit(truth: TruthColumns, answers: Column) -> Fit:
    column, sample = truth.columns[0].sample, answers.sample
    texts, true_texts = sample.levels.texts, column.levels.texts
    book = Codebook.of([*true_texts, *truth.classes], texts, Roles(keep=(*true_texts, *texts)))
    classes = sorted(book.true_classes)
    actual, given = label_codes(column, book.truth, classes), label_codes(sample, book.predicted, classes)
    is_answered = (actual >= 0) & (sample.levels.codes >= 0)
    if not is_answered.any():
        return Fit(Level.UNRELATED)
    actual, given, own_codes = actual[is_answered], given[is_answered], sample.levels.codes[is_answered]
    fit, shared = _alike(_kappa(actual, given), len(actual)), np.mean(given >= 0)
    if shared > _MOSTLY:
        return fit
    if not answers.looks_numeric and len(classes) <= _MOST_CLASSES:
        find_class = class_finder(classes)
        found = np.array([find_class(text) is not None for text in texts[:_MOST_WORDINGS]])
        if np.average(found, weights=sample.levels.sizes[:_MOST_WORDINGS]) > _STRONG:
            return Fit(Level.WORDY, max(fit.skill, 0))
    if shared > _PARTLY and fit.level is Level.FITS:
        return fit
    association = _association(actual, own_codes) if 2 * len(texts) <= len(actual) else 0
    return Fit(Level.RENAMED, association) if association > _PARTLY else Fit(Level.UNRELATED)


def _kappa(actual: Ints, given: Ints) -> float:
    """Cohen's kappa. An answer of −1 is no class."""
    size = max(int(actual.max()), int(given.max())) + 2
    shares = [np.bincount(codes.astype(np.intp) + 1, minlength=size) / len(codes) for codes in (actual, given)]
    by_chance = float(shares[0] @ shares[1])
    return (float(np.mean(actual == given)) - by_chance) / (1 - by_chance) if by_chance < 1 else 0.0


def _association(actual: Ints, codes: Ints) -> float:
    """The agreement if each code stood for the class whose rows have it most often."""
    counts = np.zeros((int(codes.max()) + 1, int(actual.max()) + 1))
    np.add.at(counts, (codes, actual), 1)
    return _kappa(actual, (counts / np.maximum(counts.sum(axis=0), 1)).argmax(axis=1)[codes])


def score_fit(truth: TruthColumns, scores: Sequence[Column]) -> Fit:
    """A lone score may be either class's, so only the strength of its link counts."""
    if truth.is_multilabel or any(score.sample.kind != "number" for score in scores):
        return Fit(Level.ALIKE)
    if truth.is_quantity or truth.is_open_ended:
        return Fit(Level.UNRELATED)
    values = np.column_stack([score.sample.numbers() for score in scores])
    actual = truth.columns[0].sample.levels.codes
    usable = (actual >= 0) & np.isfinite(values).all(axis=1)
    if not usable.any():
        return Fit(Level.ALIKE)
    actual, values = actual[usable], values[usable]
    if len(scores) > 1:
        return _alike(max(_association(actual, values.argmax(axis=1)), 0), len(actual))
    if len(truth.classes) > 2:
        return Fit(Level.ALIKE if truth.names.named_by(scores[0]) else Level.UNRELATED)
    is_commonest = actual == np.bincount(actual).argmax()
    return _alike(abs(correlation(np.unique(values[:, 0], return_inverse=True)[1], is_commonest)), len(actual))
