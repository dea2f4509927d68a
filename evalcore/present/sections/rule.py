"""What does a decision rule do, and what does each of its steps gain?"""

import math
import re
from collections import Counter
from collections.abc import Sequence

import numpy as np

from evalcore.analysis.model import Analysis
from evalcore.analysis.rules.gains import Gain, at_prevalence, decision_gain, loss_gains
from evalcore.analysis.thresholds.objective import optimize
from evalcore.data.words import Words
from evalcore.present.blocks import Section, Sentence, TextTable
from evalcore.present.sections.costs import price_text
from evalcore.present.sections.thresholds import limits_text, promise_sentences
from evalcore.rules.rule import Calibration, Correction, Head, Rule, Test
from evalcore.tables.conditions import MISSING, Condition, spoken
from evalcore.tasks.predictions import COST_PER_ROW
from evalcore.util.cache import cached
from evalcore.util.messages import message, message_in
from evalcore.util.wording import (
    capitalized,
    counted,
    exact,
    joined,
    mid_sentence,
    number,
    percent,
    quoted,
    sentences,
    separated,
)
from evalcore.view.choices import PART_NAMES, TEST, VALIDATION

_STEPS = {
    "calibration": message_in("rule", "Calibration"),
    "corrections": message_in("rule", "Corrections"),
    "decision": message_in("rule", "Decision"),
}
_NOT_TAKEN = {"calibration": message("None gains on held-out rows"), "corrections": message("No blind spot to correct")}
_METHODS = {
    "none": message_in("calibration", "none"),
    "logistic": message_in("calibration", "logistic"),
    "isotonic": message_in("calibration", "isotonic"),
}
_PLAIN = Words()
_MOST_LISTED = 12  # corrections


def under_fitted_rule(analysis: Analysis) -> Analysis:
    """The same view with its own rule applied."""
    fit = analysis.rule_fit
    return Analysis(analysis.dataset, analysis.view.with_rule(fit.rule.to_text(), fit.rule.model))


@cached
def gains(analysis: Analysis) -> list[Gain]:
    fit, before, after = analysis.rule_fit, analysis.changed(rule=None), under_fitted_rule(analysis)
    keys = fit.fitter.decision_metrics(fit.rows)
    if before.prices is not None and fit.rule.classes:  # a regression's other steps are judged by cost already
        keys = [COST_PER_ROW, *keys] if analysis.view.objective.has_limits else [COST_PER_ROW]
    old, new = (at_prevalence(side.summary, analysis.view.prevalence) for side in (before, after))
    decided = (decision_gain(after.catalogue[key], old, new, analysis.view.average) for key in keys)
    return [*loss_gains(fit), *decided]


def rule_section(analysis: Analysis) -> Section:
    fit, all_gains = analysis.rule_fit, gains(analysis)
    lines = [
        [
            message_in("rule", "Step"),
            message_in("rule", "Measure"),
            message_in("rule", "Before"),
            message_in("rule", "After"),
            message("Change (95% interval)"),
        ],
        *map(_gain_line, all_gains),
    ]
    return [
        Sentence(_headline(all_gains, fit.rows.total_weight), "answer"),
        Sentence(separated("\n", steps(fit.rule, fit.rows.words))),
        Sentence(separated("\n", cautions(analysis)), "note"),
        TextTable(message("What each step gains"), lines),
        Sentence(_source(analysis), "soft"),
    ]


def _source(analysis: Analysis) -> str:
    """Which rows fitted the rule, and which scored it."""
    fit, prevalence = analysis.rule_fit, analysis.view.prevalence
    count = fit.rows.words.count
    if fit.validation is not None:
        source = message(
            "It was fitted on {fitted}, and scored on {scored}.",
            fitted=count(fit.validation.size, PART_NAMES[VALIDATION]),
            scored=count(fit.rows.size, PART_NAMES[TEST]),
        )
    elif fit.rows.steps is None:
        source = message(
            "Each fifth of the {rows} was scored by a rule that the other four fitted.", rows=count(fit.rows.size)
        )
    else:
        source = message(
            "Each fifth of the {rows} was scored by a rule that the earlier ones fitted.", rows=count(fit.rows.size)
        )
    if prevalence is None:
        return source
    return sentences(
        source, message("Its decisions are scored at a positive rate of {rate}.", rate=percent(prevalence))
    )


def cautions(analysis: Analysis) -> list[str]:
    """How sure its minimum is, or else whether it would do harm."""
    fit, objective = analysis.rule_fit, analysis.view.objective
    if not objective.has_limits:
        is_worse = any(gain.is_clear and gain.is_loss for gain in gains(analysis) if gain.step == "decision")
        return [message("Its decisions are clearly worse than those in force, so keep those.")] if is_worse else []
    if not objective.has_minimum or len(fit.rule.heads) > 1:
        return []
    validation = None if fit.validation is None else fit.fitter.applied(fit.rule, fit.validation)
    optimum = optimize(fit.fitter.applied(fit.rule, fit.rows), objective, None, validation)
    unmet = message("No threshold gives {limits}, so the rule takes the nearest.", limits=limits_text(objective))
    return [*([] if optimum.is_met else [unmet]), *promise_sentences(optimum, is_for_rule=True)]


