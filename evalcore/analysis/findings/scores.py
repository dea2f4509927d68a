"""The checks on a model's scores: their direction, their threshold and their calibration."""

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np

from evalcore.analysis.calibration import Fault, calibration_fault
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
from evalcore.util.messages import message
from evalcore.util.wording import amount, counted, exact, number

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
        sentence = message(
            "ROC AUC is {auc}, below the 0.5 of chance. Check which class the score is for.", auc=number(auc.value)
        )
        yield Finding("doubtful_input", sentence, "reading")


def better_threshold(analysis: Analysis[Binary]) -> Iterator[Finding]:
    if sentence := row_by_row_sentence(analysis):
        yield Finding("better_threshold", sentence, "rule")
        return
    if not (sentence := _better_threshold(analysis.unrestricted)):
        return
    finding = Finding("better_threshold", sentence, "threshold")
    if analysis.optimum().allowed:  # the exact one is not for this reader
        finding = replace(finding, sentence=message("Another threshold would do clearly better."))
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
    if objective.has_costs:
        return _cut_in_cost(analysis, expected, threshold)
    return _gain_in_f_score(analysis, expected, threshold)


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
            message(
                "The scores rank the {nouns} no better than chance (ROC AUC {auc}), so no threshold will help.",
                nouns=analysis.rows.words.nouns,
                auc=number(auc.value),
            ),
        )


def _cut_in_cost(analysis: Analysis[Binary], expected: Sweep, threshold: str) -> str:
    cost, least = total_cost(analysis.summary, analysis.view), float(expected.cost[0])
    if least >= min(WORTH_A_CHANGE * (cost.value or 0), cost.low or 0):
        return ""
    money = analysis.rows.words.money
    return message(
        "A threshold of {threshold} would cut the cost from {before} to about {after}.",
        threshold=threshold,
        before=money(number(cost.value)),
        after=money(number(least)),
    )


def _gain_in_f_score(analysis: Analysis[Binary], expected: Sweep, threshold: str) -> str:
    rows, metric, now = analysis.rows, f_score(analysis.view.beta), outcome(analysis.summary, analysis.view.objective)
    before, after = (float(np.nan_to_num(metric.of(sweep.counts))[0]) for sweep in (now, expected))
    in_force = metric.estimate(analysis.summary)
    if after - before <= max(_LARGE_GAIN, (in_force.high or 0) - (in_force.value or 0)):
        return ""
    tp, fp, tp_now, fp_now = (round(float(count[0])) for count in (expected.tp, expected.fp, now.tp, now.fp))
    return counted(
        "A threshold of {threshold} would do much better: it finds about {found} {label} {nouns} in place of "
        "{found_now}, with {count} false alarm in place of {alarms_now}.",
        "A threshold of {threshold} would do much better: it finds about {found} {label} {nouns} in place of "
        "{found_now}, with {count} false alarms in place of {alarms_now}.",
        fp,
        threshold=threshold,
        found=amount(tp),
        label=rows.label(1),
        nouns=rows.words.nouns,
        found_now=amount(tp_now),
        alarms_now=amount(fp_now),
    )


def suspect_labels(analysis: Analysis[SingleLabel]) -> Iterator[Finding]:
    """Far more confident mistakes than the model's own probabilities allow for."""
    with suppress(UndefinedError):
        rows = analysis.rows.scored
        if rows.has_all_scores and (mistakes := _sure_mistakes(rows)):
            size, share = mistakes
            yield Finding(
                "suspect_labels",
                message(
                    "The model is sure that the given answer is wrong on about {rows} ({share}). Either those labels "
                    "are wrong, or the model is far too confident.",
                    rows=rows.words.count(significant(size, 2)),
                    share=f"{100 * share:.0f}%",
                ),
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
        yield Finding("miscalibration", _miscalibration(fault, f"{100 * bins.ece:.0f}"), "calibration")


def _miscalibration(fault: Fault, size: str) -> str:
    return {
        "too high": message(
            "The probabilities cannot be taken at face value: they are too high, by {size} points on average.",
            size=size,
        ),
        "too low": message(
            "The probabilities cannot be taken at face value: they are too low, by {size} points on average.", size=size
        ),
        "over-confident": message(
            "The probabilities cannot be taken at face value: they are over-confident, by {size} points on average.",
            size=size,
        ),
        "under-confident": message(
            "The probabilities cannot be taken at face value: they are under-confident, by {size} points on average.",
            size=size,
        ),
        "mixed": message(
            "The probabilities cannot be taken at face value: they are too high in some ranges and too low in others, "
            "by {size} points on average.",
            size=size,
        ),
    }[fault]
