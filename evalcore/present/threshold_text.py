"""Sentences on choosing a threshold, and on what the scores are worth."""

import math

import numpy as np

from evalcore.analysis.aim import NEARLY_AS_CHEAP, NEARLY_AS_GOOD, Choice, goal
from evalcore.analysis.confidence import answering
from evalcore.analysis.decision import decide, flagging_nothing
from evalcore.analysis.evaluation import Evaluation
from evalcore.analysis.steps import gains_threshold, nearest
from evalcore.analysis.sweep import Sweep, outcome, sweep
from evalcore.metrics.calibration import TENTHS, Reliability, reliability
from evalcore.metrics.catalogue import PRECISION, RECALL
from evalcore.predictions import Predictions
from evalcore.present.cards import estimate_text
from evalcore.view import View
from evalcore.wording import amount, exact, joined, listed, mid_sentence, percent, plural, quoted


def cost_sentence(evaluation: Evaluation) -> str:
    """What the decisions in force cost; empty without costs."""
    view = evaluation.view
    if not view.has_costs or evaluation.task != "binary":
        return ""
    alarm, miss = (
        f"its {quoted(cost)}" if isinstance(cost, str) else amount(cost or 0) for cost in (view.cost_fp, view.cost_fn)
    )
    total, unflagged = (
        amount(float(outcome(one, view).cost[0])) for one in (evaluation.summary, flagging_nothing(evaluation.rows))
    )
    rate = "" if view.prevalence is None else f" at a positive rate of {percent(view.prevalence)}"
    return (
        f"With each false alarm costing {alarm} and each miss {miss}, its mistakes cost {total}{rate}. "
        f"Flagging nothing would cost {unflagged}."
    )


def _aim_text(aim: View) -> str:
    metric = goal(aim)
    floors = [
        f"{name} at least {percent(floor)}"
        for name, floor in (("recall", aim.min_recall), ("precision", aim.min_precision))
        if floor is not None
    ]
    floors += [] if aim.max_flagged is None else [f"at most {plural(aim.max_flagged, 'row')} flagged"]
    best = "the least cost" if metric is None else f"the best {mid_sentence(metric.label)}"
    return f"{best} with {joined(floors)}" if floors else best


def _outcome_text(found: Sweep, aim: View) -> str:
    precision, recall = (percent(float(metric.of(found.counts)[0])) for metric in (PRECISION, RECALL))
    parts = [f"precision {precision}", f"recall {recall}"] if found.flagged_rows[0] else []
    metric = goal(aim)
    if metric is None:
        parts.append(f"cost {amount(float(found.cost[0]))}")
    elif metric not in (PRECISION, RECALL):
        parts.append(f"{metric.label} {percent(float(metric.of(found.counts)[0]))}")
    return joined([*parts, f"{plural(round(float(found.flagged_rows[0])), 'row')} flagged"])


def every_label_sentence(choices: dict[str, Choice | None]) -> str:
    """What became of meeting an aim for each label. A label that no row has gets None."""
    unmet = [label for label, choice in choices.items() if choice is not None and not choice.is_met]
    absent = [label for label, choice in choices.items() if choice is None]
    if not unmet and not absent:
        return f"The aim is met for all {plural(len(choices), 'label')}."
    said = f"The aim is met for {len(choices) - len(unmet) - len(absent):,} of {plural(len(choices), 'label')}."
    if unmet:
        said += f" No threshold meets it for {listed(unmet, 30)}, so the nearest was used."
    return said + (f" No row is truly {listed(absent, 30, 'or')}, so nothing was set there." if absent else "")


def choice_headline(choice: Choice) -> str:
    at, result = exact(choice.neat(choice.threshold)), _outcome_text(choice.outcome, choice.aim)
    rate = "" if choice.aim.prevalence is None else f"At a positive rate of {percent(choice.aim.prevalence)}: "
    if choice.is_met:
        return f"{rate}Threshold {at} gives {_aim_text(choice.aim)}: {result}."
    return f"{rate}No threshold gives {_aim_text(choice.aim)}. The nearest is {at}: {result}."


