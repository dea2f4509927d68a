"""What does a decision rule do, and what does each of its steps gain?"""

import math
import re
from collections import Counter
from collections.abc import Sequence

from evalcore.analysis.model import Analysis
from evalcore.analysis.rules.gains import Gain, at_prevalence, decision_gain, loss_gains
from evalcore.analysis.thresholds.objective import optimize
from evalcore.data.words import Words
from evalcore.present.blocks import Section, Sentence, TextTable
from evalcore.present.sections.costs import price_text
from evalcore.present.sections.thresholds import limits_text, promise_sentences
from evalcore.rules.rule import Calibration, Correction, Head, Rule
from evalcore.tasks.predictions import COST_PER_ROW
from evalcore.util.cache import cached
from evalcore.util.wording import exact, joined, mid_sentence, number, percent, plural, quoted

_STEPS = {"calibration": "Calibration", "corrections": "Corrections", "decision": "Decision"}
_NOT_TAKEN = {"calibration": "None gains on held-out rows", "corrections": "No blind spot to correct"}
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
    lines = [["Step", "Measure", "Before", "After", "Change (95% interval)"], *map(_gain_line, all_gains)]
    words = fit.rows.words
    if fit.validation is None:
        others = "the other four" if fit.rows.steps is None else "the earlier ones"
        source = f"Each fifth of the {words.count(fit.rows.size)} was scored by a rule that {others} fitted."
    else:
        source = (
            f"It was fitted on {words.count(fit.validation.size, 'validation')}, and scored on "
            f"{words.count(fit.rows.size, 'test')}."
        )
    if analysis.view.prevalence is not None:
        source += f" Its decisions are scored at a positive rate of {percent(analysis.view.prevalence)}."
    return [
        Sentence(_headline(all_gains, fit.rows.total_weight), "answer"),
        Sentence("\n".join(steps(fit.rule, words))),
        Sentence("\n".join(cautions(analysis)), "note"),
        TextTable("What each step gains", lines),
        Sentence(source, "soft"),
    ]


def cautions(analysis: Analysis) -> list[str]:
    """How sure its minimum is, or else whether it would do harm."""
    fit, objective = analysis.rule_fit, analysis.view.objective
    if not objective.has_limits:
        is_worse = any(gain.is_clear and gain.is_loss for gain in gains(analysis) if gain.step == "decision")
        return ["Its decisions are clearly worse than those in force, so keep those."] if is_worse else []
    if not objective.has_minimum or len(fit.rule.heads) > 1:
        return []
    validation = None if fit.validation is None else fit.fitter.applied(fit.rule, fit.validation)
    optimum = optimize(fit.fitter.applied(fit.rule, fit.rows), objective, None, validation)
    unmet = [] if optimum.is_met else [f"No threshold gives {limits_text(objective)}, so the rule takes the nearest."]
    return [*unmet, *promise_sentences(optimum, is_for_rule=True)]


def _headline(all_gains: Sequence[Gain], size: float) -> str:
    """By the decisions if they clearly change, and else by the losses."""
    clear = [gain for gain in all_gains if gain.is_clear]
    decided = [gain for gain in clear if gain.step == "decision"]
    if not clear:
        return "No step of a rule clearly changes how well the model does on held-out rows."
    if not decided:
        change = f"{mid_sentence(clear[0].measure)} from {number(clear[0].before)} to {number(clear[-1].after)}"
        return f"On held-out rows, the rule takes {change}."
    return f"On held-out rows, the rule takes {joined([_change(gain, size) for gain in decided])}."


def _change(gain: Gain, size: float) -> str:
    if gain.metric is not None and gain.metric.key == COST_PER_ROW:
        before, after = (gain.metric.text((per_row or 0) * size) for per_row in (gain.before, gain.after))
        return f"the cost from {before} to {after}"
    return f"{mid_sentence(gain.measure)} from {_value(gain, gain.before)} to {_value(gain, gain.after)}"


def _value(gain: Gain, value: float | None) -> str:
    return number(value) if gain.metric is None else gain.metric.text(value)


def _gain_line(gain: Gain) -> list[str]:
    if gain.after is None and gain.step in _NOT_TAKEN:
        return [_STEPS[gain.step], gain.measure, "–", "–", _NOT_TAKEN[gain.step]]
    change = "–"
    if gain.change is not None and gain.before is not None and gain.after is not None:
        is_share = gain.metric is not None and gain.metric.is_share
        value, low, high = (_signed(x * (100 if is_share else 1)) for x in (gain.after - gain.before, *gain.change))
        change = f"{value}{' points' * is_share} ({low} to {high}){'' if gain.is_clear else ', not clear'}"
    if gain.before == gain.after:
        change = "None"
    return [_STEPS[gain.step], gain.measure, _value(gain, gain.before), _value(gain, gain.after), change]


def _signed(value: float) -> str:
    return f"+{number(value)}" if value > 0 else number(value)


