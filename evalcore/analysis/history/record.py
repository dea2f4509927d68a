"""What is kept of each run, so that its history needs no rows."""

import json
from collections.abc import Callable
from typing import Any, Literal, NotRequired, TypedDict

from evalcore.analysis.comparison.models import ModelComparison
from evalcore.analysis.comparison.verdict import Contest
from evalcore.analysis.history.followed import Followed, follow
from evalcore.analysis.history.shift import Shift, explain
from evalcore.analysis.model import Analysis
from evalcore.util.messages import from_stored, to_stored

# A run is called changed by the test of all its rows, or by that of one group. Together they stay under 5%.
ALPHA_OVERALL, ALPHA_GROUP = 0.033, 0.01
Outcome = Literal["better", "worse", "unclear"]
Figures = list[float | None]  # a value, and the ends of its interval


class Change(TypedDict):
    figures: Figures
    outcome: Outcome


class Record(TypedDict):
    """`key` is the metric that the run is judged by, and that `shift` explains. `problem` says what is lacking.

    `changes` are from the run before. `is_biased` says that the rows with a truth are not a random part of all.
    """

    rows: int
    units: int
    key: str
    metrics: dict[str, Figures]
    changes: dict[str, Change]
    is_paired: bool
    shift: Shift | None
    slices: list[Followed]
    problem: str
    left_out: NotRequired[int]
    is_biased: NotRequired[bool]


def blank_record(problem: str = "") -> Record:
    return Record(
        rows=0, units=0, key="", metrics={}, changes={}, is_paired=False, shift=None, slices=[], problem=problem
    )


def record_to_json(record: Record) -> str:
    """To be stored, with its texts in every language."""
    return json.dumps(_with_texts(record, to_stored))


def record_from_json(stored: str) -> Record:
    """Texts that were stored in English alone stay so."""
    record: Record = _with_texts(json.loads(stored), from_stored)
    return record


def _with_texts(record: Record, convert: Callable[[Any], Any]) -> Any:
    """A copy, in which each text that people read is converted."""

    def converted(part: Any, *names: str) -> Any:
        return part and {**part, **{name: convert(part[name]) for name in names}}

    shift = record["shift"]
    return {
        **converted(record, "problem"),
        "shift": shift
        and {**shift, "mix": converted(shift["mix"], "group"), "culprit": converted(shift["culprit"], "group")},
        "slices": [converted(followed, "description", "kind") for followed in record["slices"]],
    }


def record_of(analysis: Analysis, known_slices: list[Followed] | None) -> Record:
    """`known_slices` are those followed in the run before. If it is None, no slices are sought."""
    rows, key = analysis.rows, analysis.view.verdict_metric
    estimates = {name: analysis.metric(name) for name in analysis.catalogue}
    return {
        **blank_record(),
        "rows": rows.size,
        "units": rows.unit_count,
        "left_out": rows.left_out.size,
        "is_biased": rows.left_out.biases_the_rest,
        "key": key if key in estimates else analysis.verdict_metric,
        "metrics": {name: [estimate.value, estimate.low, estimate.high] for name, estimate in estimates.items()},
        "slices": [] if known_slices is None else follow(analysis, known_slices),
    }


def with_changes(record: Record, comparison: ModelComparison) -> Record:
    """The record with each metric's change since the run before, which is the comparison's baseline."""
    (name,) = comparison.challengers
    judged_by = record["key"]
    shift = explain(comparison, judged_by) if judged_by in comparison.catalogue else None
    changes = {
        key: _change(comparison.contest(name, key), shift if key == judged_by else None) for key in comparison.catalogue
    }
    return {**record, "changes": changes, "is_paired": comparison.is_paired, "shift": shift}


def _change(contest: Contest, shift: Shift | None) -> Change:
    """It is clear if the test of all rows says so, or if one group clearly changed and the model's part agrees."""
    difference = contest.difference
    is_clear = difference.p is not None and difference.p < ALPHA_OVERALL
    if shift and shift["culprit"] and shift["culprit"]["p"] < ALPHA_GROUP:
        is_clear |= (difference.value or 0) * shift["by_model"] > 0
    outcome: Outcome = "unclear"
    if is_clear and contest.gain:
        outcome = "better" if contest.gain > 0 else "worse"
    return Change(figures=[difference.value, difference.low, difference.high], outcome=outcome)