def choice_details(evaluation: Evaluation) -> list[str]:
    choice = evaluation.choice()
    found = [_savings(evaluation, choice)] if choice.aim.has_costs else []
    low, high = (exact(choice.neat(end)) for end in choice.good_range)
    if low != high:
        margin = (
            f"{NEARLY_AS_CHEAP:.0%} of the least cost" if choice.aim.has_costs else f"{100 * NEARLY_AS_GOOD:g} point"
        )
        found.append(f"Thresholds from {low} to {high} do about as well (within {margin}).")
    flatters = "A threshold flatters the rows it was tuned on"
    if (expected := evaluation.on_new_rows()) is None:
        return [*found, f"{flatters}, so expect somewhat worse on new ones."]
    return [*found, f"{flatters}. On as many new rows, expect {_outcome_text(expected, choice.aim)}."]


def _savings(evaluation: Evaluation, choice: Choice) -> str:
    least, costs = float(choice.outcome.cost[0]), choice.options.cost
    others = {
        "the threshold in force": float(outcome(evaluation.summary, evaluation.view).cost[0]),
        "flagging nothing": float(costs[0]),
        "flagging everything": float(costs[-1]),
    }
    parts = [
        f"{'saves' if cost > least else 'adds'} {amount(abs(cost - least))} against {what}"
        for what, cost in others.items()
        if not math.isclose(cost, least)
    ]
    return f"It {joined(parts)}." if parts else "No threshold changes the cost."


def gains_sentence(evaluation: Evaluation) -> str:
    rows = evaluation.rows
    counts = sweep(rows, np.array([gains_threshold(rows)])).counts
    if not counts.actual[0]:
        return f"No row is truly {quoted(rows.classes[1])}."
    total = counts.flagged + counts.fn + counts.tn
    checked, found = (percent(float(share[0])) for share in (counts.flagged / total, RECALL.of(counts)))
    return f"The top {checked} of rows by score hold {found} of the class {quoted(rows.classes[1])}."


def shown_reliability(evaluation: Evaluation, rows: Predictions) -> Reliability:
    """In tenths; where rows are withheld, between the nearest thresholds that may be shown."""
    exact = reliability(rows)
    if evaluation.disclosure.rows:
        return exact
    steps = evaluation.steps_for(answering(rows) or rows)
    edges = set(nearest(steps, np.array(TENTHS)).tolist()) - {steps[0], steps[-1]}
    return reliability(rows, tuple(sorted(edges)))


def calibration_sentence(evaluation: Evaluation) -> str:
    found = reliability(evaluation.rows)
    error, by_chance = percent(found.ece), percent(found.ece_if_calibrated)
    sizes = f"the calibration error is {error}, where chance alone would give {by_chance}"
    if found.ece <= 2 * found.ece_if_calibrated:
        return f"The probabilities show no clear miscalibration on these rows: {sizes}."
    gap = found.share * (found.stated - found.observed)
    towards_certainty = gap * (np.sign(found.stated - 0.5) if evaluation.task == "binary" else 1)
    if evaluation.task == "binary" and abs(gap.sum()) > max(0.7 * found.ece, abs(towards_certainty.sum()) - 1e-12):
        fault = f"run too {'high' if gap.sum() > 0 else 'low'}"
    elif abs(towards_certainty.sum()) > 0.4 * found.ece:
        fault = "are over-confident" if towards_certainty.sum() > 0 else "are under-confident"
    else:
        fault = "are too high in some ranges and too low in others"
    return f"The probabilities {fault}: {sizes}."


def abstaining(evaluation: Evaluation, rows: Predictions, share: float) -> tuple[str, tuple[float, float]]:
    """The confidence cut-off that answers about this share of `answering` rows, and its (share, accuracy)."""
    steps = evaluation.steps_for(rows)
    counts = sweep(rows, steps).counts
    answered = counts.flagged / counts.flagged[-1]
    cut = float(steps[1 + np.abs(answered[1:] - share).argmin()])
    summary = decide(rows, ((1, cut),))
    accuracy, share = PRECISION.estimate(summary), float(summary.counts.flagged[1] / summary.counts.total)
    said = (
        f"With a confidence of at least {exact(cut)}, the model answers {percent(share)} of rows, and is "
        f"right on {estimate_text(PRECISION, accuracy)} of those."
    )
    return said, (share, accuracy.value or 0)
