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
from evalcore.util.wording import amount, exact, joined, listed, mid_sentence, percent, plural
from evalcore.view.objective import Objective

_FAULTS = {
    None: "The probabilities show no clear miscalibration on these rows",
    "too high": "The probabilities run too high",
    "too low": "The probabilities run too low",
    "over-confident": "The probabilities are over-confident",
    "under-confident": "The probabilities are under-confident",
    "mixed": "The probabilities are too high in some ranges and too low in others",
}


def best_threshold(analysis: Analysis[Binary]) -> Section:
    optimum = analysis.optimum()
    headline = Sentence(optimum_headline(optimum), "note" if optimum.is_met and optimum.holds else "warning")
    sentence = row_by_row_sentence(analysis) if analysis.applied_rule is None else _under_a_rule(analysis)
    first = [Sentence(sentence, "note")] if sentence else []
    return [*first, headline, Sentence("\n".join(optimum_details(analysis)))]


def _under_a_rule(analysis: Analysis[Binary]) -> str:
    sentence = "These thresholds cut the rule's own probabilities, in place of its last step."
    if not analysis.view.has_costs:
        return sentence
    cost = float(outcome(analysis.changed(thresholds=(), searched=()).summary, analysis.view.objective).cost[0])
    is_less = cost < analysis.optimum().outcome.cost[0]
    total = analysis.rows.words.cost(cost)
    return f"The rule costs {total}, which is less than any one threshold. {sentence}" if is_less else sentence


def promise_sentences(optimum: Optimum, *, is_for_rule: bool = False) -> list[str]:
    """How likely the minimum is to hold, and what it takes to be sure of it."""
    objective, chance = optimum.objective, optimum.chance
    if chance is None or not optimum.with_confidence(None).is_met:
        return []
    odds = "over 99%" if chance > 0.99 else "under 1%" if chance < 0.01 else f"{chance:.0%}"
    lines = [f"On new {optimum.rows.words.nouns}, the chance that this minimum holds is {odds}."]
    if (objective.confidence is not None and optimum.is_met) or (
        objective.confidence is None and chance >= USUAL_CONFIDENCE
    ):
        return lines
    sure = optimum.with_confidence(objective.confidence or USUAL_CONFIDENCE)
    confidence = _confidence_text(sure.objective)
    if sure.is_met and is_for_rule:  # its threshold is on the rule's own scale, and of no use to copy
        outcome_text = _outcome_text(sure.on_new_rows or sure.outcome, sure)
        shortfall = "" if sure.holds else ", which still falls short on the test rows"
        return [*lines, f"Asking for {confidence} confidence gives {outcome_text}{shortfall}."]
    if sure.is_met:
        outcome_text = _outcome_text(sure.outcome, sure)
        return [*lines, f"For {confidence} confidence, use {exact(sure.neat(sure.threshold))}: {outcome_text}."]
    if sure.rows_needed is None:
        return [*lines, f"No threshold clears it by enough for {confidence} confidence."]
    needed = optimum.rows.words.count(sure.rows_needed, "validation" if optimum.validation else "")
    return [*lines, f"To have {confidence} confidence at any threshold would take about {needed}."]


def _confidence_text(objective: Objective) -> str:
    return f"{100 * (objective.confidence or 0):g}%"


def gains(analysis: Analysis[Binary]) -> Section:
    return [
        Sentence(gains_sentence(analysis), "answer"),
        chart("Gains", lambda: gains_figure(swept(analysis, analysis.rows))),
    ]


def calibration(analysis: Analysis[SingleLabel], whose: str) -> Section:
    """`whose` names the class whose probability is judged."""
    error = analysis.metric("ece")
    if error.value is None:
        return [Sentence(f"Calibration cannot be judged: {error.reason}. Add probabilities between 0 and 1.", "note")]
    rows, by_chance = analysis.rows, percent(reliability(analysis.rows).ece_if_calibrated)
    sizes = f"the calibration error is {percent(error.value)}, where chance alone would give {by_chance}"
    return [
        Sentence(f"{_FAULTS[calibration_fault(rows)]}: {sizes}.", "answer"),
        Cards([card(analysis, key) for key in ("ece", "brier", "log_loss")]),
        chart(
            "Reliability diagram",
            lambda: reliability_figure([("", model_colour(analysis), analysis.reliability(rows))]),
            f"Rows are binned by the probability of {whose}. A calibrated model lies on the dotted line.",
        ),
    ]


def abstaining(analysis: Analysis, rows: Binary, share: float) -> Section:
    """At the confidence that answers about this share of the `answering` rows."""
    summary = cut_at_share(rows, analysis.grid(rows), share)
    accuracy, share = PRECISION.estimate(summary), float(summary.counts.flagged[1] / summary.counts.total)
    sentence = (
        f"With a confidence of at least {exact(summary.thresholds[1])}, the model answers {percent(share)} of "
        f"{rows.words.nouns}, "
        f"and is right on {estimate_text(PRECISION, accuracy)} of those."
    )
    title = "Accuracy against the share of rows answered"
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
        return f"Each false alarm costs {alarm}, and each miss {miss}."
    rate = "" if view.prevalence is None else f" at a positive rate of {percent(view.prevalence)}"
    return (
        f"With each false alarm costing {alarm} and each miss {miss}, its mistakes cost {total}{rate}. "
        f"{blind_cost_sentence(analysis)}"
    )


def limits_text(objective: Objective) -> str:
    limits = []
    if objective.min_recall is not None:
        limits.append(f"recall at least {percent(objective.min_recall)}")
    if objective.min_precision is not None:
        limits.append(f"precision at least {percent(objective.min_precision)}")
    if limits and objective.confidence is not None:
        limits[-1] += f" (with {_confidence_text(objective)} confidence)"
    if objective.max_flagged is not None:
        limits.append(f"at most {plural(objective.max_flagged, 'row')} flagged")
    return joined(limits)


