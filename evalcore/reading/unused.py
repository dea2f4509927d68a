"""Columns that are named like a truth or a model's output, and that the reading leaves aside."""

from collections.abc import Collection, Sequence

from evalcore.errors import Notice
from evalcore.reading.guessing.fit import Level, answer_fit
from evalcore.reading.guessing.relations import are_one_thing
from evalcore.reading.guessing.target import TruthColumns
from evalcore.reading.guessing.unnamed import named_as_models
from evalcore.reading.labels.class_columns import Pattern
from evalcore.tables.column import Column
from evalcore.tables.profile import profile
from evalcore.tables.table import Table
from evalcore.tables.vocabulary import ABOUT_WORDS
from evalcore.util.messages import message
from evalcore.util.wording import listed

_MOST_CHECKED = 20


def unused_notices(table: Table, used: Collection[str], truth: TruthColumns, answers: Sequence[Column]) -> list[Notice]:
    spare = [column for column in table if column.name not in used]
    if len(truth.columns) > 1:
        template = Pattern.shared_by([column.header for column in truth.columns])
        members = [column.name for column in spare if template.meaning.role and template.middle(column.header)]
        if not members:
            return []
        return [Notice(message("Not scored, though named like the labels: {columns}.", columns=listed(members)))]
    named = [column for column in spare if _is_named_as_prediction(column)]
    if truth.is_quantity or truth.may_be_quantity:
        named += named_as_models(spare, truth, Level.UNRELATED)
    levels = {
        column.name: answer_fit(truth, column).level
        for column in named[:_MOST_CHECKED]
        if truth.is_answer(column) and not any(are_one_thing(column, answer) for answer in answers[:_MOST_CHECKED])
    }
    notices = []
    if foreign := [name for name, level in levels.items() if level < Level.ALIKE]:
        notices.append(
            Notice(message("Not scored, for lack of the truth's labels or scale: {columns}.", columns=listed(foreign)))
        )
    if others := [name for name in levels if name not in foreign]:
        notices.append(Notice(message("Not scored, though named like predictions: {columns}.", columns=listed(others))))
    return notices


def _is_named_as_prediction(column: Column) -> bool:
    own = profile(column)
    is_plain = own.place is None and set(own.words).isdisjoint(ABOUT_WORDS["prediction"])
    return is_plain and own.role == "prediction" and any(word.startswith("pred") for word in own.words)