def _headline(all_gains: Sequence[Gain], size: float) -> str:
    """By the decisions if they clearly change, and else by the losses."""
    clear = [gain for gain in all_gains if gain.is_clear]
    decided = [gain for gain in clear if gain.step == "decision"]
    if not clear:
        return message("No step of a rule clearly changes how well the model does on held-out rows.")
    if decided:
        changes = [_change(gain, size) for gain in decided]
    else:
        changes = [_from_to(mid_sentence(clear[0].measure), number(clear[0].before), number(clear[-1].after))]
    headline = message("On held-out rows, the rule takes {changes}.", changes=joined(changes))
    if not decided and any(gain.step == "decision" and gain.after is not None for gain in all_gains):
        return sentences(headline, message("Its decisions are not clearly better than those in force."))
    return headline


def _change(gain: Gain, size: float) -> str:
    if gain.metric is not None and gain.metric.key == COST_PER_ROW:
        before, after = (gain.metric.text((per_row or 0) * size) for per_row in (gain.before, gain.after))
        return _from_to(message("the cost"), before, after)
    return _from_to(mid_sentence(gain.measure), _value(gain, gain.before), _value(gain, gain.after))


def _from_to(measure: str, before: str, after: str) -> str:
    return message("{measure} from {before} to {after}", measure=measure, before=before, after=after)


def _value(gain: Gain, value: float | None) -> str:
    return number(value) if gain.metric is None else gain.metric.text(value)


def _gain_line(gain: Gain) -> list[str]:
    if gain.after is None and gain.step in _NOT_TAKEN:
        return [_STEPS[gain.step], gain.measure, "–", "–", _NOT_TAKEN[gain.step]]
    change = "–"
    if gain.change is not None and gain.before is not None and gain.after is not None:
        is_share = gain.metric is not None and gain.metric.is_share
        value, low, high = (_signed(x * (100 if is_share else 1)) for x in (gain.after - gain.before, *gain.change))
        if is_share:
            change = message("{value} points ({low} to {high})", value=value, low=low, high=high)
        else:
            change = message("{value} ({low} to {high})", value=value, low=low, high=high)
        if not gain.is_clear:
            change = message("{change}, not clear", change=change)
    if gain.before == gain.after:
        change = message_in("rule", "None")
    return [_STEPS[gain.step], gain.measure, _value(gain, gain.before), _value(gain, gain.after), change]


def _signed(value: float) -> str:
    return separated("", ["+", number(value)]) if value > 0 else number(value)


def steps(rule: Rule, words: Words = _PLAIN) -> list[str]:
    """What it does, a sentence for each step."""
    lines = [_calibration_sentence(rule)]
    for label, head in zip(rule.classes if len(rule.heads) > 1 else [None], rule.heads, strict=True):
        lines += [_correction_sentence(rule, one, label, words) for one in head.corrections]
    if (more := len(lines) - _MOST_LISTED - 1) > 0:
        lines[-more:] = [counted("It has {count} more correction.", "It has {count} more corrections.", more)]
    return [*lines, *filter(None, [_decision_sentence(rule, words)])]


def _correction_sentence(rule: Rule, correction: Correction, label: str | None, words: Words) -> str:
    values = {"group": _place_text(correction, words), "correction": _correction_text(rule, correction)}
    if label is None:
        return message("Where {group}, {correction}.", **values)
    return message("Where {group}, {correction} for {label}.", label=quoted(label), **values)


def _place_text(correction: Correction, words: Words) -> str:
    """Its description, with the owner's names for the columns that it tests.

    A rule keeps that in English, so it is worded anew from the tests wherever they say the same.
    """
    conditions = tuple(map(_as_condition, correction.tests))
    if spoken(conditions) == correction.description:
        return words.conditions(conditions)
    names = sorted({test.column for test in correction.tests}, key=len, reverse=True)
    subject = rf"(?:^|(?<= and )|(?<= ≤ ))({'|'.join(map(re.escape, names))})(?= )"
    return re.sub(subject, lambda match: words.column(match[1]), correction.description)


def _as_condition(test: Test) -> Condition:
    numbers = [np.format_float_positional(number, trim="-") for number in test.numbers]
    values = [*numbers, *test.texts, *[MISSING] * test.blank]
    return Condition(test.column, {"in": "=", "not in": "!="}.get(test.operator, test.operator), "|".join(values))