def steps(rule: Rule, words: Words = _PLAIN) -> list[str]:
    """What it does, a sentence for each step."""
    lines = [_calibration_sentence(rule)]
    for label, head in zip(rule.classes if len(rule.heads) > 1 else [None], rule.heads, strict=True):
        whose = "" if label is None else f" for {quoted(label)}"
        lines += [f"Where {_place_text(one, words)}, {_correction_text(rule, one)}{whose}." for one in head.corrections]
    if len(lines) > _MOST_LISTED + 1:
        lines[_MOST_LISTED + 1 :] = [f"It has {plural(len(lines) - _MOST_LISTED - 1, 'more correction')}."]
    return [*lines, *filter(None, [_decision_sentence(rule, words)])]


def _place_text(correction: Correction, words: Words) -> str:
    """Its description, with the owner's names for the columns that it tests."""
    names = sorted({test.column for test in correction.tests}, key=len, reverse=True)
    subject = rf"(?:^|(?<= and )|(?<= ≤ ))({'|'.join(map(re.escape, names))})(?= )"
    return re.sub(subject, lambda match: words.column(match[1]), correction.description)


def _calibration_sentence(rule: Rule) -> str:
    calibration = rule.heads[0].calibration
    if len(rule.heads) > 1:
        methods = Counter(head.calibration.method for head in rule.heads)
        parts = [f"{method} for {plural(size, 'label')}" for method, size in methods.items()]
        return f"Its calibration is {joined(parts)}."
    if not rule.classes:
        return (
            f"It {_line_text(calibration, 'each prediction')}."
            if calibration.method != "none"
            else "It keeps the predictions' level."
        )
    if calibration.method == "temperature":
        return f"It calibrates the probabilities with a temperature of {number(1 / (calibration.slope or 1e-9))}."
    if calibration.method == "none":
        return "It keeps the model's own probabilities."
    verb = "calibrates the probabilities" if rule.heads[0].are_probabilities else "turns the scores into probabilities"
    return f"It {verb} by {calibration.method} regression."


def _line_text(line: Calibration, subject: str) -> str:
    move = f"{'adds' if line.shift >= 0 else 'subtracts'} {number(abs(line.shift))}"
    if not line.slope:
        return f"sets {subject} to {number(line.shift)}"
    if line.slope == 1:
        return f"{move} {'to' if line.shift >= 0 else 'from'} {subject}"
    return f"multiplies {subject} by {number(line.slope)} and {move}"


def _correction_text(rule: Rule, correction: Correction) -> str:
    shift, slope = correction.shifts[0], correction.slope
    if not rule.classes:
        return f"it {_line_text(Calibration('shift', shift, slope), 'the prediction')}"
    if len(correction.shifts) > 1:
        if not slope:
            return "it ignores the scores, and gives each class its share there"
        favoured = rule.classes[max(range(len(rule.classes)), key=correction.shifts.__getitem__)]
        parts = [f"makes {quoted(favoured)} likelier"] if any(correction.shifts) else []
        parts += [f"trusts the scores {'more' if slope > 1 else 'less'}"] if slope != 1 else []
        return f"it {joined(parts)}"
    if not slope:
        return f"it ignores the score, and gives a probability of {percent(1 / (1 + math.exp(-shift)))}"
    if slope == 1:
        return f"it multiplies the odds by {number(math.exp(shift))}"
    return f"it {_line_text(Calibration('shift', shift, slope), 'the log odds')}"


def _decision_sentence(rule: Rule, words: Words) -> str:
    if not rule.classes:
        return f"It moves each end of the band out by {number(rule.widening)}." if rule.widening else ""
    if len(rule.heads[0].scores) > 1:
        return f"It then chooses the {'class of least expected cost' if rule.costs else 'likeliest class'}."
    if len(rule.heads) > 1:
        return "It then gives each label at a threshold of its own."
    return f"It then answers {quoted(words.name(rule.classes[1]))} {_flag_condition(rule.heads[0], words)}."


def _flag_condition(head: Head, words: Words) -> str:
    if head.threshold is not None:
        return f"from a probability of {exact(head.threshold)}"
    alarm, miss = head.prices
    if alarm.column is None and miss.column is None and alarm.usual + miss.usual:
        return f"above a probability of {number(alarm.usual / (alarm.usual + head.odds * miss.usual))}"
    alarm_text, miss_text = (price_text(price.column or price.usual, words) for price in head.prices)
    return f"where the probability × {miss_text} is more than (1 − probability) × {alarm_text}"


def odd_inputs(rule: Rule) -> str:
    """What becomes of a missing value or an unseen category."""
    lines = ["A row without the model's output gets no decision. A number that cannot be read counts as missing."]
    if rule.corrections:
        lines.append(
            "In a correction, a missing value or an unseen category meets a condition with ≠ and no other, unless "
            "the condition names blanks."
        )
    for price in dict.fromkeys(price for head in rule.heads for price in head.prices if price.column):
        lines.append(f"A missing {quoted(str(price.column))} counts as {number(price.usual)}.")
    return " ".join(lines)
