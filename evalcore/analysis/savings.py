"""What other answers would save: the class of least expected cost, or all predictions shifted."""

import math
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from evalcore.analysis.baselines import Baseline
from evalcore.analysis.model import Analysis
from evalcore.analysis.rules.calibrations import cheapest_shift
from evalcore.analysis.rules.fitting import RuleFit
from evalcore.analysis.targets import total_cost
from evalcore.analysis.thresholds.objective import Optimum
from evalcore.analysis.thresholds.rule import DecisionRule
from evalcore.data.prices import Prices
from evalcore.data.words import Words
from evalcore.errors import InputError, UndefinedError
from evalcore.metrics.catalogue import cost_per_row
from evalcore.stats.ranking import sides
from evalcore.stats.sampling import sampling
from evalcore.stats.summary import Pairing, Summary
from evalcore.tasks.costs import row_prices
from evalcore.tasks.multiclass import Multiclass
from evalcore.tasks.predictions import COST_PER_ROW, Predictions
from evalcore.tasks.regression import Regression
from evalcore.util.arrays import Floats, significant
from evalcore.util.cache import cached_recently
from evalcore.util.messages import message
from evalcore.util.wording import amount, number

_FOLDS = 5
_FEWEST_ROWS = 30  # to choose a shift from
_TOO_MANY_TO_OVERFIT = 50_000  # rows of each class, for a calibration, which then needs no cross-fitting


@dataclass(frozen=True)
class Saving:
    """`before` and `after` are costs per row. `shift` is what to add to each prediction of a regression."""

    before: float
    after: float
    is_clear: bool
    shift: float | None = None


def blind_cost(analysis: Analysis) -> Baseline | None:
    """The cheapest answer that ignores the row, with its total cost on as many rows as these."""
    rows, view = analysis.rows, analysis.view
    if analysis.prices is None or not rows.was_baseline_known or (guess := analysis.blind_guess(COST_PER_ROW)) is None:
        return None
    if view.prevalence is None:
        return Baseline(guess.action, (guess.value or 0) * rows.total_weight)
    totals = (
        Baseline(action, total_cost(DecisionRule().apply(constant), view).value)
        for action, constant in rows.blind_guesses(COST_PER_ROW, analysis.prices)
    )
    return min(totals, key=lambda total: total.value or 0)


def blind_cost_sentence(analysis: Analysis) -> str:
    cost, guess = total_cost(analysis.summary, analysis.view).value or 0, blind_cost(analysis)
    if guess is None or guess.value is None:
        return ""
    values = {"guess": guess.title, "cost": analysis.rows.words.cost(guess.value)}
    if guess.value < cost and not math.isclose(guess.value, cost):
        return message("{guess} would cost less: {cost}.", **values)
    return message("{guess} would cost {cost}.", **values)


def saving_row_by_row(analysis: Analysis) -> Saving | None:
    """Of flagging each row by its own costs, against the best single threshold. None unless it is clearly cheaper."""
    owners, objective = analysis.unrestricted, analysis.view.objective
    if not any(objective.cost_columns) or objective.has_limits or objective.prevalence or owners.applied_rule:
        return None
    with suppress(InputError):  # there may be no rule for these rows
        fit = owners.changed(correct_slices=False).rule_fit
        if owners.prices is not None and any(price.column for price in fit.rule.heads[0].prices):
            saving = _row_by_row(fit, owners.optimum(), owners.prices)
            return saving if saving.is_clear else None
    return None


@cached_recently
def _row_by_row(fit: RuleFit, optimum: Optimum, prices: Prices) -> Saving:
    """On all the rows: a few very costly ones can decide it, and a sample would miss them."""
    rows = optimum.rows
    single = DecisionRule().with_searched(1, optimum).apply(rows)
    is_plentiful = fit.validation is None and min(rows.unit_count, *map(len, sides(rows))) >= _TOO_MANY_TO_OVERFIT
    by_row = fit.fitter.applied(fit.rule, fit.rows) if is_plentiful else fit.held_out()
    return _tested(rows.changed(predicted=single.predicted), by_row, prices)