def _calibration_sentence(rule: Rule) -> str:
    calibration = rule.heads[0].calibration
    if len(rule.heads) > 1:
        methods = Counter(_METHODS.get(head.calibration.method, head.calibration.method) for head in rule.heads)
        parts = [
            counted("{method} for {count} label", "{method} for {count} labels", size, method=method)
            for method, size in methods.items()
        ]
        return message("Its calibration is {methods}.", methods=joined(parts))
    if not rule.classes:
        if calibration.method == "none":
            return message("It keeps the predictions' level.")
        subject = message("each prediction")
        return message("{clause}.", clause=capitalized(_line_text(calibration, subject)))
    if calibration.method == "temperature":
        return message(
            "It calibrates the probabilities with a temperature of {temperature}.",
            temperature=number(1 / (calibration.slope or 1e-9)),
        )
    if calibration.method == "none":
        return message("It keeps the model's own probabilities.")
    method = _METHODS.get(calibration.method, calibration.method)
    if rule.heads[0].are_probabilities:
        return message("It calibrates the probabilities by {method} regression.", method=method)
    return message("It turns the scores into probabilities by {method} regression.", method=method)


def _line_text(line: Calibration, subject: str) -> str:
    """A whole clause on what becomes of the `subject`."""
    if not line.slope:
        return message("it sets {subject} to {value}", subject=subject, value=number(line.shift))
    values = {"subject": subject, "shift": number(abs(line.shift)), "slope": number(line.slope)}
    if line.slope == 1:
        if line.shift >= 0:
            return message("it adds {shift} to {subject}", **values)
        return message("it subtracts {shift} from {subject}", **values)
    if line.shift >= 0:
        return message("it multiplies {subject} by {slope} and adds {shift}", **values)
    return message("it multiplies {subject} by {slope} and subtracts {shift}", **values)


def _correction_text(rule: Rule, correction: Correction) -> str:
    """A whole clause on what it does."""
    shift, slope = correction.shifts[0], correction.slope
    if not rule.classes:
        return _line_text(Calibration("shift", shift, slope), message_in("rule", "the prediction"))
    if len(correction.shifts) > 1:
        return _class_correction_text(rule, correction)
    if not slope:
        return message(
            "it ignores the score, and gives a probability of {probability}",
            probability=percent(1 / (1 + math.exp(-shift))),
        )
    if slope == 1:
        return message("it multiplies the odds by {factor}", factor=number(math.exp(shift)))
    return _line_text(Calibration("shift", shift, slope), message("the log odds"))


def _class_correction_text(rule: Rule, correction: Correction) -> str:
    slope = correction.slope
    if not slope:
        return message("it ignores the scores, and gives each class its share there")
    if not any(correction.shifts):
        return message("it makes the probabilities bolder") if slope > 1 else message("it evens the probabilities out")
    label = quoted(rule.classes[max(range(len(rule.classes)), key=correction.shifts.__getitem__)])
    if slope == 1:
        return message("it makes {label} likelier", label=label)
    if slope > 1:
        return message("it makes the probabilities bolder, and {label} likelier", label=label)
    return message("it evens the probabilities out, and makes {label} likelier", label=label)


def _decision_sentence(rule: Rule, words: Words) -> str:
    if not rule.classes:
        if not rule.widening:
            return ""
        return message("It moves each end of the band out by {distance}.", distance=number(rule.widening))
    if len(rule.heads[0].scores) > 1:
        if rule.costs:
            return message("It then chooses the class of least expected cost.")
        return message("It then chooses the likeliest class.")
    if len(rule.heads) > 1:
        return message("It then gives each label at a threshold of its own.")
    return _flag_sentence(rule.heads[0], quoted(words.name(rule.classes[1])), words)


def _flag_sentence(head: Head, label: str, words: Words) -> str:
    if head.threshold is not None:
        return message(
            "It then answers {label} from a probability of {threshold}.", label=label, threshold=exact(head.threshold)
        )
    alarm, miss = head.prices
    if alarm.column is None and miss.column is None and alarm.usual + miss.usual:
        threshold = number(alarm.usual / (alarm.usual + head.odds * miss.usual))
        return message("It then answers {label} above a probability of {threshold}.", label=label, threshold=threshold)
    alarm_text, miss_text = (price_text(price.column or price.usual, words) for price in head.prices)
    return message(
        "It then answers {label} where the probability × {miss} is more than (1 − probability) × {alarm}.",
        label=label,
        miss=miss_text,
        alarm=alarm_text,
    )


def odd_inputs(rule: Rule) -> str:
    """What becomes of a missing value or an unseen category."""
    lines = [
        message("A row without the model's output gets no decision. A number that cannot be read counts as missing.")
    ]
    if rule.corrections:
        lines.append(
            message(
                "In a correction, a missing value or an unseen category meets a condition with ≠ and no other, unless "
                "the condition names blanks."
            )
        )
    for price in dict.fromkeys(price for head in rule.heads for price in head.prices if price.column):
        lines.append(
            message(
                "A missing {column} counts as {value}.", column=quoted(str(price.column)), value=number(price.usual)
            )
        )
    return sentences(*lines)
