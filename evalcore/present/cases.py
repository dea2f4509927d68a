"""Rows as cases to look at: a picture, whole texts, and what the model made of them."""

import re
from collections.abc import Sequence
from typing import NotRequired, TypedDict

import pyarrow as pa

from evalcore.analysis.errors.cases import neighbours, text_columns
from evalcore.analysis.errors.mistakes import RowFilter
from evalcore.analysis.model import Analysis
from evalcore.present.exports import text_lines, with_messages
from evalcore.present.tasks import presenter_of
from evalcore.stats.summary import Summary
from evalcore.tables.texts import words_in
from evalcore.tasks.predictions import OUTCOME, PREDICTED
from evalcore.util.arrays import Ints
from evalcore.util.messages import message_in
from evalcore.util.wording import shortened

_LONGEST_TEXT = 100_000  # characters of one cell that are sent to the browser
_BASELINE = message_in("model", "Baseline")


class Case(TypedDict):
    """One row, as the browser's scripts draw it. Each text is in pieces, of which every second is marked."""

    place: int
    picture: str | None
    isWrong: bool
    facts: list[tuple[str, str]]
    texts: list[tuple[str, list[str]]]
    review: NotRequired[dict[str, str | None]]


def cases(
    analysis: Analysis,
    summary: Summary,
    picked: Ints,
    row_filter: RowFilter | None = None,
    baseline: Summary | None = None,
) -> list[Case]:
    """The words that the filter looks for are marked in the texts."""
    passages = summary.rows.passages(picked, analysis.row_columns)  # a link without rows is refused here
    rows, table, pictures = summary.rows, analysis.dataset.table, analysis.dataset.pictures
    places, columns = rows.places(picked), rows.answer_columns(summary, picked)
    if baseline is not None:
        baseline_columns = rows.answer_columns(baseline, picked)
        if PREDICTED in baseline_columns:
            columns[_BASELINE] = baseline_columns[PREDICTED]
    if len(columns) > 1:
        columns.pop(OUTCOME, None)
    own_cells = rows.own_cells()
    own_cells = own_cells | {_BASELINE: own_cells.get(PREDICTED, ())}
    lines = with_messages(text_lines(pa.table(columns)), columns, own_cells)[1:]
    words = []
    if row_filter is not None:
        words = [
            row_filter.search.strip(),
            *(word for wanted in row_filter.where if wanted.operator == "~" for word in words_in(wanted.value)),
        ]
    texts = [] if passages else text_columns(analysis)
    thumbnails = pictures.thumbnails(places) if pictures else [None] * len(places)
    return [
        {
            "place": place,
            "picture": thumbnail,
            "isWrong": bool(summary.is_wrong[row]),
            "facts": [(name, rows.words.name(cell)) for name, cell in zip(columns, line, strict=True) if cell],
            "texts": [
                *((heading, pieces[number]) for heading, pieces in passages.items()),
                *((name, _marked(shortened(table[name].text(place), _LONGEST_TEXT), words)) for name in texts),
            ],
        }
        for number, (row, place, line, thumbnail) in enumerate(
            zip(picked.tolist(), places.tolist(), lines, thumbnails, strict=True)
        )
    ]


def _marked(text: str, words: Sequence[str]) -> list[str]:
    """Pieces of the text, of which every second is to be marked."""
    pattern = "|".join(map(re.escape, filter(None, words)))
    return re.split(f"({pattern})", text, flags=re.IGNORECASE) if pattern else [text]


def neighbours_of(analysis: Analysis, summary: Summary, row: int) -> tuple[str, list[Case]]:
    """A sentence on the rows that are most like this one, and those rows."""
    nearest = neighbours(analysis, summary, row)
    if not len(nearest):
        return "", []
    return presenter_of(analysis).neighbours_sentence(summary, nearest), cases(analysis, summary, nearest)