def row_by_row_sentence(analysis: Analysis) -> str:
    if (saving := saving_row_by_row(analysis)) is None:
        return ""
    rows = analysis.rows
    cost, least = (
        rows.words.money(number(significant(per_row * rows.total_weight))) for per_row in (saving.after, saving.before)
    )
    return message(
        "A rule that weighs each {noun}'s own costs is clearly cheaper than any one threshold: about {cost}, against "
        "{least}.",
        noun=rows.words.noun,
        cost=cost,
        least=least,
    )


def saving_by_class(analysis: Analysis[Multiclass]) -> Saving | None:
    if analysis.prices is None:
        return None
    return _by_class(analysis.changed(least_cost=False).rows, analysis.prices)


@cached_recently
def _by_class(rows: Multiclass, prices: Prices) -> Saving | None:
    with suppress(UndefinedError):
        return _tested(rows, rows.at_least_cost(prices), prices)
    return None


def saving_by_shift(analysis: Analysis[Regression]) -> Saving | None:
    if analysis.prices is None or len(analysis.rows) < _FEWEST_ROWS:
        return None
    return _by_shift(analysis.rows, analysis.prices, analysis.validation())


@cached_recently
def _by_shift(rows: Regression, prices: Prices, validation: Regression | None) -> Saving:
    """The shift is scored on rows that did not choose it. Without validation rows, each fold gets the others' shift."""
    if validation is not None:
        (shift,) = _best_shifts(validation, prices, [np.ones(len(validation))])
        return _tested(rows, rows.changed(predicted=rows.predicted + shift), prices, shift)
    fold = sampling(rows).row_folds(_FOLDS)
    portions = [np.ones(len(rows)), *((fold != number).astype(float) for number in range(_FOLDS))]
    shift, *by_fold = _best_shifts(rows, prices, portions)
    return _tested(rows, rows.changed(predicted=rows.predicted + np.array(by_fold)[fold]), prices, shift)


def _best_shifts(rows: Regression, prices: Prices, portions: list[Floats]) -> list[float]:
    """One for each portion of the rows."""
    over, under = row_prices(rows, prices.over), row_prices(rows, prices.under)
    weights = 1 if rows.sample_weight is None else rows.sample_weight
    return [significant(cheapest_shift(-rows.residuals, over, under, portion * weights), 2) for portion in portions]


def _tested(before: Predictions, after: Predictions, prices: Prices, shift: float | None = None) -> Saving:
    metric, sides = cost_per_row(prices), [Summary(rows, rows.decide({})) for rows in (before, after)]
    old, new = (metric.estimate(side).value or 0 for side in sides)
    return Saving(old, new, new < old and (metric.difference(Pairing(*sides), "macro").p or 0) < 0.05, shift)


def saving_sentence(saving: Saving, words: Words) -> str:
    before, after = (words.money(number(cost)) for cost in (saving.before, saving.after))
    costs = {"before": before, "after": after}
    if saving.shift is None and saving.is_clear:
        return message(
            "Choosing the class of least expected cost for each row would take the cost per row from {before} to "
            "{after}.",
            **costs,
        )
    if saving.shift is None:
        return message(
            "Choosing the class of least expected cost for each row would take the cost per row from {before} to "
            "{after}, which is no clear saving.",
            **costs,
        )
    if not saving.is_clear:
        return message("No shift of the predictions would clearly cost less.")
    shift = amount(abs(saving.shift))
    if saving.shift >= 0:
        return message(
            "Raising every prediction by {shift} would take the cost per row from {before} to {after}, on rows that "
            "did not choose that shift.",
            shift=shift,
            **costs,
        )
    return message(
        "Lowering every prediction by {shift} would take the cost per row from {before} to {after}, on rows that did "
        "not choose that shift.",
        shift=shift,
        **costs,
    )
