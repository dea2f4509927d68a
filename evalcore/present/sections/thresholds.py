"""Where should the threshold go, and what are the scores worth?"""

import math

import numpy as np

from evalcore.analysis.calibration import calibration_fault, cut_at_share
from evalcore.analysis.findings.general import costlier_than_a_blind_guess
from evalcore.analysis.findings.scores import beats_a_blind_guess
from evalcore.analysis.model import Analysis
from evalcore.analysis.savings import blind_cost_sentence, row_by_row_sentence
from evalcore.analysis.thresholds.grid import gains_threshold
from evalcore.analysis.thresholds.objective import NEARLY_AS_CHEAP, NEARLY_AS_GOOD, Optimum, target_metric
from evalcore.analysis.thresholds.promises import USUAL_CONFIDENCE
from evalcore.analysis.thresholds.sweep import Sweep, outcome, sweep
from evalcore.metrics.calibration import reliability
from evalcore.metrics.tasks.classification import PRECISION, RECALL
from evalcore.present.blocks import Cards, Section, Sentence, chart
from evalcore.present.cards import card, estimate_text
from evalcore.present.figures.curves import coverage_figure, gains_figure, model_colour, reliability_figure, swept
from evalcore.present.sections.costs import price_text
from evalcore.tasks.binary import Binary
from evalcore.tasks.single_label import SingleLabel
from evalcore.util.messages import message, message_in
from evalcore.util.wording import (
    COMMA,
    amount,
    counted,
    exact,
    joined,
    listed,
    mid_sentence,
    percent,
    sentences,
    separated,
)
from evalcore.view.choices import PART_NAMES, VALIDATION
from evalcore.view.objective import Objective

_FAULTS = {
    None: message("The probabilities show no clear miscalibration on these rows"),
    "too high": message("The probabilities run too high"),
    "too low": message("The probabilities run too low"),
    "over-confident": message("The probabilities are over-confident"),
    "under-confident": message("The probabilities are under-confident"),
    "mixed": message("The probabilities are too high in some ranges and too low in others"),
}


def best_threshold(analysis: Analysis[Binary]) -> Section:
    optimum = analysis.optimum()
    headline = Sentence(optimum_headline(optimum), "note" if optimum.is_met and optimum.holds else "warning")
    sentence = row_by_row_sentence(analysis) if analysis.applied_rule is None else _under_a_rule(analysis)
    first = [Sentence(sentence, "note")] if sentence else []
    return [*first, headline, Sentence(separated("\n", optimum_details(analysis)))]


def _under_a_rule(analysis: Analysis[Binary]) -> str:
    sentence = message("These thresholds cut the rule's own probabilities, in place of its last step.")
    if not analysis.view.has_costs:
        return sentence
    cost = float(outcome(analysis.changed(thresholds=(), searched=()).summary, analysis.view.objective).cost[0])
    is_less = cost < analysis.optimum().outcome.cost[0]
    total = analysis.rows.words.cost(cost)
    cheaper = message("The rule costs {total}, which is less than any one threshold.", total=total)
    return sentences(cheaper if is_less else "", sentence)


def promise_sentences(optimum: Optimum, *, is_for_rule: bool = False) -> list[str]:
    """How likely the minimum is to hold, and what it takes to be sure of it."""
    objective, chance = optimum.objective, optimum.chance
    if chance is None or not optimum.with_confidence(None).is_met:
        return []
    lines = [_chance_sentence(chance, optimum.rows.words.nouns)]
    if (objective.confidence is not None and optimum.is_met) or (
        objective.confidence is None and chance >= USUAL_CONFIDENCE
    ):
        return lines
    sure = optimum.with_confidence(objective.confidence or USUAL_CONFIDENCE)
    return [*lines, _how_to_be_sure(sure, is_for_rule=is_for_rule)]


def _chance_sentence(chance: float, nouns: str) -> str:
    if chance > 0.99:
        return message("On new {nouns}, the chance that this minimum holds is over 99%.", nouns=nouns)
    if chance < 0.01:
        return message("On new {nouns}, the chance that this minimum holds is under 1%.", nouns=nouns)
    return message(
        "On new {nouns}, the chance that this minimum holds is {chance}.", nouns=nouns, chance=f"{chance:.0%}"
    )


