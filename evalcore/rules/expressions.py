"""Formulas that NumPy works out, and that can be written as Python and as SQL with the same steps in the same order.

A missing number is NaN, or NULL in SQL. Any comparison with it is false.
"""

import operator
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise
from typing import Any

import numpy as np

from evalcore.tables.table import Table

OPERATORS = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "and": operator.and_,
    "or": operator.or_,
}
_FUNCTIONS = {"ln": np.log, "exp": np.exp, "floor": np.floor, "missing": np.isnan}


@dataclass(frozen=True, eq=False)
class Expression:
    """`kind` is an operator, a function, or one of those that the functions below make."""

    kind: str
    parts: tuple[Any, ...]

    def op(self, kind: str, other: "Expression | float") -> "Expression":
        return Expression(kind, (self, lifted(other)))

    def __add__(self, other: "Expression | float") -> "Expression":
        return self.op("+", other)

    def __sub__(self, other: "Expression | float") -> "Expression":
        return self.op("-", other)

    def __mul__(self, other: "Expression | float") -> "Expression":
        return self.op("*", other)

    def __truediv__(self, other: "Expression | float") -> "Expression":
        return self.op("/", other)


def lifted(value: Expression | float) -> Expression:
    return value if isinstance(value, Expression) else Expression("constant", (float(value),))


def variable(name: str) -> Expression:
    return Expression("variable", (name,))


def number_in(column: str) -> Expression:
    return Expression("number", (column,))


def call(function: str, argument: Expression) -> Expression:
    return Expression(function, (argument,))


def joined(kind: str, parts: Sequence[Expression]) -> Expression:
    return reduce(lambda left, right: left.op(kind, right), parts)


def text_among(column: str, texts: Sequence[str], *, is_negated: bool = False) -> Expression:
    """Whether the trimmed cell is one of these texts. A missing cell is the empty text."""
    return Expression("among", (column, tuple(texts), is_negated))


def case(branches: Sequence[tuple[Expression, Expression | float]], otherwise: Expression | float) -> Expression:
    """The value of the first branch whose condition holds."""
    pairs = tuple((condition, lifted(value)) for condition, value in branches)
    return Expression("case", (pairs, lifted(otherwise))) if pairs else lifted(otherwise)


def line_through(x: Expression, knots: Sequence[float], heights: Sequence[float]) -> Expression:
    """Straight between the knots, and beyond them as on the nearest piece."""
    slopes = [
        float(f"{(b - a) / (end - start):.6g}")
        for (start, end), (a, b) in zip(pairwise(knots), pairwise(heights), strict=True)
    ]
    return Expression("line", (x, tuple(knots[:-1]), tuple(heights[:-1]), tuple(slopes)))


def first_highest(values: Sequence[Expression]) -> Expression:
    """The place of the highest value, counted from 0. The first wins a tie."""
    return Expression("highest", tuple(values))


def as_case(expression: Expression) -> Expression:
    """A `line` or a `highest` spelled out, for a language that has neither."""
    if expression.kind == "line":
        x, knots, heights, slopes = expression.parts
        pieces = [(x - knot) * slope + height for knot, height, slope in zip(knots, heights, slopes, strict=True)]
        return case([(x.op("<", end), piece) for end, piece in zip(knots[1:], pieces, strict=False)], pieces[-1])
    values = expression.parts
    branches = [
        (joined("and", [value.op(">=", later) for later in values[place + 1 :]]), place)
        for place, value in enumerate(values[:-1])
    ]
    return case(branches, len(values) - 1)


def evaluated(expression: Expression, variables: Mapping[str, Any], table: Table, places: Any) -> Any:
    """For the rows of the table at these `places`."""

    def of(part: Expression) -> Any:
        return evaluated(part, variables, table, places)

    kind, parts = expression.kind, expression.parts
    match kind:
        case "constant":
            return parts[0]
        case "variable":
            return variables[parts[0]]
        case "number":
            return table[parts[0]].numbers()[places]
        case "among":
            levels = table[parts[0]].levels
            is_among = np.array([text in parts[1] for text in (*levels.texts, "")])
            return is_among[levels.codes[places]] != parts[2]
        case "case":
            return np.select([of(condition) for condition, _ in parts[0]], [of(v) for _, v in parts[0]], of(parts[1]))
        case "line":
            x, (knots, heights, slopes) = of(parts[0]), map(np.array, parts[1:])
            piece = np.searchsorted(knots[1:], x, "right")
            return (x - knots[piece]) * slopes[piece] + heights[piece]
        case "highest":
            return np.argmax(np.broadcast_arrays(*map(of, parts)), axis=0)
    if kind in _FUNCTIONS:
        return _FUNCTIONS[kind](of(parts[0]))
    return OPERATORS[kind](of(parts[0]), of(parts[1]))