def _objective_text(optimum: Optimum) -> str:
    """What a threshold gives, or else the limits that none can keep."""
    metric, limits = target_metric(optimum.objective), limits_text(optimum.objective)
    best = "the least cost" if metric is None else f"the best {mid_sentence(metric.label)}"
    if not limits:
        return best
    return f"{best} with {limits}" if optimum.is_met else limits


def _outcome_text(at_threshold: Sweep, optimum: Optimum) -> str:
    objective = optimum.objective
    precision, recall = (percent(float(metric.of(at_threshold.counts)[0])) for metric in (PRECISION, RECALL))
    parts = [f"precision {precision}", f"recall {recall}"] if at_threshold.flagged_rows[0] else []
    metric = target_metric(objective)
    if metric is None:
        parts.append(f"cost {optimum.rows.words.cost(float(at_threshold.cost[0]))}")
    elif metric not in (PRECISION, RECALL):
        parts.append(f"{metric.label} {percent(float(metric.of(at_threshold.counts)[0]))}")
    return joined([*parts, f"{optimum.rows.words.count(round(float(at_threshold.flagged_rows[0])))} flagged"])


def every_label_sentence(choices: dict[str, Optimum | None]) -> str:
    """What became of meeting an objective for each label. A label that no row has gets None."""
    unmet = [label for label, optimum in choices.items() if optimum is not None and not optimum.is_met]
    absent = [label for label, optimum in choices.items() if optimum is None]
    if not unmet and not absent:
        return f"The objective is met for all {plural(len(choices), 'label')}."
    sentence = (
        f"The objective is met for {len(choices) - len(unmet) - len(absent):,} of {plural(len(choices), 'label')}."
    )
    if unmet:
        sentence += f" No threshold meets it for {listed(unmet, 30)}, so the nearest was used."
    if absent:
        sentence += f" No row is truly {listed(absent, 30, 'or')}, so nothing was set there."
    return sentence


def optimum_headline(optimum: Optimum) -> str:
    prevalence = optimum.objective.prevalence
    opening = "" if prevalence is None else f"At a positive rate of {percent(prevalence)}: "
    threshold = exact(optimum.neat(optimum.threshold))
    goal, result = _objective_text(optimum), _outcome_text(optimum.outcome, optimum)
    none = "none of the thresholds that this link shows" if optimum.allowed else "no threshold"
    if optimum.validation is None:
        if optimum.is_met:
            return f"{opening}Threshold {threshold} gives {goal}: {result}."
        return f"{opening}{none.capitalize()} gives {goal}. The nearest is {threshold}: {result}."

    if optimum.is_met:
        choice = f"threshold {threshold} gives {goal}"
        if not optimum.holds:
            result += ", which falls short of that"
    else:
        choice = f"{none} gives {goal}, and the nearest is {threshold}"
    words = optimum.rows.words
    validation_rows = words.count(optimum.validation.size, "validation")
    return f"{opening}On the {validation_rows}, {choice}. On the test {words.nouns} it gives {result}."


def optimum_details(analysis: Analysis[Binary]) -> list[str]:
    optimum = analysis.optimum()
    lines = [*promise_sentences(optimum), *([_savings(analysis, optimum)] if optimum.objective.has_costs else [])]
    expected = optimum.on_new_rows
    if expected is not None and not optimum.objective.has_limits and not beats_a_blind_guess(analysis, expected):
        lines.append("That is hardly better than giving every row the same answer, which needs no model.")
    low, high = (exact(optimum.neat(end)) for end in optimum.good_range)
    if low != high:
        margin = (
            f"{NEARLY_AS_CHEAP:.0%} of the least cost"
            if optimum.objective.has_costs
            else f"{100 * NEARLY_AS_GOOD:g} point"
        )
        lines.append(f"Thresholds from {low} to {high} do about as well (within {margin}).")
    if optimum.validation is not None:
        return lines
    flatters = "A threshold flatters the rows it was tuned on"
    if expected is None:
        return [*lines, f"{flatters}, so expect somewhat worse on new ones."]
    return [*lines, f"{flatters}. On as many new ones, expect {_outcome_text(expected, optimum)}."]


def _savings(analysis: Analysis[Binary], optimum: Optimum) -> str:
    least, costs = float(optimum.outcome.cost[0]), optimum.at(math.inf, -math.inf).cost
    money = optimum.rows.words.money
    alternatives = {
        "the rule" if analysis.applied_rule and analysis.threshold is None else "the threshold in force": float(
            outcome(analysis.summary, optimum.objective).cost[0]
        ),
        "flagging nothing": float(costs[0]),
        "flagging everything": float(costs[-1]),
    }
    parts = [
        f"{'saves' if cost > least else 'adds'} {money(amount(abs(cost - least)))} against {alternative}"
        for alternative, cost in alternatives.items()
        if not math.isclose(cost, least)
    ]
    return f"It {joined(parts)}." if parts else "No threshold changes the cost."


def gains_sentence(analysis: Analysis[Binary]) -> str:
    rows = analysis.rows
    counts = sweep(rows, np.array([gains_threshold(rows)])).counts
    if not counts.actual[0]:
        return f"No {rows.words.noun} is truly {rows.label(1)}."
    total = counts.flagged + counts.fn + counts.tn
    checked, caught = (percent(float(share[0])) for share in (counts.flagged / total, RECALL.of(counts)))
    return f"The top {checked} of {rows.words.nouns} by score hold {caught} of the class {rows.label(1)}."