def _how_to_be_sure(sure: Optimum, *, is_for_rule: bool) -> str:
    confidence = _confidence_text(sure.objective)
    if sure.is_met and is_for_rule:  # its threshold is on the rule's own scale, and of no use to copy
        values = {"confidence": confidence, "outcome": _outcome_text(sure.on_new_rows or sure.outcome, sure)}
        if sure.holds:
            return message("Asking for {confidence} confidence gives {outcome}.", **values)
        return message(
            "Asking for {confidence} confidence gives {outcome}, which still falls short on the test rows.", **values
        )
    if sure.is_met:
        return message(
            "For {confidence} confidence, use {threshold}: {outcome}.",
            confidence=confidence,
            threshold=exact(sure.neat(sure.threshold)),
            outcome=_outcome_text(sure.outcome, sure),
        )
    if sure.rows_needed is None:
        return message("No threshold clears it by enough for {confidence} confidence.", confidence=confidence)
    return message(
        "To have {confidence} confidence at any threshold would take about {rows}.",
        confidence=confidence,
        rows=sure.rows.words.count(sure.rows_needed, PART_NAMES[VALIDATION] if sure.validation else ""),
    )


def _confidence_text(objective: Objective) -> str:
    return f"{100 * (objective.confidence or 0):g}%"


def gains(analysis: Analysis[Binary]) -> Section:
    return [
        Sentence(gains_sentence(analysis), "answer"),
        chart(message_in("chart", "Gains"), lambda: gains_figure(swept(analysis, analysis.rows))),
    ]


def calibration(analysis: Analysis[SingleLabel], whose: str) -> Section:
    """`whose` names the class whose probability is judged."""
    error = analysis.metric("ece")
    if error.value is None:
        sentence = message(
            "Calibration cannot be judged: {reason}. Add probabilities between 0 and 1.", reason=error.reason
        )
        return [Sentence(sentence, "note")]
    rows, by_chance = analysis.rows, percent(reliability(analysis.rows).ece_if_calibrated)
    sentence = message(
        "{verdict}: the calibration error is {error}, where chance alone would give {by_chance}.",
        verdict=_FAULTS[calibration_fault(rows)],
        error=percent(error.value),
        by_chance=by_chance,
    )
    return [
        Sentence(sentence, "answer"),
        Cards([card(analysis, key) for key in ("ece", "brier", "log_loss")]),
        chart(
            message("Reliability diagram"),
            lambda: reliability_figure([("", model_colour(analysis), analysis.reliability(rows))]),
            message(
                "Rows are binned by the probability of {label}. A calibrated model lies on the dotted line.",
                label=whose,
            ),
        ),
    ]


def abstaining(analysis: Analysis, rows: Binary, share: float) -> Section:
    """At the confidence that answers about this share of the `answering` rows."""
    summary = cut_at_share(rows, analysis.grid(rows), share)
    accuracy, share = PRECISION.estimate(summary), float(summary.counts.flagged[1] / summary.counts.total)
    sentence = message(
        "With a confidence of at least {confidence}, the model answers {share} of {nouns}, "
        "and is right on {accuracy} of those.",
        confidence=exact(summary.thresholds[1]),
        share=percent(share),
        nouns=rows.words.nouns,
        accuracy=estimate_text(PRECISION, accuracy),
    )
    title = message("Accuracy against the share of rows answered")
    return [
        Sentence(sentence, "answer"),
        chart(title, lambda: coverage_figure(swept(analysis, rows), (share, accuracy.value or 0))),
    ]


def cost_sentence(analysis: Analysis[Binary]) -> str:
    """What the decisions in force cost, where the view has costs."""
    view = analysis.view
    words = analysis.rows.words
    alarm, miss = (price_text(price or 0, words) for price in (view.cost_fp, view.cost_fn))
    total = words.cost(float(outcome(analysis.summary, view.objective).cost[0]))
    if any(costlier_than_a_blind_guess(analysis)):  # that finding gives the totals
        return message("Each false alarm costs {alarm}, and each miss {miss}.", alarm=alarm, miss=miss)
    values = {"alarm": alarm, "miss": miss, "total": total}
    if view.prevalence is None:
        sentence = message(
            "With each false alarm costing {alarm} and each miss {miss}, its mistakes cost {total}.", **values
        )
    else:
        sentence = message(
            "With each false alarm costing {alarm} and each miss {miss}, its mistakes cost {total} "
            "at a positive rate of {rate}.",
            rate=percent(view.prevalence),
            **values,
        )
    return sentences(sentence, blind_cost_sentence(analysis))


