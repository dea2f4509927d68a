"""Columns that would explain the model's errors only because they know the outcome, or another model's view of it."""

import re
from collections.abc import Iterator

import numpy as np

from evalcore.analysis.slices.facets import fixed_facet
from evalcore.analysis.slices.misfit import Misfit
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.analysis.slices.results import Leak
from evalcore.analysis.slices.search import Search
from evalcore.analysis.slices.trials import Trial, trials_of_answers, trials_of_scores
from evalcore.stats.tests import critical_z
from evalcore.tables.column import Column
from evalcore.tables.conditions import text_lengths
from evalcore.tables.profile import profile
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Array, Bools, Floats, correlation, rank_correlation, ranks, spaced
from evalcore.util.cache import cached

_AFTERWARDS = re.compile(
    r"\b(reviewed|complain(ts?|ed)|charge ?backs?|refund(ed|s)?|disputed?|later|subsequent|afterwards?|resol(ved|ution)"
    r"|escalated|investigated|audited|confirmed|appealed|recover(ed|y|ies)|collections?|(writ(e|ten)|charged?) ?off"
    r"|follow ?up|outcome)\b|投[訴诉]|[複复覆]核|退款|事[後后]"
)
_BEFOREHAND = re.compile(r"\b(prev(ious)?|prior|past|last|earlier|before|histor(y|ical)|ever|\d+[dmy])\b|[過过]去|先前")
_RISK_WORDS = frozenset({"risk", "propensity", "decile"})  # beside those for a score or a prediction
_INPUT_SCORES = frozenset({"credit", "fico", "bureau"})  # they are scores, but the model is meant to have used them

_SAMPLE_ROWS = 4_000
_CLEAR = critical_z(10_000)  # as for that many columns, since a leak is set aside unasked
# A flag that no name gives away is too good if it multiplies the odds of a class beyond the score this many times:
# the lower figure if it marks much of the class and little else, and the higher if most of its rows are of the class.
_STRONG_ODDS, _HUGE_ODDS = 8, 20
_MUCH_OF_THE_CLASS, _LITTLE_ELSE = 0.4, 0.15
_STRAYS = 0.05  # of the rarer side's rows, which a column may get wrong and still spell the outcome out
# A number is too good if it alone ranks the outcomes as well as the model does, within these limits, and has this
# correlation with what the model missed.
_TELLING_AUC, _TELLING_FOR_FLAGS = (0.75, 0.85), 0.35
_TELLING_CORRELATION, _TELLING_FOR_VALUES = 0.8, 0.5
_AGREES, _AGREES_CLOSELY = 0.5, 0.8  # the rank correlation of another model's score with this one's
_CALIBRATED = 0.05  # the largest gap between a probability's mean and the share of its class


@cached
def leak_in(rows: Predictions, name: str) -> Leak | None:
    column = rows.table[name]
    if name in rows.table.derived:
        return None
    words = " ".join(profile(column).words)
    # A text named “complaint” is more likely what the model was given.
    is_named = bool(_AFTERWARDS.search(words)) and not _BEFOREHAND.search(words) and not profile(column).is_free_text
    for trial in trials_of_scores(rows) or trials_of_answers(rows):
        outcome = trial.outcome
        if outcome.kind == "band":
            continue
        if is_named and Search(trial.misfit, [fixed_facet(rows, name)], 1).best_single() > _CLEAR:
            return Leak(name, outcome.kind, outcome.code)
        # A column that only knows where the model is wrong may well be the cause.
        if outcome.kind != "right" and _is_too_good(trial, column):
            return Leak(name, outcome.kind, outcome.code)
    return None


def _is_too_good(trial: Trial, column: Column) -> bool:
    misfit = trial.misfit
    places = misfit.rows.places(misfit.members)
    values: Array
    if profile(column).is_free_text:
        values = np.where(text_lengths(column)[places] > 0, 0, -1)
    else:
        values = column.levels.codes[places] if column.kind == "text" else column.quantities(places)
    picked = spaced(len(values), _SAMPLE_ROWS)
    if trial.outcome.is_share and any(_is_telling_flag(trial, flag) for flag in _flags(trial, values, picked)):
        return True
    return column.kind == "number" and len(np.unique(values[picked])) > 2 and _is_telling_number(misfit, values, picked)


def _flags(trial: Trial, values: Array, picked: Array) -> Iterator[Bools]:
    """The ways in which a column may mark a class. Text comes as codes, with -1 for a blank."""
    levels, codes, sizes = np.unique(values[picked], return_inverse=True, return_counts=True)
    is_text = values.dtype.kind != "f"
    is_blank = values < 0 if is_text else np.isnan(values)
    usual = levels[sizes.argmax()]
    if len(levels) == 2 or sizes.max() > len(picked) / 2:  # yes against no, or an amount against none
        yield ~is_blank if np.isnan(usual) else values != usual
    if len(levels) <= 2:
        return
    if is_blank.any():  # a reason that is given only for one outcome
        yield from (is_blank, ~is_blank)
    if is_text and len(levels) <= len(picked) / SMALLEST_GROUP:  # a status, each of whose values belongs to one outcome
        actual = trial.misfit.expectation.actual[picked] > 0
        is_of_class = np.bincount(codes, actual) > sizes / 2
        strays = np.count_nonzero(is_of_class[codes] != actual)
        if strays <= _STRAYS * min(actual.sum(), (~actual).sum()):
            yield np.isin(values, levels[is_of_class])


