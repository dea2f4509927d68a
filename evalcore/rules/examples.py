"""Invented rows with the decisions that a rule gives them, by which to test a copy of it."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa

from evalcore.rules.code import LABEL_SEPARATOR
from evalcore.rules.expressions import evaluated
from evalcore.rules.program import program_of
from evalcore.rules.rule import Head, Rule, Score, Test
from evalcore.tables.column import Column, Spelling
from evalcore.tables.table import Table

Row = dict[str, float | str | None]
_UNSEEN = "(a new value)"
_SHARES = (0.02, 0.2, 0.5, 0.8, 0.98)
_MOST_CORRECTIONS = 10  # that get an example


def examples(rule: Rule, scale: Sequence[float]) -> list[dict[str, Any]]:
    """`scale` holds five round outputs from low to high, for a model that gives no probabilities."""
    tests = [test for correction in rule.corrections for test in correction.tests]
    usual: Row = {test.column: None if test.numbers else _UNSEEN for test in tests}
    usual |= {price.column: price.usual for head in rule.heads for price in head.prices if price.column}
    rows = [usual | _outputs(rule, level, scale) for level in range(len(_SHARES))]
    for correction in rule.corrections[:_MOST_CORRECTIONS]:
        rows.append(rows[2] | {test.column: _meeting(test) for test in reversed(correction.tests)})
    if rule.inputs:
        rows.append(rows[3] | dict.fromkeys(rule.inputs))
    rows.append(rows[2] | {rule.heads[0].scores[0].columns[0]: None})
    return [{"row": row, "decision": decision} for row, decision in zip(rows, decisions(rule, rows), strict=True)]


def _outputs(rule: Rule, level: int, scale: Sequence[float]) -> Row:
    cells: Row = dict(zip(rule.band, (scale[0], scale[-1]), strict=False))
    for head in rule.heads:
        values = _values(head, level, scale)
        for score, value in zip(head.scores, values, strict=True):
            cells |= _cells(score, value)
    return cells


def _values(head: Head, level: int, scale: Sequence[float]) -> list[float]:
    """Among several classes, each in turn gets the highest score."""
    size = len(head.scores)
    if size == 1:
        return [_SHARES[level] if head.are_probabilities else scale[level]]
    high, low = (0.6, round(0.4 / (size - 1), 4)) if head.are_probabilities else (2.0, 0.0)
    return [high if place == level % size else low for place in range(size)]


def _cells(score: Score, value: float) -> Row:
    first, *others = score.columns
    if score.reading == "difference":
        return {first: value, others[0]: 0.0}
    if others:
        return {first: value * (100 if score.reading.startswith("percent") else 1), others[0]: score.spellings[0]}
    return {
        first: {"complement": round(1 - value, 2), "negated": -value, "percent": round(100 * value, 2)}.get(
            score.reading, value
        )
    }


def _meeting(test: Test) -> float | str | None:
    if test.operator == "in":
        return (*test.numbers, *test.texts, None)[0]
    if not test.numbers:
        return _UNSEEN
    return max(test.numbers) + {"<": -1, ">": 1, "not in": 1}.get(test.operator, 0)


def decisions(rule: Rule, rows: Sequence[Row]) -> list[str | float | None]:
    """What evalcore itself decides for these cells."""
    texts = {name: [None if row[name] is None else str(row[name]) for row in rows] for name in rows[0]}
    columns = (
        Column(name, name, pa.chunked_array([cells], pa.string()), Spelling(".")) for name, cells in texts.items()
    )
    table, program, every = Table("", tuple(columns)), program_of(rule), slice(None)
    scores = [evaluated(formula, {}, table, every) for formula in program.scores.values()]
    results = program.run(scores, table, every)
    decided = np.column_stack([np.broadcast_to(results[name], len(rows)) for name in program.decisions])

    def worded(line: Any) -> str | float:
        if program.flags_each_label:
            return LABEL_SEPARATOR.join(label for label, flag in zip(rule.classes, line, strict=True) if flag)
        return rule.classes[int(line[0])] if rule.classes else float(line[0])

    return [None if lacks else worded(line) for line, lacks in zip(decided, np.isnan(scores).sum(axis=0), strict=True)]
