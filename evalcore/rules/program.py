"""A rule as named formulas. evalcore and the exported code all run this one program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evalcore.rules.expressions import (
    Expression,
    call,
    case,
    evaluated,
    first_highest,
    joined,
    lifted,
    line_through,
    number_in,
    text_among,
    variable,
)
from evalcore.rules.rule import Correction, Head, Price, Rule, Score, Test
from evalcore.tables.table import Table

SUREST = 1e-12  # a probability is held this far from 0 and 1, so that its log odds are finite
_LARGEST_EXPONENT = 300  # beyond which exp is an error in Python and in PostgreSQL
# Systems differ in the last digit of ln and exp. Probabilities are rounded, so that this can never tip a decision.
_DIGITS = 1e9
_TRUE_AND_FALSE = (("true", "True", "TRUE", "1"), ("false", "False", "FALSE", "0"))

Layer = dict[str, Expression]


@dataclass
class Program:
    """Each layer uses only those before it. The `scores` come first, and there is no decision if one is missing.

    `probabilities` and `decisions` name the results. A decision is a class's place or a value, unless it
    `flags_each_label`.
    """

    scores: Layer = field(default_factory=dict)
    layers: list[Layer] = field(default_factory=list)
    probabilities: list[str] = field(default_factory=list)
    decisions: list[str] = field(default_factory=list)
    flags_each_label: bool = False

    def run(self, scores: Sequence[Any], table: Table, places: Any) -> Mapping[str, Any]:
        variables = dict(zip(self.scores, scores, strict=True))
        with np.errstate(all="ignore"):
            for layer in self.layers:
                variables |= {name: evaluated(formula, variables, table, places) for name, formula in layer.items()}
        return variables

    def define(self, depth: int, name: str, formula: Expression) -> Expression:
        self.layers += [{} for _ in range(depth + 1 - len(self.layers))]
        self.layers[depth][name] = formula
        return variable(name)


def program_of(rule: Rule) -> Program:
    program = Program()
    _BUILDERS[rule.task](program, rule)
    program.layers = [layer for layer in program.layers if layer]
    return program


def _add_labels(program: Program, rule: Rule) -> None:
    program.flags_each_label = True
    for number, head in enumerate(rule.heads):
        _add_flag(program, head, f"_{number}")


def _add_flag(program: Program, head: Head, suffix: str) -> None:
    program.scores[f"score{suffix}"] = formula_of(head.scores[0])
    x = probability = variable(f"score{suffix}")
    if head.calibration.method != "none" or head.corrections:
        if head.are_probabilities:
            x = program.define(0, f"stated{suffix}", _within(x, SUREST, 1 - SUREST))
            x = program.define(1, f"log_odds{suffix}", call("ln", x / (lifted(1) - x)))
        x = _calibrated_and_corrected(program, head, x, suffix)
        probability = lifted(1) / (call("exp", _within(x, -_LARGEST_EXPONENT, _LARGEST_EXPONENT) * -1) + 1)
    probability = program.define(4, f"probability{suffix}", _rounded(probability))
    if head.threshold is not None:
        is_flagged = probability.op(">=", head.threshold)
    else:
        alarm, miss = map(_price, head.prices)
        is_flagged = _linear(probability * miss, 0, head.odds).op(">", (lifted(1) - probability) * alarm)
    program.define(5, f"flag{suffix}", case([(is_flagged, 1)], 0))
    program.probabilities.append(f"probability{suffix}")
    program.decisions.append(f"flag{suffix}")


def _add_classes(program: Program, rule: Rule) -> None:
    (head,), costs = rule.heads, rule.costs
    program.scores = {f"score_{place}": formula_of(score) for place, score in enumerate(head.scores)}
    shares = list(map(variable, program.scores))
    if head.calibration.method != "none" or head.corrections or not head.are_probabilities:
        for place, x in enumerate(shares):
            if head.are_probabilities:
                x = program.define(1, f"logit_{place}", call("ln", _within(x, SUREST, 1)))
            logit = _calibrated_and_corrected(program, head, x, f"_{place}", place)
            odds = call("exp", _within(logit, -_LARGEST_EXPONENT, _LARGEST_EXPONENT))
            shares[place] = program.define(4, f"odds_{place}", odds)
        total = program.define(5, "total", joined("+", shares))
        shares = [odds / total for odds in shares]
    merits = shares = [program.define(6, f"probability_{n}", _rounded(share)) for n, share in enumerate(shares)]
    if costs:
        savings = (
            [share * -line[place] for share, line in zip(shares, costs, strict=True)] for place in range(len(shares))
        )
        merits = [program.define(7, f"merit_{place}", joined("+", parts)) for place, parts in enumerate(savings)]
    program.define(8, "choice", first_highest(merits))
    program.probabilities = [f"probability_{place}" for place in range(len(shares))]
    program.decisions = ["choice"]


def _add_value(program: Program, rule: Rule) -> None:
    (head,) = rule.heads
    program.scores["prediction"] = formula_of(head.scores[0])
    program.decisions = [_calibrated_and_corrected(program, head, variable("prediction"), "").parts[0]]


_BUILDERS: dict[str, Callable[[Program, Rule], None]] = {
    "binary": lambda program, rule: _add_flag(program, rule.heads[0], ""),
    "multilabel": _add_labels,
    "multiclass": _add_classes,
    "regression": _add_value,
}


def _calibrated_and_corrected(program: Program, head: Head, x: Expression, suffix: str, place: int = 0) -> Expression:
    calibration = head.calibration
    if calibration.method == "isotonic":
        x = program.define(2, f"calibrated{suffix}", line_through(x, calibration.knots, calibration.heights))
    elif calibration.method != "none":
        x = program.define(2, f"calibrated{suffix}", _linear(x, calibration.shift, calibration.slope))
    if not head.corrections:
        return x
    branches = [(holds(one), _linear(x, one.shifts[place], one.slope)) for one in head.corrections]
    return program.define(3, f"corrected{suffix}", case(branches, x))


def _linear(x: Expression, shift: float, slope: float) -> Expression:
    if not slope:
        return lifted(shift)
    x = x if slope == 1 else x * slope
    return x + shift if shift else x


def _within(x: Expression, low: float, high: float) -> Expression:
    return case([(x.op("<", low), low), (x.op(">", high), high)], x)


def _rounded(probability: Expression) -> Expression:
    return call("floor", probability * _DIGITS + 0.5) / _DIGITS


def _price(price: Price) -> Expression:
    if price.column is None:
        return lifted(price.usual)
    return case([(call("missing", number_in(price.column)), price.usual)], number_in(price.column))


def formula_of(score: Score) -> Expression:
    first = number_in(score.columns[0])
    if score.reading == "difference":
        return first - number_in(score.columns[1])
    if score.reading.endswith("confidence"):
        share = first / 100 if score.reading.startswith("percent") else first
        return case([(text_among(score.columns[1], _spelled_any_way(score.spellings)), share)], lifted(1) - share)
    return {"as is": first, "complement": lifted(1) - first, "negated": first * -1, "percent": first / 100}[
        score.reading
    ]


def holds(correction: Correction) -> Expression:
    return joined("and", list(map(_test, correction.tests)))


def _test(test: Test) -> Expression:
    is_negated = test.operator == "not in"
    if not test.numbers:
        return text_among(test.column, (*_spelled_any_way(test.texts), *[""] * test.blank), is_negated=is_negated)
    cell = number_in(test.column)
    if not test.operator.endswith("in"):
        return cell.op(test.operator, test.numbers[0])
    if is_negated:
        differs = joined("and", [cell.op("<", number).op("or", cell.op(">", number)) for number in test.numbers])
        return differs if test.blank else differs.op("or", call("missing", cell))
    equals = joined("or", [cell.op("==", number) for number in test.numbers])
    return equals.op("or", call("missing", cell)) if test.blank else equals


def _spelled_any_way(texts: Sequence[str]) -> tuple[str, ...]:
    """A database writes a file's True as true or as 1."""
    others = (word for words in _TRUE_AND_FALSE if not set(words[:3]).isdisjoint(texts) for word in words)
    return tuple(dict.fromkeys([*texts, *others]))