def _is_telling_flag(trial: Trial, flag: Bools) -> bool:
    misfit, weights = trial.misfit, trial.sample.weights
    actual = misfit.expectation.actual > 0
    if min(trial.sample.counts[side].sum() for side in (flag, ~flag)) < SMALLEST_GROUP:
        return False
    if misfit.rate(flag) < misfit.rate(~flag):
        actual = ~actual
    cells = np.bincount(2 * flag + actual, weights, 4).reshape(2, 2) + weights.min() / 2  # by flag, and then by class
    odds = cells[1, 1] * cells[0, 0] / (cells[1, 0] * cells[0, 1])
    if odds < _STRONG_ODDS or misfit.test(flag, enough=_CLEAR) < _CLEAR:
        return False
    here, there = misfit.expectation.correction(flag), misfit.expectation.correction(~flag)
    odds_beyond_score = np.exp(abs(np.mean(misfit.design[flag] @ (here - there))))
    of_class, of_others = cells[1, 1] / cells[:, 1].sum(), cells[1, 0] / cells[:, 0].sum()
    if odds_beyond_score >= _STRONG_ODDS and of_class >= _MUCH_OF_THE_CLASS and of_others <= _LITTLE_ELSE:
        return True
    return bool(min(odds, odds_beyond_score) >= _HUGE_ODDS and cells[1, 1] >= cells[1, 0])


def _is_telling_number(misfit: Misfit, values: Array, picked: Array) -> bool:
    picked = picked[np.isfinite(values[picked])]
    if len(picked) < _SAMPLE_ROWS // 20:
        return False
    order, actual = ranks(values[picked]), misfit.expectation.actual[picked]
    with_missed = abs(correlation(order, misfit.residuals[picked]))
    if not misfit.outcome.is_share:
        if with_missed < _TELLING_FOR_VALUES:
            return False
        models_own = rank_correlation(misfit.expectation.eta[picked], actual)
        return abs(rank_correlation(order, actual)) >= max(_TELLING_CORRELATION, models_own)
    share = actual.mean()
    if min(share, 1 - share) * len(picked) < 2 * SMALLEST_GROUP:
        return False
    # A correlation with a rare class is low at best, so it is scaled to that with two classes of equal size.
    is_news = with_missed / np.sqrt(4 * share * (1 - share)) >= _TELLING_FOR_FLAGS
    if not is_news or with_missed * np.sqrt(len(picked)) < _CLEAR:
        return False
    models_own = _auc(ranks(misfit.expectation.eta[picked]), actual > 0)
    return _auc(order, actual > 0) >= float(np.clip(models_own, *_TELLING_AUC))


def _auc(order: Floats, is_positive: Bools) -> float:
    """From mid-ranks less a half, as the Mann–Whitney statistic, in whichever direction is the better."""
    share = is_positive.mean()
    auc = float((order[is_positive].mean() / len(order) - share / 2) / (1 - share))
    return max(auc, 1 - auc)


@cached
def is_another_models_score(rows: Predictions, name: str) -> bool:
    """Whether it is named like a score and agrees with this model's, or is a probability that agrees closely."""
    column = rows.table[name]
    named = profile(column)
    if column.kind == "date" or name in rows.table.derived or named.is_free_text or _INPUT_SCORES & set(named.words):
        return False
    is_named = bool(named.roles & {"score", "prediction"} or _RISK_WORDS & set(named.words))
    if not is_named and not named.is_fraction:
        return False
    for trial in trials_of_scores(rows):
        picked = spaced(len(trial.sample), _SAMPLE_ROWS)
        members, weights = trial.sample.members[picked], trial.sample.weights[picked]
        order, places = ranks(trial.outcome.stated[members]), rows.places(members)
        values = (
            _mean_by_level(column.levels.codes[places], order) if column.kind == "text" else column.quantities(places)
        )
        agreement = abs(rank_correlation(values, order))
        if is_named and agreement >= _AGREES:
            return True
        is_probability = trial.outcome.is_share and named.is_fraction and not named.holds_flags
        if is_probability and agreement >= _AGREES_CLOSELY:
            bias = np.average(np.nan_to_num(values) - trial.outcome.actual[members], weights=weights)
            if abs(bias) <= _CALIBRATED:
                return True
    return False


def _mean_by_level(codes: Array, values: Floats) -> Floats:
    """Each row's level, as the mean value in it. With too many levels, that would be the value itself."""
    _, codes, sizes = np.unique(codes, return_inverse=True, return_counts=True)
    if len(sizes) > len(codes) / SMALLEST_GROUP:
        return np.zeros(len(codes))
    return (np.bincount(codes, values) / sizes)[codes]