def limits_text(objective: Objective) -> str:
    limits = []
    if objective.min_recall is not None:
        limits.append(message("recall at least {share}", share=percent(objective.min_recall)))
    if objective.min_precision is not None:
        limits.append(message("precision at least {share}", share=percent(objective.min_precision)))
    if limits and objective.confidence is not None:
        limits[-1] = message(
            "{limit} (with {confidence} confidence)", limit=limits[-1], confidence=_confidence_text(objective)
        )
    if objective.max_flagged is not None:
        limits.append(counted("at most {count} row flagged", "at most {count} rows flagged", objective.max_flagged))
    return joined(limits)


def _objective_text(optimum: Optimum) -> str:
    """What a threshold gives, or else the limits that none can keep."""
    metric, limits = target_metric(optimum.objective), limits_text(optimum.objective)
    best = (
        message("the least cost") if metric is None else message("the best {metric}", metric=mid_sentence(metric.label))
    )
    if not limits:
        return best
    return message("{best} with {limits}", best=best, limits=limits) if optimum.is_met else limits


def _outcome_text(at_threshold: Sweep, optimum: Optimum) -> str:
    words, metric = optimum.rows.words, target_metric(optimum.objective)
    precision, recall = (percent(float(one.of(at_threshold.counts)[0])) for one in (PRECISION, RECALL))
    parts = []
    if at_threshold.flagged_rows[0]:
        parts += [message("precision {share}", share=precision), message("recall {share}", share=recall)]
    if metric is None:
        parts.append(message("cost {cost}", cost=words.cost(float(at_threshold.cost[0]))))
    elif metric not in (PRECISION, RECALL):
        parts.append(separated(" ", [metric.label, percent(float(metric.of(at_threshold.counts)[0]))]))
    flagged = words.count(round(float(at_threshold.flagged_rows[0])))
    if not parts:
        return message("{rows} flagged", rows=flagged)
    return message("{figures} and {rows} flagged", figures=separated(COMMA, parts), rows=flagged)


def every_label_sentence(choices: dict[str, Optimum | None]) -> str:
    """What became of meeting an objective for each label. A label that no row has gets None."""
    unmet = [label for label, optimum in choices.items() if optimum is not None and not optimum.is_met]
    absent = [label for label, optimum in choices.items() if optimum is None]
    if not unmet and not absent:
        return counted(
            "The objective is met for all {count} label.", "The objective is met for all {count} labels.", len(choices)
        )
    met = amount(len(choices) - len(unmet) - len(absent))
    parts = [
        counted(
            "The objective is met for {met} of {count} label.",
            "The objective is met for {met} of {count} labels.",
            len(choices),
            met=met,
        )
    ]
    if unmet:
        parts.append(message("No threshold meets it for {labels}, so the nearest was used.", labels=listed(unmet, 30)))
    if absent:
        parts.append(message("No row is truly {labels}, so nothing was set there.", labels=listed(absent, 30, "or")))
    return sentences(*parts)


def optimum_headline(optimum: Optimum) -> str:
    values = {
        "threshold": exact(optimum.neat(optimum.threshold)),
        "goal": _objective_text(optimum),
        "outcome": _outcome_text(optimum.outcome, optimum),
    }
    if optimum.validation is None:
        headline = _choice(optimum, values)
    else:
        values["rows"] = optimum.rows.words.count(optimum.validation.size, PART_NAMES[VALIDATION])
        headline = sentences(_choice_on_validation(optimum, values), _result_on_test(optimum, values["outcome"]))
    if (prevalence := optimum.objective.prevalence) is None:
        return headline
    return message("At a positive rate of {rate}: {headline}", rate=percent(prevalence), headline=headline)


def _choice(optimum: Optimum, values: dict[str, str]) -> str:
    if optimum.is_met:
        return message("Threshold {threshold} gives {goal}: {outcome}.", **values)
    if optimum.allowed:
        return message(
            "None of the thresholds that this link shows gives {goal}. The nearest is {threshold}: {outcome}.", **values
        )
    return message("No threshold gives {goal}. The nearest is {threshold}: {outcome}.", **values)


