"""What people have said about single rows, and what the metrics would be if they are right."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.analysis.errors.mistakes import RowFilter, Selection, narrowed
from evalcore.analysis.errors.row_table import row_table, verdict_columns
from evalcore.analysis.model import Analysis
from evalcore.stats.summary import Summary
from evalcore.tasks.multilabel import NO_LABEL
from evalcore.tasks.predictions import Predictions
from evalcore.util.arrays import Ints
from evalcore.util.label_sets import with_rows
from evalcore.util.messages import message, message_in, worded

CAUSES = (message("model error"), message("wrong label"), message_in("cause", "ambiguous"))


@dataclass(frozen=True)
class Review:
    """`correction` is the right answer as JSON: a class, a list of labels or a number."""

    cause: str | None = None
    note: str | None = None
    correction: str | None = None

    @property
    def correction_text(self) -> str | None:
        answer = None if self.correction is None else json.loads(self.correction)
        if isinstance(answer, list):
            return ", ".join(answer) or NO_LABEL
        return None if answer is None else str(answer)


Reviews = Mapping[int, Review]  # by the row's place in the table


def causes(reviews: Reviews) -> list[tuple[str, int]]:
    return Counter(review.cause for review in reviews.values() if review.cause).most_common()


def mentioning(reviews: Reviews, text: str) -> tuple[int, ...]:
    """The places of the rows whose cause, note or corrected label holds this text."""
    wanted = text.strip().casefold()
    if not wanted:
        return ()

    def mentions(review: Review) -> bool:
        parts = (review.cause, worded(review.cause or ""), review.note, review.correction_text)
        return any(wanted in (part or "").casefold() for part in parts)

    return tuple(place for place, review in reviews.items() if mentions(review))


def reviewed_rows(rows: Predictions, reviews: Reviews) -> Ints:
    places = np.array(sorted(reviews), np.intp)
    return places if rows.positions is None else np.flatnonzero(np.isin(rows.positions, places))


def reviewed_selection(analysis: Analysis, reviews: Reviews, chosen: RowFilter) -> Selection:
    is_reviewed = np.zeros(len(analysis.rows), bool)
    is_reviewed[reviewed_rows(analysis.rows, reviews)] = True
    return narrowed(analysis.summary, is_reviewed, replace(chosen, searched=tuple(analysis.row_columns)))


def corrected(analysis: Analysis, reviews: Reviews) -> tuple[Summary, int]:
    """The same decisions against the corrected truth, and how many rows in view were corrected."""
    rows, original = analysis.rows, analysis.original
    picked, answers = reviewed_rows(rows, reviews), {}
    for row, place in zip(picked.tolist(), rows.places(picked).tolist(), strict=True):
        correction = json.loads(reviews[place].correction or "null")
        answer = None if correction is None else rows.as_truth(correction, original.classes)
        if answer is not None:
            answers[row] = answer
    truth = with_rows(rows.truth, np.array(list(answers), np.intp), list(answers.values()))
    return Summary(rows.changed(truth=truth), analysis.summary.predicted, analysis.summary.thresholds), len(answers)


def review_columns(rows: Predictions, picked: Ints, reviews: Reviews) -> dict[str, pa.Array]:
    reviewed = pc.index_in(pa.array(rows.places(picked), pa.int64()), pa.array(list(reviews), pa.int64()))
    fields = {
        message("Cause"): "cause",
        message_in("heading", "Corrected"): "correction_text",
        message_in("heading", "Note"): "note",
    }
    return {
        title: pa.array([getattr(review, name) for review in reviews.values()], pa.string()).take(reviewed)
        for title, name in fields.items()
    }


def reviewed_table(analysis: Analysis, reviews: Reviews) -> pa.Table:
    summary = analysis.summary
    picked = reviewed_rows(summary.rows, reviews)
    leading = verdict_columns(summary, picked) | review_columns(summary.rows, picked, reviews)
    return row_table(summary, picked, analysis.row_columns, leading, as_written=True)
