"""The checks on a model's scores: their direction, their threshold and their calibration."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evalcore.analysis.calibration import calibration_fault
from evalcore.analysis.findings.finding import Finding
from evalcore.analysis.findings.general import BEATS_A_GUESS, WORTH_A_CHANGE
from evalcore.analysis.model import Analysis
from evalcore.analysis.savings import row_by_row_sentence
from evalcore.analysis.slices.population import SMALLEST_GROUP
from evalcore.analysis.targets import total_cost
from evalcore.analysis.thresholds.sweep import Sweep, outcome
from evalcore.errors import UndefinedError
from evalcore.metrics.calibration import reliability
from evalcore.metrics.tasks.classification import f_score
from evalcore.stats.intervals import share_interval
from evalcore.stats.sampling import sampling
from evalcore.tasks.binary import Binary
from evalcore.tasks.classification import Classification
from evalcore.tasks.single_label import SingleLabel
from evalcore.util.arrays import significant
from evalcore.util.cache import cached
from evalcore.util.wording import exact, number, plural

_LARGE_GAIN = 0.1  # in the F-score
_HARDLY_ANY_SKILL = 0.6  # in ROC AUC
_SURE = 0.95
_MANY_SURE_MISTAKES = 0.02  # of the rows
_LARGE_MISCALIBRATION = 0.05  # beyond what chance gives


def reversed_scores(analysis: Analysis[Classification]) -> Iterator[Finding]:
    if not analysis.rows.has_scores:
        return
    auc = analysis.metric("roc_auc")
    if auc.value is not None and auc.value < 0.5 and (auc.high or 0) < 0.5:
        sentence = f"ROC AUC is {number(auc.value)}, below the 0.5 of chance. Check which class the score is for."
        yield Finding("doubtful_input", sentence, "reading")


def better_threshold(analysis: Analysis[Binary]) -> Iterator[Finding]:
    if sentence := row_by_row_sentence(analysis):
        yield Finding("better_threshold", sentence, "rule")
        return
    if not (sentence := _better_threshold(analysis.unrestricted)):
        return
    finding = Finding("better_threshold", sentence, "threshold")
    if analysis.optimum().allowed:  # the exact one is not for this reader
        finding = replace(finding, sentence="Another threshold would do clearly better.")
    yield finding


def _better_threshold(analysis: Analysis[Binary]) -> str:
    objective = analysis.view.objective
    is_chosen = objective.has_limits or analysis.is_threshold_chosen
    if not analysis.rows.scores or (is_chosen and not objective.has_costs):
        return ""
    optimum = analysis.optimum()
    if (expected := optimum.on_new_rows) is None or not beats_a_blind_guess(analysis, expected):
        return ""
    threshold = exact(optimum.neat(optimum.threshold))
    gain = _cut_in_cost(analysis, expected) if objective.has_costs else _gain_in_f_score(analysis, expected)
    return f"A threshold of {threshold} would {gain}." if gain else ""


def beats_a_blind_guess(analysis: Analysis[Binary], expected: Sweep) -> bool:
    """Whether a threshold's outcome is better by the view's objective than flagging every row, and than none."""
    blind = analysis.optimum().at(math.inf, -math.inf)
    if analysis.view.objective.has_costs:
        return bool(expected.cost[0] < BEATS_A_GUESS * blind.cost.min())
    own, guessed = (np.nan_to_num(f_score(analysis.view.beta).of(one.counts)).max() for one in (expected, blind))
    return bool(1 - own < BEATS_A_GUESS * (1 - guessed))


def no_better_than_chance(analysis: Analysis[Binary]) -> Iterator[Finding]:
    if not analysis.rows.scores:
        return
    auc = analysis.metric("roc_auc")
    if auc.low is not None and auc.high is not None and auc.low <= 0.5 <= auc.high < _HARDLY_ANY_SKILL:
        yield Finding(
            "no_skill",
            f"The scores rank the {analysis.rows.words.nouns} no better than chance (ROC AUC {number(auc.value)}), so "
            "no threshold will help.",
        )


def _cut_in_cost(analysis: Analysis[Binary], expected: Sweep) -> str | None:
    cost, least = total_cost(analysis.summary, analysis.view), float(expected.cost[0])
    if least >= min(WORTH_A_CHANGE * (cost.value or 0), cost.low or 0):
        return None
    money = analysis.rows.words.money
    return f"cut the cost from {money(number(cost.value))} to about {money(number(least))}"


def _gain_in_f_score(analysis: Analysis[Binary], expected: Sweep) -> str | None:
    rows, metric, now = analysis.rows, f_score(analysis.view.beta), outcome(analysis.summary, analysis.view.objective)
    before, after = (float(np.nan_to_num(metric.of(sweep.counts))[0]) for sweep in (now, expected))
    in_force = metric.estimate(analysis.summary)
    if after - before <= max(_LARGE_GAIN, (in_force.high or 0) - (in_force.value or 0)):
        return None
    tp, fp, tp_now, fp_now = (round(float(count[0])) for count in (expected.tp, expected.fp, now.tp, now.fp))
    return (
        f"do much better: it finds about {tp:,} {rows.label(1)} {rows.words.nouns} in place of {tp_now:,}, with "
        f"{plural(fp, 'false alarm')} in place of {fp_now:,}"
    )


def suspect_labels(analysis: Analysis[SingleLabel]) -> Iterator[Finding]:
    """Far more confident mistakes than the model's own probabilities allow for."""
    with suppress(UndefinedError):
        rows = analysis.rows.scored
        if rows.has_all_scores and (mistakes := _sure_mistakes(rows)):
            size, share = mistakes
            yield Finding(
                "suspect_labels",
                f"The model is sure that the given answer is wrong on about {rows.words.count(significant(size, 2))} "
                f"({100 * share:.0f}%). Either those labels are wrong, or the model is far too confident.",
                "suspects",
            )


@cached
def _sure_mistakes(rows: SingleLabel) -> tuple[int, float] | None:
    """Their number and share, if that is three times the share expected, and clearly over twice."""
    stated, came_true = rows.calibration_pairs()
    is_sure = rows.is_sure(stated, _SURE)
    is_wrong = is_sure & ((stated >= 0.5) != came_true)
    size, share = rows.size_of(is_wrong), rows.mean(is_wrong)
    if share < _MANY_SURE_MISTAKES or size < SMALLEST_GROUP:
        return None
    expected = rows.mean(is_sure * np.minimum(stated, 1 - stated))
    if share < 3 * expected:
        return None
    low, _ = share_interval(share, sampling(rows).share_size(lambda: is_wrong))
    return (size, share) if low > 2 * expected else None


def miscalibrated(analysis: Analysis[SingleLabel]) -> Iterator[Finding]:
    if not analysis.rows.has_scores or analysis.metric("ece").value is None:
        return
    bins, fault = reliability(analysis.rows), calibration_fault(analysis.rows)
    if fault is not None and bins.ece - bins.ece_if_calibrated >= _LARGE_MISCALIBRATION:
        how = "too high in some ranges and too low in others" if fault == "mixed" else fault
        size = f"{100 * bins.ece:.0f} points on average"
        sentence = f"The probabilities cannot be taken at face value: they are {how}, by {size}."
        yield Finding("miscalibration", sentence, "calibration")