def _choice_on_validation(optimum: Optimum, values: dict[str, str]) -> str:
    if optimum.is_met:
        return message("On the {rows}, threshold {threshold} gives {goal}.", **values)
    if optimum.allowed:
        return message(
            "On the {rows}, none of the thresholds that this link shows gives {goal}, and the nearest is {threshold}.",
            **values,
        )
    return message("On the {rows}, no threshold gives {goal}, and the nearest is {threshold}.", **values)


def _result_on_test(optimum: Optimum, outcome_text: str) -> str:
    values = {"nouns": optimum.rows.words.nouns, "outcome": outcome_text}
    if optimum.is_met and not optimum.holds:
        return message("On the test {nouns} it gives {outcome}, which falls short of that.", **values)
    return message("On the test {nouns} it gives {outcome}.", **values)


def optimum_details(analysis: Analysis[Binary]) -> list[str]:
    optimum = analysis.optimum()
    lines = [*promise_sentences(optimum), *([_savings(analysis, optimum)] if optimum.objective.has_costs else [])]
    expected = optimum.on_new_rows
    if expected is not None and not optimum.objective.has_limits and not beats_a_blind_guess(analysis, expected):
        lines.append(message("That is hardly better than giving every row the same answer, which needs no model."))
    low, high = (exact(optimum.neat(end)) for end in optimum.good_range)
    if low != high and optimum.objective.has_costs:
        lines.append(
            message(
                "Thresholds from {low} to {high} do about as well (within {share} of the least cost).",
                low=low,
                high=high,
                share=f"{NEARLY_AS_CHEAP:.0%}",
            )
        )
    elif low != high:
        lines.append(
            counted(
                "Thresholds from {low} to {high} do about as well (within {count} point).",
                "Thresholds from {low} to {high} do about as well (within {count} points).",
                100 * NEARLY_AS_GOOD,
                low=low,
                high=high,
            )
        )
    if optimum.validation is not None:
        return lines
    if expected is None:
        warning = message("A threshold flatters the rows it was tuned on, so expect somewhat worse on new ones.")
    else:
        warning = message(
            "A threshold flatters the rows it was tuned on. On as many new ones, expect {outcome}.",
            outcome=_outcome_text(expected, optimum),
        )
    return [*lines, warning]


def _savings(analysis: Analysis[Binary], optimum: Optimum) -> str:
    least, costs = float(optimum.outcome.cost[0]), optimum.at(math.inf, -math.inf).cost
    is_ruled = analysis.applied_rule and analysis.threshold is None
    in_force = message_in("savings", "the rule") if is_ruled else message_in("savings", "the threshold in force")
    alternatives = [
        (in_force, float(outcome(analysis.summary, optimum.objective).cost[0])),
        (message_in("savings", "flagging nothing"), float(costs[0])),
        (message_in("savings", "flagging everything"), float(costs[-1])),
    ]
    changes = [_saving(optimum, name, cost - least) for name, cost in alternatives if not math.isclose(cost, least)]
    if not changes:
        return message("No threshold changes the cost.")
    *others, last = changes
    if not others:
        return message_in("savings", "It {change}.", change=last)
    return message_in("savings", "It {changes} and {last}.", changes=separated(COMMA, others), last=last)


def _saving(optimum: Optimum, alternative: str, saved: float) -> str:
    values = {"cost": optimum.rows.words.cost(abs(saved)), "alternative": alternative}
    if saved > 0:
        return message("saves {cost} against {alternative}", **values)
    return message("adds {cost} against {alternative}", **values)


def gains_sentence(analysis: Analysis[Binary]) -> str:
    rows = analysis.rows
    counts = sweep(rows, np.array([gains_threshold(rows)])).counts
    if not counts.actual[0]:
        return message("No {noun} is truly {label}.", noun=rows.words.noun, label=rows.label(1))
    total = counts.flagged + counts.fn + counts.tn
    checked, caught = (percent(float(share[0])) for share in (counts.flagged / total, RECALL.of(counts)))
    return message(
        "The top {checked} of {nouns} by score hold {caught} of the class {label}.",
        checked=checked,
        nouns=rows.words.nouns,
        caught=caught,
        label=rows.label(1),
    )
